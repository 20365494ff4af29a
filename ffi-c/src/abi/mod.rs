//! What every exported function is made of: pointers, errors, sized structs and values.

pub(crate) mod boundary;
pub(crate) mod error;
pub(crate) mod sized;
pub(crate) mod value;
pub(crate) mod writer;
