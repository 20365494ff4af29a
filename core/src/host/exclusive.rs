//! Turns re-entry into an error, for bindings whose callers can ignore Rust's borrowing rules.

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};

use crate::model::{Error, ErrorCode};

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

    /// Gives the value to `last_use`, unless it is closed already. Whatever that calls finds the handle in use.
    pub fn close<R>(&self, last_use: impl FnOnce(T) -> R) -> Result<Option<R>, Error> {
        let mut value = self.lock()?;
        Ok(value.take().map(last_use))
    }

    /// Whether [`Self::close`] has run.
    pub fn is_closed(&self) -> bool {
        self.0.try_lock().is_some_and(|value| value.is_none())
    }

    fn lock(&self) -> Result<MutexGuard<'_, Option<T>>, Error> {
        self.0.try_lock().ok_or_else(|| {
            ErrorCode::Reentry.because(
                "the handle is in use: a callback called its own match, or two threads share it",
            )
        })
    }
}
