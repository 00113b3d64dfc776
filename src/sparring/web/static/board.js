// A grid to click on. Its cells are numbered row by row, and a move is steps of cells to click.

import { fill, make } from "./page.js";

const PIECES = { "●": "dark", "○": "light", "◆": "dark king", "◇": "light king" };
const STACK = /^([●○◆◇])\1*$/;
const TALLEST = 5; // pieces of a stack; a taller one has its number on top
const CHESSMEN = { "♔": "♚", "♕": "♛", "♖": "♜", "♗": "♝", "♘": "♞", "♙": "♟" };
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const WHOLE = -1; // in place of a cell to click next

/** The cells that go on with these steps, after the clicks of `path`. */
function continuations(steps, path, inAnyOrder) {
  if (!steps.length) return path.length ? [] : [WHOLE];
  return (inAnyOrder ? steps : steps.slice(0, 1)).flatMap((step, n) => {
    if (step.some((cell, place) => place < path.length && cell !== path[place])) return [];
    if (path.length < step.length) return [step[path.length]];
    return continuations(steps.toSpliced(n, 1), path.slice(step.length), inAnyOrder);
  });
}

export class Board {
  canTurn = false; // whether it has sides, as one on which pieces move does
  #path = []; // the cells clicked so far
  #cursor = null; // the one cell that Tab stops at
  #isTurned = false;
  #wasTurned = false; // by the person, from how it faces their seat

  /** `choose` gets the moves that the clicks spell, and whether no other move begins so. */
  constructor(element, choose) {
    Object.assign(this, { element, choose });
    element.addEventListener("keydown", (event) => this.#press(event));
  }

  show({ board, game, moves = [], seat }, hinted) {
    Object.assign(this, { board, hinted, sides: game.sides, own: game.sides[seat].marks });
    this.moves = moves.filter(({ steps }) => steps.length);
    this.canTurn ||= board.turned || this.moves.some(({ steps }) => steps.flat().length > 1);
    this.#path = [];
    this.#draw();
  }

  turn() {
    this.#wasTurned = !this.#wasTurned;
    this.#draw();
  }

  #draw() {
    const { width, style, coordinates, last, highlights, turned } = this.board;
    const marks = this.#marks(),
      next = this.#next();
    const lists = {
      legal: next,
      last,
      chosen: this.#path,
      highlighted: highlights,
      hint: this.hinted,
    };
    const stop = (this.#cursor < marks.length ? this.#cursor : null) ?? next[0] ?? 0;
    const cells = marks.map((mark, cell) => {
      const states = Object.keys(lists).filter((state) => lists[state].includes(cell));
      return this.#cell(cell, mark, states, cell === stop);
    });
    this.#isTurned = turned !== this.#wasTurned;
    const facing = (things) => (this.#isTurned ? things.toReversed() : things);
    const edge = (kind) =>
      make(
        "div",
        { class: `edge of-${kind}`, "aria-hidden": "true" },
        facing(coordinates[kind]).map((name) => make("span", {}, name)),
      );
    const isCrowded = next.length > marks.length / 2;
    const grid = make(
      "div",
      { class: `cells ${style}${isCrowded ? " crowded" : ""}` },
      facing(cells),
    );
    const size = { "--columns": width, "--rows": marks.length / width };
    const edges = coordinates && [edge("rows"), edge("columns")];
    fill(this.element, make("div", { class: `board board-${style}`, style: size }, grid, edges));
  }

  #cell(cell, mark, states, isTabbable) {
    const { width, names, coordinates } = this.board;
    const [row, column] = [Math.floor(cell / width), cell % width];
    const name = names[cell] || `row ${row + 1}, column ${column + 1}`;
    const side = this.sides.find(({ marks }) => mark && marks.includes([...mark][0]));
    const shades = [(row + column) % 2 ? "odd" : "even", mark === " " && "void"].filter(Boolean);
    const attributes = {
      class: ["cell", ...shades, ...states].join(" "),
      "aria-label": [name, describe(mark, side), ...states].join(", "),
      "data-key": cell,
      "data-name": names[cell],
      tabindex: isTabbable ? 0 : -1,
      click: () => this.#click(cell),
    };
    const label = !coordinates && names[cell] && make("small", {}, names[cell]);
    return make("button", attributes, drawMark(mark, side), label);
  }

  /** Partway through a move, its pieces are shown where they have got to. */
  #marks() {
    const marks = [...this.board.marks],
      path = this.#path;
    const carry = (from, to) => {
      const piece = STACK.test(marks[from]) ? marks[from][0] : marks[from];
      marks[from] = marks[from].slice(piece.length) || ".";
      marks[to] = marks[to].startsWith(piece) ? marks[to] + piece : piece;
    };
    if (this.board.any_order) for (let n = 1; n < path.length; n += 2) carry(path[n - 1], path[n]);
    else if (path.length > 1 && marks[path[0]] !== ".") carry(path[0], path.at(-1));
    return marks;
  }

  #after(path, move) {
    return continuations(move.steps, path, this.board.any_order);
  }

  /** Steps in any order still have to begin where the seat has a piece. */
  #next() {
    const cells = new Set(this.moves.flatMap((move) => this.#after(this.#path, move)));
    const marks = this.#marks();
    const isPickedUp = this.board.any_order && this.own && this.#path.length % 2 === 0;
    cells.delete(WHOLE);
    return [...cells].filter((cell) => !isPickedUp || this.own.includes(marks[cell][0]));
  }

  /** A click that does not go on with the move lets go of the piece, and may take up another. */
  #click(cell) {
    const { width, by_column, any_order } = this.board;
    const meant = () =>
      this.#next().find((each) => (by_column ? each % width === cell % width : each === cell));
    const isSame = this.#path.at(-1) === cell,
      isHolding = any_order && this.#path.length % 2 === 1;
    let next = meant();
    if (next === undefined) {
      this.#path = isHolding ? this.#path.slice(0, -1) : [];
      next = isSame ? undefined : meant();
    }
    if (next !== undefined) this.#path.push(next);
    this.#cursor = cell;
    this.#draw();
    const begun = this.#path.length
      ? this.moves.filter((move) => this.#after(this.#path, move).length)
      : [];
    const whole = begun.filter((move) => this.#after(this.#path, move).includes(WHOLE));
    this.choose(whole, begun.length === 1);
  }

  #press(event) {
    if (event.key === "Escape") {
      this.#path = [];
      this.#draw();
      this.choose([], false);
    }
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    const { width, marks } = this.board;
    const [down, right] = ARROWS[event.key].map((step) => (this.#isTurned ? -step : step));
    const here = Number(event.target.dataset.key);
    const column = (here % width) + right,
      there = here + down * width + right;
    if (column < 0 || column >= width || marks[there] === undefined) return;
    this.#cursor = there;
    this.#draw();
    this.element.querySelector(`[data-key="${there}"]`).focus();
  }
}

function describe(mark, side) {
  if (!STACK.test(mark)) return { ".": "empty", " ": "out of play" }[mark] ?? mark;
  const [shade, kind = "piece"] = PIECES[mark[0]].split(" ");
  return mark.length > 1
    ? `${mark.length} ${side?.name ?? shade} ${kind}s`
    : `${side?.name ?? shade} ${kind}`;
}

/** A white chessman is drawn as a black one's shape in white, since its own is only an outline. */
function drawMark(mark, side) {
  if (mark === "." || mark === " ") return null;
  const style = { color: side?.colour ?? "" };
  if (STACK.test(mark)) {
    const piece = (_, n) =>
      make(
        "span",
        { class: `piece ${PIECES[mark[0]]}`, style },
        n === TALLEST - 1 && mark.length > TALLEST && make("b", {}, mark.length),
      );
    return [...mark].slice(0, TALLEST).map(piece);
  }
  const shape = side ? (CHESSMEN[mark] ?? mark) : mark;
  const kind = Object.values(CHESSMEN).includes(shape) ? "mark chessman" : "mark";
  const size = { "--length": [...mark].length, "--rank": Math.log2(Number(mark)) || 0 };
  return make("span", { class: kind, style: { ...style, ...size } }, shape);
}
