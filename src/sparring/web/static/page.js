// What all the pages need. Text only ever goes into the page as text nodes, never as HTML.

const RETRY = 400, // milliseconds
  REFRESH = 2000;

export const find = (id) => document.getElementById(id);

export const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;

export const capital = (text) => text[0].toUpperCase() + text.slice(1);

export const range = (count, first = 0) => Array.from({ length: count }, (_, n) => first + n);

/** An element. Among `attributes`, a function listens, false is left out, and `style` is an object. */
export function make(tag, attributes = {}, ...children) {
  const element = tag.startsWith("svg:")
    ? document.createElementNS("http://www.w3.org/2000/svg", tag.slice(4))
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (name === "style")
      for (const pair of Object.entries(value)) element.style.setProperty(...pair);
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

export const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));

/** A request that got no answer has no `status`. */
export class Refusal extends Error {
  constructor(reason, status = null) {
    super(reason);
    this.status = status;
  }
}

/** The server's answer, to a GET or with a `body` to a POST. */
export async function ask(path, body, signal) {
  const headers = { "Content-Type": "application/json" };
  const request = body ? { method: "POST", headers, body: JSON.stringify(body) } : {};
  const cutOff = () => {
    throw new Refusal("The server does not answer. Is `sparring serve` still running?");
  };
  const response = await fetch(`api/${path}`, { ...request, signal }).catch(cutOff);
  if (response.ok) return response.json().catch(cutOff);
  const refusal = await response.json().catch(() => ({}));
  throw new Refusal(refusal.detail ?? `The server says: ${response.statusText}.`, response.status);
}

/** As `ask`, but it goes on trying until there is an answer. */
export async function insist(path, body) {
  for (let notice = null; ; await pause(RETRY)) {
    try {
      const answer = await ask(path, body);
      if (find("error").textContent === notice) complain("");
      return answer;
    } catch (refusal) {
      if (refusal.status) throw refusal;
      complain((notice = `${refusal.message} Trying again…`));
    }
  }
}

/** A query string, without the values that are missing. */
export const query = (values) =>
  new URLSearchParams(Object.entries(values).filter(([, value]) => value != null));

/** Say at the top of the page what is wrong. */
export function complain(reason) {
  find("error").textContent = reason;
}

/** Do some work, and show why it failed, if it did. */
export async function attempt(work) {
  try {
    await work();
    complain("");
  } catch (error) {
    complain(error.message);
  }
}

/** A few seconds after it has been done, do it again, whenever the page can be seen. */
export async function repeat(work) {
  for (; ; await pause(REFRESH)) if (!document.hidden) await work();
}
