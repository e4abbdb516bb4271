// Announces the alerts that await a response: in the tab's title, by sound, and on the screen.
//
// A main element with data-announce asks for this. An element's data-calls lists its
// alerts, each as a priority's rank and a name that changes whenever the alert calls afresh.

import { arrange } from "./rows.js";
import { chime, offerSound } from "./sound.js";

export const announces = document.querySelector("main[data-announce]") !== null;
const high = 3;
const title = document.title;
const banner = /** @type {HTMLElement} */ (document.getElementById("new-alert"));

/** @typedef {{ name: string, rank: number, element: HTMLElement }} Call */

/** @returns {Call[]} */
function calls() {
  const elements = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("[data-calls]:not(.gone)")]);
  return elements.flatMap((element) => (element.dataset.calls?.match(/\S+/g) ?? []).map((name) => ({ name, rank: parseInt(name), element })));
}

/** @param {Call[]} list */
const gravest = (list) => Math.max(0, ...list.map((call) => call.rank));

let known = new Set(calls().map((call) => call.name));
/** The high alerts that have come since the page opened, and have not been looked at. @type {Call[]} */
let unseen = [];

/** Call this after each update of the page. */
export function announce() {
  if (!announces) return;
  const all = calls();
  const fresh = all.filter((call) => !known.has(call.name));
  known = new Set(all.map((call) => call.name));
  document.title = all.length > 0 ? `(${all.length}) ${"!".repeat(gravest(all))} ${title}` : title;
  chime(gravest(fresh));

  const urgent = fresh.filter((call) => call.rank === high);
  unseen = [...urgent, ...unseen.filter((call) => known.has(call.name))];
  showBanner();
  const card = urgent.find((call) => call.element.matches(".alert"));
  if (card) reveal(card.element);
}

function showBanner() {
  const places = new Set(unseen.map((call) => call.element.dataset.bed?.trim() || "Hospital"));
  const text = `!!! New high alert: ${[...places].join(", ")}`;
  banner.hidden = unseen.length === 0;
  if (banner.firstElementChild && banner.firstElementChild.textContent !== text) banner.firstElementChild.textContent = text;
}

/** @param {HTMLElement} element */
function reveal(element) {
  arrange(true);
  element.scrollIntoView({ block: "nearest" });
}

banner.querySelector("button")?.addEventListener("click", () => {
  const element = unseen.shift()?.element;
  showBanner();
  if (!element) return;
  if (element.hidden) document.forms.namedItem("filter")?.reset();
  reveal(element);
  element.querySelector("a")?.focus();
});

if (announces) offerSound();
