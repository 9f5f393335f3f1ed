//! The token file, and what each of its tokens may call.

use std::{path::Path, sync::Arc};

use anyhow::{Context, anyhow, bail, ensure};
use http::{HeaderMap, header::AUTHORIZATION};
use ring::digest::{Digest, SHA256, digest};
use subtle::{ConditionallySelectable, ConstantTimeEq};
use tonic::Status;

use super::methods::Needs;

#[derive(Clone)]
pub struct Token {
    /// Digests are compared, so that the time taken says nothing even of a token's length.
    digest: Digest,
    /// The most that it may do.
    grants: Needs,
    /// For the log.
    pub name: Arc<str>,
}

impl Token {
    pub fn allow(&self, needs: Needs) -> Result<(), Status> {
        match self.grants {
            grants if grants >= needs => Ok(()),
            Needs::Append => Err(Status::permission_denied(
                "the token is append-only, and this call removes or changes stored ticks",
            )),
            _ => Err(Status::permission_denied("the token is read-only, and this call changes a series")),
        }
    }
}

/// The digest of the bearer token in a request's headers.
pub fn sent_token(headers: &HeaderMap) -> Option<Digest> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| digest(&SHA256, token.trim().as_bytes()))
}

#[derive(Clone, Default)]
pub struct Tokens(Vec<Token>);

impl Tokens {
    /// A server does not start without any token, since nobody could call it.
    pub fn load(file: &Path) -> anyhow::Result<Self> {
        let mut tokens = Self::default();
        tokens.reload(file)?;
        ensure!(!tokens.0.is_empty(), "token file {}: it holds no token", file.display());
        Ok(tokens)
    }

    /// After an error no token has been added or given more access. Some may have been revoked.
    pub fn reload(&mut self, file: &Path) -> anyhow::Result<()> {
        let text = crate::formats::text::read_to_string(file).map_err(anyhow::Error::from);
        text.and_then(|text| self.replace(&text)).with_context(|| format!("token file {}", file.display()))
    }

    fn replace(&mut self, text: &str) -> anyhow::Result<()> {
        let mut listed = Vec::new();
        let mut first_fault = None;
        let mut words_of_bad_lines = Vec::new();
        for (number, line) in (1..).zip(text.lines()) {
            let words = Vec::from_iter(line.split_whitespace().take_while(|word| !word.starts_with('#')));
            match parse_line(number, words.clone()) {
                Ok(token) => listed.extend(token),
                Err(fault) => {
                    first_fault.get_or_insert(anyhow!("line {number}: {fault}"));
                    words_of_bad_lines.extend(words.iter().map(|word| digest(&SHA256, word.as_bytes())));
                }
            }
        }
        // The search finds the last match, so a token that is listed twice gets its wider access.
        listed.sort_by_key(|token| token.grants);
        let listed = Self(listed);
        let Some(fault) = first_fault else {
            *self = listed;
            return Ok(());
        };
        // A slip on one line must not keep alive a token that was taken off another. But a file without a good line
        // may be the wrong file altogether, so it says nothing.
        if !listed.0.is_empty() {
            self.0.retain_mut(|old| match listed.find(Some(&old.digest)) {
                Ok(new) => {
                    old.grants = old.grants.min(new.grants);
                    true
                }
                Err(_) => words_of_bad_lines.iter().any(|word| word.as_ref() == old.digest.as_ref()),
            });
        }
        Err(fault)
    }

    pub fn find(&self, sent: Option<&Digest>) -> Result<&Token, Status> {
        let missing = || Status::unauthenticated("this server requires a token, as \"authorization: Bearer TOKEN\"");
        let sent = sent.ok_or_else(missing)?;
        let mut found = u64::MAX;
        for (at, token) in (0..).zip(&self.0) {
            found.conditional_assign(&at, token.digest.as_ref().ct_eq(sent.as_ref()));
        }
        self.0.get(found as usize).ok_or_else(|| Status::unauthenticated("the token is not known"))
    }
}

/// Errors never quote the line.
fn parse_line(number: usize, mut words: Vec<&str>) -> anyhow::Result<Option<Token>> {
    let named = words.iter().skip(1).position(|word| word.starts_with("name=")).map(|at| words.remove(at + 1));
    let name = named.map_or(format!("line {number}"), |word| word["name=".len()..].into()).into();
    let (token, grants) = match words[..] {
        [] => return Ok(None),
        [first, ..] if first.starts_with("name=") => bail!("put the token first, then its name"),
        ["read-only" | "append-only" | "read-write", ..] => bail!("put the token first, then its access"),
        [token] | [token, "read-write"] => (token, Needs::Write),
        [token, "append-only"] => (token, Needs::Append),
        [token, "read-only"] => (token, Needs::Read),
        _ => bail!("expected a token, optionally followed by read-only, append-only or read-write, and name=NAME"),
    };
    ensure!(token.is_ascii(), "a token must be ASCII, since it is sent in a header");
    Ok(Some(Token { digest: digest(&SHA256, token.as_bytes()), grants, name }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_with_a_bad_line_takes_access_away_and_gives_none() {
        let mut tokens = Tokens::default();
        tokens.replace("gone\nnarrowed\nwidened read-only\nmistyped").unwrap();
        let fault = tokens.replace("narrowed read-only\nwidened\nmistyped read-onyl\nadded").unwrap_err();
        assert!(fault.to_string().starts_with("line 3"));
        let grants = |token: &str| tokens.find(Some(&digest(&SHA256, token.as_bytes()))).ok().map(|token| token.grants);
        assert_eq!(
            ["gone", "narrowed", "widened", "mistyped", "added"].map(grants),
            [None, Some(Needs::Read), Some(Needs::Read), Some(Needs::Write), None]
        );
    }
}
