//! Which variable's key goes to which host.

use stocker_net::{Secret, web_url};

const HUB_VARIABLE: &str = "HF_TOKEN";
/// The variables that may hold any host's key, and how their own company's keys begin.
const SHARED_VARIABLES: [(&str, &[&str]); 2] =
    [(HUB_VARIABLE, &["hf_"]), ("OPENAI_API_KEY", &["sk-proj-", "sk-svcacct-"])];

/// The domains of companies whose own tools read a variable of their own.
const OWN_VARIABLES: [(&str, &str); 16] = [
    ("anthropic.com", "ANTHROPIC_API_KEY"),
    ("azure.com", "AZURE_OPENAI_API_KEY"),
    ("cerebras.ai", "CEREBRAS_API_KEY"),
    ("deepseek.com", "DEEPSEEK_API_KEY"),
    ("fireworks.ai", "FIREWORKS_API_KEY"),
    ("googleapis.com", "GEMINI_API_KEY"),
    ("groq.com", "GROQ_API_KEY"),
    ("hf.space", HUB_VARIABLE),
    ("huggingface.cloud", HUB_VARIABLE),
    ("huggingface.co", HUB_VARIABLE),
    ("mistral.ai", "MISTRAL_API_KEY"),
    ("openai.com", "OPENAI_API_KEY"),
    ("openrouter.ai", "OPENROUTER_API_KEY"),
    ("together.ai", "TOGETHER_API_KEY"),
    ("together.xyz", "TOGETHER_API_KEY"),
    ("x.ai", "XAI_API_KEY"),
];

/// Every variable that a key may be read from.
pub fn key_variables() -> impl Iterator<Item = &'static str> {
    let (shared, own) =
        (SHARED_VARIABLES.map(|(name, _)| name), OWN_VARIABLES.map(|(_, name)| name));
    ["API_KEY"].into_iter().chain(shared).chain(own)
}

/// The variable from which the tools of the company at `base_url` read its key.
pub fn own_variable(base_url: &str) -> Option<&'static str> {
    let url = web_url(base_url)?;
    let host = format!(".{}", url.domain()?);
    let is_host = |domain: &str| host.trim_end_matches('.').ends_with(&format!(".{domain}"));
    OWN_VARIABLES.iter().find(|(domain, _)| is_host(domain)).map(|(_, name)| *name)
}

/// The key for `base_url`: `API_KEY`, else the host's own variable, else `HF_TOKEN`, else
/// `OPENAI_API_KEY`. People put any host's key in those two, but a key that is plainly the Hub's or
/// OpenAI's is never sent to another company.
pub fn choose_key(base_url: &str, variable: impl Fn(&str) -> Option<String>) -> Option<Secret> {
    let own = own_variable(base_url);
    let key = |name: &str| Secret::new(&variable(name)?);
    let shared = |(name, beginnings): (&str, &[&str])| {
        let is_foreign =
            |key: &Secret| beginnings.iter().any(|start| key.expose().starts_with(start));
        key(name).filter(|key| own.is_none() || !is_foreign(key))
    };
    key("API_KEY").or_else(|| key(own?)).or_else(|| SHARED_VARIABLES.into_iter().find_map(shared))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hub_token_goes_to_no_other_company() {
        let both = "HF_TOKEN=hf_1 OPENAI_API_KEY=sk";
        let cases = [
            ("https://api.openai.com/v1", both, Some("sk")),
            ("https://EU.api.OpenAI.com./v1", both, Some("sk")),
            ("https://api.openai.com/v1", "HF_TOKEN=other OPENAI_API_KEY=sk", Some("sk")),
            ("https://api.openai.com/v1", "API_KEY=mine OPENAI_API_KEY=sk", Some("mine")),
            ("https://api.openai.com/v1", "HF_TOKEN=hf_1", None),
            ("https://api.openai.com/v1", "HF_TOKEN=a-graders-key", Some("a-graders-key")),
            ("https://api.groq.com/openai/v1", "HF_TOKEN=hf_1 GROQ_API_KEY=gsk", Some("gsk")),
            ("https://api.groq.com/openai/v1", both, Some("sk")),
            ("https://api.groq.com/openai/v1", "HF_TOKEN=hf_1 OPENAI_API_KEY=sk-proj-1", None),
            ("https://router.huggingface.co/v1", both, Some("hf_1")),
            ("http://localhost:8000", both, Some("hf_1")),
            ("https://groq.com.example/v1", "GROQ_API_KEY=gsk", None),
            ("https://notgroq.com/groq.com", "GROQ_API_KEY=gsk", None),
        ];
        for (url, set, expected) in cases {
            let variable = |name: &str| {
                set.split(' ')
                    .find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
                    .map(String::from)
            };
            assert_eq!(
                choose_key(url, variable).as_ref().map(Secret::expose),
                expected,
                "{url} {set}"
            );
        }
    }
}
