// Wires the page's behaviour to its markup. Every page reads, and every form
// works, without it.

import { follow } from "./live.js";
import { arrange, sortBy } from "./rows.js";
import "./whatif.js";

/** @type {AbortController | undefined} */
let pending;

/**
 * Posts a form, and takes from the answer only the element that its
 * data-answer names. A newer request cancels an older one.
 * @param {HTMLFormElement} form
 */
async function post(form) {
  const target = document.getElementById(form.dataset.answer ?? "");
  if (!target) return;
  pending?.abort();
  pending = new AbortController();
  const { signal } = pending;
  const body = new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]));
  try {
    const answer = await fetch(form.action, { method: "POST", body, signal });
    const next = new DOMParser().parseFromString(await answer.text(), "text/html").getElementById(target.id);
    if (next) target.replaceChildren(...next.childNodes);
    else form.submit(); // a refusal or the sign-in page, which is shown whole
  } catch {
    if (!signal.aborted) target.textContent = "The service did not answer. Try again.";
  }
}

document.addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (form.id === "filter" || form.dataset.answer) event.preventDefault();
  post(form);
});

document.addEventListener("input", (event) => {
  const form = /** @type {Element} */ (event.target).closest("form");
  if (form?.id === "filter") arrange(true);
  else if (form?.hasAttribute("data-eager")) post(form);
});

document.addEventListener("click", (event) => {
  const button = /** @type {Element} */ (event.target).closest("button");
  if (button?.dataset.sort) sortBy(button);
  else if (button?.id === "print") print();
  else if (button?.id === "held") arrange(true);
});

// Reorder a list as soon as the pointer or the focus leaves it.
for (const move of ["pointerover", "focusin"]) {
  document.addEventListener(move, (event) => {
    const held = document.getElementById("held");
    if (!held?.hidden && event.target !== held) arrange();
  });
}
document.documentElement.addEventListener("pointerleave", () => setTimeout(arrange, 100));

arrange(true);
if (document.body.dataset.live) follow(document.body.dataset.live);
