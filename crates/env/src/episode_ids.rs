/// Names the episodes that are given no id.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct EpisodeIds {
    begun: u32,
    /// Without it, an episode is named by the count of those before it.
    pub make: Option<fn() -> String>,
}

impl EpisodeIds {
    /// The id of an episode that has just begun.
    pub fn next(&mut self, asked: Option<&str>) -> String {
        let count = self.begun;
        self.begun = count.wrapping_add(1);
        match (asked, self.make) {
            (Some(id), _) => id.to_owned(),
            (None, Some(make)) => make(),
            (None, None) => format!("{count:08x}"),
        }
    }
}
