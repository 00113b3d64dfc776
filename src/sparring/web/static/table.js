// A game in progress. The server holds it, and each answer is a whole scene.

import { Coach } from "./coach.js";
import { begin } from "./lobby.js";
import { ask, attempt, complain, fill, find, insist, make, pause, query } from "./page.js";
import { Stage } from "./stage.js";

// In milliseconds. Each move of the agent's, and each roll, stays long enough to be seen.
const FIRST_PAUSE = 150,
  PAUSE = 600,
  POLL = 700,
  DOUBLE_TAP = 300;

let path, stage, coach;
let scene = null,
  busy = false,
  hasMoved = false, // by the last click
  wake = () => {};

/** Fails if there is no such game. */
export async function openTable(token) {
  path = `screens/${encodeURIComponent(token)}`;
  const first = await insist(path);
  stage = new Stage((move) => act("move", { move }), takeOver);
  coach = new Coach(path, stage, () => scene, look);
  find("table").hidden = false;
  document.title = `${first.game.name} · Sparring`;
  listen();
  show(first);
  follow().catch((refusal) => complain(refusal.message));
}

function listen() {
  find("undo").addEventListener("click", () => act("undo"));
  find("save").addEventListener("click", () => attempt(save));
  find("again").addEventListener("click", () => attempt(() => begin(scene.choices)));
  let lastClick = 0;
  const ignoreDoubleClick = (event) => {
    const isSecondTap = event.pointerType === "touch" && event.timeStamp - lastClick < DOUBLE_TAP;
    if (hasMoved && (event.detail === 2 || isSecondTap)) event.stopPropagation();
    [hasMoved, lastClick] = [false, event.timeStamp];
  };
  find("game").addEventListener("click", ignoreDoubleClick, { capture: true });
}

/** For ever: let the agent and chance move, and watch for the moves of other pages. */
async function follow() {
  for (let wait = FIRST_PAUSE; ;) {
    if (scene.advancing) {
      const said = scene.log?.at(-1)?.number;
      const [next] = await Promise.all([insist(`${path}/advance`, change()), pause(wait)]);
      show(next);
      wait = next.log?.at(-1)?.number === said ? 0 : PAUSE;
    } else {
      wait = FIRST_PAUSE;
      await Promise.race([pause(POLL), new Promise((done) => (wake = done))]);
      if (!scene.advancing && !document.hidden) await look({ unless: scene.stamp });
    }
  }
}

const change = (details) => ({ version: scene.version, seat: scene.seat, ...details });

async function look(details) {
  show(await insist(`${path}?${query({ seat: scene.seat, ...details })}`));
}

const takeOver = (seat) => attempt(() => look({ seat }));

async function act(action, details) {
  if (busy) return;
  busy = hasMoved = true;
  await attempt(async () => {
    try {
      show(await insist(`${path}/${action}`, change(details)));
    } catch (refusal) {
      await look(); // in case the page was behind
      throw refusal;
    }
  });
  busy = false;
  wake();
}

/** Answers may overtake each other. */
function show(next) {
  if (!next || next.version < scene?.version) return;
  const earlier = scene;
  scene = next;
  stage.show(scene);
  coach.follow(earlier);
  if (`${scene.invited}` !== `${earlier?.invited ?? ""}`) showLinks().catch(() => {});
  find("about").textContent = scene.game.description || scene.game.name;
  find("undo").hidden = !scene.can_advise || !scene.seats.length;
  find("undo").disabled = !scene.can_undo;
  find("again").hidden = !scene.result || !scene.is_first;
  find("save").hidden = false;
  find("save").disabled = !scene.can_save;
  find("save").textContent = scene.game.suffix === "pdn" ? "Download PDN" : "Download moves";
}

async function showLinks() {
  const invitation = async (seat) => {
    const { link, reachable } = await insist(`${path}/links/${seat}`);
    const { name } = scene.game.sides[seat];
    const box = make("input", { readonly: true, value: link, focus: () => box.select() });
    return make(
      "div",
      { class: "invitation" },
      make("label", {}, `The link for ${name}`, box),
      reachable
        ? make("img", { src: `api/${path}/links/${seat}/code`, alt: "The link as a QR code" })
        : make(
            "p",
            { class: "note" },
            "For it to open on another device, start sparring serve with --host 0.0.0.0.",
          ),
    );
  };
  const invitations = await Promise.all(scene.invited.map(invitation));
  fill(find("links"), make("h2", {}, "Send each friend their own link"), invitations);
  find("links").hidden = !scene.invited.length;
}

async function save() {
  const href = URL.createObjectURL(new Blob([await ask(`${path}/record`)]));
  make("a", { href, download: `${scene.game.name}.${scene.game.suffix}` }).click();
  URL.revokeObjectURL(href);
}
