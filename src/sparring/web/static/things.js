// Hands, piles, dice and counters.

import { make } from "./page.js";

const PLAYING_CARD = /^(10|[2-9TJQKA])([CDHS♣♦♥♠])$/i;
const SUITS = { C: "♣", D: "♦", H: "♥", S: "♠" };
const PIPS = { 1: "4", 2: "26", 3: "246", 4: "0268", 5: "02468", 6: "023568" }; // places on 3 x 3

/** `clicking` has the `moves` that its cards make, the `hinted` one, and `choose` for a card's. */
export function drawThing({ kind, label, items, colour }, sides, clicking) {
  const draw = { hand: card, pile: card, dice: die, counters: counter }[kind];
  const item = ([caption, text], place) =>
    make(
      "span",
      { class: "item" },
      draw(text, { ...clicking, colour, key: `${label} ${place}` }),
      caption !== "" &&
        make("small", {}, typeof caption === "number" ? sides[caption].name : caption),
    );
  const isPile = kind === "pile";
  return make(
    "div",
    { class: `thing ${kind}`, role: "group", "aria-label": label },
    make("small", { "aria-hidden": "true" }, isPile ? `${label}: ${items.length}` : label),
    make("div", {}, (isPile ? items.slice(-1) : items).map(item)),
  );
}

function card(text, { moves, hinted, choose, colour, key }) {
  if (text === null)
    return make("span", { class: "playing-card back", role: "img", "aria-label": "face down" });
  const [, rank, letter] = PLAYING_CARD.exec(text) ?? [];
  const suit = SUITS[letter?.toUpperCase()] ?? letter;
  const face = suit ? [rank.toUpperCase().replace("T", "10"), make("span", {}, suit)] : text;
  const own = moves?.filter((move) => move.card === text) ?? [];
  const kinds = {
    "playing-card": true,
    red: ["♦", "♥"].includes(suit),
    wordy: !suit && text.length > 3,
    hint: own.some((move) => move.text === hinted),
  };
  const looks = {
    class: Object.keys(kinds)
      .filter((kind) => kinds[kind])
      .join(" "),
    style: { color: colour },
  };
  if (!moves) return make("span", looks, face);
  const behaviour = {
    "aria-label": text,
    "data-key": key,
    disabled: !own.length,
    click: () => choose(own),
  };
  return make("button", { ...looks, ...behaviour }, face);
}

function die(text, { colour }) {
  const pip = (place) =>
    make("svg:circle", { cx: 1 + (place % 3), cy: 1 + Math.floor(place / 3), r: 0.38 });
  const face = Object.hasOwn(PIPS, text)
    ? make("svg:svg", { viewBox: "0 0 4 4" }, [...PIPS[text]].map(pip))
    : (text ?? "?");
  const looks = { class: colour ? "cube coloured" : "cube", style: { "background-color": colour } };
  return make("span", { ...looks, role: "img", "aria-label": text ?? "hidden" }, face);
}

function counter(text, { colour }) {
  const kind = colour ? "counter coloured" : text?.length > 12 ? "counter wordy" : "counter";
  return make("span", { class: kind, style: { "background-color": colour } }, text ?? "?");
}
