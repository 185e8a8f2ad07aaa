//! The rows of news, posts and macro events as they are stored.

use crate::codec::Cell;
use crate::columns::{ByTicker, Columns, TableError};
use crate::error::DataError;
use crate::files::Files;
use crate::moment::Moment;

#[derive(Clone, Debug, PartialEq)]
pub struct TextRow {
    pub moment: Moment,
    pub text: String,
    /// The publisher, or the forum.
    pub source: String,
    /// The sentiment or the policy signal; empty for a post.
    pub label: String,
    /// 0 unless it is a post.
    pub score: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextTable {
    News,
    Forums,
    Macro,
}

/// A row of news with its summary, which is empty if it has none.
#[derive(Clone, Debug, PartialEq)]
pub struct Article {
    pub row: TextRow,
    pub summary: String,
}

impl AsRef<TextRow> for Article {
    fn as_ref(&self) -> &TextRow {
        &self.row
    }
}

impl AsRef<Self> for TextRow {
    fn as_ref(&self) -> &Self {
        self
    }
}

impl TextTable {
    /// The names of the group, the date, the text, the source, and the label or score.
    pub fn columns(self) -> [&'static str; 5] {
        match self {
            Self::News => ["ticker", "date", "headline", "source", "sentiment_label"],
            Self::Forums => ["ticker", "date", "post_text", "subreddit", "score"],
            Self::Macro => ["country", "date", "headline", "source", "policy_signal"],
        }
    }

    fn file(self) -> &'static str {
        match self {
            Self::News => "news.parquet",
            Self::Forums => "forums.parquet",
            Self::Macro => "macro.parquet",
        }
    }

    fn rows(self, table: &Columns) -> Result<impl Iterator<Item = TextRow>, TableError> {
        let [_, date, text, source, extra] = self.columns();
        let moments = table.parsed(date, Moment::parse)?;
        let texts = table.texts(text)?.into_iter().zip(table.texts(source)?);
        let (labels, scores) = match self {
            Self::Forums => (Vec::new(), table.numbers(extra)?),
            _ => (table.texts(extra)?, Vec::new()),
        };
        let (mut labels, mut scores) = (labels.into_iter(), scores.into_iter());
        Ok(moments.into_iter().zip(texts).map(move |(moment, (text, source))| TextRow {
            moment,
            text,
            source,
            label: labels.next().unwrap_or_default(),
            score: scores.next().unwrap_or_default() as i64,
        }))
    }

    fn cells<T: AsRef<TextRow>>(self) -> Vec<(&'static str, Cell<T>)> {
        let [_, date, text, source, extra] = self.columns();
        let last: Cell<T> = match self {
            Self::Forums => Cell::Number(|row| row.as_ref().score as f64),
            _ => Cell::Text(|row| &row.as_ref().label),
        };
        vec![
            (date, Cell::Written(|row| row.as_ref().moment.to_string())),
            (text, Cell::Text(|row| &row.as_ref().text)),
            (source, Cell::Text(|row| &row.as_ref().source)),
            (extra, last),
        ]
    }
}

impl Files {
    /// News comes without its summaries, which [`articles`](Self::articles) has.
    pub fn text(&self, kind: TextTable) -> Result<ByTicker<TextRow>, DataError> {
        self.decode(kind.file(), |table| table.group_by(kind.columns()[0], kind.rows(table)?))
    }

    pub fn set_text(&mut self, kind: TextTable, rows: &ByTicker<TextRow>) -> Result<(), DataError> {
        self.encode(kind.file(), kind.columns()[0], rows, &kind.cells())
    }

    pub fn articles(&self) -> Result<ByTicker<Article>, DataError> {
        self.decode(TextTable::News.file(), |table| {
            let rows = TextTable::News
                .rows(table)?
                .zip(table.optional("summary", |text| Ok(text.to_owned()))?);
            table.group_by(
                "ticker",
                rows.map(|(row, summary)| Article { row, summary: summary.unwrap_or_default() }),
            )
        })
    }

    pub fn set_articles(&mut self, articles: &ByTicker<Article>) -> Result<(), DataError> {
        let mut columns = TextTable::News.cells::<Article>();
        if articles.values().flatten().any(|article| !article.summary.is_empty()) {
            columns.push(("summary", Cell::Text(|article| &article.summary)));
        }
        self.encode(TextTable::News.file(), "ticker", articles, &columns)
    }
}
