//! Says in words what an experiment played, and what a reader must know of its figures.

use stocker_auction::{Arrivals, Limits, Price, Strategy, Terms};
use stocker_schema::text::{counted, some_of};

use super::plan::Plan;
use super::tally::SessionFigures;
use crate::shard::Shard;

/// `dtx` is trained on no higher limit.
const DTX_LIMITS: Price = 300;

pub(super) fn describe(plan: &Plan) -> String {
    let Terms { schedule, poll, latency, network } = &*plan.terms;
    let who = match &plan.trials[..] {
        [only] => format!("The robots {}, on each side,", only.mix),
        several => format!("Each of {} mixes of robots", several.len()),
    };
    let ranges = |demand: Limits, supply: Limits| match demand == supply {
        true => demand.to_string(),
        false => format!("{demand} for buyers and {supply} for sellers"),
    };
    let first = match schedule.draws_limits {
        true => "a range that each session drew".to_owned(),
        false => ranges(schedule.demand, schedule.supply),
    };
    let shifts = schedule.shifts.iter().map(|shift| {
        format!(", and from round {} in {}", shift.round, ranges(shift.demand, shift.supply))
    });
    let mut sentences = vec![
        format!(
            "{who} played {} of {} of {} s, with prices from 1 to {}.",
            counted(plan.sessions, "simulated session"),
            counted(schedule.rounds as usize, "round"),
            schedule.interval,
            schedule.max_price
        ),
        format!(
            "Customers' orders were {}, with {} limits in {first}{}.",
            <&str>::from(schedule.arrivals),
            <&str>::from(schedule.spacing),
            shifts.collect::<String>()
        ),
    ];
    sentences.extend(
        plan.offset_of
            .iter()
            .zip(schedule.offset.iter().max())
            .map(|(prices, most)| format!("An offset of up to {most} followed {prices}.")),
    );
    sentences.push(format!("A trader looked at the book every {poll} ms on average."));
    let delays = latency.iter().map(|(strategy, delay)| format!("{delay} ms for {strategy}"));
    sentences.extend(
        (!latency.is_empty()).then(|| format!("A quote took {}.", some_of(delays, usize::MAX))),
    );
    sentences.extend(
        network.as_ref().map(|_| "The weights of dtx were not the shipped ones.".to_owned()),
    );
    sentences.join(" ")
}

pub(super) fn warnings<'a>(
    plan: &Plan,
    sessions: impl Iterator<Item = &'a SessionFigures> + Clone,
) -> Vec<String> {
    let lacking = |of: fn(&SessionFigures) -> Option<f64>, what: &str| {
        let count = sessions.clone().filter(|session| of(session).is_none()).count();
        (count > 0).then(|| format!("{} had {what}.", counted(count, "session")))
    };
    let drips = (plan.terms.schedule.arrivals != Arrivals::Periodic).then(|| {
        "Orders that drip in meet those of the rounds beside their own. \
         Efficiency and alpha still take each round by itself, so efficiency may pass 100%."
            .to_owned()
    });
    let is_beyond_dtx = plan.has(Strategy::Dtx) && plan.terms.schedule.highest_limit() > DTX_LIMITS;
    let warnings = [
        is_beyond_dtx
            .then(|| format!("dtx learned on limits below {DTX_LIMITS}, and these go higher.")),
        lacking(|session| session.efficiency, "no surplus to win, and so no efficiency"),
        lacking(|session| session.alpha, "no trade, and so no alpha"),
        drips,
        Shard::warning(plan.shard),
    ];
    warnings.into_iter().flatten().collect()
}
