use jiff::tz::TimeZone;
use stocker_data::TextTable;

use crate::dates::DateOrder;
use crate::numbers::DecimalMark;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Table {
    Prices,
    Series,
    News,
    Forums,
    Macro,
    Dividends,
    Fundamentals,
}

stocker_schema::list_variants!(Table);

impl Table {
    pub(crate) fn text(self) -> Option<TextTable> {
        match self {
            Self::Prices | Self::Series | Self::Dividends | Self::Fundamentals => None,
            Self::News => Some(TextTable::News),
            Self::Forums => Some(TextTable::Forums),
            Self::Macro => Some(TextTable::Macro),
        }
    }
}

/// What a user says about files. Whatever is left out is decided from each file.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub ticker: Option<String>,
    /// Pairs of a field and a column's name or number. An empty name leaves the field out.
    pub map: Vec<(String, String)>,
    pub date_order: Option<DateOrder>,
    pub decimal_mark: Option<DecimalMark>,
    /// The zone of times that name none.
    pub time_zone: Option<TimeZone>,
    pub sheet: Option<String>,
    pub skip_bad_rows: bool,
}
