//! The tables of an evaluation with a client.

use stocker_schema::mandate::{Rubric, RuleKind};

use crate::evaluation::service::ClientFigures;
use crate::evaluation::summary::{Pair, Summary};
use crate::page::section::{Section, figure, interval_in, share};

/// None without a client.
pub(super) fn sections(summary: &Summary) -> Vec<Section> {
    let policies = summary.policies.iter();
    let served: Vec<_> =
        policies.filter_map(|policy| Some((&policy.name, policy.client.as_ref()?))).collect();
    if served.is_empty() {
        return Vec::new();
    }
    let table =
        |title, note, header: Vec<&str>, cells: &dyn Fn(&ClientFigures) -> Vec<String>| Section {
            header: ["policy"].into_iter().chain(header).map(str::to_owned).collect(),
            rows: served
                .iter()
                .map(|(name, figures)| [vec![name.to_string()], cells(figures)].concat())
                .collect(),
            ..Section::new(title, note, [], [])
        };
    let parts = Rubric::default().parts().map(|(name, _)| name);
    let rubric = table(
        "Rubric",
        "Means over the episodes. Fines are a share of the starting cash, and each part is from 0 to 1. Here cash and buy-and-hold serve the client too, and pay its fines.",
        [&["reward", "fines", "success"], &parts[..]].concat(),
        &|figures| {
            let money = [
                format!("{:+.3}", figures.reward),
                share(figures.fines),
                share(figures.success_rate),
            ];
            let parts = parts
                .map(|name| figure(figures.rubric.get(name).copied(), |part| format!("{part:.3}")));
            money.into_iter().chain(parts).collect()
        },
    );
    let breaches = table(
        "Breaches",
        "In all the episodes together.",
        RuleKind::ALL.map(RuleKind::as_str).into(),
        &|figures| {
            RuleKind::ALL.map(|kind| figures.breaches.get(&kind).unwrap_or(&0).to_string()).into()
        },
    );
    vec![rubric, leads(&summary.pairs), breaches.detail()]
}

fn leads(pairs: &[Pair]) -> Section {
    let row = |pair: &Pair| {
        let [reward, rubric] = [pair.reward?, pair.rubric?]
            .map(|lead| interval_in(lead, |value| format!("{value:+.3}")));
        Some([format!("{} less {}", pair.policy, pair.versus), reward, rubric])
    };
    let note = "Differences in an episode, with 95% intervals that are not corrected for the number of pairs.";
    Section::new(
        "Reward and rubric",
        note,
        ["pair", "reward", "rubric"],
        pairs.iter().filter_map(row),
    )
}
