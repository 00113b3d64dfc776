// The fields of an Armada scenario. Each calls `change` with what it replaces in the scenario.

import { capital, choice, make, range, tick } from "./page.js";
import { mayHoldCommand, nameOf, valueOf, withValue } from "./scenario.js";

const RANGES = ["close", "medium", "long"];
const DEFENSIVE = "Electronic Countermeasures";
const LABELS = {
  dial: "Concentrate fire dial",
  token: "Concentrate fire token",
  hitcrit: "hit + crit",
};
const ICONS = { blank: "○", hit: "●", crit: "✸", accuracy: "◎", double: "●●", hitcrit: "●✸" };

const toggled = (list, item, on) => [
  ...list.filter((other) => other !== item),
  ...(on ? [item] : []),
];
const counted = (text, count) => (count ? `${text} (${count})` : text);
const isTick = (extra) => !extra.includes("=");
const fields = (...children) => make("div", { class: "fields" }, children);
const ticks = (...children) => make("div", { class: "ticks" }, children);
const button = (label, click, key = label) => make("button", { click, "data-key": key }, label);

export class Form {
  #unfolded = new Set();

  constructor(components, change) {
    Object.assign(this, components, { change });
  }

  ship(name) {
    const ship = this.ships.find((each) => nameOf(each) === name);
    if (!ship) throw new Error(`This link names a ship that is not in the table: ${name}.`);
    return ship;
  }

  defender(scenario) {
    const { change } = this,
      ship = this.ship(scenario.defender);
    const levels = {
      ...ship.shields,
      ...Object.fromEntries(scenario.shields.map((text) => text.split("="))),
    };
    const shield = ([zone, most]) =>
      choice(`${capital(zone)} shields`, range(most + 1), Number(levels[zone]), (level) => {
        const others = scenario.shields.filter((text) => !text.startsWith(`${zone}=`));
        change({ shields: toggled(others, `${zone}=${level}`, level < most) });
      });
    const states = ship.tokens.map((_, place) => scenario.tokens[place] ?? "green");
    const token = (kind, place) => {
      const options = [
        ["green", "ready"],
        ["red", "exhausted"],
        ["gone", "discarded"],
      ];
      const set = (state) => change({ tokens: states.with(place, state) });
      return choice(capital(kind), options, states[place], set, `token ${place}`);
    };
    const fresh = { zone: "front", damage: 0, shields: [], tokens: [], locked: [], spent: [] };
    const worn = states.filter((state) => state !== "green");
    const changes =
      [scenario.shields, worn, scenario.cards, scenario.upgrades].flat().length +
      !scenario.speed +
      !scenario.criticals;
    return [
      this.#ships("Ship", scenario.defender, (defender) => change({ defender, ...fresh })),
      fields(
        choice("Zone hit", Object.keys(ship.shields), scenario.zone, (zone) => change({ zone })),
        choice(`Damage of ${ship.hull}`, range(ship.hull), scenario.damage, (damage) =>
          change({ damage }),
        ),
        choice("Rounds", range(this.most_rounds, 1), scenario.rounds, (rounds) =>
          change({ rounds }),
        ),
      ),
      this.#fold(
        counted("Shields, tokens and cards", changes),
        "defender",
        fields(Object.entries(ship.shields).map(shield)),
        fields(ship.tokens.map(token)),
        ticks(
          this.#member(scenario, "upgrades", DEFENSIVE),
          this.cards.map((card) => this.#member(scenario, "cards", card)),
          tick("Speed 0", !scenario.speed, (halted) => change({ speed: Number(!halted) })),
          tick("Faceup cards take effect", Boolean(scenario.criticals), (on) =>
            change({ criticals: Number(on) }),
          ),
        ),
      ),
    ];
  }

  attacks({ attacks }) {
    const add = () => this.change({ attacks: [...attacks, attacks.at(-1)] });
    return [
      attacks.map((_, n) => this.#attack(attacks, n)),
      attacks.length < this.most_attacks && button("Add an attack", add),
    ];
  }

  roll(scenario) {
    const { change } = this,
      { dice, attacks } = scenario,
      ship = this.ship(scenario.defender);
    const face = (colour, name) => {
      const die = `${colour} ${name}`,
        count = dice.filter((other) => other === die).length;
      const click = () => change({ dice: [...dice, die] });
      const label = `Add ${die}, ${count} so far`;
      return make(
        "button",
        { class: `die ${colour}`, click, "aria-label": label, "data-key": die },
        make("span", {}, ICONS[name]),
        make("small", {}, LABELS[name] ?? name),
        count > 0 && make("b", {}, count),
      );
    };
    const row = ([colour, names]) =>
      make(
        "div",
        { class: "dice" },
        make("span", {}, capital(colour)),
        names.map((name) => face(colour, name)),
      );
    const tokens = (legend, list) => {
      const each = (kind, place) => this.#member(scenario, list, String(place), capital(kind));
      return make(
        "fieldset",
        { class: "ticks" },
        make("legend", {}, legend),
        ship.tokens.map(each),
      );
    };
    const clear = () => change({ dice: [], locked: [], spent: [], defending: 0, concentrated: 0 });
    const sides = [
      [0, "the attacker's locks"],
      [1, "the defence"],
    ];
    const defending =
      scenario.defending || Number(scenario.locked.length + scenario.spent.length > 0);
    const switchSide = (side) => change({ defending: side, locked: [], spent: [] });
    const accurate = dice.some((die) => die.endsWith("accuracy"));
    return [
      make("p", { class: "note" }, "Tap each die as it lies, after the attacker's rerolls."),
      Object.entries(this.faces).map(row),
      dice.length > 0 && [
        make(
          "div",
          { class: "buttons" },
          button("Take one back", () => change({ dice: dice.slice(0, -1) })),
          button("Clear", clear),
        ),
        fields(
          attacks.length > 1 &&
            choice("This is attack", range(attacks.length, 1), scenario.current, (current) =>
              change({ current }),
            ),
          accurate && choice("Advise on", sides, defending, switchSide),
        ),
        mayHoldCommand(scenario) &&
          tick("This ship has concentrated fire", Boolean(scenario.concentrated), (on) =>
            change({ concentrated: Number(on) }),
          ),
        (defending || !accurate) && [
          tokens("Locked by accuracies", "locked"),
          this.#fold(
            "After an evade's reroll",
            "spent",
            tokens("Already spent in this attack", "spent"),
          ),
        ],
      ],
    ];
  }

  #attack(attacks, n) {
    const [name, arc, distance, ...extras] = attacks[n].split(":");
    const set = (...parts) => this.change({ attacks: attacks.with(n, parts.flat().join(":")) });
    const arcs = Object.entries(this.ship(name).dice).map(([each, [red, blue, black]]) => {
      const counts = Object.entries({ red, blue, black }).filter(([, count]) => count);
      return [
        each,
        `${each}: ${counts.map(([colour, count]) => `${count} ${colour}`).join(", ") || "no dice"}`,
      ];
    });
    const extra = (each) => {
      const toggle = (on) => set(name, arc, distance, toggled(extras, each, on));
      return tick(LABELS[each] ?? capital(each), extras.includes(each), toggle, `${each} ${n}`);
    };
    // Only a special arc has a targeting token, and reaches extreme range.
    const aim = (ship, other) => {
      const reached = RANGES.includes(distance) ? distance : "long";
      set(ship, other, reached, withValue(extras, "targeting", other === "special" && reached));
    };
    const ranges = (label, options) =>
      choice(label, options, distance, (other) => set(name, arc, other, extras), `range ${n}`);
    const setting = (label, key, options) => {
      const update = (value) => set(name, arc, distance, withValue(extras, key, value));
      return choice(label, options, valueOf(extras, key) ?? "", update, `${key} ${n}`);
    };
    const unchosen = valueOf(extras, "targeting") ? [] : [["", "choose"]]; // a link may lack it
    const alike = attacks.filter((attack) => attack.startsWith(`${name}:`)).length;
    const copies = Math.min(Math.max(alike, valueOf(extras, "ship") ?? 0), this.most_attacks);
    const numbers = range(copies, 1).map((number) => [String(number), `ship ${number}`]);
    const remove = () => this.change({ attacks: attacks.toSpliced(n, 1), current: 1 });
    return make(
      "div",
      { class: "attack" },
      this.#ships(`Attacker ${n + 1}`, name, (other) => aim(other, "front")),
      fields(
        choice("Arc", arcs, arc, (other) => aim(name, other), `arc ${n}`),
        arc === "special"
          ? [
              ranges("Range from ship", [...RANGES, "extreme"]),
              setting("From targeting token", "targeting", [...unchosen, ...RANGES]),
            ]
          : ranges("Range", RANGES),
        copies > 1 && setting("Which one", "ship", [["", "automatic"], ...numbers]),
        attacks.length > 1 && button("Remove", remove, `remove ${n}`),
      ),
      this.#fold(
        counted("Upgrades, commands and obstruction", extras.filter(isTick).length),
        `extras ${n}`,
        ticks(["obstructed", ...this.upgrades.filter((each) => each !== DEFENSIVE)].map(extra)),
      ),
    );
  }

  #ships(label, chosen, change) {
    return choice(
      label,
      this.ships.map((ship) => [nameOf(ship), ship.label]),
      chosen,
      change,
    );
  }

  /** A tick for whether `item` is in one of the scenario's lists. */
  #member(scenario, list, item, label = item) {
    const toggle = (on) => this.change({ [list]: toggled(scenario[list], item, on) });
    return tick(label, scenario[list].includes(item), toggle, `${list} ${item}`);
  }

  /** A part that stays open or shut when the form is drawn again. */
  #fold(summary, key, ...children) {
    const toggle = (event) => this.#unfolded[event.target.open ? "add" : "delete"](key);
    const heading = make("summary", { "data-key": `fold ${key}` }, summary);
    return make("details", { open: this.#unfolded.has(key), toggle }, heading, children);
  }
}
