//! What a schema does with values: it checks them, says why one does not fit, and merges them.

pub(super) mod check;
pub(crate) mod explain;
mod merge;
pub(super) mod reach;
