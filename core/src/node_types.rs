//! Declares in TypeScript the JSON that Node gets, for `node/scripts/core-types.mjs`.
//!
//! It exists only in tests, so that no game's build needs ts-rs.

use std::any::type_name;
use std::collections::BTreeMap;

use serde::Serialize;
use ts_rs::{Config, TS, TypeVisitor};

use crate::control::settings::MandateJson;
use crate::data::Tape;
use crate::model::{ByTeam, False, RoleName, TeamName, True, Word};
use crate::{guide, host, library, schema, series, wire};

/// Gives types whose JSON is not derived their TypeScript. `M` is the game's manifest.
macro_rules! written_as {
    ($($type:ty => $typescript:literal,)*) => {$(
        impl TS for $type {
            type WithoutGenerics = Self;
            type OptionInnerType = Self;

            fn name(_: &Config) -> String {
                $typescript.into()
            }

            fn inline(config: &Config) -> String {
                Self::name(config)
            }
        }
    )*};
}

written_as! {
    True => "true",
    False => "false",
    Tape => "unknown",
    TeamName => "TeamOf<M>",
    RoleName => "RoleOf<M>",
    host::AgentText => "string",
    host::CallResult => "unknown",
    host::Mandate => "MandateOf<M>",
    library::Label => "string",
    host::NamedAlliances => "Record<string, TeamOf<M>[]>",
}

impl<T: TS> TS for ByTeam<T> {
    type WithoutGenerics = Self;
    type OptionInnerType = Self;

    fn name(config: &Config) -> String {
        format!("ByTeam<M, {}>", T::name(config))
    }

    fn inline(config: &Config) -> String {
        Self::name(config)
    }

    fn visit_generics(visitor: &mut impl TypeVisitor)
    where
        Self: 'static,
    {
        visitor.visit::<T>();
    }
}

impl<T: TS> TS for library::Stored<T> {
    type WithoutGenerics = Self;
    type OptionInnerType = Self;

    fn name(config: &Config) -> String {
        T::name(config)
    }

    fn inline(config: &Config) -> String {
        T::inline(config)
    }

    fn inline_flattened(config: &Config) -> String {
        T::inline_flattened(config)
    }

    fn visit_dependencies(visitor: &mut impl TypeVisitor)
    where
        Self: 'static,
    {
        T::visit_dependencies(visitor);
    }

    fn visit_generics(visitor: &mut impl TypeVisitor)
    where
        Self: 'static,
    {
        visitor.visit::<T>();
    }
}

/// How a commander's last match in a role ended. After a crash of the host, `tick` is `null`.
#[derive(TS)]
#[ts(type = "PreviousMatch & (
    | { disposition: 'final'; outcome: Exclude<Outcome, 'running'> }
    | { disposition: 'interrupted'; outcome: 'unknown' }
)")]
#[ts(rename = "Receipt")]
struct ReceiptShape;

/// Lists the types that Node names. Those in their fields are found from them, unless a field is
/// flattened or has a `ts(type)`. Nor are those that only a shape names.
fn visit_roots(visitor: &mut impl TypeVisitor) {
    macro_rules! visit {
        ($($type:ty,)*) => { $(visitor.visit::<$type>();)* };
    }
    visit! {
        guide::Briefing<'static>,
        guide::SkillPage,
        guide::Tool,
        guide::TopicPage,
        host::AwaitingApproval,
        host::ComparisonResult,
        host::LadderStatus,
        host::Withdrawn,
        library::LadderActivity,
        library::Leaderboard,
        library::LadderMatches,
        series::ReplayedGame,
        series::SeriesGameRecord,
        series::SeriesProgress,
        series::SeriesResult,
        series::SeriesTable,
        host::Deployed,
        host::Divergence,
        host::LobbyState,
        host::MatchInfo,
        host::MatchStarted,
        host::MessageResult,
        host::Method,
        host::Observed,
        host::ObserverFrame,
        host::Paused,
        host::PlaybackState,
        host::PolicyFailure,
        host::PracticeResult,
        host::PreviousMatch,
        host::Published,
        host::ReadyCheck,
        host::ReplayEntryJson,
        host::ReplayHead<'static>,
        host::ResumeReason,
        host::Review,
        host::ReviewPart,
        host::SayResult,
        host::SeatRow,
        host::SeatStatus,
        host::SeatToMove,
        host::SequenceRefused,
        host::SequenceResult,
        host::SignalEntry<'static>,
        host::StartsWhen,
        host::StreamOpened,
        host::ViewMessage,
        host::WaitResult,
        host::WhenPolicyFails,
        library::ChatEntry,
        library::CommanderIdentity,
        library::CommanderPrincipal,
        library::CommanderSettings,
        library::CommanderStatus,
        library::HistoryPage,
        library::RecordKind,
        library::PoolEntry,
        library::PoolEntryDetails,
        library::Revalidated,
        library::StoredSource,
        MandateJson<'static>,
        ReceiptShape,
        schema::Violation,
        wire::BuiltArtifact,
        wire::EventJson<'static>,
        wire::GrantJson,
        wire::PolicyCallOutcome,
        wire::PrincipalJson<'static>,
    }
    #[cfg(feature = "mcp")]
    visitor.visit::<crate::mcp::Options>();
}

#[derive(Serialize)]
struct Declaration {
    /// What other declarations call it.
    name: String,
    docs: Option<String>,
    body: String,
    /// The types that it refers to.
    uses: RustPaths,
}

#[derive(Default, Serialize)]
struct RustPaths(Vec<&'static str>);

impl TypeVisitor for RustPaths {
    fn visit<T: TS + ?Sized + 'static>(&mut self) {
        self.0.push(type_name::<T>());
    }
}

/// Every type that has been visited, by its path in Rust.
struct Declarations {
    config: Config,
    found: BTreeMap<&'static str, Declaration>,
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + ?Sized + 'static>(&mut self) {
        // Only a derived type has a path to be exported to. The others are written in place.
        if T::output_path().is_none() || self.found.contains_key(type_name::<T>()) {
            return;
        }
        let mut uses = RustPaths::default();
        T::visit_dependencies(&mut uses);
        let declaration = Declaration {
            name: T::ident(&self.config),
            docs: T::docs(),
            body: T::inline(&self.config),
            uses,
        };
        self.found.insert(type_name::<T>(), declaration);
        T::visit_dependencies(self);
    }
}

/// The lines of a doc comment, as ts-rs would write them.
fn doc_comment(lines: &[&str]) -> Option<String> {
    (!lines.is_empty()).then(|| format!("/**\n *{}\n */\n", lines.join("\n *")))
}

fn declare_shape(shape: &wire::Shape) -> Declaration {
    let typescript = &shape.typescript;
    let mut members = String::new();
    for (index, name) in shape.members.iter().enumerate() {
        let docs = doc_comment(typescript.member_docs[index]).unwrap_or_default();
        let mark = match shape.presence[index] {
            wire::Presence::Required => "",
            wire::Presence::Optional => "?",
        };
        members += &format!("{docs}{name}{mark}: {};\n", typescript.member_types[index]);
    }
    Declaration {
        name: typescript.name.into(),
        docs: doc_comment(typescript.docs),
        body: format!("{{\n{members}}}"),
        uses: RustPaths::default(),
    }
}

fn declare_client_message() -> Declaration {
    let ops: Vec<String> = wire::Op::ALL
        .iter()
        .map(|op| {
            format!(
                "({{ op: '{}' }} & {})",
                op.as_str(),
                op.shape().typescript.name
            )
        })
        .collect();
    Declaration {
        name: "ClientMessage".into(),
        docs: doc_comment(&[" For `handleMessage`. An agent may send only `call` and `stream`."]),
        body: format!("{{ seq: number }} & ({})", ops.join(" | ")),
        uses: RustPaths::default(),
    }
}

/// Writes them as JSON to the file that `P3_WRITE_NODE_TYPES` names, if that is set.
#[test]
fn every_type_can_be_declared() {
    let mut declarations = Declarations {
        config: Config::new().with_large_int("number"),
        found: BTreeMap::new(),
    };
    visit_roots(&mut declarations);
    declarations
        .found
        .insert(type_name::<wire::Op>(), declare_client_message());
    for shape in wire::SHAPES.iter().copied().flatten() {
        let name = shape.typescript.name;
        let earlier = declarations.found.insert(name, declare_shape(shape));
        assert!(earlier.is_none(), "two shapes are named {name}");
    }
    if let Some(path) = std::env::var_os("P3_WRITE_NODE_TYPES") {
        std::fs::write(path, serde_json::to_string(&declarations.found).unwrap()).unwrap();
    }
}
