//! Cuts a sequence that is too long for a network into windows.

use std::ops::Range;

/// How much a network reads at once.
#[derive(Clone, Copy, Debug)]
pub struct WindowSize {
    /// The most items in a window.
    pub limit: usize,
    /// The items on each side of a window's core that are only context.
    pub margin: usize,
}

/// A stretch of a sequence. The cores of a sequence's windows tile it.
#[derive(Clone, Debug, PartialEq)]
pub struct Window {
    /// The items that the network reads.
    pub seen: Range<usize>,
    /// The items whose results are taken from this window.
    pub core: Range<usize>,
}

impl WindowSize {
    /// The windows of a sequence of `length` items, in order. An empty sequence has none.
    pub fn windows(self, length: usize) -> impl Iterator<Item = Window> {
        self.windows_around(length, &[])
    }

    /// The same, but a core ends early if it would otherwise cut one of `unbroken`, which are sorted and apart.
    pub fn windows_around(self, length: usize, unbroken: &[Range<usize>]) -> impl Iterator<Item = Window> {
        let core_size = if length <= self.limit { length } else { self.limit - 2 * self.margin };
        let mut start = 0;
        std::iter::from_fn(move || {
            let latest_end = length.min(start + core_size);
            let next = unbroken.get(unbroken.partition_point(|range| range.end <= latest_end));
            let cut = next.filter(|range| start < range.start && range.start < latest_end);
            let core = start..cut.map_or(latest_end, |range| range.start);
            let seen = core.start.saturating_sub(self.margin)..length.min(core.end + self.margin);
            start = core.end;
            (!core.is_empty()).then_some(Window { seen, core })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cores_tile_the_sequence_and_no_window_passes_the_limit() {
        for length in 0..40 {
            let windows: Vec<Window> = WindowSize { limit: 10, margin: 2 }.windows(length).collect();
            assert!(windows.iter().flat_map(|window| window.core.clone()).eq(0..length));
            assert!(windows.iter().all(|window| window.seen.len() <= 10));
            assert_eq!(windows.len() > 1, length > 10);
        }
    }

    #[test]
    fn a_range_is_cut_only_if_it_is_longer_than_a_core() {
        let windows = WindowSize { limit: 384, margin: 0 }.windows_around(900, &[380..390, 390..891]);
        assert!(windows.map(|window| window.core).eq([0..380, 380..390, 390..774, 774..900]));
    }
}
