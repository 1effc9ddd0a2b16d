//! Turns a token into the form that a model sees.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::chars::{self, is_digit, is_invisible, is_mark, is_punctuation, is_word};
use crate::tokenize::is_url;

const TATWEEL: char = '\u{0640}';

/// Which kinds of token are replaced by the name of their kind.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Placeholders {
    /// Links become `[url]`.
    pub url: bool,
    /// Handles become `[user]`.
    pub user: bool,
    /// Hashtags become `[hash_tag]`, unless a digit follows the `#`.
    pub hash_tag: bool,
    /// Tokens of punctuation alone become `[punct]`.
    pub punct: bool,
    /// Integers and reals become `[num]`.
    pub num: bool,
    /// Two numbers around a colon become `[time]`.
    pub time: bool,
    /// Two numbers around a hyphen become `[date]`.
    pub date: bool,
    /// Tokens of emoji alone become `[emoji]`.
    pub emoji: bool,
}

/// The rules that give a token its form.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Normalizer {
    /// Removes punctuation that is stuck to either end of a word.
    pub strip_edge_punctuation: bool,
    /// Removes accents and Arabic vowel marks.
    pub strip_diacritics: bool,
    /// Removes the stroke that stretches Arabic words.
    pub strip_tatweel: bool,
    /// See [`Placeholders`].
    pub placeholders: Placeholders,
}

impl Normalizer {
    /// The form of `token`: composed (NFC), without invisible characters, and with this
    /// normaliser's rules applied. A rule that would leave nothing is passed over.
    pub fn normalize<'a>(&self, token: &'a str) -> Cow<'a, str> {
        if let Some(name) = self.placeholders.replace(token) {
            return name.into();
        }
        let mut form = self.clean(token);
        if self.strip_edge_punctuation {
            let core = form.trim_matches(is_punctuation);
            if !core.is_empty() && core.len() < form.len() {
                form = core.to_owned().into();
            }
        }
        if form != token
            && let Some(name) = self.placeholders.replace(&form)
        {
            return name.into();
        }
        form
    }

    /// Whether `token` becomes a placeholder.
    pub fn replaces(&self, token: &str) -> bool {
        self.placeholders.replace(token).is_some()
    }

    fn clean<'a>(&self, token: &'a str) -> Cow<'a, str> {
        if token.is_ascii() {
            return token.into();
        }
        let dropped =
            |c| is_invisible(c) || (self.strip_tatweel && c == TATWEEL) || (self.strip_diacritics && is_mark(c));
        let form: String = token.nfd().filter(|&c| !dropped(c)).nfc().collect();
        if form.is_empty() { token.into() } else { form.into() }
    }
}

impl Placeholders {
    fn replace(&self, token: &str) -> Option<&'static str> {
        let after = |marks: [char; 2]| token.strip_prefix(marks).and_then(|name| name.chars().next());
        let pair = |joint| token.split_once(joint).is_some_and(|(a, b)| is_number(a) && is_number(b));
        let (wanted, name) = if token.bytes().all(|byte| byte.is_ascii_alphabetic()) {
            return None;
        } else if is_url(token) {
            (self.url, "[url]")
        } else if is_emoji(token) {
            (self.emoji, "[emoji]")
        } else if after(['@', '＠']).is_some_and(is_word) {
            (self.user, "[user]")
        } else if after(['#', '＃']).is_some_and(|c| is_word(c) && !is_digit(c)) {
            (self.hash_tag, "[hash_tag]")
        } else if token.chars().all(is_punctuation) {
            (self.punct, "[punct]")
        } else if is_number(token.strip_prefix(['-', '+']).unwrap_or(token)) {
            (self.num, "[num]")
        } else if pair(':') {
            (self.time, "[time]")
        } else if pair('-') {
            (self.date, "[date]")
        } else {
            return None;
        };
        wanted.then_some(name)
    }
}

/// `token`, or a short stand-in if it is a link with a scheme or a run of emoji. The rest of those says nothing of names.
pub fn shortened(token: &str) -> &str {
    match chars::emoji(token) {
        Some(_) if is_emoji(token) => &token[..token.ceil_char_boundary(1)],
        _ if token.contains("://") && is_url(token) => "http",
        _ => token,
    }
}

fn is_number(text: &str) -> bool {
    text.split(['.', ',', '٫', '٬']).all(|group| !group.is_empty() && group.chars().all(is_digit))
}

fn is_emoji(mut text: &str) -> bool {
    while let Some(length) = chars::emoji(text) {
        text = &text[length..];
    }
    text.is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;

    type Switch = fn(&mut Placeholders) -> &mut bool;

    #[test]
    fn each_placeholder_has_its_own_switch() {
        let cases: [(Switch, &str, &[&str]); 8] = [
            (|p| &mut p.url, "[url]", &["https://t.co/x1", "www.rpp.pe", "pic.twitter.com/a"]),
            (|p| &mut p.user, "[user]", &["@ana_99", "＠ana"]),
            (|p| &mut p.hash_tag, "[hash_tag]", &["#Perú", "#مصر"]),
            (|p| &mut p.punct, "[punct]", &["¿", "...", "؟", "@", "#"]),
            (|p| &mut p.num, "[num]", &["7", "3.14", "1,000", "-2", "٢٠١٨"]),
            (|p| &mut p.time, "[time]", &["9:30"]),
            (|p| &mut p.date, "[date]", &["12-25"]),
            (|p| &mut p.emoji, "[emoji]", &["👍🏿", "😂😂", "🇵🇪", "#️⃣", "👩‍👩‍👧"]),
        ];
        for (switch, name, _) in cases {
            let mut normalizer = Normalizer::default();
            *switch(&mut normalizer.placeholders) = true;
            for (_, kind, tokens) in cases {
                for token in tokens {
                    assert_eq!(normalizer.normalize(token) == name, kind == name, "{token} as {name}");
                }
            }
            for token in ["#1", "3adyane", "Lima", ":D"] {
                assert_eq!(normalizer.normalize(token), token);
            }
        }
    }

    #[test]
    fn only_links_and_emoji_are_shortened() {
        let tokens = ["https://t.co/x1", "😂😂👍🏿", "Amazon.com", "a😂", "Lima"];
        assert_eq!(tokens.map(shortened), ["http", "😂", "Amazon.com", "a😂", "Lima"]);
    }

    #[test]
    fn forms_are_composed_and_visible() {
        let plain = Normalizer::default();
        assert_eq!(plain.normalize("Peru\u{301}"), "Perú");
        assert_eq!(plain.normalize("\u{200F}Li\u{AD}ma"), "Lima");
        assert_eq!(plain.normalize("\u{200D}"), "\u{200D}");
    }

    #[test]
    fn arabic_rules() {
        let arabic = Normalizer {
            strip_edge_punctuation: true,
            strip_diacritics: true,
            strip_tatweel: true,
            placeholders: Placeholders { num: true, hash_tag: true, ..Placeholders::default() },
        };
        let cases = [("«مِصـــر»،", "مصر"), ("؟؟", "؟؟"), ("(25)", "[num]"), ("#مصر", "[hash_tag]"), ("Perú", "Peru")];
        for (token, form) in cases {
            assert_eq!(arabic.normalize(token), form);
        }
        assert_eq!(Normalizer::default().normalize("«مِصـر»"), "«مِصـر»");
    }
}
