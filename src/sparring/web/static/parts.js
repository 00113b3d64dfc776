// The form for a move of several parts. `parts` has each one's name and legal choices.

import { choice, make } from "./page.js";

export function partsForm(game, parts, play) {
  const move = parts.map(([, choices]) => choices[0]);
  const field = (part, label, text) => {
    const options = parts[part][1].map((value) => [value, text(value)]);
    return choice(label, options, move[part], (value) => (move[part] = value));
  };
  const button = (label, kind, chosen) =>
    make("button", { class: kind, "data-key": label, click: () => play(chosen()) }, label);
  const group = (legend, fields) =>
    make("fieldset", { class: "fields" }, make("legend", {}, legend), fields);

  if (game.name !== "negotiation") {
    const fields = parts.map(([name], part) => field(part, `${part + 1}. ${name}`, (n) => n + 1));
    return [group("Your move", fields), button("Play", "primary", () => move)];
  }
  const named = (name) => [...parts.keys()].filter((part) => parts[part][0] === name);
  const letter = (symbol) => String.fromCharCode(97 + symbol);
  return [
    group(
      "You keep",
      named("proposal").map((part, n) => field(part, `Item ${n + 1}`, String)),
    ),
    ["linguistic", "both"].includes(game.options.channel) &&
      group(
        "You say",
        named("message").map((part, n) => field(part, `Symbol ${n + 1}`, letter)),
      ),
    button("Propose", "primary", () => move),
    parts[0][1].includes(1) && button("Accept their offer", "", () => [1, ...move.slice(1)]),
  ];
}
