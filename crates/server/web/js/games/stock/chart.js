// Candles, volume, averages and trades. The days still to come are left empty.

import { sceneOf, watch } from "../../core/store.js";
import { byId, h, inputById, set, svg } from "../../dom.js";
import * as format from "../../format.js";
import { AXIS, clamp, gridLines, line, mountPlot, verticalScale } from "../../charts/plot.js";

/** @import { Bar, Step, StockScene } from "./types.js" */
/** @import { Drawing } from "../../charts/plot.js" */
/** @typedef {{x: (index: number) => number, y: (price: number) => number, slot: number}} Frame */

const LEAST_SLOT = 6;
const USUAL_SLOTS = 90;
const MARK_ROOM = 16;
const VOLUME_SHARE = 0.16;
const AVERAGES = { fast: 20, slow: 50 };

export function mountPriceChart() {
  const scroll = inputById("price-scroll");
  /** The first bar in view, once the user has scrolled back. Otherwise the view follows the last. */
  let pinned = /** @type {number | null} */ (null);

  const redraw = mountPlot(byId("price-chart"), byId("price-readout"), (width, height, reveal) => {
    const scene = sceneOf("stock");
    if (!scene) return null;
    const { slots, latest } = viewport(scene, width);
    let first = Math.min(pinned ?? latest, latest);
    if (reveal !== undefined) pinned = first = clamp(first, reveal - slots + 1, reveal);
    set(scroll, { max: latest, disabled: latest === 0 }).value = String(first);
    return draw(scene, first, slots, width, height);
  });

  scroll.addEventListener("input", () => {
    pinned = scroll.valueAsNumber;
    redraw();
  });
  watch(
    () => [sceneOf("stock")],
    () => {
      pinned = null;
      redraw();
    },
  );
}

/**
 * How many days fit, and which is the first when the view follows the last bar. The view holds
 * still while the episode grows into it, and only then begins to slide.
 * @param {StockScene} scene
 * @param {number} width
 */
function viewport(scene, width) {
  const [before, days] = [warmUp(scene), scene.history.observation.total_steps];
  const fit = Math.ceil((width - AXIS.right) / LEAST_SLOT);
  const slots = Math.min(fit, before + days, Math.max(USUAL_SLOTS, days));
  const end = Math.max(before + Math.floor(slots / 2), scene.bars.length + 3);
  return { slots, latest: Math.max(0, Math.min(end, before + days) - slots) };
}

/** @param {StockScene} scene */
const warmUp = ({ bars }) => bars.findIndex((bar) => bar.in_episode);

/**
 * The step whose order met the market at a bar.
 * @param {StockScene} scene
 * @param {number} index
 * @returns {Step | undefined}
 */
const stepAt = (scene, index) =>
  scene.history.steps[index - warmUp(scene) - (scene.options.fill === "next_open" ? 1 : 0)];

/**
 * @param {Bar[]} bars
 * @param {number} index
 * @param {number} days
 */
function average(bars, index, days) {
  if (index + 1 < days) return null;
  return bars.slice(index + 1 - days, index + 1).reduce((sum, bar) => sum + bar.close, 0) / days;
}

/**
 * @param {StockScene} scene
 * @param {number} first
 * @param {number} slots
 * @param {number} width
 * @param {number} height
 * @returns {Drawing}
 */
function draw(scene, first, slots, width, height) {
  const { bars } = scene;
  const [right, bottom] = [width - AXIS.right, height - AXIS.bottom];
  const shown = [...bars.keys()].slice(first, first + slots);
  const averages = Object.entries(AVERAGES).map(([name, days]) => ({
    name,
    points: shown.flatMap((index) => {
      const value = average(bars, index, days);
      return value === null ? [] : [{ index, value }];
    }),
  }));

  const levels = [
    ...shown.flatMap((index) => [bars[index].low, bars[index].high]),
    ...averages.flatMap(({ points }) => points.map(({ value }) => value)),
  ];
  const floor = bottom * (1 - VOLUME_SHARE) - MARK_ROOM;
  const { y, ticks } = verticalScale(levels, MARK_ROOM, floor, levels[0] / 100);
  const slot = right / slots;
  /** @param {number} index */
  const x = (index) => Math.floor((index - first + 0.5) * slot) + 0.5;
  const frame = { x, y, slot };

  const last = bars.length - 1;
  const tagY = shown.includes(last) ? y(bars[last].close) : null;
  const grid = ticks
    .map((tick) => ({ y: y(tick), label: format.price(tick) }))
    .map((tick) => (tagY !== null && Math.abs(tick.y - tagY) < 15 ? { ...tick, label: "" } : tick));
  const before = clamp((warmUp(scene) - first) * slot, 0, right);
  const shapes = [
    svg("rect", { class: "warm-up", width: before, height: bottom }),
    svg("text", { x: 6, y: 13 }, before > 120 && "Before the episode"),
    ...gridLines(grid, right),
    ...dates(bars, shown, frame, height, right),
    ...candles(bars, shown, frame, bottom),
    ...averages.map(({ name, points }) =>
      line(
        name,
        points.map(({ index, value }) => [x(index), y(value)]),
      ),
    ),
    ...shown.flatMap((index) => mark(scene, index, frame)),
    ...(tagY === null ? [] : priceTag(bars[last].close, x(last), tagY, right)),
  ];
  return {
    shapes,
    last,
    x,
    indexAt: (at) => first + clamp(Math.floor(at / slot), 0, slots - 1),
    describe: (index) => describe(scene, index),
  };
}

/**
 * @param {Bar[]} bars
 * @param {number[]} shown
 * @param {Frame} frame
 * @param {number} height
 * @param {number} right
 */
function dates(bars, shown, { x, slot }, height, right) {
  const every = 5 * Math.ceil(90 / slot / 5);
  return shown
    .filter((index) => index % every === 0 && x(index) > 34 && x(index) < right)
    .map((index) => svg("text", { class: "middle", x: x(index), y: height - 4 }, bars[index].time));
}

/**
 * A rising candle is hollow and a falling one solid, so that colour is not the only sign.
 * @param {Bar[]} bars
 * @param {number[]} shown
 * @param {Frame} frame
 * @param {number} bottom
 */
function candles(bars, shown, { x, y, slot }, bottom) {
  const half = clamp(Math.floor(slot * 0.34), 1, 6);
  const mostVolume = Math.max(...shown.map((index) => bars[index].volume)) || 1;
  return shown.flatMap((index) => {
    const { open, high, low, close, volume } = bars[index];
    const [at, tone] = [x(index), close >= open ? "up" : "down"];
    const [top, base] = [Math.max(open, close), Math.min(open, close)].map(
      (price) => Math.floor(y(price)) + 0.5,
    );
    /** @type {(from: number, to: number) => string} */
    const box = (from, to) => `M${at - half} ${from}h${2 * half}V${to}h${-2 * half}z`;
    const wicks = `M${at} ${y(high)}V${top}M${at} ${base}V${y(low)}`;
    const volumeTop = bottom * (1 - (VOLUME_SHARE * volume) / mostVolume);
    return [
      svg("path", { class: `volume ${tone}`, d: box(volumeTop, bottom) }),
      svg("path", { class: `candle ${tone}`, d: wicks + box(top, base) }),
    ];
  });
}

/**
 * @param {StockScene} scene
 * @param {number} index
 * @param {Frame} frame
 */
function mark(scene, index, { x, y }) {
  const step = stepAt(scene, index);
  if (!step || step.fill_price === null) return [];
  const { low, high } = scene.bars[index];
  const d =
    step.filled.side === "buy"
      ? `M${x(index)} ${y(low) + 5}l4.5 8h-9z`
      : `M${x(index)} ${y(high) - 5}l4.5 -8h-9z`;
  return [svg("path", { class: `trade ${step.filled.side}`, d })];
}

/**
 * @param {number} price
 * @param {number} x
 * @param {number} y
 * @param {number} right
 */
const priceTag = (price, x, y, right) => [
  svg("path", { class: "level", d: `M${x} ${y}H${right}` }),
  svg("rect", { class: "flag", x: right + 2, y: y - 9, width: AXIS.right - 2, height: 18, rx: 3 }),
  svg("text", { class: "on-flag", x: right + 8, y: y + 4 }, format.price(price)),
];

/**
 * @param {StockScene} scene
 * @param {number} index
 */
function describe(scene, index) {
  const { time, open, high, low, close, volume } = scene.bars[index];
  const step = stepAt(scene, index);
  /** @type {(name: string, value: string) => HTMLElement} */
  const part = (name, value) => h("span", {}, `${name} `, h("b", {}, value));
  return [
    h("b", {}, time),
    ...Object.entries({ O: open, H: high, L: low, C: close }).map(([name, value]) =>
      part(name, format.price(value)),
    ),
    part("Vol", format.compact(volume)),
    ...Object.values(AVERAGES).map((days) =>
      part(`MA${days}`, format.price(average(scene.bars, index, days))),
    ),
    ...(step ? [h("b", {}, scene.game.stepText(step))] : []),
  ];
}
