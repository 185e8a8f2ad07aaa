// Modal dialogs. Each is built when it opens, and removed when it closes.

import { ApiError } from "../core/api.js";
import { explain } from "../core/problems.js";
import { update } from "../core/store.js";
import { button, h, set, setAvailable } from "../dom.js";

/** @import { Child } from "../dom.js" */

/**
 * @param {string} title
 * @param {Child[]} content
 */
export function openDialog(title, ...content) {
  closeDialog();
  return stackDialog(title, ...content);
}

/**
 * Opens one above any other, which waits as it is.
 * @param {string} title
 * @param {Child[]} content
 */
export function stackDialog(title, ...content) {
  // Nobody can watch the market from behind a dialog.
  update({ playing: false });
  const close = button("Close", () => dialog.close(), { class: "small" });
  const header = h("header", {}, h("h2", {}, title), close);
  const dialog = h("dialog", { "aria-label": title }, header, ...content);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  for (const form of dialog.querySelectorAll("form")) clearProblem(form);
  dialog.showModal();
  // `autofocus` is refused, with an error, in a frame from another origin.
  const first =
    dialog.querySelector("[data-focus]") ?? dialog.querySelector("[type=radio]:checked");
  if (first instanceof HTMLElement) first.focus();
  return dialog;
}

export function closeDialog() {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}

/**
 * A form whose dialog closes when `submit` succeeds, and which shows the reason when it fails.
 * @param {string} label Of its button.
 * @param {(fields: FormData) => unknown} submit
 * @param {Child[]} content
 */
export function dialogForm(label, submit, ...content) {
  const problem = h("p", { class: "problem", role: "alert" });
  const confirm = h("button", { class: "primary" }, label);
  const form = h("form", {}, ...content, h("footer", {}, problem, confirm));
  form.addEventListener("input", () => clearProblem(form));
  // A sandboxed frame may never fire "submit", but Enter still clicks the button.
  confirm.addEventListener("click", async (event) => {
    event.preventDefault();
    if (confirm.hasAttribute("aria-disabled")) return;
    clearProblem(form);
    const invalid = form.querySelector(":is(input, select, textarea):invalid");
    if (isControl(invalid)) {
      problem.textContent = blame(invalid, invalid.validationMessage);
      return;
    }
    setAvailable(confirm, false);
    try {
      await submit(new FormData(form));
      form.closest("dialog")?.close();
    } catch (error) {
      problem.textContent = inTermsOf(form, error);
    } finally {
      setAvailable(confirm, true);
    }
  });
  return form;
}

/**
 * @param {Element | null} element
 * @returns {element is HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement}
 */
const isControl = (element) => element !== null && "validationMessage" in element;

/** @param {HTMLFormElement} form */
function clearProblem(form) {
  form.querySelector(".problem")?.replaceChildren();
  for (const control of form.querySelectorAll("[aria-invalid]")) {
    set(control, { "aria-invalid": false });
  }
}

/**
 * Shows the field at fault, and gives the problem under that field's label.
 * @param {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} control
 * @param {string} problem
 */
function blame(control, problem) {
  const fold = control.closest("details");
  if (fold) fold.open = true;
  set(control, { "aria-invalid": "true" }).focus();
  return explain(`${control.labels?.[0]?.textContent}: ${problem}`);
}

/**
 * A refusal in the form's own labels, and not the API's names.
 * @param {HTMLFormElement} form
 * @param {unknown} error
 */
function inTermsOf(form, error) {
  if (!(error instanceof ApiError) || error.fields.length === 0) return explain(error);
  /** @param {string} name */
  const named = (name) => form.querySelector(`[name="${CSS.escape(name)}"]:enabled`);
  const sentences = error.fields.map(({ name, problem }) => {
    const text = problem.replace(/\b[a-z]+(_[a-z]+)+\b/g, (other) => {
      const control = named(other);
      return isControl(control) ? `“${control.labels?.[0]?.textContent}”` : other;
    });
    const control = named(name);
    return isControl(control) ? blame(control, text) : explain(`${name}: ${text}`);
  });
  return sentences.join(" ");
}
