//! Tells a policy's author where it failed, in their own files, and what to do about the usual causes.

use std::time::Duration;

use crate::sandbox::artifact::Program;
use crate::sandbox::bundler::BUILT_MARK;
use crate::sandbox::frames::{Frame, ScriptPlace};
use crate::sandbox::guest::{Allowance, Evidence, Failure, GuestStore, metered};
use crate::sandbox::js::Inspection;
use crate::sandbox::{Artifact, MESSAGE_MAX_BYTES, PolicyCode, PolicyError};

const MAX_FRAMES: usize = 12;
/// Only a corrupted engine comes near it.
const INSPECTION_TIME: Duration = Duration::from_millis(20);
/// A call that asks for the time this often is waiting for it to pass.
const CLOCK_READS_OF_A_LOOP: u32 = 100;

const BUILD_IT: &str = "a deploy, `playerthree build` and buildPolicy";
const SUPPLIED_BY_BUILD: [&str; 6] = [
    "console",
    "structuredClone",
    "TextEncoder",
    "TextDecoder",
    "module",
    "exports",
];

/// An instance that has just run.
pub(super) struct Inspected<'a> {
    pub store: &'a mut GuestStore,
    pub instance: wasmtime::Instance,
    pub artifact: &'a Artifact,
}

impl Inspected<'_> {
    /// Adds the stack, the place and any advice.
    pub fn explain(&mut self, failure: &mut Failure) {
        let was_stopped = matches!(failure, Failure::Fatal(_));
        let error = failure.error_mut();
        let frames = match (&self.artifact.0.program, error.code) {
            (_, PolicyCode::HostError) => return,
            (Program::Wasm(program), _) => {
                program.frames(&self.store.data().evidence.wasm_functions)
            }
            (Program::Js(_), _) if was_stopped => self
                .ask_engine(Inspection::running_frames)
                .unwrap_or_default(),
            (Program::Js(_), PolicyCode::Threw) => self
                .ask_engine(Inspection::thrown_frames)
                .unwrap_or_default(),
            (Program::Js(_), _) => Vec::new(),
        };
        let advice = advice(error, self.artifact.script(), &self.store.data().evidence);
        self.reword(error, &frames, advice);
    }

    /// The first rejected promise that nothing has handled since this was last asked.
    pub fn take_rejection(&mut self) -> Option<PolicyError> {
        let rejection = self.store.data_mut().evidence.rejection.take()?;
        let message = format!("Unhandled rejection: {}", rejection.message);
        let mut failure = Failure::Usable(PolicyError {
            message,
            ..rejection
        });
        self.explain(&mut failure);
        Some(failure.into_error())
    }

    /// The most that the JS heap has held, or the size of a module's memories.
    pub fn peak_heap_bytes(&mut self) -> Option<u64> {
        if self.artifact.script().is_some() {
            return self.ask_engine(Inspection::peak_heap_bytes);
        }
        let memories = self.store.data().memories.iter();
        Some(
            memories
                .map(|memory| memory.data_size(&*self.store) as u64)
                .sum(),
        )
    }

    fn ask_engine<T>(
        &mut self,
        ask: impl FnOnce(&Inspection, &mut GuestStore) -> Option<T>,
    ) -> Option<T> {
        let inspection =
            Inspection::find(self.store, self.instance, self.artifact.0.program.image())?;
        let mut answer = None;
        // The answer counts even if the instance is over its limit of memory by now.
        _ = metered(self.store, Allowance::Cpu(INSPECTION_TIME), |store| {
            answer = ask(&inspection, store);
            Ok(())
        });
        answer
    }

    fn reword(&self, error: &mut PolicyError, frames: &[Frame], advice: Option<String>) {
        let describe = |frame: &Frame| match frame.place() {
            Some(place) => Some(format!(
                "{} ({})",
                frame.name(),
                self.artifact.locate(place)?
            )),
            None => Some(frame.name().into()),
        };
        error.stack = frames.iter().filter_map(describe).collect();
        // Recursion would fill the stack with one frame.
        error.stack.dedup();
        error.stack.truncate(MAX_FRAMES);

        let (text, own_place) = ScriptPlace::split_off(&error.message).unzip();
        let mut message = String::from(text.unwrap_or(&error.message));
        message.extend(advice.map(|advice| format!("; {advice}")));
        let mut places = own_place
            .into_iter()
            .chain(frames.iter().filter_map(Frame::place));
        let place = places.find_map(|place| self.artifact.locate(place));
        let place = place.map(|place| format!(" ({place})")).unwrap_or_default();
        message.truncate(message.floor_char_boundary(MESSAGE_MAX_BYTES - place.len()));
        error.message = message + &place;
    }
}

/// What the author should know besides. `script` is a JS policy's.
fn advice(error: &PolicyError, script: Option<&str>, evidence: &Evidence) -> Option<String> {
    let Some(script) = script else {
        return Some(format!("it last logged: {}", evidence.last_line.as_ref()?));
    };
    let undefined_name = error
        .message
        .strip_prefix("ReferenceError: ")
        .and_then(|rest| rest.split_once(" is not defined"))
        .map(|(name, _)| name);
    let is_module = || {
        ["export ", "export{", "import "]
            .iter()
            .any(|word| script.contains(word))
    };
    let is_built = script.trim_end().ends_with(BUILT_MARK);
    match error.code {
        PolicyCode::Timeout if evidence.clock_reads >= CLOCK_READS_OF_A_LOOP => {
            Some("Date.now() is always 0, so limit a search by counting its steps".into())
        }
        PolicyCode::Compile if !is_built && is_module() => Some(format!(
            "a module or TypeScript must be built first, as {BUILD_IT} do"
        )),
        PolicyCode::MissingExport if !is_built && script.contains("think") => Some(format!(
            "a bundle that exports it must be built first, as {BUILD_IT} do, and a minified iife needs a global name"
        )),
        PolicyCode::Threw
            if !is_built
                && undefined_name.is_some_and(|name| SUPPLIED_BY_BUILD.contains(&name)) =>
        {
            Some(format!("{BUILD_IT} supply it"))
        }
        PolicyCode::Threw if undefined_name == Some("require") => {
            Some("use import, or bundle the packages into one file".into())
        }
        _ => None,
    }
}
