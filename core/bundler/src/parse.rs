//! Parses one file, checks it, and removes its types.

use std::collections::BTreeSet;
use std::path::Path;

use oxc::allocator::Allocator;
use oxc::ast::ast::{
    BinaryExpression, BinaryOperator, Expression, Program, StaticMemberExpression, UnaryExpression,
    UnaryOperator,
};
use oxc::ast_visit::{Visit, walk};
use oxc::parser::{ParseOptions, Parser, ParserReturn};
use oxc::semantic::{Scoping, SemanticBuilder};
use oxc::span::{SourceType, Span};
use oxc::transformer::{TransformOptions, Transformer};

use crate::protocol::{File, Refusal, RefusalKind};
use crate::source::{Source, first_error};
use crate::unsupported;

/// A file as JavaScript.
pub struct Parsed<'a> {
    source: Source<'a>,
    program: Program<'a>,
    scoping: Scoping,
    is_typescript: bool,
    has_module_syntax: bool,
    uses: Uses,
}

fn parse<'a>(allocator: &'a Allocator, source: &Source<'a>, kind: SourceType) -> ParserReturn<'a> {
    source.announce();
    let options = ParseOptions {
        preserve_parens: false,
        ..ParseOptions::default()
    };
    Parser::new(allocator, source.text(), kind)
        .with_options(options)
        .parse()
}

pub fn scoping_of(program: &Program<'_>) -> Scoping {
    SemanticBuilder::new()
        .build(program)
        .semantic
        .into_scoping()
}

impl<'a> Parsed<'a> {
    pub fn included(allocator: &'a Allocator, source: Source<'a>) -> Result<Self, Refusal> {
        let parsed = parse(allocator, &source, SourceType::unambiguous());
        if parsed.module_record.has_module_syntax {
            let message = "this file is a module, so import it instead of including it";
            return Err(source.syntax_error(message, Span::empty(0)));
        }
        Self::new(allocator, source, parsed)
    }

    /// The language is the one that the path's extension says.
    pub fn named(allocator: &'a Allocator, source: Source<'a>) -> Result<Self, Refusal> {
        let source_type = match source.path().rsplit('.').next() {
            Some("js" | "mjs" | "cjs") => SourceType::unambiguous(),
            Some("ts") if source.path().ends_with(".d.ts") => SourceType::d_ts(),
            Some("ts" | "mts") => SourceType::ts(),
            Some("json") => return Self::json(allocator, &source),
            _ => {
                return Err(Refusal {
                    kind: RefusalKind::Source,
                    message: format!("{} must end in .js, .ts or .json", source.path()),
                });
            }
        };
        let parsed = parse(allocator, &source, source_type);
        Self::new(allocator, source, parsed)
    }

    /// JS, unless a parser of TypeScript gets further in it, or it has a call with a type argument.
    pub fn unnamed(allocator: &'a Allocator, source: Source<'a>) -> Result<Self, Refusal> {
        let reach = |parsed: &ParserReturn<'_>| {
            first_error(&parsed.diagnostics).map_or(u32::MAX, |(_, at)| at.start)
        };
        let mut parsed = parse(allocator, &source, SourceType::unambiguous());
        let mut types = TypeArguments {
            text: source.text(),
            has_any: false,
        };
        types.visit_program(&parsed.program);
        if parsed.diagnostics.has_errors() || types.has_any {
            let as_typescript = parse(allocator, &source, SourceType::ts());
            if reach(&as_typescript) > reach(&parsed) || !as_typescript.diagnostics.has_errors() {
                parsed = as_typescript;
            }
        }
        Self::new(allocator, source, parsed)
    }

    /// A module whose default export is the file's value.
    fn json(allocator: &'a Allocator, source: &Source<'a>) -> Result<Self, Refusal> {
        source.announce();
        let path = source.path();
        let value: serde_json::Value = serde_json::from_str(source.text()).map_err(|error| {
            let (line, column) = (error.line(), error.column());
            Refusal {
                kind: RefusalKind::Source,
                message: format!("SyntaxError: invalid JSON ({path}:{line}:{column})"),
            }
        })?;
        let quoted = serde_json::Value::from(value.to_string());
        let text = allocator.alloc_str(&format!("export default JSON.parse({quoted});"));
        let source = Source::new(File { path, text });
        let parsed = parse(allocator, &source, SourceType::mjs());
        Self::new(allocator, source, parsed)
    }

    fn new(
        allocator: &'a Allocator,
        source: Source<'a>,
        parsed: ParserReturn<'a>,
    ) -> Result<Self, Refusal> {
        source.check(&parsed.diagnostics)?;
        let mut program = parsed.program;
        let is_typescript = program.source_type.is_typescript();
        let checked = SemanticBuilder::new()
            .with_check_syntax_error(true)
            .with_enum_eval(true)
            .build(&program);
        source.check(&checked.diagnostics)?;
        let mut scoping = checked.semantic.into_scoping();
        let has_module_syntax = parsed.module_record.has_module_syntax;
        if let Some((what, at)) = unsupported::find(&program, !is_typescript && !has_module_syntax)
        {
            return Err(source.syntax_error(&format!("a policy cannot use {what}"), at));
        }
        if is_typescript {
            let transformed = Transformer::new(
                allocator,
                Path::new(source.path()),
                &TransformOptions::default(),
            )
            .build_with_scoping(scoping, &mut program);
            source.check(&transformed.diagnostics)?;
            scoping = scoping_of(&program);
        }
        let mut uses = Uses::default();
        uses.visit_program(&program);
        Ok(Self {
            source,
            program,
            scoping,
            is_typescript,
            has_module_syntax,
            uses,
        })
    }

    pub fn source(&self) -> &Source<'a> {
        &self.source
    }

    pub fn program(&self) -> &Program<'a> {
        &self.program
    }

    pub fn is_typescript(&self) -> bool {
        self.is_typescript
    }

    pub fn has_module_syntax(&self) -> bool {
        self.has_module_syntax
    }

    pub fn is_classic_script(&self) -> bool {
        !self.is_typescript && !self.has_module_syntax
    }

    pub fn has_use_strict(&self) -> bool {
        self.program.has_use_strict_directive()
    }

    /// Whether its top level declares `name`.
    pub fn declares(&self, name: &str) -> bool {
        self.scoping.get_root_binding(name.into()).is_some()
    }

    /// The globals that it uses and does not declare, in no fixed order.
    pub fn globals(&self) -> impl Iterator<Item = &str> {
        let unresolved = self.scoping.root_unresolved_references().keys();
        unresolved
            .map(|name| name.as_str())
            .chain(self.uses.members_of_global.iter().map(String::as_str))
    }

    pub fn uses_common_js(&self) -> bool {
        self.globals()
            .any(|name| matches!(name, "module" | "exports"))
    }

    /// Whether it asks if it runs as CommonJS, and so can do without.
    pub fn tests_for_common_js(&self) -> bool {
        self.uses.tests_for_common_js
    }

    pub fn into_parts(self) -> (Source<'a>, Program<'a>) {
        (self.source, self.program)
    }
}

/// What a walk through a file has found.
#[derive(Default)]
struct Uses {
    members_of_global: BTreeSet<String>,
    tests_for_common_js: bool,
}

impl<'a> Visit<'a> for Uses {
    fn visit_static_member_expression(&mut self, member: &StaticMemberExpression<'a>) {
        if member.object.is_specific_id("globalThis") {
            self.members_of_global
                .insert(member.property.name.to_string());
        }
        walk::walk_static_member_expression(self, member);
    }

    fn visit_unary_expression(&mut self, unary: &UnaryExpression<'a>) {
        self.tests_for_common_js |= unary.operator == UnaryOperator::Typeof
            && (unary.argument.is_specific_id("module")
                || unary.argument.is_specific_id("exports"));
        walk::walk_unary_expression(self, unary);
    }
}

/// Finds the likes of `new Set<number>(list)`, which JS reads as two comparisons.
struct TypeArguments<'a> {
    text: &'a str,
    has_any: bool,
}

impl<'a> Visit<'a> for TypeArguments<'_> {
    fn visit_binary_expression(&mut self, outer: &BinaryExpression<'a>) {
        if let (BinaryOperator::GreaterThan, Expression::BinaryExpression(inner)) =
            (outer.operator, &outer.left)
            && let (BinaryOperator::LessThan, Expression::Identifier(argument)) =
                (inner.operator, &inner.right)
        {
            let name = argument.name.as_str();
            // A minifier's names are shorter.
            let is_type = matches!(name, "number" | "string" | "boolean" | "any" | "unknown")
                || (name.len() > 3 && name.starts_with(char::is_uppercase));
            self.has_any |= is_type && self.text[argument.span.end as usize..].starts_with(">(");
        }
        walk::walk_binary_expression(self, outer);
    }
}
