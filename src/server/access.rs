//! Who may call what: client certificates and bearer tokens.

use std::sync::Arc;

use anyhow::{Context, bail, ensure};
use http::{HeaderMap, header::AUTHORIZATION};
use ring::digest::{Digest, SHA256, digest};
use subtle::{ConditionallySelectable, ConstantTimeEq};
use tonic::Status;

use super::{methods::Needs, settings::Settings};

/// Digests are compared, so that the time taken says nothing even of a token's length.
struct Token {
    digest: Digest,
    /// The most that it may do.
    grants: Needs,
    /// For the log.
    name: Arc<str>,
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

    /// Sets `token_name` if a known token was sent, whether or not that allows the call.
    pub fn check(
        &self,
        needs: Needs,
        headers: &HeaderMap,
        has_certificate: bool,
        token_name: &mut Option<Arc<str>>,
    ) -> Result<(), Status> {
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
        let mut found = u64::MAX;
        for (at, token) in (0..).zip(&self.tokens) {
            found.conditional_assign(&at, token.digest.as_ref().ct_eq(sent.as_ref()));
        }
        let token = self.tokens.get(found as usize).ok_or_else(|| Status::unauthenticated("the token is not known"))?;
        *token_name = Some(token.name.clone());
        match token.grants {
            grants if grants >= needs => Ok(()),
            Needs::Append => {
                Err(Status::permission_denied("the token is append-only, and this call removes stored ticks"))
            }
            _ => Err(Status::permission_denied("the token is read-only, and this call changes a series")),
        }
    }
}

/// Errors name the line and never quote it.
fn parse_tokens(text: &str) -> anyhow::Result<Vec<Token>> {
    let mut tokens = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        let mut words: Vec<_> = line.split_whitespace().take_while(|word| !word.starts_with('#')).collect();
        let named = words.iter().skip(1).position(|word| word.starts_with("name=")).map(|at| words.remove(at + 1));
        let name = named.map_or(format!("line {number}"), |word| word["name=".len()..].into()).into();
        let (token, grants) = match words[..] {
            [] => continue,
            [first, ..] if first.starts_with("name=") => bail!("line {number}: put the token first, then its name"),
            ["read-only" | "append-only" | "read-write", ..] => {
                bail!("line {number}: put the token first, then its access")
            }
            [token] | [token, "read-write"] => (token, Needs::Write),
            [token, "append-only"] => (token, Needs::Append),
            [token, "read-only"] => (token, Needs::Read),
            _ => {
                bail!(
                    "line {number}: expected a token, optionally followed by read-only, append-only or read-write, and name=NAME"
                )
            }
        };
        ensure!(token.is_ascii(), "line {number}: a token must be ASCII, since it is sent in a header");
        tokens.push(Token { digest: digest(&SHA256, token.as_bytes()), grants, name });
    }
    ensure!(!tokens.is_empty(), "it holds no token");
    // The search finds the last match, so a token that is listed twice gets its wider access.
    tokens.sort_by_key(|token| token.grants);
    Ok(tokens)
}
