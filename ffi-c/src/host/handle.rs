//! A host, and the making of its matches.

use std::ffi::c_char;
use std::sync::Arc;
use std::time::Duration;

use p3::data::Emit;
use p3::host::{ErrorCode, Host, HostConfig, MatchConfig};
use p3::library::{Library, Storage};
use p3::wire;

use crate::abi::boundary::{Result, c_text, create_counted, items, required, retain, status};
use crate::abi::error::{P3_OK, p3_error, p3_status};
use crate::abi::sized::{SizedStruct, read_sized};
use crate::abi::value::{optional_doc, p3_doc};
use crate::game::adapter::{CGame, GameCallbacks};
use crate::game::interface::{CONTROLLERS, p3_controller, p3_game, p3_seat};
use crate::game::manifest::p3_manifest;
use crate::game::schema::p3_schema;
use crate::host::library::{p3_store, read_store};
use crate::host::lobby::SharedLobby;
use crate::matches::handle::p3_match;
use crate::matches::listeners::{Listeners, p3_event_listener, p3_listeners};

/// One game's matches, commanders, pool and history.
pub struct p3_host {
    pub(crate) host: Host,
    pub(crate) game: GameCallbacks,
    pub(crate) library: Library,
    lobby: SharedLobby,
    events: Listeners,
}

// SAFETY: the lobby is behind its lock, and the header lets any thread use a host and so run its
// callbacks.
unsafe impl Send for p3_host {}
// SAFETY: all that a shared host changes is behind locks, and its callbacks may run on any thread.
unsafe impl Sync for p3_host {}

impl p3_host {
    /// Sleeps until a poll is needed or `timeout` has passed, and says whether one is needed.
    pub(crate) fn wait(self: Arc<Self>, timeout: Duration) -> bool {
        let due_in = self.lobby.due_in().filter(|due_in| *due_in <= timeout);
        let notifier = Arc::clone(self.host.notifier());
        // Another thread may free the host meanwhile, and a sleeper must not keep its store open.
        drop(self);
        notifier.wait(due_in.unwrap_or(timeout)) || due_in.is_some()
    }

    /// Serves the lobby, and then runs the listeners.
    ///
    /// # Safety
    /// The host's listeners and their `user` are still valid.
    pub(crate) unsafe fn poll(&self) -> Result {
        self.lobby.poll(self.game)?;
        // SAFETY: the caller promises that the listeners are valid.
        unsafe { self.deliver_events() };
        Ok(())
    }

    /// # Safety
    /// The host's listeners and their `user` are still valid.
    unsafe fn deliver_events(&self) {
        self.events.push(self.library.take_events());
        // SAFETY: the caller promises that the listeners are valid.
        unsafe { self.events.deliver() };
    }
}

/// A host to make.
#[repr(C)]
pub struct p3_host_desc {
    /// sizeof(p3_host_desc).
    pub struct_size: u32,
    /// Matches that may exist at once; 0 for no limit.
    pub max_matches: u32,
    /// Required.
    pub manifest: *const p3_manifest,
    /// Required. The struct is copied.
    pub game: *const p3_game,
    /// The default match options, or NULL.
    pub match_options: *const p3_doc,
    /// The default teams; with none, all.
    pub teams: *const u32,
    /// The number of `teams`.
    pub team_count: usize,
    /// The schema of the options that the built-in bots take, or NULL.
    pub bot_options: *const p3_schema,
    /// Where commanders, pool and history are kept, or NULL for memory: {"dataDir": ...} for JSON files, or
    /// {"databaseUrl": ...} for PostgreSQL. The manual has the other members.
    pub storage: *const p3_doc,
    /// The game's own store for them, or NULL. The struct is copied.
    pub store: *const p3_store,
    /// What the host tells the game, during p3_host_poll.
    pub listeners: p3_listeners,
    /// Counted work for each policy call, at most 10^10, in place of the manifest's msPerCall; 0 for none.
    pub fuel: u64,
    /// Gets the host's events as structs, or NULL.
    pub on_typed_event: p3_event_listener,
}

// SAFETY: it starts with `struct_size`, and zero is a valid number, flag, pointer or optional
// callback.
unsafe impl SizedStruct for p3_host_desc {}

/// A seat and who drives it.
#[repr(C)]
pub struct p3_seating {
    /// The seat.
    pub seat: p3_seat,
    /// Who drives it.
    pub controller: p3_controller,
}

/// The strength of a team's built-in bots.
#[repr(C)]
pub struct p3_bot_level {
    /// Position in P3_TEAMS.
    pub team: u32,
    /// Position in P3_OPPONENTS.
    pub level: u32,
}

/// A match to make.
#[repr(C)]
pub struct p3_match_desc {
    /// sizeof(p3_match_desc).
    pub struct_size: u32,
    /// Makes a `seed` of 0 mean 0.
    pub has_seed: bool,
    /// Below 2^53; 0 for a random one, unless `has_seed` is set. It fixes every seat's random numbers too, so
    /// keep it secret until the match is over, and draw all 53 bits: a policy can find a small one.
    pub seed: u64,
    /// Laid over the host's default options, or NULL.
    pub options: *const p3_doc,
    /// The teams that take part; with none, the host's.
    pub teams: *const u32,
    /// The number of `teams`.
    pub team_count: usize,
    /// The seats that the built-in bot does not drive.
    pub seatings: *const p3_seating,
    /// The number of `seatings`.
    pub seating_count: usize,
    /// The teams whose bots are not the second strongest.
    pub bot_levels: *const p3_bot_level,
    /// The number of `bot_levels`.
    pub bot_level_count: usize,
    /// Further options, or NULL: alliances, assignments, botSeats, readySeconds, viewHz, lobby,
    /// observerPolicy, persistent, whenPolicyFails, realtime, roundDeadlineMs, throttleLocalHumans and
    /// metricSampleEveryTicks, as the manual describes them.
    pub settings: *const p3_doc,
    /// What the match tells the game.
    pub listeners: p3_listeners,
    /// Gets the match's events as structs, or NULL.
    pub on_typed_event: p3_event_listener,
}

// SAFETY: it starts with `struct_size`, and zero is a valid number, flag, pointer or optional
// callback.
unsafe impl SizedStruct for p3_match_desc {}

/// Reads a list of teams. An empty one gives `None`, which stands for the default teams.
///
/// # Safety
/// `first` is NULL or points to `count` numbers.
pub(crate) unsafe fn teams(first: *const u32, count: usize) -> Result<Option<Vec<usize>>> {
    // SAFETY: the caller promises `count` numbers at `first`.
    let teams = unsafe { items(first, count, "teams") }?;
    Ok((count > 0).then(|| teams.iter().map(|team| *team as usize).collect()))
}

/// Makes a host, and waits until its store is open.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_host_new(
    desc: *const p3_host_desc,
    out: *mut *mut p3_host,
    err: *mut *mut p3_error,
) -> p3_status {
    let make = || {
        // SAFETY: `desc` is NULL or has as many bytes as its `struct_size` says.
        let desc = unsafe { read_sized(desc, "desc") }?;
        // SAFETY: each of these members is NULL or a handle that the caller has not freed.
        let (manifest, match_options, bot_options, storage_options) = unsafe {
            (
                desc.manifest.as_ref(),
                desc.match_options.as_ref(),
                desc.bot_options.as_ref(),
                desc.storage.as_ref(),
            )
        };
        let manifest = &required(manifest, "manifest")?.0;
        // SAFETY: the header asks for a whole `p3_game`, valid as long as the host and its matches.
        let game = unsafe { GameCallbacks::read(desc.game, manifest) }?;
        let config = HostConfig {
            fuel: (desc.fuel > 0).then_some(desc.fuel),
            max_matches: (desc.max_matches > 0).then_some(desc.max_matches as usize),
            match_options: match_options.map(|doc| doc.0.clone()),
            // SAFETY: `teams` is NULL or has `team_count` items.
            teams: unsafe { teams(desc.teams, desc.team_count) }?,
            bot_options: bot_options.map(|schema| schema.0.clone()),
            event_loop: false,
        };
        let storage = Storage {
            // SAFETY: the header asks for a whole `p3_store`, valid as long as the host and its
            // matches.
            store: unsafe { read_store(desc.store) }?,
            ..Storage::default()
        };
        let storage = wire::storage(storage, storage_options.map(|doc| doc.0.root()))?;
        let host = Host::new(Arc::clone(manifest), config)?;
        let events = Listeners::new(desc.listeners, desc.on_typed_event, manifest);
        let library = Library::open(&host, storage)?;
        library.ready().wait()?;
        let lobby = SharedLobby::new(&host, &library, game);
        Ok(p3_host {
            host,
            game,
            library,
            lobby,
            events,
        })
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { create_counted(out, err, make) }
}

/// Frees a host, once its writes so far are durable; if the store refuses them, it frees the host all the
/// same and returns P3_STORE_FAILED. Open calls in its lobby fail. Its matches, and calls that are
/// using it, go on; the store closes with the last of them. It waits for a p3_host_poll that is under way
/// on another thread. From a p3_game callback that a poll is running, it frees nothing and
/// returns P3_REENTRY.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_host_free(host: *mut p3_host) -> p3_status {
    if host.is_null() {
        return P3_OK;
    }
    let close = || {
        // SAFETY: `host` is a host that the caller has not freed.
        let closed_now = unsafe { retain(host, "host") }?.lobby.close()?;
        if !closed_now {
            return Ok(());
        }
        // SAFETY: only one call closes the lobby, so the caller's count is taken over only once.
        let host = unsafe { Arc::from_raw(host) };
        host.host.notifier().wake();
        let flushed = host.library.flush().wait();
        // SAFETY: the game keeps the host's listeners valid until this call returns.
        unsafe { host.deliver_events() };
        match flushed {
            Err(error) if error.code == ErrorCode::StoreFailed => Err(error.into()),
            // Another error is no failure to save: the game may have closed the library already.
            _ => Ok(()),
        }
    };
    // SAFETY: a NULL `err` is never written.
    unsafe { status(std::ptr::null_mut(), close) }
}

/// Takes over the wall clock of the host's matches, in milliseconds, as tests and lockstep games may
/// want. It then moves only by this call. Poll each match afterwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_host_set_time(
    host: Option<&p3_host>,
    now_ms: f64,
    err: *mut *mut p3_error,
) -> p3_status {
    let set = || {
        let host = required(host, "host")?;
        host.host.set_time(now_ms)?;
        host.lobby.note_time_was_set();
        Ok(())
    };
    // SAFETY: the caller passes `err` as NULL or writable.
    unsafe { status(err, set) }
}

/// Gives, as a string, the id of the match that minted `token`, or NULL. Then ask p3_match_authenticate.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_host_match_of(
    host: Option<&p3_host>,
    token: *const c_char,
    out: *mut *mut p3_doc,
    err: *mut *mut p3_error,
) -> p3_status {
    let find = || {
        let host = required(host, "host")?;
        // SAFETY: `token` is NULL or ends in a NUL, and is lent for this call.
        let token = unsafe { c_text(token, "token") }?;
        Ok(host.host.match_of(token).map(|id| id.to_tape()))
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { optional_doc(out, err, find) }
}

/// Reads `desc.settings`, and lays the other members of `desc` over it.
///
/// # Safety
/// Each pointer in `desc` is NULL, a live document, or an array with as many items as its count.
pub(crate) unsafe fn match_config(host: &Host, desc: &p3_match_desc) -> Result<MatchConfig> {
    // SAFETY: the caller promises that `settings` is NULL or a live document.
    let mut config = match unsafe { desc.settings.as_ref() } {
        Some(doc) => wire::match_config(host.manifest(), doc.0.root())?,
        None => MatchConfig::default(),
    };
    if desc.has_seed || desc.seed != 0 {
        config.seed = Some(desc.seed);
    }
    // SAFETY: the caller promises that `options` is NULL or a live document.
    if let Some(doc) = unsafe { desc.options.as_ref() } {
        config.options = Some(doc.0.clone());
    }
    // SAFETY: the caller promises `team_count` items at `teams`.
    if let Some(teams) = unsafe { teams(desc.teams, desc.team_count) }? {
        config.teams = Some(teams);
    }
    // SAFETY: the caller promises `seating_count` items at `seatings`.
    for given in unsafe { items(desc.seatings, desc.seating_count, "seatings") }? {
        let controller = CONTROLLERS.read(given.controller)?;
        config.controllers.push((given.seat.into(), controller));
    }
    // SAFETY: the caller promises `bot_level_count` items at `bot_levels`.
    for given in unsafe { items(desc.bot_levels, desc.bot_level_count, "bot_levels") }? {
        config
            .bot_levels
            .push((given.team as usize, given.level as usize));
    }
    Ok(config)
}

/// Makes a match: creates the game, then tells it of each seat and creates the bots.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_new(
    host: *const p3_host,
    desc: *const p3_match_desc,
    out: *mut *mut p3_match,
    err: *mut *mut p3_error,
) -> p3_status {
    let make = || {
        // SAFETY: `host` is NULL or a host that the caller has not freed.
        let handle = unsafe { retain(host, "host") }?;
        let p3_host { host, game, .. } = &*handle;
        // SAFETY: `desc` is NULL or has as many bytes as its `struct_size` says.
        let desc = unsafe { read_sized(desc, "desc") }?;
        // SAFETY: the caller lends what `desc` points to for this call.
        let config = unsafe { match_config(host, &desc) }?;
        let mut created = host.create_match(&config, |setup| CGame::create(*game, setup))?;
        if game.is_independent() {
            created.run_practice_on_workers();
        }
        Ok(p3_match::new(created, desc.listeners, desc.on_typed_event))
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { create_counted(out, err, make) }
}
