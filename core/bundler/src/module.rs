//! One module: what it imports and exports, and its code without those declarations.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use oxc::allocator::{Allocator, TakeIn};
use oxc::ast::ast::{
    BindingIdentifier, BindingPattern, Declaration, ExportDefaultDeclarationKind, Expression,
    Function, ImportDeclarationSpecifier, Program, Statement, StringLiteral, ThisExpression,
    VariableDeclarationKind, VariableDeclarator,
};
use oxc::ast::builder::AstBuilder;
use oxc::ast_visit::{Visit, VisitMut, walk, walk_mut};
use oxc::codegen::{Codegen, CodegenOptions};
use oxc::semantic::{ScopeFlags, Scoping, SymbolId};
use oxc::span::{GetSpan, Span};

use crate::kept_names::{self, Renaming};
use crate::output::Output;
use crate::parse::{Parsed, scoping_of};
use crate::protocol::Refusal;
use crate::raw_text::RawText;
use crate::script::declared_names;
use crate::source::Source;

/// The variable for a default export that has no name.
const DEFAULT_VARIABLE: &str = "default$";

/// The path in an `import` or `export … from`.
pub struct Request {
    specifier: String,
    span: Span,
}

impl Request {
    pub fn specifier(&self) -> &str {
        &self.specifier
    }

    pub fn span(&self) -> Span {
        self.span
    }
}

/// Something that another module exports.
#[derive(Clone)]
pub struct Import {
    /// A position among the module's requests.
    pub request: usize,
    /// `None` for the whole namespace.
    pub name: Option<String>,
    pub span: Span,
}

pub enum Export {
    Variable(SymbolId),
    Import(Import),
}

pub struct Module<'a> {
    source: Source<'a>,
    program: Program<'a>,
    scoping: Scoping,
    is_typescript: bool,
    globals: Vec<String>,
    requests: Vec<Request>,
    imports: BTreeMap<SymbolId, Import>,
    exports: BTreeMap<String, Export>,
    /// The requests of `export * from`.
    stars: Vec<usize>,
}

/// A module's imports and exports, by the names in its text.
#[derive(Default)]
struct Declarations {
    requests: Vec<Request>,
    imports: Vec<(String, Import)>,
    /// The exported name, and the variable.
    exported_variables: Vec<(String, String)>,
    exported_imports: Vec<(String, Import)>,
    stars: Vec<usize>,
}

impl Declarations {
    fn request(&mut self, path: &StringLiteral<'_>) -> usize {
        self.requests.push(Request {
            specifier: path.value.to_string(),
            span: path.span,
        });
        self.requests.len() - 1
    }

    fn export_own_names(&mut self, names: impl IntoIterator<Item = String>) {
        let pairs = names.into_iter().map(|name| (name.clone(), name));
        self.exported_variables.extend(pairs);
    }

    /// Notes what `statement` imports or exports, and gives what is left of it. Imports are left whole, since
    /// they declare variables.
    fn take<'a>(
        &mut self,
        statement: Statement<'a>,
        ast: &AstBuilder<'a>,
    ) -> Option<Statement<'a>> {
        match statement {
            Statement::ImportDeclaration(ref import) => {
                let request = self.request(&import.source);
                for specifier in import.specifiers.iter().flatten() {
                    let name = match specifier {
                        ImportDeclarationSpecifier::ImportSpecifier(named) => {
                            Some(named.imported.name().to_string())
                        }
                        ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => {
                            Some("default".into())
                        }
                        ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => None,
                    };
                    let span = specifier.span();
                    let variable = specifier.local().name.to_string();
                    self.imports.push((
                        variable,
                        Import {
                            request,
                            name,
                            span,
                        },
                    ));
                }
                Some(statement)
            }
            Statement::ExportDeclaration(export) => {
                self.export_own_names(declared_names(&export.declaration));
                Some(export.unbox().declaration.into())
            }
            Statement::ExportNamedDeclaration(export) => {
                for specifier in &export.specifiers {
                    let (exported, variable) = (specifier.exported.name(), specifier.local.name());
                    self.exported_variables
                        .push((exported.to_string(), variable.to_string()));
                }
                None
            }
            Statement::ExportFromDeclaration(export) => {
                let request = self.request(&export.source);
                for specifier in &export.specifiers {
                    let (name, span) = (Some(specifier.local.name().to_string()), specifier.span);
                    let exported = specifier.exported.name().to_string();
                    self.exported_imports.push((
                        exported,
                        Import {
                            request,
                            name,
                            span,
                        },
                    ));
                }
                None
            }
            Statement::ExportAllDeclaration(export) => {
                let request = self.request(&export.source);
                if let Some(exported) = &export.exported {
                    let (name, span) = (None, export.span);
                    self.exported_imports.push((
                        exported.name().to_string(),
                        Import {
                            request,
                            name,
                            span,
                        },
                    ));
                } else {
                    self.stars.push(request);
                }
                None
            }
            Statement::ExportDefaultDeclaration(export) => {
                let declaration = default_declaration(export.unbox().declaration, ast);
                let variable = declared_names(&declaration).concat();
                self.exported_variables.push(("default".into(), variable));
                Some(declaration.into())
            }
            other => Some(other),
        }
    }
}

/// A declaration of one name, which holds the default export.
fn default_declaration<'a>(
    export: ExportDefaultDeclarationKind<'a>,
    ast: &AstBuilder<'a>,
) -> Declaration<'a> {
    let span = Span::empty(export.span().start);
    let name = || BindingIdentifier::new(span, DEFAULT_VARIABLE, ast);
    match export {
        ExportDefaultDeclarationKind::FunctionDeclaration(mut function) => {
            function.id.get_or_insert_with(name);
            Declaration::FunctionDeclaration(function)
        }
        ExportDefaultDeclarationKind::ClassDeclaration(mut class) => {
            class.id.get_or_insert_with(name);
            Declaration::ClassDeclaration(class)
        }
        expression => {
            let binding = BindingPattern::new_binding_identifier(span, DEFAULT_VARIABLE, ast);
            let value = Some(expression.into_expression());
            let variable = VariableDeclarator::new(span, binding, None, value, false, ast);
            Declaration::new_variable_declaration(
                span,
                VariableDeclarationKind::Const,
                [variable],
                false,
                ast,
            )
        }
    }
}

impl<'a> Module<'a> {
    pub fn new(allocator: &'a Allocator, parsed: Parsed<'a>) -> Result<Self, Refusal> {
        let globals = parsed.globals().map(String::from).collect();
        let (is_typescript, has_module_syntax) =
            (parsed.is_typescript(), parsed.has_module_syntax());
        if parsed.uses_common_js() && !has_module_syntax && !parsed.tests_for_common_js() {
            let message = "this file is CommonJS; use import and export";
            return Err(parsed.source().syntax_error(message, Span::empty(0)));
        }
        let (source, mut program) = parsed.into_parts();
        let (ast, mut declared) = (AstBuilder::new(allocator), Declarations::default());
        for statement in program.body.take_in(&ast) {
            program.body.extend(declared.take(statement, &ast));
        }
        let scoping = scoping_of(&program);
        program
            .body
            .retain(|statement| !statement.is_module_declaration());
        program.directives.clear();
        program.hashbang = None;

        // A classic script, as a skill's file may be, offers all of its top level.
        if !has_module_syntax {
            let top_level = scoping.iter_bindings_in(scoping.root_scope_id());
            declared.export_own_names(top_level.map(|symbol| scoping.symbol_name(symbol).into()));
        }
        let symbol_of = |name: &str| scoping.get_root_binding(name.into());
        let mut imports = BTreeMap::new();
        for (variable, import) in declared.imports {
            let symbol = symbol_of(&variable).expect("an import declares its variable");
            if scoping
                .get_resolved_references(symbol)
                .any(|used| used.is_write())
            {
                let message = format!("{variable} is imported, so it cannot be assigned to");
                return Err(source.syntax_error(&message, import.span));
            }
            imports.insert(symbol, import);
        }
        let mut exports = BTreeMap::new();
        for (exported, variable) in declared.exported_variables {
            // What TypeScript only declares has no variable.
            if let Some(symbol) = symbol_of(&variable) {
                let import = imports.get(&symbol).cloned();
                exports.insert(
                    exported,
                    import.map_or(Export::Variable(symbol), Export::Import),
                );
            }
        }
        for (exported, import) in declared.exported_imports {
            exports.insert(exported, Export::Import(import));
        }
        Ok(Self {
            source,
            program,
            scoping,
            is_typescript,
            globals,
            requests: declared.requests,
            imports,
            exports,
            stars: declared.stars,
        })
    }

    pub fn source(&self) -> &Source<'a> {
        &self.source
    }

    pub fn scoping(&self) -> &Scoping {
        &self.scoping
    }

    pub fn is_typescript(&self) -> bool {
        self.is_typescript
    }

    pub fn globals(&self) -> &[String] {
        &self.globals
    }

    pub fn requests(&self) -> &[Request] {
        &self.requests
    }

    pub fn imports(&self) -> &BTreeMap<SymbolId, Import> {
        &self.imports
    }

    pub fn exports(&self) -> &BTreeMap<String, Export> {
        &self.exports
    }

    pub fn stars(&self) -> &[usize] {
        &self.stars
    }

    /// Whether `symbol` is at its top level, and not imported.
    pub fn is_own_variable(&self, symbol: SymbolId) -> bool {
        self.scoping.symbol_scope_id(symbol) == self.scoping.root_scope_id()
            && !self.imports.contains_key(&symbol)
    }

    /// Prints it with `new_names` for its variables. `namespaces` says which variable each member of an imported
    /// namespace is. It says whether the code calls [`kept_names::SET_NAME`].
    pub fn write(
        mut self,
        allocator: &'a Allocator,
        new_names: &[(SymbolId, String)],
        namespaces: &HashMap<SymbolId, &BTreeMap<String, String>>,
        output: &mut Output,
    ) -> bool {
        self.source.announce();
        let mut members = NamespaceMembers {
            allocator,
            scoping: &self.scoping,
            namespaces,
        };
        members.visit_program(&mut self.program);
        let renamings = self.renamings(new_names);
        let sets_names = kept_names::keep(allocator, &mut self.program, &renamings);
        for (symbol, name) in new_names {
            self.scoping.set_symbol_name(*symbol, name.as_str().into());
        }
        let raw_text = RawText::hide_in(allocator, &mut self.program);
        // Without white space, a bundle that was minified to fit the limit still fits.
        let options = CodegenOptions {
            source_map_path: Some(PathBuf::from(self.source.path())),
            ..CodegenOptions::minify()
        };
        let printed = Codegen::new()
            .with_options(options)
            .with_scoping(Some(self.scoping))
            .build(&self.program);
        let map = printed.map.expect("a map was asked for");
        output.add_printed(&self.source, raw_text.put_back(printed.code) + ";", &map);
        sets_names
    }

    fn renamings(&self, new_names: &[(SymbolId, String)]) -> HashMap<SymbolId, Renaming> {
        let default = self.scoping.get_root_binding(DEFAULT_VARIABLE.into());
        let default = default.map(|symbol| (symbol, DEFAULT_VARIABLE.to_owned()));
        let renaming = |(symbol, printed): (SymbolId, String)| {
            let written = match self.scoping.symbol_name(symbol) {
                DEFAULT_VARIABLE => "default".into(),
                name => name.into(),
            };
            (symbol, Renaming { written, printed })
        };
        let all = default.into_iter().chain(new_names.iter().cloned());
        all.map(renaming).collect()
    }

    /// The top-level functions that use `this`.
    pub fn users_of_this(&self) -> Vec<SymbolId> {
        let mut users = Vec::new();
        let mut note = |id: Option<&BindingIdentifier<'_>>, function: &Function<'_>| {
            let mut search = ThisSearch(false);
            walk::walk_function(&mut search, function, ScopeFlags::Function);
            users.extend(id.filter(|_| search.0).map(BindingIdentifier::symbol_id));
        };
        for statement in &self.program.body {
            match statement {
                Statement::FunctionDeclaration(function) => note(function.id.as_ref(), function),
                Statement::VariableDeclaration(variables) => {
                    for variable in &variables.declarations {
                        if let Some(Expression::FunctionExpression(function)) = &variable.init {
                            note(variable.id.get_binding_identifier(), function);
                        }
                    }
                }
                _ => {}
            }
        }
        users
    }
}

struct ThisSearch(bool);

impl Visit<'_> for ThisSearch {
    fn visit_this_expression(&mut self, _: &ThisExpression) {
        self.0 = true;
    }
}

/// Turns `namespace.name` into the variable that it stands for, which is much quicker than a getter.
struct NamespaceMembers<'s, 'a> {
    allocator: &'a Allocator,
    scoping: &'s Scoping,
    namespaces: &'s HashMap<SymbolId, &'s BTreeMap<String, String>>,
}

impl<'s> NamespaceMembers<'s, '_> {
    fn variable_of(&self, expression: &Expression<'_>) -> Option<&'s String> {
        let Expression::StaticMemberExpression(member) = expression else {
            return None;
        };
        let reference = member
            .object
            .get_identifier_reference()?
            .reference_id
            .get()?;
        let symbol = self.scoping.get_reference(reference).symbol_id()?;
        self.namespaces
            .get(&symbol)?
            .get(member.property.name.as_str())
    }
}

impl<'a> VisitMut<'a> for NamespaceMembers<'_, 'a> {
    fn visit_expression(&mut self, expression: &mut Expression<'a>) {
        let Some(variable) = self.variable_of(expression) else {
            return walk_mut::walk_expression(self, expression);
        };
        let (name, ast) = (
            self.allocator.alloc_str(variable),
            AstBuilder::new(self.allocator),
        );
        *expression = Expression::new_identifier(expression.span(), name, &ast);
    }
}
