//! Random JSON values and spellings. They hold nothing that the specifications leave open, such as
//! noncharacters or nesting beyond 64.

use std::fmt::Debug;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::{NewTree, ValueTree};
use proptest::string::string_regex;
use proptest::test_runner::TestRunner;

use super::sizes::long_tail;
use crate::generation::EachInTurn;
use crate::json::spelling::{Escapes, Numbers, Order, Whitespace};
use crate::json::{Json, Members, Spelling, Text};

/// Characters that some writer escapes, drops or normalizes.
const TRICKY: &str = "\"\\/<>&'$%{}\u{7f}\u{80}\u{85}\u{9f}\u{a0}\u{ad}éß\u{130}\u{301}\u{200b}\u{200d}\
    \u{200f}\u{2028}\u{2029}\u{202e}\u{212a}\u{3000}\u{d7ff}\u{e000}\u{fb33}\u{feff}\u{fffd}";
const MOST_WRAPPERS: usize = 8;
/// With the frame and the Command around it, a value stays within 64 levels.
const DEEPEST: usize = 48;

/// `prop_oneof!` without its shrinking, for which that prepares every earlier alternative.
macro_rules! one_of {
    ($($weight:expr => $strategy:expr),* $(,)?) => {
        OneOf([$(vec![$strategy.boxed(); $weight]),*].concat())
    };
}

#[derive(Debug)]
struct OneOf<T>(Vec<BoxedStrategy<T>>);

impl<T: Clone + Debug> Strategy for OneOf<T> {
    type Tree = Just<T>;
    type Value = T;

    fn new_tree(&self, runner: &mut TestRunner) -> NewTree<Self> {
        let choice = (0..self.0.len()).new_tree(runner)?.current();
        Ok(Just(self.0[choice].new_tree(runner)?.current()))
    }
}

/// Text that matches `pattern`, which is compiled once.
pub fn matching(pattern: &str) -> BoxedStrategy<String> {
    string_regex(pattern).expect("our patterns are plain").boxed()
}

/// The strategies for values, over one alphabet.
#[derive(Clone)]
pub struct Values {
    /// Where the [`long_tail`] of a size usually ends.
    most: usize,
    character: BoxedStrategy<char>,
    text: BoxedStrategy<String>,
    scalar: BoxedStrategy<Json>,
}

impl Values {
    /// No character is below `lowest`.
    pub fn new(lowest: char, most: usize) -> Self {
        let between = |first: char, last: char| {
            let is_noncharacter =
                |code| code & 0xfffe == 0xfffe || (0xfdd0..=0xfdef).contains(&code);
            (u32::from(first)..=last.into()).prop_map(move |code| {
                char::from_u32(code).filter(|_| !is_noncharacter(code)).unwrap_or(first)
            })
        };
        let character = one_of![
            4 => between('a', 'c'),
            3 => between(' ', '~'),
            1 => between(lowest, '\u{1f}'),
            3 => select(TRICKY.chars().collect::<Vec<_>>()),
            1 => between('\u{80}', '\u{d7ff}'),
            1 => between('\u{e000}', '\u{ffff}'),
            2 => between('\u{10000}', char::MAX),
        ];
        let character = character.boxed();
        let text = vec(character.clone(), 0..6).prop_map(String::from_iter).boxed();
        let scalar = one_of![
            1 => select(vec![Json::Null, Json::Bool(true), Json::Bool(false)]),
            5 => number().prop_map(Json::Number),
            3 => text.clone().prop_map(|text| text.as_str().into()),
        ];
        Self { most, character, text, scalar: scalar.boxed() }
    }

    /// Any value in the data model of RFC 8785.
    pub fn any(&self) -> BoxedStrategy<Json> {
        let deeper = |inner: BoxedStrategy<Json>| {
            let array = vec(inner.clone(), 0..5).prop_map(Json::Array);
            let object = self.members(inner, 0..5).prop_map(Json::Object);
            one_of![2 => self.scalar.clone(), 1 => array, 2 => object].boxed()
        };
        let bushy = deeper(deeper(self.scalar.clone()));
        one_of![6 => deeper(bushy.clone()), 3 => self.around(bushy), 1 => self.large()].boxed()
    }

    /// A value that is large in one respect.
    fn large(&self) -> BoxedStrategy<Json> {
        let long_names = (self.long_text(), self.few_members());
        let long_names = long_names.prop_map(|(start, members)| {
            let lengthened = |name: Text| format!("{start}{}", name.as_str().unwrap_or_default());
            let members = members.into_iter().map(|(name, value)| (lengthened(name).into(), value));
            Json::Object(members.collect())
        });
        let digits = (long_tail(self.most / 16), 0..10u8, matching("[0-9]{1,20}"));
        let digits = digits.prop_map(|(size, digit, start)| {
            Json::Number(format!("1.{start}{}1", digit.to_string().repeat(size)))
        });
        let deep = (self.scalar.clone(), vec(any::<bool>(), MOST_WRAPPERS..=DEEPEST));
        let deep = deep.prop_map(|(inner, levels)| {
            let wrap = |inner, is_array| container(vec![("a".into(), inner)], is_array);
            levels.into_iter().fold(inner, wrap)
        });
        EachInTurn::new([
            self.many_members(self.most).prop_map(|members| container(members, true)).boxed(),
            self.many_members(self.most).prop_map(Json::Object).boxed(),
            self.long_text().prop_map(|text| text.as_str().into()).boxed(),
            long_names.boxed(),
            digits.boxed(),
            deep.boxed(),
        ])
        .boxed()
    }

    /// Half of them are plain, or a bug that needs a size would be put down to one that needs a value.
    fn few_members(&self) -> BoxedStrategy<Members> {
        let plain = Vec::from(["b", "a"].map(|name| (name.into(), Json::zero())));
        one_of![1 => Just(plain), 1 => self.members(self.scalar.clone(), 1..4)].boxed()
    }

    /// Numbered members whose names are in no order, and then a few drawn ones. Drawing them all would
    /// be slow, and a bug that needs the size shows best at the end.
    fn many_members(&self, most: usize) -> BoxedStrategy<Members> {
        let numbered = |index: usize| {
            // An odd factor maps the 32-bit numbers one to one.
            let name = format!("n{:08x}", (index as u32).wrapping_mul(0x9e37_79b1));
            (name.into(), Json::Number(index.to_string()))
        };
        (long_tail(most), self.few_members())
            .prop_map(move |(size, drawn)| (0..size).map(numbered).chain(drawn).collect())
            .boxed()
    }

    /// One character many times. The first character moves the others across a buffer's end.
    fn long_text(&self) -> BoxedStrategy<String> {
        let drawn = (self.character.clone(), self.character.clone(), self.text.clone());
        let parts = one_of![1 => Just(('a', 'a', String::from("b"))), 1 => drawn];
        (parts, long_tail(self.most / 2))
            .prop_map(|((first, filler, end), size)| {
                format!("{first}{}{end}", filler.to_string().repeat(size))
            })
            .boxed()
    }

    /// An array of many scalars, for a target that can afford only a few cases.
    pub fn many_scalars(&self) -> BoxedStrategy<Json> {
        vec(self.scalar.clone(), 16..32).prop_map(Json::Array).boxed()
    }

    /// `inner` at some depth, between other values.
    pub fn around(&self, inner: impl Strategy<Value = Json> + 'static) -> BoxedStrategy<Json> {
        let wrapper = |members: BoxedStrategy<Members>| (members, 0..6usize, any::<bool>());
        let small = wrapper(self.members(self.scalar.clone(), 1..4).boxed());
        let large = proptest::option::weighted(0.05, wrapper(self.many_members(self.most / 4)));
        let wrap = |inner, (mut members, from_end, is_array): (Members, usize, bool)| {
            let place = members.len() - 1 - from_end % members.len();
            members[place].1 = inner;
            container(members, is_array)
        };
        (inner, large, vec(small, 0..=MOST_WRAPPERS))
            .prop_map(move |(inner, large, small)| large.into_iter().chain(small).fold(inner, wrap))
            .boxed()
    }

    /// An object in which one name occurs twice.
    pub fn duplicate(&self) -> BoxedStrategy<Json> {
        let other_value = proptest::option::of(self.scalar.clone());
        let members = one_of![
            7 => self.members(self.scalar.clone(), 1..6),
            1 => self.many_members(self.most / 4),
        ];
        (members, 0..60_000usize, 0..60_000usize, other_value)
            .prop_map(|(mut members, from, to, other_value)| {
                let (name, value) = members[from % members.len()].clone();
                members.insert(to % (members.len() + 1), (name, other_value.unwrap_or(value)));
                Json::Object(members)
            })
            .boxed()
    }

    /// A number past binary64, or a lone surrogate in a string or a name.
    pub fn outside_data_model(&self) -> BoxedStrategy<Json> {
        let overflow = matching(
            r"-?([2-9](\.[0-9]{1,20})?e\+?308|[1-9]E(309|[4-9][0-9]{2,4})|[1-9][0-9]{309})",
        );
        let before = one_of![7 => self.text.clone(), 1 => self.long_text()];
        let lone = (before, 0xd800..=0xdfffu16, self.text.clone(), any::<bool>()).prop_map(
            |(before, lone, after, is_name)| {
                let units = before.encode_utf16().chain([lone]).chain(after.encode_utf16());
                let text = Text::from_units(units.collect());
                if is_name { Json::Object(vec![(text, Json::zero())]) } else { Json::String(text) }
            },
        );
        one_of![1 => overflow.prop_map(Json::Number), 1 => lone].boxed()
    }

    /// Names are distinct. Some look like indexes, and some differ only after a common start.
    fn members(
        &self,
        value: BoxedStrategy<Json>,
        count: std::ops::Range<usize>,
    ) -> impl Strategy<Value = Members> + use<> {
        let name =
            one_of![5 => self.text.clone(), 1 => (0..120u8).prop_map(|index| index.to_string())];
        let start = one_of![5 => Just(0), 1 => 1..40usize];
        (start, vec((name, value), count)).prop_map(|(start, drawn)| {
            let mut members = Members::new();
            for (name, value) in drawn {
                let name = Text::from(("a".repeat(start) + &name).as_str());
                if members.iter().all(|(other, _)| *other != name) {
                    members.push((name, value));
                }
            }
            members
        })
    }
}

/// An object, or an array of its values.
fn container(members: Members, is_array: bool) -> Json {
    match is_array {
        true => Json::Array(members.into_iter().map(|(_, value)| value).collect()),
        false => Json::Object(members),
    }
}

/// The text of a number that rounds to a finite binary64 value.
fn number() -> impl Strategy<Value = String> {
    let scientific = |digits: &str, exponents: std::ops::Range<i32>| {
        (matching(digits), exponents).prop_map(|(digits, exponent)| format!("{digits}e{exponent}"))
    };
    let beside_power_of_ten = (-9..24, 0..3u64).prop_map(|(exponent, step): (i32, u64)| {
        let power: f64 = format!("1e{exponent}").parse().expect("it is a number");
        f64::from_bits(power.to_bits() + step - 1).to_string()
    });
    let magnitude = one_of![
        2 => matching(r"(0|[1-9][0-9]{0,8})(\.[0-9]{1,9})?"),
        1 => (30..70u32, 0..5u128).prop_map(|(bits, step)| ((1 << bits) + step - 2).to_string()),
        1 => (0..f64::INFINITY.to_bits()).prop_map(|bits| format!("{:e}", f64::from_bits(bits))),
        1 => scientific(r"[1-9](\.[0-9]{1,16})?", -30..30),
        3 => scientific(r"[1-9]\.[0-9]{15,16}", -100..100),
        1 => scientific(r"[1-9]\.[0-9]{17,40}", -330..308),
        1 => beside_power_of_ten,
        1 => halfway(),
    ];
    (select(&["", "", "-"][..]), magnitude)
        .prop_map(|(sign, magnitude)| format!("{sign}{magnitude}"))
}

/// Exactly between two neighbouring binary64 values, or just to one side of that.
fn halfway() -> impl Strategy<Value = String> {
    (1u128 << 52..1 << 53, -31..70i32, 0..3).prop_map(|(mantissa, power, side)| {
        // An odd 54-bit number times 2^power, where 2^-n is 5^n / 10^n.
        let odd = 2 * mantissa + 1;
        let digits = if power < 0 { odd * 5u128.pow(power.unsigned_abs()) } else { odd << power };
        let exponent = power.min(0);
        match side {
            0 => format!("{digits}e{exponent}"),
            1 => format!("{digits}.00000000001e{exponent}"),
            _ => format!("{}.99999999999e{exponent}", digits - 1),
        }
    })
}

pub fn spelling() -> impl Strategy<Value = Spelling> {
    let order = select(&[Order::Kept, Order::Sorted, Order::Reversed, Order::Shuffled][..]);
    let whitespace = {
        use Whitespace::{Crlf, Mixed, Spaces, Tabs};
        select(&[Whitespace::None, Spaces, Tabs, Crlf, Mixed][..])
    };
    let escapes = {
        use Escapes::{All, AllUpperCase, Kept, Mixed, NonAscii, Solidus};
        select(&[Kept, Kept, Solidus, NonAscii, All, AllUpperCase, Mixed][..])
    };
    let numbers = {
        use Numbers::{Exponent, Fraction, Kept, Mixed, Scaled, Scientific};
        select(&[Kept, Kept, Fraction, Exponent, Scaled, Scientific, Mixed][..])
    };
    (order, whitespace, escapes, numbers, any::<u32>()).prop_map(
        |(order, whitespace, escapes, numbers, seed)| Spelling {
            order,
            whitespace,
            escapes,
            numbers,
            seed,
        },
    )
}
