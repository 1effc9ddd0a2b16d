//! What a tagger finds.

use std::ops::Range;

use jerga_corpus::Span;

/// A name in a text.
#[derive(Clone, Debug, PartialEq)]
pub struct Entity(pub(crate) Span);

impl Entity {
    /// Where the name is, in bytes: `&text[entity.range()]` is the name.
    /// From [`tag_tokens`](crate::Tagger::tag_tokens), it counts tokens instead.
    pub fn range(&self) -> Range<usize> {
        self.0.range()
    }

    /// The kind of name, such as `PER`.
    pub fn label(&self) -> &str {
        self.0.label()
    }

    /// The model's probability, from 0 to 1, of exactly this range with this label.
    pub fn score(&self) -> f32 {
        self.0.score().unwrap_or_default()
    }
}

/// For jerga's own crates, which write spans.
impl From<Entity> for Span {
    fn from(entity: Entity) -> Self {
        entity.0
    }
}
