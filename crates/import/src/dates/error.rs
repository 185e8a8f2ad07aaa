use jiff::civil::Date;

const ORDER_ADVICE: &str = "say which with --date-order dmy or --date-order mdy";
const ZONE_ADVICE: &str = "say where the market is with --time-zone";

/// A column of dates that cannot be read, or can be in two ways. Each row is given with its unit, and each cell quoted.
#[derive(Debug, thiserror::Error)]
pub(crate) enum DateError {
    #[error(
        "{day_first} on {day_row} has the day first, and {month_first} on {month_row} the month; {ORDER_ADVICE}"
    )]
    MixedOrders { day_first: String, day_row: String, month_first: String, month_row: String },
    #[error(
        "{row}: {cell} could have the day or the month first, and no other date settles it; {ORDER_ADVICE}"
    )]
    UnsettledOrder { row: String, cell: String },
    #[error("its week begins on Sunday in UTC, as those of Asia's markets do; {ZONE_ADVICE}")]
    WeekFromSunday,
    #[error(
        "{row}: {cell} is late in the day in UTC, and so the next day at a market in the east; {ZONE_ADVICE}"
    )]
    LateInTheDay { row: String, cell: String },
    #[error(
        "{row}: {cell} is a later time of the same day, so the rows are intraday; Stocker needs daily bars"
    )]
    Intraday { row: String, cell: String },
    #[error("{row}: {cell} is {in_utc} in UTC and {local} in {zone}; {ZONE_ADVICE}")]
    UnsettledDay { row: String, cell: String, in_utc: Date, local: Date, zone: String },
}
