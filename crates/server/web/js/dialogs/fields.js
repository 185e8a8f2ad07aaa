// Form fields. Those that are reset options have the options' names.

import { choicesOf, hasType, optionSchemas } from "../core/options.js";
import { h } from "../dom.js";

/** @import { Child } from "../dom.js" */
/** @import { OptionSchema } from "../types.js" */

/**
 * @param {string} label
 * @param {HTMLElement} control
 */
export function field(label, control) {
  control.id = `field-${label.toLowerCase().replace(/\W+/g, "-")}`;
  return h("div", { class: "field" }, h("label", { for: control.id }, label), control);
}

/** @param {Child[]} fields */
export const fieldGrid = (...fields) => h("div", { class: "fields" }, ...fields);

/**
 * @param {string} name
 * @param {string[][]} choices Each a value, and its label if that differs.
 */
export const select = (name, choices) =>
  h("select", { name }, ...choices.map(([value, label]) => h("option", { value }, label ?? value)));

/**
 * @param {string} name
 * @param {string[][]} choices Each a value and its label. The first is chosen.
 * @param {(value: string) => void} onChoice Also called now.
 */
export function segments(name, choices, onChoice) {
  const options = choices.map(([value, label], index) => {
    const radio = h("input", { type: "radio", name, value, checked: index === 0 });
    radio.addEventListener("change", () => onChoice(value));
    return h("label", {}, radio, label);
  });
  onChoice(choices[0][0]);
  return h("div", { class: "segments", role: "radiogroup", "aria-label": name }, ...options);
}

/** @param {number} value */
export const seedInput = (value) =>
  h("input", {
    name: "seed",
    value,
    inputmode: "numeric",
    pattern: "\\d{1,20}",
    title: "A whole number",
    required: true,
  });

/** The fields of the options that have a label. The server knows the limits and the defaults. */
export function optionFields() {
  const labelled = optionSchemas().filter(([, option]) => option.title);
  const flags = labelled.filter(([, option]) => hasType(option, "boolean"));
  const terms = labelled.filter((one) => !flags.includes(one));
  const fields = terms.map(([name, option]) => field(option.title ?? name, control(name, option)));
  return [
    ...flags.map(([name, { title }]) =>
      h("label", { class: "check" }, h("input", { type: "checkbox", name, value: "true" }), title),
    ),
    h("details", {}, h("summary", {}, "Length, cash and costs"), fieldGrid(...fields)),
  ];
}

/**
 * Left as it is, it sends nothing.
 * @param {string} name
 * @param {OptionSchema} option
 */
function control(name, option) {
  const choices = choicesOf(option)?.map(([value, label]) => [
    value === option.default ? "" : value,
    label ?? value,
  ]);
  if (choices) return select(name, choices);
  const placeholder = `${option.default ?? "The server's"}`;
  if (hasType(option, "string")) return h("input", { name, placeholder });
  const step = hasType(option, "integer") ? 1 : "any";
  return h("input", { name, type: "number", min: option.minimum, step, placeholder });
}
