//! Takes a connection URL apart into libpq's parameters. No error repeats what may be a password.

use indexmap::IndexMap;
use percent_encoding::percent_decode_str;

use crate::host::{Error, ErrorCode};

/// Each by libpq's name for it.
pub(super) type Parameters = IndexMap<String, String>;

pub(super) fn invalid(reason: impl std::fmt::Display) -> Error {
    ErrorCode::Invalid.because(format_args!("the database URL {reason}"))
}

fn malformed() -> Error {
    invalid("is malformed; percent-encode special characters in a password or a name")
}

fn decoded(text: &str) -> Result<String, Error> {
    let decoded = percent_decode_str(text).decode_utf8();
    Ok(decoded.map_err(|_| malformed())?.into())
}

/// In any other parameter, an @ is taken for the end of a password that was not percent-encoded.
const MAY_HOLD_AT_SIGN: [&str; 6] = [
    "application_name",
    "dbname",
    "options",
    "password",
    "sslrootcert",
    "user",
];

/// As in libpq, a parameter in the query replaces what came before it, and an empty one is as none.
pub(super) fn parameters_of(url: &str) -> Result<Parameters, Error> {
    let rest = url
        .strip_prefix("postgres://")
        .or(url.strip_prefix("postgresql://"));
    let rest = rest.ok_or_else(|| invalid("must start with postgres://"))?;
    let is_credentials = |(before, _): &(&str, &str)| {
        let is_in_query = before.contains('?') && before.contains(['/', '=']);
        !is_in_query
    };
    let (credentials, rest) = rest
        .split_once('@')
        .filter(is_credentials)
        .unwrap_or(("", rest));
    let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
    let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (servers, database) = rest.split_once('/').unwrap_or((rest, ""));
    // Such an @ may be the real end of a password, which would then be taken for a host.
    if servers.contains('@') || database.contains('@') {
        return Err(malformed());
    }
    let servers = servers.split(',').map(host_and_port);
    let (hosts, ports): (Vec<_>, Vec<_>) = servers.collect::<Result<_, _>>()?;

    let mut parameters = Parameters::new();
    let (hosts, ports) = (hosts.join(","), ports.join(","));
    for (name, value) in [
        ("user", user),
        ("password", password),
        ("host", &hosts),
        ("port", &ports),
        ("dbname", database),
    ] {
        parameters.insert(name.into(), decoded(value)?);
    }
    for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
        let (name, value) = parameter.split_once('=').ok_or_else(malformed)?;
        let is_name = name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        // Either may be the rest of a password, which no error may name.
        if !is_name || (value.contains('@') && !MAY_HOLD_AT_SIGN.contains(&name)) {
            return Err(malformed());
        }
        parameters.insert(name.into(), decoded(value)?);
    }
    parameters.retain(|_, value| !value.is_empty());
    Ok(parameters)
}

fn host_and_port(server: &str) -> Result<(&str, &str), Error> {
    let (host, port) = match server.strip_prefix('[') {
        Some(bracketed) => {
            let (host, rest) = bracketed.split_once(']').ok_or_else(malformed)?;
            (host, rest.strip_prefix(':').unwrap_or(rest))
        }
        None => server.split_once(':').unwrap_or((server, "")),
    };
    if !port.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(malformed());
    }
    Ok((host, port))
}
