//! Periods, not episodes, are the independent samples: stocks move together, so episodes on the
//! same days are close to being one.

use std::collections::BTreeMap;

use stocker_market::Date;

/// A chain of overlapping windows is cut into periods of about this many windows' length, so that
/// neighbouring periods share few days.
const WINDOWS_IN_A_PERIOD: i32 = 4;

/// The episodes of each period. Windows that overlap share one, and a simulated market has its own.
pub(super) fn periods(spans: &[Option<(Date, Date)>]) -> Vec<Vec<usize>> {
    let (mut periods, mut by_span) = (Vec::new(), BTreeMap::<_, Vec<usize>>::new());
    for (episode, span) in spans.iter().enumerate() {
        match span {
            Some(span) => by_span.entry(*span).or_default().push(episode),
            None => periods.push(vec![episode]),
        }
    }
    let mut open: Option<(Date, Date)> = None;
    for ((start, end), episodes) in by_span {
        let is_young = |first: Date| {
            start.duration_since(first) <= end.duration_since(start) * WINDOWS_IN_A_PERIOD
        };
        match (open.filter(|(first, last)| start <= *last && is_young(*first)), periods.last_mut())
        {
            (Some((first, last)), Some(period)) => {
                period.extend(episodes);
                open = Some((first, last.max(end)));
            }
            _ => {
                periods.push(episodes);
                open = Some((start, end));
            }
        }
    }
    periods
}

#[cfg(test)]
mod tests {
    use super::*;

    fn span(start: i8, end: i8) -> Option<(Date, Date)> {
        Some((Date::constant(2020, 1, start), Date::constant(2020, 1, end)))
    }

    #[test]
    fn episodes_on_the_same_days_are_one_sample() {
        let spans = [span(6, 9), span(1, 5), None, span(1, 5), span(8, 12), None];
        assert_eq!(periods(&spans), [vec![2], vec![5], vec![1, 3], vec![0, 4]]);
    }

    #[test]
    fn a_long_chain_of_overlaps_is_cut() {
        let spans: Vec<_> = (1..=20).map(|start| span(start, start + 2)).collect();
        assert_eq!(periods(&spans).iter().map(Vec::len).collect::<Vec<_>>(), [9, 9, 2]);
    }
}
