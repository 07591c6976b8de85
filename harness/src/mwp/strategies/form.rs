//! Text put together from the pieces of a grammar, each of which is right or wrong by construction.

use std::collections::BTreeSet;

use proptest::prelude::*;
use wirefault_core::generation::json::shrink::each_changed;
use wirefault_core::generation::json::strategies::matching;
use wirefault_core::generation::{EachInTurn, Generated};

/// One place in the grammar. A piece is right or wrong whatever stands in the other positions.
pub(super) struct Position {
    pub plain: &'static str,
    /// Each is a label, and a pattern for the text.
    pub right: &'static [(&'static str, &'static str)],
    pub wrong: &'static [(&'static str, &'static str)],
}

#[derive(Clone, Debug, PartialEq)]
struct Piece {
    text: String,
    /// Empty for the plain text.
    label: &'static str,
    is_wrong: bool,
    plain: &'static str,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Form(Vec<Piece>);

impl Piece {
    fn plain(plain: &'static str) -> Self {
        Self { text: plain.into(), label: "", is_wrong: false, plain }
    }
}

impl Form {
    pub fn text(&self) -> String {
        self.0.iter().map(|piece| piece.text.as_str()).collect()
    }

    pub fn is_valid(&self) -> bool {
        self.0.iter().all(|piece| !piece.is_wrong)
    }
}

impl Generated for Form {
    fn traits(&self) -> BTreeSet<String> {
        let labels = self.0.iter().map(|piece| piece.label).filter(|label| !label.is_empty());
        labels.chain((!self.is_valid()).then_some("malformed")).map(String::from).collect()
    }

    fn simpler(&self) -> Vec<Self> {
        // A target that takes this checks nothing, which is one cause and not one for each position.
        let nonsense = Self(vec![Piece { is_wrong: true, ..Piece::plain("a") }]);
        let plainer = |piece: &Piece| match piece.label {
            "" => Vec::new(),
            _ => vec![Piece::plain(piece.plain)],
        };
        let nonsense = (!self.is_valid()).then_some(nonsense);
        nonsense.into_iter().chain(each_changed(&self.0, plainer).map(Self)).collect()
    }
}

pub(super) fn count_pieces(grammars: &[&[Position]]) -> usize {
    grammars
        .iter()
        .copied()
        .flatten()
        .map(|position| position.right.len() + position.wrong.len())
        .sum()
}

/// Each labelled piece of each grammar in turn. The other positions are plain or right.
pub(super) fn any(grammars: &[&[Position]]) -> impl Strategy<Value = Form> + use<> {
    let piece = |plain, &(label, pattern): &(&'static str, &str), is_wrong| {
        matching(pattern).prop_map(move |text| Piece { text, label, is_wrong, plain }).boxed()
    };
    let mut strategies = Vec::new();
    for positions in grammars {
        let background = |position: &Position| {
            let right =
                position.right.iter().map(|choice| (1, piece(position.plain, choice, false)));
            let plain =
                (2 * position.right.len() as u32 + 1, Just(Piece::plain(position.plain)).boxed());
            proptest::strategy::Union::new_weighted([plain].into_iter().chain(right).collect())
                .boxed()
        };
        let backgrounds: Vec<_> = positions.iter().map(background).collect();
        for (index, position) in positions.iter().enumerate() {
            for (choices, is_wrong) in [(position.right, false), (position.wrong, true)] {
                for choice in choices {
                    let mut pieces = backgrounds.clone();
                    pieces[index] = piece(position.plain, choice, is_wrong);
                    strategies.push(pieces.prop_map(Form));
                }
            }
        }
    }
    EachInTurn::new(strategies)
}
