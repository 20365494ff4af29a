//! Which commander each subject plays, as the game has said lately.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::time::timeout;

use crate::mcp::reply::Rejection;

/// The game is asked again after this long, so that it needs no list of whom it has let in.
const COMMANDER_LASTS: Duration = Duration::from_secs(60);
const REFUSAL_LASTS: Duration = Duration::from_secs(2);
const TIME_TO_ANSWER: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub(super) struct CommanderId {
    pub owner: String,
    pub id: String,
}

#[derive(Clone)]
enum Answer {
    Awaited,
    Commander(CommanderId),
    Refused,
}

struct Entry {
    answer: watch::Sender<Answer>,
    until: Instant,
}

#[derive(Default)]
struct Entries {
    by_subject: HashMap<String, Entry>,
    /// Old entries are dropped when there are this many, which is twice as many as were left the last time.
    sweep_at: usize,
}

#[derive(Default)]
pub(super) struct Subjects(Mutex<Entries>);

impl Entries {
    fn set(&mut self, subject: &str, answer: Answer, lasts: Duration) -> watch::Receiver<Answer> {
        let now = Instant::now();
        if self.by_subject.len() >= self.sweep_at {
            self.by_subject
                .retain(|_, entry| now < entry.until || !entry.answer.is_closed());
            self.sweep_at = 2 * self.by_subject.len();
        }
        let entry = self
            .by_subject
            .entry(subject.into())
            .or_insert_with(|| Entry {
                answer: watch::Sender::new(Answer::Awaited),
                until: now,
            });
        entry.until = now + lasts;
        entry.answer.send_replace(answer);
        entry.answer.subscribe()
    }
}

impl Subjects {
    /// Calls `ask` unless there is a recent answer or question, and waits for [`Self::set`].
    pub async fn commander_of(
        &self,
        subject: &str,
        ask: impl FnOnce() -> Result<(), Rejection>,
    ) -> Result<CommanderId, Rejection> {
        let (mut answers, is_new) = self.watch(subject);
        if is_new {
            ask().inspect_err(|_| self.forget(subject))?;
        }
        let answered = answers.wait_for(|answer| !matches!(answer, Answer::Awaited));
        let answer = timeout(TIME_TO_ANSWER, answered).await;
        match answer.ok().and_then(Result::ok).as_deref() {
            Some(Answer::Commander(commander)) => Ok(commander.clone()),
            Some(Answer::Refused) => Err(Rejection::NoCommander),
            _ => Err(Rejection::Unverified),
        }
    }

    /// Also says whether the game has to be asked.
    fn watch(&self, subject: &str) -> (watch::Receiver<Answer>, bool) {
        let mut entries = self.0.lock();
        match entries.by_subject.get(subject) {
            Some(entry) if Instant::now() < entry.until => (entry.answer.subscribe(), false),
            _ => (entries.set(subject, Answer::Awaited, TIME_TO_ANSWER), true),
        }
    }

    pub fn set(&self, subject: &str, commander: Option<CommanderId>) {
        let (answer, lasts) = match commander {
            Some(commander) => (Answer::Commander(commander), COMMANDER_LASTS),
            None => (Answer::Refused, REFUSAL_LASTS),
        };
        self.0.lock().set(subject, answer, lasts);
    }

    pub fn forget(&self, subject: &str) {
        self.0.lock().by_subject.remove(subject);
    }
}
