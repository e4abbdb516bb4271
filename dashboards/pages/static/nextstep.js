// Keeps the notice of an empty service true on a live page, whose updates replace only the main element.

/** Milliseconds between checks. */
const interval = 5000;

async function refresh() {
  const shown = document.getElementById("next-step");
  if (!shown || !document.body.dataset.live) return;
  const answer = await fetch(document.body.dataset.live, { redirect: "error" }).catch(() => undefined);
  if (answer?.ok) {
    const page = new DOMParser().parseFromString(await answer.text().catch(() => ""), "text/html");
    const next = page.getElementById(shown.id);
    if (!next) shown.remove();
    else if (next.textContent !== shown.textContent) shown.replaceWith(next);
  }
  setTimeout(refresh, interval);
}

setTimeout(refresh, interval);

export {};
