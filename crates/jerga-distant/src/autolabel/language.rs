//! A language's stop words and Snowball stemmer.

use std::collections::HashSet;

use frostem::Stemmer;
use jerga_text::names;

/// What is known of the posts' languages. The default knows nothing.
#[derive(Default)]
pub struct Languages {
    stop_words: HashSet<String>,
    stemmer: Option<Stemmer>,
}

impl Languages {
    /// The stop words of each of the two-letter `codes`, and the stemmer of the first. Also gives
    /// what each of them lacks.
    pub fn new(codes: &[String]) -> (Self, Vec<String>) {
        let mut languages = Self::default();
        let mut lacking = Vec::new();
        for code in codes {
            let words = stop_words::lookup(code.to_lowercase());
            lacking.extend(words.is_none().then(|| format!("no stop words for {code}")));
            languages.stop_words.extend(words.unwrap_or_default().iter().map(|word| names::key(word)));
        }
        if let Some(code) = codes.first() {
            languages.stemmer = Stemmer::try_from_name(&code.to_lowercase()).ok();
            lacking.extend(languages.stemmer.is_none().then(|| format!("no stemmer for {code}")));
        }
        (languages, lacking)
    }

    pub(super) fn is_stop_word(&self, word: &str) -> bool {
        self.stop_words.contains(names::fold(word).trim_matches('\''))
    }

    /// The stems of those of `words` that say what a text is about. A hashtag counts as its word.
    pub(super) fn stems<'a>(&self, words: impl IntoIterator<Item = &'a str>) -> Vec<String> {
        let words = words.into_iter().map(|word| word.trim_start_matches('#'));
        let telling = words
            .filter(|word| word.starts_with(char::is_alphabetic) && !word.contains('/') && !self.is_stop_word(word));
        let stem = |word: String| self.stemmer.as_ref().map(|stemmer| stemmer.stem(&word).into_owned()).unwrap_or(word);
        telling.map(str::to_lowercase).map(stem).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stems_leave_out_stop_words_links_and_handles() {
        let (french, lacking) = Languages::new(&["fr".into(), "xx".into()]);
        assert_eq!(
            french.stems(names::words("Je mangeais l'été des #Pommes @ana https://t.co/a 12 !")),
            ["mang", "pomm"]
        );
        assert_eq!(lacking, ["no stop words for xx"]);
    }
}
