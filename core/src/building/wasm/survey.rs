//! What a module declares. It need not be valid.

use std::collections::HashMap;

use wasmparser::{
    CompositeInnerType, ExternalKind, FuncType, FunctionBody, MemoryType, Parser, Payload, Result,
    TableType, TypeRef,
};

pub(super) struct FunctionImport<'a> {
    pub module: &'a str,
    pub name: &'a str,
    pub type_index: u32,
}

#[derive(Default)]
pub(super) struct Survey<'a> {
    /// `None` for a type that is no function's.
    pub types: Vec<Option<FuncType>>,
    pub imports: Vec<FunctionImport<'a>>,
    pub imported_memories: u32,
    /// The type of each function that has a body.
    pub functions: Vec<u32>,
    pub bodies: Vec<FunctionBody<'a>>,
    pub memories: Vec<MemoryType>,
    pub tables: Vec<TableType>,
    pub exported_functions: HashMap<&'a str, u32>,
    /// The one that is exported as `memory`.
    pub memory: Option<u32>,
    pub has_start: bool,
}

impl<'a> Survey<'a> {
    pub fn of(module: &'a [u8]) -> Result<Self> {
        let mut survey = Self::default();
        for payload in Parser::new(0).parse_all(module) {
            survey.add(payload?)?;
        }
        Ok(survey)
    }

    pub fn function_type(&self, type_index: u32) -> Option<&FuncType> {
        self.types.get(type_index as usize)?.as_ref()
    }

    /// The type and the body of a function that is not imported.
    pub fn defined(&self, function: u32) -> Option<(&FuncType, &FunctionBody<'a>)> {
        let position = (function as usize).checked_sub(self.imports.len())?;
        Some((
            self.function_type(*self.functions.get(position)?)?,
            self.bodies.get(position)?,
        ))
    }

    fn add(&mut self, payload: Payload<'a>) -> Result<()> {
        match payload {
            Payload::TypeSection(groups) => {
                for group in groups {
                    self.types.extend(group?.into_types().map(
                        |each| match each.composite_type.inner {
                            CompositeInnerType::Func(function) => Some(function),
                            _ => None,
                        },
                    ));
                }
            }
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    let import = import?;
                    match import.ty {
                        TypeRef::Func(type_index) | TypeRef::FuncExact(type_index) => {
                            self.imports.push(FunctionImport {
                                module: import.module,
                                name: import.name,
                                type_index,
                            })
                        }
                        TypeRef::Memory(_) => self.imported_memories += 1,
                        _ => {}
                    }
                }
            }
            Payload::FunctionSection(functions) => {
                self.functions = functions.into_iter().collect::<Result<_>>()?
            }
            Payload::MemorySection(memories) => {
                self.memories = memories.into_iter().collect::<Result<_>>()?
            }
            Payload::TableSection(tables) => {
                for table in tables {
                    self.tables.push(table?.ty);
                }
            }
            Payload::StartSection { .. } => self.has_start = true,
            Payload::ExportSection(exports) => {
                for export in exports {
                    let export = export?;
                    match export.kind {
                        ExternalKind::Func => {
                            _ = self.exported_functions.insert(export.name, export.index)
                        }
                        ExternalKind::Memory if export.name == "memory" => {
                            self.memory = Some(export.index)
                        }
                        _ => {}
                    }
                }
            }
            Payload::CodeSectionEntry(body) => self.bodies.push(body),
            _ => {}
        }
        Ok(())
    }
}
