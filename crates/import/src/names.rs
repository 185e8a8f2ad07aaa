//! The fields of each table, and the names that files give them.

use std::collections::HashMap;

use deunicode::deunicode;

use crate::error::{ImportError, quoted};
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
    Volume,
    Title,
    Text,
    Source,
    Label,
    Score,
    Side,
}

// In each list the first name is the field's own, and an earlier name beats a later one.
const TICKER: &str = "ticker, symbol, tickers, symbols, stock, stock symbol, ticker symbol, related symbols, \
    related, ticker sentiment, series id, code, ts code, ric, instrument, símbolo, symbole, código, ativo, тикер, 代码, 股票代码";
const DAY: &str = "date, trade date, trading date, exchange date, observation date, price date, datetime, \
    timestamp, day, dates, time period, time, dt, t, datum, data, fecha, tarih, dato, päivä, ngày, tanggal, \
    дата, 日期, 交易日期, 日付, 날짜, 일자, index, __index_level_0__";
const PUBLISHED: &str = "date, published, published at, published utc, published date, published on, \
    publish date, publish time, publication date, pub date, time published, provider publish time, created, \
    created at, created utc, posted, posted at, post date, release date, released, release time, acceptance date time, datetime, \
    datetime utc, date utc, timestamp, timestamp utc, time, time utc, datum, data, fecha, дата, 日期, 日付";
const CLOCK: &str = "time, time utc, hour, uhrzeit, zeit, heure, hora, ora, время, 时间";
const ZONE: &str = "zone, time zone, tz";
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
    precio, preço, prezzo, ostatnio, şimdi, цена, adj close, adjusted close, adj close price";
const VALUE: &str = "value, obs value, level, rate, wert, valeur, valor, valore";
const VOLUME: &str = "volume, vol, px volume, total volume, shares traded, total traded quantity, v, volumen, \
    stücke, volumi, wolumen, volym, hacim, объём, объем, 成交量, 出来高, 거래량";
const HEADLINE: &str = "headline, title, headlines, article title, news title, event, titel, schlagzeile, titre, \
    título, titular, titolo, заголовок, 标题, news, text, summary, description, content, body";
const POST: &str = "post_text, full text, text, selftext, body, content, raw content, message, tweet, post, comment";
const SOURCE: &str =
    "source, source name, publisher, publisher name, provider, site, outlet, quelle, fuente, fonte";
const FORUM: &str = "subreddit, forum, community, board, channel, platform, site";
const SENTIMENT: &str = "sentiment_label, sentiment, overall sentiment label, label, tone";
const SIGNAL: &str = "policy_signal, signal, stance, sentiment, sentiment label";
const SCORE: &str = "score, upvotes, ups, likes, like count, favorite count, favorites, points";
const COUNTRY: &str = "country, country code, region, land, pays, país";

const WEIGHT: &str = "weight, target weight, weights, target, allocation, exposure, position";
const SIDE: &str = "side, action, decision, direction, order, signal, trade";
const QUANTITY: &str = "quantity, qty, shares, size, amount";

fn fields(table: Table) -> Vec<(Field, &'static str)> {
    use Field::*;
    let text =
        |key, rest: &[_]| [&[key, (Date, PUBLISHED), (Time, CLOCK), (Zone, ZONE)], rest].concat();
    match table {
        Table::Prices => vec![
            (Ticker, TICKER),
            (Date, DAY),
            (Open, OPEN),
            (High, HIGH),
            (Low, LOW),
            (Close, CLOSE),
            (Volume, VOLUME),
        ],
        Table::Series => vec![(Ticker, TICKER), (Date, DAY), (Close, CLOSE), (Close, VALUE)],
        Table::News => {
            text((Ticker, TICKER), &[(Text, HEADLINE), (Source, SOURCE), (Label, SENTIMENT)])
        }
        Table::Forums => text(
            (Ticker, TICKER),
            &[(Title, "title"), (Text, POST), (Source, FORUM), (Score, SCORE)],
        ),
        Table::Macro => {
            text((Country, COUNTRY), &[(Text, HEADLINE), (Source, SOURCE), (Label, SIGNAL)])
        }
    }
}

/// The names that one import knows: the usual ones for its table, and those of `--map`.
#[derive(Debug)]
pub(crate) struct Vocabulary {
    pub table: Table,
    /// Each field, with its own name.
    pub fields: Vec<(Field, &'static str)>,
    /// The column that the user gave for a field.
    pub mapped: HashMap<Field, String>,
    main_fields: &'static [Field],
    ranks: HashMap<String, Vec<(Field, usize)>>,
}

impl Vocabulary {
    fn of(table: Table, lists: Vec<(Field, &'static str)>, main_fields: &'static [Field]) -> Self {
        let mut words = Self {
            table,
            fields: Vec::new(),
            mapped: HashMap::new(),
            main_fields,
            ranks: HashMap::new(),
        };
        let names = lists
            .into_iter()
            .flat_map(|(field, list)| list.split(", ").map(move |name| (field, name)));
        for (rank, (field, name)) in names.enumerate() {
            words.ranks.entry(simplified(name)).or_default().push((field, rank));
            if words.fields.last().is_none_or(|(last, _)| *last != field) {
                words.fields.push((field, name));
            }
        }
        words
    }

    /// A file of decisions is laid out as one of prices is, long or wide, with a weight for the close.
    pub fn of_decisions() -> Self {
        use Field::*;
        let lists = vec![
            (Ticker, TICKER),
            (Date, DAY),
            (Time, CLOCK),
            (Zone, ZONE),
            (Close, WEIGHT),
            (Side, SIDE),
            (Volume, QUANTITY),
        ];
        Self::of(Table::Prices, lists, &[Close, Side])
    }

    pub fn new(table: Table, map: &[(String, String)]) -> Result<Self, ImportError> {
        let main_fields: &[_] = match table {
            Table::Prices | Table::Series => &[Field::Close],
            Table::News | Table::Macro => &[Field::Text],
            Table::Forums => &[Field::Text, Field::Title],
        };
        let mut words = Self::of(table, fields(table), main_fields);
        for (left, right) in map {
            let own = |name: &str| {
                words.fields.iter().find(|(_, own)| *own == name).map(|(field, _)| *field)
            };
            let usual = || Some((words.ranks.get(&simplified(left))?[0].0, right));
            // COLUMN=FIELD is taken too, where it can mean nothing else.
            let pair = own(left).zip(Some(right)).or(own(right).zip(Some(left))).or_else(usual);
            let (field, column) = pair.ok_or_else(|| {
                let known: Vec<_> = words.fields.iter().map(|(_, name)| *name).collect();
                let (left, table) = (quoted(left), table.as_str());
                ImportError::Refused(format!(
                    "--map: {left} is no field of {table}, which has {}",
                    known.join(", ")
                ))
            })?;
            words.mapped.insert(field, column.clone());
        }
        Ok(words)
    }

    /// A row needs a date, and one of these.
    pub fn main_fields(&self) -> &'static [Field] {
        self.main_fields
    }

    pub fn own_name(&self, field: Field) -> &'static str {
        self.fields.iter().find(|(other, _)| *other == field).map_or("", |(_, name)| name)
    }

    pub fn names(&self, header: &str, field: Field) -> bool {
        self.meanings(header).iter().any(|(other, _)| *other == field)
    }

    /// The fields that a column of this name may hold, each with a rank: the lower, the likelier.
    pub fn meanings(&self, header: &str) -> Vec<(Field, usize)> {
        if header.is_empty() || header.len() > 200 {
            return Vec::new();
        }
        let usual = |name: &str, penalty: usize| {
            let ranks = self.ranks.get(&simplified(name)).into_iter().flatten();
            let free = ranks.filter(|(field, _)| !self.mapped.contains_key(field));
            free.map(|(field, rank)| (*field, rank + penalty)).collect::<Vec<_>>()
        };
        let mut meanings = usual(header, 0);
        // A nested key counts for less, the deeper it is. `Prev. Close` is no such key.
        let nested = header
            .rsplit_once('.')
            .filter(|(outer, _)| self.table.text().is_some() && !outer.is_empty());
        if let Some((outer, key)) = nested.filter(|_| meanings.is_empty()) {
            meanings = usual(key, NESTED * (1 + outer.matches('.').count()));
        }
        let is_this = |column: &str| column.to_lowercase() == header.to_lowercase();
        meanings.extend(
            self.mapped.iter().filter(|(_, column)| is_this(column)).map(|(field, _)| (*field, 0)),
        );
        meanings
    }
}

/// What each level of nesting adds to a rank.
pub(crate) const NESTED: usize = 10_000;

/// In lower-case ASCII letters, without a number in front or a unit behind: `4. Clôture (€)` is `cloture`.
pub(crate) fn simplified(name: &str) -> String {
    let name = name.split(['(', '[']).next().unwrap_or_default();
    let mut name = deunicode(&name.replace(['€', '£', '¥'], "")).to_ascii_lowercase();
    if let Some((_, rest)) =
        name.split_once(". ").filter(|(number, _)| number.parse::<u8>().is_ok())
    {
        name = rest.to_owned();
    }
    // A change in percent is not the thing itself.
    name.retain(|c| c.is_ascii_alphanumeric() || c == '%');
    name
}
