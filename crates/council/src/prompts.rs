//! The question that each member of a council is asked, filled in from its prompt.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use stocker_net::SetupError;
use stocker_schema::auction::AuctionObservation;
use stocker_schema::portfolio::{PortfolioObservation, StockVote};
use stocker_schema::{MarketObservation, MarketView, Specialist, SpecialistVote};

use crate::account::Balance;
use crate::answer_form::AnswerForm;
use crate::config::{CouncilConfig, Procedure};
use crate::error::CouncilError;
use crate::evidence::{self, Placeholders};
use crate::memory::DecisionMemory;
use crate::probe::Candidates;
use crate::prompt_file::FrontMatter;
use crate::prompt_names::{AUCTION_TRADER, DEBATE, MEMORY, PORTFOLIO_MODERATOR, SHARED};
use crate::question::{Question, Role, vote_schema};
use crate::templates::{PromptText, Templates};
use crate::{allocation, debate, quoting, risk};

#[derive(Debug)]
pub struct Prompts {
    templates: Templates,
    pub(crate) procedure: Procedure,
    hashes: BTreeMap<String, String>,
}

impl Prompts {
    /// The built-in prompts, each changed by the file of its name in `folder` if there is one.
    pub fn load(folder: Option<&Path>) -> Result<Self, SetupError> {
        Self::of_council(folder, &CouncilConfig::default())
    }

    pub(crate) fn of_council(
        folder: Option<&Path>,
        config: &CouncilConfig,
    ) -> Result<Self, SetupError> {
        let (templates, procedure) = (Templates::load(folder, config)?, config.procedure.clone());
        let prompts = Self { templates, procedure, hashes: BTreeMap::new() };
        Ok(Self { hashes: prompts.hashes_with(Role::Moderator.as_str()), ..prompts })
    }

    /// The SHA-256 of each prompt file of the stock game.
    pub fn hashes(&self) -> &BTreeMap<String, String> {
        &self.hashes
    }

    /// The same, with the portfolio's moderator in the place of the stock game's.
    pub(crate) fn portfolio_hashes(&self) -> BTreeMap<String, String> {
        self.hashes_with(PORTFOLIO_MODERATOR)
    }

    /// Of the one prompt that an auction uses.
    pub(crate) fn auction_hashes(&self) -> BTreeMap<String, String> {
        self.hashes_of([AUCTION_TRADER])
    }

    /// Only those in use are listed, or each new prompt would make every stored run another run.
    fn hashes_with(&self, moderator: &'static str) -> BTreeMap<String, String> {
        let Procedure { seats, rounds, memory, has_risk_officer, .. } = &self.procedure;
        let switched = [
            (*rounds > 0, DEBATE),
            (*memory > 0, MEMORY),
            (*has_risk_officer, Role::RiskOfficer.as_str()),
        ];
        let switched = switched.into_iter().filter_map(|(is_on, name)| is_on.then_some(name));
        let always = [SHARED, moderator, Role::Probe.as_str()];
        self.hashes_of(seats.iter().map(|seat| seat.as_str()).chain(always).chain(switched))
    }

    fn hashes_of(&self, names: impl IntoIterator<Item = &'static str>) -> BTreeMap<String, String> {
        let hash = |name: &str| Some((name.to_owned(), self.templates.get(name)?.sha256.clone()));
        names.into_iter().filter_map(hash).collect()
    }

    pub(crate) fn texts(&self) -> BTreeMap<&'static str, &PromptText> {
        self.templates.all()
    }

    /// The specialists' questions, in vote order. By default only `chart_pattern` is shown the chart.
    pub fn for_specialists(
        &self,
        market: &MarketView,
        chart: Option<&[u8]>,
    ) -> Result<Vec<Question>, CouncilError> {
        Ok(self
            .for_seats(&self.procedure.seats, market, chart)?
            .into_iter()
            .map(|(_, one)| one)
            .collect())
    }

    pub(crate) fn for_seats(
        &self,
        seats: &[Specialist],
        market: &MarketView,
        chart: Option<&[u8]>,
    ) -> Result<Vec<(Specialist, Question)>, CouncilError> {
        let values = evidence::for_specialists(market);
        let shared = self.templates.render(SHARED, &values)?;
        let question = |seat: &Specialist| {
            let question = self.question(Role::Specialist(*seat), &values, vote_schema())?;
            let system = question.system.or_else(|| Some(shared.clone()));
            let png = chart.filter(|_| self.procedure.chart_readers.contains(seat)).map(Arc::from);
            Ok((*seat, Question { system, png, ..question }))
        };
        seats.iter().map(question).collect()
    }

    /// Each seat of `standing` is asked its own question again, with those votes after it.
    pub(crate) fn for_debate(
        &self,
        standing: &[SpecialistVote],
        round: usize,
        market: &MarketView,
        chart: Option<&[u8]>,
    ) -> Result<Vec<(Specialist, Question)>, CouncilError> {
        let seats: Vec<_> = standing.iter().map(|vote| vote.name).collect();
        let with_votes = |(seat, question)| {
            Ok((
                seat,
                self.followed_by(question, DEBATE, &debate::placeholders(seat, standing, round))?,
            ))
        };
        self.for_seats(&seats, market, chart)?.into_iter().map(with_votes).collect()
    }

    /// A moderator's question, with its last decisions after it if it has any.
    pub(crate) fn with_memory(
        &self,
        question: Question,
        memory: &DecisionMemory,
        now: Balance,
    ) -> Result<Question, CouncilError> {
        match memory.recall(now) {
            Some(values) => self.followed_by(question, MEMORY, &values),
            None => Ok(question),
        }
    }

    pub(crate) fn for_risk_officer(&self, values: &Placeholders) -> Result<Question, CouncilError> {
        self.question(Role::RiskOfficer, values, risk::schema())
    }

    fn followed_by(
        &self,
        question: Question,
        prompt: &str,
        values: &Placeholders,
    ) -> Result<Question, CouncilError> {
        let user = format!("{}\n\n{}", question.user, self.templates.render(prompt, values)?);
        Ok(Question { user, ..question })
    }

    /// How the moderator is asked to answer.
    pub fn answer_form(&self) -> AnswerForm {
        self.settings(Role::Moderator.as_str()).answer.unwrap_or_default()
    }

    pub fn for_moderator(
        &self,
        votes: &[SpecialistVote],
        observation: &MarketObservation,
    ) -> Result<Question, CouncilError> {
        let schema = self.answer_form().schema(observation);
        self.question(Role::Moderator, &evidence::for_moderator(votes, observation), schema)
    }

    pub fn for_portfolio_moderator(
        &self,
        votes: &[StockVote],
        observation: &PortfolioObservation,
    ) -> Result<Question, CouncilError> {
        let (values, schema) =
            (allocation::placeholders(votes, observation), allocation::schema(observation));
        let question = self.question_from(PORTFOLIO_MODERATOR, Role::Moderator, &values, schema)?;
        let mandates = &values["mandates"];
        if !question.system.iter().chain([&question.user]).any(|text| text.contains(mandates)) {
            let problem = "does not show the client's mandates; add {{ mandates }} to it";
            return Err(CouncilError::Prompt(format!("{PORTFOLIO_MODERATOR}.md {problem}")));
        }
        let for_stocks =
            allocation::TOKENS_OF_A_STOCK.saturating_mul(observation.assets.len() as u32);
        Ok(Question { max_tokens: question.max_tokens.saturating_add(for_stocks), ..question })
    }

    pub fn for_auction_trader(&self, seen: &AuctionObservation) -> Result<Question, CouncilError> {
        self.question_from(
            AUCTION_TRADER,
            Role::Moderator,
            &quoting::placeholders(seen),
            quoting::schema(seen),
        )
    }

    pub(crate) fn for_probe(
        &self,
        market: &MarketView,
        chart: Option<&[u8]>,
        candidates: &Candidates,
    ) -> Result<Question, CouncilError> {
        let question = self.question(
            Role::Probe,
            &evidence::for_probe(market, candidates),
            candidates.schema(),
        )?;
        Ok(Question { png: chart.map(Arc::from), ..question })
    }

    fn question(
        &self,
        role: Role,
        values: &Placeholders,
        schema: serde_json::Value,
    ) -> Result<Question, CouncilError> {
        self.question_from(role.as_str(), role, values, schema)
    }

    fn question_from(
        &self,
        prompt: &str,
        role: Role,
        values: &Placeholders,
        schema: serde_json::Value,
    ) -> Result<Question, CouncilError> {
        let user = self.templates.render(prompt, values)?;
        if user.trim().is_empty() {
            return Err(CouncilError::Prompt(format!("{prompt}.md gives an empty message")));
        }
        let FrontMatter { system, max_tokens, temperature, .. } = self.settings(prompt);
        let system = system.map(|_| self.templates.render_system(prompt, values)).transpose()?;
        Ok(Question { role, system, user, png: None, max_tokens, temperature, schema })
    }

    fn settings(&self, prompt: &str) -> FrontMatter {
        self.templates.get(prompt).map(|prompt| prompt.settings.clone()).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_files(files: &[(&str, &str)]) -> Result<Prompts, SetupError> {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in files {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        Prompts::load(Some(folder.path()))
    }

    fn with_file(name: &str, text: &str) -> Result<Prompts, SetupError> {
        with_files(&[(name, text)])
    }

    fn questions(prompts: &Prompts) -> Vec<Question> {
        let market = MarketView { ticker: "ACME".into(), ..MarketView::default() };
        let mut questions = prompts.for_specialists(&market, None).unwrap();
        questions.push(prompts.for_moderator(&[], &MarketObservation::default()).unwrap());
        questions
    }

    #[test]
    fn front_matter_alone_changes_settings_and_the_shared_file_sets_every_specialists() {
        let prompts = with_files(&[
            ("specialist.md", "---\nmax_tokens: 900\ntemperature: 1\n---\n"),
            ("news.md", "\n---\ntemperature: 0.5\n---"),
            ("._news.md", "what macOS keeps beside a file"),
        ]);
        let mut expected = questions(&Prompts::load(None).unwrap());
        for specialist in &mut expected[..7] {
            (specialist.max_tokens, specialist.temperature) = (900, Some(1.0));
        }
        expected[3].temperature = Some(0.5);
        assert_eq!(questions(&prompts.unwrap()), expected);
    }

    #[test]
    fn every_reply_has_room_for_a_rationale_of_figures() {
        // Many tokenizers spend a token on each digit.
        const TOKENS_OF_THE_REST: u64 = 50;
        let prompts = Prompts::load(None).unwrap();
        let mut asked = questions(&prompts);
        asked.push(prompts.for_portfolio_moderator(&[], &Default::default()).unwrap());
        asked.push(prompts.for_auction_trader(&Default::default()).unwrap());
        for Question { user, max_tokens, schema, .. } in asked {
            let rationale = schema["properties"]["rationale"]["maxLength"].as_u64().unwrap();
            assert!(u64::from(max_tokens) >= rationale + TOKENS_OF_THE_REST, "{user}");
        }
    }

    #[test]
    fn a_system_message_has_placeholders_too() {
        let prompts =
            with_file("news.md", "---\nsystem: |\n  On {{ ticker }}.\nmax_tokens: 9\n---\nWell?");
        assert_eq!(questions(&prompts.unwrap())[3].system.as_deref(), Some("On ACME.\n"));
    }

    #[test]
    fn no_empty_message_is_sent() {
        let prompts = with_file("news.md", "{% if ticker == 'x' %}Well?{% endif %}").unwrap();
        let error = prompts.for_specialists(&MarketView::default(), None).unwrap_err();
        assert!(error.to_string().contains("news.md gives an empty message"), "{error}");
    }

    #[test]
    fn a_file_replaces_its_own_prompt_and_values_are_not_templates() {
        let text =
            "\u{feff}---\r\nmax_tokens: 9\r\ntemperature: null\r\n---\r\nOn {{ ticker }}?\r\n";
        let market = MarketView { ticker: "{{ price }}".into(), ..MarketView::default() };
        let questions = with_file("news.md", text).unwrap().for_specialists(&market, None).unwrap();
        let Question { user, max_tokens, temperature, .. } = &questions[3];
        assert_eq!((user.as_str(), *max_tokens, *temperature), ("On \"{{ price }}\"?", 9, None));
        assert!(questions[2].user.starts_with("You read technical indicators"));
    }

    #[test]
    fn a_faulty_prompt_is_refused_at_the_start() {
        let cases = [
            ("news.md", "{{ cash }}", "unknown placeholder cash"),
            ("news.md", "{% if price == 'x' %}{{ typo }}{% endif %}", "unknown placeholder typo"),
            ("moderator.md", "{{ headlines }}", "unknown placeholder headlines"),
            ("news.md", "{{ ticker", "syntax error"),
            ("news.md", "---\nmax_tokens: 9\n---\ncash\n{{ cash }}", "sector, ticker (line 5)"),
            ("news.md", "---\n---\n\nx\n{% iff %}", "iff (line 5)"),
            ("debate.md", "{{ position }}", "unknown placeholder position"),
            ("memory.md", "---\nmax_tokens: 9\n---\nx", "it takes no settings"),
            ("news.md", "---\ntop_k: 3\n---\nx", "top_k"),
            ("news.md", "---\nmax_tokens: 3\nx", "no closing"),
            ("news.md", "---\nmax_tokens: 0\n---\nx", "max_tokens must be 1 or more"),
            ("news.md", "---\ntemperature: .nan\n---\nx", "temperature must be 0 or more"),
            ("news.md", "---\nsystem: '{{ typo }}'\n---\nx", "unknown placeholder typo"),
            ("specialist.md", "---\nsystem: y\n---\nx", "takes no key system"),
            ("news.md", "---\nanswer: weight\n---\nx", "only moderator.md takes the key answer"),
            ("moderator.md", "---\nanswer: weight\n---\n", "this answer needs a text"),
            ("moderator.md", "---\nanswer: shares\n---\nx", "`order`, `weight`, `in-or-out`"),
            ("news.md", " \n", "it is empty"),
            ("news.md.txt", "x", "must be named news.md"),
            ("News.MD", "x", "must be named news.md"),
            ("new.md", "x", "unknown name"),
            ("notes.txt", "x", "holds none of"),
        ];
        for (name, text, expected) in cases {
            let error = with_file(name, text).unwrap_err().to_string();
            assert!(error.contains(expected), "{error}");
        }
    }
}
