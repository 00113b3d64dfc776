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
    this.#fill(content.flat(Infinity).some(Boolean) && make("fieldset", { disabled: !isActive }, content));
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

  #button(label, move, kind = "primary") {
    return make("button", { class: kind, "data-key": label, click: () => this.play(move()) }, label);
  }

  #buttons(actions) {
    const button = ({ text }) => this.#button(text, () => text);
    const byAction = Map.groupBy(this.#offered, ({ action }) => action);
    if (!byAction.size) return [];
    if (actions > MOST_PLACES || byAction.size < this.#offered.length)
      return [make("div", { class: "buttons" }, this.#offered.map(button))];
    const places = range(actions).map((action) => byAction.get(action)?.map(button) ?? make("span"));
    return [make("div", { class: "places-kept", style: { "--places": actions } }, places)];
  }

  /** A part with no label has a button for each choice. One whose label is null is not asked. */
  #fields(form) {
    const kept = ({ choices }, part) => choices.find(([value]) => value === this.#parts[part]);
    const parts = (this.#parts = form.map((control, n) => (kept(control, n) ?? control.choices[0])[0]));
    const numbered = form.map((control, part) => ({ ...control, part }));
    const field = ({ label, choices, part }) =>
      choice(label, choices, parts[part], (value) => (parts[part] = value), part);
    const group = ([legend, controls]) =>
      make("fieldset", { class: "fields" }, legend && make("legend", {}, legend), controls.map(field));
    const buttons = numbered
      .filter(({ label }) => label === "")
      .flatMap(({ choices, part }) =>
        choices.map(([value, text], n) => this.#button(text, () => parts.with(part, value), n ? "" : "primary")),
      );
    return [
      [...Map.groupBy(numbered.filter(({ label }) => label), (control) => control.group)].map(group),
      make("div", { class: "buttons" }, buttons.length ? buttons : this.#button("Play", () => parts)),
    ];
  }
}
