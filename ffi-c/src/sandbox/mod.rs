//! Policies on their own, and the settings of the process that runs them.

pub(crate) mod build;
pub(crate) mod policy;
pub(crate) mod process;
