//! Who may call what: client certificates and bearer tokens.

use anyhow::{Context, bail, ensure};
use http::{HeaderMap, header::AUTHORIZATION};
use ring::digest::{Digest, SHA256, digest};
use subtle::{Choice, ConstantTimeEq};
use tonic::Status;

use super::{methods::Needs, settings::Settings};

/// Digests are compared, so that the time taken says nothing even of a token's length.
struct Token {
    digest: Digest,
    writes: bool,
}

pub struct Access {
    /// Empty when none is required.
    tokens: Vec<Token>,
    needs_certificate: bool,
}

impl Access {
    pub fn load(settings: &Settings) -> anyhow::Result<Self> {
        let tokens = settings.token_file.as_ref().map(|file| {
            let text = crate::text::read_to_string(file).map_err(Into::into);
            text.and_then(|text| parse_tokens(&text)).with_context(|| format!("token file {}", file.display()))
        });
        Ok(Self {
            tokens: tokens.transpose()?.unwrap_or_default(),
            needs_certificate: settings.tls_client_ca.is_some(),
        })
    }

    /// Whether anyone who can connect may call anything.
    pub fn is_open(&self) -> bool {
        self.tokens.is_empty() && !self.needs_certificate
    }

    pub fn check(&self, needs: Needs, headers: &HeaderMap, has_certificate: bool) -> Result<(), Status> {
        if needs == Needs::Nothing {
            return Ok(());
        }
        if self.needs_certificate && !has_certificate {
            return Err(Status::unauthenticated("this server requires a client certificate"));
        }
        if self.tokens.is_empty() {
            return Ok(());
        }
        let header = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let Some((_, sent)) = header.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) else {
            return Err(Status::unauthenticated("this server requires a token, as \"authorization: Bearer TOKEN\""));
        };
        let sent = digest(&SHA256, sent.trim().as_bytes());
        let (mut known, mut writes) = (Choice::from(0), Choice::from(0));
        for token in &self.tokens {
            let same = token.digest.as_ref().ct_eq(sent.as_ref());
            known |= same;
            writes |= same & Choice::from(u8::from(token.writes));
        }
        match (bool::from(known), bool::from(writes) || needs == Needs::Read) {
            (false, _) => Err(Status::unauthenticated("the token is not known")),
            (true, false) => Err(Status::permission_denied("the token is read-only, and this call changes a series")),
            (true, true) => Ok(()),
        }
    }
}

/// Errors name the line and never quote it.
fn parse_tokens(text: &str) -> anyhow::Result<Vec<Token>> {
    let mut tokens = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        let words: Vec<_> = line.split_whitespace().take_while(|word| !word.starts_with('#')).collect();
        let (token, writes) = match words[..] {
            [] => continue,
            ["read-only" | "read-write", ..] => bail!("line {number}: put the token first, then its access"),
            [token] | [token, "read-write"] => (token, true),
            [token, "read-only"] => (token, false),
            _ => bail!("line {number}: expected a token, optionally followed by read-only or read-write"),
        };
        ensure!(token.is_ascii(), "line {number}: a token must be ASCII, since it is sent in a header");
        tokens.push(Token { digest: digest(&SHA256, token.as_bytes()), writes });
    }
    ensure!(!tokens.is_empty(), "it holds no token");
    Ok(tokens)
}
