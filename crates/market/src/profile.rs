/// What a dataset says about a stock besides its prices.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profile {
    pub company: Option<String>,
    /// Other words that give the company away, such as old names and products. A mask hides them.
    pub aliases: Vec<String>,
    pub sector: Option<String>,
    /// Tickers of other stocks in the dataset.
    pub peers: Vec<String>,
    /// The ticker of a series in the dataset.
    pub commodity: Option<String>,
}
