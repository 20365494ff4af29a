//! Finds what a file has that a policy cannot use, or that would run wrongly once it is built.

use std::collections::HashSet;

use oxc::ast::ast::{
    AccessorProperty, ArrowFunctionExpression, AwaitExpression, Declaration, Decorator,
    ForOfStatement, Function, ImportExpression, ImportMeta, Program, Statement,
    TSNamespaceDeclaration, TSNamespaceDeclarationBody,
};
use oxc::ast_visit::{Visit, walk};
use oxc::semantic::{ScopeFlags, SymbolId};
use oxc::span::{GetSpan, Span};

/// The first such thing, and its place. The program still has its types.
pub fn find(program: &Program<'_>, is_classic_script: bool) -> Option<(&'static str, Span)> {
    let mut search = Search {
        is_classic_script,
        ..Search::default()
    };
    search.visit_program(program);
    search.found
}

#[derive(Default)]
struct Search {
    is_classic_script: bool,
    function_depth: usize,
    /// Those that export a value.
    namespaces: HashSet<SymbolId>,
    found: Option<(&'static str, Span)>,
}

impl Search {
    fn note(&mut self, what: &'static str, at: Span) {
        self.found.get_or_insert((what, at));
    }

    fn note_await(&mut self, at: Span) {
        if self.function_depth == 0 {
            self.note("await outside a function", at);
        }
    }
}

fn exported_values<'s, 'a>(namespace: &'s TSNamespaceDeclaration<'a>) -> Vec<&'s Declaration<'a>> {
    let TSNamespaceDeclarationBody::TSModuleBlock(block) = &namespace.body else {
        return Vec::new();
    };
    let exported = block.body.iter().filter_map(|statement| match statement {
        Statement::ExportDeclaration(export) => Some(&export.declaration),
        _ => None,
    });
    exported
        .filter(|declaration| !declaration.is_type() && !declaration.declare())
        .collect()
}

impl<'a> Visit<'a> for Search {
    fn visit_function(&mut self, function: &Function<'a>, flags: ScopeFlags) {
        self.function_depth += 1;
        walk::walk_function(self, function, flags);
        self.function_depth -= 1;
    }

    fn visit_arrow_function_expression(&mut self, function: &ArrowFunctionExpression<'a>) {
        self.function_depth += 1;
        walk::walk_arrow_function_expression(self, function);
        self.function_depth -= 1;
    }

    fn visit_await_expression(&mut self, expression: &AwaitExpression<'a>) {
        self.note_await(expression.span);
        walk::walk_await_expression(self, expression);
    }

    fn visit_for_of_statement(&mut self, statement: &ForOfStatement<'a>) {
        if statement.r#await {
            self.note_await(statement.span);
        }
        walk::walk_for_of_statement(self, statement);
    }

    fn visit_import_meta(&mut self, meta: &ImportMeta) {
        self.note("import.meta", meta.span);
    }

    fn visit_import_expression(&mut self, import: &ImportExpression<'a>) {
        // A classic script loads as it is, and may never get that far.
        if !self.is_classic_script {
            self.note("import(); use an import statement", import.span);
        }
        walk::walk_import_expression(self, import);
    }

    fn visit_decorator(&mut self, decorator: &Decorator<'a>) {
        self.note("decorators", decorator.span);
    }

    fn visit_accessor_property(&mut self, accessor: &AccessorProperty<'a>) {
        self.note("accessor; write a getter and a setter", accessor.span);
    }

    /// oxc gives each block its own copy of what it exports.
    fn visit_ts_namespace_declaration(&mut self, namespace: &TSNamespaceDeclaration<'a>) {
        if namespace.declare {
            return;
        }
        let exported = exported_values(namespace);
        let can_change = |declaration: &&&Declaration<'_>| matches!(declaration, Declaration::VariableDeclaration(variables) if !variables.kind.is_const());
        if let Some(variable) = exported.iter().find(can_change) {
            let what = "a namespace that exports a let or a var; export a const, or use a module";
            self.note(what, variable.span());
        }
        if !exported.is_empty() && !self.namespaces.insert(namespace.id.symbol_id()) {
            self.note(
                "a namespace in several blocks; join them",
                namespace.id.span,
            );
        }
        walk::walk_ts_namespace_declaration(self, namespace);
    }
}
