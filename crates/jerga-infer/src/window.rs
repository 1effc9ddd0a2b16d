//! The windows that a long post is tagged in, and joining their entities again.

use jerga_text::{Window, WindowSize};

use crate::decode::TokenSpan;

/// How many tokens a network reads at once.
pub const WINDOW: WindowSize = WindowSize { limit: 384, margin: 64 };

/// Adds to `kept` the entities that were `found` in `window` and touch its core. An entity that crosses into the next
/// core is seen whole by both windows, and the earlier window decides.
pub(crate) fn keep_core_entities(window: &Window, found: Vec<TokenSpan>, kept: &mut Vec<TokenSpan>) {
    for mut entity in found {
        entity.tokens = entity.tokens.start + window.seen.start..entity.tokens.end + window.seen.start;
        let in_core = entity.tokens.start < window.core.end && entity.tokens.end > window.core.start;
        if in_core && kept.last().is_none_or(|last| last.tokens.end <= entity.tokens.start) {
            kept.push(entity);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use super::*;

    #[test]
    fn every_entity_is_kept_once_wherever_the_cuts_fall() {
        for length in [0, 1, 384, 385, 1000] {
            let entity = |tokens| TokenSpan { tokens, label: "PER".parse().unwrap(), score: 1.0 };
            let all: Vec<_> = (0..length).step_by(7).map(|start| entity(start..length.min(start + 6))).collect();
            let mut kept = Vec::new();
            for window in WINDOW.windows(length) {
                let Range { start, end } = window.seen;
                let visible =
                    all.iter().map(|e| e.tokens.start.max(start)..e.tokens.end.min(end)).filter(|r| !r.is_empty());
                keep_core_entities(
                    &window,
                    visible.map(|r| entity(r.start - start..r.end - start)).collect(),
                    &mut kept,
                );
            }
            assert_eq!(kept, all);
        }
    }
}
