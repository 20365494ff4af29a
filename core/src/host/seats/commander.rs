//! A commander in its seat.

use std::sync::Arc;

use crate::control::mail::{CommanderLink, Departure};
use crate::control::settings::SeatSettings;
use crate::model::{Millis, Seat};

/// A commander that the library has taken out of the lobby. Dropping it sends it back, as interrupted.
pub(crate) struct SeatedCommander {
    pub seat: Seat,
    pub link: Arc<dyn CommanderLink>,
    /// It was ready for its reservation.
    pub is_ready: bool,
    pub seen_at: Option<Millis>,
    /// They may have changed since the assignment was first checked.
    pub settings: SeatSettings,
}

impl Drop for SeatedCommander {
    fn drop(&mut self) {
        self.link.release(Departure::default());
    }
}
