//! Tokens are put together at run time, so that no secret scanner flags this file.

use std::borrow::Cow;

use proptest::prelude::*;
use proptest::sample::select;

use super::tokens::{Alphabet, SHAPES, Shape};
use super::{first_secret, redact};

fn noise(len: usize) -> String {
    "q7Zk2Vx9Lm4Tb8Rw".chars().cycle().take(len).collect()
}

fn body(shape: &Shape) -> String {
    match shape.alphabet {
        Alphabet::Hex => "3fa9".repeat(shape.min / 4),
        Alphabet::Upper => noise(shape.min).to_uppercase(),
        Alphabet::Dotted => format!("{}.{}", noise(shape.min), noise(9)),
        _ => noise(shape.min),
    }
}

fn github_token() -> String {
    format!("ghp_{}", noise(36))
}

fn armour(edge: &str, label: &str) -> String {
    format!("-----{edge} {label}-----")
}

/// Checks that exactly the parts between « and » are removed.
#[track_caller]
fn check(marked: &str) {
    let text = marked.replace(['«', '»'], "");
    let parts = marked.split(['«', '»']).enumerate();
    let expected: String = parts.map(|(i, part)| [part, "[redacted]"][i % 2]).collect();
    assert_eq!(redact(&text), expected);
    assert_eq!(first_secret(&text).is_some(), text != expected, "{text}");
}

#[test]
fn every_token_shape_is_removed_and_named() {
    assert!(SHAPES.is_sorted_by_key(|shape| shape.prefix));
    for shape in SHAPES {
        let (prefix, body) = (shape.prefix, body(shape));
        match shape.alphabet {
            Alphabet::Path => check(&format!("Post to https://{prefix}«{body}».")),
            _ => check(&format!("Use «{prefix}{body}».")),
        }
        assert_eq!(first_secret(&format!("{prefix}{body}")), Some(shape.kind));
        check(&format!("Ours start with {prefix}{}.", &body[..4]));
    }
}

#[test]
fn tokens_are_found_after_escapes_and_other_scripts() {
    for before in ["line\\n", "q%3D", "\x1b[32m", "密钥", "https://", "old_"] {
        check(&format!("{before}«{}»", github_token()));
    }
}

#[test]
fn private_keys_go_whole_however_they_are_wrapped() {
    let line = noise(64);
    for label in ["PRIVATE KEY", "RSA PRIVATE KEY", "OPENSSH PRIVATE KEY", "PGP PRIVATE KEY BLOCK"] {
        let (begin, end) = (armour("BEGIN", label), armour("END", label));
        for gap in ["\n", "\r\n", "\\n", "\\\\n", "\n  ", "\n> ", " ", "\n 12\t"] {
            check(&format!("a \"«{begin}{gap}{line}{gap}{line}{gap}Zz=={gap}{end}»\" b"));
            check(&format!("«{begin}{gap}{line}{gap}{line}»\n\nThe paste was cut short."));
        }
        check(&format!("«{begin}\nProc-Type: 4,ENCRYPTED\n\n{line}\nZz»"));
        check(&format!("{{\"private_key\": \"«{begin}\\n{line}\\n{end}»\\n\", \"id\": 1}}"));
        check(&format!("Such files run from `{begin}` to `{end}`."));
    }
    check(&format!("{}\n{line}\n{}", armour("BEGIN", "PUBLIC KEY"), armour("END", "PUBLIC KEY")));
}

#[test]
fn passwords_in_urls_and_commands_are_removed() {
    for marked in [
        "postgres://app:«swordfish»@db:5432/main",
        "redis://:«p@ss#1»@cache and amqp://me@corp.example:«a/b+c»@queue",
        "https://example.com:8443/@someone http://[::1]:80/a@b ssh://git@host:22/repo",
        "postgres://app:${DB_PASSWORD}@db https://user:<password>@host",
        "curl -s \\\n  -u 'admin:«sword fish»' https://example.com",
        "mysql -u root -p«swordfish» shop; mysql -p shop; mkdir -pv out",
        "docker run -u 1000:1000 -p 80:80 mysql",
    ] {
        check(marked);
    }
}

#[test]
fn authorization_values_are_removed() {
    check(&format!("-H 'Authorization: Bearer «{}»' -v", noise(300)));
    check(&format!("send bearer «{}» along", noise(20)));
    check(r#"{"authorization": "Basic «YWJjOmRlZg==»"}"#);
    check("Authorization: Bearer $TOKEN, Authorization: Bearer <token>");
    check("Authorization: Bearer tokens expire. Authorization: handled by the proxy.");
}

#[test]
fn assigned_secrets_are_removed_and_their_quotes_kept() {
    for marked in [
        "export DB_PASSWORD=«swordfish»\nPORT=80",
        "PGPASSWORD=«a;b&c» psql && GITHUB_TOKEN=«plainword» make",
        "API_KEY_PROD='«two words»' SMTP_PASS=«swordfish»",
        "login --password «swordfish» --api-key=«abcdef» --token «abc123def» now",
        r#"{"clientSecret": "«a\"b c»", "user": "ann"}"#,
        r#"{"text": "{\"password\": \"«swordfish»\"}\nTOKEN=«abcdef»\nnext"}"#,
        "db:\r\n  password: «swordfish» # old\r\n  user: ann",
        "db:\n  password: |\n    «first line»\n    «second»\n  user: ann",
        "spring.datasource.password = «swordfish»",
        "Log in with password=«swordfish», then wait.",
        "[![badge](https://example.com/b.svg?token=«abc123def»)](https://example.com)",
        "{user: ann, passwd: «hunter2x»}",
        "Server=db;Password=«swordfish»;User Id=ann;",
        "https://example.com/?access_token=«abcdef»&page=2",
        "const PASSWORD: &str = \"«swordfish»\";",
        "os.environ['API_KEY'] = '«abcdef»'",
        "<password>«swordfish»</password>",
        "**Password:** «Hunter2x», X-Api-Key: «abc123def»",
        "I think the password is «hunter2x». The API key was `«abc123def»`.",
        "password=«pässwört1»。次",
        "password=\"«cutoff1»",
    ] {
        check(marked);
    }
    check(&format!("aws_secret_access_key = «/{}+{}»", noise(19), noise(19)));
}

#[test]
fn ordinary_text_is_borrowed_untouched() {
    for text in [
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8, run 123e4567-e89b-12d3-a456-426614174000",
        "dec-token-exchange task-sk-learn-upgrade task-sk-learn-upgrade-to-version-2-by-2027",
        "- {type: blocks, to: issue-xoxb-tokens-expire-early}",
        "token: the unit of billing",
        "title: Token: rotate it weekly",
        "summary: Reset password: users get a link",
        "max_tokens = 4096, token_count=123456, MAX_TOKEN=4096",
        "password = os.environ[\"X\"]\nTOKEN=get_token()\nsecret = config.secret",
        "token=$TOKEN password=${PW} secret: ${{ secrets.DEPLOY }} api_key=<key> PASSWORD=***",
        "secret: String\npassword: str\ntoken: Option<Token>,\nsecret: &'a [u8; 32],",
        "connect(password=password, token=self.token, secret=value2.get())",
        "if password == other { Token::Ident2 } else { ask(\"Password: \") + \"!\" }",
        "token = \"identifier\"; label = {password: \"Enter your password\"}",
        "The password is stored hashed. The token is base64-encoded. The secret is 32-byte.",
        "Pass --password instead of --token when asked. PWD=/home/ann2 PASSWORD= make",
        "const BAD_PASSWORD: WIN32_ERROR = 86; const TAB_KEY = 213u16; MasterSecret => 0x0017,",
        "socks5://<user>:<password>@proxy-host",
        "fn sign(key: PKey<Private>) -> npm_config_cache_directory_for_this_project",
    ] {
        assert_eq!(redact(text), text);
        assert!(matches!(redact(text), Cow::Borrowed(_)));
    }
}

#[test]
fn private_spans_nest_and_run_to_the_end_when_unclosed() {
    for (text, expected) in [
        ("a <private>b\nc</private> d <PRIVATE>e</Private >", "a [private] d [private]"),
        ("<private>a<private>b</private>c</private>d", "[private]d"),
        ("a</private>b<private>c\nd", "a</private>b[private]"),
        ("note<Private>a</Private>b", "note[private]b"),
        ("<private>password=hunter2x</private> b", "[private] b"),
    ] {
        assert_eq!(redact(text), expected);
        assert_eq!(first_secret(text), Some("private span"));
    }
}

#[test]
fn the_most_specific_kind_of_the_earliest_secret_is_named() {
    assert_eq!(first_secret(&format!("TOKEN={} pwd=a1", github_token())), Some("GitHub token"));
    assert_eq!(first_secret(&format!("password=abc {}", github_token())), Some("password"));
}

#[test]
fn tokens_glued_together_all_go() {
    check(&format!("a {}", format!("«SK{}»", "3fa9".repeat(8)).repeat(20)));
}

fn jumble() -> impl Strategy<Value = String> {
    let fragments = "password|token|API_KEY|--secret|Authorization|Bearer|=|: | is | |\n|\"|'|`|\\|\
        \\n|&|;|,|.|(|)|[|]|<|>|$|://|:|@|/|é|。|hunter2x|word|sk-|eyJ|curl -u |mysql -p|[redacted]";
    let mut fragments: Vec<String> = fragments.split('|').map(str::to_owned).collect();
    fragments.extend([github_token(), noise(24), ": |\n  ".to_owned()]);
    prop::collection::vec(select(fragments), 0..24).prop_map(|parts| parts.concat())
}

proptest! {
    #![proptest_config(crate::testing::seeded(2000))]

    #[test]
    fn redacted_text_is_clean_and_keeps_its_lines(text in jumble()) {
        let text = format!("start\n{text}");
        let clean = redact(&text);
        prop_assert_eq!(first_secret(&clean), None);
        prop_assert_eq!(clean.matches('\n').count(), text.matches('\n').count());
    }

    #[test]
    fn no_surroundings_let_a_secret_through(before in jumble(), after in jumble()) {
        let mark = "Unique0Mark".repeat(4);
        let key = format!("{}\n{mark}", armour("BEGIN", "EC PRIVATE KEY"));
        for secret in [format!("npm_{mark}"), format!("<private>{mark}"), key] {
            let text = format!("{before} {secret} {after}");
            prop_assert!(!redact(&text).contains("Unique"), "{}", text);
        }
    }
}
