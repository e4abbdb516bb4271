// Says what came of the user's last action, at the foot of the screen.

const toast = /** @type {HTMLElement} */ (document.getElementById("toast"));

/**
 * @param {"done" | "problem"} tone
 * @param {...(Node | string)} content
 */
export function say(tone, ...content) {
  toast.className = tone === "problem" ? "notice level-3" : "notice";
  toast.hidden = false;
  toast.firstElementChild?.replaceChildren(...content);
  return toast;
}

toast.querySelector("button")?.addEventListener("click", () => (toast.hidden = true));
