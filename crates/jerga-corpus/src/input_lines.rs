//! The lines of a table as they were read, so that they can be written again with tags added.

/// What a line was.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Header,
    /// The next token of the post.
    Token,
    /// A whole post.
    Post,
    Blank,
    /// A comment, a title or a row that is not a token.
    Other,
}

/// A run of a table's lines.
#[derive(Clone, Debug, Default)]
pub struct InputLines {
    pub(crate) lines: Vec<(Role, String)>,
    pub(crate) separator: char,
    /// Whether cells follow CSV's rules.
    pub(crate) quoted: bool,
    /// Whether a row is a post and not a token.
    pub(crate) posts: bool,
}
