//! Keeps the `name` of a function or a class whose variable gets another name. Bots use it as a key.

use std::collections::HashMap;

use oxc::allocator::{Allocator, TakeIn, Vec as ArenaVec};
use oxc::ast::ast::{
    Argument, BindingIdentifier, Class, ClassElement, Expression, Program, Statement,
    VariableDeclarator,
};
use oxc::ast::builder::AstBuilder;
use oxc::ast_visit::{VisitMut, walk_mut};
use oxc::semantic::SymbolId;
use oxc::span::Span;

/// The function that sets a name.
pub const SET_NAME: &str = "setName$";
/// It leaves alone a class's own static method `name`.
pub const SET_NAME_CODE: &str = "function setName$(f,value){return typeof f.name=='string'?Object.defineProperty(f,'name',{value}):f}";

/// Says whether the program now calls [`SET_NAME`].
pub fn keep<'a>(
    allocator: &'a Allocator,
    program: &mut Program<'a>,
    names: &HashMap<SymbolId, Renaming>,
) -> bool {
    let mut keeper = Keeper {
        allocator,
        names,
        has_set_any: false,
    };
    keeper.visit_program(program);
    keeper.has_set_any
}

pub struct Renaming {
    pub written: String,
    pub printed: String,
}

struct Keeper<'s, 'a> {
    allocator: &'a Allocator,
    names: &'s HashMap<SymbolId, Renaming>,
    has_set_any: bool,
}

impl<'s, 'a> Keeper<'s, 'a> {
    fn renaming(&self, id: Option<&BindingIdentifier<'_>>) -> Option<&'s Renaming> {
        self.names.get(&id?.symbol_id.get()?)
    }

    fn set_name(
        &mut self,
        function: Expression<'a>,
        renaming: &Renaming,
        at: Span,
    ) -> Expression<'a> {
        self.has_set_any = true;
        let (ast, at) = (AstBuilder::new(self.allocator), Span::empty(at.start));
        let name = self.allocator.alloc_str(&renaming.written);
        let arguments = [
            Argument::from(function),
            Argument::new_string_literal(at, name, None, &ast),
        ];
        let callee = Expression::new_identifier(at, SET_NAME, &ast);
        Expression::new_call_expression(at, callee, None, arguments, false, &ast)
    }

    /// It comes first, since a static field may read the name.
    fn name_class(&mut self, class: &mut Class<'a>, renaming: &Renaming) {
        let (ast, at) = (
            AstBuilder::new(self.allocator),
            Span::empty(class.span.start),
        );
        let call = self.set_name(Expression::new_this_expression(at, &ast), renaming, at);
        let statement = Statement::new_expression_statement(at, call, &ast);
        let block = ClassElement::new_static_block(at, [statement], &ast);
        class.body.body.insert(0, block);
    }

    fn name_expression(&mut self, function: &mut Expression<'a>, renaming: &Renaming, at: Span) {
        let taken = function.take_in(&AstBuilder::new(self.allocator));
        *function = self.set_name(taken, renaming, at);
    }
}

impl<'a> VisitMut<'a> for Keeper<'_, 'a> {
    /// Functions are hoisted, so their names are set before any statement runs.
    fn visit_statements(&mut self, statements: &mut ArenaVec<'a, Statement<'a>>) {
        walk_mut::walk_statements(self, statements);
        let ast = AstBuilder::new(self.allocator);
        let mut calls = Vec::new();
        for statement in statements.iter() {
            if let Statement::FunctionDeclaration(function) = statement
                && let Some(renaming) = self.renaming(function.id.as_ref())
            {
                let at = Span::empty(function.span.start);
                let name = self.allocator.alloc_str(&renaming.printed);
                let call = self.set_name(Expression::new_identifier(at, name, &ast), renaming, at);
                calls.push(Statement::new_expression_statement(at, call, &ast));
            }
        }
        if !calls.is_empty() {
            statements.splice(0..0, calls);
        }
    }

    fn visit_class(&mut self, class: &mut Class<'a>) {
        walk_mut::walk_class(self, class);
        if let Some(renaming) = self.renaming(class.id.as_ref()) {
            self.name_class(class, renaming);
        }
    }

    fn visit_expression(&mut self, expression: &mut Expression<'a>) {
        walk_mut::walk_expression(self, expression);
        if let Expression::FunctionExpression(function) = expression
            && let Some(renaming) = self.renaming(function.id.as_ref())
        {
            let at = function.span;
            self.name_expression(expression, renaming, at);
        }
    }

    fn visit_variable_declarator(&mut self, variable: &mut VariableDeclarator<'a>) {
        walk_mut::walk_variable_declarator(self, variable);
        let renaming = self.renaming(variable.id.get_binding_identifier());
        let value = variable.init.as_mut();
        match (
            value.filter(|value| value.is_anonymous_function_definition()),
            renaming,
        ) {
            (Some(Expression::ClassExpression(class)), Some(renaming)) => {
                self.name_class(class, renaming)
            }
            (Some(function), Some(renaming)) => {
                self.name_expression(function, renaming, variable.span)
            }
            _ => {}
        }
    }
}
