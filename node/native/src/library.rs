//! A host's library and its stores.

use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::Duration;

use napi::bindgen_prelude::{FnArgs, Function, PromiseRaw};
use napi::threadsafe_function::ThreadsafeFunctionCallMode::NonBlocking;
use napi::{Either, Env};
use napi_derive::napi;
use playerthree::data::Tape;
use playerthree::host::{self, Exclusive, Word};
use playerthree::library::{
    self, CallbackStore, JsonStore, Lobby, MemoryStore, Storage, StoreMethod,
};

use crate::arguments::read_value;
use crate::decode;
use crate::failure::Result;
use crate::game::{GameCallback, JsGame};
use crate::host::Host;
use crate::json::{events_json, json_or_ticket};
use crate::promise::new_promise;
use crate::replays::ReplayReader;

/// A callback that never settles must not hold up the store's thread for ever.
const CALLBACK_LIMIT: Duration = Duration::from_secs(30);

type BoxedStore = Box<dyn library::Store>;

/// One of the library's own stores, which any number of hosts may open in turn.
#[napi]
pub struct Store(Box<dyn Fn() -> std::result::Result<BoxedStore, host::Error>>);

#[napi]
impl Store {
    #[napi(factory, catch_unwind)]
    pub fn memory() -> Self {
        let store = MemoryStore::default();
        Self(Box::new(move || Ok(Box::new(store.clone()))))
    }

    #[napi(factory, catch_unwind)]
    pub fn json(dir: String, is_data_dir: bool) -> Self {
        Self(Box::new(move || {
            Ok(Box::new(if is_data_dir {
                JsonStore::in_data_dir(&dir)
            } else {
                JsonStore::at(&dir)
            }))
        }))
    }

    #[napi(factory, catch_unwind)]
    pub fn postgres(url: String) -> Self {
        Self(Box::new(move || library::postgres_store(&url)))
    }
}

/// Sends the result of one call of a game's store to the thread that waits for it.
#[napi]
pub struct StoreAnswer(SyncSender<std::result::Result<Tape, String>>);

#[napi]
impl StoreAnswer {
    #[napi(catch_unwind)]
    pub fn give(&self, answer: &[u8]) {
        _ = self
            .0
            .try_send(decode::tape(answer).map_err(|fault| fault.to_string()));
    }

    #[napi(catch_unwind)]
    pub fn fail(&self, cause: String) {
        _ = self.0.try_send(Err(cause));
    }
}

/// Calls a game's own store. It takes a method's name, its arguments as JSON, and where to answer.
#[napi]
pub type StoreCallback<'a> = Function<'a, FnArgs<(String, String, StoreAnswer)>, ()>;

fn open_store(given: Option<Either<&Store, StoreCallback<'_>>>) -> Result<Option<BoxedStore>> {
    match given {
        None => Ok(None),
        Some(Either::A(Store(open))) => Ok(Some(open()?)),
        Some(Either::B(callback)) => Ok(Some(callback_store(callback)?)),
    }
}

/// A store that runs `callback` on the event loop, and blocks its own thread until the answer.
fn callback_store(callback: StoreCallback<'_>) -> Result<BoxedStore> {
    let callback = callback
        .build_threadsafe_function::<FnArgs<(String, String, StoreAnswer)>>()
        .weak::<true>()
        .build()?;
    let call = move |method: StoreMethod, args: Tape| {
        let (sender, receiver) = sync_channel(1);
        let request = (
            method.as_str().into(),
            args.root().to_json(),
            StoreAnswer(sender),
        );
        callback.call(request.into(), NonBlocking);
        match receiver.recv_timeout(CALLBACK_LIMIT) {
            Ok(answer) => answer,
            Err(_) => Err(format!("no answer within {} s", CALLBACK_LIMIT.as_secs())),
        }
    };
    Ok(Box::new(CallbackStore(call)))
}

#[napi]
pub struct Library {
    pub(crate) library: library::Library,
    host: host::Host,
    lobby: Exclusive<Lobby<JsGame>>,
}

#[napi]
impl Library {
    /// `on_due` runs on the event loop when a match or the lobby needs a poll. It does not keep
    /// the process alive.
    #[napi(constructor, catch_unwind)]
    pub fn new(
        host: &Host,
        options: &[u8],
        on_due: Function<'_, (), ()>,
        all: Option<Either<&Store, StoreCallback<'_>>>,
        commanders: Option<Either<&Store, StoreCallback<'_>>>,
        pool: Option<Either<&Store, StoreCallback<'_>>>,
        history: Option<Either<&Store, StoreCallback<'_>>>,
    ) -> Result<Self> {
        let options = read_value("the options", options)?;
        let storage = Storage {
            store: open_store(all)?,
            commanders: open_store(commanders)?,
            pool: open_store(pool)?,
            history: open_store(history)?,
            ..Storage::default()
        };
        let storage = playerthree::wire::storage(storage, Some(options.root()))?;
        let library = library::Library::open(&host.0, storage)?;
        let on_due = on_due
            .build_threadsafe_function::<()>()
            .weak::<true>()
            .build()?;
        host.0
            .notifier()
            .set_alarm(Box::new(move || _ = on_due.call((), NonBlocking)));
        Ok(Self {
            lobby: Exclusive::new(Lobby::new(&library)),
            library,
            host: host.0.clone(),
        })
    }

    #[napi(catch_unwind)]
    pub fn command(&self, name: String, args: &[u8]) -> Result<Either<String, f64>> {
        let args = read_value("the arguments", args)?;
        let reply = playerthree::wire::library_command(&self.library, &name, Some(args.root()))?;
        Ok(json_or_ticket(reply))
    }

    /// Resolves with a reader of a past match's replay, or with `null`.
    #[napi(catch_unwind)]
    pub fn read_replay<'env>(
        &self,
        env: &'env Env,
        id: String,
    ) -> Result<PromiseRaw<'env, Option<ReplayReader>>> {
        let (deferred, promise) = new_promise(env)?;
        self.library
            .history()
            .replay_reader(&id)
            .then(move |result| {
                deferred.settle(match result {
                    Ok(reader) => Ok(reader.map(ReplayReader::from)),
                    Err(error) => Err(error.into()),
                });
            });
        Ok(promise)
    }

    /// The ids of the matches that need a poll.
    #[napi(catch_unwind)]
    pub fn take_due(&self) -> Vec<String> {
        self.host
            .notifier()
            .take_due()
            .iter()
            .map(ToString::to_string)
            .collect()
    }

    #[napi(catch_unwind)]
    pub fn poll(&self, env: Env, definition: GameCallback) {
        let mut definition = JsGame::new(env, definition, self.host.manifest());
        if let Ok(mut lobby) = self.lobby.enter() {
            lobby.poll(|setup| host::Game::spawn(&mut definition, setup));
        }
    }

    #[napi(catch_unwind)]
    pub fn next_deadline(&self) -> Option<f64> {
        self.lobby.enter().ok()?.next_deadline()
    }

    #[napi(catch_unwind)]
    pub fn take_events(&self) -> Option<String> {
        events_json(self.library.take_events(), self.host.manifest())
    }

    #[napi(catch_unwind)]
    pub fn is_writing(&self) -> bool {
        self.library.is_writing()
    }

    #[napi(catch_unwind)]
    pub fn close_lobby(&self) -> Result<()> {
        self.lobby.close(drop)?;
        Ok(())
    }
}

#[napi(catch_unwind)]
pub fn reset_postgres(env: &Env, url: String) -> Result<PromiseRaw<'_, ()>> {
    let (deferred, promise) = new_promise(env)?;
    std::thread::Builder::new()
        .spawn(move || deferred.settle(library::reset_postgres(&url).map_err(Into::into)))
        .map_err(napi::Error::from)?;
    Ok(promise)
}

#[napi(catch_unwind)]
pub fn artifact_hash(code: &[u8]) -> String {
    host::artifact_hash(code)
}
