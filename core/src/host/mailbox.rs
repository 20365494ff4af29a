//! Carries calls from other threads to a match, which serves them when the game polls or steps.

use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicU64};

use parking_lot::Mutex;

use super::args::Arg;
use super::credential::Credential;
use super::keeper::{Notice, Tie};
use super::{Bell, Controller, Error, ErrorCode, Game, Match, Method, Principal, Reply, Seat};
use crate::data::{Serde, Tape, Value};
use crate::object;
use crate::process::Waker;

type Respond = Box<dyn FnOnce(Result<Tape, Error>) + Send>;

/// Where the answer to a call goes. The first answer wins, and work for an answered call is dropped.
#[derive(Clone)]
pub struct Responder(Arc<PendingAnswer>);

struct PendingAnswer {
    respond: Mutex<Option<Respond>>,
    /// A match or the lobby has seen the call.
    was_read: AtomicBool,
}

impl Responder {
    /// `respond` runs on any thread, and must not block.
    pub fn new(respond: impl FnOnce(Result<Tape, Error>) + Send + 'static) -> Self {
        Self(Arc::new(PendingAnswer {
            respond: Mutex::new(Some(Box::new(respond))),
            was_read: AtomicBool::new(false),
        }))
    }

    /// Answers the call, unless it has been answered.
    pub fn respond(&self, result: Result<Tape, Error>) {
        let respond = self.0.respond.lock().take();
        respond
            .into_iter()
            .zip([result])
            .for_each(|(respond, result)| respond(result));
    }

    pub(crate) fn is_open(&self) -> bool {
        self.0.respond.lock().is_some()
    }

    pub(crate) fn mark_read(&self) {
        self.0.was_read.store(true, Relaxed);
    }

    /// Whether the call is still waiting for the game to poll.
    pub(crate) fn is_unread(&self) -> bool {
        !self.0.was_read.load(Relaxed) && self.is_open()
    }
}

/// A call on its way.
#[derive(Clone)]
pub(crate) struct Letter {
    /// `None` for an owner's decision on an approval.
    pub method: Option<Method>,
    pub args: Option<Arc<Tape>>,
    pub from_agent: bool,
    pub responder: Responder,
}

impl Letter {
    pub fn args(&self) -> Option<Value<'_>> {
        self.args.as_deref().map(Tape::root)
    }
}

#[derive(Clone)]
pub(crate) enum Sender {
    /// It is for whichever seat this commander holds.
    Commander(Arc<dyn Tie>),
    Token(Arc<Credential>),
}

pub(crate) enum Mail {
    Call(Sender, Letter),
    Notice(Sender, Notice),
}

/// What other threads may know of a seat's match.
#[derive(Clone, Copy)]
pub(crate) struct Whereabouts {
    pub team: usize,
    pub tick: u64,
    pub is_held: bool,
}

pub(crate) struct Mailbox {
    pub match_id: Arc<str>,
    tick: AtomicU64,
    is_held: AtomicBool,
    bell: Arc<Bell>,
    is_due: AtomicBool,
    waiting: Mutex<Vec<Mail>>,
    /// Once the match is over: `{report?, policy?}` for each agent's seat.
    debriefs: Mutex<Vec<(Seat, Tape)>>,
}

impl Mailbox {
    pub(super) fn new(match_id: &Arc<str>, bell: &Arc<Bell>) -> Arc<Self> {
        Arc::new(Self {
            match_id: Arc::clone(match_id),
            tick: AtomicU64::new(0),
            is_held: AtomicBool::new(false),
            bell: Arc::clone(bell),
            is_due: AtomicBool::new(false),
            waiting: Mutex::default(),
            debriefs: Mutex::default(),
        })
    }

    pub fn post(&self, mail: Mail) {
        self.waiting.lock().push(mail);
        self.ring();
    }

    /// Asks for a poll of the match.
    pub fn ring(&self) {
        if !self.is_due.swap(true, AcqRel) {
            self.bell.ring(Some(&self.match_id));
        }
    }

    pub(super) fn waker(self: &Arc<Self>) -> Waker {
        let mailbox = Arc::clone(self);
        Box::new(move || mailbox.ring())
    }

    fn take(&self) -> Vec<Mail> {
        if !self.is_due.load(Acquire) || !self.is_due.swap(false, AcqRel) {
            return Vec::new();
        }
        std::mem::take(&mut self.waiting.lock())
    }

    pub fn whereabouts(&self, team: usize) -> Whereabouts {
        Whereabouts {
            team,
            tick: self.tick.load(Relaxed),
            is_held: self.is_held.load(Relaxed),
        }
    }

    pub fn debrief(&self, seat: Seat) -> Option<Tape> {
        self.debriefs
            .lock()
            .iter()
            .find(|(of, _)| *of == seat)
            .map(|(_, debrief)| debrief.clone())
    }

    /// Removes the mail of a sender that has lost its seat, and gives the calls among it.
    pub fn take_back(&self, is_its_own: impl Fn(&Sender) -> bool) -> Vec<Letter> {
        let mut waiting = self.waiting.lock();
        let its_own = waiting
            .extract_if(.., |(Mail::Call(sender, _) | Mail::Notice(sender, _))| {
                is_its_own(sender)
            });
        its_own
            .filter_map(|mail| {
                if let Mail::Call(_, letter) = mail {
                    Some(letter)
                } else {
                    None
                }
            })
            .collect()
    }
}

/// A letter that the match has taken up.
pub(super) struct Opened {
    sender: Sender,
    pub letter: Letter,
}

impl Opened {
    pub fn answer(self, result: Result<Tape, Error>) {
        let Self {
            sender: Sender::Commander(tie),
            letter,
        } = self
        else {
            return self.letter.responder.respond(result);
        };
        let result = if letter.from_agent {
            result.map_err(Error::for_agent)
        } else {
            result
        };
        let is_wait = letter.method == Some(Method::Wait);
        let works_in_lobby = matches!(
            letter.method,
            Some(
                Method::PolicyDeploy
                    | Method::PolicyRollback
                    | Method::Publish
                    | Method::Practice
                    | Method::PolicyStatus
            )
        );
        match result {
            // The match ended for the commander before the call did, so the lobby starts it again.
            Err(error)
                if error.code == ErrorCode::Forbidden && works_in_lobby && tie.is_released() =>
            {
                tie.forward(letter);
            }
            // The commander lost the seat and not its token, or the call would have been answered.
            Err(error) if error.code == ErrorCode::BadToken && is_wait => tie.forward(letter),
            Err(error) if error.code == ErrorCode::BadToken => {
                letter
                    .responder
                    .respond(Err(ErrorCode::Forbidden.because("the seat changed hands")));
            }
            result => {
                let outcome = result
                    .as_ref()
                    .ok()
                    .and_then(|result| result.root().get("outcome")?.as_str());
                if is_wait
                    && letter.from_agent
                    && outcome.is_some_and(|outcome| outcome != "running")
                {
                    tie.desk().take_ending();
                }
                letter.responder.respond(result);
            }
        }
    }
}

impl<G: Game> Match<G> {
    pub(super) fn publish_whereabouts(&self) {
        self.mailbox.tick.store(self.tick, Relaxed);
        self.mailbox.is_held.store(self.hold.is_some(), Relaxed);
    }

    /// A commander cannot ask its seat anything after the end, so its tool is left what it will want to know.
    pub(super) fn leave_debriefs(&mut self) {
        if self.slot.is_none() || !self.host.has_gateway.load(Relaxed) {
            return;
        }
        for state in self.seats.iter().filter(|state| {
            state.occupant.seated.is_some() || state.controller == Controller::Agent
        }) {
            let stats = state
                .occupant
                .policy
                .as_ref()
                .map(|runner| Serde(&runner.stats));
            let debrief = object! { "report" => self.guarded.report(state.seat.team).ok(), "policy" => stats };
            self.mailbox.debriefs.lock().push((state.seat, debrief));
        }
    }

    pub(super) fn read_mail(&mut self) {
        if self.round_refuses_changes() {
            return;
        }
        for mail in self.mailbox.take() {
            let (Mail::Call(sender, _) | Mail::Notice(sender, _)) = &mail;
            let place = match sender {
                Sender::Commander(tie) => self.place_tied_by(tie),
                Sender::Token(token) => token
                    .principal
                    .seat()
                    .and_then(|seat| self.place_of(seat).ok()),
            };
            match (mail, place) {
                (Mail::Call(sender, letter), Some(place)) => {
                    self.open_letter(self.seats[place].seat, Opened { sender, letter })
                }
                (Mail::Call(Sender::Commander(tie), letter), None) => tie.forward(letter),
                (Mail::Notice(Sender::Commander(_), notice), Some(place)) => {
                    self.heed(place, notice)
                }
                (Mail::Notice(Sender::Token(_), _), Some(place)) => self.revoke_seat(place, false),
                (_, None) => {}
            }
        }
    }

    fn open_letter(&mut self, seat: Seat, opened: Opened) {
        let letter = &opened.letter;
        if !letter.responder.is_open() {
            return;
        }
        letter.responder.mark_read();
        let principal = match &opened.sender {
            Sender::Token(token) => token.principal,
            Sender::Commander(_) if letter.from_agent => Principal::agent(seat),
            Sender::Commander(_) => Principal::owner(seat.team),
        };
        let reply = self.request(principal, seat, None).and_then(|request| {
            self.serve(request, |this| match letter.method {
                Some(method) => this.dispatch(request, method, letter.args()),
                None => this.resolve_approval(request, &Arg::from_game("Arguments", letter.args())),
            })
        });
        match reply {
            Ok(Reply::Later(ticket)) => self.requests.letters.push((ticket, opened)),
            Ok(Reply::Now(result)) => opened.answer(Ok(result)),
            Err(error) => opened.answer(Err(error)),
        }
    }

    /// Stops the work of callers that have gone, before it takes messages that nobody would read.
    pub(super) fn drop_abandoned_calls(&mut self) {
        let letters = self.requests.letters.iter();
        let gone = letters.filter(|(_, opened)| !opened.letter.responder.is_open());
        let gone: Vec<_> = gone.map(|(ticket, _)| *ticket).collect();
        if !gone.is_empty() {
            self.fail_calls(
                |call| gone.contains(&call.ticket),
                &ErrorCode::Forbidden.because("cancelled"),
            );
        }
    }
}
