// Wires the page's behaviour to its markup. Every page reads, and every form
// works, without it.

import { announce } from "./announce.js";
import { answer, noticing } from "./answers.js";
import { ask, sendOnce } from "./forms.js";
import { follow } from "./live.js";
import { arrange, sortBy } from "./rows.js";
import { watchSession } from "./session.js";
import "./triage.js";
import { fitWall } from "./wall.js";
import "./whatif.js";

document.addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (form.matches("#filter, [data-answer], [data-acts]")) event.preventDefault();
  if (form.matches("[data-answer]")) ask(form);
  else if (form.matches("[data-acts]")) answer(form, event.submitter);
  else if (form.matches("main [method=post]:not([action='/signin'])")) sendOnce(form, event);
});

document.addEventListener("input", (event) => {
  const form = /** @type {Element} */ (event.target).closest("form");
  if (form?.id === "filter") arrange(true);
  else if (form?.hasAttribute("data-eager")) ask(form);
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
    if (!held?.hidden && event.target !== held) noticing(arrange);
  });
}
document.documentElement.addEventListener("pointerleave", () => setTimeout(() => noticing(arrange), 100));

addEventListener("resize", fitWall);

arrange(true);
fitWall();
announce();
watchSession();
if (document.body.dataset.live) follow(document.body.dataset.live);
