// Keeps a page current with the server-sent events that its own address serves.

import { announce, announces } from "./announce.js";
import { noticing } from "./answers.js";
import { morph } from "./morph.js";
import { arrange } from "./rows.js";
import { reopen } from "./session.js";
import { fitWall } from "./wall.js";

/** The server sends a heartbeat every second. After this many milliseconds without one, the connection counts as lost. */
const silence = 5000;
const retry = 1500;
/** How often a hidden tab looks for alerts to announce. */
const glance = 5000;

/** @type {EventSource | undefined} */
let source;
let timer = 0;

/**
 * Follows the page at an address while it can be seen. A hidden tab disconnects,
 * since a browser allows only six connections to one host. One that announces alerts connects briefly now and then.
 * @param {string} address
 */
export function follow(address) {
  const resume = () => (document.hidden && !announces ? stop() : connect(address));
  document.addEventListener("visibilitychange", resume);
  resume();
}

function stop() {
  source?.close();
  clearTimeout(timer);
}

/** @param {string} address */
function connect(address) {
  stop();
  const expect = () => {
    clearTimeout(timer);
    timer = setTimeout(() => lose(address), silence);
  };
  source = new EventSource(address);
  source.onerror = () => lose(address);
  source.onmessage = (event) => update(event.data);
  source.addEventListener("beat", (event) => {
    for (const clock of document.querySelectorAll(".clock")) clock.textContent = event.data;
    show("live");
    if (document.hidden) reconnect(address, glance);
    else expect();
  });
  expect();
}

/**
 * @param {string} address
 * @param {number} wait
 */
function reconnect(address, wait) {
  stop();
  timer = setTimeout(() => connect(address), wait);
}

/** @param {string} address */
function lose(address) {
  show("lost");
  reconnect(address, retry);
  // An event source does not say why it failed, and a page that is now refused must not stay on screen.
  fetch(address, { headers: { Accept: "text/event-stream" }, signal: AbortSignal.timeout(retry) }).then(
    (answer) => [401, 403, 404].includes(answer.status) && reopen(),
    () => {},
  );
}

/** @param {"live" | "lost"} state */
function show(state) {
  document.body.dataset.connection = state;
  document.getElementById("lost")?.toggleAttribute("hidden", state === "live");
}

/** @param {string} markup the new main element */
function update(markup) {
  const main = document.querySelector("main");
  const next = new DOMParser().parseFromString(markup, "text/html").querySelector("main");
  if (!main || !next) return;

  // Whatever grows or shrinks above the pointer, the row under it keeps its place on the screen.
  const pointed = document.querySelector("[data-rows] > :hover");
  const top = pointed?.getBoundingClientRect().top ?? 0;
  noticing(() => {
    morph(main, next);
    arrange();
    if (pointed?.isConnected) scrollBy(0, pointed.getBoundingClientRect().top - top);
    announce();
  });
  fitWall();
}
