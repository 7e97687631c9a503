//! Tokens that their issuers made recognisable by a prefix.

use super::Finding;
use super::bytes::{LOOKAHEAD, head, is_base64, is_identifier, is_url_safe, pieces, run};
use Alphabet::{Alphanumeric, Base64, Dotted, Hex, Path, Upper, UrlSafe, Word};

#[derive(Clone, Copy)]
pub enum Alphabet {
    Hex,
    Upper,
    Alphanumeric,
    Word,
    UrlSafe,
    Base64,
    /// URL-safe parts joined by dots.
    Dotted,
    /// URL-safe parts joined by slashes.
    Path,
}

pub struct Shape {
    pub prefix: &'static str,
    pub alphabet: Alphabet,
    /// The fewest bytes after the prefix. There is no most: issuers lengthen their tokens.
    pub min: usize,
    pub kind: &'static str,
}

const fn shape(prefix: &'static str, alphabet: Alphabet, min: usize, kind: &'static str) -> Shape {
    Shape { prefix, alphabet, min, kind }
}

/// Sorted by prefix. Of two that match, the longer prefix names the kind.
pub const SHAPES: &[Shape] = &[
    shape("1//0", UrlSafe, 40, "Google refresh token"),
    shape("ABIA", Upper, 16, "AWS access key"),
    shape("ABSK", Base64, 100, "AWS Bedrock key"),
    shape("ACCA", Upper, 16, "AWS access key"),
    shape("AGE-SECRET-KEY-1", Upper, 50, "age key"),
    shape("AIza", UrlSafe, 30, "Google API key"),
    shape("AKCp", Alphanumeric, 60, "Artifactory key"),
    shape("AKIA", Upper, 16, "AWS access key"),
    shape("ASIA", Upper, 16, "AWS access key"),
    shape("ATATT3", Base64, 60, "Atlassian token"),
    shape("GOCSPX-", UrlSafe, 24, "Google client secret"),
    shape("HRKU-", UrlSafe, 36, "Heroku key"),
    shape("PMAK-", UrlSafe, 50, "Postman key"),
    shape("SG.", Dotted, 40, "SendGrid key"),
    shape("SK", Hex, 32, "Twilio key"),
    shape("dapi", Hex, 32, "Databricks token"),
    shape("dckr_pat_", UrlSafe, 24, "Docker token"),
    shape("discord.com/api/webhooks/", Path, 40, "Discord webhook"),
    shape("discordapp.com/api/webhooks/", Path, 40, "Discord webhook"),
    shape("doo_v1_", Hex, 64, "DigitalOcean token"),
    shape("dop_v1_", Hex, 64, "DigitalOcean token"),
    shape("dor_v1_", Hex, 64, "DigitalOcean token"),
    shape("dp.pt.", Dotted, 40, "Doppler token"),
    shape("dp.st.", Dotted, 40, "Doppler token"),
    shape("eyJ", Dotted, 20, "JSON web token"),
    shape("fm2_", Base64, 100, "Fly.io token"),
    shape("gho_", Alphanumeric, 20, "GitHub token"),
    shape("ghp_", Alphanumeric, 20, "GitHub token"),
    shape("ghr_", Alphanumeric, 20, "GitHub token"),
    shape("ghs_", Dotted, 20, "GitHub token"),
    shape("ghu_", Alphanumeric, 20, "GitHub token"),
    shape("github_pat_", Word, 22, "GitHub token"),
    shape("glagent-", Dotted, 20, "GitLab token"),
    shape("glc_", Base64, 32, "Grafana token"),
    shape("glcbt-", Dotted, 20, "GitLab token"),
    shape("gldt-", Dotted, 20, "GitLab token"),
    shape("gloas-", Dotted, 20, "GitLab token"),
    shape("glpat-", Dotted, 20, "GitLab token"),
    shape("glptt-", Dotted, 20, "GitLab token"),
    shape("glrt-", Dotted, 20, "GitLab token"),
    shape("glsa_", Word, 32, "Grafana token"),
    shape("glsoat-", Dotted, 20, "GitLab token"),
    shape("gsk_", Alphanumeric, 40, "Groq key"),
    shape("hf_", Alphanumeric, 30, "Hugging Face token"),
    shape("hooks.slack.com/services/", Path, 20, "Slack webhook"),
    shape("hooks.slack.com/triggers/", Path, 20, "Slack webhook"),
    shape("hooks.slack.com/workflows/", Path, 20, "Slack webhook"),
    shape("hvb.", UrlSafe, 24, "Vault token"),
    shape("hvs.", UrlSafe, 24, "Vault token"),
    shape("lin_api_", Alphanumeric, 32, "Linear key"),
    shape("npm_", Alphanumeric, 30, "npm token"),
    shape("ntn_", Alphanumeric, 40, "Notion token"),
    shape("ops_eyJ", Base64, 100, "1Password token"),
    shape("pplx-", Alphanumeric, 40, "Perplexity key"),
    shape("pscale_pw_", Dotted, 32, "PlanetScale token"),
    shape("pscale_tkn_", Dotted, 32, "PlanetScale token"),
    shape("pul-", Hex, 40, "Pulumi token"),
    shape("pypi-Ag", UrlSafe, 30, "PyPI token"),
    shape("r8_", Alphanumeric, 36, "Replicate token"),
    shape("rk_live_", Alphanumeric, 10, "Stripe key"),
    shape("rk_test_", Alphanumeric, 10, "Stripe key"),
    shape("rubygems_", Hex, 48, "RubyGems key"),
    shape("sb_secret_", UrlSafe, 24, "Supabase key"),
    shape("sbp_", Hex, 40, "Supabase token"),
    shape("shpat_", Hex, 32, "Shopify token"),
    shape("shpca_", Hex, 32, "Shopify token"),
    shape("shppa_", Hex, 32, "Shopify token"),
    shape("shpss_", Hex, 32, "Shopify token"),
    shape("sk-", UrlSafe, 20, "OpenAI key"),
    shape("sk-ant-", UrlSafe, 16, "Anthropic key"),
    shape("sk-or-", UrlSafe, 32, "OpenRouter key"),
    shape("sk_live_", Alphanumeric, 10, "Stripe key"),
    shape("sk_test_", Alphanumeric, 10, "Stripe key"),
    shape("sntrys_", Base64, 60, "Sentry token"),
    shape("sntryu_", Base64, 60, "Sentry token"),
    shape("spor_pat_", UrlSafe, 16, "Spor token"),
    shape("sq0atp-", UrlSafe, 22, "Square token"),
    shape("sq0csp-", UrlSafe, 22, "Square token"),
    shape("tskey-", UrlSafe, 24, "Tailscale key"),
    shape("whsec_", Base64, 24, "webhook secret"),
    shape("xai-", Alphanumeric, 40, "xAI key"),
    shape("xapp-", UrlSafe, 10, "Slack token"),
    shape("xkeysib-", UrlSafe, 64, "Brevo key"),
    shape("xoxa-", UrlSafe, 10, "Slack token"),
    shape("xoxb-", UrlSafe, 10, "Slack token"),
    shape("xoxc-", UrlSafe, 10, "Slack token"),
    shape("xoxe-", UrlSafe, 10, "Slack token"),
    shape("xoxp-", UrlSafe, 10, "Slack token"),
    shape("xoxr-", UrlSafe, 10, "Slack token"),
    shape("xoxs-", UrlSafe, 10, "Slack token"),
    shape("ya29.", Dotted, 30, "Google access token"),
];

/// For each first byte, its range of `SHAPES`.
static BY_FIRST_BYTE: [(usize, usize); 256] = {
    let mut ranges = [(0, 0); 256];
    let mut index = 0;
    while index < SHAPES.len() {
        let range = &mut ranges[SHAPES[index].prefix.as_bytes()[0] as usize];
        if range.1 == 0 {
            range.0 = index;
        }
        index += 1;
        range.1 = index;
    }
    ranges
};

pub fn find(text: &[u8], found: &mut Vec<Finding>) {
    let (mut at, mut last_end) = (0, 0);
    while at < text.len() {
        let (from, to) = BY_FIRST_BYTE[usize::from(text[at])];
        if from < to
            && starts_word(&text[last_end..at])
            && let Some((shape, len)) = SHAPES[from..to].iter().rev().find_map(|s| Some((s, s.match_len(&text[at..])?)))
        {
            // A webhook's host says what the link was, and is no secret.
            let kept = if matches!(shape.alphabet, Path) { shape.prefix.len() } else { 0 };
            found.push(Finding::secret(at + kept..at + len, shape.kind));
            at += len;
            last_end = at;
        } else {
            at += 1;
        }
    }
}

/// Escapes end in a letter or digit, yet part words: `\n`, `%3D` and a terminal's `ESC[1m`.
fn starts_word(before: &[u8]) -> bool {
    match before {
        [] | [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', b'0'..=b'3', _] => true,
        [.., b'[' | b';', b'0'..=b'9', b'm'] => true,
        [.., b'[' | b';', b'0'..=b'9', b'0'..=b'9', b'm'] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
    }
}

impl Shape {
    fn match_len(&self, rest: &[u8]) -> Option<usize> {
        let body = rest.strip_prefix(self.prefix.as_bytes())?;
        let sample = &body[..self.alphabet.run_len(head(body))];
        let is_token = sample.len() >= self.min
            && !is_slug(sample)
            && match self.prefix {
                // Any base64 JSON starts so. A web token has a dot, unless its header is long.
                "eyJ" => sample.contains(&b'.') || sample.len() == LOOKAHEAD,
                // Longer runs of capitals are words or DNA.
                "AKIA" | "ASIA" | "ABIA" | "ACCA" => sample.len() <= self.min + 4,
                _ => true,
            };
        is_token.then(|| self.prefix.len() + self.alphabet.run_len(body))
    }
}

impl Alphabet {
    fn run_len(self, bytes: &[u8]) -> usize {
        match self {
            Hex => run(bytes, |byte| byte.is_ascii_hexdigit()),
            Upper => run(bytes, |byte| byte.is_ascii_uppercase() || byte.is_ascii_digit()),
            Alphanumeric => run(bytes, |byte| byte.is_ascii_alphanumeric()),
            Word => run(bytes, is_identifier),
            UrlSafe => run(bytes, is_url_safe),
            Base64 => run(bytes, |byte| is_base64(byte) || is_url_safe(byte)),
            Dotted => joined_len(bytes, b'.'),
            Path => joined_len(bytes, b'/'),
        }
    }
}

/// A joint with nothing after it, such as a sentence's full stop, is left out.
fn joined_len(bytes: &[u8], joint: u8) -> usize {
    let mut len = run(bytes, is_url_safe);
    while matches!(bytes[len..], [first, second, ..] if first == joint && is_url_safe(second)) {
        len += 1 + run(&bytes[len + 1..], is_url_safe);
    }
    len
}

/// Short lower-case words joined together, as in a node id.
fn is_slug(body: &[u8]) -> bool {
    let is_word = |piece: &[u8]| piece.len() <= 15 && piece.iter().filter(|byte| byte.is_ascii_digit()).count() <= 8;
    !body.iter().any(u8::is_ascii_uppercase) && pieces(body).count() > 1 && pieces(body).all(is_word)
}
