// The agent's help: hints and the outlook during a game, and its mistakes afterwards.

import { barChart, lineChart, short } from "./chart.js";
import { ask, attempt, fill, find, make, percent } from "./page.js";

const chance = (value) => (1 + value) / 2;
const points = new Intl.NumberFormat("en", { maximumFractionDigits: 2, signDisplay: "negative" });

/** The heading of the graph, and the name of its line. */
function outlookNames({ points, contest }) {
  if (points) return ["Expected result", "Yours, at the end of the game:"];
  if (contest) return ["Win chance", "Yours, with a draw as half:"];
  return ["Expected result", "From the worst to the best:"];
}

export class Coach {
  #judgements = null; // of the finished game's turns, once they have been asked for

  /** `current` gives the scene, and `look` shows the one that it is given a `step` of. */
  constructor(path, stage, current, look) {
    Object.assign(this, { path, stage, current, look });
    const stepBy = (turns) => this.#goTo(current().step + turns);
    find("hint").addEventListener("click", () => attempt(() => this.#showHint()));
    find("review").addEventListener("click", () => attempt(() => this.#review()));
    find("back").addEventListener("click", () => stepBy(-1));
    find("forward").addEventListener("click", () => stepBy(1));
    find("step").addEventListener("change", () => this.#goTo(find("step").valueAsNumber));
  }

  /** After each new scene. */
  follow(earlier) {
    const scene = this.current();
    const { result, can_advise, seats, step, turns, advancing } = scene;
    if (scene.version !== earlier?.version) this.#judgements = null;
    find("hint").hidden = !can_advise || !seats.length || Boolean(result);
    find("hint").disabled = !scene.moves && !scene.form;
    find("review").hidden = !result || this.#judgements !== null;
    find("mistakes").hidden = this.#judgements === null;
    find("steps").hidden = !result;
    Object.assign(find("step"), { max: turns, value: step });
    this.#showJudgement();
    if (scene.version !== earlier?.version && !advancing) this.#showOutlook().catch(() => {});
  }

  #goTo(step) {
    attempt(() => this.look({ step: Math.max(step, 0) }));
  }

  #valueText(value) {
    return this.current().game.points ? points.format(value) : percent(chance(value));
  }

  #advise(move, cells, ...content) {
    fill(find("advice"), content);
    find("advice").hidden = false;
    this.stage.point({ move, cells });
  }

  async #showHint() {
    const scene = this.current();
    const { move, cells, value, policy, proven } = await ask(`${this.path}/hint`);
    if (this.current().version !== scene.version) return;
    const [outlook] = outlookNames(scene.game);
    this.#advise(
      move,
      cells,
      make("h3", {}, `Hint: ${move}`),
      make("p", {}, `${outlook}: ${this.#valueText(value)}${proven ? ", proven" : ""}.`),
      policy.length > 0 && barChart(["Move", "Share"], policy, { digits: 0 }),
    );
  }

  async #showOutlook() {
    const { game, turns, version } = this.current();
    const values = await ask(`${this.path}/outlook`);
    if (this.current().version !== version) return;
    const x = values.map(([turn]) => turn),
      y = values.map(([, value]) => (game.points ? value : chance(value)));
    const span = {
      x: [0, Math.max(turns, 8)],
      y: game.points ? [Math.min(...y), Math.max(...y)] : [0, 1],
    };
    const [heading, name] = outlookNames(game);
    const options = { unit: "turns", span, format: game.points ? short : percent };
    find("outlook").hidden = !values.length;
    if (values.length)
      fill(find("outlook"), make("h2", {}, heading), lineChart([{ name, x, y }], options));
  }

  async #review() {
    const { version } = this.current();
    find("review").disabled = true;
    const judgements = await ask(`${this.path}/review`).finally(
      () => (find("review").disabled = false),
    );
    if (this.current().version !== version) return;
    this.#judgements = judgements;
    const mistakes = judgements.filter(({ mistake }) => mistake);
    const entry = (each) =>
      make(
        "button",
        { click: () => this.#goTo(each.step) },
        `Turn ${each.step + 1}: ${this.#verdict(each)}`,
      );
    fill(
      find("mistakes"),
      make("h2", {}, "Mistakes, in the agent's view"),
      mistakes.length ? mistakes.map(entry) : make("p", {}, "It sees none."),
    );
    await this.look({ step: mistakes[0]?.step, seat: mistakes[0]?.mover });
  }

  #verdict({ move, value, best, best_value, share, mistake }) {
    if (move === best) return `${move} is the agent's choice too.`;
    if (value === best_value && share !== null)
      return `the agent would play ${move} ${percent(share)} of the time, and likes ${best} best.`;
    const [played, better] = [value, best_value].map((each) => this.#valueText(each));
    if (mistake) return `${move} leaves ${played}, where ${best} keeps ${better}.`;
    return `${move} will do, though the agent would play ${best}.`;
  }

  /** Of the move that is about to be made. */
  #showJudgement() {
    const { step, game } = this.current();
    const found = this.#judgements?.find((each) => each.step === step);
    find("advice").hidden = true;
    if (!found) return;
    const title = `${game.sides[found.mover].name} ${found.mistake ? "goes wrong here" : "to move"}`;
    this.#advise(
      found.best,
      found.cells,
      make("h3", {}, title),
      make("p", {}, this.#verdict(found).replace(/^the /, "The ")),
    );
  }
}
