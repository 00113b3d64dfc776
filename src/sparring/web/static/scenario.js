// An Armada scenario: as the page holds it, as a link, and in the words that the server reads.

/** A link holds these under the same names. A list is a repeated parameter. */
const DEFAULTS = {
  defender: "",
  zone: "front",
  damage: 0,
  shields: [], // "front=1", for each zone that is not full
  tokens: [], // "green", "red" or "gone", for each of the ship's tokens
  cards: [],
  upgrades: [], // the defender's
  speed: 1,
  criticals: 1,
  rounds: 3,
  attacks: [], // "SHIP:ARC:RANGE", and then extras like ":dial", ":ship=2" and ":targeting=long"
  dice: [], // "red hit", for each die on the table
  locked: [], // places among the ship's tokens
  spent: [],
  defending: 0, // whether the attacker has chosen the locks
  current: 1,
  concentrated: 0, // whether the attacker has concentrated fire in this round
};

export function fromLink(search) {
  const query = new URLSearchParams(search);
  const read = (name, usual) => {
    if (Array.isArray(usual)) return query.getAll(name);
    return query.has(name) ? usual.constructor(query.get(name)) : usual;
  };
  return Object.fromEntries(
    Object.entries(DEFAULTS).map(([name, usual]) => [name, read(name, usual)]),
  );
}

export function toLink(scenario) {
  const changed = Object.entries(scenario).filter(([name, value]) => value !== DEFAULTS[name]);
  return `?${new URLSearchParams(changed.flatMap(([name, value]) => [value].flat().map((one) => [name, one])))}`;
}

/** A colon would end the name, and the server matches a name by its words. */
export const nameOf = (ship) => ship.label.replaceAll(":", " ");

/** The value of an attack's extra that is like "key=value". */
export const valueOf = (extras, key) =>
  extras.find((extra) => extra.startsWith(`${key}=`))?.slice(key.length + 1);

/** The extras with this value for `key`, or without any. */
export const withValue = (extras, key, value) => [
  ...extras.filter((extra) => !extra.startsWith(`${key}=`)),
  ...(value ? [`${key}=${value}`] : []),
];

/** Whether a later attack that could be the same ship's may concentrate fire. */
export function mayHoldCommand({ attacks, current }) {
  const [now, ...later] = attacks.slice(current - 1).map((attack) => attack.split(":"));
  const commands = (parts) => parts.includes("dial") || parts.includes("token");
  return later.some((parts) => parts[0] === now[0] && commands(parts));
}

/** The ship's tokens that are left, or those of them at `places`. */
function tokenWords(scenario, ship, places) {
  const words = ship.tokens
    .map((kind, place) => `${scenario.tokens[place] ?? "green"} ${kind}`)
    .filter(
      (word, place) => !word.startsWith("gone") && (!places || places.includes(String(place))),
    );
  return words.join(", ") || "none";
}

export function fight(scenario, ship) {
  const { defender, zone, damage, cards, upgrades, speed, rounds, attacks } = scenario;
  return {
    ...{ defender, zone, damage, cards, upgrades, speed, rounds, attacks },
    criticals: Boolean(scenario.criticals),
    shields: scenario.shields.join(" "),
    tokens: tokenWords(scenario, ship),
  };
}

export function roll(scenario, ship) {
  // The scenario has the tokens as they were before the attack. Spending wears one a step.
  const tokens = ship.tokens.map((_, place) => {
    const state = scenario.tokens[place] ?? "green";
    if (!scenario.spent.includes(String(place))) return state;
    return state === "green" ? "red" : "gone";
  });
  const spent = scenario.spent.map((place) => ship.tokens[place]).join(", ");
  const defending = scenario.defending || scenario.locked.length || spent;
  return {
    fight: fight({ ...scenario, tokens }, ship),
    dice: scenario.dice.join(", "),
    locked: defending ? tokenWords(scenario, ship, scenario.locked) : null,
    spent: spent || null,
    current: scenario.current,
    concentrated: Boolean(scenario.concentrated) && mayHoldCommand(scenario),
  };
}
