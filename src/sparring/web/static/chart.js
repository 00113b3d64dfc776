// Charts as SVG. A series has a dash pattern as well as a colour, and a bar has its figure.

import { make, percent, range } from "./page.js";

const WIDTH = 360,
  HEIGHT = 190,
  LEFT = 42,
  RIGHT = 12,
  TOP = 10,
  BOTTOM = 34;
const STYLES = 5;

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
export const short = (number) => compact.format(number);

/** The least and most that `series` reach, on each axis. */
export function extent(series) {
  const xs = series.flatMap(({ x }) => x);
  const ys = series.flatMap(({ y, bands = [] }) => [...y, ...bands.flat()]).filter(Number.isFinite);
  return { x: [0, Math.max(...xs, 1)], y: [Math.min(...ys), Math.max(...ys)] };
}

/** Round numbers that cover a span. */
function ticks([low, high], whole = false) {
  if (!(high > low)) [low, high] = [low - 1, low + 1];
  const rough = Math.max((high - low) / 4, whole ? 1 : 0);
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 2.5, 5, 10].find((n) => n * unit >= rough && !(whole && n === 2.5));
  const [first, last] = [Math.floor(low / step + 1e-9), Math.ceil(high / step - 1e-9)];
  return range(last - first + 1, first).map((n) => n * step);
}

const scale = (marks, from, to) => (value) =>
  from + ((to - from) * (value - marks[0])) / (marks.at(-1) - marks[0]);

const text = (x, y, anchor, content) => make("svg:text", { x, y, "text-anchor": anchor }, content);

/** Each of `series` is {name, x, y}, and may have a `style`, and a band [low, high] for each point. */
export function lineChart(series, { unit, span = extent(series), format = short }) {
  const [xTicks, yTicks] = [ticks(span.x, true), ticks(span.y)];
  const across = scale(xTicks, LEFT, WIDTH - RIGHT);
  const up = scale(yTicks, HEIGHT - BOTTOM, TOP);
  const points = (xs, ys) => xs.map((x, n) => `${across(x)},${up(ys[n] ?? 0)}`);

  const draw = ({ x, y, bands = [], style = 0 }) => {
    const edge = (side) =>
      points(
        x,
        bands.map((band) => band[side]),
      );
    const outline = bands.length > 0 && [...edge(0), ...edge(1).reverse()].join(" ");
    return make(
      "svg:g",
      { class: `series s${style % STYLES}` },
      outline && make("svg:polygon", { points: outline }),
      make("svg:polyline", { points: points(x, y).join(" ") }),
      make("svg:circle", { cx: across(x.at(-1)), cy: up(y.at(-1) ?? 0), r: 3 }),
    );
  };
  const latest = ({ name, y }) => `${name} ${format(y.at(-1))}`;
  const key = (one) => {
    const swatch = make("svg:polyline", { points: "0,4 24,4" });
    const kind = `series s${(one.style ?? 0) % STYLES}`;
    return make(
      "li",
      {},
      make("svg:svg", { viewBox: "0 0 24 8", class: kind }, swatch),
      latest(one),
    );
  };
  const picture = make(
    "svg:svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": series.map(latest).join(", ") },
    yTicks.map((y) => [
      make("svg:line", { x1: LEFT, x2: WIDTH - RIGHT, y1: up(y), y2: up(y) }),
      text(LEFT - 6, up(y) + 4, "end", format(y)),
    ]),
    xTicks.map((x) => text(across(x), HEIGHT - BOTTOM + 15, "middle", short(x))),
    text((LEFT + WIDTH - RIGHT) / 2, HEIGHT - 3, "middle", unit),
    series.map(draw),
  );
  return make("figure", { class: "chart" }, picture, make("ul", {}, series.map(key)));
}

/** A row for each of `bars`: [label, share, ...further cells]. A share of `full` fills the row. */
export function barChart(headings, bars, { full = 1, digits = 1 } = {}) {
  const row = ([label, share, ...more]) => {
    const bar = make("span", { class: "bar", style: { width: percent(share / full, 1) } });
    const cells = [percent(share, digits), ...more].map((cell) => make("td", {}, cell));
    const last = make("td", { class: "track" }, bar);
    return make("tr", {}, make("th", { scope: "row" }, label), cells, last);
  };
  const head = make(
    "tr",
    {},
    headings.map((name) => make("th", { scope: "col" }, name)),
    make("td", { class: "track" }),
  );
  return make(
    "table",
    { class: "bars" },
    make("thead", {}, head),
    make("tbody", {}, bars.map(row)),
  );
}
