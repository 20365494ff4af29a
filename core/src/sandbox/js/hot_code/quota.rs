//! Bounds the code that policies could do without, so that it leaves the process room for loads.

use parking_lot::Mutex;

use crate::sandbox::PolicyError;

pub(super) static QUOTA: Quota = Quota::new(2_048, 256 << 20);

/// What is left for more modules.
pub(super) struct Quota(Mutex<Room>);

struct Room {
    modules: usize,
    bytes: usize,
}

/// One module's part of a quota, given back on drop.
pub(super) struct QuotaShare {
    quota: &'static Quota,
    bytes: usize,
}

impl Quota {
    pub const fn new(modules: usize, bytes: usize) -> Self {
        Self(Mutex::new(Room { modules, bytes }))
    }

    pub fn claim(&'static self, bytes: usize) -> Result<QuotaShare, PolicyError> {
        let mut room = self.0.lock();
        if room.modules == 0 || room.bytes < bytes {
            return Err(PolicyError::host("there is no room for more compiled JS"));
        }
        room.modules -= 1;
        room.bytes -= bytes;
        Ok(QuotaShare { quota: self, bytes })
    }
}

impl Drop for QuotaShare {
    fn drop(&mut self) {
        let mut room = self.quota.0.lock();
        room.modules += 1;
        room.bytes += self.bytes;
    }
}
