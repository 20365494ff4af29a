//! What the game may ask of its library, by name, so that every binding has all of it.

use std::sync::Arc;
use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

use super::Library;
use super::history::PageRequest;
use super::identity::read_owner;
use super::lanes::Address;
use super::ledger::Ledger;
use super::records::Identity;
use crate::data::{Emit, Tape, Value};
use crate::host::args::Arg;
use crate::host::desk::no_such_approval;
use crate::host::mailbox::Letter;
use crate::host::tokens::hash;
use crate::host::{Error, ErrorCode, Event, Method, ReplayReader, Reply, Responder};
use crate::object;

/// Each command, with the arguments that it takes.
const COMMANDS: [(&str, &[&str]); 38] = [
    ("ready", &[]),
    ("flush", &[]),
    ("close", &[]),
    ("authenticate", &["token"]),
    ("call", &["token", "role", "method", "args"]),
    ("commanders.owners", &[]),
    ("commanders.has", &["owner"]),
    ("commanders.roster", &["owner"]),
    ("commanders.ensure", &["owner"]),
    ("commanders.remove", &["owner"]),
    ("commanders.create", &["owner", "identity"]),
    ("commanders.rename", &["owner", "id", "identity"]),
    ("commanders.update", &["owner", "id", "patch"]),
    ("commanders.delete", &["owner", "id"]),
    ("commanders.token", &["owner", "id"]),
    ("commanders.rotate", &["owner", "id"]),
    (
        "commanders.reserve",
        &["owner", "id", "role", "reservation"],
    ),
    ("commanders.deploy", &["owner", "id", "role", "artifact"]),
    ("commanders.rollback", &["owner", "id", "role", "version"]),
    ("commanders.source", &["owner", "id", "version"]),
    ("commanders.revalidate", &["owner", "id"]),
    ("commanders.publish", &["owner", "id", "role"]),
    ("commanders.policyStatus", &["owner", "id", "role"]),
    ("commanders.practice", &["owner", "id", "role", "request"]),
    (
        "commanders.resolveApproval",
        &["owner", "id", "approvalId", "approve"],
    ),
    ("commanders.tell", &["owner", "ids", "text", "ping"]),
    ("commanders.chat", &["owner"]),
    ("pool.list", &["role"]),
    ("pool.entries", &[]),
    ("pool.draft", &["role"]),
    ("pool.setDisabled", &["id", "disabled"]),
    ("pool.unpublish", &["id"]),
    ("history.list", &[]),
    ("history.get", &["id"]),
    ("history.page", &["owner", "commander", "before", "limit"]),
    ("history.find", &["id"]),
    ("history.replay", &["id"]),
    ("history.delete", &["id"]),
];

/// Another thread may hear the bell first, and waits have deadlines.
const RUN_POLL_PERIOD: Duration = Duration::from_millis(5);

type Write = Box<dyn FnOnce(&mut Ledger) -> Result<Tape, Error> + Send>;

fn write(
    work: impl FnOnce(&mut Ledger) -> Result<Tape, Error> + Send + 'static,
) -> Result<Option<Write>, Error> {
    Ok(Some(Box::new(work)))
}

impl Library {
    /// Runs the command `name`. One that needs the store or the game answers later, through
    /// [`Self::take_events`]. The manual lists them all.
    pub fn command(&self, name: &str, args: Option<Value<'_>>) -> Result<Reply, Error> {
        let (ticket, responder) = self.core.later();
        Ok(self
            .start(name, args, responder)?
            .map_or(Reply::Later(ticket), Reply::Now))
    }

    /// As [`Self::command`], but waits for the result, and meanwhile has `poll` poll the lobby. After
    /// `timeout` it is `busy`, and the command may still take effect.
    pub fn run(
        &self,
        name: &str,
        args: Option<Value<'_>>,
        timeout: Duration,
        mut poll: impl FnMut(),
    ) -> Result<Tape, Error> {
        let ((sender, result), bell, began) =
            (channel(), Arc::clone(&self.core.bell), Instant::now());
        let responder = Responder::new(move |result| {
            _ = sender.send(result);
            bell.ring(None);
        });
        if let Some(result) = self.start(name, args, responder.clone())? {
            return Ok(result);
        }
        loop {
            poll();
            if began.elapsed() >= timeout {
                responder.respond(Err(
                    ErrorCode::Busy.because(format_args!("{name} had no answer in time"))
                ));
            }
            if let Ok(result) = result.try_recv() {
                // A ring that this has heard may have been for a match.
                self.core.bell.ring(None);
                return result;
            }
            self.core.bell.wait(RUN_POLL_PERIOD);
        }
    }

    /// `None` if `responder` will get the result.
    fn start(
        &self,
        name: &str,
        args: Option<Value<'_>>,
        responder: Responder,
    ) -> Result<Option<Tape>, Error> {
        let known = COMMANDS.iter().find(|(known, _)| *known == name);
        let (_, members) = known.ok_or_else(|| {
            ErrorCode::Invalid.because(format_args!("there is no command {name:?}"))
        })?;
        let args = Arg::from_game("Arguments", args);
        args.closed(members)?;
        if let Some(result) = self.at_once(name, &args)? {
            return Ok(Some(result));
        }
        match (self.on_store(name, &args)?, name) {
            (Some(work), _) => self.core.answer(responder, work),
            (None, "flush" | "close") => self.core.flush(responder, name == "close"),
            (None, "commanders.revalidate") => self.core.revalidate(&args, responder)?,
            (None, "history.replay") => self.read_replay(args.get("id").str()?, move |reader| {
                let replay =
                    reader.and_then(|reader| reader.map(ReplayReader::into_tape).transpose());
                responder.respond(replay.map(|replay| replay.unwrap_or_else(|| ().to_tape())));
            }),
            (None, "call") => self.call_for_game(&args, responder)?,
            (None, _) => self.send_as_owner(name, &args, responder)?,
        }
        Ok(None)
    }

    /// The replies, the news of commanders and the traces since the last time.
    pub fn take_events(&self) -> Vec<Event> {
        let mut events = std::mem::take(&mut *self.core.events.lock());
        events.extend(self.host.0.poll_warning.take().map(Event::Trace));
        events
    }

    fn at_once(&self, name: &str, args: &Arg<'_>) -> Result<Option<Tape>, Error> {
        let (core, text) = (&self.core, |key| args.get(key).str());
        let ready = || {
            let state = core.state.lock();
            state.require_ready().map(|()| state)
        };
        Ok(Some(match name {
            "authenticate" => self.describe_token(&hash(text("token")?)).to_tape(),
            "commanders.owners" => ready()?.owners.keys().collect::<Vec<_>>().to_tape(),
            "commanders.has" => ready()?.owners.contains_key(text("owner")?).to_tape(),
            "commanders.roster" => core.roster(text("owner")?)?,
            "commanders.token" => core.token(text("owner")?, text("id")?)?,
            "commanders.reserve" => core.reserve(args)?,
            "commanders.tell" => core.tell(args)?,
            "commanders.chat" => core.chat(text("owner")?)?,
            "pool.list" => core.list_pool(
                args.get("role")
                    .optional(|role| role.name_in(&core.manifest.roles))?,
            )?,
            "pool.entries" => core.pool_entries()?,
            "history.list" => core.recent_matches()?.to_tape(),
            "history.get" => core.recent_match(text("id")?)?.to_tape(),
            _ => return Ok(None),
        }))
    }

    fn on_store(&self, name: &str, args: &Arg<'_>) -> Result<Option<Write>, Error> {
        let (owner, id) = (
            read_owner(&args.get("owner")),
            args.get("id").str().map(String::from),
        );
        let identity = || Identity::read(&self.core.manifest, args.get("identity").value()?);
        match name {
            "ready" => write(|_| Ok(().to_tape())),
            "commanders.ensure" => write(move |ledger| ledger.ensure(&owner?)),
            "commanders.remove" => write(move |ledger| ledger.remove(&owner?)),
            "commanders.create" => identity()
                .and_then(|identity| write(move |ledger| ledger.create(&owner?, identity))),
            "commanders.rename" => identity()
                .and_then(|identity| write(move |ledger| ledger.rename(&owner?, &id?, &identity))),
            "commanders.update" => {
                let patch = args.get("patch").value()?.to_tape();
                write(move |ledger| ledger.patch(&owner?, &id?, &patch))
            }
            "commanders.delete" => write(move |ledger| ledger.delete(&owner?, &id?)),
            "commanders.rotate" => write(move |ledger| ledger.rotate(&owner?, &id?)),
            "pool.draft" => {
                let role = args.get("role").name_in(&self.core.manifest.roles)?;
                write(move |ledger| ledger.draft_entry(role))
            }
            "pool.setDisabled" => {
                let disabled = args.get("disabled").bool()?;
                write(move |ledger| ledger.set_disabled(&id?, disabled))
            }
            "pool.unpublish" => write(move |ledger| ledger.unpublish(&id?)),
            "commanders.source" => {
                let version = args.get("version").int(1..=u32::MAX.into())? as u32;
                write(move |ledger| ledger.source(&owner?, &id?, version))
            }
            "history.page" => {
                let request = PageRequest::read(args)?;
                write(move |ledger| ledger.history_page(&request))
            }
            "history.find" => write(move |ledger| ledger.find_match(&id?)),
            "history.delete" => write(move |ledger| {
                let was_there = ledger.delete_match(&id?)?;
                ledger.load_recent_matches().map(|()| was_there.to_tape())
            }),
            _ => Ok(None),
        }
    }

    fn send_as_owner(&self, name: &str, args: &Arg<'_>, responder: Responder) -> Result<(), Error> {
        let member = |key| args.get(key).value().map(|value| Some(value.to_tape()));
        let (method, own_args) = match name {
            "commanders.deploy" => (Some(Method::PolicyDeploy), member("artifact")?),
            "commanders.rollback" => (
                Some(Method::PolicyRollback),
                Some(object! { "version" => member("version")? }),
            ),
            "commanders.publish" => (Some(Method::Publish), None),
            "commanders.policyStatus" => (Some(Method::PolicyStatus), None),
            "commanders.practice" => (Some(Method::Practice), member("request")?),
            _ => (
                None,
                Some(
                    object! { "id" => args.get("approvalId").str()?, "approve" => args.get("approve").bool()? },
                ),
            ),
        };
        let letter = Letter {
            method,
            args: own_args.map(Arc::new),
            from_agent: false,
            responder,
        };
        let (core, mut state) = (&self.core, self.core.state.lock());
        let address = match method {
            Some(_) => core.address(&state, args)?,
            None => {
                let (owner, id, approval) = (
                    args.get("owner").str()?,
                    args.get("id").str()?,
                    args.get("approvalId").str()?,
                );
                state.commander(owner, id)?;
                let role = core
                    .live(&mut state, id)
                    .lanes
                    .iter()
                    .position(|lane| lane.desk.holds_approval(approval));
                Address {
                    owner: owner.into(),
                    id: id.into(),
                    role: role.ok_or_else(no_such_approval)?,
                }
            }
        };
        // An owner's practice is not that of any match.
        if method == Some(Method::Practice) {
            core.leave_in_lobby(&mut state, address, letter);
        } else {
            core.route(&mut state, address, letter);
        }
        Ok(())
    }

    fn call_for_game(&self, args: &Arg<'_>, responder: Responder) -> Result<(), Error> {
        let role = args
            .get("role")
            .optional(|role| role.name_in(&self.core.manifest.roles))?;
        let (token, method) = (
            args.get("token").str()?,
            Method::read(args.get("method").str()?)?,
        );
        self.call(
            token,
            role,
            method,
            args.get("args").raw().map(|args| args.to_tape()),
            responder,
        )
    }

    /// Asks `method` for the agent that holds a commander's `token`, of the seat that its `role` has, or
    /// else of the lobby. `responder` is answered during a poll of that one, unless this fails.
    pub fn call(
        &self,
        token: &str,
        role: Option<usize>,
        method: Method,
        args: Option<Tape>,
        responder: Responder,
    ) -> Result<(), Error> {
        let letter = Letter {
            method: Some(method),
            args: args.map(Arc::new),
            from_agent: true,
            responder,
        };
        self.send(&hash(token), role, letter)
    }
}
