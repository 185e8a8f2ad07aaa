//! The tables that only a portfolio has.

use crate::evaluation::figures::PolicyFigures;
use crate::evaluation::holdings::PortfolioFigures;
use crate::evaluation::policy::CASH;
use crate::page::section::{Section, evidence, gain, interval, ratio, share};

const MOST_STOCKS: usize = 30;

fn portfolios(policies: &[PolicyFigures]) -> Option<Vec<(&PolicyFigures, &PortfolioFigures)>> {
    policies[CASH + 1..].iter().map(|policy| Some((policy, policy.portfolio.as_ref()?))).collect()
}

pub(super) fn exposure(policies: &[PolicyFigures]) -> Option<Section> {
    let row = |(policy, own): (&PolicyFigures, &PortfolioFigures)| {
        let [gross, net] = [policy.exposure, own.net_exposure].map(share);
        let [margin_calls, ruined] = [own.margin_calls, own.ruined].map(|count| count.to_string());
        [
            policy.name.clone(),
            interval(own.alpha),
            evidence(own.alpha.evidence),
            ratio(own.beta),
            gross,
            net,
            margin_calls,
            ruined,
        ]
    };
    let note = "Beta is against buy-and-hold. Alpha is the rest of the return, in percentage points a year, with its 95% interval. \
                With a beta above 1, an edge also needs that interval to lie above 0, and evidence of 20 for it.";
    let header = ["policy", "alpha", "evidence", "beta", "gross", "net", "margin calls", "ruined"];
    Some(Section::new("Alpha and beta", note, header, portfolios(policies)?.into_iter().map(row)))
}

/// The stocks that mattered most to any policy come first.
pub(super) fn contributions(policies: &[PolicyFigures]) -> Option<Section> {
    let portfolios = portfolios(policies)?;
    let of = |stock: &String| {
        portfolios
            .iter()
            .map(|(_, own)| own.contributions.get(stock).copied().unwrap_or(0.0))
            .collect::<Vec<_>>()
    };
    let mut stocks: Vec<_> = portfolios
        .first()?
        .1
        .contributions
        .keys()
        .map(|stock| (stock.clone(), of(stock)))
        .collect();
    let size = |gains: &[f64]| gains.iter().fold(0.0, |most, gain| gain.abs().max(most));
    stocks.sort_by(|(_, first), (_, second)| size(second).total_cmp(&size(first)));
    let others = stocks.split_off(stocks.len().min(MOST_STOCKS));
    if !others.is_empty() {
        let sums =
            (0..portfolios.len()).map(|policy| others.iter().map(|(_, gains)| gains[policy]).sum());
        stocks.push((format!("{} others", others.len()), sums.collect()));
    }
    let row = |(stock, gains): (String, Vec<f64>)| {
        [stock].into_iter().chain(gains.into_iter().map(gain)).collect()
    };
    let note = "What each stock added to the mean return of an episode, after its costs and with its dividends. summary.json has them all.";
    Some(Section {
        header: ["stock".to_owned()]
            .into_iter()
            .chain(portfolios.iter().map(|(policy, _)| policy.name.clone()))
            .collect(),
        rows: stocks.into_iter().map(row).collect(),
        ..Section::new("Contributions", note, [], []).detail()
    })
}
