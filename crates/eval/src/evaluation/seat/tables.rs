//! An auction's summary as tables of text, which the terminal and the HTML report share.

use super::summary::{SeatFigures, SeatSummary};
use crate::evaluation::policy::Role;
use crate::evaluation::report::{gate, with_tokens};
use crate::evaluation::summary::Pair;
use crate::page::section::{Section, evidence, p_value, profit, profit_lead, ratio};

pub(super) fn sections(summary: &SeatSummary) -> Vec<Section> {
    let row = |policy: &SeatFigures| {
        [policy.name.clone(), profit(policy.profit), ratio(policy.trades), ratio(policy.score)]
    };
    let profits = Section::new(
        "Profit",
        "In ticks an episode, with 95% intervals. A score of 0.5 is what the equilibrium prices would give.",
        ["policy", "profit", "trades", "score"],
        summary.policies.iter().map(row),
    );
    let mut sections =
        vec![with_tokens(profits, summary.policies.iter().map(|policy| policy.tokens_used))];
    let has_role = |name: &str, role| {
        summary.policies.iter().any(|policy| policy.name == name && policy.role == role)
    };
    let (claims, others): (Vec<_>, Vec<_>) = summary.pairs.iter().partition(|pair| {
        has_role(&pair.policy, Role::Competitor) && has_role(&pair.versus, Role::Benchmark)
    });
    if !claims.is_empty() {
        let title = format!(
            "Against the robots, where a claim needs evidence of {}",
            summary.evidence_needed
        );
        sections.push(pairs(&title, &claims));
    }
    sections.extend(
        summary
            .gate
            .as_ref()
            .map(|figures| gate(figures, &summary.failed, summary.episodes, profit_lead)),
    );
    sections.push(pairs("The other pairs", &others).detail());
    sections
}

fn pairs(title: &str, pairs: &[&Pair]) -> Section {
    let row = |&Pair { ref policy, ref versus, difference, .. }: &Pair| {
        [
            format!("{policy} less {versus}"),
            profit_lead(difference),
            p_value(difference.p_value),
            evidence(difference.evidence),
        ]
    };
    Section::new(
        title,
        "Both had the same seat, customers and rivals. The intervals and p are not corrected for the number of pairs.",
        ["pair", "difference", "p", "evidence"],
        pairs.iter().copied().map(row),
    )
}
