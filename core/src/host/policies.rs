//! The policy of a seat: its queue of changes, and what is installed when one ends.

use std::collections::VecDeque;
use std::sync::Arc;

use super::args::{Arg, words};
use super::control::Answer;
use super::deploy::{Author, Blame, Change, Deploy, Done, Probed, failure_result};
use super::desk::Resolution;
use super::keeper::Publisher;
use super::mandate::Autonomy;
use super::requests::Request;
use super::runner::Runner;
use super::shelf::{SeatShelf, Shelf};
use super::{
    Deployed, Error, ErrorCode, Event, Game, Host, Match, Method, Millis, PolicySource, Seat,
    Ticket,
};
use crate::data::{Emit, Tape};
use crate::object;
use crate::sandbox::{Instance, LoadOptions, PolicyCode};

words! {
    /// Why a seat does not have the policy that it should.
    pub(crate) enum ActivationError {
        StalePolicy = "stale_policy",
        PolicyFailed = "policy_failed",
        NeedsRoleDeploy = "needs_role_deploy",
    }
}

const RETRY_MS: Millis = 1000.0;

/// A publication installs nothing.
type Installed = Result<Option<Deployed>, Error>;
type Loader = Box<dyn FnOnce() -> Result<Instance, Error> + Send>;

pub(super) struct Policies {
    pub shelf: Arc<dyn Shelf>,
    /// The front one is running. An activation has no caller, and so no ticket.
    pub queue: VecDeque<(Option<Ticket>, Deploy)>,
    /// The last of the occupant's own versions to be installed, even while a drafted policy plays.
    pub own: Option<(u32, PolicySource)>,
    /// The pool entry that plays the seat, or was meant to.
    pub drafted: Option<String>,
    pub error: Option<ActivationError>,
    /// If the seat was given a saved policy that cannot play, whose fault that is.
    pub activation_failure: Option<Blame>,
    /// An activation that failed for the store's or the host's reasons, and when to try it again.
    pub retry: Option<(Millis, Change)>,
}

impl Default for Policies {
    fn default() -> Self {
        let shelf = Arc::new(SeatShelf::default());
        Self {
            shelf,
            queue: VecDeque::new(),
            own: None,
            drafted: None,
            error: None,
            activation_failure: None,
            retry: None,
        }
    }
}

impl Policies {
    pub fn is_activating(&self) -> bool {
        self.queue
            .iter()
            .any(|(_, deploy)| deploy.change.is_activation())
    }

    /// Whether an activation that failed may yet succeed.
    pub fn is_trying_again(&self) -> bool {
        self.retry.is_some() || self.is_activating()
    }
}

/// The stats of a policy, with its approval and its activation error; `null` with none of them.
pub(crate) fn policy_status(
    stats: Option<Tape>,
    approval: Option<Tape>,
    error: Option<ActivationError>,
    shelf: &dyn Shelf,
) -> Tape {
    let is_roleless = stats.is_none() && shelf.active().is_none() && shelf.has_roleless();
    let error = error.or(is_roleless.then_some(ActivationError::NeedsRoleDeploy));
    if stats.is_none() && approval.is_none() && error.is_none() {
        return ().to_tape();
    }
    let added = object! { "approval" => approval, "activationError" => error };
    Tape::overlay(
        stats.unwrap_or_else(|| object! { "version" => () }).root(),
        added.root(),
    )
}

/// A commander's approvals outlive matches and hosts, so their ids cannot be counted by seat.
pub(crate) fn random_approval_id() -> String {
    format!("ap_{}", super::seeds::random_number())
}

impl<G: Game> Match<G> {
    /// Queues a deploy to `seat` as its owner. It ends in an [`Event::Reply`], during a later poll or
    /// step, and plays from the next round. A failure leaves the running policy in place.
    pub fn start_deploy(&mut self, seat: Seat, source: PolicySource) -> Result<Ticket, Error> {
        let place = self.place_of(seat)?;
        self.require_not_halted()?;
        self.require_in_play(place)?;
        let ticket = self.open_as_owner(place);
        self.queue_change(place, Some(ticket), Change::New(source, None), None)
            .inspect_err(|_| _ = self.requests.close(ticket))?;
        self.mailbox.ring();
        Ok(ticket)
    }

    /// Deploys to `seat` as its owner, and waits for the result.
    pub fn deploy(&mut self, seat: Seat, source: PolicySource) -> Result<Deployed, Error> {
        let place = self.changeable(seat)?;
        let ticket = self.start_deploy(seat, source)?;
        loop {
            if let Some((Some(ended), result)) = self.advance_change(place)
                && ended == ticket
            {
                self.guarded.events.take_reply(ticket);
                return result.map(|deployed| deployed.expect("a deploy does not publish"));
            }
        }
    }

    pub(super) fn request_change(
        &mut self,
        request: Request,
        method: Method,
        args: &Arg<'_>,
    ) -> Answer {
        let state = &mut self.seats[request.place];
        let Policies { shelf, own, .. } = &state.occupant.policies;
        let active = own.as_ref().map(|(version, _)| *version);
        let change = match Change::read(&self.guarded.manifest, method, args, &**shelf, active) {
            Ok(change) => change,
            Err(error) => return failure_result(error).map(Some),
        };
        if !request.principal.is_agent() || state.mandate.autonomy != Autonomy::Supervised {
            return self
                .queue_change(request.place, Some(request.ticket), change, None)
                .map(|()| None);
        }
        let id = if state.occupant.seated.is_some() {
            random_approval_id()
        } else {
            format!("ap_{}", state.next_id())
        };
        let Policies { shelf, queue, .. } = &state.occupant.policies;
        let is_busy = queue.iter().any(|(ticket, _)| ticket.is_some());
        let proposed = state.occupant.desk.propose(id, change, &**shelf, is_busy)?;
        self.guarded.events.push(Event::Status(state.seat));
        Ok(Some(proposed))
    }

    /// Decides by `{id, approve}`. A rejection gives `null`, and an approval the result of the change.
    pub(super) fn resolve_approval(&mut self, request: Request, args: &Arg<'_>) -> Answer {
        let seat = self.seats[request.place].seat;
        self.changeable(seat)?;
        let occupant = &self.seats[request.place].occupant;
        let is_busy = occupant
            .policies
            .queue
            .iter()
            .any(|(ticket, _)| ticket.is_some());
        let decided = occupant
            .desk
            .decide(args, &*occupant.policies.shelf, is_busy);
        self.guarded.events.push(Event::Status(seat));
        let Some((change, resolution)) = decided? else {
            return Ok(Some(().to_tape()));
        };
        self.queue_change(
            request.place,
            Some(request.ticket),
            change,
            Some(resolution),
        )
        .map(|()| None)
    }

    pub(super) fn queue_change(
        &mut self,
        place: usize,
        ticket: Option<Ticket>,
        change: Change,
        resolution: Option<Resolution>,
    ) -> Result<(), Error> {
        let owner = self.owner_id(place);
        let state = &mut self.seats[place];
        let team = || Publisher::Team {
            match_id: Arc::clone(&self.id),
            team: self.guarded.manifest.teams[state.seat.team].clone(),
        };
        let author = Author {
            host: Host(Arc::clone(&self.host)),
            role: state.seat.role,
            shelf: Arc::clone(&state.occupant.policies.shelf),
            publisher: state
                .owner()
                .map_or_else(team, |owner| Publisher::Owner(owner.into())),
            owner,
            is_seated: true,
        };
        let queue = &mut state.occupant.policies.queue;
        let queued = ticket.map_or(0, |_| {
            queue.iter().filter(|(ticket, _)| ticket.is_some()).count()
        });
        queue.push_back((ticket, Deploy::new(author, change, resolution, queued)?));
        Ok(())
    }

    /// Moves changes on as far as they go without waiting.
    pub(super) fn advance_deploys(&mut self) {
        if self.round_refuses_changes() {
            return;
        }
        for place in 0..self.seats.len() {
            let policies = &mut self.seats[place].occupant.policies;
            if let Some((_, change)) = policies
                .retry
                .take_if(|(due, _)| policies.queue.is_empty() && self.host.clock.now() >= *due)
            {
                self.queue_change(place, None, change, None)
                    .expect("an activation is never refused");
            }
            while self.seats[place]
                .occupant
                .policies
                .queue
                .front()
                .is_some_and(|(_, deploy)| deploy.is_ready())
            {
                self.advance_change(place);
            }
        }
    }

    /// Whether the first tick would have to wait for the saved policies that its seats were given.
    pub fn is_loading(&self) -> bool {
        !self.has_stepped
            && self.can_tick()
            && self
                .seats
                .iter()
                .any(|state| state.occupant.policies.is_activating())
    }

    pub(super) fn finish_loading(&mut self) {
        for place in 0..self.seats.len() {
            while self.seats[place].occupant.policies.is_activating() {
                self.advance_change(place);
            }
        }
    }

    /// Ends the seat's changes, but for one that the store is already saving.
    pub(super) fn cancel_deploys(&mut self, place: usize, reason: &str) {
        let Policies { queue, retry, .. } = &mut self.seats[place].occupant.policies;
        // The seat may be given it again, and then starts afresh.
        if retry.take().is_some() {
            self.seats[place].occupant.policies.activation_failure = None;
            return self.cancel_deploys(place, reason);
        }
        let saving = queue
            .front()
            .is_some_and(|(ticket, deploy)| ticket.is_some() && deploy.is_committed());
        for (ticket, deploy) in queue.split_off(saving.into()) {
            let result = deploy.conclude(&Err(ErrorCode::Forbidden.because(reason)));
            ticket
                .into_iter()
                .zip([result])
                .for_each(|(ticket, result)| self.reply(ticket, result));
        }
    }

    /// Lets a change that the store is saving end without its seat, so that its caller and its approval
    /// learn what really became of it.
    pub(super) fn detach_saving(&mut self, place: usize) {
        let is_leaving = !self.outcomes.is_out(self.seats[place].seat.team) || self.halted;
        let (queue, letters) = (
            &mut self.seats[place].occupant.policies.queue,
            &mut self.requests.letters,
        );
        let Some((Some(ticket), _)) = queue.front().filter(|(_, deploy)| deploy.is_committed())
        else {
            return;
        };
        let (ticket, opened) = (
            *ticket,
            letters
                .extract_if(.., |(posted, _)| posted == ticket)
                .next(),
        );
        if opened.is_some() {
            self.requests.close(ticket);
        } else if !is_leaving {
            return;
        }
        let (_, deploy) = queue.pop_front().expect("it is at the front");
        deploy.finish_alone(|result| {
            opened
                .into_iter()
                .zip([result])
                .for_each(|((_, opened), result)| opened.answer(result))
        });
    }

    /// Takes the seat's front change to its next stage, waiting for the current one. If that ends it,
    /// answers it and gives what was installed.
    fn advance_change(&mut self, place: usize) -> Option<(Option<Ticket>, Installed)> {
        let (ticket, mut deploy) = self.seats[place].occupant.policies.queue.pop_front()?;
        let waker = self.mailbox.waker();
        let Some(ended) = deploy.advance(|| Ok((&mut *self, place)), waker) else {
            self.seats[place]
                .occupant
                .policies
                .queue
                .push_front((ticket, deploy));
            return None;
        };
        let (change, blame) = (deploy.change.clone(), deploy.blame);
        let result = deploy.conclude(&ended);
        let ended = match ended {
            Ok(Done::Published(_)) => Ok(None),
            Ok(Done::Passed(probed)) => Ok(Some(self.accept(place, *probed, &change))),
            Err(error) => {
                self.note_failure(place, &change, blame, &error);
                Err(error)
            }
        };
        self.guarded
            .events
            .push(Event::Status(self.seats[place].seat));
        match ticket {
            Some(ticket) => self.reply(ticket, result),
            None => self.serve_deferred(),
        }
        Some((ticket, ended))
    }

    fn accept(&mut self, place: usize, probed: Probed, change: &Change) -> Deployed {
        let Probed {
            deployed,
            source,
            fresh,
            detail,
        } = probed;
        let policies = &mut self.seats[place].occupant.policies;
        (policies.error, policies.activation_failure) = (None, None);
        policies.retry = None;
        policies.drafted = if let Change::Draft(id) = change {
            Some(id.clone())
        } else {
            None
        };
        let is_drafted = policies.drafted.is_some();
        if !is_drafted {
            policies.own = Some((deployed.version, source));
        }
        if let Some(instance) = fresh.filter(|_| self.require_in_play(place).is_ok()) {
            let runner = self.install(place, deployed.version, instance, detail);
            runner.is_private = is_drafted;
            runner.is_newly_deployed = !change.is_activation();
        }
        deployed
    }

    fn note_failure(&mut self, place: usize, change: &Change, blame: Blame, error: &Error) {
        let is_the_hosts = matches!(
            error.code,
            ErrorCode::StoreFailed | ErrorCode::Policy(PolicyCode::HostError)
        );
        if change.is_activation() || !(is_the_hosts || change.method() == Method::Publish) {
            let policies = &mut self.seats[place].occupant.policies;
            policies.error = Some(if blame == Blame::Stale {
                ActivationError::StalePolicy
            } else {
                ActivationError::PolicyFailed
            });
            if change.is_activation() {
                policies.activation_failure = Some(blame);
            }
            if is_the_hosts {
                policies.retry = Some((self.host.clock.now() + RETRY_MS, change.clone()));
            }
        }
    }

    pub(super) fn install(
        &mut self,
        place: usize,
        version: u32,
        instance: Instance,
        detail: Vec<usize>,
    ) -> &mut Runner {
        let runner = Runner::new(
            self.requests.ticket(),
            version,
            instance,
            self.policy_seed(place),
            detail,
            self.tick,
            self.owner_id(place),
        );
        self.seats[place].seeds_used += 1;
        self.seats[place].occupant.policy.insert(runner)
    }

    /// The work of compiling `source` and loading it for a seat.
    pub(super) fn loader(&mut self, place: usize, source: PolicySource) -> Result<Loader, Error> {
        let match_data = Some(self.guarded.match_data(self.seats[place].seat)?);
        let (options, manifest) = (
            LoadOptions {
                seed: self.policy_seed(place),
                match_data,
            },
            Arc::clone(self.manifest()),
        );
        let fuel = self.host.config.fuel;
        Ok(Box::new(move || source.load(&manifest, fuel, &options)))
    }
}
