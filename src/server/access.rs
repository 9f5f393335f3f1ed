//! The token file, and what each of its tokens may call.

use std::{collections::HashMap, path::Path, sync::Arc};

use anyhow::{Context, anyhow, bail, ensure};
use http::{HeaderMap, header::AUTHORIZATION};
use ring::digest::{Digest, SHA256, digest};
use subtle::{ConditionallySelectable, ConstantTimeEq};
use tonic::Status;

use super::{handlers::Scope, methods::Needs};
use crate::series::Names;

#[derive(Clone)]
pub struct Token {
    /// Digests are compared, so that the time taken says nothing even of a token's length.
    digest: Digest,
    /// The most that it may do.
    grants: Needs,
    /// `None` allows every name.
    pub scope: Option<Arc<Scope>>,
    /// For the log.
    pub name: Arc<str>,
}

impl Token {
    pub fn allow(&self, needs: Needs) -> Result<(), Status> {
        match self.grants {
            grants if grants >= needs => Ok(()),
            Needs::Append => Err(Status::permission_denied(
                "the token is append-only, and this call removes or changes what is stored",
            )),
            _ => Err(Status::permission_denied("the token is read-only, and this call changes what is stored")),
        }
    }

    /// Keeps only the access that `other` has too.
    fn narrow_to(&mut self, other: &Self) {
        self.grants = self.grants.min(other.grants);
        self.scope = match (self.scope.take(), &other.scope) {
            (Some(own), Some(other)) => Some(Arc::new(Scope {
                series: own.series.and(&other.series),
                accounts: own.accounts.and(&other.accounts),
            })),
            (own, other) => own.or(other.clone()),
        };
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
        let mut scopes = HashMap::new();
        let mut first_fault = None;
        let mut words_of_bad_lines = Vec::new();
        for (number, line) in (1..).zip(text.lines()) {
            let words = Vec::from_iter(line.split_whitespace().take_while(|word| !word.starts_with('#')));
            let has_one_scope = |token: Option<Token>| {
                if let Some(Token { digest, scope, .. }) = &token {
                    let first = scopes.entry(digest.as_ref().to_vec()).or_insert_with(|| scope.clone());
                    ensure!(first == scope, "the token is listed earlier with other limits; keep one line for it");
                }
                Ok(token)
            };
            match parse_line(number, &words).and_then(has_one_scope) {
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
                    old.narrow_to(new);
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
fn parse_line(number: usize, words: &[&str]) -> anyhow::Result<Option<Token>> {
    const KEYS: [&str; 3] = ["name=", "series=", "account="];
    let is_setting = |word: &str| KEYS.iter().any(|key| word.starts_with(key));
    let Some((&token, rest)) = words.split_first() else { return Ok(None) };
    ensure!(!is_setting(token), "put the token first, then its name and its limits");
    ensure!(!["read-only", "append-only", "read-write"].contains(&token), "put the token first, then its access");
    let [names, series, accounts] =
        KEYS.map(|key| Vec::from_iter(rest.iter().filter_map(|word| word.strip_prefix(key))));
    let grants = match Vec::from_iter(rest.iter().copied().filter(|word| !is_setting(word)))[..] {
        [] | ["read-write"] if names.len() < 2 => Needs::Write,
        ["append-only"] if names.len() < 2 => Needs::Append,
        ["read-only"] if names.len() < 2 => Needs::Read,
        _ => bail!(
            "expected a token, optionally followed by read-only, append-only or read-write, name=NAME, \
             and any number of series=NAME and account=NAME"
        ),
    };
    ensure!(token.is_ascii(), "a token must be ASCII, since it is sent in a header");
    ensure!(
        !series.contains(&"") && !accounts.contains(&""),
        "series= and account= need a name, with no blank before it"
    );
    let allowed =
        |patterns: &[&str]| if patterns.is_empty() { Names::all() } else { Names::matching(patterns.iter().copied()) };
    let scope = Scope { series: allowed(&series), accounts: allowed(&accounts) };
    Ok(Some(Token {
        digest: digest(&SHA256, token.as_bytes()),
        grants,
        scope: (series.len() + accounts.len() > 0).then(|| Arc::new(scope)),
        name: names.first().map_or(format!("line {number}"), |&name| name.into()).into(),
    }))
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

    #[test]
    fn a_file_with_a_bad_line_leaves_only_the_names_that_both_files_allow() {
        let mut tokens = Tokens::default();
        tokens.replace("moved series=a series=b\nlimited").unwrap();
        let fault = tokens.replace("moved series=b series=c\nlimited series=c*\nlimited series=d").unwrap_err();
        assert!(fault.to_string().starts_with("line 3"));
        let allowed = |token: &str| {
            let scope = tokens.find(Some(&digest(&SHA256, token.as_bytes()))).unwrap().scope.clone().unwrap();
            ["a", "b", "c", "d"].map(|name| scope.series.contains(name))
        };
        assert_eq!(["moved", "limited"].map(allowed), [[false, true, false, false], [false, false, true, false]]);
    }
}
