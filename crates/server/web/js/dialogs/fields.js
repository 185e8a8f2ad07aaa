// Form fields. Those that are reset options have the options' names.

import { readOptions } from "../core/link.js";
import { choicesOf, hasType, optionSchemas } from "../core/options.js";
import { state } from "../core/store.js";
import { h, set } from "../dom.js";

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

/**
 * @param {string} name
 * @param {string[]} values
 */
export const oneOf = (name, values) =>
  select(
    name,
    values.map((value) => [value]),
  );

export const stocksField = () =>
  field("Stocks", h("input", { name: "tickers", placeholder: "All, or such as AAPL, MSFT" }));

export const seatField = () => field("Your side", oneOf("seat", ["buyer", "seller"]));

export const robotsField = () =>
  field("Robots on each side", h("input", { name: "traders", placeholder: "zic:10,zip:10" }));

/** @param {OptionSchema} option */
const isPercent = (option) => option.title?.endsWith("%") ?? false;

/**
 * Scales a figure without the dust of binary fractions.
 * @param {number} value
 * @param {number} factor
 */
const scaled = (value, factor) => Number((value * factor).toPrecision(12));

/** @param {FormData} fields */
export function readFields(fields) {
  const options = readOptions(fields);
  for (const [name, option] of optionSchemas()) {
    if (isPercent(option) && name in options) options[name] = scaled(Number(options[name]), 0.01);
  }
  return options;
}

/** The fields of the options that have a label. The server knows the limits and the defaults. */
export function optionFields() {
  const all = optionSchemas().flatMap(([name, option]) => {
    if (!option.title) return [];
    const isFlag = hasType(option, "boolean");
    const input = isFlag
      ? h("input", { type: "checkbox", name, value: "true" })
      : control(name, option);
    const frame = isFlag
      ? h("label", { class: "check" }, input, option.title)
      : field(option.title, input);
    return [{ name, isFlag, input, frame }];
  });
  /** @param {boolean} flags */
  const frames = (flags) => all.filter(({ isFlag }) => isFlag === flags).map(({ frame }) => frame);
  const fold = h(
    "details",
    {},
    h("summary", {}, "Length, cash and costs"),
    fieldGrid(...frames(false)),
  );
  return {
    element: h("div", { class: "stack" }, ...frames(true), fold),
    /**
     * Shows only those that the game reads. The others keep their values, and send nothing.
     * @param {string} game
     * @param {string[]} [except]
     */
    offer(game, except = []) {
      for (const { name, input, frame } of all) {
        frame.hidden = !state.meta?.options[game].includes(name) || except.includes(name);
        set(input, { disabled: frame.hidden });
      }
    },
  };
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
  const [min, max, usual] = [option.minimum, option.maximum, option.default].map((value) =>
    typeof value === "number" ? scaled(value, isPercent(option) ? 100 : 1) : undefined,
  );
  const placeholder = name === "steps" ? "The task's" : (usual ?? "The server's");
  const step = hasType(option, "integer") ? 1 : "any";
  return h("input", { name, type: "number", min, max, step, placeholder });
}
