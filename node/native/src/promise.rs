//! Promises that another thread resolves. One that is pending keeps the process alive.

use napi::bindgen_prelude::{Object, ToNapiValue};
use napi::{Env, Result};

pub fn promise<T: ToNapiValue + Send + 'static>(
    env: &Env,
) -> Result<(impl FnOnce(Result<T>) + Send + use<T>, Object<'_>)> {
    let (deferred, promise) = env.create_deferred::<T, Box<dyn FnOnce(Env) -> Result<T> + Send>>()?;
    Ok((move |result| deferred.resolve(Box::new(move |_| result)), promise))
}
