//! Bounds the code that policies could do without, so that it leaves room for loads and for other owners' code.

use std::collections::HashMap;
use std::sync::LazyLock;

use parking_lot::Mutex;

use crate::process::OwnerId;
use crate::sandbox::PolicyError;

pub(super) static QUOTA: LazyLock<Quota> = LazyLock::new(|| Quota::new(2_048, 256 << 20));

pub(super) struct Quota(Mutex<Ledger>);

struct Ledger {
    free: Amount,
    held: HashMap<OwnerId, Amount>,
}

#[derive(Clone, Copy, Default)]
struct Amount {
    modules: usize,
    bytes: usize,
}

/// One module's part of a quota, given back on drop.
pub(super) struct QuotaShare {
    quota: &'static Quota,
    owner: OwnerId,
    bytes: usize,
}

impl Amount {
    fn with_module(self, bytes: usize) -> Self {
        Self {
            modules: self.modules + 1,
            bytes: self.bytes + bytes,
        }
    }

    fn without_module(self, bytes: usize) -> Self {
        Self {
            modules: self.modules - 1,
            bytes: self.bytes - bytes,
        }
    }
}

impl Quota {
    pub fn new(modules: usize, bytes: usize) -> Self {
        Self(Mutex::new(Ledger {
            free: Amount { modules, bytes },
            held: HashMap::new(),
        }))
    }

    /// An owner may not come to hold more than was free.
    pub fn claim(&'static self, owner: OwnerId, bytes: usize) -> Result<QuotaShare, PolicyError> {
        let mut ledger = self.0.lock();
        let held = ledger.held.get(&owner).copied().unwrap_or_default();
        let wanted = held.with_module(bytes);
        if wanted.modules > ledger.free.modules || wanted.bytes > ledger.free.bytes {
            return Err(PolicyError::host("there is no room for more compiled JS"));
        }
        ledger.free = ledger.free.without_module(bytes);
        ledger.held.insert(owner, wanted);
        Ok(QuotaShare {
            quota: self,
            owner,
            bytes,
        })
    }
}

impl Drop for QuotaShare {
    fn drop(&mut self) {
        let mut ledger = self.quota.0.lock();
        ledger.free = ledger.free.with_module(self.bytes);
        let left = ledger.held[&self.owner].without_module(self.bytes);
        if left.modules == 0 {
            ledger.held.remove(&self.owner);
        } else {
            ledger.held.insert(self.owner, left);
        }
    }
}
