// Sends forms: once, as the person who saw them, and without losing what was typed.
//
// The server's markup controls this with attributes:
//   data-answer  only the element with this id is taken from the answer
//   data-eager   the form is sent on every change

import { check } from "./session.js";
import { say } from "./toast.js";

/** A form that has been sent ignores its buttons for this many milliseconds, unless it is answered sooner. */
export const patience = 15000;

/**
 * Posts a form without leaving the page, and returns the answer. It returns nothing if the sign-in has ended.
 * @param {HTMLFormElement} form
 * @param {FormData} data
 * @param {AbortSignal} signal
 */
export async function post(form, data, signal) {
  const body = new URLSearchParams([...data].map(([name, value]) => [name, String(value)]));
  const answer = await fetch(form.getAttribute("action") ?? "", { method: "POST", body, signal });
  if ([401, 409].includes(answer.status) && (await check(true)) === "left") return;
  return { ok: answer.ok, page: new DOMParser().parseFromString(await answer.text(), "text/html") };
}

/** @type {AbortController | undefined} */
let asking;

/**
 * Shows a form's answer in the element that its data-answer names. A newer request cancels an older one.
 * @param {HTMLFormElement} form
 */
export async function ask(form) {
  const target = document.getElementById(form.dataset.answer ?? "");
  if (!target) return;
  asking?.abort();
  asking = new AbortController();
  const { signal } = asking;
  try {
    const page = (await post(form, new FormData(form), signal))?.page;
    const next = page?.getElementById(target.id) ?? page?.getElementById("outcome");
    target.replaceChildren(...(next?.childNodes ?? ["The service did not answer. Try again."]));
  } catch {
    if (!signal.aborted) target.textContent = "The service did not answer. Try again.";
  }
}

/** @type {WeakMap<HTMLFormElement, "checking" | "cleared" | "sent">} */
let stages = new WeakMap();
addEventListener("pageshow", () => (stages = new WeakMap()));

/**
 * Lets the browser send a form once, after the service has confirmed the sign-in.
 * @param {HTMLFormElement} form
 * @param {SubmitEvent} event
 */
export async function sendOnce(form, event) {
  const stage = stages.get(form);
  if (stage === "cleared") {
    stages.set(form, "sent");
    setTimeout(() => stages.delete(form), patience);
    return;
  }
  event.preventDefault();
  if (stage) return;
  stages.set(form, "checking");
  const session = await check(true);
  if (session === "same") {
    stages.set(form, "cleared");
    form.requestSubmit(event.submitter);
  } else if (session === "unknown") {
    say("problem", "Not saved: the service did not answer. What you typed is still here, so try again.");
  }
  if (stages.get(form) !== "sent") stages.delete(form);
}
