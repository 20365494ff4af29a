//! Notes what an instruction is about to meet.

use super::lookup;
use crate::compiler::builtins::Builtin;
use crate::compiler::bytecode::{Arithmetic, Bitwise, CallStyle, Instruction, Op};
use crate::compiler::site::{Case, Site, Types};
use crate::internals::{Property, Value, class, realm};
use crate::interpreter::{Machine, object, read};

fn type_of_number(number: f64) -> Types {
    Types::of(Value::number(number))
}

fn result_of(operator: Arithmetic, first: Value, second: Value) -> Option<Types> {
    let (a, b) = (first.as_number()?, second.as_number()?);
    let are_ints = first.as_int().and(second.as_int()).is_some();
    Some(match operator {
        Arithmetic::Divide => type_of_number(a / b),
        Arithmetic::Remainder => type_of_number(a % b),
        Arithmetic::Power => type_of_number(a * a),
        _ if !are_ints => Types::FLOAT,
        Arithmetic::Add => type_of_number(a + b),
        Arithmetic::Subtract => type_of_number(a - b),
        Arithmetic::Multiply => type_of_number(a * b),
    })
}

fn note_arithmetic(site: &mut Site, operator: Arithmetic, first: Value, second: Value) {
    site.note_operands(first, second);
    let has_quick_code = operator != Arithmetic::Power || second == Value::int(2);
    match result_of(operator, first, second).filter(|_| has_quick_code) {
        Some(result) => site.note_result(result),
        None => site.note_case(None),
    }
}

fn note_element(site: &mut Site, holder: Value, key: Value, stored: Option<Value>) {
    site.note_operands(key, stored.unwrap_or(key));
    let index = key
        .as_number()
        .and_then(|number| Value::number(number).as_int());
    let case = object(holder).zip(index).and_then(|(array, index)| {
        let is_plain = array.array_slot(index as u32).is_some();
        let is_typed = array.has_typed_element(index as u32)
            && stored.is_none_or(|value| {
                value.as_number().is_some() && array.class != class::UINT8C_ARRAY
            });
        (is_plain || is_typed).then_some(Case::Element(array.class))
    });
    if let Some(Case::Element(class::UINT32_ARRAY)) = case {
        let element = object(holder).and_then(|array| array.typed_element(index? as u32));
        site.note_result(element.map_or(Types::FLOAT, Types::of));
    }
    let is_character = holder.as_flat_string().is_some() && index.is_some() && stored.is_none();
    site.note_case(case.or(is_character.then_some(Case::Character)));
}

fn note_call(site: &mut Site, machine: &Machine, count: usize, style: CallStyle) {
    let function = machine.peek(count + usize::from(style == CallStyle::Constructor));
    let argument = |index: usize| machine.peek(count - 1 - index);
    for index in 0..count {
        site.note_operands(argument(index), argument(index));
    }
    let math = object(function)
        .and_then(|function| function.math_function())
        .filter(|_| count == 1);
    if let Some(number) = math.and_then(|math| Some(math(argument(0).as_number()?))) {
        site.note_result(type_of_number(number));
    }
    let of_script = object(function).and_then(|function| function.bytecode());
    let case = match of_script {
        Some(bytecode) => Some(Case::Function(bytecode.number())),
        None if style == CallStyle::Constructor => None,
        None => Builtin::of(function)
            .map(Case::Builtin)
            .or(math.map(|_| Case::MathFunction)),
    };
    site.note_case(case);
}

pub fn observe(site: &mut Site, instruction: &Instruction, machine: &Machine) {
    let usual_if = |holds: bool| holds.then_some(Case::Usual);
    let variable = |index| read(machine.argument(index));
    let peek = |depth| machine.peek(depth);
    site.note_run();
    match instruction.op {
        Op::Arithmetic(operator) => note_arithmetic(site, operator, peek(1), peek(0)),
        Op::Step { by, .. } => note_arithmetic(site, Arithmetic::Add, peek(0), Value::int(by)),
        Op::StepVariable {
            variable: index,
            by,
        } => note_arithmetic(site, Arithmetic::Add, variable(index), Value::int(by)),
        Op::AddToVariable(index) => {
            note_arithmetic(site, Arithmetic::Add, variable(index), peek(0))
        }
        Op::Negate => note_arithmetic(site, Arithmetic::Multiply, peek(0), Value::int(-1)),
        Op::ToNumber | Op::InvertBits => site.note_operands(peek(0), peek(0)),
        Op::Bitwise(operator) => {
            site.note_operands(peek(1), peek(0));
            let is_large =
                |(number, shift): (f64, i32)| shift % 32 == 0 && (number as i64 as i32) < 0;
            if operator == Bitwise::ShiftRightUnsigned
                && peek(1)
                    .as_number()
                    .zip(peek(0).as_int())
                    .is_none_or(is_large)
            {
                site.note_result(Types::FLOAT);
            }
        }
        Op::Compare(_) | Op::Equals { .. } => site.note_operands(peek(1), peek(0)),
        Op::PushThis => site.note_case(usual_if(object(machine.this()).is_some())),
        Op::GetGlobal(atom) => site.note_case(lookup::of_global(atom, Property::readable)),
        Op::PutGlobal(atom) => site.note_case(lookup::of_global(atom, Property::writable)),
        Op::GetField { atom, .. } => site.note_case(lookup::of_reading(peek(0), atom)),
        Op::GetLength => site.note_case(lookup::of_reading(peek(0), realm().length_atom)),
        Op::PutField(atom) => site.note_case(lookup::of_writing(peek(1), atom)),
        Op::DefineField(atom) => site.note_case(lookup::of_defining(peek(1), atom)),
        Op::GetElement { .. } => note_element(site, peek(1), peek(0), None),
        Op::PutElement => note_element(site, peek(2), peek(1), Some(peek(0))),
        Op::ToKey { .. } => site.note_case(usual_if(peek(0).as_int().is_some())),
        Op::ToObject | Op::GetPrototype => site.note_case(usual_if(object(peek(0)).is_some())),
        Op::StartIteration => site.note_case(usual_if(
            object(peek(0)).is_some_and(|array| array.iterates_plainly()),
        )),
        Op::NextValue(above) => site.note_case(usual_if(peek(above + 1).as_cursor().is_some())),
        Op::CloseIteration => site.note_case(usual_if(peek(1).as_cursor().is_some())),
        Op::Call { count, style, .. } => note_call(site, machine, count, style),
        _ => {}
    }
}
