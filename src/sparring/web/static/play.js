// A game against an agent. The server holds it, and each answer is a whole view of it.

import { Board } from "./board.js";
import { barChart, lineChart, short } from "./chart.js";
import { ask, attempt, fill, find, make, percent, range } from "./page.js";
import { partsForm } from "./parts.js";

const PAUSE = 250; // milliseconds, so that each of the agent's moves and each roll can be seen
const CHANCE = -1,
  DEAL = -2;
const ORDER = ["First", "Second", "Third", "Fourth", "Fifth", "Sixth", "Seventh", "Eighth"];

let id = null,
  view = null,
  busy = false;

const board = new Board(find("board"), (moves, certain) => {
  if (moves.length && certain) act("move", { move: moves[0] });
  else showMoves(moves);
});

const chance = (value) => (1 + value) / 2;
const points = new Intl.NumberFormat("en", { maximumFractionDigits: 2, signDisplay: "negative" });
const valueText = (value) => (view.game.points ? points.format(value) : percent(chance(value)));

/** Take up a game, and let the agent and the dice move until it is the person's turn. */
async function follow(game, first) {
  for (let answer = first; id === game;) {
    show(await answer, game);
    if (id !== game || !view.waiting) return;
    const pause = new Promise((done) => setTimeout(done, PAUSE));
    answer = ask(`games/${game}/advance`, { turns: view.turns.length });
    await Promise.all([answer, pause]);
  }
}

async function act(action, details = {}) {
  if (busy || view.waiting) return;
  busy = true;
  const game = id,
    asked = { turns: view.turns.length, ...details };
  await attempt(() =>
    follow(game, ask(`games/${game}/${action}`, asked)).catch(async (refusal) => {
      await follow(game, ask(`games/${game}`)); // in case the page was out of date
      throw refusal;
    }),
  );
  busy = false;
}

async function start() {
  const number = (name) => Number(find(name).value);
  const opponent = JSON.parse(find("opponent").value);
  find("status").textContent = "Getting ready. A game's first time takes a few seconds…";
  const first = await ask("games", {
    ...opponent,
    seat: number("seat"),
    simulations: number("simulations"),
  });
  [id, busy, board.turned] = [first.id, false, null];
  history.replaceState(null, "", `?game=${id}`);
  showSeats(first.game.seats);
  for (const name of ["board", "drawing"]) find(name).hidden = true;
  await follow(id, first);
}

function show(answer, game) {
  if (id !== game) return;
  view = answer;
  const status = view.result ?? (view.waiting ? "Waiting for the agent…" : "Your move");
  find("status").textContent = status;
  find("about").textContent = view.game.description || view.game.name;
  if (view.board) board.show(view.board);
  if (view.drawing) find("drawing").textContent = view.drawing;
  if (view.board || view.drawing) find(view.board ? "board" : "drawing").hidden = false;
  showMoves();
  find("hint").disabled = Boolean(view.result);
  find("undo").disabled = !view.can_undo;
  find("turn").hidden = board.turned === null;
  find("save").disabled = !view.can_save;
  find("save").textContent = view.game.suffix === "pdn" ? "Download PDN" : "Download moves";
  find("advice").hidden = true;
  showTurns();
  showGraph();
}

/** Buttons for the moves that are not made on the board, and for those that its clicks leave open. */
function showMoves(open = []) {
  const play = (move) => act("move", { move });
  const clicks = new Map(view.board?.clicks);
  const moves = (view.moves ?? []).filter(
    (move) => open.includes(move) || !clicks.get(move)?.length,
  );
  const buttons = moves.map((move) =>
    make("button", { class: "primary", click: () => play(move) }, move),
  );
  const element = find("moves");
  // The buttons go while the agent moves. The focus waits on their group, and then comes back.
  const focused = element.contains(document.activeElement);
  if (focused) element.focus({ preventScroll: true });
  fill(element, view.parts ? partsForm(view.game, view.parts, play) : buttons);
  if (focused) element.querySelector("button, select")?.focus({ preventScroll: true });
}

function showSeats(count) {
  const chosen = Number(find("seat").value);
  const option = (seat) => make("option", { value: seat, selected: seat === chosen }, ORDER[seat]);
  fill(find("seat"), range(count).map(option));
}

function showTurns() {
  const others = view.game.seats > 2 ? (seat) => `Seat ${seat}` : () => "Agent";
  const names = { [view.choices.seat]: "You", [CHANCE]: "Chance", [DEAL]: "Deal" };
  const line = ([mover, move]) =>
    make(
      "li",
      {},
      make("b", {}, names[mover] ?? others(mover)),
      move || (mover !== DEAL && "(hidden)"),
    );
  fill(find("turns"), view.turns.map(line));
  find("turns").scrollTop = find("turns").scrollHeight;
}

/** The heading of the graph, and the name of its line. */
function outlookNames({ points, contest }) {
  if (points) return ["Your expected points", "At the end of the game:"];
  if (contest) return ["Win chance", "Yours, with a draw as half:"];
  return ["Your expected result", "From the worst to the best:"];
}

function showGraph() {
  const asTheyAre = view.game.points;
  const x = view.values.map(([turns]) => turns),
    y = view.values.map(([, value]) => (asTheyAre ? value : chance(value)));
  const span = {
    x: [0, Math.max(view.turns.length, 8)],
    y: asTheyAre ? [Math.min(...y), Math.max(...y)] : [0, 1],
  };
  const [heading, name] = outlookNames(view.game);
  const options = { unit: "moves", span, format: asTheyAre ? short : percent };
  find("outlook").textContent = heading;
  fill(find("graph"), x.length > 0 && lineChart([{ name, x, y }], options));
}

async function showHint() {
  if (busy || view.waiting) return;
  const seen = view,
    { move, value, policy, proven } = await ask(`games/${id}/hint`);
  if (view !== seen) return;
  const outlook = `${find("outlook").textContent}: ${valueText(value)}${proven ? ", proven" : ""}.`;
  fill(
    find("advice"),
    make("h2", {}, `Hint: ${move}`),
    make("p", {}, outlook),
    policy.length > 0 && barChart(["Move", "Share"], policy, { digits: 0 }),
  );
  find("advice").hidden = false;
  if (view.board) board.show(view.board, move);
}

async function save() {
  const href = URL.createObjectURL(new Blob([await ask(`games/${id}/record`)]));
  make("a", { href, download: `${view.game.name}.${view.game.suffix}` }).click();
  URL.revokeObjectURL(href);
}

async function open() {
  const [runs, games] = await Promise.all([ask("runs"), ask("built-in")]);
  const option = (opponent, text) => make("option", { value: JSON.stringify(opponent) }, text);
  const trained = runs
    .filter((run) => run.playable)
    .map((run) => option({ run: run.name }, `${run.name} (${run.game})`));
  const untrained = games.map((game) => option({ game }, game));
  const groups = { "Trained agents": trained, "Search alone, with no training": untrained };
  fill(
    find("opponent"),
    Object.entries(groups).map(
      ([label, options]) => options.length > 0 && make("optgroup", { label }, options),
    ),
  );
  showSeats(2);

  const query = new URLSearchParams(location.search);
  const earlier =
    query.has("game") &&
    (await ask(`games/${encodeURIComponent(query.get("game"))}`).catch(() => null));
  const { run = query.get("run"), game = trained.length ? null : "connect-four" } =
    earlier?.choices ?? {};
  const wanted = JSON.stringify(run ? { run } : { game });
  if ([...find("opponent").options].some(({ value }) => value === wanted))
    find("opponent").value = wanted;
  if (!earlier) return start();
  showSeats(earlier.game.seats);
  for (const name of ["seat", "simulations"]) find(name).value = earlier.choices[name];
  id = query.get("game");
  await follow(id, earlier);
}

find("new").addEventListener("submit", (event) => {
  event.preventDefault();
  attempt(start);
});
find("opponent").addEventListener("change", () => showSeats(2)); // until a game says otherwise
find("hint").addEventListener("click", () => attempt(showHint));
find("undo").addEventListener("click", () => act("undo"));
find("save").addEventListener("click", () => attempt(save));
find("turn").addEventListener("click", () => {
  board.turned = !board.turned;
  board.draw();
});
attempt(open);
