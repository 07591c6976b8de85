//! MWP's timestamp profile (MWP-FND-004, 005), with the nearest ways to break it.

use super::form::Position;

pub(super) const GRAMMARS: &[&[Position]] = &[&[DATE, SEPARATOR, CLOCK, FRACTION, ZONE]];

const DATE: Position = Position {
    plain: "2026-01-01",
    right: &[
        (
            "any year",
            r"(0001|00[1-9][0-9]|0[1-9][0-9]{2}|[1-9][0-9]{3}|1969|1970|2038|9999)-(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])",
        ),
        (
            "last day of a month",
            r"20[0-9]{2}-((01|03|05|07|08|10|12)-31|(04|06|09|11)-30)|9999-12-31",
        ),
        (
            "leap day",
            r"([0-9]{2}(0[48]|[2468][048]|[13579][26])|(0[48]|[2468][048]|[13579][26])00)-02-29",
        ),
    ],
    wrong: &[
        ("day past a month's end", r"20[0-9]{2}-(04|06)-31"),
        ("day past a month's end", r"20[0-9]{2}-(09|11)-31"),
        ("day past a month's end", r"20[0-9]{2}-(02-3[01]|(0[1-9]|1[0-2])-32)"),
        (
            "leap day of a common year",
            r"([0-9]{3}[13579]|[0-9]{2}([02468][26]|[13579][048])|[0-9][13579]00)-02-29",
        ),
        ("month or day out of range", r"2026-((00|13)-01|0[1-9]-00)"),
        ("year zero", r"0000-(0[1-9]|1[0-2])-01"),
        (
            "misshapen date",
            r"([0-9]{2,3}|[1-9][0-9]{4}|[+-]2026|[+-]026|202[٦６])-01-01|2026-(1-01|01-1|001|\+1-01| 1-01)|2026[/.]?01[/.]?01",
        ),
    ],
};

const SEPARATOR: Position = Position {
    plain: "T",
    right: &[("lower-case t", "t")],
    wrong: &[("other separator", r"[ _\t-]|TT|")],
};

const CLOCK: Position = Position {
    plain: "00:00:00",
    right: &[("any clock", r"([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]|23:59:59")],
    wrong: &[
        ("leap second", r"(23:59|[01][0-9]:[0-5][0-9]):60"),
        ("sign or space in the clock", r"[+ ]1:00:00|00:[+ ]1:00|00:00:[+ ]1"),
        ("clock out of range", r"24:00:00|2[4-9]:[0-5][0-9]:00|00:6[0-9]:00|00:00:6[1-9]"),
        (
            "misshapen clock",
            r"0:00:00|00:0:00|00:00:0|00:00|000000|00\.00\.00|00:00:0[٠０]|-0:00:00",
        ),
    ],
};

const FRACTION: Position = Position {
    plain: "",
    right: &[
        ("fraction", r"\.[0-9]{1,9}"),
        ("very long fraction", r"\.([0-9]{41,100}|[0-9]{100,2000})"),
        ("long fraction", r"\.([0-9]{10,40}|9{10,30}|0{10,30}1?)"),
    ],
    wrong: &[("misshapen fraction", r"\.|,[0-9]{1,3}|\.[0-9]\.[0-9]|\.[0-9]{0,10}[e٣ _-][0-9]")],
};

const ZONE: Position = Position {
    plain: "Z",
    right: &[
        ("lower-case z", "z"),
        ("offset", r"\+00:00|[+-](23:59|00:01|(0[1-9]|1[0-9]|2[0-3]):[0-5][0-9])"),
    ],
    wrong: &[
        ("unknown offset", "-00:00"),
        ("offset out of range", r"[+-](24:00|[3-9][0-9]:00|[01][0-9]:[6-9][0-9])"),
        ("misshapen zone", r"|UTC|ZZ|Z\+00:00|[+-](01|0100|1:00|01:0|01:00:00)|−01:00|Z\[UTC\]"),
        ("text after Z", r"Z[a-z0-9.:+-]{1,6}"),
        ("text after the offset", r"[+-]0[1-9]:[0-5][0-9]([a-z]{1,6}|[0-9Z]|\n)"),
        ("sign or space in the offset", r"\+([+ -]1:00|01:[+ -]1)"),
        ("final white space", r"Z[\n\r\t ]"),
    ],
};
