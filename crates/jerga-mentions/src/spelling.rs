//! What two spellings of one name have in common.

use jerga_text::names::{self, fold};
use jerga_text::unstretched;

/// Writers put these between a name's words or before them, or leave them out.
fn is_optional(c: char) -> bool {
    c.is_whitespace() || "_-.,'#@".contains(c)
}

/// Equal for spellings that differ only in case, accents, spacing or a sign.
pub(crate) fn key(name: &str) -> String {
    let folded = names::key(name);
    let key: String = folded.chars().filter(|&c| !is_optional(c)).collect();
    if key.is_empty() { folded } else { key }
}

/// The words of `name`, in lower case and without accents.
pub(crate) fn words(name: &str) -> Vec<String> {
    name.split(|c: char| c.is_whitespace() || c == '_')
        .map(key)
        .filter(|word| word.contains(char::is_alphanumeric))
        .collect()
}

/// The keys that `name` would have if its stretched letters stood once, or twice. There are none if it has no such letter.
pub(crate) fn unstretched_keys(name: &str) -> Vec<String> {
    let words: Vec<_> = name.split_whitespace().map(fold).collect();
    if words.iter().all(|word| unstretched(word, |_| 1).is_none()) {
        return Vec::new();
    }
    let shortened = |kept: usize| {
        key(&words
            .iter()
            .map(|word| unstretched(word, |_| kept).unwrap_or_else(|| word.to_string()))
            .collect::<Vec<_>>()
            .join(" "))
    };
    vec![shortened(1), shortened(2)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_leave_out_only_what_writers_differ_in() {
        assert_eq!(["López Obrador", "#LopezObrador", "LOPEZ_OBRADOR", "López-Obrador"].map(key), ["lopezobrador"; 4]);
        assert_eq!(["U.S.", "AT&amp;T", "Disney+", "..."].map(key), ["us", "at&t", "disney+", "..."]);
        assert_eq!(unstretched_keys("Lionel Messiiii"), ["lionelmessi", "lionelmessii"]);
        assert!(unstretched_keys("Rocky III").is_empty());
    }
}
