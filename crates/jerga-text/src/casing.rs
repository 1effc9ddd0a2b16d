//! How a word or a character is capitalised.

use crate::chars::{is_digit, is_punctuation};

/// The three capitalisation classes of Wang, Cho and Kiela (2018).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Capitals {
    /// Does not start with a capital.
    None,
    /// Starts with a capital and has a small letter.
    Initial,
    /// Has capitals and no small letter.
    All,
}

impl Capitals {
    /// How many classes there are.
    pub const COUNT: usize = 3;

    /// The class of `word`.
    pub fn of(word: &str) -> Self {
        if word.chars().any(char::is_uppercase) && !word.chars().any(char::is_lowercase) {
            Self::All
        } else if word.starts_with(char::is_uppercase) {
            Self::Initial
        } else {
            Self::None
        }
    }
}

/// The five word classes of Falkner, Dolce, von Däniken and Cieliebak (2017).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WordCase {
    /// Capitals and no small letter.
    Upper,
    /// A first capital, small letters, and no other capital.
    Initial,
    /// Small letters and no capital.
    Lower,
    /// Any other mixture of the two.
    Mixed,
    /// No letter that has a case.
    Other,
}

impl WordCase {
    /// How many classes there are.
    pub const COUNT: usize = 5;

    /// The class of `word`.
    pub fn of(word: &str) -> Self {
        match (word.chars().filter(|c| c.is_uppercase()).count(), word.contains(char::is_lowercase)) {
            (0, false) => Self::Other,
            (0, true) => Self::Lower,
            (_, false) => Self::Upper,
            (1, true) if word.starts_with(char::is_uppercase) => Self::Initial,
            _ => Self::Mixed,
        }
    }
}

/// The five character classes of the same paper.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum CharCase {
    Upper,
    Lower,
    Punctuation,
    Numeric,
    Other,
}

impl CharCase {
    /// How many classes there are.
    pub const COUNT: usize = 5;

    /// The class of `c`.
    pub fn of(c: char) -> Self {
        match c {
            _ if c.is_uppercase() => Self::Upper,
            _ if c.is_lowercase() => Self::Lower,
            _ if is_punctuation(c) => Self::Punctuation,
            _ if is_digit(c) => Self::Numeric,
            _ => Self::Other,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Capitals::{self, All, Initial, None};
    use super::{CharCase, WordCase};

    #[test]
    fn classes() {
        let words = ["lima", "iPhone", "ليما", "42", "Ávila", "McCoy", "EE.UU.", "U2"];
        assert_eq!(words.map(Capitals::of), [None, None, None, None, Initial, Initial, All, All]);
        assert_eq!(words.map(|word| WordCase::of(word) as u8), [2, 3, 4, 4, 1, 3, 0, 0]);
        assert_eq!(['É', 'ñ', '¿', '٣', 'ل', '😂'].map(|c| CharCase::of(c) as u8), [0, 1, 2, 3, 4, 4]);
    }
}
