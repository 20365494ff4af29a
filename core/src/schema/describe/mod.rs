//! What can be said from a schema alone: its default value, its type in words, and its JSON forms.

pub(crate) mod default;
pub(crate) mod expected;
pub(crate) mod export;
