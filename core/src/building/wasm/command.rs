//! Undoes what wasm-ld does to a module that exports no way to run its constructors.
//!
//! It wraps each export in a function that runs the constructors before it, and the destructors after. A policy
//! would then lose its state between calls.

use std::collections::HashMap;

use wasmparser::Operator;

use super::survey::Survey;

pub(super) const INITIALIZE: &str = "_initialize";

/// The wrappers of a module's `alloc`, `think` and `init`.
pub(super) struct Wrappers {
    constructors: u32,
    /// The function that each wrapper wraps.
    wrapped: HashMap<u32, u32>,
}

impl Wrappers {
    pub fn find(survey: &Survey<'_>) -> Option<Self> {
        let exported = |name| survey.exported_functions.get(name).copied();
        if exported(INITIALIZE)
            .or(exported("__wasm_call_ctors"))
            .is_some()
        {
            return None;
        }
        let (constructors, _) = unwrap(survey, exported("think")?)?;
        let mut wrapped = HashMap::new();
        for wrapper in ["alloc", "think", "init"].into_iter().filter_map(exported) {
            let (_, inner) = unwrap(survey, wrapper).filter(|(first, _)| *first == constructors)?;
            wrapped.insert(wrapper, inner);
        }
        Some(Self {
            constructors,
            wrapped,
        })
    }

    pub fn constructors(&self) -> u32 {
        self.constructors
    }

    pub fn wrapped_by(&self, function: u32) -> Option<u32> {
        self.wrapped.get(&function).copied()
    }
}

/// For a function that only calls another, passes its own parameters to a second and perhaps calls a third:
/// the first two.
fn unwrap(survey: &Survey<'_>, function: u32) -> Option<(u32, u32)> {
    let (signature, body) = survey.defined(function)?;
    let mut operators = body
        .get_operators_reader()
        .ok()?
        .into_iter()
        .map_while(Result::ok);
    let callee = |operator| match operator {
        Operator::Call { function_index } => Some(function_index),
        _ => None,
    };
    let constructors = callee(operators.next()?)?;
    for position in 0..signature.params().len() as u32 {
        matches!(operators.next()?, Operator::LocalGet { local_index } if local_index == position)
            .then_some(())?;
    }
    let inner = callee(operators.next()?)?;
    let rest: Vec<_> = operators.take(3).collect();
    let ends = matches!(
        rest[..],
        [Operator::End] | [Operator::Call { .. }, Operator::End]
    );
    let takes_nothing = survey.defined(constructors)?.0.params().is_empty();
    (ends && takes_nothing && survey.defined(inner)?.0 == signature)
        .then_some((constructors, inner))
}
