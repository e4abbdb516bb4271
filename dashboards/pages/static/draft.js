// Copies what has been typed into a page's forms, and puts it back into a new copy of the page.

/**
 * @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Field
 * @typedef {{ shape: string, values: (string | boolean)[], typed: string[] }} Draft
 */

const forms = () => /** @type {HTMLFormElement[]} */ ([...document.querySelectorAll("main form[method=post]")]);

/** @param {HTMLFormElement} form */
const fields = (form) => /** @type {Field[]} */ ([...form.querySelectorAll("input:not([type=password], [type=file]), select, textarea")]);

/**
 * Names a form by where it posts and what it asks.
 * @param {HTMLFormElement} form
 */
const shape = (form) => [form.getAttribute("action"), ...fields(form).map((field) => field.name)].join(" ");

/**
 * @param {Field} field
 * @returns {field is HTMLInputElement & { type: "checkbox" | "radio" }}
 */
const isTick = (field) => field.type === "checkbox" || field.type === "radio";

/** The forms that the user has changed. @type {WeakSet<EventTarget>} */
const edited = new WeakSet();
document.addEventListener("input", (event) => edited.add(/** @type {Element} */ (event.target).closest("form") ?? document));
document.addEventListener("reset", (event) => edited.delete(event.target ?? document));
// A form that the server has sent back with a problem holds what was typed before.
for (const form of forms()) if (form.querySelector("[role=alert]")) edited.add(form);

/**
 * Copies each changed form whole, since its hidden fields say what the user saw.
 * @returns {Draft[]}
 */
export function takeDrafts() {
  return forms()
    .filter((form) => edited.has(form))
    .map((form) => ({
      shape: shape(form),
      values: fields(form).map((field) => (isTick(field) ? field.checked : field.value)),
      typed: fields(form)
        .filter((field) => (isTick(field) ? field.checked : field.type !== "hidden" && field.value))
        .map((field) => `${field.name.replaceAll("_", " ")}: ${field.value}`),
    }));
}

/**
 * Puts a draft back, and reports whether the page still has its form.
 * @param {Draft} draft
 */
export function restore(draft) {
  const form = forms().find((other) => shape(other) === draft.shape);
  if (!form) return false;
  fields(form).forEach((field, i) => {
    if (isTick(field)) field.checked = Boolean(draft.values[i]);
    else field.value = String(draft.values[i]);
  });
  form.closest("details")?.setAttribute("open", "");
  form.dispatchEvent(new Event("input", { bubbles: true }));
  return true;
}
