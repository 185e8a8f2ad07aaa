//! `report.html`: what the pages of all runs share. Each has its own opening, and then tables.

pub(crate) mod axis;
pub(crate) mod section;

use minijinja::Environment;
use minijinja::value::Serde;
use serde::Serialize;
use serde_json::{Value, json};

use self::section::Section;
use crate::error::EvalError;
use crate::folder::RunFolder;

pub(crate) struct Page<'a, M> {
    pub title: &'a str,
    /// A template, and an object of its values.
    pub opening: (&'a str, Value),
    pub sections: &'a [Section],
    pub manifest: &'a M,
}

impl<M: Serialize> Page<'_, M> {
    pub fn write(self, folder: &RunFolder) -> Result<(), EvalError> {
        let (opening, mut values) = self.opening;
        values["title"] = json!(self.title);
        values["sections"] = json!(self.sections);
        values["manifest"] = json!(format!("{:#}", json!(self.manifest)));
        let template = [include_str!("head.html"), opening, include_str!("foot.html")].concat();
        // The name's ending turns on escaping, so that every name and message stays text.
        let html = Environment::new().render_named_str("report.html", &template, Serde(values));
        folder.write("report.html", html.map_err(EvalError::refused)?.as_bytes())
    }
}
