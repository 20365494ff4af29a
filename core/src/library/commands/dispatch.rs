//! Decodes each command's arguments, and hands plain values to the part that does the work.

use std::sync::Arc;

use super::arguments::{
    read_identity, read_offer, read_owner, read_page_request, read_settings_patch,
};
use crate::data::{Emit, Tape};
use crate::host::args::Arg;
use crate::host::chat::Telling;
use crate::host::tokens::hash;
use crate::host::{Error, Method, ReplayReader, Responder};
use crate::library::errors::unknown_commander;
use crate::library::handle::Library;
use crate::library::parts::Parts;
use crate::library::routing::RoleAddress;
use crate::library::transactions::{StoreJob, Transactions};
use crate::object;
use crate::schema::SchemaCode;

/// One command, whose name and argument names have been checked.
pub(super) struct CommandCall<'a> {
    library: &'a Library,
    parts: &'a Arc<Parts>,
    args: Arg<'a>,
    responder: Responder,
}

impl<'a> CommandCall<'a> {
    pub fn new(library: &'a Library, args: Arg<'a>, responder: Responder) -> Self {
        Self {
            library,
            parts: &library.parts,
            args,
            responder,
        }
    }

    /// Gives the result, or `None` if the responder will get it.
    pub fn start(self, name: &str) -> Result<Option<Tape>, Error> {
        let result = self.answer_at_once(name)?;
        if result.is_none() {
            self.answer_later(name)?;
        }
        Ok(result)
    }

    fn text(&self, key: &str) -> Result<&'a str, Error> {
        self.args.get(key).str()
    }

    fn optional_role(&self) -> Result<Option<usize>, Error> {
        let roles = &self.parts.context().manifest.roles;
        self.args.get("role").optional(|role| role.name_in(roles))
    }

    fn tape(&self, key: &str) -> Result<Tape, Error> {
        Ok(self.args.get(key).value()?.to_tape())
    }

    /// The role that `{owner, id, role}` names.
    fn address(&self) -> Result<RoleAddress, Error> {
        let owner = self.text("owner")?;
        let id = self.text("id")?;
        let held = self.parts.roster.roles(owner, id)?;
        let given = self.args.get("role");
        let role = given.name_in(&self.parts.context().manifest.roles)?;
        if !held.contains(&role) {
            return Err(given.fault(SchemaCode::Enum, "one of the commander's roles"));
        }
        Ok(RoleAddress::new(owner, id, role))
    }

    /// `None` for a command that needs the store or the game.
    fn answer_at_once(&self, name: &str) -> Result<Option<Tape>, Error> {
        let parts = self.parts;
        Ok(Some(match name {
            "authenticate" => parts
                .agents
                .describe_token(&hash(self.text("token")?))
                .to_tape(),
            "commanders.owners" => parts.roster.owner_ids()?.to_tape(),
            "commanders.has" => {
                parts.state.require_ready()?;
                parts.roster.has_owner(self.text("owner")?)?.to_tape()
            }
            "commanders.roster" => parts.roster.statuses(self.text("owner")?)?.to_tape(),
            "commanders.token" => parts
                .roster
                .token(self.text("owner")?, self.text("id")?)?
                .to_tape(),
            "commanders.reserve" => {
                let address = self.address()?;
                let offer = read_offer(&parts.context().manifest, &self.args.get("reservation"))?;
                parts.owners.reserve(&address, offer)?.to_tape()
            }
            "commanders.tell" => self.tell()?.to_tape(),
            "commanders.chat" => parts.owners.chat(self.text("owner")?)?.to_tape(),
            "pool.list" => parts.pool.list_enabled(self.optional_role()?)?,
            "pool.entries" => parts.pool.list_all()?,
            "history.list" => parts.history.listing().recent()?.to_tape(),
            "history.get" => parts
                .history
                .listing()
                .find_recent(self.text("id")?)?
                .to_tape(),
            _ => return Ok(None),
        }))
    }

    fn tell(&self) -> Result<(), Error> {
        let owner = self.text("owner")?;
        let all = self.parts.roster.commander_ids(owner)?;
        let told = Telling::read(&self.parts.context().manifest, &self.args)?;
        let given = self.args.get("ids");
        let ids = match given.str() {
            Ok("all") => all,
            _ => given.list(all.len(), |id| {
                let id = id.str()?;
                all.iter()
                    .find(|known| *known == id)
                    .cloned()
                    .ok_or_else(unknown_commander)
            })?,
        };
        self.parts.owners.tell(owner, &ids, &told)
    }

    fn answer_later(self, name: &str) -> Result<(), Error> {
        let parts = self.parts;
        match name {
            "flush" => parts.queue.submit(StoreJob::Flush(self.responder)),
            "close" => parts.queue.submit(StoreJob::Close(self.responder)),
            "call" => {
                let role = self.optional_role()?;
                let token = self.text("token")?;
                let method = Method::read(self.text("method")?)?;
                let args = self.args.get("args").raw().map(|args| args.to_tape());
                self.library
                    .call(token, role, method, args, self.responder)?;
            }
            "commanders.deploy" => {
                self.call_as_owner(Method::PolicyDeploy, Some(self.tape("artifact")?))?
            }
            "commanders.rollback" => {
                let args = object! { "version" => self.tape("version")? };
                self.call_as_owner(Method::PolicyRollback, Some(args))?;
            }
            "commanders.publish" => self.call_as_owner(Method::Publish, None)?,
            "commanders.policyStatus" => self.call_as_owner(Method::PolicyStatus, None)?,
            "commanders.practice" => {
                self.call_as_owner(Method::Practice, Some(self.tape("request")?))?
            }
            "commanders.resolveApproval" => {
                let approval_id = self.text("approvalId")?;
                let approve = self.args.get("approve").bool()?;
                parts.owners.resolve_approval(
                    self.text("owner")?,
                    self.text("id")?,
                    approval_id,
                    approve,
                    self.responder,
                )?;
            }
            "commanders.revalidate" => {
                let owner = self.args.get("owner").optional(Arg::str)?;
                let id = self.args.get("id").optional(Arg::str)?;
                parts.revalidator.request(owner, id, self.responder)?;
            }
            "history.replay" => {
                let id = self.text("id")?;
                let responder = self.responder;
                parts.history.read_replay(id, move |reader| {
                    let replay =
                        reader.and_then(|reader| reader.map(ReplayReader::into_tape).transpose());
                    responder.respond(replay.map(|replay| replay.unwrap_or_else(|| ().to_tape())));
                });
            }
            _ => self.start_transaction(name)?,
        }
        Ok(())
    }

    fn call_as_owner(&self, method: Method, args: Option<Tape>) -> Result<(), Error> {
        self.parts
            .owners
            .call(self.address()?, method, args, self.responder.clone())
    }

    fn start_transaction(self, name: &str) -> Result<(), Error> {
        let manifest = &self.parts.context().manifest;
        // A bad `owner` or `id` is reported in the reply, as an unknown one is.
        let owner = read_owner(&self.args.get("owner"));
        let id = self.text("id").map(String::from);
        match name {
            "ready" => self.on_store(|_, _| Ok(().to_tape())),
            "commanders.ensure" => self
                .on_store(move |parts, tx| Ok(parts.roster.ensure_owner(tx, &owner?)?.to_tape())),
            "commanders.remove" => self
                .on_store(move |parts, tx| Ok(parts.roster.remove_owner(tx, &owner?)?.to_tape())),
            "commanders.create" => {
                let identity = read_identity(manifest, self.args.get("identity").value()?)?;
                self.on_store(move |parts, tx| parts.roster.create(tx, &owner?, identity));
            }
            "commanders.rename" => {
                let identity = read_identity(manifest, self.args.get("identity").value()?)?;
                self.on_store(move |parts, tx| parts.roster.rename(tx, &owner?, &id?, &identity));
            }
            "commanders.update" => {
                let patch = read_settings_patch(manifest, self.args.get("patch").value()?);
                self.on_store(move |parts, tx| {
                    let (owner, id) = (owner?, id?);
                    match patch {
                        Ok(patch) => parts.roster.update_settings(tx, &owner, &id, &patch),
                        // An unknown commander is reported before a bad patch.
                        Err(fault) => {
                            tx.update_commander(&owner, &id, |_, _, _| Err(fault.clone()))
                        }
                    }
                });
            }
            "commanders.delete" => self
                .on_store(move |parts, tx| Ok(parts.roster.delete(tx, &owner?, &id?)?.to_tape())),
            "commanders.rotate" => self.on_store(move |parts, tx| {
                Ok(parts.roster.rotate_token(tx, &owner?, &id?)?.to_tape())
            }),
            "commanders.source" => {
                let version = self.args.get("version").int(1..=u32::MAX.into())? as u32;
                self.on_store(move |parts, tx| parts.roster.source(tx, &owner?, &id?, version));
            }
            "pool.draft" => {
                let role = self.args.get("role").name_in(&manifest.roles)?;
                self.on_store(move |parts, tx| Ok(parts.pool.draft_any(tx, role)?.to_tape()));
            }
            "pool.setDisabled" => {
                let disabled = self.args.get("disabled").bool()?;
                self.on_store(move |parts, tx| {
                    Ok(parts.pool.set_disabled(tx, &id?, disabled)?.to_tape())
                });
            }
            "pool.unpublish" => {
                self.on_store(move |parts, tx| Ok(parts.pool.unpublish(tx, &id?)?.to_tape()))
            }
            "history.page" => {
                let request = read_page_request(&self.args)?;
                self.on_store(move |parts, tx| parts.history.listing().page(tx, &request));
            }
            "history.find" => self
                .on_store(move |parts, tx| Ok(parts.history.listing().find(tx, &id?)?.to_tape())),
            "history.delete" => {
                self.on_store(move |parts, tx| Ok(parts.history.delete(tx, &id?)?.to_tape()))
            }
            _ => unreachable!("the command {name} is listed, and has no arm"),
        }
        Ok(())
    }

    /// Answers with what `work` gives on the store's thread.
    fn on_store(
        self,
        work: impl FnOnce(&Parts, &mut Transactions) -> Result<Tape, Error> + Send + 'static,
    ) {
        let parts = Arc::clone(self.parts);
        self.parts
            .queue
            .answer(self.responder, move |tx| work(&parts, tx));
    }
}
