//! `playerthree try`: one instance of a policy, on one observation file after another.

use std::path::{Path, PathBuf};

use clap::ArgMatches;

use super::check::read_manifest;
use super::project::{Target, includes, read_role};
use super::{EarlyExit, Report, Unable, input};
use crate::building::MAX_INPUT_BYTES;
use crate::control::intents::check_intent;
use crate::control::policy::detail_of;
use crate::data::{Emit, MAX_BYTES, Serde, Tape, Value};
use crate::host::{Ack, Error, ErrorCode, Refusal};
use crate::manifest::Manifest;
use crate::object;
use crate::sandbox::{Instance, LoadOptions, Profile};
use crate::schema::Schema;
use crate::schema::echo::Printable;

/// The manifest, and the role that the policy plays in it.
type ManifestAndRole<'a> = Option<(&'a Manifest, usize)>;

/// What is reported of one file.
struct FileReport {
    is_ok: bool,
    lines: Vec<String>,
    json: Tape,
}

impl FileReport {
    fn failure(path: &Path, error: &Error) -> Self {
        let (file, code, message) = (input::name_of(path), error.code.as_str(), &error.message);
        let stack = (!error.stack.is_empty()).then_some(&error.stack);
        let json = object! { "file" => file, "ok" => false, "error" => object! { "code" => code, "message" => message, "stack" => stack } };
        let mut lines = vec![format!("{file}: {code}: {}", Printable(message))];
        lines.extend(
            error
                .stack
                .iter()
                .map(|frame| format!("    at {}", Printable(frame))),
        );
        Self {
            is_ok: false,
            lines,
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
    let invalid = |problem: String| FileReport::failure(path, &ErrorCode::Invalid.because(problem));
    let value = Tape::parse(bytes).map_err(|fault| invalid(fault.to_string()))?;
    if let Some(schema) = schema
        && let Err(violation) = schema.check(value.root())
    {
        return Err(invalid(schema.explain(name, value.root(), &violation)));
    }
    Ok(value)
}

fn load(
    path: &Path,
    code: &[u8],
    given: &ArgMatches,
    game: ManifestAndRole<'_>,
    options: &LoadOptions,
) -> Result<Instance, Error> {
    let target = Target::of(game.map(|(manifest, _)| manifest))?;
    let mut artifact = target
        .build(path, code, includes(given))?
        .compile(&target.limits)?;
    if given.get_flag("profile") {
        artifact = artifact.profiled();
    }
    let instance = artifact.load(options)?;
    if let Some((manifest, role)) = game {
        detail_of(manifest, role, &instance)?;
    }
    Ok(instance)
}

fn call(
    instance: &mut Instance,
    (position, path): (usize, &Path),
    observation: &Tape,
    game: ManifestAndRole<'_>,
) -> FileReport {
    let call = instance.call(observation);
    instance.artifact().note_call(position as u64, call.cpu_ms);
    let mut report = match &call.result {
        Err(error) => FileReport::failure(path, &error.clone().into()),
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
            let is_ok =
                call.rejection.is_none() && decision.dropped == 0 && acks.iter().all(|ack| ack.ok);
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

fn profile_lines(profile: &Profile, files: &[&PathBuf]) -> Vec<String> {
    let mut lines = vec![format!(
        "Profile: {:.3} ms in calls, {:.3} ms to load, a peak heap of {} bytes, {} samples",
        profile.cpu_ms, profile.init_ms, profile.peak_heap_bytes, profile.samples
    )];
    if let Some(slowest) = profile.slowest_tick {
        let file = input::name_of(files[slowest as usize]);
        lines.push(format!("  slowest: {file}, {:.3} ms", profile.slowest_ms));
    }
    lines.extend((!profile.functions.is_empty()).then(|| "    self ms   total ms".into()));
    for function in &profile.functions {
        let at = function
            .at
            .as_ref()
            .map(|at| format!(" ({at})"))
            .unwrap_or_default();
        let name = format!("{}{at}", function.name);
        lines.push(format!(
            "  {:9.3}  {:9.3}  {}",
            function.self_ms,
            function.total_ms,
            Printable(&name)
        ));
    }
    lines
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
        Some(manifest) => Some((manifest, read_role(manifest, given)?)),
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
    let code = input::read(policy, MAX_INPUT_BYTES)?;
    let mut instance = match load(policy, &code, given, game, &options) {
        Ok(instance) => instance,
        Err(error) => {
            let mut failure = FileReport::failure(policy, &error);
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
    let observations: Vec<&PathBuf> = paths("observations").collect();
    for (position, path) in observations.iter().enumerate() {
        let bytes = input::read(path, MAX_BYTES)?;
        reports.push(
            match parse_value(path, &bytes, "Observation", schema_of("observation")) {
                Ok(observation) => call(&mut instance, (position, path), &observation, game),
                Err(failure) => failure,
            },
        );
    }
    let is_ok = reports.iter().all(|report| report.is_ok);
    let profile = instance.artifact().profile();
    let calls: Vec<_> = reports.iter().map(|report| &report.json).collect();
    let json =
        object! { "ok" => is_ok, "calls" => calls, "profile" => profile.as_ref().map(Serde) }
            .to_tape();
    let mut lines: Vec<String> = reports
        .into_iter()
        .flat_map(|report| report.lines)
        .collect();
    lines.extend(
        profile
            .iter()
            .flat_map(|profile| profile_lines(profile, &observations)),
    );
    Ok(FileReport { is_ok, lines, json }.into_report())
}
