//! The way of an intent to the game. Every intent takes the same checks, whoever sends it.

mod allowances;
mod pipeline;
mod sequences;

pub(crate) use allowances::Allowances;
pub(crate) use pipeline::Pipeline;
pub(crate) use sequences::take_sequence;
