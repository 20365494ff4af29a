//! Carries calls from other threads to a match, which serves them when the game polls or steps.

use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire};
use std::sync::atomic::{AtomicBool, AtomicU64};

use parking_lot::Mutex;

use super::args::Arg;
use super::keeper::{Notice, Tie};
use super::{Bell, Error, ErrorCode, Game, Match, Method, Principal, Reply, Seat};
use crate::data::Tape;
use crate::process::Waker;

type Respond = Box<dyn FnOnce(Result<Tape, Error>) + Send>;

/// Where the answer to a call goes. The first answer wins, and work for an answered call is dropped.
#[derive(Clone)]
pub struct Responder(Arc<Mutex<Option<Respond>>>);

impl Responder {
    /// `respond` runs on any thread, and must not block.
    pub fn new(respond: impl FnOnce(Result<Tape, Error>) + Send + 'static) -> Self {
        Self(Arc::new(Mutex::new(Some(Box::new(respond)))))
    }

    /// Answers the call, unless it has been answered.
    pub fn respond(&self, result: Result<Tape, Error>) {
        let respond = self.0.lock().take();
        respond.into_iter().zip([result]).for_each(|(respond, result)| respond(result));
    }

    pub(crate) fn is_open(&self) -> bool {
        self.0.lock().is_some()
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
    pub fn args(&self) -> Option<crate::data::Value<'_>> {
        self.args.as_deref().map(Tape::root)
    }
}

pub(crate) enum Mail {
    /// For the seat that this commander holds.
    Call(Arc<dyn Tie>, Letter),
    Notice(Arc<dyn Tie>, Notice),
}

pub(crate) struct Mailbox {
    pub match_id: Arc<str>,
    /// The match's tick, for other threads.
    pub tick: AtomicU64,
    bell: Arc<Bell>,
    is_due: AtomicBool,
    waiting: Mutex<Vec<Mail>>,
}

impl Mailbox {
    pub(super) fn new(match_id: &Arc<str>, bell: &Arc<Bell>) -> Arc<Self> {
        Arc::new(Self {
            match_id: Arc::clone(match_id),
            tick: AtomicU64::new(0),
            bell: Arc::clone(bell),
            is_due: AtomicBool::new(false),
            waiting: Mutex::default(),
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

    /// The calls that wait for a seat which `tie` no longer holds.
    pub fn take_back(&self, is_its_tie: impl Fn(&dyn Tie) -> bool) -> Vec<Letter> {
        let mut waiting = self.waiting.lock();
        let its_own =
            waiting.extract_if(.., |(Mail::Call(tie, _) | Mail::Notice(tie, _))| is_its_tie(&**tie));
        its_own
            .filter_map(|mail| if let Mail::Call(_, letter) = mail { Some(letter) } else { None })
            .collect()
    }
}

/// A letter that the match has taken up.
pub(super) struct Opened {
    tie: Arc<dyn Tie>,
    pub letter: Letter,
}

impl Opened {
    pub fn answer(self, result: Result<Tape, Error>) {
        let Self { tie, letter } = self;
        let is_wait = letter.method == Some(Method::Wait);
        match result {
            // The commander lost the seat and not its token, or the call would have been answered.
            Err(error) if error.code == ErrorCode::BadToken && is_wait => tie.forward(letter),
            Err(error) if error.code == ErrorCode::BadToken => {
                letter.responder.respond(Err(ErrorCode::Forbidden.because("the seat changed hands")));
            }
            result => {
                let outcome = result.as_ref().ok().and_then(|result| result.root().get("outcome")?.as_str());
                if is_wait && letter.from_agent && outcome.is_some_and(|outcome| outcome != "running") {
                    tie.desk().take_ending();
                }
                letter.responder.respond(result);
            }
        }
    }
}

impl<G: Game> Match<G> {
    pub(super) fn read_mail(&mut self) {
        if self.round_refuses_changes() {
            return;
        }
        for mail in self.mailbox.take() {
            match mail {
                Mail::Call(tie, letter) => match self.place_tied_by(&tie) {
                    Some(place) => self.open_letter(self.seats[place].seat, Opened { tie, letter }),
                    None => tie.forward(letter),
                },
                Mail::Notice(tie, notice) => {
                    self.place_tied_by(&tie).into_iter().zip([notice]).for_each(|(place, notice)| {
                        self.heed(place, notice);
                    });
                }
            }
        }
    }

    fn open_letter(&mut self, seat: Seat, opened: Opened) {
        let letter = &opened.letter;
        if !letter.responder.is_open() {
            return;
        }
        let principal = if letter.from_agent { Principal::agent(seat) } else { Principal::owner(seat.team) };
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
            self.fail_calls(|call| gone.contains(&call.ticket), &ErrorCode::Forbidden.because("cancelled"));
        }
    }
}
