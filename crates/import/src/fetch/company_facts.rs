//! The figures of a company's reports, as the SEC gathers them from XBRL.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use stocker_data::{FiledFigure, Moment};
use stocker_market::{Date, Figure};

use crate::dates::days_between;

/// Each figure's name, its unit, and the concepts that companies file it under, the likeliest first.
const CONCEPTS: [(&str, &str, &[&str]); 3] = [
    (
        Figure::REVENUE,
        "USD",
        &[
            "Revenues",
            "RevenuesNetOfInterestExpense",
            "RevenueFromContractWithCustomerExcludingAssessedTax",
            "SalesRevenueNet",
        ],
    ),
    (Figure::NET_INCOME, "USD", &["NetIncomeLoss", "ProfitLoss"]),
    (Figure::EPS, "USD/shares", &["EarningsPerShareDiluted", "EarningsPerShareBasicAndDiluted"]),
];

#[derive(Deserialize)]
pub(super) struct CompanyFacts {
    facts: Taxonomies,
}

#[derive(Deserialize)]
struct Taxonomies {
    #[serde(rename = "us-gaap", default)]
    us_gaap: HashMap<String, Concept>,
}

#[derive(Deserialize)]
struct Concept {
    units: HashMap<String, Vec<Fact>>,
}

/// A report repeats earlier periods for comparison, so a period has a fact for each filing.
#[derive(Deserialize)]
struct Fact {
    /// A balance has none.
    start: Option<Date>,
    end: Date,
    val: f64,
    filed: Date,
}

impl CompanyFacts {
    /// Those of quarters and of years, each dated by its filing. Sums of two or three quarters are passed over.
    pub fn figures(&self) -> Vec<FiledFigure> {
        let mut values = BTreeMap::new();
        for (name, unit, concepts) in CONCEPTS {
            let facts = concepts
                .iter()
                .filter_map(|concept| self.facts.us_gaap.get(*concept)?.units.get(unit));
            for Fact { start, end, val, filed } in facts.flatten() {
                let days = start.map(|start| days_between(start, *end));
                let Some(prefix) = days.and_then(Figure::prefix_for) else { continue };
                values.entry((*filed, *end, format!("{prefix}{name}"))).or_insert(*val);
            }
        }
        let row = |((filed, period_end, name), value)| FiledFigure {
            moment: Moment::Day(filed),
            figure: Figure { period_end, name, value },
        };
        // A fact about a period that has not ended is a forecast, or a slip.
        values.into_iter().map(row).filter(|row| row.check().is_ok()).collect()
    }
}
