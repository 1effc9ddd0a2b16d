//! What a tagger reads.

use std::ops::Range;

use jerga_corpus::Document;

use crate::Error;
use crate::error::Inner;

/// A text to tag, and its tokens if it has been split already.
#[derive(Clone, Copy, Debug)]
pub struct Post<'a>(pub(crate) jerga_infer::Post<'a>);

/// For jerga's own crates, which read documents.
impl<'a> From<&'a Document> for Post<'a> {
    fn from(document: &'a Document) -> Self {
        Self(document.into())
    }
}

impl<'a> Post<'a> {
    /// Raw text, which the tagger splits into tokens.
    pub fn new(text: &'a str) -> Self {
        Self(jerga_infer::Post { text, tokens: None })
    }

    /// A text with `tokens` of your own, as byte ranges. They must be in order, and none may be empty.
    ///
    /// ```
    /// let post = jerga::Post::with_tokens("vamos a #Miami", &[0..5, 6..7, 9..14])?;
    /// let found = jerga::Tagger::built_in().tag_posts(&[post]);
    /// assert_eq!(found[0][0].range(), 9..14);
    ///
    /// assert!(jerga::Post::with_tokens("ñu", &[0..1, 1..3]).is_err());
    /// # Ok::<(), jerga::Error>(())
    /// ```
    pub fn with_tokens(text: &'a str, tokens: &'a [Range<usize>]) -> Result<Self, Error> {
        let mut end = 0;
        for (number, token) in tokens.iter().enumerate() {
            match text.get(token.clone()).filter(|_| end <= token.start) {
                None => return Err(Error::new(Inner::MisplacedToken(number))),
                Some("") => return Err(Error::new(Inner::EmptyToken(number))),
                Some(_) => end = token.end,
            }
        }
        Ok(Self(jerga_infer::Post { text, tokens: Some(tokens) }))
    }

    /// The text.
    pub fn text(&self) -> &'a str {
        self.0.text
    }
}
