//! An owner's standing instructions for a seat, and what its agent is allowed to do.

use super::args::{Arg, words};
use super::{Error, ErrorCode, Word};
use crate::data::{Serde, Tape};
use crate::manifest::Manifest;
use crate::object;

words! {
    pub(crate) enum Autonomy {
        Autonomous = "autonomous",
        Supervised = "supervised",
    }
}

words! {
    /// Who plays while the agent is away.
    pub(crate) enum WhenAbsent {
        Policy = "policy",
        Bot = "bot",
        Hold = "hold",
        Pause = "pause",
    }
}

words! {
    pub(crate) enum Scope {
        Act = "act",
        Policy = "policy",
        Practice = "practice",
        Publish = "publish",
        Say = "say",
    }
}

impl Scope {
    pub fn has_mode(self, Manifest { control, .. }: &Manifest) -> bool {
        match self {
            Self::Act => true,
            Self::Policy => control.policy.is_some(),
            Self::Practice => control.practice.is_some(),
            Self::Publish => control.pool.is_some(),
            Self::Say => control.chat.is_some(),
        }
    }

    pub fn available(manifest: &Manifest) -> Vec<Self> {
        Self::ALL
            .iter()
            .copied()
            .filter(|scope| scope.has_mode(manifest))
            .collect()
    }

    pub fn read_list(manifest: &Manifest, scopes: &Arg<'_>) -> Result<Vec<Self>, Error> {
        let mut available = Self::available(manifest);
        let given = scopes.list(Self::ALL.len(), |scope| scope.word_among(&available))?;
        available.retain(|scope| given.contains(scope));
        Ok(available)
    }
}

#[derive(Clone)]
pub(crate) struct Mandate {
    pub autonomy: Autonomy,
    pub when_absent: WhenAbsent,
    /// As the game gets it.
    pub tape: Tape,
}

/// What a commander brings to each of its seats.
#[derive(Clone)]
pub(crate) struct Settings {
    pub scopes: Vec<Scope>,
    pub mandate: Mandate,
    /// A position in `manifest.opponents`.
    pub bot_level: usize,
}

impl Settings {
    pub fn default_for(manifest: &Manifest) -> Result<Self, Error> {
        Ok(Self {
            scopes: Scope::available(manifest),
            mandate: Mandate::default_for(manifest)?,
            bot_level: manifest.opponents.len().saturating_sub(2),
        })
    }
}

impl Mandate {
    fn default_for(manifest: &Manifest) -> Result<Self, Error> {
        let directive = manifest.directive.default_value().map_err(|fault| {
            ErrorCode::Invalid.because(format_args!(
                "the manifest's directive has no default: {fault}"
            ))
        })?;
        let given = object! { "autonomy" => Autonomy::Autonomous, "directive" => Serde(directive), "whenAbsent" => WhenAbsent::Policy };
        Self::read(manifest, &Arg::from_game("Mandate", Some(given.root())))
    }

    pub fn read(manifest: &Manifest, given: &Arg<'_>) -> Result<Self, Error> {
        given.closed(&["autonomy", "directive", "limits", "whenAbsent"])?;
        let autonomy = given.get("autonomy").word()?;
        let directive = given.get("directive").fitting(&manifest.directive)?;
        let limits = given
            .get("limits")
            .fitting_declared(manifest.limits.as_ref())?;
        let can_pause = manifest.control.pausable.is_some();
        let choices: Vec<_> = WhenAbsent::ALL
            .iter()
            .copied()
            .filter(|choice| can_pause || *choice != WhenAbsent::Pause)
            .collect();
        let when_absent = given.get("whenAbsent").word_among(&choices)?;
        let tape = object! { "autonomy" => autonomy, "directive" => directive, "limits" => limits, "whenAbsent" => when_absent };
        Ok(Self {
            autonomy,
            when_absent,
            tape,
        })
    }
}
