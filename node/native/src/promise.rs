//! Promises that another thread resolves. One that is pending keeps the process alive.

use napi::bindgen_prelude::{Object, ToNapiValue};
use napi::{Env, Result};
use playerthree::process::Waker;

pub fn promise<T: ToNapiValue + Send + 'static>(
    env: &Env,
) -> Result<(impl FnOnce(Result<T>) + Send + use<T>, Object<'_>)> {
    let (deferred, promise) =
        env.create_deferred::<T, Box<dyn FnOnce(Env) -> Result<T> + Send>>()?;
    Ok((
        move |result| deferred.resolve(Box::new(move |_| result)),
        promise,
    ))
}

/// Resolves when the waker that `register` gets is called.
pub fn when(env: &Env, register: impl FnOnce(Waker)) -> Result<Object<'_>> {
    let (resolve, promise) = promise(env)?;
    register(Box::new(move || resolve(Ok(()))));
    Ok(promise)
}
