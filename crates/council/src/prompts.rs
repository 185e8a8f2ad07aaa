//! Prompts: Markdown files with YAML front matter and `{{ placeholders }}`.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use minijinja::{Environment, UndefinedBehavior};
use stocker_llm::sha256;
use stocker_net::SetupError;
use stocker_schema::auction::AuctionObservation;
use stocker_schema::portfolio::{PortfolioObservation, StockVote};
use stocker_schema::{MarketObservation, MarketView, Specialist, SpecialistVote};

use crate::allocation;
use crate::answer_form::AnswerForm;
use crate::error::CouncilError;
use crate::evidence::{self, Placeholders};
use crate::probe::Candidates;
use crate::prompt_file::{FrontMatter, PromptFile, read_folder, refusal};
use crate::question::{Question, Role, vote_schema};
use crate::quoting;

/// The system message that the specialists share.
const SHARED: &str = "specialist";

macro_rules! built_in {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../prompts/", $name, ".md")))),*] };
}

const BUILT_IN: [(&str, &str); 12] = built_in!(
    "specialist",
    "chart_pattern",
    "seasonal_trend",
    "indicator",
    "news",
    "forum_sentiment",
    "peer_commodity",
    "geopolitics",
    "moderator",
    "portfolio_moderator",
    "auction_trader",
    "probe"
);

#[derive(Debug)]
pub struct Prompts {
    templates: Environment<'static>,
    front_matter: BTreeMap<&'static str, FrontMatter>,
    hashes: BTreeMap<String, String>,
    /// These are kept apart, or their coming would have made every stored run of the stock game another run.
    portfolio_hash: String,
    auction_hash: String,
}

impl Prompts {
    /// The built-in prompts, each changed by the file of its name in `folder` if there is one.
    pub fn load(folder: Option<&Path>) -> Result<Self, SetupError> {
        let read = |folder| read_folder(folder, &BUILT_IN.map(|(name, _)| name));
        let users = folder.map(read).transpose()?.unwrap_or_default();
        let mut templates = Environment::new();
        templates.set_undefined_behavior(UndefinedBehavior::Strict);
        let mut prompts = Self {
            templates,
            front_matter: BTreeMap::new(),
            hashes: BTreeMap::new(),
            portfolio_hash: String::new(),
            auction_hash: String::new(),
        };
        for (name, built_in) in BUILT_IN {
            let is_specialist =
                Specialist::ALL.iter().any(|specialist| specialist.as_str() == name);
            let shared = users.get(SHARED).filter(|_| is_specialist);
            let added = prompts.add(name, built_in, shared, users.get(name));
            added.map_err(|problem| refusal(format!("{name}.md"), problem))?;
        }
        prompts.portfolio_hash = prompts.hashes.remove(allocation::PROMPT).unwrap_or_default();
        prompts.auction_hash = prompts.hashes.remove(quoting::PROMPT).unwrap_or_default();
        Ok(prompts)
    }

    /// The SHA-256 of each prompt file of the stock game.
    pub fn hashes(&self) -> &BTreeMap<String, String> {
        &self.hashes
    }

    /// The same, with the portfolio's moderator in the place of the stock game's.
    pub(crate) fn portfolio_hashes(&self) -> BTreeMap<String, String> {
        let mut hashes = self.hashes.clone();
        hashes.remove(Role::Moderator.as_str());
        hashes.insert(allocation::PROMPT.to_owned(), self.portfolio_hash.clone());
        hashes
    }

    /// Of the one prompt that an auction uses.
    pub(crate) fn auction_hashes(&self) -> BTreeMap<String, String> {
        BTreeMap::from([(quoting::PROMPT.to_owned(), self.auction_hash.clone())])
    }

    /// The specialists' questions, in vote order. Only `chart_pattern` is shown the chart.
    pub fn for_specialists(
        &self,
        market: &MarketView,
        chart: Option<&[u8]>,
    ) -> Result<Vec<Question>, CouncilError> {
        let values = evidence::for_specialists(market);
        let system = self.render(SHARED, &values)?;
        let question = |name| {
            let question = self.question(Role::Specialist(name), &values, vote_schema())?;
            Ok(Question {
                system: question.system.or_else(|| Some(system.clone())),
                png: chart.filter(|_| name == Specialist::ChartPattern).map(Arc::from),
                ..question
            })
        };
        Specialist::ALL.into_iter().map(question).collect()
    }

    /// How the moderator is asked to answer.
    pub fn answer_form(&self) -> AnswerForm {
        let settings = self.front_matter.get(Role::Moderator.as_str());
        settings.and_then(|settings| settings.answer).unwrap_or_default()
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
        let question = self.question_from(allocation::PROMPT, Role::Moderator, &values, schema)?;
        let mandates = &values["mandates"];
        if !question.system.iter().chain([&question.user]).any(|text| text.contains(mandates)) {
            let problem = "does not show the client's mandates; add {{ mandates }} to it";
            return Err(CouncilError::Prompt(format!("{}.md {problem}", allocation::PROMPT)));
        }
        let for_stocks =
            allocation::TOKENS_OF_A_STOCK.saturating_mul(observation.assets.len() as u32);
        Ok(Question { max_tokens: question.max_tokens.saturating_add(for_stocks), ..question })
    }

    pub fn for_auction_trader(&self, seen: &AuctionObservation) -> Result<Question, CouncilError> {
        self.question_from(
            quoting::PROMPT,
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
        let user = self.render(prompt, values)?;
        if user.trim().is_empty() {
            return Err(CouncilError::Prompt(format!("{prompt}.md gives an empty message")));
        }
        let FrontMatter { system, max_tokens, temperature, .. } =
            self.front_matter.get(prompt).cloned().unwrap_or_default();
        let system = system.map(|_| self.render(&system_of(prompt), values)).transpose()?;
        Ok(Question { role, system, user, png: None, max_tokens, temperature, schema })
    }

    fn render(&self, name: &str, values: &Placeholders) -> Result<String, CouncilError> {
        let text = self.templates.get_template(name).and_then(|template| template.render(values));
        text.map_err(|error| CouncilError::Prompt(error.to_string()))
    }

    /// A user's file without text changes only settings. Its own outrank those of the `shared` file.
    fn add(
        &mut self,
        name: &'static str,
        built_in: &str,
        shared: Option<&PromptFile>,
        users: Option<&PromptFile>,
    ) -> Result<(), Box<dyn std::error::Error>> {
        let built_in = PromptFile::parse(built_in)?;
        let replacement = users.filter(|file| !file.body.is_empty());
        let kept = replacement.is_none().then_some(&built_in);
        let front_matter = FrontMatter::of([kept, shared, users].into_iter().flatten())?;
        match users.filter(|file| file.sets_the_answer()) {
            Some(_) if name != Role::Moderator.as_str() => {
                return Err("only moderator.md takes the key answer".into());
            }
            Some(_) if kept.is_some() && front_matter.answer != Some(AnswerForm::Order) => {
                return Err(
                    "the built-in text asks for an order, so this answer needs a text".into()
                );
            }
            _ => {}
        }
        self.add_template(name, name.to_owned(), &replacement.unwrap_or(&built_in).body)?;
        match &front_matter.system {
            Some(_) if name == SHARED => {
                return Err("its text is the system message, so it takes no key system".into());
            }
            Some(system) => self.add_template(name, system_of(name), system)?,
            None => {}
        }
        self.front_matter.insert(name, front_matter);
        let texts: String = [kept, users].into_iter().flatten().map(|file| &*file.text).collect();
        self.hashes.insert(name.to_owned(), sha256(texts.as_bytes()));
        Ok(())
    }

    /// Adds a text of the prompt `prompt`, and tries it on that prompt's placeholders.
    fn add_template(
        &mut self,
        prompt: &str,
        name: String,
        text: &str,
    ) -> Result<(), Box<dyn std::error::Error>> {
        // The templates would drop a last line end, which a system message may have.
        self.templates.add_template_owned(name.clone(), format!("{text}\n"))?;
        let sample = if prompt == Role::Moderator.as_str() {
            evidence::for_moderator(&[], &MarketObservation::default())
        } else if prompt == allocation::PROMPT {
            allocation::placeholders(&[], &PortfolioObservation::default())
        } else if prompt == quoting::PROMPT {
            quoting::placeholders(&AuctionObservation::default())
        } else if prompt == Role::Probe.as_str() {
            evidence::for_probe(&MarketView::default(), &Candidates::default())
        } else {
            evidence::for_specialists(&MarketView::default())
        };
        let template = self.templates.get_template(&name)?;
        let used = template.undeclared_variables(false);
        if let Some(unknown) = used.iter().filter(|used| !sample.contains_key(used.as_str())).min()
        {
            let known = sample.into_keys().collect::<Vec<_>>().join(", ");
            return Err(
                format!("unknown placeholder {unknown}; this prompt may use {known}").into()
            );
        }
        template.render(&sample)?;
        Ok(())
    }
}

/// The name of the template of a prompt's own system message.
fn system_of(prompt: &str) -> String {
    format!("{prompt}'s system")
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
