// What all the pages need. Text only ever goes into the page as text nodes, never as HTML.

export const find = (id) => document.getElementById(id);

export const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;

export const capital = (text) => text[0].toUpperCase() + text.slice(1);

export const range = (count, first = 0) => Array.from({ length: count }, (_, n) => first + n);

/** An element. Functions among `attributes` listen to events, and false leaves one out. */
export function make(tag, attributes = {}, ...children) {
  const element = tag.startsWith("svg:")
    ? document.createElementNS("http://www.w3.org/2000/svg", tag.slice(4))
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

/** Replace an element's children. The focus moves on to the new one with the same `data-key`. */
export function fill(element, ...children) {
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  element.replaceChildren(...present(children));
  if (key) element.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** A labelled list of `options`: values, or pairs of a value and its text. */
export function choice(label, options, chosen, change, key = label) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  const select = make(
    "select",
    { "data-key": key, change: () => change(pairs[select.selectedIndex][0]) },
    pairs.map(([value, text]) => make("option", { selected: value === chosen }, text)),
  );
  return make("label", {}, label, select);
}

export function tick(label, checked, change, key = label) {
  const listen = (event) => change(event.target.checked);
  const box = make("input", { type: "checkbox", checked, "data-key": key, change: listen });
  return make("label", { class: "tick" }, box, make("span", {}, label));
}

/** The server's answer, to a GET or with a `body` to a POST. A refusal throws its reason. */
export async function ask(path, body, signal) {
  const headers = { "Content-Type": "application/json" };
  const request = body ? { method: "POST", headers, body: JSON.stringify(body) } : {};
  const response = await fetch(`api/${path}`, { ...request, signal }).catch(() => {
    throw new Error("The server does not answer. Is `sparring serve` still running?");
  });
  if (response.ok) return response.json();
  const refusal = await response.json().catch(() => ({}));
  throw new Error(refusal.detail ?? `The server says: ${response.statusText}.`);
}

/** Do some work, and show at the top of the page why it failed, if it did. */
export async function attempt(work) {
  try {
    await work();
    find("error").textContent = "";
  } catch (error) {
    find("error").textContent = error.message;
  }
}
