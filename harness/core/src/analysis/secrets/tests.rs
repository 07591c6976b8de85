use base64::engine::general_purpose::STANDARD;

use super::*;

const TOKEN: &str = "tok/en?>>~with+odd=bytes-0123456789";

fn secrets() -> Secrets {
    let secrets = Secrets::default();
    secrets.add("the token", TOKEN);
    secrets
}

#[test]
fn finds_and_redacts_every_encoding() {
    let percent =
        percent_encoding::percent_encode(TOKEN.as_bytes(), percent_encoding::NON_ALPHANUMERIC)
            .to_string();
    let escaped: String = TOKEN.chars().map(|c| format!("\\u{:04X}", c as u32)).collect();
    let mut leaks =
        vec![TOKEN.into(), hex::encode(TOKEN), hex::encode_upper(TOKEN), TOKEN.replace('/', "\\/")];
    leaks.extend([escaped.replace('\\', "\\\\"), escaped, percent]);
    let each = |write: fn(u8) -> String| TOKEN.bytes().map(write).collect::<String>();
    leaks.extend([
        format!("{:?}", TOKEN.as_bytes()),
        each(|byte| format!("{byte} ")),
        each(|byte| format!("{byte:02X}:")),
        each(|byte| format!("0x{byte:02x}, ")),
        each(|byte| format!("\\\\x{byte:02x}")),
    ]);
    for prefix in ["", "a", "ab"] {
        leaks.extend(
            [STANDARD, URL_SAFE_NO_PAD]
                .map(|alphabet| alphabet.encode(format!("{prefix}{TOKEN}tail"))),
        );
    }
    for leak in leaks {
        let text = format!(r#"{{"message":"saw {leak} here"}}"#);
        assert_eq!(
            secrets().find(text.as_bytes()),
            [SecretKind::new("the token")].into(),
            "{leak}"
        );
        assert!(!secrets().redact(&text).contains(&leak), "{leak}");
    }
}

#[test]
fn leaves_other_text_alone() {
    let text = "tok/en?>>~with+odd=bytes-012345678 \\ud800 %zz é";
    assert!(secrets().find(text.as_bytes()).is_empty());
    assert_eq!(secrets().redact(text), text);
    assert_eq!(secrets().redact(&format!("a {TOKEN} b")), "a [redacted: the token] b");
}

#[test]
fn most_of_a_token_is_a_leak_and_any_long_part_is_redacted() {
    let (secrets, token) = (Secrets::default(), "k3J9xQ2mZ7pL0vB5nR8tW4yC");
    secrets.add("the token", token);
    let is_leak =
        |text: &str| secrets.find(text.as_bytes()).contains(&SecretKind::new("the token"));
    assert!(is_leak(&token[..20]) && is_leak(&token[4..]) && !is_leak(&token[4..18]));
    assert_eq!(secrets.redact(&format!("{}...", &token[4..18])), "[redacted: the token]...");
}

#[test]
fn forgets_only_the_oldest_short_lived_secrets() {
    let secrets = secrets();
    (0..=REMEMBERED).for_each(|n| {
        let kind = SecretKind::new("a session");
        secrets.add_short_lived(kind, format!("<{n}>-same-long-suffix").as_bytes())
    });
    assert!(secrets.find(b"<0>-same-long-suffix").is_empty());
    assert_eq!(secrets.find(format!("<1>-same-long-suffix {TOKEN}").as_bytes()).len(), 2);
}
