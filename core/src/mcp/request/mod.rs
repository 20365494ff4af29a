//! What is known of an admitted request: its message, its client's session, and its token's other requests.

pub mod accept;
pub mod in_flight;
pub mod message;
pub mod session;
