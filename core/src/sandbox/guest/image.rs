//! A module that is rewritten, compiled and linked, from which instances are made.

use wasmtime::{Instance, InstancePre, Linker, Memory, Module};

use super::{GuestState, GuestStore};
use crate::sandbox::rewrite::{StackFrame, StateNames, rewrite};

pub(in crate::sandbox) struct Image {
    pub linked: InstancePre<GuestState>,
    pub names: StateNames,
    /// The bytes at the start of memory that hold nothing between calls.
    pub scratch_bytes: usize,
}

impl Image {
    /// `module` must be valid. With `frames`, its call depth is counted. Wasmtime validates the rewritten
    /// module itself, so no fault of the rewriter can reach the compiler.
    pub fn compile(
        linker: &Linker<GuestState>,
        module: &[u8],
        frames: Option<&[Option<StackFrame>]>,
    ) -> wasmtime::Result<Self> {
        super::require_room_to_compile()?;
        Self::link(
            linker,
            &Module::from_binary(linker.engine(), &rewrite(module, frames)?)?,
        )
    }

    /// For one of this library's own modules. Wasmtime refuses `precompiled` for other settings than the
    /// default ones, or for an older processor, and `module` is then compiled.
    ///
    /// # Safety
    /// `precompiled` is what the build script made of `module`.
    pub unsafe fn built_in(
        linker: &Linker<GuestState>,
        module: &[u8],
        precompiled: &'static [u8],
    ) -> wasmtime::Result<Self> {
        // SAFETY: the bytes are wasmtime's own output, as the caller vouches.
        match unsafe { Module::deserialize(linker.engine(), precompiled) } {
            Ok(compiled) => Self::link(linker, &compiled),
            Err(_) => Self::compile(linker, module, None),
        }
    }

    /// `module` must have been rewritten.
    fn link(linker: &Linker<GuestState>, module: &Module) -> wasmtime::Result<Self> {
        module.initialize_copy_on_write_image()?;
        let names = StateNames::among(module.exports().map(|export| export.name()));
        Ok(Self {
            linked: linker.instantiate_pre(module)?,
            names,
            scratch_bytes: 0,
        })
    }

    /// Every memory of an instance of this image.
    pub fn memories(&self, store: &mut GuestStore, instance: Instance) -> Vec<Memory> {
        let memory = |name: &String| {
            instance
                .get_memory(&mut *store, name)
                .expect("the rewriter exported it")
        };
        self.names.memories.iter().map(memory).collect()
    }

    /// The size of the compiled code and its data.
    pub fn code_bytes(&self) -> usize {
        let code = self.linked.module().image_range();
        code.end.addr() - code.start.addr()
    }
}
