//! Turns re-entry into an error, for bindings whose callers can ignore Rust's borrowing rules.

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};

use super::{Error, ErrorCode};

/// A value that one call uses at a time. A second call is refused, so it can never deadlock.
pub struct Exclusive<T>(Mutex<Option<T>>);

impl<T> Exclusive<T> {
    /// Takes over `value`.
    pub fn new(value: T) -> Self {
        Self(Mutex::new(Some(value)))
    }

    /// The value, until the guard drops. Once closed it is `forbidden`.
    pub fn enter(&self) -> Result<MappedMutexGuard<'_, T>, Error> {
        MutexGuard::try_map(self.lock()?, Option::as_mut)
            .map_err(|_| ErrorCode::Forbidden.because("the handle was disposed"))
    }

    /// Drops the value. Whatever its drop calls finds the handle in use.
    pub fn close(&self) -> Result<(), Error> {
        let mut value = self.lock()?;
        drop(value.take());
        Ok(())
    }

    fn lock(&self) -> Result<MutexGuard<'_, Option<T>>, Error> {
        self.0.try_lock().ok_or_else(|| {
            ErrorCode::Reentry
                .because("the handle is in use: a callback called its own match, or two threads share it")
        })
    }
}
