//! Tells which field a name stands for.

mod fields;

use std::collections::HashMap;

use deunicode::deunicode;

pub(crate) use self::fields::Field;
use self::fields::{Entry, fields, of_decisions};
use crate::error::{ImportError, quoted};
use crate::options::{Options, Table};

/// The names that one import knows: the usual ones for its table, and those that its user gives.
#[derive(Debug)]
pub(crate) struct Vocabulary {
    pub table: Table,
    /// Each field, with its own name.
    pub fields: Vec<(Field, &'static str)>,
    /// The column that the user gave for a field.
    pub mapped: HashMap<Field, String>,
    /// That of `--ticker`.
    pub ticker: Option<String>,
    main_fields: &'static [Field],
    ranks: HashMap<String, Vec<(Field, usize)>>,
}

impl Vocabulary {
    fn of(table: Table, entries: &[Entry], main_fields: &'static [Field]) -> Self {
        let names = entries.iter().flat_map(|(field, _, lists)| {
            lists.iter().flat_map(|list| list.split(", ")).map(|name| (*field, name))
        });
        let mut ranks: HashMap<_, Vec<_>> = HashMap::new();
        for (rank, (field, name)) in names.enumerate() {
            ranks.entry(simplified(name)).or_default().push((field, rank));
        }
        let fields = entries.iter().map(|(field, name, _)| (*field, *name)).collect();
        Self { table, fields, mapped: HashMap::new(), ticker: None, main_fields, ranks }
    }

    /// A file of decisions is laid out as one of prices is, long or wide, with a weight for the close.
    pub fn of_decisions() -> Self {
        let (entries, main_fields) = of_decisions();
        Self::of(Table::Prices, &entries, main_fields)
    }

    pub fn usual_for(table: Table) -> Self {
        let (entries, main_fields) = fields(table);
        Self::of(table, &entries, main_fields)
    }

    pub fn new(table: Table, options: &Options) -> Result<Self, ImportError> {
        let mut words = Self { ticker: options.ticker.clone(), ..Self::usual_for(table) };
        for (left, right) in &options.map {
            let own = |name: &str| {
                words.fields.iter().find(|(_, own)| *own == name).map(|(field, _)| *field)
            };
            let usual = || Some((words.usual(left).first()?.0, right));
            // COLUMN=FIELD is taken too, where it can mean nothing else.
            let pair = own(left).zip(Some(right)).or(own(right).zip(Some(left))).or_else(usual);
            let (field, column) = pair.ok_or_else(|| {
                let known: Vec<_> = words.fields.iter().map(|(_, name)| *name).collect();
                let (left, table) = (quoted(left), table.as_str());
                ImportError::Refused(format!(
                    "--map: {left} is no field of {table}, which has {}",
                    known.join(", ")
                ))
            })?;
            words.mapped.insert(field, column.clone());
        }
        Ok(words)
    }

    /// A row needs a date, and one of these.
    pub fn main_fields(&self) -> &'static [Field] {
        self.main_fields
    }

    pub fn own_name(&self, field: Field) -> &'static str {
        self.fields.iter().find(|(other, _)| *other == field).map_or("", |(_, name)| name)
    }

    /// The fields that a column of this name usually holds, each with a rank: the lower, the likelier.
    pub fn usual(&self, name: &str) -> &[(Field, usize)] {
        let ranks = (name.len() <= 200).then(|| self.ranks.get(&simplified(name))).flatten();
        ranks.map_or(&[], Vec::as_slice)
    }

    /// That rank, if a column of this name usually holds `field`.
    pub fn rank(&self, name: &str, field: Field) -> Option<usize> {
        self.usual(name).iter().find(|(usual, _)| *usual == field).map(|(_, rank)| *rank)
    }

    /// The usual fields, but as `--map` changes them.
    pub fn meanings<'a>(&'a self, name: &'a str) -> impl Iterator<Item = Field> + 'a {
        let usual = self.usual(name).iter().map(|(field, _)| *field);
        let given = self.mapped.iter().filter(move |(_, column)| is_same(column, name));
        usual.filter(|field| !self.mapped.contains_key(field)).chain(given.map(|(field, _)| *field))
    }

    pub fn names(&self, name: &str, field: Field) -> bool {
        self.meanings(name).any(|other| other == field)
    }

    pub fn names_a_main_field(&self, name: &str) -> bool {
        self.meanings(name).any(|field| self.main_fields.contains(&field))
    }

    pub fn is_chosen_ticker(&self, name: &str) -> bool {
        self.ticker.as_ref().is_some_and(|ticker| is_same(ticker, name.trim_start_matches('$')))
    }
}

/// Whatever the case. No name is the same as an empty one.
pub(crate) fn is_same(name: &str, other: &str) -> bool {
    !name.is_empty() && name.to_lowercase() == other.to_lowercase()
}

/// Whether `name`, simplified, is in a list that has spaces between its names.
pub(crate) fn is_one_of(name: &str, list: &str) -> bool {
    let name = simplified(name);
    list.split_whitespace().any(|known| known == name)
}

/// Whether a column of prices is said to be adjusted.
pub(crate) fn is_adjusted(name: &str) -> bool {
    let name = name.to_lowercase();
    ["adj", "ajust", "bereinigt", "复权", "調整"].iter().any(|part| name.contains(part))
        && !["unadj", "unbereinigt", "不复权"].iter().any(|part| name.contains(part))
}

/// In lower-case ASCII letters, without a number in front or a unit behind: `4. Clôture (€)` is `cloture`.
pub(crate) fn simplified(name: &str) -> String {
    let name = name.split(['(', '[']).next().unwrap_or_default();
    let mut name = deunicode(&name.replace(['€', '£', '¥'], "")).to_ascii_lowercase();
    if let Some((_, rest)) =
        name.split_once(". ").filter(|(number, _)| number.parse::<u8>().is_ok())
    {
        name = rest.to_owned();
    }
    // A change in percent is not the thing itself.
    name.retain(|c| c.is_ascii_alphanumeric() || c == '%');
    name
}
