// Drawing a scene: who is who, what has just happened, the table, and the moves.

import { Board } from "./board.js";
import { MoveButtons } from "./moves.js";
import { fill, find, make } from "./page.js";
import { drawThing } from "./things.js";

const NEWS = 4; // sentences

/** A side's colour as a dot, and its name. */
const badge = ({ name, colour }) =>
  make("span", { class: "side" }, make("i", { style: { color: colour } }), make("b", {}, name));

export class Stage {
  #board = new Board(find("board"), (moves, isCertain) => this.#choose(moves, isCertain));
  #buttons;
  #scene;

  /** `play` gets a move. `takeOver` gets the seat of the person who now holds a shared screen. */
  constructor(play, takeOver) {
    Object.assign(this, { play, takeOver });
    this.#buttons = new MoveButtons(find("moves"), play);
    find("turn").addEventListener("click", () => this.#board.turn());
  }

  show(scene) {
    this.#scene = scene;
    this.#showSeats();
    this.#showWords();
    this.point({});
    find("board").hidden = !scene.board;
    find("turn").hidden = !scene.board || !this.#board.canTurn;
    find("drawing").hidden = !scene.drawing;
    find("drawing").textContent = scene.drawing ?? "";
  }

  /** Star a move, which may have `cells`. */
  point({ move, cells = [] }) {
    const scene = this.#scene;
    if (scene.board) this.#board.show(scene, cells);
    this.#showThings(move);
    this.#showMoves();
  }

  #showSeats() {
    const { game, seats, choices, score, mover } = this.#scene;
    const role = (seat) => {
      if (seats.includes(seat)) return seats.length > 1 ? "here" : "you";
      return ["here", "link"].includes(choices.players[seat]) ? "friend" : "agent";
    };
    const chip = (side, seat) =>
      make(
        "div",
        { class: `seat ${role(seat)}`, "aria-current": seat === mover && "true" },
        badge(side),
        make("small", {}, role(seat)),
        score &&
          make(
            "span",
            { class: "score" },
            make("b", {}, score[seat]),
            " ",
            make("small", {}, game.unit),
          ),
      );
    fill(find("seats"), game.sides.map(chip));
  }

  #showWords() {
    const { log = [] } = this.#scene;
    find("status").textContent = this.#status();
    fill(
      find("news"),
      make(
        "span",
        {},
        log.slice(-NEWS).map(({ sentence }) => make("span", {}, `${sentence} `)),
      ),
    );
    fill(
      find("log"),
      log.map(({ number, sentence }) => make("li", { value: number + 1 }, sentence)),
    );
    find("log").scrollTop = find("log").scrollHeight;
  }

  #status() {
    const { game, seats, mover, result, step, turns, advancing, handover } = this.#scene;
    const name = game.sides[mover]?.name;
    if (result) return step < turns ? `After ${step} of ${turns} turns` : result;
    if (handover !== undefined) return `Pass the screen to ${name}`;
    if (seats.includes(mover)) return seats.length > 1 ? `${name} to move` : "Your move";
    if (advancing) return name ? `${name} is thinking…` : "Leaving it to chance…";
    return `Waiting for ${name}…`;
  }

  /** A card in the seat's own hand has first call on a move. */
  #cardsToClick() {
    const { things = [], seat, moves = [] } = this.#scene;
    const hands = [seat, null].flatMap((owner) =>
      things.filter((thing) => thing.kind === "hand" && thing.seat === owner),
    );
    const holder = ({ card }) => hands.find(({ items }) => items.some(([, text]) => text === card));
    return Map.groupBy(
      moves.filter(({ steps }) => !steps.length),
      holder,
    );
  }

  #showThings(hinted) {
    const { things = [], game, seat, moves } = this.#scene;
    const byHand = this.#cardsToClick();
    const draw = (thing) =>
      drawThing(thing, game.sides, {
        moves: moves && byHand.get(thing),
        hinted,
        choose: (meant) => this.#choose(meant, meant.length === 1),
      });
    const of = (owner) => things.filter((thing) => thing.seat === owner).map(draw);
    const place = (owner) => {
      const drawn = of(owner);
      return drawn.length > 0 && make("div", { class: "place" }, badge(game.sides[owner]), drawn);
    };
    const others = game.sides.slice(1).map((_, n) => (seat + 1 + n) % game.sides.length);
    fill(find("theirs"), others.map(place));
    fill(find("middle"), of(null));
    fill(find("mine"), seat !== null && place(seat));
  }

  /** Buttons for the moves that are made neither on the board nor by a card, and for `open` ones. */
  #showMoves(open = []) {
    const { handover, game } = this.#scene;
    if (handover === undefined) {
      const loose = this.#cardsToClick().get(undefined) ?? [];
      return this.#buttons.show(this.#scene, [...open, ...loose]);
    }
    this.#buttons.showOne(`I am ${game.sides[handover].name}: show my view`, () =>
      this.takeOver(handover),
    );
  }

  #choose(moves, isCertain) {
    if (moves.length && isCertain) this.play(moves[0].text);
    else this.#showMoves(moves);
  }
}
