//! An experiment's summary as tables of text, which the terminal and the HTML report share.

use super::summary::{MixFigures, Pair, Summary};
use crate::page::section::{Section, figure, interval_in, p_value, profit, profit_lead};

pub fn sections(Summary { mixes, .. }: &Summary) -> Vec<Section> {
    let profits = mixes.iter().flat_map(|MixFigures { mix, traders, .. }| {
        traders
            .iter()
            .map(move |trader| [format!("{} in {mix}", trader.name), profit(trader.profit)])
    });
    let pairs =
        mixes.iter().flat_map(|figures| figures.pairs.iter().map(|pair| pair_row(figures, pair)));
    let sections = [
        Section::new(
            "Markets",
            "Efficiency is the share of the greatest surplus that was won. Smith's alpha is how far prices lay from the equilibrium, in percent of it. Intervals are at 95%.",
            [
                "mix",
                "efficiency, %",
                "alpha",
                "in first round",
                "in last round",
                "ticks above equilibrium",
            ],
            mixes.iter().map(market_row),
        ),
        Section::new("Profit", "Of one trader, in ticks a session.", ["trader", "profit"], profits),
        Section::new(
            "Pairs",
            "The difference in profit within a session. Only Holm's p is corrected for the number of pairs.",
            ["pair", "difference", "p", "Holm's p", "Wilcoxon's p"],
            pairs,
        ),
    ];
    sections.into_iter().filter(|section| !section.rows.is_empty()).collect()
}

fn market_row(figures: &MixFigures) -> [String; 6] {
    let tenths = |value: f64| format!("{value:.1}");
    let of_round = |round: Option<&Option<f64>>| figure(round.copied().flatten(), tenths);
    [
        figures.mix.to_string(),
        interval_in(figures.efficiency, |value| format!("{:.1}", 100.0 * value)),
        interval_in(figures.alpha, tenths),
        of_round(figures.alpha_by_round.first()),
        of_round(figures.alpha_by_round.last()),
        profit_lead(figures.price_error),
    ]
}

fn pair_row(MixFigures { mix, .. }: &MixFigures, pair: &Pair) -> [String; 5] {
    let Pair { name, versus, difference, .. } = *pair;
    let label = match pair.same_places {
        true => format!("{name} less the {versus} that it replaced, in {mix}"),
        false => format!("{name} less {versus}, in {mix}"),
    };
    let [plain, corrected, wilcoxon] =
        [difference.p_value, pair.corrected_p_value, pair.wilcoxon_p_value].map(p_value);
    [label, profit_lead(difference), plain, corrected, wilcoxon]
}
