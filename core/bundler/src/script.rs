//! Makes `think`, `init` and `detail` global in a script that a bundler has wrapped: CommonJS, UMD or an IIFE.

use oxc::ast::ast::{
    ArrowFunctionBody, CallExpression, Declaration, Expression, FunctionBody, Statement,
};
use oxc::span::{GetSpan, Span};

use crate::output::Output;
use crate::parse::Parsed;
use crate::source::Source;

pub const POLICY_NAMES: [&str; 3] = ["think", "init", "detail"];

/// A function that makes the policy's names global. It takes an object of exports, or a default export.
pub const MAKE_GLOBAL: &str = concat!(
    "(e=>{if(!e?.think)e=e?.default??e;if(typeof e=='function'&&!e.think)e={think:e};",
    "for(const k of['think','init','detail'])if(e?.[k]!==void 0)",
    "globalThis[k]=typeof e[k]=='function'?e[k].bind(e):e[k]})"
);
const HAS_NO_THINK: &str = "typeof globalThis.think!='function'";

/// What a script needs around it, or inside it.
pub enum Glue {
    None,
    CommonJs,
    /// One of these top-level variables may hold its exports.
    GlobalNames(Vec<String>),
    /// It keeps its exports to itself, unless this part of its text is replaced.
    Edit(Span, String),
    /// This variable or member holds its exports.
    Result(Span),
    /// The call that starts here gives its exports.
    ResultAt(u32),
}

impl Glue {
    pub fn for_script(includes: &[Parsed<'_>], script: &Parsed<'_>) -> Self {
        let declares = |name| {
            includes
                .iter()
                .chain([script])
                .any(|each| each.declares(name))
        };
        let has_think = declares("think");
        let runs_as_it_is = has_think && script.tests_for_common_js();
        if script.uses_common_js() && !runs_as_it_is && !declares("module") && !declares("exports")
        {
            return Self::CommonJs;
        }
        if has_think {
            return Self::None;
        }
        let statements = &script.program().body;
        if let Some(edit) = statements.iter().rev().find_map(edit_of_iife) {
            return edit;
        }
        let names: Vec<String> = statements.iter().flat_map(results_of_calls).collect();
        match statements.last().and_then(result_of_iife) {
            Some(result) if names.len() <= 1 => result,
            _ if names.is_empty() => Self::None,
            _ => Self::GlobalNames(names),
        }
    }

    pub fn write(&self, source: &Source<'_>, output: &mut Output) {
        let text = source.text();
        match self {
            Self::None => output.add_verbatim(source, text),
            Self::CommonJs => {
                output.add_glue(&format!(";{MAKE_GLOBAL}((module=>(function(exports){{"));
                output.add_verbatim(source, text);
                // A script may declare `think`, and export only its helpers for its author's tests.
                output.add_glue(concat!(
                    ";return typeof think=='function'&&!module.exports?.think&&!module.exports?.default?",
                    "{think,init:typeof init=='function'?init:void 0,detail:typeof detail=='undefined'?void 0:detail}",
                    ":module.exports}).call(module.exports,module.exports))({exports:{}}));"
                ));
            }
            Self::GlobalNames(names) => {
                output.add_verbatim(source, text);
                let names = names.join(",");
                output.add_glue(&format!(
                    ";if({HAS_NO_THINK}){MAKE_GLOBAL}([{names}].find(e=>e?.think??e?.default));"
                ));
            }
            Self::Edit(span, replacement) => {
                let (before, after) = (&text[..span.start as usize], &text[span.end as usize..]);
                output.add_verbatim(source, &[before, replacement, after].concat());
                output.add_glue("");
            }
            Self::Result(span) => {
                output.add_verbatim(source, text);
                let result = span.source_text(text);
                output.add_glue(&format!(";if({HAS_NO_THINK}){MAKE_GLOBAL}({result});"));
            }
            Self::ResultAt(start) => {
                let (before, after) = text.split_at(*start as usize);
                output.add_verbatim(source, &[before, "globalThis.exports$=", after].concat());
                output.add_glue(&format!(";if({HAS_NO_THINK}){MAKE_GLOBAL}(exports$);"));
            }
        }
    }
}

/// The variables that a statement sets to what a call gives.
fn results_of_calls(statement: &Statement<'_>) -> Vec<String> {
    let Statement::VariableDeclaration(declaration) = statement else {
        return Vec::new();
    };
    declaration
        .declarations
        .iter()
        .filter(|variable| matches!(variable.init, Some(Expression::CallExpression(_))))
        .filter_map(|variable| variable.id.get_identifier_name())
        .map(|name| name.to_string())
        .collect()
}

/// For a statement that calls an IIFE which ends by returning something: where that goes.
fn result_of_iife(statement: &Statement<'_>) -> Option<Glue> {
    let (value, glue) = match statement {
        Statement::VariableDeclaration(variables) => {
            let variable = variables.declarations.last()?;
            let name = variable.id.get_binding_identifier()?;
            (variable.init.as_ref()?, Glue::Result(name.span))
        }
        Statement::ExpressionStatement(statement) => match &statement.expression {
            Expression::AssignmentExpression(assignment) => {
                (&assignment.right, Glue::Result(assignment.left.span()))
            }
            call => (call, Glue::ResultAt(statement.span.start)),
        },
        _ => return None,
    };
    let Expression::CallExpression(call) = value else {
        return None;
    };
    let last = body_of(&call.callee)?.statements.last()?;
    matches!(last, Statement::ReturnStatement(_)).then_some(glue)
}

fn call_of<'s, 'a>(expression: &'s Expression<'a>) -> Option<&'s CallExpression<'a>> {
    match expression {
        Expression::CallExpression(call) => Some(call),
        // Minifiers write `!function () {}()`.
        Expression::UnaryExpression(unary) => call_of(&unary.argument),
        _ => None,
    }
}

fn body_of<'s, 'a>(function: &'s Expression<'a>) -> Option<&'s FunctionBody<'a>> {
    match function {
        Expression::FunctionExpression(function) => function.body.as_deref(),
        Expression::ArrowFunctionExpression(arrow) => match &arrow.body {
            ArrowFunctionBody::FunctionBody(body) => Some(body),
            _ => None,
        },
        _ => None,
    }
}

fn edit_of_iife(statement: &Statement<'_>) -> Option<Glue> {
    let Statement::ExpressionStatement(statement) = statement else {
        return None;
    };
    let call = call_of(&statement.expression)?;
    let body = body_of(&call.callee)?;
    // Rollup passes an empty object, on which the function sets its exports.
    if let [argument] = &call.arguments[..]
        && let Some(Expression::ObjectExpression(exports)) = argument.as_expression()
        && exports.properties.is_empty()
    {
        return Some(Glue::Edit(exports.span, "globalThis".into()));
    }
    // esbuild drops its exports, and leaves their declarations.
    let declared: Vec<String> = body
        .statements
        .iter()
        .filter_map(Statement::as_declaration)
        .flat_map(declared_names)
        .collect();
    let publication = if declared.iter().any(|name| name == "think") {
        let is_wanted = |name: &&str| POLICY_NAMES.contains(name);
        let names: Vec<&str> = declared
            .iter()
            .map(String::as_str)
            .filter(is_wanted)
            .collect();
        format!("Object.assign(globalThis,{{{}}})", names.join(","))
    } else {
        // The entry's default export comes last.
        let default = declared.iter().rfind(|name| name.ends_with("_default"))?;
        format!("{MAKE_GLOBAL}({default})")
    };
    let end = match body.statements.last() {
        Some(Statement::ReturnStatement(last)) => last.span.start,
        _ => body.span().end - 1,
    };
    let publish = format!(";if({HAS_NO_THINK}){publication};");
    Some(Glue::Edit(Span::empty(end), publish))
}

pub fn declared_names(declaration: &Declaration<'_>) -> Vec<String> {
    let identifiers = match declaration {
        Declaration::VariableDeclaration(variables) => variables
            .declarations
            .iter()
            .flat_map(|variable| variable.id.get_binding_identifiers())
            .collect(),
        other => Vec::from_iter(other.id()),
    };
    identifiers.iter().map(|id| id.name.to_string()).collect()
}
