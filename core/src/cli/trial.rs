//! `playerthree try`: one instance of a policy, on one observation file after another.

use std::path::{Path, PathBuf};

use clap::ArgMatches;

use super::check::read_manifest;
use super::{EarlyExit, Report, Unable, input};
use crate::control::intents::check_intent;
use crate::control::policy::detail_of;
use crate::data::{Emit, MAX_BYTES, Serde, Tape, Value};
use crate::host::{Ack, Error, PolicySource, Refusal};
use crate::limits::{MAX_ARTIFACT_BYTES, PolicyLimits, Runtime};
use crate::manifest::Manifest;
use crate::object;
use crate::process::OwnerId;
use crate::sandbox::{Instance, LoadOptions, load_policy};
use crate::schema::Schema;
use crate::schema::echo::Printable;

const WASM_MAGIC: &[u8] = b"\0asm";

/// The manifest, and the role that the policy plays in it.
type ManifestAndRole<'a> = Option<(&'a Manifest, usize)>;

/// What is reported of one file.
struct FileReport {
    is_ok: bool,
    lines: Vec<String>,
    json: Tape,
}

impl FileReport {
    fn failure(path: &Path, code: &str, message: &str) -> Self {
        let file = input::name_of(path);
        let json = object! { "file" => file, "ok" => false, "error" => object! { "code" => code, "message" => message } };
        Self {
            is_ok: false,
            lines: vec![format!("{file}: {code}: {}", Printable(message))],
            json,
        }
    }

    fn into_report(self) -> Report {
        Report {
            is_ok: self.is_ok,
            text: self.lines.join("\n"),
            json: self.json.root().to_json(),
        }
    }
}

/// `bytes`, which the file at `path` holds, as a value of `schema`. The error says why they are not one.
fn parse_value(
    path: &Path,
    bytes: &[u8],
    name: &str,
    schema: Option<&Schema>,
) -> Result<Tape, FileReport> {
    let invalid = |problem: String| FileReport::failure(path, "invalid", &problem);
    let value = Tape::parse(bytes).map_err(|fault| invalid(fault.to_string()))?;
    if let Some(schema) = schema
        && let Err(violation) = schema.check(value.root())
    {
        return Err(invalid(schema.explain(name, value.root(), &violation)));
    }
    Ok(value)
}

fn load(
    code: &[u8],
    include: &[String],
    game: ManifestAndRole<'_>,
    options: &LoadOptions,
) -> Result<Instance, Error> {
    let runtime = if code.starts_with(WASM_MAGIC) {
        Runtime::Wasm
    } else {
        Runtime::Js
    };
    let Some((manifest, role)) = game else {
        return Ok(load_policy(
            runtime,
            code,
            &PolicyLimits::default(),
            options,
        )?);
    };
    let instance = PolicySource::new(manifest, runtime, code, include)?.load(
        manifest,
        None,
        OwnerId::default(),
        options,
    )?;
    detail_of(manifest, role, &instance)?;
    Ok(instance)
}

fn call(
    instance: &mut Instance,
    path: &Path,
    observation: &Tape,
    game: ManifestAndRole<'_>,
) -> FileReport {
    let call = instance.call(observation);
    let mut report = match &call.result {
        Err(error) => FileReport::failure(path, error.code.as_str(), &error.message),
        Ok(decision) => {
            let file = input::name_of(path);
            let intents = decision.intents.root();
            let check = |intent: Value<'_>| {
                Ack::from(game.map_or(Ok(()), |(manifest, role)| {
                    check_intent(manifest, role, intent)
                }))
            };
            let acks: Vec<Ack> = intents.items().map(check).collect();
            let count = format!(
                "{} intent{}",
                acks.len(),
                if acks.len() == 1 { "" } else { "s" }
            );
            let mut lines = vec![format!(
                "{file}: {count} in {:.3} ms of CPU time",
                call.cpu_ms
            )];
            for (intent, ack) in intents.items().zip(&acks) {
                lines.push(format!("  {}", Printable(&intent.to_json())));
                lines.extend(
                    ack.refusal
                        .as_ref()
                        .zip(game)
                        .map(|(refusal, (manifest, _))| match refusal {
                            Refusal::Invalid(invalid) => {
                                format!(
                                    "    invalid: {}",
                                    invalid.explain(&manifest.intent_schema, intent)
                                )
                            }
                            _ => "    forbidden_role: this role may not send that kind".into(),
                        }),
                );
            }
            if decision.dropped > 0 {
                lines.push(format!(
                    "  {} more were dropped, past maxIntentsPerCall",
                    decision.dropped
                ));
            }
            let has_turns = game.is_some_and(|(manifest, _)| manifest.control.turns.is_some());
            if has_turns && !acks.iter().any(|ack| ack.ok) {
                lines.push(
                    "  no intent is valid, so a seat that is to move would lose the move".into(),
                );
            }
            let is_ok = decision.dropped == 0 && acks.iter().all(|ack| ack.ok);
            let json = object! { "file" => file, "ok" => is_ok, "intents" => intents, "acks" => game.map(|_| Serde(&acks)), "dropped" => decision.dropped };
            FileReport { is_ok, lines, json }
        }
    };
    report.lines.extend(
        call.logs
            .iter()
            .map(|line| format!("  log: {}", Printable(line))),
    );
    report.json = Tape::overlay(
        report.json.root(),
        object! { "logs" => call.logs, "cpuMs" => call.cpu_ms, "ms" => call.ms }.root(),
    );
    report
}

fn read_role(manifest: &Manifest, name: Option<&String>) -> Result<usize, Unable> {
    let roles = || {
        manifest
            .roles
            .iter()
            .cloned()
            .collect::<Vec<_>>()
            .join(", ")
    };
    name.map_or(Some(0), |name| manifest.roles.get_index_of(name))
        .ok_or_else(|| Unable(format!("--role must be one of {}", roles())))
}

pub(super) fn run(given: &ArgMatches) -> Result<Report, EarlyExit> {
    let paths = |name| given.get_many::<PathBuf>(name).into_iter().flatten();
    let files = ["policy", "observations", "manifest", "match-data"]
        .into_iter()
        .flat_map(paths);
    if files.filter(|path| *path == "-").count() > 1 {
        return Err(Unable("only one file can be standard input".into()).into());
    }
    let manifest = match paths("manifest").next() {
        Some(path) => Some(read_manifest(path)?),
        None => None,
    };
    let game = match manifest.as_deref() {
        Some(manifest) => Some((manifest, read_role(manifest, given.get_one("role"))?)),
        None => None,
    };
    let schema_of = |member| game.and_then(|(manifest, _)| manifest.schema_of(member));
    let mut options = LoadOptions {
        seed: given.get_one("seed").copied().unwrap_or(0),
        match_data: None,
    };
    if let Some(path) = paths("match-data").next() {
        let bytes = input::read(path, MAX_BYTES)?;
        let match_data = parse_value(path, &bytes, "MatchData", schema_of("matchData"))
            .map_err(|failure| EarlyExit::Faulty(failure.into_report()))?;
        options.match_data = Some(match_data);
    }

    let policy = paths("policy").next().expect("it is required");
    let include: Vec<String> = given
        .get_many("include")
        .into_iter()
        .flatten()
        .cloned()
        .collect();
    let mut instance = match load(
        &input::read(policy, *MAX_ARTIFACT_BYTES.end() as usize)?,
        &include,
        game,
        &options,
    ) {
        Ok(instance) => instance,
        Err(error) => {
            let mut failure = FileReport::failure(policy, error.code.as_str(), &error.message);
            let may_lack_data = error.code.as_str() == "threw" && options.match_data.is_none();
            if may_lack_data {
                failure
                    .lines
                    .push("  init got null, since there is no --match-data".into());
            }
            return Err(EarlyExit::Faulty(failure.into_report()));
        }
    };
    let mut reports = Vec::new();
    for path in paths("observations") {
        let bytes = input::read(path, MAX_BYTES)?;
        reports.push(
            match parse_value(path, &bytes, "Observation", schema_of("observation")) {
                Ok(observation) => call(&mut instance, path, &observation, game),
                Err(failure) => failure,
            },
        );
    }
    let is_ok = reports.iter().all(|report| report.is_ok);
    let json =
        object! { "ok" => is_ok, "calls" => reports.iter().map(|report| &report.json).collect::<Vec<_>>() }
            .to_tape();
    Ok(FileReport {
        is_ok,
        lines: reports
            .into_iter()
            .flat_map(|report| report.lines)
            .collect(),
        json,
    }
    .into_report())
}
