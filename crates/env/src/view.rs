//! Turns as-of views of a dataset into what an agent sees of the market.

use stocker_market::{
    self as market, AsOf, Dataset, Date, Ratios, Series, Shown, TextLimits, TextSettings,
};
use stocker_schema::text::clip;
use stocker_schema::{
    Attention, Candle, ForumExcerpt, Fundamentals, Headline, IndicatorValues, MacroEvent,
    MarketSeries, MarketView, Origin, PastBar, Peer, Peers, SeriesKind, Trailing,
};

/// How far back an observation's text reaches, in calendar days, unless its dataset says otherwise.
pub const STOCK_TEXT_DAYS: i64 = TextSettings::USUAL.news.days;
pub const MACRO_TEXT_DAYS: i64 = TextSettings::USUAL.macro_events.days;
const SAME_MONTH_YEARS: i16 = 5;

// These keep an observation small, whatever a dataset holds.
const MAX_ROWS: usize = 10;
const MAX_LABEL_CHARS: usize = 60;

/// The dates of the bar and of its text go through `shown_date`, which is where a mask changes them.
pub(crate) fn market_view(
    dataset: &Dataset,
    stock: AsOf<'_>,
    shown_date: &dyn Fn(Date) -> Date,
) -> MarketView {
    let day = |date| shown_date(date).to_string();
    let market::Bar { date, open, high, low, close, volume } = *stock.bar();
    let text = &dataset.text;
    let markets = dataset.series.values().filter_map(|series| market_series(series, date));
    MarketView {
        ticker: stock.ticker().to_owned(),
        date: day(date),
        price: close,
        origin: Origin::Historical,
        candle: Candle { open, high, low, volume },
        fundamentals: fundamentals(stock),
        headlines: rows(stock.shown_news(text), text.news, day, headline),
        forum_excerpts: rows(stock.shown_posts(text), text.posts, day, forum_excerpt),
        indicators: Some(indicators(stock.indicators())),
        peers: Some(peers(dataset, stock)),
        macro_events: rows(
            stock.shown_events(&dataset.macro_events, text),
            text.macro_events,
            day,
            macro_event,
        ),
        trailing: trailing(stock),
        attention: Attention {
            abnormal_volume: stock.abnormal(20, |bar| bar.volume).map(tidy),
            abnormal_range: stock.abnormal(20, |bar| bar.high - bar.low).map(tidy),
            overnight_gap: stock.overnight_gap().map(tidy),
            post_count: stock.posts(STOCK_TEXT_DAYS).len() as u64,
        },
        markets: markets.take(MAX_ROWS).collect(),
    }
}

pub(crate) fn past_bar(
    market::Bar { date, open, high, low, close, volume }: market::Bar,
) -> PastBar {
    PastBar { date: date.to_string(), open, high, low, close, volume }
}

fn rows<T, U>(
    shown: Vec<Shown<'_, T>>,
    limits: TextLimits,
    day: impl Fn(Date) -> String,
    convert: fn(String, &Shown<'_, T>, usize) -> U,
) -> Vec<U> {
    shown.iter().map(|shown| convert(day(shown.row.date), shown, limits.characters)).collect()
}

/// Six decimals say all that a ratio has to say, in a third of the bytes.
pub(crate) fn tidy(ratio: f64) -> f64 {
    (ratio * 1e6).round() / 1e6 + 0.0
}

fn fundamentals(stock: AsOf<'_>) -> Fundamentals {
    let (profile, ratios) = (stock.profile(), stock.ratios());
    let ratio = |field: fn(Ratios) -> Option<f64>| ratios.and_then(field).map(tidy);
    Fundamentals {
        sector: profile.sector.clone(),
        company: profile.company.clone(),
        period_end: ratios.map(|ratios| ratios.period_end.to_string()),
        revenue_growth: ratio(|ratios| ratios.revenue_growth),
        net_margin: ratio(|ratios| ratios.net_margin),
        earnings_yield: ratio(|ratios| ratios.earnings_yield),
    }
}

fn headline(date: String, shown: &Shown<'_, market::NewsItem>, characters: usize) -> Headline {
    let item = &shown.row.item;
    Headline {
        date,
        headline: clip(&item.headline, characters),
        source: clip(&item.source, MAX_LABEL_CHARS),
        sentiment_label: clip(&item.sentiment_label, MAX_LABEL_CHARS),
        time: shown.time.map(|time| time.strftime("%H:%M").to_string()),
        summary: (!shown.summary.is_empty()).then(|| clip(shown.summary, characters)),
        new: shown.is_new,
    }
}

fn forum_excerpt(date: String, shown: &Shown<'_, market::Post>, characters: usize) -> ForumExcerpt {
    let item = &shown.row.item;
    ForumExcerpt {
        date,
        subreddit: clip(&item.forum, MAX_LABEL_CHARS),
        score: item.score,
        post_text: clip(&item.text, characters),
        new: shown.is_new,
    }
}

fn macro_event(
    date: String,
    shown: &Shown<'_, market::MacroItem>,
    characters: usize,
) -> MacroEvent {
    let item = &shown.row.item;
    MacroEvent {
        date,
        country: clip(&item.country, MAX_LABEL_CHARS),
        headline: clip(&item.headline, characters),
        policy_signal: clip(&item.policy_signal, MAX_LABEL_CHARS),
        source: clip(&item.source, MAX_LABEL_CHARS),
        new: shown.is_new,
    }
}

fn indicators(values: market::Indicators) -> IndicatorValues {
    IndicatorValues {
        rsi14: values.rsi14,
        macd: values.macd,
        macd_signal: values.macd_signal,
        sma20: values.sma20,
        sma50: values.sma50,
        sma200: values.sma200,
        bb_lower: values.bb_lower,
        bb_upper: values.bb_upper,
        atr14: values.atr14,
    }
}

fn trailing(stock: AsOf<'_>) -> Trailing {
    let same_month = stock.same_month(SAME_MONTH_YEARS);
    Trailing {
        return_1d: stock.trailing_return(1).map(tidy),
        return_5d: stock.trailing_return(5).map(tidy),
        return_20d: stock.trailing_return(20).map(tidy),
        return_60d: stock.trailing_return(60).map(tidy),
        return_252d: stock.trailing_return(252).map(tidy),
        volatility_20d: stock.volatility(20).map(tidy),
        range_position_60d: stock.range_position(60).map(tidy),
        same_month_return: same_month.map(|month| tidy(month.mean_return)),
        same_month_years: same_month.map(|month| month.years),
    }
}

fn peers(dataset: &Dataset, stock: AsOf<'_>) -> Peers {
    let (profile, date) = (stock.profile(), stock.bar().date);
    let peer = |ticker: &String| {
        let peer = dataset.stocks.get(ticker)?.as_of(date)?;
        Some(Peer {
            peer_ticker: ticker.clone(),
            peer_close: peer.bar().close,
            return_1d: peer.trailing_return(1).map(tidy),
            return_5d: peer.trailing_return(5).map(tidy),
            return_20d: peer.trailing_return(20).map(tidy),
        })
    };
    let series = profile.commodity.as_ref().and_then(|ticker| dataset.series.get(ticker));
    let commodity = series.and_then(|series| Some((&series.name, series.as_of(date)?)));
    Peers {
        peers: profile.peers.iter().filter_map(peer).take(MAX_ROWS).collect(),
        commodity: commodity.map(|(name, _)| name.clone()),
        commodity_price: commodity.map(|(_, view)| view.level),
        commodity_return_20d: commodity.and_then(|(_, view)| view.change(20)).map(tidy),
    }
}

fn market_series(series: &Series, date: Date) -> Option<MarketSeries> {
    let kind = match series.kind {
        market::SeriesKind::Index => SeriesKind::Index,
        market::SeriesKind::Volatility => SeriesKind::Volatility,
        market::SeriesKind::Yield => SeriesKind::Yield,
        market::SeriesKind::Commodity => return None,
    };
    let view = series.as_of(date)?;
    Some(MarketSeries {
        name: series.name.clone(),
        kind,
        level: Some(view.level),
        change_5d: view.change(5).map(tidy),
        change_20d: view.change(20).map(tidy),
    })
}
