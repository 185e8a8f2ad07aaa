//! The offline specialists. Each reads its own part of the market view, by one plain rule.

use stocker_schema::{MarketView, SeriesKind, Specialist, SpecialistVote};

use crate::tone::{labelled_tone, tone};

/// A typical large stock's daily volatility, which puts returns on one scale.
pub(crate) const DAILY_VOLATILITY: f64 = 0.022;

struct Reading {
    signal: f64,
    confidence: f64,
    rationale: String,
}

pub fn rule_votes(market: &MarketView) -> Vec<SpecialistVote> {
    Specialist::ALL.into_iter().map(|name| rule_vote(name, market)).collect()
}

/// With nothing to read, the vote has confidence 0.
pub(crate) fn rule_vote(name: Specialist, market: &MarketView) -> SpecialistVote {
    let reading = match name {
        Specialist::ChartPattern => chart_pattern(market),
        Specialist::SeasonalTrend => seasonal_trend(market),
        Specialist::Indicator => indicator(market),
        Specialist::News => news(market),
        Specialist::ForumSentiment => posts(market).or_else(|| attention(market)),
        Specialist::PeerCommodity => peers(market),
        Specialist::Geopolitics => macro_events(market).or_else(|| market_fear(market)),
        Specialist::Added(_) => None,
    };
    match reading {
        Some(Reading { signal, confidence, rationale }) => {
            SpecialistVote::new(name, signal, confidence, rationale)
        }
        None => SpecialistVote::new(name, 0.0, 0.0, "nothing to read".to_owned()),
    }
}

/// A move over `days` as a signal, which is full at 1.6 standard deviations.
fn move_signal(change: f64, days: f64) -> f64 {
    (change / (1.6 * DAILY_VOLATILITY * days.sqrt())).clamp(-1.0, 1.0)
}

fn mean(values: impl Iterator<Item = f64>) -> Option<(f64, u32)> {
    let (sum, count) = values.fold((0.0, 0), |(sum, count), value| (sum + value, count + 1));
    (count > 0).then(|| (sum / f64::from(count), count))
}

fn chart_pattern(market: &MarketView) -> Option<Reading> {
    let change = market.trailing.return_20d?;
    let rationale = format!("the price moved {:+.1}% in 20 days", 100.0 * change);
    Some(Reading { signal: move_signal(change, 20.0), confidence: 0.4, rationale })
}

fn seasonal_trend(market: &MarketView) -> Option<Reading> {
    let change = market.trailing.same_month_return?;
    let rationale = format!("this month averaged {:+.1}% in earlier years", 100.0 * change);
    Some(Reading { signal: (change / 0.08).clamp(-1.0, 1.0), confidence: 0.4, rationale })
}

fn indicator(market: &MarketView) -> Option<Reading> {
    let values = market.indicators?;
    let (macd, rsi) = (values.macd / market.price, values.rsi14?);
    // A stretched RSI does not reverse the trend's vote, but it weakens it.
    let confidence = if (25.0..=75.0).contains(&rsi) { 0.4 } else { 0.3 };
    let rationale = format!("MACD is {:+.1}% of the price, and RSI is {rsi:.0}", 100.0 * macd);
    Some(Reading { signal: macd / 0.04, confidence, rationale })
}

/// The mean tone of some texts. Confidence grows with their number.
fn texts(noun: &str, tones: impl Iterator<Item = f64>) -> Option<Reading> {
    let (tone, count) = mean(tones)?;
    let plural = if count == 1 { "" } else { "s" };
    let rationale = format!("{count} {noun}{plural} of mean tone {tone:+.2}");
    Some(Reading { signal: tone, confidence: f64::from(count) / f64::from(count + 1), rationale })
}

fn news(market: &MarketView) -> Option<Reading> {
    let tones =
        market.headlines.iter().map(|row| labelled_tone(&row.headline, &row.sentiment_label));
    texts("headline", tones)
}

fn posts(market: &MarketView) -> Option<Reading> {
    let mut reading =
        texts("post", market.forum_excerpts.iter().map(|post| tone(&post.post_text)))?;
    reading.signal = -reading.signal;
    reading.rationale.push_str("; betting against the crowd");
    Some(reading)
}

/// Without posts, heavy volume stands for a crowd, and the week's move for its mood.
fn attention(market: &MarketView) -> Option<Reading> {
    let (volume, change) = (market.attention.abnormal_volume?, market.trailing.return_5d?);
    let rationale = format!(
        "no posts; volume is {volume:.1} times normal after {:+.1}% in 5 days",
        100.0 * change
    );
    let confidence = (0.5 * (volume - 1.0)).clamp(0.05, 0.5);
    Some(Reading { signal: -move_signal(change, 5.0), confidence, rationale })
}

fn peers(market: &MarketView) -> Option<Reading> {
    let peers = market.peers.as_ref()?;
    let (change, _) = mean(peers.peers.iter().filter_map(|peer| peer.return_5d))?;
    let mut signal = move_signal(change, 5.0);
    let mut rationale = format!("peers moved {:+.1}% in 5 days", 100.0 * change);
    if let Some(commodity) = peers.commodity_return_20d {
        // Rising oil is a cost, and rising gold a sign of fear.
        signal -= 0.2 * move_signal(commodity, 20.0);
        rationale.push_str(&format!(", and the commodity {:+.1}% in 20", 100.0 * commodity));
    }
    Some(Reading { signal, confidence: 0.7, rationale })
}

fn macro_events(market: &MarketView) -> Option<Reading> {
    let tones =
        market.macro_events.iter().map(|row| labelled_tone(&row.headline, &row.policy_signal));
    texts("macro event", tones)
}

fn market_fear(market: &MarketView) -> Option<Reading> {
    let fear = market.markets.iter().find(|series| series.kind == SeriesKind::Volatility)?;
    let change = fear.change_5d?;
    let rationale =
        format!("no macro events; market volatility moved {:+.0}% in 5 days", 100.0 * change);
    Some(Reading { signal: -change / 0.4, confidence: 0.2, rationale })
}

#[cfg(test)]
mod tests {
    use stocker_schema::{ForumExcerpt, Headline, IndicatorValues, MacroEvent, Peer, Peers};

    use super::*;

    /// A view with good (`sign` 1) or bad (-1) input for one specialist, and none for the others.
    fn view_for(name: Specialist, sign: f64) -> MarketView {
        let mut view = MarketView { price: 100.0, ..MarketView::default() };
        let text = |sign: f64| if sign > 0.0 { "a boom" } else { "a crisis" }.to_owned();
        let (date, blank) = (String::new(), String::new);
        match name {
            Specialist::ChartPattern => view.trailing.return_20d = Some(0.1 * sign),
            Specialist::SeasonalTrend => view.trailing.same_month_return = Some(0.1 * sign),
            Specialist::Indicator => {
                let (macd, rsi14) = (2.0 * sign, Some(50.0));
                view.indicators = Some(IndicatorValues { macd, rsi14, ..Default::default() });
            }
            Specialist::News => {
                let (headline, source, sentiment_label) = (text(sign), blank(), blank());
                view.headlines.push(Headline {
                    date,
                    headline,
                    source,
                    sentiment_label,
                    ..Headline::default()
                });
            }
            Specialist::ForumSentiment => {
                let (post_text, subreddit) = (text(-sign), blank());
                view.forum_excerpts.push(ForumExcerpt {
                    date,
                    subreddit,
                    score: 1,
                    post_text,
                    new: None,
                });
            }
            Specialist::PeerCommodity => {
                let (return_1d, return_5d, return_20d) = (None, Some(0.05 * sign), None);
                let peer = Peer {
                    peer_ticker: blank(),
                    peer_close: 1.0,
                    return_1d,
                    return_5d,
                    return_20d,
                };
                view.peers = Some(Peers { peers: vec![peer], ..Peers::default() });
            }
            Specialist::Geopolitics => {
                let (headline, country, policy_signal, source) =
                    (text(sign), blank(), blank(), blank());
                view.macro_events.push(MacroEvent {
                    new: None,
                    date,
                    country,
                    headline,
                    policy_signal,
                    source,
                });
            }
            Specialist::Added(_) => unreachable!(),
        }
        view
    }

    #[test]
    fn each_specialist_follows_its_own_input_and_no_other() {
        for name in Specialist::ALL {
            for sign in [1.0, -1.0] {
                for vote in rule_votes(&view_for(name, sign)) {
                    let strength = sign * vote.signal.get() * vote.confidence.get();
                    assert_eq!(strength > 0.1, vote.name == name, "{name:?}: {vote:?}");
                    assert_eq!(vote.confidence.get() > 0.0, vote.name == name);
                }
            }
        }
    }

    #[test]
    fn without_posts_the_forum_specialist_fades_a_move_on_heavy_volume() {
        let mut view = MarketView::default();
        (view.attention.abnormal_volume, view.trailing.return_5d) = (Some(3.0), Some(0.2));
        let vote = rule_vote(Specialist::ForumSentiment, &view);
        assert_eq!((vote.signal.get(), vote.confidence.get()), (-1.0, 0.5));
    }
}
