//! Changes to a seat's policy, and snapshots of all of them.

use std::sync::Arc;

use super::Match;
use super::probe_game::LiveProbe;
use crate::control::calls::{Answer, CallResult, Reply, Ticket};
use crate::control::deploy::DeployContext;
use crate::control::inbox::{ApprovalDecision, ApprovalInProgress, random_approval_id};
use crate::control::policy::{Deployed, PolicyChange, PolicySource, Publisher};
use crate::control::principal::Principal;
use crate::control::settings::Autonomy;
use crate::host::calls::OpenCall;
use crate::host::game::Game;
use crate::host::policy::{PassedPolicy, SeatProbe};
use crate::host::snapshot::{self, PreparedRestore};
use crate::model::{Controller, Error, ErrorCode, Seat};
use crate::process::OwnerId;

impl<G: Game> Match<G> {
    /// Queues a deploy to `seat` as its owner. It ends in an `Event::Reply`, during a later poll or
    /// step, and plays from the next round. A failure leaves the running policy in place.
    pub fn start_deploy(&mut self, seat: Seat, source: PolicySource) -> Result<Ticket, Error> {
        let place = self.sides.place_of(seat)?;
        self.steps.require_not_halted()?;
        self.outcomes.require_in_play(seat.team)?;
        let call = self.calls.open(Principal::owner(seat.team), place, None);
        if let Err(error) = self.queue_change(call, PolicyChange::deploy(source), None) {
            self.calls.close(call.ticket);
            return Err(error);
        }
        self.mailbox.request_poll();
        Ok(call.ticket)
    }

    /// Deploys to `seat` as its owner, and waits for the result.
    pub fn deploy(&mut self, seat: Seat, source: PolicySource) -> Result<Deployed, Error> {
        self.change_keeping_holds(|this| {
            let place = this.changeable_place(seat)?;
            let ticket = this.start_deploy(seat, source)?;
            loop {
                if let Some((ended, deployed)) = this.advance_change(place)
                    && ended == ticket
                {
                    this.guard.events().take_reply(ticket);
                    return deployed;
                }
            }
        })
    }

    /// Answers a supervised agent's proposal. A rejection gives `Nothing`, and an approval the change's result.
    pub fn resolve_approval(
        &mut self,
        seat: Seat,
        decision: &ApprovalDecision,
    ) -> Result<Reply, Error> {
        self.read_mail();
        self.serve(Principal::owner(seat.team), seat, None, |this, call| {
            this.decide(call, decision)
        })
    }

    /// Whether the first tick would have to wait for the saved policies that its seats were given.
    pub fn is_loading(&self) -> bool {
        !self.steps.has_begun_any()
            && self.is_free_to_play()
            && self
                .seats
                .iter()
                .any(|state| state.policy().is_activating())
    }

    /// The state of every seat's policy, as bytes. It is `busy` during a step.
    pub fn snapshot_policies(&mut self) -> Result<Vec<u8>, Error> {
        self.require_between_steps()?;
        self.finish_late_calls();
        let (id, tick) = (self.mailbox.match_id(), self.guard.tick());
        snapshot::save(
            self.host.manifest(),
            &mut self.seats,
            self.guard.board(),
            id,
            tick,
            self.recorder.mark(),
        )
    }

    /// Puts back every policy, or none. The same seats must run the same artifacts as in the snapshot.
    ///
    /// Restore the game first: the match then goes to the snapshot's tick too, with its signals and its
    /// replay. If the game was left where it was, only the policies go back.
    pub fn restore_policies(&mut self, snapshot: &[u8]) -> Result<(), Error> {
        // No mail is read here, since it would act on a game that has gone back before its match has.
        self.steps.require_not_halted()?;
        self.require_between_steps()?;
        self.finish_late_calls();
        let restore = PreparedRestore::new(self.host.manifest(), &mut self.seats, snapshot)?;
        let (tick, saved_tick) = (self.guard.game().tick()?, restore.tick());
        if tick != saved_tick && tick != self.tick() {
            return Err(ErrorCode::Invalid.because(format_args!(
                "the game is at tick {tick}, and the snapshot at {saved_tick}"
            )));
        }
        let (board, mark) = (
            restore.board(self.guard.board())?,
            restore.replay_mark(self.id()),
        );

        restore.put_back(self.host.manifest(), &mut self.seats);
        self.waits.move_in_time(self.guard.tick(), tick);
        self.streams.go_back_to(tick);
        for state in self.seats.iter_mut() {
            state.go_back_to(tick);
        }
        self.guard.set_tick(tick);
        self.steps.forget_failures();
        self.publish_position();
        if tick == saved_tick {
            self.guard.set_board(board);
            for state in self.seats.iter_mut() {
                state.policy_mut().journal_mut().go_back_to(tick);
            }
            self.departed.go_back_to(tick);
            self.recorder.rewind(mark, &mut self.guard, &self.sides);
        }
        Ok(())
    }

    /// During a step, its round has the instances.
    pub(super) fn require_between_steps(&self) -> Result<(), Error> {
        if self.steps.is_under_way() {
            return Err(ErrorCode::Busy
                .because("a match or its policies can be saved or restored only between steps"));
        }
        Ok(())
    }

    /// A supervised agent's change becomes a proposal.
    pub(super) fn request_change(&mut self, call: OpenCall, change: PolicyChange) -> Answer {
        let state = &mut self.seats[call.place];
        if !call.principal.is_agent() || state.mandate().autonomy() != Autonomy::Supervised {
            self.queue_change(call, change, None)?;
            return Ok(None);
        }
        let id = match state.commander_link() {
            Some(_) => random_approval_id(),
            None => format!("ap_{}", state.next_id()),
        };
        let policy = state.policy();
        let proposed = state.inbox().propose(
            id,
            change,
            &**policy.versions(),
            policy.requested_changes() > 0,
        )?;
        self.emit_status(call.place);
        Ok(Some(proposed.into()))
    }

    pub(super) fn decide(&mut self, call: OpenCall, decision: &ApprovalDecision) -> Answer {
        let state = &self.seats[call.place];
        self.changeable_place(state.seat())?;
        let policy = state.policy();
        let decided = state.inbox().decide(
            decision,
            &**policy.versions(),
            policy.requested_changes() > 0,
        );
        self.emit_status(call.place);
        let Some((change, approval)) = decided? else {
            return Ok(Some(CallResult::Nothing));
        };
        self.queue_change(call, change, Some(approval))?;
        Ok(None)
    }

    fn queue_change(
        &mut self,
        call: OpenCall,
        change: PolicyChange,
        approval: Option<ApprovalInProgress>,
    ) -> Result<(), Error> {
        let context = self.deploy_context(call.place);
        self.seats[call.place]
            .policy_mut()
            .request(call.ticket, context, change, approval)
    }

    /// Whose pool entries those of the seat are.
    pub(super) fn publisher(&self, place: usize) -> Publisher {
        let state = &self.seats[place];
        match state.owner() {
            Some(owner) => Publisher::Owner(owner.into()),
            None => Publisher::Team {
                match_id: Arc::clone(self.mailbox.match_id()),
                team: self.manifest().teams[state.seat().team].clone(),
            },
        }
    }

    fn deploy_context(&self, place: usize) -> DeployContext {
        let state = &self.seats[place];
        DeployContext {
            manifest: Arc::clone(self.manifest()),
            fuel: self.host.config().fuel,
            role: state.seat().role,
            versions: Arc::clone(state.policy().versions()),
            pool: self.host.clone(),
            publisher: self.publisher(place),
            owner: state.owner_id(self.id()),
            is_seated: true,
        }
    }

    /// Starts to load a saved policy.
    pub(super) fn activate(&mut self, place: usize, change: PolicyChange) {
        if matches!(change, PolicyChange::Draft(_)) {
            self.records.note_new_draft(place);
        }
        let context = self.deploy_context(place);
        self.seats[place].policy_mut().activate(context, change);
        self.mailbox.request_poll();
    }

    /// Gives a seat without a policy its occupant's own, if there is one.
    pub(super) fn restore_own_policy(&mut self, place: usize) {
        if let Some(version) = self.seats[place].version_to_restore() {
            self.activate(place, PolicyChange::Restore(version));
        }
    }

    /// Gives the pool's policies to the seats that were made for one and belong to nobody.
    pub(super) fn draft_for_open_seats(&mut self) -> Result<(), Error> {
        for place in self.seats.places() {
            let state = &self.seats[place];
            let is_open = state.controller() == Controller::Policy && state.owner().is_none();
            if is_open
                && self.manifest().control.pool.is_some()
                && let Some(library) = self.host.library()
                && let Some(id) = library.pick(state.seat().role, None)?
            {
                self.activate(place, PolicyChange::Draft(id));
            }
        }
        Ok(())
    }

    /// Moves changes on as far as they go without waiting.
    pub(super) fn advance_deploys(&mut self) {
        let may_change = self.seats.iter().any(|state| state.policy().may_change());
        if !may_change || self.is_locked_by_step() {
            return;
        }
        for place in self.seats.places() {
            if self.seats[place].policy().retry_is_due(self.host.clock()) {
                let context = self.deploy_context(place);
                self.seats[place].policy_mut().try_again(context);
            }
            while self.seats[place].policy().can_advance() {
                self.advance_change(place);
            }
        }
    }

    /// Waits for every saved policy that is loading.
    pub(super) fn finish_loading(&mut self) {
        for place in self.seats.places() {
            while self.seats[place].policy().is_activating() {
                self.advance_change(place);
            }
        }
    }

    /// Takes the seat's front change to its next stage, waiting for the current one. If that ends a
    /// caller's deploy or rollback, it gives the ticket and what was installed.
    fn advance_change(&mut self, place: usize) -> Option<(Ticket, Result<Deployed, Error>)> {
        let (seat, seed) = (self.seats[place].seat(), self.policy_seed(place));
        let mut target = LiveProbe {
            live: SeatProbe {
                guard: &mut self.guard,
                seat,
                seed,
            },
            host: &self.host,
            sides: &self.sides,
            mandate: self.seats[place].mandate().clone(),
            stand_in: self.probe_games.remove(&place),
        };
        let ended = self.seats[place].policy_mut().advance(
            &mut target,
            self.mailbox.waker(),
            self.host.clock(),
        );
        let Some(ended) = ended else {
            self.probe_games
                .extend(target.stand_in.map(|game| (place, game)));
            return None;
        };
        if let Some(passed) = ended.passed.filter(|_| !self.outcomes.is_out(seat.team)) {
            self.install(place, passed, self.seats[place].owner_id(self.id()));
        }
        self.emit_status(place);
        let ticket = ended.ticket?;
        self.reply(ticket, ended.result.map(CallResult::from));
        Some((ticket, ended.deployed?))
    }

    pub(super) fn install(&mut self, place: usize, passed: PassedPolicy, owner: OwnerId) {
        let (seed, tick) = (self.policy_seed(place), self.tick());
        self.seats[place].install(passed, seed, owner, tick);
    }

    /// What the seat's next policy starts its random numbers from. Practice has no secrets, and one policy.
    pub(super) fn policy_seed(&self, place: usize) -> u64 {
        if self.is_practice() {
            return self.sides.seed();
        }
        self.sides
            .policy_seed(self.seats[place].seat(), self.seats[place].policy_number())
    }

    pub(super) fn cancel_deploys(&mut self, place: usize, reason: &str) {
        self.probe_games.remove(&place);
        for (ticket, result) in self.seats[place].policy_mut().cancel_changes(reason) {
            self.reply(ticket, result.map(CallResult::from));
        }
    }

    /// Lets a change that the store is saving end without its seat, so that its caller and its approval
    /// learn what really became of it.
    pub(super) fn detach_saving(&mut self, place: usize) {
        let state = &mut self.seats[place];
        let Some(ticket) = state.policy().saving_ticket() else {
            return;
        };
        if let Some(mailed) = self.calls.take_mailed(ticket) {
            self.calls.close(ticket);
            state
                .policy_mut()
                .detach_saving(|result| mailed.answer(result.map(CallResult::from)));
        } else if self.steps.is_halted() || !self.outcomes.is_out(state.seat().team) {
            // A seat whose team is out is still polled, and can answer its own caller. This one will not be.
            state.policy_mut().detach_saving(drop);
        }
    }
}
