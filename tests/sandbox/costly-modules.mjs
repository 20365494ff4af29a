// Wasm policies that are built to be slow to compile. They are written as bytes, since the search for a
// limit makes hundreds of them.

import { loadPolicy } from 'playerthree/policy';
import { ROOMY } from '../support/limits.mjs';

const bytes = (...parts) =>
  Buffer.concat(parts.map((part) => (Buffer.isBuffer(part) ? part : Buffer.from([part].flat()))));
const unsigned = (n) => (n < 128 ? [n] : [(n & 127) | 128, ...unsigned(n >>> 7)]);
const signed = (n) => (n < 64 ? [n] : [(n & 127) | 128, ...signed(n >>> 7)]);
const times = (count, ...parts) =>
  ((one) => Buffer.alloc(count * one.length, one))(bytes(...parts));
const sized = (content) => bytes(unsigned(content.length), content);
const list = (count, item) =>
  bytes(unsigned(count), typeof item === 'function' ? each(count, item) : times(count, item));
const section = (id, ...content) => bytes(id, sized(bytes(...content)));
const text = (name) => [name.length, ...Buffer.from(name)];

const [I32, I64, F32, F64, V128, FUNCREF] = [0x7f, 0x7e, 0x7d, 0x7c, 0x7b, 0x70];
const [BLOCK, LOOP, IF, ELSE, END, ADD, SELECT] = [
  [0x02, 0x40],
  [0x03, 0x40],
  [0x04, 0x40],
  0x05,
  0x0b,
  0x6a,
  0x1b,
];
const [brIf, call, get, set, tee, getGlobal, setGlobal, refFunc] = [
  0x0d, 0x10, 0x20, 0x21, 0x22, 0x23, 0x24, 0xd2,
].map((opcode) => (index) => [opcode, ...unsigned(index)]);
const constant = (n) => [0x41, ...signed(n)];
const misc = (...rest) => [0xfc, ...rest];
const simd = (opcode) => [0xfd, ...unsigned(opcode)];
const brTable = (count, target) =>
  bytes(
    0x0e,
    list(count, (index) => unsigned(target(index))),
    0,
  );
const access =
  (opcode) =>
  (offset = 0) =>
    [].concat(opcode, 0, unsigned(offset));
const [LOAD, STORE] = [
  { [I32]: 0x28, [I64]: 0x29, [F32]: 0x2a, [F64]: 0x2b, [V128]: simd(0) },
  { [I32]: 0x36, [I64]: 0x37, [F32]: 0x38, [F64]: 0x39, [V128]: simd(11) },
].map((opcodes) => (type, offset) => access(opcodes[type])(offset));

function each(count, item) {
  const all = [];
  const add = (part) => (Array.isArray(part) ? part.forEach(add) : all.push(part));
  for (let index = 0; index < count; index++) add(item(index));
  return Buffer.from(all);
}

/** Every costly function takes and gives an i32. Function 0 is `alloc`, of the same type. */
const X = get(0);
const CALL = [...X, ...call(0), ...set(0)];
const CALL_INDIRECT = [...X, ...X, 0x11, 0, 0, ...set(0)];
const [WIDE, MOST_VALID_LOCALS] = [64, 49_999];

/** A policy that returns `[]`, with `copies` of a function that it never calls. */
function policy(
  {
    code = [],
    locals = [0, I32],
    copies = 1,
    globals = 1,
    elements = 1,
    segments = 1,
    exports = 0,
    types = 0,
    memories = 1,
    setsTable,
    isWide,
  },
  think,
) {
  const [wide, first] = [list(WIDE, I32), 3];
  const costly = (index) => first + (index % copies);
  const widths = (index) => [
    0x60,
    10,
    Array.from({ length: 10 }, (_, bit) => ((index >> bit) & 1 ? I64 : F64)),
    0,
  ];
  return bytes(
    [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0],
    section(
      1,
      unsigned(3 + types),
      [0x60, 1, I32, 1, I32],
      [0x60, 2, I32, I32, 1, I64],
      isWide ? bytes(0x60, wide, wide) : [0x60, 0, 0],
      each(types, widths),
    ),
    section(3, unsigned(first + copies), [0, 1, 2], times(copies, 0)),
    section(4, [1, FUNCREF, 1], unsigned(elements), unsigned(Math.max(elements, 65_536))),
    section(5, list(memories, [1, 1, 16])),
    section(6, list(globals, [I32, 1, ...constant(0), END])),
    section(
      7,
      unsigned(3 + exports),
      text('memory'),
      [2, 0],
      text('alloc'),
      [0, 0],
      text(think),
      [0, 1],
      each(exports, (index) => [text(`${index}`), 0, unsigned(costly(index))]),
    ),
    section(
      9,
      unsigned(1 + segments),
      [0, ...constant(0), END],
      list(elements, (index) => unsigned(costly(index))),
      times(segments, [1, 0, 1, 0]),
    ),
    section(12, unsigned(1 + segments)),
    section(
      10,
      unsigned(first + copies),
      sized(bytes(0, setsTable ? [...constant(0), ...refFunc(0), 0x26, 0] : [], constant(16), END)),
      sized(bytes(0, [0x42, 2], END)),
      sized(bytes(0, 0x00, END)),
      times(copies, sized(bytes(1, unsigned(locals[0]), locals[1], code, X, END))),
    ),
    section(
      11,
      unsigned(1 + segments),
      [0, ...constant(0), END],
      text('[]'),
      times(segments, [1, 1, 7]),
    ),
  );
}

/** Locals 1 to `count` are loaded before `code` and stored after it, so that they are live throughout. */
const live = (count, type, ...code) => ({
  locals: [count, type],
  code: bytes(
    each(count, (index) => [X, LOAD(type, 16 * index), set(index + 1)]),
    ...code,
    each(count, (index) => [X, get(index + 1), STORE(type, 16 * index)]),
  ),
});
const repeated =
  (...code) =>
  (n) => ({ code: times(n, ...code) });
/** Each result is the next operand, so that none can be left out. */
const chain =
  (type, ...step) =>
  (n) =>
    live(2, type, get(1), times(n, ...step), set(1));
const wide = (code) => (n) => ({
  isWide: true,
  code: bytes(times(WIDE, X), code(n), times(WIDE - 1, ADD), set(0)),
});
const bump = (local) => [get(local), X, ADD, set(local)];
const THREE = [...X, ...X, ...X];

/** By name, a function of size `n`. The module has as many copies as it may. */
const FUNCTIONS = {
  'unused locals': (n) => ({ locals: [Math.min(n, MOST_VALID_LOCALS), V128] }),
  'live locals': (n) => live(n, I32, CALL),
  'live vectors': (n) => live(n, V128, CALL),
  'live locals across calls': (n) => live(n, I32, times(n, CALL)),
  '200 live locals across calls': (n) => live(200, F64, times(n, CALL)),
  'live locals across blocks': (n) => live(n, I32, times(n, BLOCK, END)),
  'live locals across branches': (n) => live(n, I32, times(n, X, IF, CALL, END)),
  'locals changed in branches': (n) =>
    live(
      n,
      I32,
      each(n, (index) => [get(index + 1), IF, bump(index + 1), END]),
    ),
  'locals changed before exits': (n) =>
    live(
      n,
      I32,
      BLOCK,
      each(n, (index) => [bump(index + 1), get(index + 1), brIf(0)]),
      END,
    ),
  'live locals across loops': (n) => live(n, I32, times(n, LOOP, X, brIf(0), END)),
  'locals changed in nested loops': (n) =>
    live(
      n,
      I32,
      times(n, LOOP),
      each(n, (index) => bump(index + 1)),
      times(n, X, brIf(0), END),
    ),
  'locals changed in a switch': (n) =>
    live(
      n,
      I32,
      LOOP,
      times(n, BLOCK),
      X,
      brTable(n, (index) => index),
      each(n, (index) => [END, bump(index + 1), get(index + 1), brIf(n - index - 1)]),
      END,
    ),
  'live operands': (n) => ({ code: bytes(times(n, X, call(0)), times(n - 1, ADD), set(0)) }),
  'nested blocks': (n) => ({ code: bytes(times(n, BLOCK), times(n, CALL, X, brIf(0), END)) }),
  'nested ifs': (n) => ({
    code: bytes(times(n, X, LOAD(I32), tee(0), IF), times(n, ELSE, CALL, END)),
  }),
  'nested loops': (n) => ({
    code: bytes(times(n, LOOP), times(n, X, LOAD(I32), tee(0), brIf(0), END)),
  }),
  loops: repeated(LOOP, X, LOAD(I32), tee(0), brIf(0), END),
  'empty loops': repeated(LOOP, END),
  'empty blocks': repeated(BLOCK, END),
  ifs: repeated(X, IF, X, LOAD(I32), set(0), END),
  'exits from one block': (n) => ({
    code: bytes(BLOCK, times(n, X, LOAD(I32), tee(0), brIf(0)), END),
  }),
  'early returns': (n) => ({ code: bytes(X, times(n, X, brIf(0)), set(0)) }),
  'a branch table': (n) => ({
    code: bytes(
      times(100, BLOCK),
      X,
      brTable(n, (index) => index % 100),
      times(100, END, CALL),
    ),
  }),
  'branch tables': repeated(
    BLOCK,
    BLOCK,
    X,
    brTable(8, (index) => index % 2),
    END,
    CALL,
    END,
  ),
  calls: chain(I32, call(0)),
  'indirect calls': repeated(CALL_INDIRECT),
  'tail calls': repeated(X, IF, X, [0x12, 0], END),
  'wide calls': wide((n) => times(n, call(2))),
  'wide loops': wide((n) => times(n, [0x03, 2], X, brIf(0), END)),
  additions: chain(I32, get(2), ADD),
  'additions of constants': chain(I32, constant(3), ADD, constant(5), 0x6c),
  'shifts and masks': chain(I32, constant(3), 0x74, get(2), 0x73, constant(5), 0x76, get(2), 0x72),
  'bit counts': chain(I32, 0x67),
  divisions: chain(I32, get(2), 0x6d),
  'divisions by a constant': chain(I32, constant(7), 0x6f),
  selects: chain(I32, get(2), get(1), SELECT, tee(1), get(2), 0x48),
  loads: chain(I32, LOAD(I32)),
  stores: (n) => ({ code: each(n, (index) => [X, X, STORE(I32, index % 128)]) }),
  'float additions': chain(F64, get(2), 0xa0),
  'float roots': chain(F64, 0x9f),
  'float minima': chain(F32, get(2), 0x96),
  'float conversions': chain(F64, 0xb1, 0xba),
  'saturating conversions': chain(F64, misc(7), 0xba),
  'SIMD additions': chain(V128, get(2), simd(228)),
  'SIMD minima': chain(V128, get(2), simd(232)),
  'SIMD conversions': chain(V128, simd(249), simd(251)),
  'SIMD bit counts': chain(V128, simd(98)),
  'SIMD shifts': chain(V128, X, simd(108)),
  'relaxed SIMD': chain(V128, get(2), get(2), simd(0x113), get(2), get(2), simd(0x105)),
  'memory fills': repeated(THREE, misc(11, 0)),
  'short memory copies': repeated(X, X, constant(63), misc(10, 0, 0)),
  'memory copies of a constant length': repeated(X, X, constant(1000), misc(10, 0, 0)),
  'memory fills of a constant length': repeated(X, X, constant(127), misc(11, 0)),
  'memory copies': (n) => ({
    memories: 4,
    code: each(n, (index) => [THREE, misc(10, index % 4, (index >> 2) % 4)]),
  }),
  'memory inits': repeated(THREE, misc(8, 1, 0)),
  'memory growth': chain(I32, [0x40, 0]),
  'table reads and writes': repeated(X, X, [0x25, 0, 0x26, 0]),
  'table writes': repeated(X, refFunc(0), [0x26, 0]),
  'table copies': repeated(THREE, misc(14, 0, 0)),
  'table inits': repeated(THREE, misc(12, 1, 0)),
  'table growth': repeated([0xd0, FUNCREF], X, misc(15, 0), set(0)),
  drops: (n) => ({
    segments: 999,
    code: each(n, (index) => [
      misc(9, unsigned(1 + (index % 999))),
      misc(13, unsigned(1 + (index % 999))),
    ]),
  }),
  'mutable globals': (n) => ({
    globals: 13_000,
    code: each(n, (index) => [getGlobal(index % 13_000), setGlobal((7 * index + 1) % 13_000)]),
  }),
  'a mix': (n) =>
    live(
      30,
      F64,
      times(
        n,
        LOOP,
        CALL_INDIRECT,
        X,
        IF,
        get(1),
        get(2),
        0xa2,
        set(1),
        THREE,
        misc(11, 0),
        END,
        CALL,
        X,
        brIf(0),
        END,
      ),
    ),
};

/** By name, a module with `copies` small functions. */
const MODULES = {
  'empty functions': () => ({}),
  'functions that call': () => ({ code: CALL }),
  'functions with a loop': () => ({ code: bytes(LOOP, X, brIf(0), END) }),
  'functions in a table that changes': (copies) => ({
    elements: Math.min(copies, 14_000),
    setsTable: true,
  }),
  'elements of one function': (copies) => ({ elements: copies, copies: 1, setsTable: true }),
  'full sections': (copies) => ({
    elements: Math.min(copies, 14_000),
    setsTable: true,
    globals: 13_000,
    segments: 999,
    exports: 997,
    types: 997,
    memories: 4,
  }),
};

/** The limits are checked before the exports, so a module without `think` is judged and never compiled. */
export async function isAdmitted(parts, fuel) {
  const { error } = await loadPolicy('wasm', policy(parts, 'thunk'), ROOMY, { fuel });
  if (error.code === 'missing_export') return true;
  if (error.code === 'too_large' || error.message.startsWith('too costly')) return false;
  throw new Error(`${error.code}: ${error.message}`);
}

/** The largest count that `holds`, to within 2%. */
async function largest(holds) {
  let [low, high] = [1, 4];
  while (await holds(high)) [low, high] = [high, 4 * high];
  while (high > low + 1 && high > 1.02 * low) {
    const middle = (low + high) >> 1;
    if (await holds(middle)) low = middle;
    else high = middle;
  }
  return low;
}

export const build = (parts) => policy(parts, 'think');

/** A sample near the size limit, from the slope of two small ones. Later indices take more bytes, so it may shrink. */
export function filled(sample) {
  const [limit, length] = [ROOMY.maxArtifactBytes, (n) => build(sample(n)).length];
  const [small, large] = [length(1000), length(3000)];
  for (let n = 1000 + Math.min(limit, (2000 * (limit - small)) / (large - small)); ;) {
    const parts = sample(Math.floor(n));
    const share = build(parts).length / limit;
    if (share <= 1) return parts;
    n *= 0.97 / share;
  }
}

/** `sample(n)` gives parts for `build`. `grown(holds)` gives the largest that `holds`: the function first, then its copies. */
export const shapes = [
  ...Object.entries(FUNCTIONS).map(([name, sample]) => ({
    name,
    sample,
    async grown(holds) {
      const size = await largest((n) => n <= 1 << 20 && holds(sample(n)));
      const parts = sample(size);
      return { ...parts, size, copies: await largest((copies) => holds({ ...parts, copies })) };
    },
  })),
  ...Object.entries(MODULES).map(([name, parts]) => {
    const sample = (copies) => ({ copies, ...parts(copies) });
    return {
      name,
      sample,
      grown: async (holds) =>
        sample(await largest((copies) => copies <= 1 << 20 && holds(sample(copies)))),
    };
  }),
];
