// Takes a page off the screen once its viewer is no longer the one who is signed in.
// What they had typed waits in the tab's own storage, for them alone.

import { restore, takeDrafts } from "./draft.js";
import { say } from "./toast.js";

const { viewer = "", address = "/" } = document.body.dataset;
const checkEvery = 3000;
const patience = 10000;
const key = "left";
let leaving = false;

/**
 * Asks who is signed in, and leaves the page if that is not its viewer.
 * @param {boolean} [saving] whether the user has just tried to save something
 * @returns {Promise<"same" | "left" | "unknown">}
 */
export async function check(saving = false) {
  try {
    const answer = await fetch("/api/v1/me", { signal: AbortSignal.timeout(patience) });
    if (!answer.ok && answer.status !== 401) return "unknown";
    if (answer.ok && (await answer.json()).name === viewer) return "same";
  } catch {
    return "unknown";
  }
  reopen(saving);
  return "left";
}

/** Empties the page and asks for it again, which leads to signing in or to a refusal. */
export function reopen(saving = false) {
  if (leaving) return;
  leaving = true;
  const drafts = takeDrafts();
  document.body.replaceChildren();
  location.replace(address);
  sessionStorage.setItem(key, JSON.stringify({ viewer, drafts, unsaved: saving || drafts.length > 0 }));
}

/** Says why the tab's last page was left, and gives back what was typed there. */
function resume() {
  /** @type {{ viewer: string, drafts: import("./draft.js").Draft[], unsaved: boolean } | null} */
  const left = JSON.parse(sessionStorage.getItem(key) ?? "null");
  if (!left) return;
  if (!viewer) {
    const kept = left.drafts.length > 0 ? " Sign in again, and what you typed will be back." : "";
    say(left.unsaved ? "problem" : "done", left.unsaved ? "Not saved: your sign-in has ended." : "Your sign-in has ended.", kept);
    return;
  }
  sessionStorage.removeItem(key);
  if (left.viewer !== viewer) {
    say("problem", `This browser is now signed in as ${viewer}.`, left.unsaved ? ` What ${left.viewer} had begun was not saved.` : "");
    return;
  }
  const lost = left.drafts.filter((draft) => !restore(draft)).flatMap((draft) => draft.typed);
  if (lost.length > 0) say("problem", `Not saved, and the form is no longer here. You had typed: ${lost.join("; ")}.`);
  else if (left.drafts.length > 0) say("problem", "What you typed is back, but is not saved yet. Check it, and send it again.");
  else if (left.unsaved) say("problem", "What you last pressed was not saved. Do it again if it is still right.");
}

/** Gives back what was typed before signing in, and then keeps checking who is signed in. */
export function watchSession() {
  resume();
  if (!viewer) return;
  const repeat = () => check().then(() => setTimeout(repeat, checkEvery));
  setTimeout(repeat, checkEvery);
  document.addEventListener("visibilitychange", () => document.hidden || check());
  addEventListener("pageshow", (event) => event.persisted && check());
}
