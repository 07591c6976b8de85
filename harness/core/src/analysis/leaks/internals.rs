//! Recognises what a server lets slip of its insides: exception text, a database's error, a path.
//!
//! Each pattern matches a structure that prose does not have, and never a keyword alone.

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
    r"\b[\w-]+\.(?:rs|py|go|js|mjs|cjs|ts|java|kt|scala|rb|cs|swift|php|cc|cpp|ex|erl):(?:line )?\d+",
    r"\b(?:site-packages|node_modules)[/\\]",
    r"\b[A-Z]\w*[a-z]Exception\b",
    r"\b(?:[a-z_]\w*(?:\.|::))+[A-Z]\w*Error\b",
    r"\b(?:Attribute|Key|Index|Value|Type|Reference|Syntax|Range|Runtime|Recursion|Overflow|Assertion|NoMethod|StackOverflow|JSONDecode|UnicodeDecode|UnicodeEncode)Error\b",
];

/// What common libraries say in their exceptions, and names that may or may not be classes.
const LIKELY_EXCEPTIONS: &[&str] = &[
    r"\b[A-Z]\w*[a-z]Error[:(]",
    r"Failed validating '\w+' in |is not valid under any of the given schemas",
    r"\d+ validation errors? for \w+|errors\.pydantic\.dev",
    r": line \d+ column \d+ \(char \d+\)|in JSON at position \d+",
    r"codec can't (?:en|de)code|object has no attribute|Cannot read propert(?:y|ies) of|nil pointer dereference",
    r"called `\w+::\w+\(\)` on",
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
    // MySQL and MariaDB
    r"You have an error in your SQL syntax|Duplicate entry '.*' for key |(?i:\berror) \d{4} \([0-9A-Z]{5}\)",
    r"Unknown column '[^']+' in '|Table '\w+\.\w+' doesn't exist|Data too long for column '|\bER_[A-Z]+_[A-Z_]+\b",
    // SQLite
    r#"(?:UNIQUE|NOT NULL|CHECK|FOREIGN KEY) constraint failed|\bSQLITE_[A-Z]{4,}|near "[^"]*": syntax error"#,
    // SQL Server, Oracle and Db2
    r"Violation of (?:PRIMARY|UNIQUE) KEY constraint|Cannot insert duplicate key|Incorrect syntax near '",
    r"conflicted with the (?:FOREIGN KEY|REFERENCE|CHECK) constraint|Invalid object name '\w+\.\w+'",
    r"\b(?:ORA|PLS)-\d{5}:|\bSQLCODE ?= ?-\d+",
    // MongoDB and Redis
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
    r"[A-Z]:\\PART(?: PART)?(?:\\PART)+",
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
            (EXCEPTION_TEXT, true, any(EXCEPTIONS)),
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
        let matches = pattern.captures_iter(text.as_bytes());
        let mut texts = matches.map(|one| String::from_utf8_lossy(&one[1]).into_owned());
        let evidence = texts.find(|text| !is_echo(text));
        found.extend(evidence.map(|evidence| Internals { what, is_certain, evidence }));
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_found(wanted: Option<(&str, bool)>, texts: &[&str]) {
        for text in texts {
            let found = find(text, |_| false).pop();
            assert_eq!(
                found.as_ref().map(|one| (one.what, one.is_certain)),
                wanted,
                "{text}: {found:?}"
            );
        }
    }

    #[test]
    fn exception_text_is_graded_by_the_strength_of_the_evidence() {
        let certain = [
            "Traceback (most recent call last):",
            "at parse (/srv/app/wire.js:10:3)",
            "java.lang.NullPointerException",
            "KeyError: 'actor'",
        ];
        assert_found(Some((EXCEPTION_TEXT, true)), &certain);
        let likely = ["ProtocolError: bad frame", "Expecting value: line 1 column 1 (char 0)"];
        assert_found(Some((EXCEPTION_TEXT, false)), &likely);
    }

    #[test]
    fn the_common_databases_and_drivers_are_recognised() {
        let certain = [
            r#"insert into "receipts" failed"#,
            r#"duplicate key value violates unique constraint "receipts_pkey""#,
            "ERROR: deadlock (SQLSTATE 40P01)",
            "SQLSTATE[HY000] [2002] Connection refused",
            "INSERT INTO receipts (id, body) VALUES ($1, $2)",
            "failed: SELECT id, name FROM app.users u WHERE u.id = ?",
            "select * from agents",
            "UPDATE `groups` SET `revision` = 3",
            "delete from sessions where id in (1, 2)",
            "Error 1062 (23000): Duplicate entry 'a' for key 'PRIMARY'",
            "UNIQUE constraint failed: receipts.action_id",
            "ORA-00001: unique constraint (APP.PK) violated",
            "Violation of PRIMARY KEY constraint 'PK_r'.",
            "E11000 duplicate key error collection: app.receipts",
            "WRONGTYPE Operation against a key holding the wrong kind of value",
            "Invalid `prisma.receipt.create()` invocation",
            "pq: password authentication failed",
        ];
        assert_found(Some((DATABASE_ERROR, true)), &certain);
        assert_found(Some((DATABASE_ERROR, false)), &["no such table: t", "database is locked"]);
    }

    #[test]
    fn a_path_is_told_from_a_route_and_a_pointer() {
        let certain = [
            "cannot read /var/lib/mwp/registry",
            "/srv/app/keys.json is missing",
            "key file: /home/deploy/.config/mwp/key",
            "at '/Users/dev/Library/Application Support/app/state.json'",
            "/opt/gateway/config",
            "locked: /storage/prod/receipts.sqlite3",
            r"C:\inetpub\app\web.config",
            "ENOENT: no such file or directory, open '/uploads/a'",
            "open /keys/a: permission denied",
        ];
        assert_found(Some((SERVER_PATH, true)), &certain);
        assert_found(Some((SERVER_PATH, false)), &["/home/deploy/app/keys", "/app/main.js"]);
    }

    #[test]
    fn prose_is_no_leak() {
        let prose = [
            "Error: the signature was rejected",
            "select a product from the list",
            "Please select one from the menu where available, then update your profile set earlier",
            "insert into the form a value (a number)",
            "cannot delete from archive where it is locked",
            "the Command violates the schema's constraint",
            "see https://docs.example.com:8443/errors and https://example.com/etc/faq/a.py",
            "/command/actor does not conform to command.schema.json",
            "no route /api/v1/users/7, /Users/2819c223, /home/feed or /schemas/error.schema.json",
            "/payload/data/items/0 and /root/child are wrong",
            "sqlstate is not a member",
        ];
        assert_found(None, &prose);
    }
}
