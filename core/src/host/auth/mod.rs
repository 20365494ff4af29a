//! A match's bearer tokens, and who each stands for. Only their hashes are kept.

mod registry;
mod tokens;

pub(crate) use registry::TokenRegistry;
pub use tokens::{MatchTokens, TokenSeconds};
pub(crate) use tokens::{NO_TOKEN, Observer, Tokens};
