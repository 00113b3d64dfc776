// A grid to click on. A move is a list of cells, which are clicked in turn.

import { fill, make } from "./page.js";

const PIECES = {
  "●": ["dark piece", "dark"],
  "○": ["light piece", "light"],
  "◆": ["dark king", "dark king"],
  "◇": ["light king", "light king"],
};
const BLACK_CHESSMEN = ["♟", "♞", "♝", "♜", "♛", "♚"];
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

const same = (one, other) => one?.[0] === other[0] && one[1] === other[1];
const includes = (cells, cell) => cells.some((each) => same(each, cell));

export class Board {
  turned = null; // whether it is upside down; null until the person's side is known
  #path = []; // the cells clicked so far
  #cursor = null; // the one cell that Tab stops at

  /** `choose` gets the moves that the clicks spell, and whether no other move begins so. */
  constructor(element, choose) {
    Object.assign(this, { element, choose });
    element.addEventListener("keydown", (event) => this.#press(event));
  }

  show(board, hinted = null) {
    Object.assign(this, { board, hinted });
    this.#path = [];
    const origins = board.clicks.filter(([, cells]) => cells.length > 1).map(([, [[row]]]) => row);
    if (origins.length) this.turned ??= Math.max(...origins) < board.marks.length / 2;
    this.draw();
  }

  draw() {
    const { marks, clicks, last } = this.board;
    const next = this.#begun()
      .map(([, cells]) => cells[this.#path.length])
      .filter(Boolean);
    const hint = clicks.find(([move]) => move === this.hinted)?.[1] ?? [];
    if (!marks[this.#cursor?.[0]]?.[this.#cursor[1]]) this.#cursor = null;
    const stop = this.#cursor ?? next[0] ?? [0, 0];
    const cells = marks.flatMap((row, r) =>
      row.map((_, c) => {
        const lists = { legal: next, last, chosen: this.#path, hint };
        const states = Object.keys(lists).filter((state) => includes(lists[state], [r, c]));
        return this.#cell([r, c], states, same(stop, [r, c]));
      }),
    );
    this.element.style.setProperty("--columns", marks[0].length);
    this.element.style.setProperty("--rows", marks.length);
    fill(this.element, this.turned ? cells.reverse() : cells);
  }

  #cell(cell, states, tabbable) {
    const [row, column] = cell;
    const mark = this.#markAt(cell),
      name = this.board.names[row]?.[column];
    const [what, kind] = PIECES[mark] ?? [{ ".": "empty", " ": "out of play" }[mark] ?? mark];
    const shade = BLACK_CHESSMEN.includes(mark) ? "mark dark" : "mark";
    const piece = kind
      ? make("span", { class: `piece ${kind}` }, kind.endsWith("king") && "♛")
      : !". ".includes(mark) && make("span", { class: shade }, mark);
    const attributes = {
      class: ["cell", ...states, mark === " " ? "void" : ""].join(" "),
      "aria-label": [name || `row ${row + 1}, column ${column + 1}`, what, ...states].join(", "),
      "data-key": cell.join(),
      tabindex: tabbable ? 0 : -1,
      click: () => this.#click(cell),
    };
    return make("button", attributes, piece, name && make("small", {}, name));
  }

  /** Partway through a long move, its piece is shown where it has got to. */
  #markAt(cell) {
    const at = ([row, column]) => this.board.marks[row][column];
    if (this.#path.length < 2) return at(cell);
    if (same(this.#path.at(-1), cell)) return at(this.#path[0]);
    return same(this.#path[0], cell) ? "." : at(cell);
  }

  #begun(path = this.#path) {
    return this.board.clicks.filter(([, cells]) => path.every((cell, n) => same(cells[n], cell)));
  }

  #click(cell) {
    this.#cursor = cell;
    if (this.board.by_column) {
      cell = this.board.clicks.map(([, [first]]) => first).find((f) => f?.[1] === cell[1]) ?? cell;
    }
    // A click that does not go on with the move begins another, or else lets go.
    const tries = same(this.#path.at(-1), cell)
      ? [[...this.#path, cell]]
      : [[...this.#path, cell], [cell]];
    this.#path = tries.find((path) => this.#begun(path).length) ?? [];
    const length = this.#path.length,
      begun = length ? this.#begun() : [];
    const whole = begun.filter(([, cells]) => cells.length === length).map(([move]) => move);
    this.draw();
    this.choose(whole, begun.length === 1);
  }

  #press(event) {
    if (event.key === "Escape") this.show(this.board, this.hinted);
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    const here = event.target.dataset.key.split(",").map(Number),
      sign = this.turned ? -1 : 1;
    const there = here.map((place, axis) => place + sign * ARROWS[event.key][axis]);
    if (this.board.marks[there[0]]?.[there[1]] === undefined) return;
    this.#cursor = there;
    this.draw();
    this.element.querySelector(`[data-key="${there}"]`).focus();
  }
}
