//! How a word is capitalised.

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

#[cfg(test)]
mod tests {
    use super::Capitals::{self, All, Initial, None};

    #[test]
    fn classes() {
        let words = ["lima", "iPhone", "ليما", "42", "Ávila", "McCoy", "EE.UU.", "U2"];
        assert_eq!(words.map(Capitals::of), [None, None, None, None, Initial, Initial, All, All]);
    }
}
