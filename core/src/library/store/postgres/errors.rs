//! Turns the errors of the driver into text.

use std::error::Error;

use tokio_postgres::error::SqlState;

use super::tls::Trust;

/// The error with its causes. A server's detail is left out, since it can quote a row.
pub(super) fn describe(error: &(dyn Error + 'static)) -> String {
    if let Some(refusal) = error
        .downcast_ref::<tokio_postgres::Error>()
        .and_then(|error| error.as_db_error())
    {
        return refusal.message().into();
    }
    std::iter::successors(Some(error), |error| (*error).source())
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(": ")
}

/// What to change in the URL after a failure to connect.
pub(super) fn advice(
    error: &tokio_postgres::Error,
    trust: &Trust,
    had_tls: bool,
) -> Option<&'static str> {
    if !had_tls && error.code() == Some(&SqlState::INVALID_AUTHORIZATION_SPECIFICATION) {
        return Some(
            "if the server insists on TLS, give sslmode=verify-full, and sslrootcert for its authority",
        );
    }
    let cause = error.source()?.downcast_ref::<std::io::Error>()?;
    trust.advice(cause.get_ref()?.downcast_ref()?)
}
