//! Turns the errors of the driver into text.

use std::error::Error;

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

/// What rustls said, if the handshake is what failed.
pub(super) fn tls_refusal(error: &tokio_postgres::Error) -> Option<&rustls::Error> {
    error
        .source()?
        .downcast_ref::<std::io::Error>()?
        .get_ref()?
        .downcast_ref()
}
