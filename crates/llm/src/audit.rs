//! Some servers drop an image or cut a prompt, and still answer 200. `usage.prompt_tokens` shows it.

use parking_lot::Mutex;

use crate::request::{Omission, Prompt};

/// Under half of what the most frugal vision models spend on an image.
const LEAST_IMAGE_TOKENS: f64 = 30.0;

#[derive(Clone, Copy, Debug, Default)]
struct Count {
    reported: f64,
    estimated: f64,
}

#[derive(Debug, Default)]
struct Counts {
    /// Summed over the prompts without an image, to learn this model's tokeniser.
    text: Count,
    last_image: Option<Count>,
}

/// The counts of one model's prompts.
#[derive(Debug, Default)]
pub struct Audit(Mutex<Counts>);

impl Audit {
    /// What the counts so far, with this one, suggest that the server has left out.
    pub(crate) fn suspect(
        &self,
        prompt: &Prompt,
        sent_image: bool,
        prompt_tokens: u64,
    ) -> Option<Omission> {
        if prompt_tokens == 0 {
            return None;
        }
        let estimated = prompt.texts().map(estimate).sum();
        let count = Count { reported: prompt_tokens as f64, estimated };
        // A cut prompt's count says nothing of the tokeniser or of an image.
        if looks_cut(prompt_tokens, estimated) {
            return Some(Omission::PartOfPrompt);
        }
        let mut counts = self.0.lock();
        if sent_image {
            counts.last_image = Some(count);
        } else {
            counts.text.reported += count.reported;
            counts.text.estimated += count.estimated;
        }
        counts.image_was_dropped().then_some(Omission::UnseenImage)
    }
}

impl Counts {
    fn image_was_dropped(&self) -> bool {
        let Some(image) = self.last_image.filter(|_| self.text.estimated > 0.0) else {
            return false;
        };
        let text_alone = image.estimated * self.text.reported / self.text.estimated;
        image.reported < text_alone + LEAST_IMAGE_TOKENS
    }
}

/// Far fewer tokens than the text has, or just a context window's worth of a text that is as long.
fn looks_cut(reported: u64, estimated: f64) -> bool {
    let fills_a_window = reported >= 256 && reported.is_multiple_of(256);
    reported as f64 <= estimated * if fills_a_window { 1.0 } else { 0.5 }
}

/// A low guess at the tokens in `text`: one for each word, digit and mark.
fn estimate(text: &str) -> f64 {
    let words = text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).count();
    (words + text.chars().filter(|c| c.is_ascii_digit() || c.is_ascii_punctuation()).count()) as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prompt_is_cut_if_far_too_short_or_just_a_window() {
        assert!(looks_cut(100, 400.0));
        assert!(looks_cut(1024, 1100.0));
        assert!(!looks_cut(1023, 1100.0), "a frugal tokeniser");
        assert!(!looks_cut(512, 450.0), "a round count by chance");
    }

    #[test]
    fn an_image_must_cost_more_than_its_text_would() {
        let text = Count { reported: 1200.0, estimated: 1000.0 };
        let dropped = |reported| {
            Counts { text, last_image: Some(Count { reported, estimated: 300.0 }) }
                .image_was_dropped()
        };
        assert!(dropped(365.0));
        assert!(!dropped(360.0 + 64.0));
    }
}
