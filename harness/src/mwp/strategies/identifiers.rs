//! The grammar of RFC 3986, with the nearest ways to break it.

use super::form::Position;

pub(super) const GRAMMARS: &[&[Position]] =
    &[&[SCHEME, AUTHORITY, HOST, PORT, PATH, QUERY, FRAGMENT], &[ROOTLESS]];

const SCHEME: Position = Position {
    plain: "x:",
    right: &[("scheme", r"[a-zA-Z][a-zA-Z0-9+.-]{0,5}:|https?:|file:|urn:")],
    wrong: &[("bad scheme", r"[0-9+.-][a-z]{0,3}:|[a-z][_~%!é][a-z]?:|:")],
};

const AUTHORITY: Position = Position {
    plain: "//",
    right: &[("user", r"//([a-z0-9._~!$&'()*+,;=:-]|%[0-9a-fA-F]{2}){0,5}@")],
    wrong: &[("bad authority", r"//[a-z]{0,2}[@\[\]][a-z]{0,2}@")],
};

const HOST: Position = Position {
    plain: "h",
    right: &[
        (
            "host name",
            r"([a-zA-Z0-9._~!$&'()*+,;=-]|%[0-9a-fA-F]{2}){0,6}|[0-9]{1,3}(\.[0-9]{1,3}){3}",
        ),
        ("IPv6", r"\[([0-9a-fA-F]{1,4}:){7}[0-9a-fA-F]{1,4}\]"),
        (
            "IPv6 with a gap",
            r"\[(([0-9a-f]{1,4}:){1,3}|:)((:[0-9a-f]{1,4}){1,4}|:)\]|\[([0-9]:){7}:\]|\[:(:[0-9]){7}\]",
        ),
        (
            "IPv4 in IPv6",
            r"\[(::|::ffff:|([0-9a-f]:){6})((0|[1-9][0-9]?|1[0-9]{2}|25[0-5])\.){3}(0|9|199|249|255)\]",
        ),
        ("future IP", r"\[[vV][0-9a-fA-F]{1,2}\.[a-z0-9._~!$&'()*+,;=:-]{1,4}\]"),
    ],
    wrong: &[
        ("long IPv6 group", r"\[([0-9a-f]:){0,2}[1-9a-f][0-9a-f]{4}::[0-9]?\]"),
        ("padded IPv6 group", r"\[(0{1,4}[0-9a-f]{4}::1|::0{1,4}[0-9a-f]{4})\]"),
        ("IPv6 group in another notation", r"\[(1:)?(\+1|-0|0x1|1_0)::1\]"),
        ("text after an IPv6 address", r"\[::1(%25a|%a|/64|g)\]"),
        ("padded IPv4 in IPv6", r"\[::(0[0-9]{1,2}\.2\.3\.4|1\.2\.3\.0[0-9]{1,3})\]"),
        (
            "wrong number of IPv6 groups",
            r"\[(([0-9]:){1,6}[0-9]|([0-9]:){8}[0-9]|([0-9]:){4}(:[0-9]){4})\]",
        ),
        (
            "bad IP literal",
            r"\[(|:|:::|:1::|::1:|1::2::3|::g|1\.2\.3\.4|v\.a|v1\.|vg\.a|v1\.%41)\]|\[::1\]a",
        ),
        (
            "bad IPv4 in IPv6",
            r"\[::(1\.2\.3|1\.2\.3\.4\.5|1\.2\.3\.(25[6-9]|[3-9][0-9]{2}|0[0-9])|1\.2\.3\.4:5)\]",
        ),
        ("bad authority", r"[a-z]{1,2}[\[\]][a-z]{0,2}"),
        ("forbidden character", r#"[a-z]?[ "<>\\^`{|}é][a-z]?"#),
    ],
};

const PORT: Position = Position {
    plain: "",
    right: &[("port", r":[0-9]{0,12}"), ("long port", r":[0-9]{20,200}")],
    wrong: &[("bad authority", r":[0-9]{0,2}[a-z+.:-][0-9]{0,2}")],
};

const PATH: Position = Position {
    plain: "",
    right: &[("path", r"(/([a-zA-Z0-9._~!$&'()*+,;=:@-]|%[0-9a-fA-F]{2}|\.\.){0,4}){1,3}")],
    wrong: &[
        ("forbidden character", r#"/[a-z]?[ "<>\\^`{|}][a-z]?"#),
        ("control character", r"/[a-z]?[\x01-\x1f\x7f]a"),
        ("not ASCII", r"/[a-z]?[\u{80}\u{a0}é\u{212a}\u{3002}\u{ff0f}😀][a-z]?"),
        ("bad percent escape", r"/%([0-9a-f]?|[g-z%][0-9]|[0-9][g-z%])"),
        ("percent escape in another notation", r"/%(\+1|-0|0x|u0041)"),
        ("bracket", r"/[a-z]?[\[\]][a-z]?"),
    ],
};

const QUERY: Position = Position {
    plain: "",
    right: &[("query", r"\?([a-z0-9._~!$&'()*+,;=:@/?-]|%[0-9a-fA-F]{2}){0,5}")],
    wrong: &[
        ("forbidden character", r#"\?[a-z]?[ "<>\\^`{|}][a-z]?"#),
        ("bracket", r"\?[a-z]?[\[\]][a-z]?"),
    ],
};

const FRAGMENT: Position = Position {
    plain: "",
    right: &[("fragment", r"#([a-z0-9._~!$&'()*+,;=:@/?-]|%[0-9a-fA-F]{2}){0,5}")],
    wrong: &[
        ("second fragment", r"#[a-z]?#[a-z]?"),
        ("bad percent escape", r"#%[0-9a-f]?"),
        ("final white space", r"#a[\n\r\t \u{2028}]"),
    ],
};

/// A whole URI without an authority. An identifier has at most 512 characters.
const ROOTLESS: Position = Position {
    plain: "x:a",
    right: &[
        ("rootless path", r"(x|urn):/?([a-zA-Z0-9._~!$&'()*+,;=:@-]{1,3}/?){0,3}"),
        ("many segments", r"x:a(/[a-z]|/%41){40,120}"),
        ("longest", r"x:a{509,510}"),
    ],
    wrong: &[("relative", r"(|/|//|\./|\?|#)[a-z]{1,3}(/a:b)?"), ("too long", r"x:a{511,512}")],
};
