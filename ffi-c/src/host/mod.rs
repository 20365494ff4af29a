//! A host, and what is done outside a live match.

pub(crate) mod handle;
pub(crate) mod headless;
pub(crate) mod library;
pub(crate) mod lobby;
pub(crate) mod mcp;
pub(crate) mod series;
pub(crate) mod signals;
