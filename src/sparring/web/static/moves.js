// Buttons for moves, and the form for one of several parts.

import { choice, fill, make, range } from "./page.js";

const MOST_PLACES = 16; // in a game of so few actions, each button keeps a place of its own

export class MoveButtons {
  #offered = []; // the last moves that could be made
  #form = null; // likewise
  #parts = []; // the form's choices, which stay from turn to turn

  constructor(element, play) {
    Object.assign(this, { element, play });
  }

  /** While others move the last buttons stay, disabled, so that nothing shifts under a thumb. */
  show({ game, moves, form, result }, offered) {
    const isActive = Boolean(moves || form);
    if (isActive || result) [this.#offered, this.#form] = [offered, form];
    const content = this.#form ? this.#fields(this.#form) : this.#buttons(game.actions);
    this.#fill(
      content.flat(Infinity).some(Boolean) && make("fieldset", { disabled: !isActive }, content),
    );
  }

  showOne(label, click) {
    [this.#offered, this.#form, this.#parts] = [[], null, []];
    this.#fill(make("button", { class: "primary", click }, label));
  }

  /** The focus waits on the group while its buttons are disabled, and then comes back. */
  #fill(content) {
    const { element } = this;
    const isFocused = element.contains(document.activeElement);
    const key = document.activeElement.dataset.key ?? element.dataset.waiting;
    fill(element, content);
    if (!isFocused) return;
    const controls = [...element.querySelectorAll(":is(button, select):enabled")];
    const next = controls.find((control) => control.dataset.key === key) ?? controls[0] ?? element;
    element.dataset.waiting = key;
    next.focus({ preventScroll: true });
  }

  #button(label, move) {
    const click = () => this.play(move());
    return make("button", { class: "primary", "data-key": label, click }, label);
  }

  #buttons(actions) {
    const button = ({ text }) => this.#button(text, () => text);
    const byAction = Map.groupBy(this.#offered, ({ action }) => action);
    if (!byAction.size) return [];
    if (actions > MOST_PLACES || byAction.size < this.#offered.length)
      return [make("div", { class: "buttons" }, this.#offered.map(button))];
    const places = range(actions).map(
      (action) => byAction.get(action)?.map(button) ?? make("span"),
    );
    return [make("div", { class: "places-kept", style: { "--places": actions } }, places)];
  }

  /** A part with no label has a button for each choice. One whose label is null is not asked. */
  #fields(form) {
    const controls = form.map((control, part) => ({ ...control, part }));
    const parts = controls.map(({ choices, part }) => {
      const [value] = choices.find(([each]) => each === this.#parts[part]) ?? choices[0];
      return value;
    });
    this.#parts = parts;
    const field = ({ label, choices, part }) =>
      choice(label, choices, parts[part], (value) => (parts[part] = value), part);
    const fieldset = ([legend, some]) =>
      make("fieldset", { class: "fields" }, legend && make("legend", {}, legend), some.map(field));
    const buttonsOf = ({ choices, part }) =>
      choices.map(([value, text]) => this.#button(text, () => parts.with(part, value)));

    const asked = controls.filter(({ label }) => label);
    const groups = Map.groupBy(asked, ({ group }) => group);
    const buttons = controls.filter(({ label }) => label === "").flatMap(buttonsOf);
    if (!buttons.length) buttons.push(this.#button("Play", () => parts));
    return [[...groups].map(fieldset), make("div", { class: "buttons" }, buttons)];
  }
}
