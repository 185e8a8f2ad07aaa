//! A summary as tables of text, which the terminal and the HTML report share.

use super::client;
use super::portfolio::{contributions, exposure};
use crate::evaluation::figures::PolicyFigures;
use crate::evaluation::policy::Role;
use crate::evaluation::run::Failure;
use crate::evaluation::summary::Summary;
use crate::evaluation::verdict::Gate;
use crate::evaluation::walk_forward::{Account, BASKET, WalkForward};
use crate::page::section::{
    Section, UNDEFINED, evidence, figure, gain, interval, p_value, ratio, share,
};
use crate::stats::Interval;

pub fn sections(summary: &Summary) -> Vec<Section> {
    let policies = &summary.policies;
    let mut sections = vec![
        returns(summary),
        risk(policies),
        conduct(policies).detail(),
        regimes(policies).detail(),
    ];
    sections.extend(client::sections(summary));
    sections.extend(exposure(policies));
    sections.extend(contributions(policies));
    sections.extend(summary.walk_forward.as_ref().map(walk_forward));
    sections.extend(
        summary
            .gate
            .as_ref()
            .map(|figures| gate(figures, &summary.failed, summary.periods, interval)),
    );
    sections.extend(policies.iter().filter(|policy| !policy.ablation.is_empty()).map(ablation));
    sections.extend(
        policies
            .iter()
            .filter(|policy| !policy.specialists.is_empty())
            .map(|policy| specialists(policy).detail()),
    );
    let pairs = summary.pairs.iter().map(|pair| {
        [
            format!("{} less {}", pair.policy, pair.versus),
            interval(pair.difference),
            p_value(pair.difference.p_value),
            evidence(pair.difference.evidence),
        ]
    });
    sections.push(
        Section::new(
            "Every pair",
            "Not corrected for the number of pairs.",
            ["pair", "difference", "p", "evidence"],
            pairs,
        )
        .detail(),
    );
    sections
}

fn returns(summary: &Summary) -> Section {
    let row = |policy: &PolicyFigures| {
        let (weight, edge) = match policy.role {
            Role::Benchmark => (String::new(), "benchmark".to_owned()),
            Role::Bound => (String::new(), "a bound".to_owned()),
            Role::Competitor => (
                format!("{} of {}", evidence(policy.edge_evidence()), summary.evidence_needed),
                format!(
                    "{} (p {})",
                    if policy.edge { "yes" } else { "no" },
                    p_value(policy.edge_p_value)
                ),
            ),
        };
        let (vs_cash, vs_held) = (interval(policy.vs_cash), interval(policy.vs_buy_and_hold));
        [policy.name.clone(), gain(policy.period_return), vs_cash, vs_held, weight, edge]
    };
    let note = "The mean return of a period, and its differences in percentage points, with 95% intervals. \
                An edge needs p below 0.05, and all the evidence shown.";
    let header = ["policy", "return", "vs cash", "vs buy-and-hold", "evidence", "edge"];
    let section = Section::new("Returns", note, header, summary.policies.iter().map(row));
    with_tokens(section, summary.policies.iter().map(|policy| policy.tokens_used))
}

/// Adds a column of each row's tokens, those from the cache too, if any row has some.
pub(crate) fn with_tokens(
    mut section: Section,
    used: impl Iterator<Item = Option<u64>> + Clone,
) -> Section {
    if used.clone().any(|tokens| tokens.is_some()) {
        section.header.push("tokens used".to_owned());
        for (row, tokens) in section.rows.iter_mut().zip(used) {
            row.push(tokens.map(|tokens| tokens.to_string()).unwrap_or_default());
        }
    }
    section
}

fn risk(policies: &[PolicyFigures]) -> Section {
    let row = |policy: &PolicyFigures| {
        let figures = policy.performance;
        let [sharpe, sortino, deflated] =
            [figures.sharpe, figures.sortino, policy.deflated_sharpe].map(ratio);
        let [volatility, drawdown, exposure] =
            [figures.volatility, Some(policy.max_drawdown), Some(policy.exposure)].map(share);
        [
            policy.name.clone(),
            gain(figures.annualised_return),
            volatility,
            sharpe,
            sortino,
            deflated,
            drawdown,
            exposure,
            format!("{:.3}", policy.score),
        ]
    };
    let header = [
        "policy",
        "a year",
        "volatility",
        "Sharpe",
        "Sortino",
        "deflated",
        "drawdown",
        "exposure",
        "score",
    ];
    Section::new(
        "Risk",
        "All episodes' days are compounded, so volatility lowers the yearly return, and a period with more stocks counts for more. n/a is undefined. The deflated Sharpe ratio is a probability, and needs --trials.",
        header,
        policies.iter().map(row),
    )
}

fn conduct(policies: &[PolicyFigures]) -> Section {
    let row = |policy: &PolicyFigures| {
        let [rejected, abstentions, tokens] =
            [policy.rejected_orders, policy.abstentions, policy.tokens]
                .map(|count| count.to_string());
        [
            policy.name.clone(),
            ratio(policy.turnover),
            format!("{:.2}%", 100.0 * policy.costs),
            share(policy.hold_share),
            rejected,
            abstentions,
            tokens,
        ]
    };
    let header =
        ["policy", "turnover", "costs", "holds", "rejected", "abstentions", "tokens spent"];
    Section::new(
        "Trading",
        "Turnover and costs are an episode's, against the starting cash.",
        header,
        policies.iter().map(row),
    )
}

fn regimes(policies: &[PolicyFigures]) -> Section {
    let columns = policies.iter().take(1).flat_map(|policy| &policy.regimes);
    let columns =
        columns.map(|(regime, figures)| format!("{} ({})", regime.as_str(), figures.episodes));
    let row = |policy: &PolicyFigures| {
        [policy.name.clone()]
            .into_iter()
            .chain(policy.regimes.values().map(|figures| gain(figures.mean_return)))
            .collect()
    };
    Section {
        header: ["policy".to_owned()].into_iter().chain(columns).collect(),
        rows: policies.iter().map(row).collect(),
        ..Section::new(
            "Regimes",
            "Mean returns, and the number of episodes. A regime is known only afterwards, so these describe and prove nothing.",
            [],
            [],
        )
    }
}

fn walk_forward(figures: &WalkForward) -> Section {
    let row = |account: &Account| {
        let (name, yearly) = (account.name.clone(), account.performance);
        let objective = figure(account.objective, |objective| format!("{objective:+.3}"));
        [
            name,
            gain(account.total_return),
            gain(yearly.annualised_return),
            share(yearly.volatility),
            ratio(yearly.sharpe),
            share(account.max_drawdown),
            objective,
        ]
    };
    let (title, note) = (
        format!("One account, {} to {}", figures.start, figures.end),
        match figures.accounts.iter().any(|account| account.name == BASKET) {
            true => "The basket is rebalanced daily, at no cost.",
            false => "Each policy's account is carried through the whole span.",
        },
    );
    Section::new(
        &title,
        note,
        ["account", "total", "a year", "volatility", "Sharpe", "drawdown", "objective"],
        figures.accounts.iter().map(row),
    )
}

/// `interval` writes a difference in the game's own unit.
pub(crate) fn gate(
    gate: &Gate,
    failed: &[Failure],
    periods: usize,
    interval: fn(Interval) -> String,
) -> Section {
    let has_crashed = |name: &String| failed.iter().any(|failure| failure.name == *name);
    let rows = gate.candidates.iter().map(|candidate| {
        let result = match (candidate.passed, candidate.answered) {
            (true, _) => "passed",
            _ if has_crashed(&candidate.name) => "failed: it did not finish",
            _ if has_crashed(&gate.baseline) => "failed: the baseline did not finish",
            _ if candidate.leveraged => "failed: it took more of the market, and showed no alpha",
            (false, true) if candidate.vs_baseline.ci_low > Some(-gate.margin) => {
                "failed: too little evidence; play more episodes"
            }
            (false, true) => "failed",
            (false, false) => "failed: it abstained too often",
        };
        let versus = candidate.vs_baseline;
        [candidate.name.clone(), interval(versus), evidence(versus.evidence), result.to_owned()]
    });
    let note = if periods < 2 {
        "One period gives no interval, so the evidence alone decides. A candidate needs 20."
    } else {
        "A candidate passes if its whole interval lies above minus the margin, and its evidence is 20 or more."
    };
    Section::new(
        &format!("Gate against {}", gate.baseline),
        note,
        ["candidate", "difference", "evidence", "result"],
        rows,
    )
}

fn ablation(policy: &PolicyFigures) -> Section {
    let rows = policy.ablation.iter().map(|row| {
        [row.without.as_str().to_owned(), interval(row.change), p_value(row.corrected_p_value)]
    });
    let note = "The change in return without each specialist. A loss means that it was of use.";
    Section::new(
        &format!("Ablation of {}", policy.name),
        note,
        ["without", "change", "p (Holm)"],
        rows,
    )
}

fn specialists(policy: &PolicyFigures) -> Section {
    let rows = policy.specialists.iter().map(|specialist| {
        let band = |index: usize| {
            let band = specialist.calibration.get(index).filter(|band| band.votes > 0);
            band.map_or_else(
                || UNDEFINED.to_owned(),
                |band| format!("{} of {}", share(band.hit_rate), band.votes),
            )
        };
        let correlation = figure(specialist.rank_correlation, |value| format!("{value:+.3}"));
        [specialist.name.as_str().to_owned(), correlation, band(0), band(1), band(2), band(3)]
    });
    let note = "The rank correlation of each signal with the next five days' return, and how often its direction was right in each band of confidence.";
    Section::new(
        &format!("Specialists of {}", policy.name),
        note,
        ["specialist", "correlation", "to 0.25", "to 0.5", "to 0.75", "to 1"],
        rows,
    )
}
