//! Rewrites a valid module so that the host can save its state and stop it in time.
//!
//! Wasmtime reaches only what a module exports, so all mutable state is exported. Everything is added
//! at the end of its index space, which lets the rest be copied as it is. The build script includes
//! this module too.

mod body;
mod bulk;
mod frame;

use std::collections::BTreeSet;

use indexmap::IndexSet;
use wasm_encoder::{
    BlockType, CodeSection, ConstExpr, Encode, ExportKind, ExportSection, Function,
    FunctionSection, GlobalSection, GlobalType, RawSection, Section, SectionId, TypeSection,
    ValType,
};
use wasmparser::{BinaryReader, ElementItems, ExternalKind, Operator, Parser, Payload, Result};

use bulk::Bulk;
pub(super) use frame::{COUNTED_STACK_BYTES, FrameMeter, StackFrame};

/// Raise it with any change that can alter a result, a count of fuel or a snapshot.
pub(super) const REVISION: u8 = 1;

const PREFIX: &str = "playerthree:";
/// The module's start function, which a restore must not run.
pub(super) const START: &str = "playerthree:start";
/// Drops the segments whose flags, which are among the globals, say that they were dropped.
pub(super) const DROP_AGAIN: &str = "playerthree:drop-again";
/// The bytes of stack that the running functions are counted as using.
pub(super) const DEPTH: &str = "playerthree:depth";
/// The JS engine shares this global with the code that it makes.
pub(super) const STACK_POINTER: &str = "__stack_pointer";
/// With this global, the JS engine says which addresses it has never written to.
pub(super) const UNTOUCHED_MEMORY: &str = "untouched_memory";
/// No other global keeps its own name.
const KEPT_GLOBALS: [&str; 2] = [STACK_POINTER, UNTOUCHED_MEMORY];
/// The one table that keeps its own name. The JS engine calls the code that it makes through it.
pub(super) const FUNCTION_TABLE: &str = "__indirect_function_table";

/// The names under which a rewritten module exports its state.
pub(super) struct StateNames {
    pub memories: Vec<String>,
    /// Only the mutable globals.
    pub globals: Vec<String>,
    /// Empty if no instruction changes a table.
    pub tables: Vec<String>,
    /// The functions that a mutable table or global can come to hold.
    pub functions: Vec<String>,
}

impl StateNames {
    pub fn among<'a>(exports: impl Iterator<Item = &'a str>) -> Self {
        let exports: Vec<_> = exports.collect();
        let of = |kind| {
            let prefix = state_prefix(kind);
            exports
                .iter()
                .filter(|name| name.starts_with(&prefix))
                .map(|name| name.to_string())
                .collect()
        };
        Self {
            memories: of(ExportKind::Memory),
            globals: of(ExportKind::Global),
            tables: of(ExportKind::Table),
            functions: of(ExportKind::Func),
        }
    }
}

fn state_prefix(kind: ExportKind) -> String {
    let kind = match kind {
        ExportKind::Func => "Func",
        ExportKind::Table => "Table",
        ExportKind::Memory => "Memory",
        ExportKind::Global => "Global",
        ExportKind::Tag => "Tag",
    };
    format!("{PREFIX}{kind}-")
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum DroppedSegment {
    Data(u32),
    Elements(u32),
}

#[derive(Default)]
struct Rewriter {
    counts_depth: bool,
    types: u32,
    /// How many functions the module has, with those that it imports.
    functions: u32,
    memories: u32,
    tables: u32,
    /// How many globals the module has. The depth counter is added after them, and then a flag for each of `dropped`.
    globals: u32,
    mutable_globals: Vec<u32>,
    has_reference_global: bool,
    changes_tables: bool,
    referenced: BTreeSet<u32>,
    dropped: IndexSet<DroppedSegment>,
    /// The bulk operations that run in pieces. Each becomes a function, after the module's own.
    split: IndexSet<Bulk>,
    exports: ExportSection,
    code: CodeSection,
}

/// `module` must be valid. With `frames`, which has an entry for each function body, recursion traps at
/// the same depth on every machine.
pub(super) fn rewrite(module: &[u8], frames: Option<&[Option<StackFrame>]>) -> Result<Vec<u8>> {
    let mut rewriter = Rewriter {
        counts_depth: frames.is_some(),
        ..Rewriter::default()
    };
    let mut sections = Vec::new();
    for payload in Parser::new(0).parse_all(module) {
        let payload = payload?;
        if let Some((id, range)) = payload.as_section() {
            let data = &module[range];
            sections.push(RawSection { id, data });
        }
        match payload {
            Payload::CodeSectionEntry(body) => {
                let position = rewriter.code.len() as usize;
                rewriter.add_body(&body, frames.and_then(|frames| frames[position]))?;
            }
            section => rewriter.read(section)?,
        }
    }
    let (types, functions) = rewriter.add_functions();
    let globals = rewriter.add_globals();
    rewriter.export_state();

    let no_globals = RawSection {
        id: SectionId::Global as u8,
        data: &[0],
    };
    let own_globals = sections
        .iter()
        .find(|section| section.id == no_globals.id)
        .unwrap_or(&no_globals);
    let left_out = [SectionId::Custom, SectionId::Global, SectionId::Start].map(u8::from);
    let mut rewritten = wasm_encoder::Module::new();
    for section in sections
        .iter()
        .filter(|section| !left_out.contains(&section.id))
    {
        match section.id {
            id if id == types.id() => append_joined(&mut rewritten, section, &types)?,
            id if id == functions.id() => append_joined(&mut rewritten, section, &functions)?,
            id if id == rewriter.exports.id() => {
                append_joined(&mut rewritten, own_globals, &globals)?;
                rewritten.section(&rewriter.exports);
            }
            id if id == rewriter.code.id() => {
                rewritten.section(&rewriter.code);
            }
            _ => {
                rewritten.section(section);
            }
        }
    }
    Ok(rewritten.finish())
}

/// Writes one section with the entries of `own`, and then those of `added`.
fn append_joined(
    module: &mut wasm_encoder::Module,
    own: &RawSection<'_>,
    added: &impl Section,
) -> Result<()> {
    let mut encoded = Vec::new();
    added.encode(&mut encoded);
    let mut first = BinaryReader::new(own.data, 0);
    let mut second = BinaryReader::new(&encoded, 0);
    let _size = second.read_var_u32()?;
    let entries = first.read_var_u32()? + second.read_var_u32()?;
    let mut joined = Vec::new();
    entries.encode(&mut joined);
    joined.extend_from_slice(&own.data[first.current_position()..]);
    joined.extend_from_slice(&encoded[second.current_position()..]);
    module.section(&RawSection {
        id: own.id,
        data: &joined,
    });
    Ok(())
}

impl Rewriter {
    fn read(&mut self, payload: Payload<'_>) -> Result<()> {
        match payload {
            Payload::TypeSection(types) => self.types = types.count(),
            // Only functions may be imported.
            Payload::ImportSection(imports) => {
                self.functions += imports.into_imports().count() as u32
            }
            Payload::FunctionSection(functions) => self.functions += functions.count(),
            Payload::TableSection(tables) => self.tables = tables.count(),
            Payload::MemorySection(memories) => self.memories = memories.count(),
            Payload::GlobalSection(globals) => {
                for global in globals {
                    let global = global?;
                    self.note_references(&global.init_expr)?;
                    if global.ty.mutable {
                        self.mutable_globals.push(self.globals);
                        self.has_reference_global |= global.ty.content_type.is_reference_type();
                    }
                    self.globals += 1;
                }
            }
            Payload::ExportSection(exports) => {
                // Functions stay exported under some name, because that may be what lets `ref.func` name them.
                for (position, export) in exports.into_iter().enumerate() {
                    let export = export?;
                    let kind = match export.kind {
                        ExternalKind::Func => ExportKind::Func,
                        ExternalKind::Memory => ExportKind::Memory,
                        ExternalKind::Global if KEPT_GLOBALS.contains(&export.name) => {
                            ExportKind::Global
                        }
                        ExternalKind::Table if export.name == FUNCTION_TABLE => ExportKind::Table,
                        _ => continue,
                    };
                    let renamed = export
                        .name
                        .starts_with(PREFIX)
                        .then(|| format!("{PREFIX}own-{position}"));
                    self.exports.export(
                        renamed.as_deref().unwrap_or(export.name),
                        kind,
                        export.index,
                    );
                }
            }
            Payload::StartSection { func, .. } => {
                self.exports.export(START, ExportKind::Func, func);
            }
            Payload::ElementSection(segments) => {
                for segment in segments {
                    match segment?.items {
                        ElementItems::Functions(items) => {
                            for function in items {
                                self.referenced.insert(function?);
                            }
                        }
                        ElementItems::Expressions(_, items) => {
                            for item in items {
                                self.note_references(&item?)?;
                            }
                        }
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn note_references(&mut self, constant: &wasmparser::ConstExpr<'_>) -> Result<()> {
        for operator in constant.get_operators_reader() {
            if let Operator::RefFunc { function_index } = operator? {
                self.referenced.insert(function_index);
            }
        }
        Ok(())
    }

    fn flag_of(&self, position: usize) -> u32 {
        self.globals + 1 + position as u32
    }

    fn add_functions(&mut self) -> (TypeSection, FunctionSection) {
        let mut types = TypeSection::new();
        let mut functions = FunctionSection::new();
        let takes_three = self.types;
        let takes_none = self.types + 1;
        types.ty().function([ValType::I32; 3], []);
        types.ty().function([], []);
        for bulk in &self.split {
            functions.function(takes_three);
            self.code.function(&bulk.in_pieces());
        }
        if !self.dropped.is_empty() {
            self.exports.export(
                DROP_AGAIN,
                ExportKind::Func,
                self.functions + functions.len(),
            );
            functions.function(takes_none);
            let drop_again = self.drop_again();
            self.code.function(&drop_again);
        }
        (types, functions)
    }

    fn drop_again(&self) -> Function {
        let mut function = Function::new([]);
        let mut code = function.instructions();
        for (position, segment) in self.dropped.iter().enumerate() {
            code.global_get(self.flag_of(position))
                .if_(BlockType::Empty);
            match *segment {
                DroppedSegment::Data(index) => code.data_drop(index).end(),
                DroppedSegment::Elements(index) => code.elem_drop(index).end(),
            };
        }
        code.end();
        function
    }

    fn add_globals(&mut self) -> GlobalSection {
        let mut globals = GlobalSection::new();
        for _ in 0..=self.dropped.len() {
            let counter = GlobalType {
                val_type: ValType::I32,
                mutable: true,
                shared: false,
            };
            globals.global(counter, &ConstExpr::i32_const(0));
        }
        self.mutable_globals
            .extend(self.flag_of(0)..self.flag_of(self.dropped.len()));
        if self.counts_depth {
            self.exports.export(DEPTH, ExportKind::Global, self.globals);
        }
        globals
    }

    fn export_state(&mut self) {
        let mut export = |kind: ExportKind, indices: Vec<u32>| {
            for index in indices {
                self.exports
                    .export(&format!("{}{index}", state_prefix(kind)), kind, index);
            }
        };
        export(ExportKind::Memory, (0..self.memories).collect());
        export(ExportKind::Global, self.mutable_globals.clone());
        if self.changes_tables {
            export(ExportKind::Table, (0..self.tables).collect());
        }
        if self.changes_tables || self.has_reference_global {
            export(ExportKind::Func, self.referenced.iter().copied().collect());
        }
    }
}
