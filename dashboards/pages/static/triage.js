// Keeps the findings typed for one patient while the user changes model, or leaves and comes back.
// They wait in the browser tab's own storage, under a name that the address's fragment holds.
// So the menu's link and Reset, which have no fragment, start an empty case.

const { viewer = "" } = document.body.dataset;
const store = "findings";

/** @type {{ viewer: string, cases: Record<string, Record<string, string>> } | null} */
const stored = JSON.parse(sessionStorage.getItem(store) ?? "null");
if (stored && stored.viewer !== viewer) sessionStorage.removeItem(store);

const form = /** @type {HTMLFormElement | null} */ (document.getElementById("findings"));
if (form) keep(form);

/** @param {HTMLFormElement} form */
function keep(form) {
  const fields = /** @type {(HTMLInputElement | HTMLSelectElement)[]} */ ([...form.querySelectorAll("input:not([type=hidden]), select")]);
  const served = fields.map((field) => field.value);
  const fragment = location.hash.startsWith("#case-") ? location.hash : `#case-${Date.now().toString(36)}`;
  const name = `${fragment} ${form.dataset.stay}`;

  /** @returns {Record<string, Record<string, string>>} */
  const cases = () => JSON.parse(sessionStorage.getItem(store) ?? "{}").cases ?? {};
  /** A value passes to another model only in the same unit. @param {{ name: string }} field */
  const key = (field) => `${field.name} ${new FormData(form).get(`unit.${field.name}`) ?? ""}`;

  for (const tab of document.querySelectorAll("main .tabs a")) /** @type {HTMLAnchorElement} */ (tab).hash = fragment;

  form.addEventListener("input", () => {
    const typed = cases()[name] ?? {};
    fields.forEach((field, i) => {
      if (field.value === served[i]) delete typed[key(field)];
      else typed[key(field)] = field.value;
    });
    sessionStorage.setItem(store, JSON.stringify({ viewer, cases: { ...cases(), [name]: typed } }));
    if (location.hash !== fragment) history.replaceState(null, "", fragment);
  });

  addEventListener("pageshow", () => {
    const typed = cases()[name] ?? {};
    const changed = fields.filter((field, i) => field.value !== (typed[key(field)] ?? served[i]));
    for (const field of changed) field.value = typed[key(field)] ?? served[fields.indexOf(field)] ?? "";
    if (changed.length > 0) form.dispatchEvent(new Event("input", { bubbles: true }));
  });
}
