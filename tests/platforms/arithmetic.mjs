// Policies whose results would show any difference between processors.

import { js, wasm } from '../support/sandbox.mjs';

const f64Bytes = (...values) => Buffer.from(new Float64Array(values).buffer);
const f32Bytes = (...values) => Buffer.from(new Float32Array(values).buffer);

/** Pairs and fours of awkward numbers, with NaNs that have a sign or a payload, or are signalling. */
const VECTORS = [
  f64Bytes(0, -0),
  f64Bytes(-0, 0),
  f64Bytes(Infinity, -Infinity),
  f64Bytes(5e-324, -2.5),
  f64Bytes(0.1, 1 / 3),
  f64Bytes(1e308, -3e9),
  Buffer.from('010000000000f07f230100000000f8ff', 'hex'),
  f32Bytes(0, -0, 1e-45, 0.5),
  f32Bytes(Infinity, -1.5, 3e38, 2 ** 31),
  f32Bytes(0.1, -1 / 3, 2 ** 32, -Infinity),
  Buffer.from('0100807f2301c0ff00800080ff7f80ff', 'hex'),
];

const words = (text) => text.trim().split(/\s+/);
const ROUNDING = 'abs neg sqrt ceil floor trunc nearest';
const onBoth = (names) =>
  ['f32x4', 'f64x2'].flatMap((type) => words(names).map((name) => `${type}.${name}`));

const UNARY = [
  ...onBoth(ROUNDING),
  ...words(`f32x4.demote_f64x2_zero f64x2.promote_low_f32x4 f32x4.convert_i32x4_u f64x2.convert_low_i32x4_u
    i32x4.trunc_sat_f32x4_s i32x4.trunc_sat_f32x4_u i32x4.trunc_sat_f64x2_s_zero i32x4.trunc_sat_f64x2_u_zero
    i32x4.relaxed_trunc_f32x4_s i32x4.relaxed_trunc_f32x4_u i32x4.relaxed_trunc_f64x2_s_zero
    i32x4.relaxed_trunc_f64x2_u_zero i8x16.popcnt i32x4.extadd_pairwise_i16x8_u`),
];
const BINARY = [
  ...onBoth('add sub mul div min max pmin pmax lt ne relaxed_min relaxed_max'),
  ...words(`i8x16.swizzle i8x16.relaxed_swizzle i16x8.q15mulr_sat_s i16x8.relaxed_q15mulr_s i32x4.dot_i16x8_s
    i16x8.relaxed_dot_i8x16_i7x16_s i64x2.mul i8x16.narrow_i16x8_u`),
];
const TERNARY = [
  ...onBoth('relaxed_madd relaxed_nmadd'),
  ...words(`i8x16.relaxed_laneselect i16x8.relaxed_laneselect i32x4.relaxed_laneselect i64x2.relaxed_laneselect
    i32x4.relaxed_dot_i8x16_i7x16_add_s`),
];

const [A, B, C] = ['$a', '$b', '$c'].map((name) => `(local.get ${name})`);

function scalars(type, lanes) {
  const [a, b] = [A, B].map((vector) => `(${lanes}.extract_lane 0 ${vector})`);
  return [
    ...words(ROUNDING).map((name) => `(${lanes}.splat (${type}.${name} ${a}))`),
    ...words('add sub mul div min max copysign').map(
      (name) => `(${lanes}.splat (${type}.${name} ${a} ${b}))`,
    ),
    ...['s', 'u'].map((sign) => `(i64x2.splat (i64.trunc_sat_${type}_${sign} ${a}))`),
    `(${lanes}.splat (${type}.convert_i64_u (i64x2.extract_lane 0 ${A})))`,
  ];
}

const EXPRESSIONS = [
  ...UNARY.map((name) => `(${name} ${A})`),
  ...BINARY.map((name) => `(${name} ${A} ${B})`),
  ...TERNARY.map((name) => `(${name} ${A} ${B} ${C})`),
  ...scalars('f32', 'f32x4'),
  ...scalars('f64', 'f64x2'),
  `(f32x4.splat (f32.demote_f64 (f64x2.extract_lane 0 ${A})))`,
  `(f64x2.splat (f64.promote_f32 (f32x4.extract_lane 0 ${A})))`,
];

const COUNT = VECTORS.length;
const vectorAt = (divisor) =>
  `(v128.load offset=1024 (i32.shl (i32.rem_u (i32.div_u (local.get $n) (i32.const ${divisor})) (i32.const ${COUNT})) (i32.const 4)))`;

/** For each instruction, a module that gives a hash of its bits on every three of the vectors. */
export const WASM_ARITHMETIC = EXPRESSIONS.map((expression) => ({
  name: expression.replaceAll(/ \(local\.get \$\w\)/g, ''),
  policy: () =>
    wasm(
      `(data (i32.const 1024) "${Buffer.concat(VECTORS).toString('hex').replaceAll(/../g, '\\$&')}")
       (global $hash (mut i64) (i64.const 1))
       (func $mix (param $bits i64)
         (global.set $hash (i64.mul (i64.rotl (i64.xor (global.get $hash) (local.get $bits)) (i64.const 29)) (i64.const 0x9e3779b97f4a7c15))))
       (func $try (param $a v128) (param $b v128) (param $c v128)
         (call $mix (i64x2.extract_lane 0 (local.tee $a ${expression})))
         (call $mix (i64x2.extract_lane 1 (local.get $a))))`,
      `(loop
         (call $try ${vectorAt(1)} ${vectorAt(COUNT)} ${vectorAt(COUNT ** 2)})
         (br_if 0 (i32.lt_u (local.tee $n (i32.add (local.get $n) (i32.const 1))) (i32.const ${COUNT ** 3}))))
       (i32.wrap_i64 (i64.shr_u (global.get $hash) (i64.const 32)))`,
    ),
}));

/** It gets hot, and gives a hash of the bits that `Math` and the operators make, those of NaNs too. */
export const JS_ARITHMETIC = js(`
const NUMBERS = [0, -0, NaN, Infinity, -Infinity, 5e-324, 0.1, -1 / 3, 2.5, 2 ** 31, -3e9, 1e308, 7];
const real = new Float64Array(1), single = new Float32Array(1);
const realBits = new Int32Array(real.buffer), singleBits = new Int32Array(single.buffer);
let hash = 1;
function mix(value) {
  real[0] = single[0] = value;
  hash = Math.imul(hash ^ realBits[0], 31) + Math.imul(realBits[1] ^ singleBits[0], 131) | 0;
}
function combine(a, b) {
  mix(a + b); mix(a - b); mix(a * b); mix(a / b); mix(a % b); mix(a ** b); mix(-(a / b)); mix(a * b + a);
  mix(a | b); mix(a >>> b); mix(Math.min(a, b)); mix(Math.max(a, b)); mix(Math.hypot(a, b)); mix(Math.atan2(a, b));
  mix(Math.sqrt(a - b)); mix(Math.round(a * b)); mix(Math.floor(a / b)); mix(Math.fround(a / b));
  mix(Math.sin(a * b)); mix(Math.exp(a - b)); mix(Math.log(a + b));
}
function think({ tick }) {
  NUMBERS[12] = tick + Math.random();
  for (const a of NUMBERS) for (const b of NUMBERS) combine(a, b);
  return [hash, String(NUMBERS[12] / 3), new Date(tick * 1e10).toString()];
}`);
