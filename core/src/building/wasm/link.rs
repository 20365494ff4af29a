//! Writes a module again, with maxima, with stand-ins in the place of its imports, and without debug sections.
//!
//! The functions are then: the imports that stay, the stand-ins' `env.log`, the module's own, those of
//! `stand_ins.wat`, and one for each WASI call that only fails.

use std::sync::LazyLock;

use wasm_encoder::reencode::{self, Reencode, utils};
use wasm_encoder::{
    AbstractHeapType, CodeSection, EntityType, ExportKind, ExportSection, Function,
    FunctionSection, ImportSection, MemorySection, MemoryType, NameMap, NameSection, TableSection,
    TypeSection,
};
use wasmparser::{KnownCustom, Name, Parser, TypeRef, ValType};

use super::command::{INITIALIZE, Wrappers};
use super::maxima::Maxima;
use super::survey::{FunctionImport, Survey};
use crate::sandbox::{DETAIL_SECTION, SEED_EXPORT};

const WASI: &str = "wasi_snapshot_preview1";
const ERRNO_BAD_FILE: i32 = 8;
const ERRNO_NOT_IMPLEMENTED: i32 = 52;

static STAND_INS: LazyLock<Survey<'static>> = LazyLock::new(|| {
    Survey::of(include_bytes!(concat!(env!("OUT_DIR"), "/stand_ins.wasm")))
        .expect("the build script assembled it")
});

pub(super) type Fault = reencode::Error;

/// What becomes of the names of functions, which stacks show.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Names {
    Kept,
    Dropped,
}

/// What takes an import's place.
#[derive(Clone, Copy)]
enum Replacement {
    /// This function of `stand_ins.wat`.
    StandIn(u32),
    /// A function that gives this WASI error.
    Fails(i32),
}

fn replacement(survey: &Survey<'_>, import: &FunctionImport<'_>) -> Option<Replacement> {
    // The stand-ins are added to these sections, and a module without them is refused anyway.
    if survey.memory.is_none() || survey.memories.is_empty() || survey.bodies.is_empty() {
        return None;
    }
    let signature = survey.function_type(import.type_index)?;
    let name = format!("{}.{}", import.module, import.name);
    if let Some(&function) = STAND_INS.exported_functions.get(name.as_str()) {
        return (STAND_INS.defined(function)?.0 == signature)
            .then_some(Replacement::StandIn(function));
    }
    let takes_file = ["fd_", "path_", "sock_"]
        .iter()
        .any(|prefix| import.name.starts_with(prefix));
    let errno = if takes_file {
        ERRNO_BAD_FILE
    } else {
        ERRNO_NOT_IMPLEMENTED
    };
    (import.module == WASI && signature.results() == [ValType::I32])
        .then_some(Replacement::Fails(errno))
}

fn needs_stand_ins(survey: &Survey<'_>) -> bool {
    survey
        .imports
        .iter()
        .any(|import| replacement(survey, import).is_some())
}

/// The memory that the stand-ins need for themselves.
pub(super) fn own_pages(survey: &Survey<'_>) -> u64 {
    needs_stand_ins(survey).into()
}

pub(super) fn link(
    module: &[u8],
    survey: &Survey<'_>,
    maxima: &Maxima,
    names: Names,
) -> Result<Vec<u8>, Fault> {
    let mut linked = wasm_encoder::Module::new();
    Linker::new(survey, maxima, names).parse_core_module(&mut linked, Parser::new(0), module)?;
    Ok(linked.finish())
}

/// Gives the stand-ins' indices their values in the linked module.
#[derive(Clone, Copy)]
struct StandInIndices {
    first_type: u32,
    log: u32,
    first_function: u32,
    /// The policy's, and their own.
    memories: [u32; 2],
}

impl Reencode for StandInIndices {
    type Error = std::convert::Infallible;

    fn type_index(&mut self, index: u32) -> Result<u32, Fault> {
        Ok(self.first_type + index)
    }

    fn function_index(&mut self, index: u32) -> Result<u32, Fault> {
        Ok(index
            .checked_sub(1)
            .map_or(self.log, |defined| self.first_function + defined))
    }

    fn memory_index(&mut self, index: u32) -> Result<u32, Fault> {
        Ok(self.memories[index as usize])
    }
}

struct Linker<'s, 'a> {
    survey: &'s Survey<'a>,
    maxima: &'s Maxima,
    names: Names,
    wrappers: Option<Wrappers>,
    /// `None` if the module needs none.
    stand_ins: Option<StandInIndices>,
    /// The new index of each function that was imported.
    imported: Vec<u32>,
    first_own_function: u32,
    /// The type and the result of each function that only fails.
    failing: Vec<(u32, i32)>,
}

impl<'s, 'a> Linker<'s, 'a> {
    fn new(survey: &'s Survey<'a>, maxima: &'s Maxima, names: Names) -> Self {
        let replacements: Vec<_> = survey
            .imports
            .iter()
            .map(|import| replacement(survey, import))
            .collect();
        let kept = replacements
            .iter()
            .filter(|replacement| replacement.is_none())
            .count() as u32;
        let has_stand_ins = needs_stand_ins(survey);
        let first_own_function = kept + u32::from(has_stand_ins);
        let indices = StandInIndices {
            first_type: survey.types.len() as u32,
            log: kept,
            first_function: first_own_function + survey.functions.len() as u32,
            memories: [
                survey.memory.unwrap_or(0),
                survey.imported_memories + survey.memories.len() as u32,
            ],
        };
        let first_failing = indices.first_function + STAND_INS.functions.len() as u32;
        let (mut imported, mut failing, mut next_kept) = (Vec::new(), Vec::new(), 0..);
        for (import, replacement) in survey.imports.iter().zip(replacements) {
            imported.extend(match replacement {
                None => next_kept.next(),
                Some(Replacement::StandIn(function)) => Some(indices.first_function + function - 1),
                Some(Replacement::Fails(errno)) => {
                    failing.push((import.type_index, errno));
                    Some(first_failing + failing.len() as u32 - 1)
                }
            });
        }
        Self {
            survey,
            maxima,
            names,
            wrappers: Wrappers::find(survey),
            stand_ins: has_stand_ins.then_some(indices),
            imported,
            first_own_function,
            failing,
        }
    }

    /// The names of the module's own functions, as far as they can be read.
    fn function_names(
        &mut self,
        subsections: wasmparser::NameSectionReader<'_>,
    ) -> Result<NameSection, Fault> {
        let mut functions = NameMap::new();
        for subsection in subsections.map_while(Result::ok) {
            let Name::Function(names) = subsection else {
                continue;
            };
            for named in names.into_iter().map_while(Result::ok) {
                if named.index as usize >= self.imported.len() {
                    functions.append(self.function_index(named.index)?, named.name);
                }
            }
        }
        let mut section = NameSection::new();
        section.functions(&functions);
        Ok(section)
    }
}

impl Reencode for Linker<'_, '_> {
    type Error = std::convert::Infallible;

    fn function_index(&mut self, index: u32) -> Result<u32, Fault> {
        // An index past the module's own must stay invalid, and not reach a stand-in.
        let own = index.wrapping_sub(self.imported.len() as u32);
        Ok(match self.imported.get(index as usize) {
            Some(imported) => *imported,
            None if (own as usize) < self.survey.functions.len() => self.first_own_function + own,
            None => u32::MAX,
        })
    }

    /// Nothing gives a policy an `externref`, so each is null. A null `funcref` does as well, and needs no heap.
    fn abstract_heap_type(
        &mut self,
        heap: wasmparser::AbstractHeapType,
    ) -> Result<AbstractHeapType, Fault> {
        Ok(match heap {
            wasmparser::AbstractHeapType::Extern => AbstractHeapType::Func,
            other => utils::abstract_heap_type(self, other),
        })
    }

    fn parse_type_section(
        &mut self,
        types: &mut TypeSection,
        section: wasmparser::TypeSectionReader<'_>,
    ) -> Result<(), Fault> {
        utils::parse_type_section(self, types, section)?;
        if let Some(mut indices) = self.stand_ins {
            for signature in STAND_INS.types.iter().flatten() {
                types.ty().func_type(&indices.func_type(signature.clone())?);
            }
        }
        Ok(())
    }

    fn parse_import_section(
        &mut self,
        imports: &mut ImportSection,
        section: wasmparser::ImportSectionReader<'_>,
    ) -> Result<(), Fault> {
        let mut functions = self.survey.imports.iter();
        for import in section.into_imports() {
            let import = import?;
            let is_function = matches!(import.ty, TypeRef::Func(_) | TypeRef::FuncExact(_));
            let function = is_function.then(|| functions.next()).flatten();
            if function
                .and_then(|function| replacement(self.survey, function))
                .is_none()
            {
                imports.import(import.module, import.name, self.entity_type(import.ty)?);
            }
        }
        if let Some(mut indices) = self.stand_ins {
            let signature = indices.type_index(STAND_INS.imports[0].type_index)?;
            imports.import("env", "log", EntityType::Function(signature));
        }
        Ok(())
    }

    fn parse_function_section(
        &mut self,
        functions: &mut FunctionSection,
        section: wasmparser::FunctionSectionReader<'_>,
    ) -> Result<(), Fault> {
        utils::parse_function_section(self, functions, section)?;
        if let Some(mut indices) = self.stand_ins {
            for signature in &STAND_INS.functions {
                functions.function(indices.type_index(*signature)?);
            }
        }
        for (signature, _) in &self.failing {
            functions.function(*signature);
        }
        Ok(())
    }

    fn parse_table_section(
        &mut self,
        tables: &mut TableSection,
        section: wasmparser::TableSectionReader<'_>,
    ) -> Result<(), Fault> {
        for (table, maximum) in section.into_iter().zip(self.maxima.tables()) {
            let mut table = table?;
            table.ty.maximum = Some(*maximum);
            self.parse_table(tables, table)?;
        }
        Ok(())
    }

    fn parse_memory_section(
        &mut self,
        memories: &mut MemorySection,
        _: wasmparser::MemorySectionReader<'_>,
    ) -> Result<(), Fault> {
        for (memory, maximum) in self.survey.memories.iter().zip(self.maxima.memories()) {
            memories.memory(MemoryType {
                maximum: Some(*maximum),
                ..self.memory_type(*memory)?
            });
        }
        if self.stand_ins.is_some() {
            memories.memory(self.memory_type(STAND_INS.memories[0])?);
        }
        Ok(())
    }

    fn parse_export_section(
        &mut self,
        exports: &mut ExportSection,
        section: wasmparser::ExportSectionReader<'_>,
    ) -> Result<(), Fault> {
        utils::parse_export_section(self, exports, section)?;
        if let Some(constructors) = self.wrappers.as_ref().map(Wrappers::constructors) {
            exports.export(
                INITIALIZE,
                ExportKind::Func,
                self.function_index(constructors)?,
            );
        }
        if let Some(mut indices) = self.stand_ins {
            let take_seed = indices.function_index(STAND_INS.exported_functions[SEED_EXPORT])?;
            exports.export(SEED_EXPORT, ExportKind::Func, take_seed);
        }
        Ok(())
    }

    fn parse_function_body(
        &mut self,
        code: &mut CodeSection,
        body: wasmparser::FunctionBody<'_>,
    ) -> Result<(), Fault> {
        let mut function = self.new_function_with_parsed_locals(&body)?;
        let mut reader = body.get_operators_reader()?;
        while !reader.eof() {
            let offset = reader.original_position();
            let instruction = self.parse_instruction(&mut reader)?;
            if !self.wrappers.as_ref().is_some_and(|it| it.added(offset)) {
                function.instruction(&instruction);
            }
        }
        code.function(&function);
        Ok(())
    }

    fn parse_code_section(
        &mut self,
        code: &mut CodeSection,
        section: wasmparser::CodeSectionReader<'_>,
    ) -> Result<(), Fault> {
        utils::parse_code_section(self, code, section)?;
        if let Some(mut indices) = self.stand_ins {
            for body in &STAND_INS.bodies {
                indices.parse_function_body(code, body.clone())?;
            }
        }
        for (_, errno) in &self.failing {
            let mut function = Function::new([]);
            function.instructions().i32_const(*errno).end();
            code.function(&function);
        }
        Ok(())
    }

    fn parse_custom_section(
        &mut self,
        module: &mut wasm_encoder::Module,
        section: wasmparser::CustomSectionReader<'_>,
    ) -> Result<(), Fault> {
        if section.name() == DETAIL_SECTION {
            module.section(&self.custom_section(section)?);
        } else if let (KnownCustom::Name(names), Names::Kept) = (section.as_known(), self.names) {
            module.section(&self.function_names(names)?);
        }
        Ok(())
    }
}
