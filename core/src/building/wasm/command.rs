//! Undoes what wasm-ld does to a module that exports no way to run its constructors.
//!
//! It wraps each export in a function that runs the constructors before it, and the destructors after. A policy
//! would then lose its state between calls. wasm-opt may have moved an export's own code into its wrapper.

use wasmparser::Operator;

use super::survey::Survey;

pub(super) const INITIALIZE: &str = "_initialize";

/// A call of a function without parameters or results.
#[derive(Clone, Copy)]
struct BareCall {
    function: u32,
    /// Where it is in the module.
    offset: usize,
}

/// The calls with which a function begins and ends.
struct Ends {
    first: BareCall,
    /// The very last comes first.
    last: Vec<BareCall>,
}

impl Ends {
    fn of(survey: &Survey<'_>, function: u32) -> Option<Self> {
        let reader = survey.defined(function)?.1.get_operators_reader().ok()?;
        let operators: Vec<_> = reader
            .into_iter_with_offsets()
            .map_while(Result::ok)
            .collect();
        let bare_call = |(operator, offset): &(Operator<'_>, usize)| {
            let Operator::Call { function_index } = *operator else {
                return None;
            };
            let signature = survey.defined(function_index)?.0;
            let is_bare = signature.params().is_empty() && signature.results().is_empty();
            is_bare.then_some(BareCall {
                function: function_index,
                offset: *offset,
            })
        };
        let only_returns = |(operator, _): &&(Operator<'_>, usize)| {
            matches!(
                operator,
                Operator::LocalGet { .. } | Operator::I32Const { .. } | Operator::I64Const { .. }
            )
        };
        let [first, middle @ .., _end] = &operators[..] else {
            return None;
        };
        let last = middle.iter().rev().skip_while(only_returns);
        Some(Self {
            first: bare_call(first)?,
            last: last.map_while(bare_call).collect(),
        })
    }
}

/// The wrappers of a module's `alloc`, `think` and `init`.
pub(super) struct Wrappers {
    constructors: u32,
    /// Where they call the constructors and the destructors.
    offsets: Vec<usize>,
}

impl Wrappers {
    pub fn find(survey: &Survey<'_>) -> Option<Self> {
        let exported = |name| survey.exported_functions.get(name).copied();
        let can_construct = exported(INITIALIZE).or(exported("__wasm_call_ctors"));
        if can_construct.is_some() || survey.has_start {
            return None;
        }
        let wrappers: Vec<Ends> = [exported("alloc")?, exported("think")?]
            .into_iter()
            .chain(exported("init"))
            .map(|function| Ends::of(survey, function))
            .collect::<Option<_>>()?;
        let constructors = wrappers[0].first.function;
        if wrappers
            .iter()
            .any(|ends| ends.first.function != constructors)
        {
            return None;
        }
        let mut offsets: Vec<usize> = wrappers.iter().map(|ends| ends.first.offset).collect();
        for (position, destructor) in wrappers[0].last.iter().enumerate() {
            let offset_in = |ends: &Ends| {
                let call = ends.last.get(position)?;
                (call.function == destructor.function).then_some(call.offset)
            };
            match wrappers.iter().map(offset_in).collect::<Option<Vec<_>>>() {
                Some(in_all) => offsets.extend(in_all),
                None => break,
            }
        }
        Some(Self {
            constructors,
            offsets,
        })
    }

    pub fn constructors(&self) -> u32 {
        self.constructors
    }

    /// Whether the instruction at this place in the module is to go.
    pub fn added(&self, offset: usize) -> bool {
        self.offsets.contains(&offset)
    }
}
