//! Sizes with a long tail, for the bugs that need a buffer to fill or an algorithm to change.

use proptest::prelude::*;

use crate::generation::EachInTurn;

const SMALLEST: usize = 8;

/// Each fourfold range from 8 to `usual_most` in turn, so that a short run leaves none to luck. One
/// size in eight is then made ten times as large.
pub fn long_tail(usual_most: usize) -> BoxedStrategy<usize> {
    let starts = std::iter::successors(Some(SMALLEST), |start| Some(start * 4));
    let starts = starts.take_while(|start| *start < usual_most);
    let ranges = EachInTurn::new(starts.map(|start| start..=usual_most.min(start * 4)));
    (ranges, prop::bool::weighted(0.125))
        .prop_map(|(size, is_rare)| if is_rare { size * 10 } else { size })
        .boxed()
}
