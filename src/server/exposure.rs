//! Which addresses the server may listen on, given its credentials.

use std::net::IpAddr;

use anyhow::ensure;

use super::settings::Settings;

/// Refuses to let other machines call without credentials, or send tokens in plain text, unless a flag allows that.
pub fn check_exposure(address: IpAddr, settings: &Settings) -> anyhow::Result<()> {
    if address.to_canonical().is_loopback() {
        return Ok(());
    }
    let has_tokens = settings.token_file.is_some();
    ensure!(
        has_tokens || settings.tls_client_ca.is_some() || settings.allow_anonymous,
        "anyone who can reach {address} could read and delete every series; set --token-file or --tls-client-ca, \
         or --allow-anonymous if the network is trusted (PROFIT_TOKEN_FILE, PROFIT_TLS_CLIENT_CA, \
         PROFIT_ALLOW_ANONYMOUS=true)"
    );
    ensure!(
        !has_tokens || settings.tls_cert.is_some() || settings.allow_plaintext,
        "tokens would reach {address} in plain text; set --tls-cert and --tls-key, or --allow-plaintext if the \
         network encrypts them (PROFIT_TLS_CERT, PROFIT_TLS_KEY, PROFIT_ALLOW_PLAINTEXT=true)"
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use clap::{Args, Command, FromArgMatches};

    use super::*;

    fn refusal(address: &str, flags: &str) -> Option<String> {
        let flags = flags.replace("TLS", "--tls-cert c --tls-key k");
        let command = Settings::augment_args(Command::new("serve").no_binary_name(true));
        let settings = Settings::from_arg_matches(&command.get_matches_from(flags.split_whitespace())).unwrap();
        check_exposure(address.parse().unwrap(), &settings).err().map(|error| error.to_string())
    }

    #[test]
    fn beyond_loopback_needs_credentials_and_tokens_need_tls() {
        for (flags, missing) in [
            ("", Some("--allow-anonymous")),
            ("TLS", Some("--allow-anonymous")),
            ("--allow-plaintext", Some("--allow-anonymous")),
            ("--token-file t", Some("--allow-plaintext")),
            ("--token-file t --allow-anonymous", Some("--allow-plaintext")),
            ("--allow-anonymous", None),
            ("--token-file t --allow-plaintext", None),
            ("--token-file t TLS", None),
            ("--tls-client-ca a TLS", None),
        ] {
            for address in ["0.0.0.0", "::", "192.0.2.1", "::ffff:192.0.2.1"] {
                match (refusal(address, flags), missing) {
                    (Some(message), Some(flag)) => assert!(message.contains(flag), "{flags}: {message}"),
                    (refusal, _) => assert_eq!(refusal.as_deref(), missing, "{flags}"),
                }
            }
            for address in ["127.0.0.1", "127.8.9.1", "::1", "::ffff:127.0.0.1"] {
                assert_eq!(refusal(address, flags), None);
            }
        }
    }
}
