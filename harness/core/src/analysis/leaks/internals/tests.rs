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
        "src/big.rs:8443",
        "at Router.js:12:7",
        "'NoneType' object has no attribute 'get'",
        "Cannot read properties of undefined (reading 'id')",
        "undefined method `fetch' for nil",
        "runtime error: invalid memory address or nil pointer dereference",
        "json: cannot unmarshal string into Go struct field P.n of type int64",
        "[json.exception.type_error.302] type must be string",
        r#"Cannot invoke "String.length()" because "name" is null"#,
        "Object reference not set to an instance of an object.",
        "Call to a member function getId() on null",
        "Undefined array key in Gateway.php on line 57",
        r#"keyNotFound(CodingKeys(stringValue: "panes", intValue: nil))"#,
        "Error Domain=NSCocoaErrorDomain Code=134030",
        "** (MatchError) no match of right hand side value",
        "attempt to index a nil value",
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
        r#"FATAL: password authentication failed for user "app""#,
        "Code: 60. DB::Exception: Table default.events does not exist",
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
        r"no part of '\\fs01\app$\state'",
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
        "reconnect at gateway.acme.rs:8443, wss://acme.py:443 or acme.cc:80",
        "this plugin needs Node.js:20 or later",
        "see https://developer.example/docs/Global_Objects/TypeError",
    ];
    assert_found(None, &prose);
}
