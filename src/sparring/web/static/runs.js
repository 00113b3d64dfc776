// The curves of the chosen runs: each beside the same curve of the others, on the same axes.

import { extent, lineChart, short } from "./chart.js";
import { ask, attempt, fill, find, make, percent, query, repeat, tick } from "./page.js";

const SHARES = ["Strength", "Greedy choices", "Time"];
const STATES = {
  training: "training now",
  finished: "finished",
  stopped: "stopped before its end",
};

const seriesNames = new Map(); // by a curve's title, in the order of their styles

let chosen = new URLSearchParams(location.search).getAll("run");
let opened = false,
  shown = "";

function choose(name, wanted) {
  chosen = wanted ? [...chosen, name] : chosen.filter((other) => other !== name);
  history.replaceState(null, "", `?${new URLSearchParams(chosen.map((run) => ["run", run]))}`);
  attempt(refresh);
}

const link = (href, text) => make("a", { href, "data-key": href }, text);

/** The same for every run, whichever series it lacks. */
function styleOf(title, name) {
  const names = seriesNames.get(title) ?? seriesNames.set(title, []).get(title);
  if (!names.includes(name)) names.push(name);
  return names.indexOf(name);
}

function entry(run, { seconds, games } = {}) {
  const facts = run.error
    ? [run.error]
    : [run.game, run.learner, run.state !== "training" && STATES[run.state]].filter(Boolean);
  if (seconds) facts.push(`${short(games)} episodes in ${Math.round(seconds)} s`);
  return make(
    "div",
    {},
    tick(run.name, chosen.includes(run.name), (wanted) => choose(run.name, wanted)),
    run.state === "training" && make("b", { class: "badge" }, STATES.training),
    run.playable && !run.error && link(`./?${query({ run: run.name })}`, "Play it"),
    make("span", { class: "note" }, facts.join(" · ")),
  );
}

/** One curve, as drawn by each run that has it. */
function card(title, drawings) {
  const lines = (curve) =>
    Object.entries(curve.series).map(([name, { seconds, values, intervals }]) => ({
      name: name.replaceAll("_", " "),
      style: styleOf(title, name),
      x: seconds,
      y: values,
      bands: intervals,
    }));
  const span = extent(drawings.flatMap(([, curve]) => lines(curve)));
  if (SHARES.includes(title)) span.y = [0, 1];
  if (title === "Speed") span.y[0] = 0;
  const options = { unit: "seconds", span, format: SHARES.includes(title) ? percent : short };
  const chart = ([run, curve]) =>
    make("div", {}, chosen.length > 1 && make("h3", {}, run), lineChart(lines(curve), options));
  return make(
    "section",
    { class: "card" },
    make("h2", {}, title),
    make("p", { class: "note" }, drawings[0][1].meaning),
    make("div", { class: "beside" }, drawings.map(chart)),
  );
}

function listStudies(names) {
  find("studies").hidden = !names.length;
  fill(
    find("study-list"),
    names.map((name) => make("div", {}, link(`api/study?${query({ name })}`, name))),
  );
}

async function refresh() {
  const [runs, studies] = await Promise.all([ask("runs"), ask("studies")]);
  const readable = runs.filter((run) => !run.error).map((run) => run.name);
  const training = runs.filter((run) => run.state === "training").map((run) => run.name);
  if (!opened && !chosen.length) chosen = [...training, ...readable].slice(0, 1);
  opened ||= readable.length > 0;
  const asked = chosen,
    names = asked.filter((name) => readable.includes(name));
  const answers = await Promise.allSettled(names.map((run) => ask(`curves?${query({ run })}`)));
  const content = JSON.stringify([runs, studies, asked, answers]);
  if (asked !== chosen || content === shown) return;
  shown = content;
  listStudies(studies);

  const totals = new Map(),
    byTitle = new Map();
  answers.forEach(({ value, reason }, n) => {
    totals.set(names[n], value);
    if (reason) runs.find((run) => run.name === names[n]).error = reason.message;
    for (const curve of value?.curves ?? []) {
      byTitle.set(curve.title, [...(byTitle.get(curve.title) ?? []), [names[n], curve]]);
    }
  });
  const none = [
    "No runs yet. Start one with ",
    make("code", {}, "sparring train connect-four"),
    ".",
  ];
  fill(
    find("runs"),
    runs.length ? runs.map((run) => entry(run, totals.get(run.name))) : make("p", {}, none),
  );
  find("curves").classList.toggle("compared", names.length > 1);
  fill(
    find("curves"),
    [...byTitle].map(([title, drawings]) => card(title, drawings)),
  );
}

repeat(() => attempt(refresh));
