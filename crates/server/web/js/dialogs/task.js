// Picks a game and a task. It never says how one ends, nor which stock is behind an id or a mask.

import { begin } from "../core/game.js";
import { shownScene, state } from "../core/store.js";
import { button, fill, h } from "../dom.js";
import { DESKS, deskOf } from "../games/index.js";
import { anyStockFields, drawWindow } from "./any-stock.js";
import { dialogForm, openDialog } from "./dialog.js";
import { field, fieldGrid, oneOf, optionFields, readFields, robotsField } from "./fields.js";
import { seatField, seedInput, segments, stocksField } from "./fields.js";

/** @import { Meta } from "../types.js" */

/**
 * One way to choose a market.
 * @typedef {object} Kind
 * @property {(isMasked: boolean) => HTMLElement[]} fields
 * @property {string[]} [except] The game's options that mean nothing in it.
 * @property {string} [task] Unless a field gives it.
 */

/**
 * Kept between openings, with the user's last choices in it.
 * @type {HTMLFormElement | undefined}
 */
let form;

export function openTaskDialog() {
  if (!state.meta) return;
  form ??= taskForm(state.meta);
  const scene = shownScene();
  const game = scene && form.querySelector(`[name=Game][value=${deskOf(scene)}]`);
  openDialog("New task", form);
  if (!(game instanceof HTMLInputElement)) return;
  // Only on the page does a click tell of its change.
  game.click();
  game.focus();
}

/** @param {Meta} meta */
function taskForm(meta) {
  const [desks, options] = [kindsOf(meta), optionFields()];
  const [kindPicker, chosen] = [h("div"), h("div", { class: "stack" })];
  const mask = /** @type {HTMLInputElement} */ (options.element.querySelector("[name=mask]"));
  /** @type {Kind} */
  let kind;

  /** @param {string} desk */
  const showDesk = (desk) => {
    const names = Object.keys(desks[desk]).map((name) => [name, name]);
    const showKind = segments("Kind", names, (name) => {
      kind = desks[desk][name];
      options.offer(desk === "client" ? "portfolio" : desk, kind.except);
      fill(chosen, ...kind.fields(mask.checked));
    });
    fill(kindPicker, showKind).hidden = names.length === 1;
  };
  mask.addEventListener("change", () => {
    if (kind.task === "custom") fill(chosen, ...kind.fields(mask.checked));
  });

  /** @param {FormData} fields */
  const start = async (fields) => {
    const given = { ...(kind.task && { task_id: kind.task }), ...readFields(fields) };
    const steps = Number(fields.get("steps") || state.resetSchema?.properties.steps.default);
    const drawn = kind.task === "custom" && mask.checked && (await drawWindow(steps));
    await begin({ options: { ...given, ...drawn } });
  };
  const games = Object.entries(DESKS).map(([desk, { title }]) => [desk, title]);
  return dialogForm(
    "Start",
    start,
    segments("Game", games, showDesk),
    kindPicker,
    chosen,
    options.element,
  );
}

/**
 * @param {Meta} meta
 * @returns {Record<string, Record<string, Kind>>} By desk, and then by name.
 */
function kindsOf({ tasks, simulated_tasks, games, default_game }) {
  const listed = Object.values(games).flat();
  /** @type {(label: string, prefix: string) => HTMLElement} */
  const levels = (label, prefix) => {
    const ids = listed.filter((id) => id.startsWith(prefix));
    return field(label, oneOf("task_id", ids));
  };
  const splits = () => field("Split", oneOf("split", ["test", "validation", "train"]));
  /** @type {(text: string, ...fields: HTMLElement[]) => HTMLElement[]} */
  const page = (text, ...fields) => [fieldGrid(...fields), h("p", { class: "hint" }, text)];
  const madeUp =
    "Each seed makes up a market, text included. Only the null one has no planted signal.";
  /** @type {Kind} */
  const Named = {
    fields: () =>
      page(
        "Fixed windows of real prices, the same for everyone.",
        field("Task", oneOf("task_id", tasks)),
      ),
  };
  /** @type {Kind} */
  const Split = {
    fields: () => page("The seed draws one window of the dataset.", splits(), ...seedFields()),
  };
  return {
    stock: {
      ...(tasks.length > 0 && { Named }),
      // A draw from a split names no task, and so is always of the server's default game.
      ...(default_game === "stock" && { Split }),
      Simulated: {
        fields: () =>
          page(madeUp, field("Market", oneOf("task_id", simulated_tasks)), ...seedFields()),
        except: ["mask"],
      },
      "Any stock": {
        fields: (isMasked) =>
          isMasked
            ? page("A stock and a first day are drawn at random, and revealed at the end.")
            : anyStockFields(),
        task: "custom",
      },
    },
    portfolio: {
      Simulated: {
        fields: () => page(madeUp, levels("Market", "portfolio_"), ...seedFields()),
        except: ["mask"],
      },
      "Real prices": {
        fields: () =>
          page(
            "The seed draws one period of the dataset.",
            splits(),
            ...seedFields(),
            stocksField(),
          ),
        except: ["assets"],
        task: "portfolio",
      },
    },
    client: {
      Simulated: {
        fields: () =>
          page(
            "The harder levels are longer, and list no mandates beside the messages.",
            levels("Level", "mandate_"),
            ...seedFields(),
          ),
        except: ["mask", "shorts", "fractional", "borrow_rate"],
      },
    },
    auction: {
      Levels: {
        fields: () =>
          page(
            "The harder levels have cleverer robots.",
            levels("Level", "auction_"),
            ...seedFields(),
            seatField(),
          ),
      },
      "Your own robots": {
        fields: () =>
          page(
            "The robots are gvwy, zic, shvr, snpr, zip, aa, gdx and dtx.",
            robotsField(),
            ...seedFields(),
            seatField(),
          ),
        task: "auction",
      },
    },
  };
}

function seedFields() {
  const seed = seedInput(0);
  const shuffle = () => (seed.value = String(Math.floor(Math.random() * 1e6)));
  return [field("Seed", seed), button("Random seed", shuffle)];
}
