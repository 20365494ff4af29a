//! What a game declares and implements.

pub(crate) mod adapter;
pub(crate) mod interface;
pub(crate) mod manifest;
pub(crate) mod schema;
