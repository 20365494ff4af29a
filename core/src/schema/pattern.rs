//! The patterns that a `str` node may carry.

/// A pattern that is known to match in linear time.
#[derive(Clone, Debug, PartialEq)]
pub struct Pattern;
