//! What the members that name roles have in common.

/// What a name must be wherever a role is meant.
pub(super) const A_ROLE: &str = "a declared role";
