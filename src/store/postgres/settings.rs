//! libpq's connection settings, from a `postgres://` URL and the `PG*` variables. Each is honoured or refused by name.
//!
//! No error quotes a value, since a password with a stray character in it can end up in any of them.

use std::collections::BTreeMap;

use anyhow::{Context, bail, ensure};

/// The settings that are honoured, each with its variable.
const HONOURED: [(&str, &str); 23] = [
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("port", "PGPORT"),
    ("dbname", "PGDATABASE"),
    ("user", "PGUSER"),
    ("password", "PGPASSWORD"),
    ("options", "PGOPTIONS"),
    ("application_name", "PGAPPNAME"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("target_session_attrs", "PGTARGETSESSIONATTRS"),
    ("load_balance_hosts", "PGLOADBALANCEHOSTS"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("sslmode", "PGSSLMODE"),
    ("sslnegotiation", "PGSSLNEGOTIATION"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
    ("tcp_user_timeout", ""),
    ("keepalives", ""),
    ("keepalives_idle", ""),
    ("keepalives_interval", ""),
    ("keepalives_count", ""),
    ("keepalives_retries", ""),
];

/// libpq's other settings, each with its variable and the one value, if any, that asks for what happens anyway.
const UNSUPPORTED: [(&str, &str, &str); 21] = [
    ("passfile", "PGPASSFILE", ""),
    ("service", "PGSERVICE", ""),
    ("require_auth", "PGREQUIREAUTH", ""),
    ("requirepeer", "PGREQUIREPEER", ""),
    ("requiressl", "PGREQUIRESSL", "0"),
    ("sslpassword", "", ""),
    ("sslcrl", "PGSSLCRL", ""),
    ("sslcrldir", "PGSSLCRLDIR", ""),
    ("sslsni", "PGSSLSNI", "1"),
    ("sslcertmode", "PGSSLCERTMODE", "allow"),
    ("sslcompression", "PGSSLCOMPRESSION", "0"),
    ("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION", "TLSv1.2"),
    ("ssl_max_protocol_version", "PGSSLMAXPROTOCOLVERSION", "TLSv1.3"),
    ("min_protocol_version", "PGMINPROTOCOLVERSION", "3.0"),
    ("max_protocol_version", "PGMAXPROTOCOLVERSION", "3.0"),
    ("gssencmode", "PGGSSENCMODE", "disable"),
    ("gssdelegation", "PGGSSDELEGATION", "0"),
    ("gsslib", "PGGSSLIB", ""),
    ("krbsrvname", "PGKRBSRVNAME", ""),
    ("client_encoding", "PGCLIENTENCODING", "UTF8"),
    ("replication", "", ""),
];

/// By keyword. Only those of [`HONOURED`] that have a value are present.
pub type Settings = BTreeMap<&'static str, String>;

/// Whether `text` is in libpq's other form, such as `host=db dbname=x`.
pub fn has_keywords(text: &str) -> bool {
    let keyword = text.split_once('=').map(|(keyword, _)| keyword.trim());
    let mut known = HONOURED.iter().map(|setting| setting.0).chain(UNSUPPORTED.iter().map(|setting| setting.0));
    known.any(|known| Some(known) == keyword) || text.contains("password=")
}

/// `address` is the URL after its `://`. What it says overrides the variables.
pub fn read(address: &str, variable: impl Fn(&str) -> Option<String>) -> anyhow::Result<Settings> {
    let mut given = split(address)?;
    let mut take = |keyword: &'static str, name: &'static str| {
        let from_variable = || Some((name, variable(name)?)).filter(|_| !name.is_empty());
        given
            .remove(keyword)
            .map(|value| (keyword, value))
            .or_else(from_variable)
            .filter(|(_, value)| !value.is_empty())
    };
    let settings = HONOURED.iter().filter_map(|&(keyword, name)| Some((keyword, take(keyword, name)?.1))).collect();
    for (keyword, name, harmless) in UNSUPPORTED {
        if let Some((source, _)) = take(keyword, name).filter(|(_, value)| !value.eq_ignore_ascii_case(harmless)) {
            bail!("{source} is not supported; leave it out");
        }
    }
    let Some(unknown) = given.into_keys().next() else { return Ok(settings) };
    // After a password, an unknown word may well be the rest of that password.
    let is_safe = address.split_once("password=").is_none_or(|(_, rest)| !rest.contains(&unknown));
    bail!("{} is not a connection setting", if is_safe { &unknown } else { "the parameter after the password" })
}

/// `[user[:password]@][host[:port],...][/dbname][?keyword=value&...]`
fn split(address: &str) -> anyhow::Result<BTreeMap<String, String>> {
    const ENCODE: &str = "percent-encode the characters @ / ? & and % in its password";
    // A password may hold a bare `?`, so the query begins at the first one that a keyword follows.
    let is_query = |at: &usize| {
        let rest = &address[at + 1..];
        rest.is_empty() || rest.trim_start_matches(|c: char| c.is_ascii_lowercase() || c == '_').starts_with('=')
    };
    let (address, query) = match address.match_indices('?').map(|(at, _)| at).find(is_query) {
        Some(at) => (&address[..at], &address[at + 1..]),
        None => (address, ""),
    };
    let (account, place) = address.split_once('@').unwrap_or(("", address));
    let (user, password) = account.split_once(':').unwrap_or((account, ""));
    ensure!(password.is_empty() || !place.contains('@'), "the URL has two @; {ENCODE}");
    let (servers, dbname) = place.split_once('/').unwrap_or((place, ""));
    let (hosts, ports): (Vec<_>, Vec<_>) = servers
        .split(',')
        .map(|server| server.rsplit_once(':').filter(|_| !server.ends_with(']')).unwrap_or((server, "")))
        .map(|(host, port)| (host.trim_matches(['[', ']']), port))
        .unzip();
    let (hosts, ports) = (hosts.join(","), ports.join(","));
    let mut pairs =
        vec![("user", user), ("password", password), ("host", &hosts), ("port", &ports), ("dbname", dbname)];
    pairs.retain(|(_, value)| !value.trim_matches(',').is_empty());
    for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
        pairs.push(parameter.split_once('=').with_context(|| format!("a parameter of the URL has no =; {ENCODE}"))?);
    }
    let decode = |text| percent_encoding::percent_decode_str(text).decode_utf8().map(String::from).ok();
    let decoded: Option<_> = pairs.into_iter().map(|(keyword, value)| decode(keyword).zip(decode(value))).collect();
    decoded.context("the URL is not UTF-8 once it is decoded")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spelled(address: &str, variables: &[(&str, &str)]) -> String {
        let variable = |name: &str| variables.iter().find(|pair| pair.0 == name).map(|pair| pair.1.to_owned());
        match read(address, variable) {
            Ok(settings) => {
                Vec::from_iter(settings.iter().map(|(keyword, value)| format!("{keyword}={value}"))).join(" ")
            }
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn a_url_overrides_the_variables_and_its_parameters_override_the_rest() {
        for (address, expected) in [
            ("", "host=elsewhere port=7"),
            ("u:p%40?x@db:1/d", "dbname=d host=db password=p@?x port=1 user=u"),
            ("db:1?port=2", "host=db port=2"),
            ("db?password=ab@/secret", "host=db password=ab@/secret port=7"),
            ("[::1],b:2/d", "dbname=d host=::1,b port=,2"),
            ("%2Frun%2Fpg?sslrootcert=my%20ca.pem&gssencmode=disable", "host=/run/pg port=7 sslrootcert=my ca.pem"),
        ] {
            assert_eq!(spelled(address, &[("PGHOST", "elsewhere"), ("PGPORT", "7")]), expected);
        }
    }

    #[test]
    fn what_is_not_honoured_is_refused_by_name_without_showing_a_password() {
        assert_eq!(spelled("db", &[("PGSERVICE", "x")]), "PGSERVICE is not supported; leave it out");
        assert_eq!(spelled("db?sslcrl=x", &[]), "sslcrl is not supported; leave it out");
        assert_eq!(spelled("db?sslmod=require", &[]), "sslmod is not a connection setting");
        for address in ["u:a@secret@db", "db?password=a&secret", "db?password=a&secret=1"] {
            assert!(read(address, |_| None).is_err_and(|error| !error.to_string().contains("secret")), "{address}");
        }
    }
}
