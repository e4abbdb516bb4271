// Updates the page to match new markup, changing as few nodes as it can.
//
// The server's markup controls this with attributes:
//   data-keep  the element belongs to the user, and is left alone
//   data-same  the element has not changed, and its content was not sent
//   data-rows  the children are matched by id, and are not reordered while in use

/** The order that the server last gave each list. @type {WeakMap<Element, string[]>} */
const orders = new WeakMap();

/** Attributes that the user or a script sets, and that an update must not undo. */
const local = new Set(["open", "hidden", "aria-sort"]);

/**
 * @param {Element} old
 * @param {Element} next
 */
export function morph(old, next) {
  if (next.hasAttribute("data-same") || old.isEqualNode(next)) {
    if (!old.hasAttribute("data-rows")) return;
  }
  for (const { name } of [...old.attributes]) {
    if (!next.hasAttribute(name) && !local.has(name)) old.removeAttribute(name);
  }
  for (const { name, value } of next.attributes) {
    if (old.getAttribute(name) !== value && !local.has(name)) old.setAttribute(name, value);
  }
  if (old.hasAttribute("data-rows")) morphRows(old, next);
  else morphChildren(old, next);
}

/**
 * @param {Element} old
 * @param {Element} next
 */
function morphChildren(old, next) {
  const key = (/** @type {Node} */ node) => (node instanceof Element ? `${node.nodeName}#${node.id}` : node.nodeName);
  const wanted = new Set([...next.childNodes].map(key));
  const spare = [...old.childNodes];
  let at = 0;
  for (const node of [...next.childNodes]) {
    // An element with an id is found wherever it stands, so that it keeps its state.
    const named = node instanceof Element && node.id !== "";
    const found = spare.findIndex((other, i) => i >= at && key(other) === key(node));
    const skipsNamed = spare.slice(at, found).some((other) => other instanceof Element && other.id && wanted.has(key(other)));
    if (found < 0 || (!named && skipsNamed)) {
      old.insertBefore(node, spare[at] ?? null);
      continue;
    }
    while (at < found) spare[at++].remove();
    const match = spare[at++];
    if (!(match instanceof Element && node instanceof Element)) match.nodeValue = node.nodeValue;
    else if (!(match.hasAttribute("data-keep") && node.hasAttribute("data-keep"))) morph(match, node);
  }
  for (const rest of spare.slice(at)) rest.remove();
}

/**
 * Updates rows where they stand. New ones go last, and those that have left
 * are only marked, until arrange puts the list in order.
 * @param {Element} list
 * @param {Element} next
 */
function morphRows(list, next) {
  const rows = new Map([...list.children].map((row) => [row.id, row]));
  orders.set(list, [...next.children].map((row) => row.id));
  for (const row of [...next.children]) {
    const old = rows.get(row.id);
    rows.delete(row.id);
    if (old) morph(old, row);
    else list.append(row);
  }
  for (const row of rows.values()) row.classList.add("gone");
}

/**
 * Returns a list's rows in the server's order, without those that have left.
 * @param {Element} list
 * @returns {HTMLElement[]}
 */
export function rowsOf(list) {
  const ids = orders.get(list) ?? [...list.children].map((row) => row.id);
  orders.set(list, ids);
  return ids.flatMap((id) => document.getElementById(id) ?? []);
}
