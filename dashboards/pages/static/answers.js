// Sends answers to alerts without leaving the page, each for the card and revision that its user saw.

import { patience, post } from "./forms.js";
import { say } from "./toast.js";

/** A press that comes within this many milliseconds of a change was aimed before it. */
const reaction = 600;

/** When each card last moved on the screen. @type {WeakMap<Element, number>} */
const moved = new WeakMap();
/** When each card last changed in a way that bears on its answer. @type {WeakMap<Element, number>} */
const changed = new WeakMap();
/** The revision on show when the user began to fill in a form. @type {WeakMap<HTMLFormElement, string>} */
const begun = new WeakMap();
/** @type {WeakSet<HTMLFormElement>} */
const sending = new WeakSet();
let lastSent = -Infinity;

const recent = (time = -Infinity) => performance.now() - time < reaction;

/**
 * Makes a change to the page, and notes which cards it moved or altered.
 * @param {() => void} change
 */
export function noticing(change) {
  const look = () =>
    new Map([...document.querySelectorAll(".alert")].map((card) => [card, { top: card.getBoundingClientRect().top, basis: card.getAttribute("data-basis") }]));
  const before = look();
  change();
  for (const [card, is] of look()) {
    const was = before.get(card);
    if (!was || Math.abs(is.top - was.top) > 8) moved.set(card, performance.now());
    if (was && is.basis !== was.basis) changed.set(card, performance.now());
  }
}

/** @param {HTMLFormElement | null | undefined} form */
function begin(form) {
  if (form?.hasAttribute("data-acts") && !begun.has(form)) begun.set(form, String(new FormData(form).get("revision")));
}

/** @param {MouseEvent} event */
function refuseStrayPress(event) {
  const button = /** @type {Element} */ (event.target).closest("form[data-acts] button");
  if (!button) return;
  const card = button.closest(".alert") ?? button;
  const pointed = event.detail > 0;
  if (event.detail > 1 || (pointed && recent(lastSent))) {
    event.preventDefault();
  } else if (recent(changed.get(card)) || (pointed && recent(moved.get(card)))) {
    event.preventDefault();
    say("problem", "Not done: that alert moved or changed as you pressed. Look again.");
  }
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
export async function answer(form, button) {
  if (sending.has(form)) return;
  sending.add(form);
  lastSent = performance.now();
  const data = new FormData(form, button);
  data.set("revision", begun.get(form) ?? String(data.get("revision")));
  const card = /** @type {HTMLElement | null} */ (form.closest(".alert"));
  try {
    const reply = await post(form, data, AbortSignal.timeout(patience));
    if (!reply) return;
    const outcome = reply.page.getElementById("outcome");
    if (!outcome) throw new Error("no outcome");
    const toast = say(reply.ok ? "done" : "problem", ...outcome.childNodes);
    begun.delete(form);
    if (!reply.ok) return;
    form.reset();
    form.closest("details")?.removeAttribute("open");
    // The button is about to go, and so is a resolved alert's card.
    (card && data.get("action") !== "resolve" ? card : toast).focus({ preventScroll: true });
  } catch {
    say("problem", "The service did not answer, so this may not have been done. Look at the alert, and try again.");
  } finally {
    sending.delete(form);
  }
}

document.addEventListener("click", refuseStrayPress);
document.addEventListener("input", (event) => begin(/** @type {Element} */ (event.target).closest("form")));
document.addEventListener(
  "toggle",
  (event) => {
    const details = /** @type {HTMLDetailsElement} */ (event.target);
    const form = details.querySelector("form");
    if (details.open) begin(form);
    else if (form) begun.delete(form);
  },
  true,
);
