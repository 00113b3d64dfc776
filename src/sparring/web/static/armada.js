// Armada's odds and advice. Every change asks again, and withdraws the question before it.

import { Form } from "./armada-form.js";
import { barChart } from "./chart.js";
import { ask, attempt, capital, fill, find, make, percent } from "./page.js";
import { fight, fromLink, nameOf, roll, toLink } from "./scenario.js";

const SETTLE = 200; // milliseconds, so that a run of taps is one question
const COLOURS = ["red", "blue", "black"];

let form, scenario;
const questions = new Map(); // by the element that shows the answer

function change(changes) {
  scenario = { ...scenario, ...changes };
  history.replaceState(null, "", toLink(scenario));
  find("link").value = location.href;
  for (const part of ["defender", "attacks", "roll"]) fill(find(part), form[part](scenario));
  const ship = form.ship(scenario.defender);
  answer("damage", "dice", fight(scenario, ship), showDamage);
  answer("odds", "odds", fight(scenario, ship), showOdds);
  answer("advice", "advice", scenario.dice.length > 0 && roll(scenario, ship), showAdvice);
}

async function answer(id, path, body, show) {
  const element = find(id),
    text = JSON.stringify(body);
  if (questions.get(id)?.text === text) return;
  questions.get(id)?.control.abort();
  const control = new AbortController();
  questions.set(id, { text, control });
  const finish = (busy, ...content) => {
    element.setAttribute("aria-busy", busy);
    fill(element, content);
    if (id === "odds") find("summary").textContent = element.firstChild.textContent;
  };
  if (!body) return finish(false);
  // The old answer keeps its place, greyed, so that nothing moves under a finger.
  const old = [...element.children].slice(1);
  finish(true, make("p", { class: "lead" }, "Working it out…"), old);
  await new Promise((done) => setTimeout(done, SETTLE));
  const content = await ask(`armada/${path}`, body, control.signal).then(show, (error) => {
    if (!control.signal.aborted) questions.delete(id); // so that the next change tries again
    return make("p", { class: "error" }, error.message);
  });
  if (!control.signal.aborted) finish(false, content);
}

function showOdds({ kill_probability, by_round }) {
  let total = 0;
  const rows = by_round.map((added, round) => [round + 1, (total += added), percent(added, 1)]);
  const within = by_round.length > 1 ? `within ${by_round.length} rounds` : "this round";
  return [
    make(
      "p",
      { class: "lead" },
      make("strong", {}, percent(kill_probability, 1)),
      ` to destroy it ${within}`,
    ),
    barChart(["Round", "By its end", "In it"], rows),
  ];
}

function showDamage(attacks) {
  const chart = ({ pool, damage, mean, crit, accuracy }, n) => {
    if (!damage) return make("h3", {}, `Attack ${n + 1} has no dice at its range.`);
    const dice = pool
      .map((count, colour) => count && `${count} ${COLOURS[colour]}`)
      .filter(Boolean);
    const atLeast = (amount) =>
      percent(
        damage.slice(amount).reduce((sum, share) => sum + share),
        1,
      );
    const rows = damage.map((share, amount) => [amount, share, atLeast(amount)]);
    return [
      make("h3", {}, `Attack ${n + 1}: ${dice.join(", ")}`),
      make(
        "p",
        {},
        `Mean ${mean.toFixed(2)}. A crit: ${percent(crit)}. An accuracy: ${percent(accuracy)}.`,
      ),
      barChart(
        ["Damage", "Chance", "At least"],
        rows.filter(([, share]) => share >= 5e-4),
        { full: Math.max(...damage) },
      ),
    ];
  };
  return [
    make("p", { class: "note" }, "Before obstruction, upgrades and defence."),
    attacks.map(chart),
  ];
}

function showAdvice({ side, options }) {
  const words = (option) => capital(option.steps.join(", "));
  const rows = options.map((option) => [
    words(option),
    option.kill_probability,
    percent(option.cost, 1),
  ]);
  return [
    make("p", { class: "lead" }, `Best for the ${side}: `, make("b", {}, words(options[0]))),
    barChart(["Choice", "Kill", "Costs"], rows),
  ];
}

attempt(async () => {
  form = new Form(await ask("armada"), change);
  scenario = fromLink(location.search);
  const example = (start) =>
    nameOf(form.ships.find((ship) => ship.name.startsWith(start)) ?? form.ships[0]);
  scenario.defender ||= example("Nebulon-B Escort");
  if (!scenario.attacks.length) scenario.attacks = [`${example("Victory II")}:front:medium`];
  change({});
});
find("link").addEventListener("focus", (event) => event.target.select());
