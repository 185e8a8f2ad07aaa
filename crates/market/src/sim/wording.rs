//! Made-up names and sentences. Each table runs from the gloomiest mood to the brightest.

use super::noise::Noise;
use crate::fiction::code_letters;
use crate::profile::Profile;

/// `{name}` stands for the company, `{ticker}` for its ticker and `{topic}` for one of the topics.
pub struct Wording {
    pub sentences: [[&'static str; 5]; 5],
    pub topics: &'static [&'static str],
}

pub const HEADLINES: Wording = Wording {
    sentences: [
        [
            "{name} {topic} orders collapse as customers walk away",
            "Crisis deepens at {name}'s {topic} unit",
            "{name} faces fraud claims over {topic} accounts",
            "Demand plunges for {name}'s {topic} line",
            "Analysts call {name}'s {topic} launch a disaster",
        ],
        [
            "{name} misses its {topic} target",
            "{name} delays a {topic} project",
            "Broker downgrades {name} on {topic} pricing",
            "{name}'s {topic} business slows",
            "Suppliers voice concern about {name}'s {topic} plans",
        ],
        [
            "{name} names a new head of {topic}",
            "{name} to present its {topic} range at a trade fair",
            "{name} leaves its {topic} outlook unchanged",
            "{name} moves its {topic} team to a new office",
            "{name} sets a date for its {topic} review",
        ],
        [
            "{name} wins a {topic} contract",
            "{name} beats {topic} estimates",
            "Broker upgrades {name}, citing {topic} margins",
            "{name} reports solid {topic} bookings",
            "The outlook improves for {name}'s {topic} unit",
        ],
        [
            "{name} posts record {topic} sales",
            "Orders surge at {name}'s {topic} unit",
            "{name} unveils a {topic} breakthrough",
            "Profit soars on {name}'s {topic} line",
            "{name} delivers a blowout quarter in {topic}",
        ],
    ],
    topics: &[
        "export",
        "consumer",
        "industrial",
        "software",
        "services",
        "wholesale",
        "logistics",
        "research",
    ],
};

pub const POSTS: Wording = Wording {
    sentences: [
        [
            "{ticker} is doomed, {topic}",
            "Dumped all my {ticker} before the crash, {topic}",
            "{name} will be worthless by spring, {topic}",
            "Pure panic in {ticker} today, {topic}",
            "{name} is headed for bankruptcy, {topic}",
        ],
        [
            "A bit worried about {ticker}, {topic}",
            "{name} looks overvalued here, {topic}",
            "Leaning bearish on {ticker}, {topic}",
            "Selling some {ticker} this week, {topic}",
            "The {ticker} chart looks weak, {topic}",
        ],
        [
            "Just watching {ticker} for now, {topic}",
            "{name} could go either way, {topic}",
            "Kept my {ticker} position as it is, {topic}",
            "Still reading up on {name}, {topic}",
            "Quiet day for {ticker}, {topic}",
        ],
        [
            "Buying a little {ticker} here, {topic}",
            "{name} looks undervalued, {topic}",
            "Mildly bullish on {ticker}, {topic}",
            "The {ticker} setup looks promising, {topic}",
            "Feeling good about {name}, {topic}",
        ],
        [
            "{ticker} to the moon, {topic}",
            "{name} is unstoppable, {topic}",
            "All in on the {ticker} rocket, {topic}",
            "{ticker} is about to soar, {topic}",
            "Euphoric about {name}, {topic}",
        ],
    ],
    topics: &[
        "if you ask me",
        "for what it's worth",
        "just saying",
        "mark my words",
        "my two cents",
        "honestly",
    ],
};

pub const MACRO_EVENTS: Wording = Wording {
    sentences: [
        [
            "A credit crisis spreads through {topic}",
            "Economists declare a recession in {topic}",
            "Trade talks collapse, hitting {topic}",
            "Confidence plunges across {topic}",
            "Investment slumps in {topic}",
        ],
        [
            "Hiring slows in {topic}",
            "Tariff tensions build around {topic}",
            "The central bank warns about lending in {topic}",
            "Surveys point to weaker demand in {topic}",
            "Output slips in {topic}",
        ],
        [
            "The central bank holds rates and studies {topic}",
            "Ministers meet to discuss {topic}",
            "Output is flat in {topic}",
            "Parliament schedules a hearing on {topic}",
            "Figures for {topic} match forecasts",
        ],
        [
            "Hiring improves in {topic}",
            "The central bank turns supportive of {topic}",
            "Surveys are upbeat about {topic}",
            "Output rebounds in {topic}",
            "The treasury sees steady growth in {topic}",
        ],
        [
            "A trade breakthrough opens markets for {topic}",
            "Investment surges in {topic}",
            "Confidence hits a record in {topic}",
            "Economists see a boom in {topic}",
            "Exports soar in {topic}",
        ],
    ],
    topics: &[
        "manufacturing",
        "construction",
        "retail",
        "shipping",
        "the energy sector",
        "the northern provinces",
    ],
};

pub(super) const SECTORS: [&str; 5] = ["industrials", "tech", "health", "consumer", "materials"];

pub(super) struct Company {
    pub ticker: String,
    name: String,
    pub sector: &'static str,
}

impl Company {
    pub fn new(noise: &mut Noise) -> Self {
        let syllables: [&[&str]; 3] = [
            &[
                "Brel", "Drav", "Fyl", "Grov", "Keth", "Molv", "Prax", "Quen", "Thul", "Vesk",
                "Wyr", "Zorn",
            ],
            &["ab", "ed", "ig", "ob", "ul", "yr", "esh", "ond"],
            &["awick", "emoor", "idane", "oquist", "uvane", "ythe"],
        ];
        Self {
            ticker: format!("SIM-{}", code_letters(noise.bits().into(), 8)),
            name: syllables.map(|choices| noise.pick(choices)).concat(),
            sector: noise.pick(&SECTORS),
        }
    }

    pub fn profile(&self) -> Profile {
        let company = Some(format!("{} (simulated)", self.name));
        Profile { company, sector: Some(self.sector.to_owned()), ..Profile::default() }
    }
}

impl Wording {
    /// A sentence in `mood`, which runs from 0 to 4.
    pub(super) fn say(&self, mood: usize, company: &Company, noise: &mut Noise) -> String {
        let (sentence, topic) = (noise.pick(&self.sentences[mood]), noise.pick(self.topics));
        let mut text = String::with_capacity(96);
        for part in sentence.split(['{', '}']) {
            text.push_str(match part {
                "name" => &company.name,
                "ticker" => &company.ticker,
                "topic" => topic,
                words => words,
            });
        }
        text
    }
}
