// The first screen: the games that have been begun, and the choice of a new one.

import { ask, attempt, choice, complain, fill, find, insist, make, query, repeat } from "./page.js";

const PLAYERS = [
  ["here", "A person here"],
  ["link", "A friend, by link"],
  ["agent", "The agent"],
];
const when = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

let chosen = null, // the run or the game that is being set up, with its `players`
  shown = "";

/** Begin a game, and go to it. */
export async function begin(choices) {
  location.assign(`./?${query({ game: await ask("games", choices) })}`);
}

/** With a `run`, that is set up at once. */
export function openLobby(run = null) {
  find("lobby").hidden = false;
  find("cancel").addEventListener("click", () => find("setting-up").close());
  find("new").addEventListener("submit", (event) => {
    event.preventDefault();
    whileGettingReady(() =>
      begin({ ...chosen, simulations: JSON.parse(find("simulations").value) }),
    );
  });
  repeat(() => refresh().catch((refusal) => complain(refusal.message)));
  if (run !== null) setUp({ run });
}

async function refresh() {
  const games = await insist("games");
  const offers = Promise.all([insist("runs"), insist("built-in")]);
  const [runs, builtIn] = await offers.catch((refusal) => {
    if (refusal.status !== 403) throw refusal;
    return [[], null]; // a guest has only its own games
  });
  const content = JSON.stringify([games, runs, builtIn]);
  if (content === shown) return;
  shown = content;
  const going = games.toSorted((one, other) => one.finished - other.finished);
  find("begun").hidden = !games.length;
  fill(find("games"), going.map(entry));
  fill(
    find("choice"),
    builtIn ? offered(runs, builtIn) : "Your host begins a game, and sends you its link.",
  );
}

function entry({ token, name, choices, turns, finished, changed, can_delete }) {
  const people = choices.players.filter((player) => player !== "agent").length;
  const facts = [
    finished ? "finished" : "in progress",
    people > 1 ? `${people} people` : choices.run,
    `${turns} turns`,
    when.format(new Date(changed)),
  ];
  const remove = async () => {
    if (!confirm(`Delete this game of ${name}? It cannot be brought back.`)) return;
    await ask("games/delete", { token });
    await refresh();
  };
  return make(
    "div",
    { class: "begun" },
    make(
      "a",
      { href: `./?${query({ game: token })}`, "data-key": token },
      make("b", {}, `${finished ? "Review" : "Continue"} ${name}`),
      make("span", { class: "note" }, facts.filter(Boolean).join(" · ")),
    ),
    can_delete &&
      make("button", { "data-key": `delete ${token}`, click: () => attempt(remove) }, "Delete"),
  );
}

function offered(runs, builtIn) {
  const tile = (opponent, title, note) =>
    make(
      "button",
      { "data-key": query(opponent), click: () => setUp(opponent) },
      make("b", {}, title),
      make("span", { class: "note" }, note),
    );
  const trained = runs.filter((run) => run.playable);
  const groups = {
    "With a trained agent": trained.map(({ name, game }) => tile({ run: name }, game, name)),
    "With friends, or against search with no training": Object.entries(builtIn).map(
      ([game, description]) => tile({ game }, game, description),
    ),
  };
  return Object.entries(groups)
    .filter(([, tiles]) => tiles.length)
    .map(([title, tiles]) => [make("h3", {}, title), make("div", { class: "offers" }, tiles)]);
}

function setUp(opponent) {
  const asked = (chosen = { ...opponent, players: [] });
  find("chosen").textContent = opponent.run ?? opponent.game;
  fill(find("players"));
  find("setting-up").showModal();
  whileGettingReady(async () => {
    const sides = await ask(`sides?${query(opponent)}`);
    if (chosen !== asked) return;
    asked.players = sides.map((_, seat) => (seat ? "agent" : "here"));
    const field = ({ name }, seat) =>
      choice(name, PLAYERS, asked.players[seat], (player) => (asked.players[seat] = player), seat);
    fill(find("players"), sides.map(field));
  });
}

async function whileGettingReady(work) {
  find("start").disabled = true;
  find("readiness").textContent = "Getting ready. A game's first time takes a few seconds…";
  await attempt(() =>
    work().catch((refusal) => {
      find("setting-up").close();
      throw refusal;
    }),
  );
  find("start").disabled = false;
  find("readiness").textContent = "";
}
