//! The `playerthree` command, which cargo's binary and npm's both run.

mod check;
mod input;
mod position;
mod project;
mod trial;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use serde_json::json;

use crate::guide::policy_types;
use crate::manifest::manifest_json_schema;

const EXIT_CODES: &str = "A file named - is standard input.
Exit codes: 0 if all is well, 1 if a manifest, an observation or a policy is at fault, 2 if the command could not run.";

const EXIT_OK: u8 = 0;
const EXIT_FAULTY: u8 = 1;
const EXIT_UNABLE: u8 = 2;

/// Why a command could not run.
struct Unable(String);

/// Why a command ended before it had done its work.
enum EarlyExit {
    Unable(Unable),
    /// A file that it needs is at fault.
    Faulty(Report),
}

impl From<Unable> for EarlyExit {
    fn from(unable: Unable) -> Self {
        Self::Unable(unable)
    }
}

/// What a command found, as text for people and as JSON.
struct Report {
    is_ok: bool,
    text: String,
    json: String,
}

impl Report {
    fn ok(text: String, json: serde_json::Value) -> Self {
        Self {
            is_ok: true,
            text,
            json: json.to_string(),
        }
    }
}

fn file(name: &'static str, help: &'static str) -> Arg {
    Arg::new(name)
        .help(help)
        .value_parser(value_parser!(PathBuf))
}

fn flag(name: &'static str, help: &'static str) -> Arg {
    Arg::new(name)
        .long(name)
        .help(help)
        .action(ArgAction::SetTrue)
}

fn command() -> Command {
    let manifest = file("manifest", "A manifest, as JSON").required(true);
    let policy = file(
        "policy",
        "The JS or TypeScript file that exports think, or a wasm module",
    )
    .required(true);
    let role = Arg::new("role")
        .long("role")
        .requires("manifest")
        .help("The role that the policy plays [default: the first]");
    let include = Arg::new("include")
        .long("include")
        .requires("manifest")
        .action(ArgAction::Append)
        .help("A skill's file to put first, as <skill>/<path>");
    let new = Command::new("new")
        .about("Write a TypeScript policy to start from, with the game's types")
        .args([
            &manifest,
            &file("folder", "Where its files go").default_value("bot"),
            &role,
        ]);
    let build = Command::new("build")
        .about("Turn a policy's files, a bundle or a stock wasm module into one artifact, as a deploy does")
        .args([
            &policy,
            &file("manifest", "Take the limits and the skills' files from this manifest").long("manifest").short('m'),
            &file("out", "The file to write [default: dist/policy.js or dist/policy.wasm]").long("out").short('o'),
            &include,
        ]);
    let trial = Command::new("try")
        .about("Build a policy, run it on observations, and show its intents, logs, cost and errors")
        .args([
            policy,
            file("observations", "One JSON value each. One instance gets them in order")
                .required(true)
                .num_args(1..),
            file(
                "manifest",
                "Take the limits from this manifest, and check the input and the intents against it",
            )
            .long("manifest")
            .short('m'),
            file("match-data", "What the policy's init gets").long("match-data"),
            role,
            include,
            flag("profile", "Show the CPU time by function, the cost of init and the peak heap"),
            Arg::new("seed")
                .long("seed")
                .value_parser(value_parser!(u64))
                .default_value("0")
                .help("Seeds Math.random"),
        ]);
    let reset = Command::new("reset")
        .about("Drop all that any game has stored in a PostgreSQL database, and create the schema anew")
        .args([
            Arg::new("url")
                .env("PLAYERTHREE_DATABASE_URL")
                .hide_env_values(true)
                .required(true)
                .help("The database's URL"),
            flag("yes", "Confirm that every commander, policy and replay in it is to be lost"),
        ]);
    Command::new("playerthree")
        .about("Checks a game's manifest, and builds and tries policies")
        .version(env!("CARGO_PKG_VERSION"))
        .after_help(EXIT_CODES)
        .subcommand_required(true)
        .arg_required_else_help(true)
        .arg(flag("json", "Print the result as JSON").global(true))
        .subcommand(
            Command::new("check")
                .about("List a manifest's faults, with their places in the file")
                .arg(&manifest),
        )
        .subcommand(
            Command::new("types")
                .about("Print TypeScript declarations for the authors of policies")
                .arg(manifest),
        )
        .subcommands([new, build, trial])
        .subcommand(
            Command::new("schema").about("Print the JSON Schema of a manifest, for editors"),
        )
        .subcommand(
            Command::new("db")
                .about("Look after a PostgreSQL store")
                .subcommand_required(true)
                .subcommand(reset),
        )
}

fn reset(given: &ArgMatches) -> Result<Report, Unable> {
    if !given.get_flag("yes") {
        return Err(Unable(
            "this drops every game's commanders, policies and replays; add --yes to go ahead"
                .into(),
        ));
    }
    let url = given.get_one::<String>("url").map_or("", String::as_str);
    crate::library::reset_postgres(url).map_err(|error| Unable(error.message))?;
    Ok(Report::ok(
        "The database is reset.".into(),
        json!({ "ok": true }),
    ))
}

fn carry_out(given: &ArgMatches) -> Result<Report, EarlyExit> {
    let (name, given) = given.subcommand().expect("a subcommand is required");
    let manifest = || {
        check::read_manifest(
            given
                .get_one::<PathBuf>("manifest")
                .expect("it is required"),
        )
    };
    match name {
        "check" => {
            let text = format!("{}: no faults", manifest()?.id);
            Ok(Report::ok(text, json!({ "ok": true, "faults": [] })))
        }
        "types" => {
            let types = policy_types(&*manifest()?);
            let json = json!({ "ok": true, "types": types });
            Ok(Report::ok(types.trim_end().into(), json))
        }
        "new" => project::create(given),
        "build" => project::build(given),
        "try" => trial::run(given),
        "schema" => Ok(Report::ok(
            format!("{:#}", manifest_json_schema()),
            manifest_json_schema(),
        )),
        _ => {
            let given = given
                .subcommand_matches("reset")
                .expect("`db` has no other subcommand");
            Ok(reset(given)?)
        }
    }
}

/// Prints what the command came to. Gives the exit code, and whether printing worked.
fn print_result(given: &ArgMatches, result: Result<Report, EarlyExit>) -> (u8, io::Result<()>) {
    let as_json = given.get_flag("json");
    match result {
        Ok(report) | Err(EarlyExit::Faulty(report)) => {
            let printed = if as_json {
                writeln!(io::stdout(), "{}", report.json)
            } else if !report.is_ok && given.subcommand_name() == Some("types") {
                // Faults must not end up in a file of declarations.
                writeln!(io::stderr(), "{}", report.text)
            } else {
                writeln!(io::stdout(), "{}", report.text)
            };
            (if report.is_ok { EXIT_OK } else { EXIT_FAULTY }, printed)
        }
        Err(EarlyExit::Unable(Unable(reason))) => (EXIT_UNABLE, print_error(&reason, as_json)),
    }
}

fn print_error(reason: &str, as_json: bool) -> io::Result<()> {
    if as_json {
        writeln!(io::stdout(), "{}", json!({ "ok": false, "error": reason }))
    } else {
        writeln!(io::stderr(), "playerthree: {reason}")
    }
}

/// Runs the command with `args`, which follow the program's name, on this process's standard streams.
/// Gives the exit code.
pub fn run(args: impl IntoIterator<Item = OsString>) -> u8 {
    let args: Vec<OsString> = std::iter::once("playerthree".into()).chain(args).collect();
    let given = match command().try_get_matches_from(&args) {
        Ok(given) => given,
        Err(usage) if usage.use_stderr() && args.iter().any(|arg| arg == "--json") => {
            _ = print_error(&usage.to_string(), true);
            return EXIT_UNABLE;
        }
        Err(usage) => {
            return usage
                .print()
                .map_or(EXIT_UNABLE, |()| usage.exit_code() as u8);
        }
    };
    let (code, printed) = print_result(&given, carry_out(&given));
    match printed {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            _ = print_error(&error.to_string(), false);
            EXIT_UNABLE
        }
        _ => code,
    }
}
