// Sorts, filters and searches lists in the browser. So all boards share one
// rendering, and no name that is searched for reaches an address or a log.

import { rowsOf } from "./morph.js";

const collator = new Intl.Collator(undefined, { numeric: true });

/**
 * Orders and filters every list. Unless the user asked for that, a list is left
 * as it is while the pointer or the keyboard focus is in it.
 */
export function arrange(asked = false) {
  let waiting = false;
  const focused = document.activeElement;
  for (const list of document.querySelectorAll("[data-rows]")) {
    const rows = sorted(rowsOf(list));
    const wanted = filter();
    const settled = rows.length === list.children.length && rows.every((row, i) => row === list.children[i] && row.hidden !== wanted(row));
    if (settled) continue;
    if (!asked && inUse(list)) {
      waiting = true;
      continue;
    }
    for (const row of list.querySelectorAll(":scope > .gone")) row.remove();
    rows.forEach((row, i) => {
      row.hidden = !wanted(row);
      if (list.children[i] !== row) list.insertBefore(row, list.children[i]);
    });
  }
  document.getElementById("held")?.toggleAttribute("hidden", !waiting);
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true }); // moving a row blurs it

  const rows = [...document.querySelectorAll("#rows > *")];
  document.getElementById("no-match")?.toggleAttribute("hidden", rows.length === 0 || rows.some((row) => !row.hasAttribute("hidden")));
}

/** @param {Element} list */
function inUse(list) {
  if (list.closest(".wall")) return false; // a parked pointer must not freeze a wall display
  const pointed = matchMedia("(hover: none) and (pointer: coarse)").matches ? false : list.matches(":hover");
  return pointed || list.querySelector(":focus-visible") !== null;
}

/** @param {HTMLElement[]} rows */
function sorted(rows) {
  const column = document.querySelector("[aria-sort]");
  const key = column?.querySelector("button")?.dataset.sort;
  if (!key) return rows;
  const sign = column?.ariaSort === "descending" ? -1 : 1;
  return rows.sort((a, b) => sign * collator.compare(a.dataset[key] ?? "", b.dataset[key] ?? ""));
}

/** The letters that Unicode does not split into a plain one and an accent. @type {Record<string, string>} */
const letters = { ø: "o", ł: "l", đ: "d", ð: "d", ħ: "h", ı: "i", ß: "ss", æ: "ae", œ: "oe", þ: "th" };

/**
 * Drops case, accents and punctuation, so that "siobhan obrien" finds Siobhán O’Brien.
 * @param {string} text
 */
const plain = (text) => text.toLowerCase().normalize("NFKD").replace(/[\p{M}\p{P}]/gu, "").replace(/\P{ASCII}/gu, (letter) => letters[letter] ?? letter);

/** @returns {(row: HTMLElement) => boolean} */
function filter() {
  const form = document.forms.namedItem("filter");
  const choice = new FormData(form ?? undefined);
  const words = plain(String(choice.get("search") ?? "")).split(/\s+/);
  const tag = String(choice.get("show") ?? "");
  return (row) => {
    const text = plain(`${row.dataset.bed} ${row.dataset.name}`);
    return words.every((word) => text.includes(word)) && (row.dataset.tags ?? "").includes(tag);
  };
}

/**
 * Sorts by a column's button. A second press turns the order round, and a third undoes it.
 * @param {HTMLElement} button
 */
export function sortBy(button) {
  const column = button.closest("th") ?? button;
  const was = column.ariaSort;
  document.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  const first = button.dataset.first ?? "ascending";
  if (!was) column.ariaSort = first;
  else if (was === first) column.ariaSort = first === "ascending" ? "descending" : "ascending";
  arrange(true);
}
