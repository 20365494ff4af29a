// One tier may hold as a double a whole number that the other holds as an int. That must not change what is allocated,
// or `memory_limit` would come at another point.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { compare } from './comparison.mjs';
import { run } from './engine.mjs';

const OPERATIONS = [
  "'unit' + two",
  "two + 'unit'",
  '`${one},${two}`',
  'String(two)',
  'two.toString()',
  'parseInt(two)',
  'BigInt(two)',
  'String.fromCharCode(two)',
  'String.fromCodePoint(two)',
  'JSON.stringify({ one, list: [two] })',
  "[one, two].join(',')",
  "['a', 'b'].join(two)",
  'Array(two)',
  'Array.from({ length: two }, () => one)',
  '[4, 5, 6].slice(one, two)',
  '[4, 5, 6].splice(one, two)',
  '[4, 5][two] = one',
  '({ [two]: one })',
  '({})[two] = one',
  'two in { 2: one }',
  'Object.hasOwn({ 2: one }, two)',
  'new Map([[one, two]]).get(one)',
];

// Both variants have the same length and constants, so that only the numbers' form differs.
const sourceOf = (operation, form) => `
  const forms = [[1, 2], [0.5 + 0.5, 1.5 + 0.5]];
  const [one, two] = forms[${form}];
  const kept = [];
  function think() { kept.push(${operation}); return []; }`;

for (const operation of OPERATIONS) {
  test(`${operation} allocates alike for ints and whole doubles`, async () => {
    // Only after a collection does a block that is freed at once show, and only without one does their order.
    for (const collects of [false, true]) {
      const withInts = await run(sourceOf(operation, 0), { calls: 3, collects });
      const withDoubles = await run(sourceOf(operation, 1), { calls: 3, collects });
      assert.equal(withInts.steps.at(-1).status, 'ok');
      assert.deepEqual(compare(withInts, withDoubles), { heapDifference: undefined });
    }
  });
}
