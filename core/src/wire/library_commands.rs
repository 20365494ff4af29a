//! The game's commands to its library, by name. Each is one method of [`Library`] or of its handles.

use std::time::Duration;

use serde::Serialize;

use super::encode;
use super::library_arguments::{
    HISTORY_QUERY, history_query, identity, reservation, settings_change,
};
use super::match_commands::owner_text;
use super::seat_calls::read_call;
use super::series::{LADDER_OPTIONS, ladder_config};
use crate::control::calls::{Method, Reply};
use crate::control::inbox::ApprovalDecision;
use crate::data::{Emit, Serde, Tape, Value, Writer};
use crate::library::{
    CommanderRole, CommandersHandle, Library, PageLimit, Pending, check_owner_id,
};
use crate::manifest::Manifest;
use crate::model::{Arg, Error, ErrorCode};
use crate::object;

const OWNER: &[&str] = &["owner"];
const ID: &[&str] = &["id"];
const COMMANDER: &[&str] = &["owner", "id"];
const ROLE: &[&str] = &["owner", "id", "role"];

enum CommandAnswer {
    Now(Tape),
    Later(Pending<Tape>),
}

type CommandResult = Result<CommandAnswer, Error>;
type RunCommand = fn(&LibraryCommand<'_>) -> CommandResult;

/// Runs the command `name`. One that needs the store or the game answers later, through
/// [`Library::take_events`]. The manual lists them all.
pub fn library_command(
    library: &Library,
    name: &str,
    args: Option<Value<'_>>,
) -> Result<Reply<Tape>, Error> {
    Ok(match start(library, name, args)? {
        CommandAnswer::Now(result) => Reply::Now(result),
        CommandAnswer::Later(pending) => Reply::Later(library.reply_later(pending)),
    })
}

/// As [`library_command`], but waits for the result as [`Library::wait_for`] does.
#[doc(hidden)]
pub fn run_library_command(
    library: &Library,
    name: &str,
    args: Option<Value<'_>>,
    timeout: Duration,
    poll: impl FnMut(),
) -> Result<Tape, Error> {
    match start(library, name, args)? {
        CommandAnswer::Now(result) => Ok(result),
        CommandAnswer::Later(pending) => library.wait_for_named(name, pending, timeout, poll),
    }
}

fn start(library: &Library, name: &str, args: Option<Value<'_>>) -> CommandResult {
    let (members, run) = find(name)
        .ok_or_else(|| ErrorCode::Invalid.because(format_args!("there is no command {name:?}")))?;
    let args = Arg::from_game("Arguments", args);
    args.closed(members)?;
    run(&LibraryCommand { library, args })
}

/// The members that the command's arguments may have, and what it does.
fn find(name: &str) -> Option<(&'static [&'static str], RunCommand)> {
    Some(match name {
        "ready" => (&[], |command| later(command.library.ready())),
        "flush" => (&[], |command| later(command.library.flush())),
        "close" => (&[], |command| later(command.library.close())),
        "authenticate" => (&["token"], |command| {
            now(command.library.authenticate(command.text("token")?))
        }),
        "call" => (&["token", "role", "method", "args"], call_as_agent),

        "commanders.owners" => (&[], |command| now(command.commanders().owners()?)),
        "commanders.has" => (OWNER, |command| {
            command.commanders().require_ready()?;
            now(command.commanders().has(command.text("owner")?)?)
        }),
        "commanders.roster" => (OWNER, |command| {
            now(command.commanders().roster(command.text("owner")?)?)
        }),
        "commanders.token" => (COMMANDER, |command| {
            now(command
                .commanders()
                .token(command.text("owner")?, command.text("id")?)?)
        }),
        "commanders.ensure" => (OWNER, |command| {
            command.with_owner(|owner| command.commanders().ensure(owner))
        }),
        "commanders.remove" => (OWNER, |command| {
            command.with_owner(|owner| command.commanders().remove(owner))
        }),
        "commanders.create" => (&["owner", "identity"], |command| {
            let identity = identity(command.manifest(), &command.get("identity"))?;
            command.with_owner(|owner| command.commanders().create(owner, identity))
        }),
        "commanders.rename" => (&["owner", "id", "identity"], |command| {
            let identity = identity(command.manifest(), &command.get("identity"))?;
            command.with_commander(|owner, id| command.commanders().rename(owner, id, identity))
        }),
        "commanders.update" => (&["owner", "id", "patch"], |command| {
            command.get("patch").value()?;
            let change = settings_change(command.manifest(), &command.get("patch"));
            command.with_commander(|owner, id| command.commanders().update_with(owner, id, change))
        }),
        "commanders.delete" => (COMMANDER, |command| {
            command.with_commander(|owner, id| command.commanders().delete(owner, id))
        }),
        "commanders.rotate" => (COMMANDER, |command| {
            command.with_commander(|owner, id| command.commanders().rotate(owner, id))
        }),
        "commanders.source" => (&["owner", "id", "version"], |command| {
            let version = command.get("version").version()?;
            command.with_commander(|owner, id| command.commanders().source(owner, id, version))
        }),
        "commanders.revalidate" => (COMMANDER, |command| {
            let owner = command.get("owner").optional(Arg::str)?;
            let id = command.get("id").optional(Arg::str)?;
            later(command.commanders().revalidate(owner, id)?)
        }),
        "commanders.resolveApproval" => {
            (&["owner", "id", "approvalId", "approve"], resolve_approval)
        }
        "commanders.tell" => (&["owner", "ids", "text", "ping"], tell),
        "commanders.chat" => (OWNER, |command| {
            now(command.commanders().chat(command.text("owner")?)?)
        }),

        "commanders.reserve" => (&["owner", "id", "role", "reservation"], |command| {
            let role = command.commander_role()?;
            now(role.reserve(reservation(
                command.manifest(),
                &command.get("reservation"),
            )?)?)
        }),
        "commanders.deploy" => (&["owner", "id", "role", "artifact"], |command| {
            command.call_as_owner(Method::PolicyDeploy, Some(command.get("artifact").value()?))
        }),
        "commanders.rollback" => (&["owner", "id", "role", "version"], |command| {
            let args = object! { "version" => command.get("version").value()? };
            command.call_as_owner(Method::PolicyRollback, Some(args.root()))
        }),
        "commanders.publish" => (ROLE, |command| command.call_as_owner(Method::Publish, None)),
        "commanders.policyStatus" => (ROLE, |command| {
            command.call_as_owner(Method::PolicyStatus, None)
        }),
        "commanders.practice" => (&["owner", "id", "role", "request"], |command| {
            command.call_as_owner(Method::Practice, Some(command.get("request").value()?))
        }),
        "commanders.review" => (&["owner", "id", "role", "request"], |command| {
            command.call_as_owner(Method::Review, command.get("request").raw())
        }),

        "pool.list" => (&["role"], |command| {
            now(command.library.pool().list(command.optional_role()?)?)
        }),
        "pool.entries" => (&[], |command| now(command.library.pool().entries()?)),
        "pool.draft" => (&["role"], |command| {
            later(command.library.pool().draft(command.role()?))
        }),
        "pool.setDisabled" => (&["id", "disabled"], |command| {
            let disabled = command.get("disabled").bool()?;
            command.with_id(|id| command.library.pool().set_disabled(id, disabled))
        }),
        "pool.unpublish" => (ID, |command| {
            command.with_id(|id| command.library.pool().unpublish(id))
        }),

        "ladder.start" => (LADDER_OPTIONS.members, |command| {
            now(command
                .library
                .ladder()
                .start(ladder_config(command.manifest(), &command.args)?)?)
        }),
        "ladder.stop" => (&[], |command| later(command.library.ladder().stop()?)),
        "ladder.activity" => (&[], |command| now(command.library.ladder().activity()?)),
        "ladder.leaderboard" => (&["role", "offset", "limit"], |command| {
            let role = command.optional_role()?.unwrap_or(0);
            let offset = command.get("offset").optional(Arg::count)?.unwrap_or(0);
            now(command
                .library
                .ladder()
                .leaderboard(role, offset, command.limit()?)?)
        }),
        "ladder.entry" => (ID, |command| {
            now(command.library.ladder().entry(command.text("id")?)?)
        }),
        "ladder.matches" => (&["id", "before", "limit"], |command| {
            let before = command.get("before").optional(Arg::count)?;
            later(
                command
                    .library
                    .ladder()
                    .matches(command.text("id")?, before, command.limit()?),
            )
        }),

        "history.list" => (&[], |command| now(command.library.history().list()?)),
        "history.get" => (ID, |command| {
            now(command.library.history().get(command.text("id")?)?)
        }),
        "history.page" => (HISTORY_QUERY.members, |command| {
            let page = command
                .library
                .history()
                .page(history_query(&command.args)?);
            later(page.map_err(|error| command.args.quote_member(&["before"], error))?)
        }),
        "history.find" => (ID, |command| {
            command.with_id(|id| command.library.history().find(id))
        }),
        "history.replay" => (ID, |command| {
            // A replay is a tape already, and may be too large to be worth copying.
            let replay = command.library.history().replay(command.text("id")?);
            Ok(CommandAnswer::Later(replay.and_then(|replay| {
                Ok(replay.unwrap_or_else(|| encode(&())))
            })))
        }),
        "history.delete" => (ID, |command| {
            command.with_id(|id| command.library.history().delete(id))
        }),
        _ => return None,
    })
}

fn now(result: impl Serialize) -> CommandResult {
    Ok(CommandAnswer::Now(encode(&result)))
}

fn later<T: Serialize + Send + 'static>(pending: Pending<T>) -> CommandResult {
    Ok(CommandAnswer::Later(pending.and_then(|result| {
        // This may run on the store's thread, so a result beyond a tape's limits must not panic.
        let mut out = Writer::new();
        Serde(result).emit(&mut out);
        out.finish()
            .map_err(|fault| ErrorCode::Internal.because(fault))
    })))
}

fn call_as_agent(command: &LibraryCommand<'_>) -> CommandResult {
    let role = command.optional_role()?;
    let token = command.text("token")?;
    let method = Method::read(command.text("method")?)?;
    let request = read_call(command.manifest(), method, command.get("args").raw());
    later(command.library.call_with(token, role, request)?)
}

fn resolve_approval(command: &LibraryCommand<'_>) -> CommandResult {
    let decision = ApprovalDecision {
        id: command.text("approvalId")?.into(),
        approve: command.get("approve").bool()?,
    };
    later(command.commanders().resolve_approval(
        command.text("owner")?,
        command.text("id")?,
        &decision,
    )?)
}

fn tell(command: &LibraryCommand<'_>) -> CommandResult {
    let owner = command.text("owner")?;
    let all = command.commanders().ids(owner)?;
    let text = owner_text(command.manifest(), &command.args)?;
    let ids = match command.text("ids") {
        Ok("all") => all,
        _ => command
            .get("ids")
            .list(all.len(), |id| id.str().map(String::from))?,
    };
    now(command.commanders().tell(owner, &ids, &text)?)
}

/// One command, with readers for the members that many have.
struct LibraryCommand<'a> {
    library: &'a Library,
    args: Arg<'a>,
}

impl<'a> LibraryCommand<'a> {
    fn manifest(&self) -> &'a Manifest {
        self.library.host.manifest()
    }

    fn commanders(&self) -> CommandersHandle<'a> {
        self.library.commanders()
    }

    fn get(&self, key: &str) -> Arg<'a> {
        self.args.get(key)
    }

    fn text(&self, key: &str) -> Result<&'a str, Error> {
        self.get(key).str()
    }

    fn limit(&self) -> Result<PageLimit, Error> {
        Ok(self
            .get("limit")
            .optional(Arg::bounded)?
            .unwrap_or_default())
    }

    fn role(&self) -> Result<usize, Error> {
        self.get("role").name_in(&self.manifest().roles)
    }

    fn optional_role(&self) -> Result<Option<usize>, Error> {
        self.get("role").optional(|_| self.role())
    }

    /// The role that `{owner, id, role}` names.
    fn commander_role(&self) -> Result<CommanderRole<'a>, Error> {
        let (owner, id) = (self.text("owner")?, self.text("id")?);
        // An unknown commander is reported before a role that the manifest lacks.
        self.commanders().roles(owner, id)?;
        self.commanders()
            .role(owner, id, self.role()?)
            .map_err(|error| self.args.quote_member(&["role"], error))
    }

    fn call_as_owner(&self, method: Method, args: Option<Value<'_>>) -> CommandResult {
        let role = self.commander_role()?;
        later(role.call_with(read_call(self.manifest(), method, args))?)
    }

    fn checked_owner(&self) -> Result<&'a str, Error> {
        let owner = self.text("owner")?;
        check_owner_id(owner).map_err(|error| self.args.quote_member(&["owner"], error))?;
        Ok(owner)
    }

    // For commands of the store, a malformed `owner` or `id` is reported in the reply, as an unknown one is.

    fn with_owner<T: Serialize + Send + 'static>(
        &self,
        start: impl FnOnce(&str) -> Pending<T>,
    ) -> CommandResult {
        later(match self.checked_owner() {
            Ok(owner) => start(owner),
            Err(error) => self.library.fail_later(error),
        })
    }

    fn with_id<T: Serialize + Send + 'static>(
        &self,
        start: impl FnOnce(&str) -> Pending<T>,
    ) -> CommandResult {
        later(match self.text("id") {
            Ok(id) => start(id),
            Err(error) => self.library.fail_later(error),
        })
    }

    fn with_commander<T: Serialize + Send + 'static>(
        &self,
        start: impl FnOnce(&str, &str) -> Pending<T>,
    ) -> CommandResult {
        later(match (self.checked_owner(), self.text("id")) {
            (Ok(owner), Ok(id)) => start(owner, id),
            (Err(error), _) | (_, Err(error)) => self.library.fail_later(error),
        })
    }
}
