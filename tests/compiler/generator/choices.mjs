// The seeded choices of one program, and the values that it draws from.

import { random } from '../../support/random.mjs';

/** Types change only from this call on, so that there is specialised code to invalidate. */
export const FIRST_UNSTABLE_CALL = 3;
export const CALLS = 10;

export const TYPED_ARRAYS =
  'Int8 Uint8 Uint8Clamped Int16 Uint16 Int32 Uint32 Float16 Float32 Float64'
    .split(' ')
    .map((name) => `${name}Array`);

const ODD_NUMBERS =
  `0 -0 -1 NaN Infinity -Infinity 0.5 -1.5 2.5 255.5 0.49999999999999994 1e21 5e-324 32 65536
  1073741824 2147483647 2147483640 -2147483648 2147483648 4294967295 4294967296 9007199254740992`.split(
    /\s+/,
  );
const ODD_OTHERS = [
  ...`'' '7' 'x' '1.5' '\\u20ac' 3n -1n 2n**64n null undefined true false [] [4] Object(2) Symbol.iterator`.split(
    ' ',
  ),
  '{ valueOf() { return note(3); } }',
  '{ valueOf() { step(); poke(0.25); return -0; } }',
  '{ valueOf() { caught(new Error("in valueOf")); return 2; } }',
  '{ valueOf() { throw new RangeError("no value"); } }',
  '{ toString() { return note("y"); } }',
  '{ [Symbol.toPrimitive]: (hint) => note(hint).length }',
];
/** None is large, since an array with such an index would take minutes to walk. */
const ODD_KEYS = `-1 -0 1.5 NaN 8 9 20 '1' '01' 'x' 'y' 'missing' null undefined true 1n`.split(
  ' ',
);

export function choices(seed) {
  const { below, pick } = random(seed);
  let names = 0;
  return {
    below,
    pick,
    oneIn: (count) => below(count) === 0,
    /** Calls one of the functions. */
    any: (...makers) => pick(makers)(),
    /** Picks one of the words. */
    word: (words) => pick(words.split(' ')),
    times: (least, most, make) =>
      Array.from({ length: least + below(most - least + 1) }, (_, index) => make(index)),
    name: (stem) => `${stem}${names++}`,
    unstableCall: () => FIRST_UNSTABLE_CALL + below(CALLS - FIRST_UNSTABLE_CALL),
    oddValue: () => `(${pick(below(2) ? ODD_NUMBERS : ODD_OTHERS)})`,
    oddKey: () => `(${pick(ODD_KEYS)})`,
  };
}
