//! Text between an owner and their commanders, wherever those are. It is never stored.

use std::collections::VecDeque;

use super::cache::State;
use super::handle::Core;
use super::lanes::Address;
use crate::data::{Emit, Tape, Value};
use crate::host::args::Arg;
use crate::host::bucket::Bucket;
use crate::host::chat::{Telling, muted, spend, tell_bucket};
use crate::host::{Error, Event};
use crate::object;

const KEPT_ENTRIES: usize = 100;

pub(super) struct Chat {
    bucket: Bucket,
    entries: VecDeque<Tape>,
}

impl Chat {
    fn of<'a>(state: &'a mut State, owner: &str) -> &'a mut Self {
        state.chats.entry(owner.into()).or_insert_with(|| Self {
            bucket: tell_bucket(),
            entries: VecDeque::new(),
        })
    }

    fn add(&mut self, entry: Tape) {
        self.entries.push_back(entry);
        self.entries
            .drain(..self.entries.len().saturating_sub(KEPT_ENTRIES));
    }
}

impl Core {
    /// By `{owner, ids, text, ping?}`, where `ids` may be `"all"`.
    pub fn tell(&self, args: &Arg<'_>) -> Result<Tape, Error> {
        let (mut state, owner, ids) =
            (self.state.lock(), args.get("owner").str()?, args.get("ids"));
        let (roster, told) = (
            &state.owner(owner)?.commanders,
            Telling::read(&self.manifest, args)?,
        );
        let named = match ids.str() {
            Ok("all") => roster.iter().collect(),
            _ => ids.list(roster.len(), |id| state.commander(owner, id.str()?))?,
        };
        let chosen = roster
            .iter()
            .filter(|commander| named.iter().any(|named| named.id == commander.id));
        let chosen: Vec<_> = chosen
            .map(|commander| (commander.id.clone(), self.roles_of(commander)))
            .collect();
        if chosen.iter().any(|(id, _)| {
            self.live(&mut state, id)
                .lanes
                .iter()
                .any(|lane| lane.desk.is_muted())
        }) {
            return Err(muted());
        }
        let chat = Chat::of(&mut state, owner);
        spend(&mut chat.bucket, self.clock.now())?;
        let to: Vec<_> = chosen.iter().map(|(id, _)| id).collect();
        chat.add(object! { "from" => "owner", "commanders" => to, "at" => self.now(), "text" => told.text, "ping" => told.ping });
        for (id, roles) in &chosen {
            let lanes = &self.live(&mut state, id).lanes;
            for lane in roles.iter().map(|role| &lanes[*role]) {
                lane.desk
                    .deliver(told.message(lane.whereabouts().map_or(0, |seated| seated.tick)));
                lane.seating
                    .iter()
                    .for_each(|seating| seating.mailbox.ring());
            }
        }
        self.bell.ring(None);
        Ok(().to_tape())
    }

    /// `said` is `{role, tick, text}`.
    pub fn note_said(
        &self,
        state: &mut State,
        Address { owner, id, .. }: &Address,
        said: Value<'_>,
    ) {
        let said = Tape::overlay(
            object! { "from" => "agent", "commander" => &**id, "at" => self.now() }.root(),
            said,
        );
        if state.owners.contains_key(&**owner) {
            Chat::of(state, owner).add(said.clone());
            self.emit(Event::CommanderSaid(owner.to_string(), said));
        }
    }

    pub fn chat(&self, owner: &str) -> Result<Tape, Error> {
        let state = self.state.lock();
        state.owner(owner)?;
        Ok(state
            .chats
            .get(owner)
            .into_iter()
            .flat_map(|chat| &chat.entries)
            .collect::<Vec<_>>()
            .to_tape())
    }
}
