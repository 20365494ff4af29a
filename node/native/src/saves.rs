//! A save game between its opening, which is slow, and its resuming, which needs the game.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use napi::Env;
use napi::bindgen_prelude::PromiseRaw;
use napi_derive::napi;
use playerthree::host::{self, ErrorCode, Exclusive};
use playerthree::manifest::Manifest;
use playerthree::process::Lane;

use crate::failure::{Failure, Result};
use crate::game::{GameCallback, JsGame};
use crate::host::Host;
use crate::matches::Match;
use crate::promise::new_promise;

#[napi]
pub struct SavedMatch {
    inner: Exclusive<host::SavedMatch>,
    manifest: Arc<Manifest>,
}

#[napi(catch_unwind)]
pub fn open_save<'env>(
    env: &'env Env,
    host: &Host,
    save: &[u8],
) -> Result<PromiseRaw<'env, SavedMatch>> {
    let (deferred, promise) = new_promise(env)?;
    let (host, save) = (host.0.clone(), save.to_vec());
    Lane::Loads.submit(move || {
        let opened =
            catch_unwind(AssertUnwindSafe(|| host.open_save(&save))).unwrap_or_else(|panic| {
                Err(ErrorCode::Internal.because(playerthree::panic_message(&*panic)))
            });
        let saved = opened.map(|inner| SavedMatch {
            inner: Exclusive::new(inner),
            manifest: Arc::clone(host.manifest()),
        });
        deferred.settle(saved.map_err(Failure::from));
    });
    Ok(promise)
}

#[napi]
impl SavedMatch {
    #[napi(catch_unwind)]
    pub fn resume(&self, env: Env, game: GameCallback) -> Result<Match> {
        let game = JsGame::new(env, game, &self.manifest);
        let resumed = self.inner.close(|saved| saved.resume(game))?;
        Ok(Match::new(resumed.ok_or_else(|| {
            Failure::invalid("the save has been resumed")
        })??))
    }
}
