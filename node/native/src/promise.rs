//! Promises that another thread settles. One that is pending keeps the process alive.

use napi::bindgen_prelude::{PromiseRaw, ToNapiValue};
use napi::{Env, JsDeferred, JsError, JsValue};
use playerthree::process::Waker;

use crate::failure::Result;

/// Runs on the JavaScript thread, and gives the promise's value.
type Resolver<T> = Box<dyn FnOnce(Env) -> napi::Result<T> + Send>;

/// Settles one promise, from any thread.
pub struct Deferred<T: ToNapiValue>(JsDeferred<T, Resolver<T>>);

impl<T: ToNapiValue + Send + 'static> Deferred<T> {
    pub fn settle(self, result: Result<T>) {
        self.0.resolve(Box::new(move |env| {
            // A `napi::Error` keeps a code of ours only if it is made from a JavaScript error.
            result.map_err(|failure| JsError::from(failure).into_unknown(env).into())
        }));
    }
}

pub fn new_promise<T: ToNapiValue>(env: &Env) -> Result<(Deferred<T>, PromiseRaw<'_, T>)> {
    let (deferred, promise) = env.create_deferred()?;
    Ok((
        Deferred(deferred),
        PromiseRaw::new(env.raw(), promise.raw()),
    ))
}

/// Gives `register` a waker, and returns a promise that resolves when that is called.
pub fn promise_of_wake(env: &Env, register: impl FnOnce(Waker)) -> Result<PromiseRaw<'_, ()>> {
    let (deferred, promise) = new_promise(env)?;
    register(Box::new(move || deferred.settle(Ok(()))));
    Ok(promise)
}
