//! What a game grants a policy. The sandbox needs only this, so it can be used without a manifest.

use std::fmt::{self, Display};
use std::ops::RangeInclusive;
use std::str::FromStr;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize, Serializer};

use crate::data::Value;

/// The most bytes of UTF-8 JSON that match data may take.
pub const MATCH_DATA_MAX_BYTES: usize = 128 * 1024;

/// Every artifact format.
pub const POLICY_RUNTIMES: [Runtime; 2] = [Runtime::Js, Runtime::Wasm];

/// A manifest lowers the upper end to its tick rate.
pub(crate) const HZ: RangeInclusive<f64> = 0.01..=1000.0;
pub(crate) const MS_PER_CALL: RangeInclusive<u32> = 1..=1000;
pub(crate) const FUEL: RangeInclusive<u64> = 1..=10_000_000_000;
pub(crate) const MEMORY_BYTES: RangeInclusive<u64> = 1 << 20..=1 << 30;
pub(crate) const MAX_ARTIFACT_BYTES: RangeInclusive<u32> = 1..=700_000;
pub(crate) const MAX_INTENTS_PER_CALL: RangeInclusive<u32> = 1..=1000;
pub(crate) const MAX_LOG_LINES: RangeInclusive<u32> = 0..=1000;
pub(crate) const MAX_LOG_LINE_BYTES: RangeInclusive<u32> = 1..=4096;

/// The format of a policy artifact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "PolicyRuntime"))]
pub enum Runtime {
    /// JavaScript source, as a classic script.
    Js,
    /// A core WebAssembly module.
    Wasm,
}

impl Runtime {
    /// The name used in JSON.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Js => "js",
            Self::Wasm => "wasm",
        }
    }
}

impl Display for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl FromStr for Runtime {
    type Err = UnknownRuntime;

    fn from_str(name: &str) -> Result<Self, UnknownRuntime> {
        POLICY_RUNTIMES
            .into_iter()
            .find(|runtime| runtime.as_str() == name)
            .ok_or(UnknownRuntime)
    }
}

/// A name that is not one of [`POLICY_RUNTIMES`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnknownRuntime;

impl Display for UnknownRuntime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(r#"the runtime must be "js" or "wasm""#)
    }
}

impl std::error::Error for UnknownRuntime {}

/// The budget of one policy instance.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PolicyLimits {
    /// The formats that the game accepts.
    pub runtimes: Vec<Runtime>,
    /// Calls per second of game time. With fuel it also decides at which call compiled JS takes over, so
    /// lockstep peers need the same. A policy that C or Node loads on its own has the default.
    pub hz: f64,
    /// Thread CPU time for one call, in milliseconds.
    pub ms_per_call: u32,
    /// The JS heap, or all of a module's memories together.
    pub memory_bytes: u64,
    /// The size of the module, or of the source with its includes.
    pub max_artifact_bytes: u32,
    /// Intents beyond this many are dropped.
    pub max_intents_per_call: u32,
    /// Log lines kept per call.
    pub max_log_lines: u32,
    /// UTF-8 bytes kept per log line.
    pub max_log_line_bytes: u32,
    /// Counted work for one call, which then takes the place of `ms_per_call`. A host sets it, not a manifest.
    #[serde(skip)]
    pub fuel: Option<u64>,
}

impl Default for PolicyLimits {
    /// For the sandbox on its own, and for each limit that a manifest leaves out.
    fn default() -> Self {
        Self {
            runtimes: POLICY_RUNTIMES.into(),
            hz: 10.0,
            ms_per_call: 50,
            memory_bytes: 16 << 20,
            max_artifact_bytes: *MAX_ARTIFACT_BYTES.end(),
            max_intents_per_call: 64,
            max_log_lines: 16,
            max_log_line_bytes: 256,
            fuel: None,
        }
    }
}

impl PolicyLimits {
    /// Checks limits that did not come from a manifest. The error names the first one out of range.
    pub fn check(&self) -> Result<(), String> {
        if self.runtimes.is_empty() {
            return Err("runtimes: must not be empty".to_owned());
        }
        within("hz", self.hz, HZ)?;
        within("msPerCall", self.ms_per_call, MS_PER_CALL)?;
        check_fuel(self.fuel)?;
        within("memoryBytes", self.memory_bytes, MEMORY_BYTES)?;
        within(
            "maxArtifactBytes",
            self.max_artifact_bytes,
            MAX_ARTIFACT_BYTES,
        )?;
        within(
            "maxIntentsPerCall",
            self.max_intents_per_call,
            MAX_INTENTS_PER_CALL,
        )?;
        within("maxLogLines", self.max_log_lines, MAX_LOG_LINES)?;
        within(
            "maxLogLineBytes",
            self.max_log_line_bytes,
            MAX_LOG_LINE_BYTES,
        )
    }
}

/// Checks a budget of fuel for one call.
#[doc(hidden)]
pub fn check_fuel(fuel: Option<u64>) -> Result<(), String> {
    fuel.map_or(Ok(()), |fuel| within("fuel", fuel, FUEL))
}

fn within<T: PartialOrd + Display>(
    name: &str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<(), String> {
    if range.contains(&value) {
        return Ok(());
    }
    Err(format!(
        "{name}: must be from {} to {}, not {value}",
        range.start(),
        range.end()
    ))
}

/// The observation sections that a reader wants in full, beyond its role's defaults.
///
/// In JSON it is `"all"` or a list of names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Every section.
    All,
    /// The named sections.
    Sections(Vec<String>),
}

impl Serialize for Detail {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::All => serializer.serialize_str("all"),
            Self::Sections(names) => names.serialize(serializer),
        }
    }
}

impl Detail {
    /// `None` unless `value` is `"all"` or a list of distinct strings.
    pub fn from_value(value: Value<'_>) -> Option<Self> {
        if value.as_str() == Some("all") {
            return Some(Self::All);
        }
        let listed = value.as_array()?;
        let names: IndexSet<&str> = listed.iter().map(Value::as_str).collect::<Option<_>>()?;
        (names.len() == listed.len())
            .then(|| Self::Sections(names.into_iter().map(String::from).collect()))
    }
}
