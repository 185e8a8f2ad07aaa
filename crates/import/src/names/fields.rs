//! The fields of each table, and the names that files give them.

use crate::options::Table;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Field {
    Ticker,
    Country,
    Date,
    /// A time of day in a column of its own.
    Time,
    Zone,
    Open,
    High,
    Low,
    Close,
    /// The close as it was quoted, beside an adjusted one.
    QuotedClose,
    Volume,
    Title,
    Text,
    Summary,
    Source,
    Label,
    Score,
    Side,
    Released,
    PeriodStart,
    PeriodEnd,
    /// Whether a figure is a quarter's or a year's.
    Period,
    Name,
    Value,
}

// In each list an earlier name beats a later one.
const TICKER: &str = "ticker, symbol, tickers, symbols, stock, stock symbol, ticker symbol, related symbols, \
    related, ticker sentiment, series id, code, ts code, ric, instrument, símbolo, symbole, código, ativo, тикер, 代码, 股票代码";
const DAY: &str = "date, trade date, trading date, exchange date, observation date, price date, datetime, \
    timestamp, day, dates, time period, time, dt, t, datum, data, fecha, tarih, dato, päivä, ngày, tanggal, \
    дата, 日期, 交易日期, 日付, 날짜, 일자, index, __index_level_0__";
const PUBLISHED: &str = "date, published, published at, published utc, published date, published on, \
    publish date, publish time, publication date, pub date, time published, provider publish time, created, \
    created at, created utc, posted, posted at, post date, release date, released, release time, acceptance date time, datetime, \
    datetime utc, date utc, timestamp, timestamp utc, timestamp ms, ts, tweet created, time, time utc, datum, data, fecha, дата, 日期, 日付";
const CLOCK: &str = "time, time utc, hour, uhrzeit, zeit, heure, hora, ora, время, 时间";
const ZONE: &str = "zone, time zone, tz, exchange timezone name, exchange timezone";
const OPEN: &str = "open, open price, opening price, opening, px open, o, eröffnung, eröffnungskurs, eroeffnung, \
    erster, ouverture, ouv, apertura, abertura, otwarcie, öppen, açılış, открытие, откр, 开盘, 开盘价, 始値, 시가";
const HIGH: &str = "high, high price, highest, day high, px high, max, maximum, h, hoch, tageshoch, höchst, \
    höchstkurs, haut, plus haut, máximo, máxima, massimo, najwyższy, hoog, högsta, yüksek, максимум, макс, \
    最高, 最高价, 高値, 고가";
const LOW: &str = "low, low price, lowest, day low, px low, min, minimum, l, tief, tagestief, tiefst, tiefstkurs, \
    bas, plus bas, mínimo, mínima, najniższy, laag, lägsta, düşük, минимум, мин, 最低, 最低价, 安値, 저가";
const CLOSE: &str = "close, close/last, close price, closing price, closing, px last, schluss, schlusskurs, \
    clôture, fermeture, cierre, fechamento, chiusura, zamknięcie, slot, slotkoers, stängning, kapanış, закрытие, \
    收盘, 收盘价, 終値, 종가, last, last price, price, settle, c, zuletzt, letzter, kurs, dernier, cours, último, \
    precio, preço, prezzo, ostatnio, şimdi, цена, adj close, adjusted close, prc, adj close price, adjusted";
const VALUE: &str = "value, obs value, level, rate, wert, valeur, valor, valore";
const VOLUME: &str = "volume, vol, px volume, total volume, shares traded, total traded quantity, v, volumen, \
    stücke, volumi, wolumen, volym, hacim, объём, объем, 成交量, 出来高, 거래량, real volume, tick volume, tickvol";
const HEADLINE: &str = "headline, title, headline main, title rendered, headlines, article title, news title, event, titel, schlagzeile, titre, \
    título, titular, titolo, заголовок, 标题, news, text, summary, description, content, body";
const SUMMARY: &str = "summary, description, abstract, teaser, snippet, subtitle, lead";
const POST: &str = "post_text, extended tweet full text, full text, text, selftext, body, content, raw content, message, tweet, post, comment";
const SOURCE: &str = "source, source name, source title, publisher, publisher name, provider, provider display name, site, outlet, quelle, fuente, fonte";
const FORUM: &str = "subreddit, forum, community, board, channel, platform, site";
const SENTIMENT: &str = "sentiment_label, sentiment, overall sentiment label, label, tone";
const SIGNAL: &str = "policy_signal, signal, stance, sentiment, sentiment label";
const SCORE: &str =
    "score, upvotes, ups, likes, likes total, like count, favorite count, favorites, points";
const COUNTRY: &str = "country, country code, region, land, pays, país";

const RELEASED: &str = "released, release date, published";
const EX_DATE: &str = "ex dividend date, ex date, ex div date, ex dividend, ex div, ex or eff date, ex/eff date, exdt";
const AMOUNT: &str = "amount, dividend, dividends, cash amount, div cash, dividend amount, cash dividend, divamt, \
    dividende, dividendo, value";
const FILED: &str = "filing date, filling date, filed, date filed, publish date, published, reported date, \
    announcement date, release date, earnings release, rdq, datekey, accepted date, acceptance datetime, date";
const PERIOD_END: &str = "period_end, period end date, period ending, end date, end, fiscal date ending, \
    report period, period of report, report date, datadate, period, date";
const PERIOD: &str =
    "timeframe, period type, frequency, dimension, period, fiscal period, fp, form";
const FIGURE: &str = "name, metric, item, concept, tag, field, indicator";

const WEIGHT: &str = "weight, target weight, weights, target, allocation, exposure, position";
const SIDE: &str = "side, action, decision, direction, order, signal, trade";
const QUANTITY: &str = "quantity, qty, shares, size, amount";

/// A field, the name that `--map` knows it by, and lists of the names that files give it.
pub(super) type Entry = (Field, &'static str, &'static [&'static str]);

/// The fields of a table, and those of which a row needs one.
pub(super) fn fields(table: Table) -> (Vec<Entry>, &'static [Field]) {
    use Field::*;
    const WHOSE: Entry = (Ticker, "ticker", &[TICKER]);
    let dated = |key: Entry, dates: &'static [&str], rest: &[Entry]| {
        [&[key, (Date, "date", dates), (Time, "time", &[CLOCK]), (Zone, "zone", &[ZONE])], rest]
            .concat()
    };
    let headline: [Entry; 2] = [(Text, "headline", &[HEADLINE]), (Source, "source", &[SOURCE])];
    match table {
        Table::Prices => {
            let bar: [Entry; _] = [
                (Open, "open", &[OPEN]),
                (High, "high", &[HIGH]),
                (Low, "low", &[LOW]),
                (Close, "close", &[CLOSE]),
                (QuotedClose, "quoted_close", &[]),
                (Volume, "volume", &[VOLUME]),
            ];
            (dated(WHOSE, &[DAY], &bar), &[Close])
        }
        Table::Series => (
            dated(
                WHOSE,
                &[DAY],
                &[(Close, "close", &[CLOSE, VALUE]), (Released, "released", &[RELEASED])],
            ),
            &[Close],
        ),
        Table::News => {
            let more: [Entry; _] =
                [(Label, "sentiment_label", &[SENTIMENT]), (Summary, "summary", &[SUMMARY])];
            (dated(WHOSE, &[PUBLISHED], &[headline, more].concat()), &[Text])
        }
        Table::Forums => {
            let post: [Entry; _] = [
                (Title, "title", &["title"]),
                (Text, "post_text", &[POST]),
                (Source, "subreddit", &[FORUM]),
                (Score, "score", &[SCORE]),
            ];
            (dated(WHOSE, &[PUBLISHED], &post), &[Text, Title])
        }
        Table::Macro => {
            let event = [&headline[..], &[(Label, "policy_signal", &[SIGNAL])]].concat();
            (dated((Country, "country", &[COUNTRY]), &[PUBLISHED], &event), &[Text])
        }
        Table::Dividends => (
            dated(
                WHOSE,
                &[EX_DATE, DAY],
                &[(Value, "amount", &[AMOUNT]), (Label, "action", &["action, event"])],
            ),
            &[Value],
        ),
        Table::Fundamentals => {
            let figure: [Entry; _] = [
                (PeriodEnd, "period_end", &[PERIOD_END]),
                (PeriodStart, "period_start", &["period_start, start, start date"]),
                (Period, "timeframe", &[PERIOD]),
                (Name, "name", &[FIGURE]),
                (Value, "value", &["value, val, amount"]),
            ];
            (dated(WHOSE, &[FILED], &figure), &[Value])
        }
    }
}

/// The same, for a file of decisions.
pub(super) fn of_decisions() -> (Vec<Entry>, &'static [Field]) {
    use Field::*;
    let entries: [Entry; _] = [
        (Ticker, "ticker", &[TICKER]),
        (Date, "date", &[DAY]),
        (Time, "time", &[CLOCK]),
        (Zone, "zone", &[ZONE]),
        (Close, "weight", &[WEIGHT]),
        (Side, "side", &[SIDE]),
        (Volume, "quantity", &[QUANTITY]),
    ];
    (entries.into(), &[Close, Side])
}
