//! An owner's standing instructions for a seat, and what its agent is allowed to do.

use serde::{Serialize, Serializer};

use crate::data::{Emit, Serde, Tape, Value};
use crate::manifest::Manifest;
use crate::model::{Arg, Error, ErrorCode, Word, words};

words! {
    /// Whether the agent's changes of policy need the owner's approval.
    pub enum Autonomy {
        /// They do not.
        Autonomous = "autonomous",
        /// They do.
        Supervised = "supervised",
    }
}

words! {
    /// Who plays while the agent is away.
    #[non_exhaustive]
    pub enum WhenAbsent {
        /// The seat's policy, or without one the bot.
        Policy = "policy",
        /// The built-in bot.
        Bot = "bot",
        /// Nobody.
        Hold = "hold",
        /// The match waits. It needs `control.pausable`.
        Pause = "pause",
    }
}

words! {
    /// What an owner can allow an agent. Reads need none.
    #[non_exhaustive]
    pub enum Scope {
        /// Intents and sequences.
        Act = "act",
        /// Deploys and rollbacks.
        Policy = "policy",
        /// Practice runs.
        Practice = "practice",
        /// Copying the policy into the pool.
        Publish = "publish",
        /// Messages to the owner.
        Say = "say",
    }
}

impl Scope {
    /// Whether the game has the mode that it allows.
    pub(crate) fn has_mode(self, Manifest { control, .. }: &Manifest) -> bool {
        match self {
            Self::Act => true,
            Self::Policy => control.policy.is_some(),
            Self::Practice => control.practice.is_some(),
            Self::Publish => control.pool.is_some(),
            Self::Say => control.chat.is_some(),
        }
    }

    pub(crate) fn available(manifest: &Manifest) -> Vec<Self> {
        Self::ALL
            .iter()
            .copied()
            .filter(|scope| scope.has_mode(manifest))
            .collect()
    }

    /// `given` in the usual order and without repeats. Each must have its mode.
    pub(crate) fn checked(manifest: &Manifest, given: &[Self]) -> Result<Vec<Self>, Error> {
        if let Some(scope) = given.iter().find(|scope| !scope.has_mode(manifest)) {
            let name = scope.as_str();
            return Err(ErrorCode::Invalid
                .because(format_args!("this game has no use for the scope {name}")));
        }
        Ok(Self::ALL
            .iter()
            .copied()
            .filter(|scope| given.contains(scope))
            .collect())
    }

    pub(crate) fn read_list(manifest: &Manifest, given: &Arg<'_>) -> Result<Vec<Self>, Error> {
        let available = Self::available(manifest);
        Self::checked(
            manifest,
            &given.list(Self::ALL.len(), |scope| scope.word_among(&available))?,
        )
    }
}

/// An owner's standing instructions for a seat.
#[derive(Clone, Debug)]
pub struct Mandate {
    autonomy: Autonomy,
    when_absent: WhenAbsent,
    directive: Tape,
    limits: Option<Tape>,
    /// All four together, kept because the game is given them at each change of a seat.
    whole: Tape,
}

impl Mandate {
    /// `directive` and `limits` must fit the manifest's schemas of those names.
    pub fn new(
        manifest: &Manifest,
        autonomy: Autonomy,
        when_absent: WhenAbsent,
        directive: Value<'_>,
        limits: Option<Value<'_>>,
    ) -> Result<Self, Error> {
        let given = Self::from_checked(
            autonomy,
            when_absent,
            directive.to_tape(),
            limits.map(|limits| limits.to_tape()),
        );
        Self::read(manifest, &Arg::from_game("Mandate", Some(given.as_value())))
    }

    fn from_checked(
        autonomy: Autonomy,
        when_absent: WhenAbsent,
        directive: Tape,
        limits: Option<Tape>,
    ) -> Self {
        let json = MandateJson {
            autonomy,
            directive: &directive,
            limits: limits.as_ref(),
            when_absent,
        };
        let whole = Serde(json).to_tape();
        Self {
            autonomy,
            when_absent,
            directive,
            limits,
            whole,
        }
    }

    fn default_for(manifest: &Manifest) -> Result<Self, Error> {
        let directive = manifest.directive.default_value().map_err(|fault| {
            ErrorCode::Invalid.because(format_args!(
                "the manifest's directive has no default: {fault}"
            ))
        })?;
        Self::new(
            manifest,
            Autonomy::Autonomous,
            WhenAbsent::Policy,
            Serde(directive).to_tape().root(),
            None,
        )
    }

    /// From `{autonomy, directive, limits?, whenAbsent}`, as commands, replays and stores have it.
    pub(crate) fn read(manifest: &Manifest, given: &Arg<'_>) -> Result<Self, Error> {
        given.closed(&["autonomy", "directive", "limits", "whenAbsent"])?;
        let autonomy = given.get("autonomy").word()?;
        let directive = given.get("directive").fitting(&manifest.directive)?;
        let limits = given
            .get("limits")
            .fitting_declared(manifest.limits.as_ref())?;
        let mut choices = WhenAbsent::ALL.to_vec();
        if manifest.control.pausable.is_none() {
            choices.retain(|choice| *choice != WhenAbsent::Pause);
        }
        let when_absent = given.get("whenAbsent").word_among(&choices)?;
        Ok(Self::from_checked(autonomy, when_absent, directive, limits))
    }

    /// Whether the agent's changes of policy need approval.
    pub fn autonomy(&self) -> Autonomy {
        self.autonomy
    }

    /// Who plays while the agent is away.
    pub fn when_absent(&self) -> WhenAbsent {
        self.when_absent
    }

    /// A value of `manifest.directive`.
    pub fn directive(&self) -> Value<'_> {
        self.directive.root()
    }

    /// A value of `manifest.limits`.
    pub fn limits(&self) -> Option<Value<'_>> {
        self.limits.as_ref().map(Tape::root)
    }

    /// `{autonomy, directive, limits?, whenAbsent}`.
    pub fn as_value(&self) -> Value<'_> {
        self.whole.root()
    }

    /// This mandate with the members in which `new` differs from `old`, or `None` if there are none.
    pub(crate) fn with_changes(&self, old: &Self, new: &Self) -> Option<Self> {
        fn latest<T: PartialEq>(own: T, old: T, new: T) -> T {
            if old == new { own } else { new }
        }
        (old.as_value() != new.as_value()).then(|| {
            Self::from_checked(
                latest(self.autonomy, old.autonomy, new.autonomy),
                latest(self.when_absent, old.when_absent, new.when_absent),
                latest(self.directive(), old.directive(), new.directive()).to_tape(),
                latest(self.limits(), old.limits(), new.limits()).map(|limits| limits.to_tape()),
            )
        })
    }
}

/// An owner's standing instructions for a seat.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Mandate", optional_fields))]
pub(crate) struct MandateJson<'a> {
    /// Whether the agent's changes of policy need the owner's approval.
    autonomy: Autonomy,
    /// A value of `manifest.directive`.
    #[cfg_attr(test, ts(type = "Record<string, unknown>"))]
    directive: &'a Tape,
    /// A value of `manifest.limits`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional, type = "Record<string, unknown>"))]
    limits: Option<&'a Tape>,
    /// While the agent is away: its policy plays, the bot plays, nobody plays, or the match stops.
    when_absent: WhenAbsent,
}

impl Serialize for Mandate {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.whole.serialize(out)
    }
}

/// What a commander brings to each of its seats.
#[derive(Clone, Debug)]
pub struct SeatSettings {
    /// What its agent may do.
    pub scopes: Vec<Scope>,
    /// Its owner's standing instructions.
    pub mandate: Mandate,
    /// A position in `manifest.opponents`.
    pub bot_level: usize,
}

/// The second strongest.
pub(crate) fn default_bot_level(manifest: &Manifest) -> usize {
    manifest.opponents.len().saturating_sub(2)
}

impl SeatSettings {
    pub(crate) fn default_for(manifest: &Manifest) -> Result<Self, Error> {
        Ok(Self {
            scopes: Scope::available(manifest),
            mandate: Mandate::default_for(manifest)?,
            bot_level: default_bot_level(manifest),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::object;
    use crate::testing::{arena, tape};

    fn mandate(autonomy: Autonomy, stance: &str) -> Mandate {
        let directive = object! { "stance" => stance };
        Mandate::new(
            &arena(),
            autonomy,
            WhenAbsent::Policy,
            directive.root(),
            None,
        )
        .unwrap()
    }

    #[test]
    fn a_change_leaves_the_other_members_as_the_game_set_them() {
        let (old, new) = (
            mandate(Autonomy::Autonomous, "calm"),
            mandate(Autonomy::Supervised, "calm"),
        );
        let own = mandate(Autonomy::Autonomous, "bold");
        let changed = own.with_changes(&old, &new).unwrap();
        assert_eq!(
            changed.as_value(),
            mandate(Autonomy::Supervised, "bold").as_value()
        );
        assert!(own.with_changes(&old, &old).is_none());
    }

    #[test]
    fn a_directive_must_fit_its_schema() {
        let directive = tape(r#"{"stance": "wild"}"#);
        let refused = Mandate::new(
            &arena(),
            Autonomy::Autonomous,
            WhenAbsent::Bot,
            directive.root(),
            None,
        );
        assert!(refused.unwrap_err().message.contains("stance"));
    }
}
