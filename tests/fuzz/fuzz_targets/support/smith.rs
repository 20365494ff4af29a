//! Makes a policy from one of wasm-smith's modules.

use std::convert::Infallible;

use libfuzzer_sys::arbitrary::{Result, Unstructured};
use wasm_encoder::ValType::{I32, I64};
use wasm_encoder::reencode::{Error, Reencode, utils};
use wasm_encoder::{
    AbstractHeapType, BlockType, CodeSection, ExportKind, ExportSection, Function, FunctionSection,
    HeapType, InstructionSink, MemArg, MemorySection, MemoryType, Module, TypeSection,
};
use wasmparser::{FuncType, Parser, ValType};

type Reencoded<T = ()> = std::result::Result<T, Error<Infallible>>;

// The locals of `think`.
const SELECTOR: u32 = 2;
const DIGEST: u32 = 3;

pub fn policy(input: &mut Unstructured<'_>) -> Result<Vec<u8>> {
    let config = wasm_smith::Config {
        disallow_traps: input.ratio(1, 3)?,
        generate_custom_sections: input.ratio(1, 8)?,
        min_uleb_size: input.int_in_range(1..=5)?,
        exceptions_enabled: false,
        gc_enabled: false,
        memory64_enabled: false,
        threads_enabled: false,
        max_imports: 0,
        min_types: 1,
        max_types: 8,
        min_funcs: 1,
        max_funcs: 8,
        min_exports: 1,
        max_exports: 4,
        max_globals: 8,
        max_data_segments: 4,
        max_element_segments: 4,
        max_elements: 8,
        min_memories: 1,
        max_memories: 3,
        max_memory32_bytes: 1 << 20,
        memory_max_size_required: true,
        max_tables: 3,
        max_table_elements: 100,
        table_max_size_required: true,
        ..wasm_smith::Config::default()
    };
    let (bare, mut policy) = (
        wasm_smith::Module::new(config, input)?.to_bytes(),
        Module::new(),
    );
    Abi::default()
        .parse_core_module(&mut policy, Parser::new(0), &bare)
        .unwrap();
    Ok(policy.finish())
}

/// Adds a memory, `alloc` and `think` after the module's own.
#[derive(Default)]
struct Abi {
    types: Vec<FuncType>,
    functions: Vec<FuncType>,
    memory: u32,
}

impl Abi {
    /// The observation is a digit, which picks a function. The output is a digest of that function's results.
    fn think(&self) -> Function {
        let mut think = Function::new([(1, I32), (1, I64)]);
        let code = &mut think.instructions();
        let at = |offset| MemArg {
            offset,
            align: 0,
            memory_index: self.memory,
        };
        code.local_get(0)
            .i32_load8_u(at(0))
            .i32_const(b'0'.into())
            .i32_sub()
            .local_set(SELECTOR);
        for (index, function) in (0..).zip(&self.functions) {
            code.local_get(SELECTOR)
                .i32_const(self.functions.len() as i32)
                .i32_rem_u();
            code.i32_const(index).i32_eq().if_(BlockType::Empty);
            function
                .params()
                .iter()
                .for_each(|parameter| push_argument(code, *parameter));
            code.call(index as u32);
            function
                .results()
                .iter()
                .rev()
                .for_each(|result| digest_result(code, *result));
            code.end();
        }
        // The two halves of the digest's bytes become letters.
        code.i32_const(0)
            .i32_const(i32::from_le_bytes(*b"  [\""))
            .i32_store(at(0));
        for (offset, shift) in [(4, 0), (12, 4)] {
            code.i32_const(0)
                .local_get(DIGEST)
                .i64_const(shift)
                .i64_shr_u();
            code.i64_const(0x0f0f_0f0f_0f0f_0f0f)
                .i64_and()
                .i64_const(0x6161_6161_6161_6161)
                .i64_add();
            code.i64_store(at(offset));
        }
        code.i32_const(0)
            .i32_const(i32::from_le_bytes(*b"\"]  "))
            .i32_store(at(20));
        code.i64_const(24).end();
        think
    }
}

fn push_argument(code: &mut InstructionSink<'_>, parameter: ValType) {
    match parameter {
        ValType::I32 => code.local_get(SELECTOR),
        ValType::I64 => code.local_get(SELECTOR).i64_extend_i32_u(),
        ValType::F32 => code.local_get(SELECTOR).f32_convert_i32_u(),
        ValType::F64 => code.local_get(SELECTOR).f64_convert_i32_u(),
        ValType::V128 => code.local_get(SELECTOR).i32x4_splat(),
        ValType::Ref(_) => code.ref_null(HeapType::FUNC),
    };
}

fn digest_result(code: &mut InstructionSink<'_>, result: ValType) {
    match result {
        ValType::I32 => code.i64_extend_i32_u(),
        ValType::I64 => &mut *code,
        ValType::F32 => code.i32_reinterpret_f32().i64_extend_i32_u(),
        ValType::F64 => code.i64_reinterpret_f64(),
        ValType::V128 => code.i64x2_extract_lane(0),
        ValType::Ref(_) => code.ref_is_null().i64_extend_i32_u(),
    };
    code.local_get(DIGEST)
        .i64_const(31)
        .i64_mul()
        .i64_add()
        .local_set(DIGEST);
}

impl Reencode for Abi {
    type Error = Infallible;

    /// wasm-smith has no table instructions without `externref`, which a policy may not use.
    fn abstract_heap_type(
        &mut self,
        _: wasmparser::AbstractHeapType,
    ) -> Reencoded<AbstractHeapType> {
        Ok(AbstractHeapType::Func)
    }

    fn parse_type_section(
        &mut self,
        out: &mut TypeSection,
        own: wasmparser::TypeSectionReader<'_>,
    ) -> Reencoded {
        self.types = own
            .clone()
            .into_iter_err_on_gc_types()
            .map(|function| function.unwrap())
            .collect();
        utils::parse_type_section(self, out, own)?;
        out.ty().function([I32], [I32]);
        out.ty().function([I32, I32], [I64]);
        Ok(())
    }

    fn parse_function_section(
        &mut self,
        out: &mut FunctionSection,
        own: wasmparser::FunctionSectionReader<'_>,
    ) -> Reencoded {
        self.functions = own
            .clone()
            .into_iter()
            .map(|index| self.types[index.unwrap() as usize].clone())
            .collect();
        utils::parse_function_section(self, out, own)?;
        out.function(self.types.len() as u32)
            .function(self.types.len() as u32 + 1);
        Ok(())
    }

    fn parse_memory_section(
        &mut self,
        out: &mut MemorySection,
        own: wasmparser::MemorySectionReader<'_>,
    ) -> Reencoded {
        self.memory = own.count();
        utils::parse_memory_section(self, out, own)?;
        out.memory(MemoryType {
            minimum: 1,
            maximum: Some(1),
            memory64: false,
            shared: false,
            page_size_log2: None,
        });
        Ok(())
    }

    fn parse_export_section(
        &mut self,
        out: &mut ExportSection,
        own: wasmparser::ExportSectionReader<'_>,
    ) -> Reencoded {
        let alloc = self.functions.len() as u32;
        out.export("memory", ExportKind::Memory, self.memory);
        out.export("alloc", ExportKind::Func, alloc)
            .export("think", ExportKind::Func, alloc + 1);
        utils::parse_export_section(self, out, own)
    }

    fn parse_code_section(
        &mut self,
        out: &mut CodeSection,
        own: wasmparser::CodeSectionReader<'_>,
    ) -> Reencoded {
        utils::parse_code_section(self, out, own)?;
        let mut alloc = Function::new([]);
        alloc.instructions().i32_const(64).end();
        out.function(&alloc).function(&self.think());
        Ok(())
    }

    /// A random section may have the name of one that the default would parse.
    fn parse_custom_section(
        &mut self,
        out: &mut Module,
        own: wasmparser::CustomSectionReader<'_>,
    ) -> Reencoded {
        out.section(&wasm_encoder::CustomSection {
            name: own.name().into(),
            data: own.data().into(),
        });
        Ok(())
    }
}
