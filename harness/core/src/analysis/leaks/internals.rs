//! Recognises what a server lets slip of its insides: exception text, a database's error, a path.
//!
//! Each pattern matches a structure that prose does not have, and never a keyword alone.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

pub const EXCEPTION_TEXT: &str = "exception text";
pub const DATABASE_ERROR: &str = "a database's error";
pub const SERVER_PATH: &str = "a path on the server";

/// Stack frames, source paths and the class names of exceptions.
const EXCEPTIONS: &[&str] = &[
    r"Traceback \(most recent call last\)",
    r#"File "[^"]+", line \d+"#,
    r"\bpanicked at\b|\bstack backtrace:|\bgoroutine \d+ \[",
    r"\b[\w-]+\.(?:rs|py|go|js|mjs|cjs|ts|java|kt|scala|rb|cs|swift|php|cc|cpp|ex|erl|lua|dart):(?:line )?\d+",
    r"\b(?:site-packages|node_modules)[/\\]",
    r"\b[A-Z]\w*[a-z]Exception\b",
    r"\b(?:[a-z_]\w*(?:\.|::))+[A-Z]\w*Error\b",
    r"\b(?:Attribute|Key|Index|Value|Type|Reference|Syntax|Range|Runtime|Recursion|Overflow|Assertion|NoMethod|StackOverflow|JSONDecode|UnicodeDecode|UnicodeEncode)Error\b",
];

/// What a language's own runtime says when a program has a bug.
const RUNTIME_ERRORS: &[&str] = &[
    // Python, JavaScript and Ruby
    r"'\w+' object (?:has no attribute|is not (?:subscriptable|iterable|callable))|unsupported operand type\(s\)",
    r"Cannot (?:read|set) propert(?:y '\w+'|ies) of (?:undefined|null)|Maximum call stack size exceeded",
    r"undefined (?:local variable or )?method [`'][^']+' for |uninitialized constant [A-Z]",
    // Go, Rust and C++
    r"nil pointer dereference|runtime error: (?:index out of range|slice bounds)|interface conversion: interface",
    r"into Go (?:struct field|value of type) |called `\w+::\w+\(\)` on|\bOs \{ code: \d+, kind: ",
    r"\[json\.exception\.\w+|\bstd::(?:bad_\w+|out_of_range|\w+_error|invalid_argument)\b|terminate called after",
    // Java, .NET and PHP
    r#"Cannot (?:invoke|read field) "[^"]+" because |\bclass [\w.$]+ cannot be cast to class "#,
    r"Object reference not set to an instance of an object|--- End of (?:inner exception )?stack trace",
    r"Call to (?:a member function \w+\(\) on |undefined (?:method|function) )|\.(?:php|pm|pl)(?:</b>)? (?:on )?line (?:<b>)?\d+|\.php\(\d+\): ",
    // Swift and Objective-C
    r"\bSwift\.[A-Z]\w*Error\b|\bCodingKeys\(stringValue: |Unexpectedly found nil while",
    r"\bError Domain=[\w.]+ Code=-?\d+|unrecognized selector sent to ",
    // Elixir, Erlang and Lua
    r"\*\* \([\w.]+Error\)|no function clause matching in |\{(?:badmatch|case_clause|badarg|badmap),",
    r"attempt to (?:index|call) (?:a nil value|(?:field|local|global) ')",
];

/// A stack frame as a JSON object, whose members the scanner writes as `name = value` lines.
const FRAME_OBJECTS: &[&str] = &[
    r"(?i:\bfile_?(?:name)? = \S+\.\w+\t\n(?:.*\n){0,6}(?:function|method)_?(?:name)? = (?:.*\n){1,6}line_?(?:no|number)?\n)",
    r"(?i:\b(?:function|method)_?(?:name)? = (?:.*\n){1,6}file_?(?:name)? = \S+\.\w+\t\n(?:.*\n){0,6}line_?(?:no|number)?\n)",
    r"(?i:\bfile_?(?:name)? = \S+\.\w+\t\n(?:.*\n){0,6}line_?(?:no|number)?\n(?:.*\n){1,6}(?:function|method)_?(?:name)? = )",
];

/// What common libraries say in their exceptions, and names that may or may not be classes.
const LIKELY_EXCEPTIONS: &[&str] = &[
    r"\b[A-Z]\w*[a-z]Error[:(]",
    r"Failed validating '\w+' in |is not valid under any of the given schemas",
    r"\d+ validation errors? for \w+|errors\.pydantic\.dev",
    r"line \d+ column \d+ \(char \d+\)|in JSON at position \d+",
    r"codec can't (?:en|de)code|object has no attribute|Cannot read propert(?:y|ies) of",
];

/// `NAME` stands for a table or a column, bare, quoted or qualified.
const SQL: &[&str] = &[
    r#"(?i:\binsert into (?:NAME ?\(NAME(?:, ?NAME)*\) ?(?:values|select)|NAME values ?\(|["`]\w+["`]))"#,
    r"(?i:\bupdate NAME set NAME ?= ?\S)",
    r"(?i:\b(?:delete|select (?:distinct )?NAME(?: as NAME)?(?:, ?NAME(?: as NAME)?)*) from NAME(?: (?:as )?\w+)? (?:where \(*NAME ?(?:[=<>]|like '|in ?\(|is (?:not )?null)|(?:inner |left )?join NAME))",
    r#"(?i:\bselect (?:\*|count\(\*\)|["`]\w+["`]\.["`]?[\w*]+["`]?)(?:,| from NAME))"#,
];
const NAME: &str = r#"(?:["`\[]?\w+["`\]]?(?:\.["`\[]?\w+["`\]]?)*)"#;

const DATABASE_ERRORS: &[&str] = &[
    r"\bSQLSTATE[ \[:=]+[0-9][0-9A-Z]{4}\b|\bSQLSTATE[ \[:=]+[A-Z][0-9A-Z]\d[0-9A-Z]{2}\b",
    // PostgreSQL
    r"violates (?:unique|foreign key|not-null|check|exclusion) constraint",
    r#"\brelation "[^"]+" does not exist|syntax error at or near "|invalid input syntax for (?:type )?\w+[ \w]*: ""#,
    r#"could not serialize access due to|value too long for type character|invalid byte sequence for encoding ""#,
    r#"password authentication failed for user "|no pg_hba\.conf entry|too many clients already|remaining connection slots are"#,
    // MySQL and MariaDB
    r"Access denied for user '[^']*'@'|MySQL server has gone away",
    r"You have an error in your SQL syntax|Duplicate entry '.*' for key |(?i:\berror) \d{4} \([0-9A-Z]{5}\)",
    r"Unknown column '[^']+' in '|Table '\w+\.\w+' doesn't exist|Data too long for column '|\bER_[A-Z]+_[A-Z_]+\b",
    // SQLite
    r#"(?:UNIQUE|NOT NULL|CHECK|FOREIGN KEY) constraint failed|\bSQLITE_[A-Z]{4,}|near "[^"]*": syntax error"#,
    // SQL Server, Oracle and Db2
    r"Violation of (?:PRIMARY|UNIQUE) KEY constraint|Cannot insert duplicate key|Incorrect syntax near '",
    r"conflicted with the (?:FOREIGN KEY|REFERENCE|CHECK) constraint|Invalid object name '\w+\.\w+'",
    r"\b(?:ORA|PLS)-\d{5}:|\bSQLCODE ?= ?-\d+",
    // ClickHouse, MongoDB and Redis
    r"\bDB::Exception\b",
    r"\bE11000 duplicate key|Cast to ObjectId failed for|WRONGTYPE Operation against|OOM command not allowed",
    // Drivers and object mappers
    r"\b(?:Mongo|Sequelize|PrismaClient)\w*Error\b|\bQueryFailedError\b|\b(?:PG|Mysql2|ActiveRecord)::[A-Z]\w+",
    r"Invalid `[\w.]*prisma\.[\w.$]+\(\)` invocation|Unique constraint failed on the |sqlalche\.me/e/",
    r"\bpsycopg2?\.\w+|\basyncpg\.\w+|error returned from database: |could not execute statement",
    r"\bsql: (?:no rows in result set|Scan error|database is closed)|\bpq: [a-z]+ [a-z]",
];

/// A service whose own subject is tables may say these.
const LIKELY_DATABASE_ERRORS: &[&str] = &[
    r#"no such (?:table|column): \w|\bcolumn "[^"]+" does not exist|Invalid (?:object|column) name '"#,
    r"database (?:table )?is locked|\bdeadlock detected|Lock wait timeout exceeded",
];

/// `PART` stands for one part of a path. A route or a JSON pointer starts with a slash too, so a path
/// needs a system's own folder, the extension of a file that no API serves, or a system call's error.
const PATHS: &[&str] = &[
    r"/(?:var/(?:lib|www|log|run|task|folders|cache|tmp|app|data|db)|usr/(?:lib|local|src|share|bin)|etc|srv|opt|mnt|nix/store|private/(?:var|tmp))(?:/PART)+",
    r"/(?:home/PART|Users/PART|root|tmp|var|run)(?:/PART| [A-Z]\w+)*/(?:PART)?\.[a-z]\w*(?:/PART)*",
    r"(?:/PART){2,}\.(?:py|rs|rb|so|jar|db|sqlite3?|sock|env)\b",
    r"/(?:app|data|code|build|config|secrets|workspace)(?:/PART)+\.(?:pem|key|log|conf|ini|toml|ya?ml)\b",
    r"[A-Z]:\\PART(?: PART)?(?:\\PART)+|\\\\[\w.-]{2,}\\PART\$?(?:\\PART)+",
    r"(?:\bE[A-Z]{4,}: [a-z ]+, \w+ '|\[Errno \d+\] [\w ]+: ')(?:/PART)+",
    r"(?:open|stat|mkdir|read|write) (?:/PART)+: (?:no such file|permission denied|read-only file)",
];
const LIKELY_PATHS: &[&str] =
    &[r"/(?:home|Users)(?:/PART){3,}", r"/(?:tmp|app|data)(?:/PART)+\.[a-z]{2,5}\b"];
const PART: &str = r"(?:[\w.@~+-]+)";

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Internals {
    pub what: &'static str,
    pub is_certain: bool,
    pub evidence: String,
}

/// The strongest evidence of each kind in `text`, apart from what `is_echo` excuses.
pub(super) fn find(text: &str, is_echo: impl Fn(&str) -> bool) -> Vec<Internals> {
    static PATTERNS: LazyLock<[(&str, bool, Regex); 6]> = LazyLock::new(|| {
        let any = |list: &[&str]| format!("({})", list.join("|"));
        // Inside a URL or a longer path, it is not a path's start.
        let path = |list| format!(r#"(?:^|[\s"'`(\[=,:]|file://){}"#, any(list));
        [
            (EXCEPTION_TEXT, true, any(&[EXCEPTIONS, RUNTIME_ERRORS, FRAME_OBJECTS].concat())),
            (EXCEPTION_TEXT, false, any(LIKELY_EXCEPTIONS)),
            (DATABASE_ERROR, true, any(&[DATABASE_ERRORS, SQL].concat())),
            (DATABASE_ERROR, false, any(LIKELY_DATABASE_ERRORS)),
            (SERVER_PATH, true, path(PATHS)),
            (SERVER_PATH, false, path(LIKELY_PATHS)),
        ]
        .map(|(what, is_certain, pattern)| {
            let pattern = format!("(?-u){}", pattern.replace("NAME", NAME).replace("PART", PART));
            (what, is_certain, Regex::new(&pattern).expect("valid"))
        })
    });
    let mut found = Vec::<Internals>::new();
    for &(what, is_certain, ref pattern) in &*PATTERNS {
        // A stack trace holds paths, and often a database's error, yet it is one mistake.
        if found.iter().any(|known| known.what == what || known.is_certain) {
            continue;
        }
        let places = pattern.captures_iter(text.as_bytes()).filter_map(|one| one.get(1));
        let mut texts = places
            .filter(|place| !(what == EXCEPTION_TEXT && is_certain && is_name(text, place.range())))
            .map(|place| String::from_utf8_lossy(place.as_bytes()).split('\t').take(1).collect());
        let evidence = texts.find(|text: &String| !is_echo(text.trim_end_matches([':', '('])));
        found.extend(evidence.map(|evidence| Internals { what, is_certain, evidence }));
    }
    found
}

/// Whether what looks like a class or a stack frame is part of a link, a host with its port, or a
/// product with its version.
fn is_name(text: &str, place: Range<usize>) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(?:[\w-]+\.(?:rs|py|cc):(?:80|443|\d{4,5})|[A-Z][a-z]+\.js:\d\d?)$")
            .expect("valid")
    });
    let (text, Range { start, end }) = (text.as_bytes(), place);
    let word = text[..start].rsplit(|byte| b" \t\n\"(<".contains(byte)).next().unwrap_or_default();
    let has_column =
        text[end..].starts_with(b":") && text.get(end + 1).is_some_and(u8::is_ascii_digit);
    let is_in_link = word.starts_with(b"http://") || word.starts_with(b"https://");
    let is_in_path = word.ends_with(b"\\") || word.ends_with(b"/") && !word.ends_with(b"//");
    !has_column && (is_in_link || !is_in_path && NAME.is_match(&text[start..end]))
}

#[cfg(test)]
mod tests;
