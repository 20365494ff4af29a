//! What the game may ask of its library, by name, so that every binding has all of it.

mod arguments;
mod dispatch;

use std::sync::Arc;
use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

use self::dispatch::CommandCall;
use super::handle::Library;
use crate::data::{Tape, Value};
use crate::host::args::Arg;
use crate::host::{Error, ErrorCode, Reply, Responder};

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

impl Library {
    /// Runs the command `name`. One that needs the store or the game answers later, through
    /// [`Self::take_events`]. The manual lists them all.
    pub fn command(&self, name: &str, args: Option<Value<'_>>) -> Result<Reply, Error> {
        let (ticket, responder) = self.new_ticket();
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
        let began = Instant::now();
        let (sender, result) = channel();
        let bell = Arc::clone(self.host.bell());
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
                self.host.bell().ring(None);
                return result;
            }
            self.host.bell().wait(RUN_POLL_PERIOD);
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
        CommandCall::new(self, args, responder).start(name)
    }
}
