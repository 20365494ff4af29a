//! What goes into the build step, and what comes out.

use wasmparser::{Parser, Payload};

use super::modules::Modules;
use crate::limits::{PolicyLimits, Runtime};
use crate::manifest::{Skill, compose_policy};
use crate::model::{Error, ErrorCode};
use crate::sandbox::{Artifact, PolicyError, split_inline_map};

/// The most that any input may have, with its source maps and debug sections.
pub const MAX_INPUT_BYTES: usize = 8 << 20;

/// A policy as its author has it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum PolicyInput {
    /// One file: a script, an ES module, TypeScript, or what a bundler has made.
    Js {
        /// UTF-8.
        code: Vec<u8>,
        /// Skill files to run first, each as `<skill>/<path>`.
        include: Vec<String>,
    },
    /// Several files.
    Modules(Modules),
    /// A core module.
    Wasm(Vec<u8>),
}

impl PolicyInput {
    /// Copies one file or a wasm module, unless that is too large for any build.
    pub fn of_code(
        runtime: Runtime,
        code: &[u8],
        include: Vec<String>,
        limits: &PolicyLimits,
    ) -> Result<Self, Error> {
        Self::admit_bytes(runtime, code.len(), limits)?;
        match runtime {
            Runtime::Js => Ok(Self::Js {
                code: code.into(),
                include,
            }),
            Runtime::Wasm if include.is_empty() => Ok(Self::Wasm(code.into())),
            Runtime::Wasm => Err(ErrorCode::Invalid.because("only a JS policy can include files")),
        }
    }

    /// The runtime of what it builds into.
    pub fn runtime(&self) -> Runtime {
        match self {
            Self::Js { .. } | Self::Modules(_) => Runtime::Js,
            Self::Wasm(_) => Runtime::Wasm,
        }
    }

    /// Refuses what is too large, before anything parses it.
    pub(crate) fn admit_bytes(
        runtime: Runtime,
        bytes: usize,
        limits: &PolicyLimits,
    ) -> Result<(), PolicyError> {
        // Building may shrink a smaller input to fit, so for that only the runtime is checked here.
        let counted_bytes = if bytes > MAX_INPUT_BYTES { bytes } else { 0 };
        Artifact::admit(runtime, counted_bytes, limits)
    }

    /// The checks that take no time. What the build step drops does not count against the limit.
    pub(crate) fn admit(&self, limits: &PolicyLimits, skills: &[Skill]) -> Result<(), Error> {
        let kept_bytes = match self {
            Self::Js { code, include } => {
                Self::admit_bytes(Runtime::Js, code.len(), limits)?;
                let inline_map = str::from_utf8(code).ok().and_then(split_inline_map);
                included_bytes(include, skills)?
                    + inline_map.map_or(code.len(), |(code, _)| code.len())
            }
            Self::Modules(modules) => {
                Artifact::admit(Runtime::Js, 0, limits)?;
                modules.admit(limits)?;
                included_bytes(modules.include(), skills)?
            }
            Self::Wasm(module) => {
                Self::admit_bytes(Runtime::Wasm, module.len(), limits)?;
                module.len() - custom_section_bytes(module)
            }
        };
        Ok(Artifact::admit(self.runtime(), kept_bytes, limits)?)
    }
}

fn included_bytes(include: &[String], skills: &[Skill]) -> Result<usize, Error> {
    let composed =
        compose_policy(skills, "", include).map_err(|fault| ErrorCode::Invalid.because(fault))?;
    Ok(composed.source.len())
}

fn custom_section_bytes(module: &[u8]) -> usize {
    let payloads = Parser::new(0).parse_all(module).map_while(Result::ok);
    let sizes = payloads.map(|payload| match payload {
        Payload::CustomSection(section) => section.range().len(),
        _ => 0,
    });
    sizes.sum()
}

/// An artifact of the Policy ABI.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BuiltCode {
    runtime: Runtime,
    code: Vec<u8>,
    source_map: Option<String>,
}

impl BuiltCode {
    pub(super) fn script(code: Vec<u8>, source_map: Option<String>) -> Self {
        Self {
            runtime: Runtime::Js,
            code,
            source_map,
        }
    }

    pub(super) fn module(code: Vec<u8>) -> Self {
        Self {
            runtime: Runtime::Wasm,
            code,
            source_map: None,
        }
    }

    /// Its format.
    pub fn runtime(&self) -> Runtime {
        self.runtime
    }

    /// A script in UTF-8, or a wasm module.
    pub fn code(&self) -> &[u8] {
        &self.code
    }

    /// The way back to the author's files, as JSON of version 3. A script that was left as it is has none.
    pub fn source_map(&self) -> Option<&str> {
        self.source_map.as_deref()
    }

    /// Checks and compiles it on this thread. Its errors name places in the author's files.
    pub fn compile(&self, limits: &PolicyLimits) -> Result<Artifact, PolicyError> {
        Artifact::compile(self.runtime, &self.code, limits)?.with_source_map(self.source_map())
    }
}
