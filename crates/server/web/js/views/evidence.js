// What each specialist reads. This mirrors the built-in prompts; a rule reads a part of the same.

import { facts, h } from "../dom.js";
import {
  change,
  counted,
  money,
  price,
  share,
  signal,
  spread,
  times,
  toned,
  whole,
} from "../format.js";

/** @import { MarketView, Text } from "../games/stock/types.js" */
/** @import { Figure, Origin } from "../types.js" */
/** @typedef {(market: MarketView) => (HTMLElement | false)[]} Reader */

/** @param {Figure | undefined} fraction */
const move = (fraction) => toned(change(fraction));

/**
 * Unlike a table's, a row's figures can move below a name that is too long for the card.
 * @param {(string | HTMLElement)[][]} rows Each a name and its figures, after one of headings.
 */
const columns = (rows) =>
  h(
    "ul",
    { class: "columns" },
    ...rows.map(([name, ...figures]) =>
      h("li", {}, name, h("p", {}, ...figures.map((figure) => h("span", {}, figure, " ")))),
    ),
  );

/**
 * @param {string} source
 * @param {Origin} origin
 */
function provenance(source, origin) {
  if (origin === "simulated" || source === "simulated") return ["simulated", "Simulated"];
  if (source === "derived") return ["derived", "Derived"];
  return origin === "masked" ? ["masked", "Real, masked"] : ["historical", "Real"];
}

/**
 * Dated text, latest first, each with where it came from.
 * @param {Text[]} rows
 * @param {Origin} origin
 * @param {string} ifNone
 */
function texts(rows, origin, ifNone) {
  if (rows.length === 0) return h("p", { class: "hint" }, ifNone);
  const items = rows.toReversed().map(({ date, time, headline, source, summary, new: isNew }) => {
    const day = `${date}${time ? ` ${time}` : ""}${isNew ? ", new" : ""}`;
    const [kind, label] = provenance(source, origin);
    const byline = source && source !== kind ? ` ${day} · ${source}` : ` ${day}`;
    const tag = h("span", { class: `tag ${kind}` }, label);
    const more = summary ? [h("p", { class: "hint" }, summary)] : [];
    return h("li", {}, h("p", { class: "hint" }, tag, byline), h("p", {}, headline), ...more);
  });
  return h("ul", { class: "texts" }, ...items);
}

/** @type {Reader} */
function chart({ price: close, trailing, indicators, attention }) {
  /** @param {Figure} average */
  const above = (average) => move(average ? close / average - 1 : null);
  return [
    facts([
      ["5 days", move(trailing.return_5d)],
      ["20 days", move(trailing.return_20d)],
      ["60 days", move(trailing.return_60d)],
      ["Against MA20", above(indicators.sma20)],
      ["Against MA50", above(indicators.sma50)],
      ["In 60-day range", share(trailing.range_position_60d)],
      ["Volume to normal", times(attention.abnormal_volume)],
    ]),
  ];
}

/** @type {Reader} */
const season = ({ trailing }) => [
  facts([
    ["Same month", move(trailing.same_month_return)],
    ["Years counted", whole(trailing.same_month_years)],
    ["Last month", move(trailing.return_20d)],
    ["Last quarter", move(trailing.return_60d)],
    ["Last year", move(trailing.return_252d)],
    ["Daily volatility", spread(trailing.volatility_20d)],
  ]),
];

/** @type {Reader} */
function technicals({ price: close, indicators }) {
  const swing = close < 1 ? price : money;
  return [
    facts([
      ["RSI 14", money(indicators.rsi14)],
      ["MACD", swing(indicators.macd)],
      ["Its signal", swing(indicators.macd_signal)],
      ["MA20", price(indicators.sma20)],
      ["MA50", price(indicators.sma50)],
      ["MA200", price(indicators.sma200)],
      ["Bands", `${price(indicators.bb_lower)}–${price(indicators.bb_upper)}`],
      ["ATR 14", swing(indicators.atr14)],
    ]),
  ];
}

/** @type {Reader} */
const news = ({ headlines, origin }) => [texts(headlines, origin, "No headlines in 7 days.")];

/** @type {Reader} */
function crowd({ forum_excerpts, attention, trailing, origin }) {
  const posts = forum_excerpts.map(({ subreddit, score, post_text, ...row }) => ({
    ...row,
    headline: post_text,
    source: `${subreddit}, ${counted(score, "point")}`,
  }));
  return [
    posts.length > 0 && texts(posts, origin, ""),
    facts([
      ["Posts in 7 days", whole(attention.post_count)],
      ["Volume to normal", times(attention.abnormal_volume)],
      ["Range to normal", times(attention.abnormal_range)],
      ["Overnight gap", move(attention.overnight_gap)],
      ["5 days", move(trailing.return_5d)],
    ]),
  ];
}

/** @type {Reader} */
function related({ peers: { peers = [], commodity, commodity_return_20d } }) {
  const rows = peers.map(({ peer_ticker, return_1d, return_5d, return_20d }) => [
    peer_ticker,
    ...[return_1d, return_5d, return_20d].map(move),
  ]);
  return [
    rows.length > 0
      ? columns([["Peer", "1d", "5d", "20d"], ...rows])
      : h("p", { class: "hint" }, "No peers."),
    typeof commodity_return_20d === "number" &&
      facts([[`${commodity ?? "Commodity"}, 20d`, move(commodity_return_20d)]]),
  ];
}

/** @type {Reader} */
function world({ macro, markets, origin }) {
  const rows = markets.map(({ name, kind, change_5d, change_20d }) => [
    kind === "yield" ? `${name}, pts` : name,
    ...[change_5d, change_20d].map((value) =>
      kind === "yield" ? toned(signal(value)) : move(value),
    ),
  ]);
  return [
    texts(macro, origin, "No events in 14 days."),
    rows.length > 0 && columns([["Market", "5d", "20d"], ...rows]),
  ];
}

/** @type {Reader} */
const accounts = ({ fundamentals: { period_end, revenue_growth, net_margin, earnings_yield } }) => [
  facts([
    ["Period to", period_end ?? "n/a"],
    ["Revenue growth", move(revenue_growth)],
    ["Net margin", spread(net_margin)],
    ["Earnings yield", spread(earnings_yield)],
  ]),
];

/** @type {Reader} */
const ownPrompt = () => [h("p", { class: "muted" }, "This seat reads what its own prompt names.")];

/** Those whose prompts come with Stocker. */
const SEATS = new Map([
  ["chart_pattern", { title: "Chart", read: chart }],
  ["seasonal_trend", { title: "Season", read: season }],
  ["indicator", { title: "Indicators", read: technicals }],
  ["news", { title: "News", read: news }],
  ["forum_sentiment", { title: "Forums", read: crowd }],
  ["peer_commodity", { title: "Peers", read: related }],
  ["geopolitics", { title: "Geopolitics", read: world }],
  ["fundamentals", { title: "Fundamentals", read: accounts }],
]);

/** @param {string} name */
export const seat = (name) => SEATS.get(name) ?? { title: name, read: ownPrompt };
