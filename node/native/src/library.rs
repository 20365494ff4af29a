//! A host's library and its stores.

use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::Duration;

use napi::bindgen_prelude::{FnArgs, Function, Object};
use napi::threadsafe_function::ThreadsafeFunctionCallMode::NonBlocking;
use napi::{Either, Env, Result};
use napi_derive::napi;
use playerthree::data::Tape;
use playerthree::host::{self, Exclusive, Word};
use playerthree::library::{
    self, CallbackStore, JsonStore, Lobby, MemoryStore, Storage, StoreMethod,
};

use crate::failure::{throw, value};
use crate::game::{Bridge, JsGame};
use crate::host::Host;
use crate::matches::{events_json, reply};
use crate::promise::promise;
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

/// The way back to the store's thread, which waits for it.
#[napi]
pub struct StoreAnswer(SyncSender<std::result::Result<Tape, String>>);

#[napi]
impl StoreAnswer {
    #[napi(catch_unwind)]
    pub fn give(&self, answer: &[u8]) {
        _ = self
            .0
            .try_send(crate::decode::tape(answer).map_err(|fault| fault.to_string()));
    }

    #[napi(catch_unwind)]
    pub fn fail(&self, cause: String) {
        _ = self.0.try_send(Err(cause));
    }
}

type Request = FnArgs<(String, String, StoreAnswer)>;
type GivenStore<'a> = Option<Either<&'a Store, Function<'a, Request, ()>>>;

fn store(given: GivenStore<'_>) -> Result<Option<BoxedStore>> {
    let callback = match given {
        None => return Ok(None),
        Some(Either::A(store)) => return throw(store.0().map(Some)),
        Some(Either::B(callback)) => callback
            .build_threadsafe_function::<Request>()
            .weak::<true>()
            .build()?,
    };
    Ok(Some(Box::new(CallbackStore(
        move |method: StoreMethod, args: Tape| {
            let (sender, answer) = sync_channel(1);
            callback.call(
                (
                    method.as_str().into(),
                    args.root().to_json(),
                    StoreAnswer(sender),
                )
                    .into(),
                NonBlocking,
            );
            answer
                .recv_timeout(CALLBACK_LIMIT)
                .map_err(|_| format!("no answer within {} s", CALLBACK_LIMIT.as_secs()))?
        },
    ))))
}

#[napi]
pub struct Library {
    pub(crate) library: library::Library,
    host: host::Host,
    lobby: Exclusive<Lobby<JsGame>>,
}

#[napi]
impl Library {
    /// `alarm` runs on the event loop when [`Self::take_due`] has something, and keeps no process alive.
    #[napi(constructor, catch_unwind)]
    pub fn new(
        host: &Host,
        options: &[u8],
        alarm: Function<'_, (), ()>,
        all: GivenStore<'_>,
        commanders: GivenStore<'_>,
        pool: GivenStore<'_>,
        history: GivenStore<'_>,
    ) -> Result<Self> {
        let options = value("the options", options)?;
        let storage = Storage {
            store: store(all)?,
            commanders: store(commanders)?,
            pool: store(pool)?,
            history: store(history)?,
            ..Storage::default()
        };
        let library = throw(
            storage
                .with_options(Some(options.root()))
                .and_then(|storage| library::Library::open(&host.0, storage)),
        )?;
        let alarm = alarm
            .build_threadsafe_function::<()>()
            .weak::<true>()
            .build()?;
        host.0
            .bell()
            .set_alarm(Box::new(move || _ = alarm.call((), NonBlocking)));
        Ok(Self {
            lobby: Exclusive::new(Lobby::new(&library)),
            library,
            host: host.0.clone(),
        })
    }

    #[napi(catch_unwind)]
    pub fn command(&self, name: String, args: &[u8]) -> Result<Either<String, f64>> {
        throw(
            self.library
                .command(&name, Some(value("the arguments", args)?.root()))
                .map(reply),
        )
    }

    /// Resolves with a reader of a past match's replay, or with `null`.
    #[napi(catch_unwind)]
    pub fn read_replay<'env>(&self, env: &'env Env, id: String) -> Result<Object<'env>> {
        let (settle, promise) = promise(env)?;
        self.library.read_replay(&id, move |reader| {
            settle(throw(reader.map(|reader| reader.map(ReplayReader::from))))
        });
        Ok(promise)
    }

    /// The ids of the matches that need a poll.
    #[napi(catch_unwind)]
    pub fn take_due(&self) -> Vec<String> {
        self.host
            .bell()
            .take_due()
            .iter()
            .map(ToString::to_string)
            .collect()
    }

    #[napi(catch_unwind)]
    pub fn poll(&self, env: Env, bridge: Bridge) {
        let mut definition = JsGame::definition(env, bridge, self.host.manifest());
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
        throw(self.lobby.close(drop).map(drop))
    }
}

#[napi(catch_unwind)]
pub fn reset_postgres<'env>(env: &'env Env, url: String) -> Result<Object<'env>> {
    let (settle, promise) = promise(env)?;
    std::thread::Builder::new().spawn(move || settle(throw(library::reset_postgres(&url))))?;
    Ok(promise)
}

#[napi(catch_unwind)]
pub fn artifact_hash(code: &[u8]) -> String {
    host::artifact_hash(code)
}
