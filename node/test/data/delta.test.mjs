import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { diff, patch } from 'playerthree/delta';
import { generator } from '../../../tests/support/generate.mjs';

const asJson = (value) => JSON.parse(JSON.stringify(value));

/** The delta crosses a transport, and the old value must come out unchanged. */
function assertRoundTrip(prev, next) {
  const [before, delta] = [JSON.stringify(prev), diff(prev, next)];
  assert.deepEqual(
    patch(prev, delta && asJson(delta)),
    next,
    `${before} to ${JSON.stringify(next)}`,
  );
  assert.equal(JSON.stringify(prev), before);
}

test('each form of delta has the stated shape', () => {
  for (const [prev, next, delta] of [
    [{ a: [1], b: 2 }, { b: 2, a: [1] }, undefined],
    [1, null, { s: null }],
    [{}, [], { s: [] }],
    [
      { a: 1, b: { c: 1 }, d: 1, e: 1 },
      { a: 2, b: { c: null }, e: 1, f: [] },
      { v: { a: 2 }, o: { b: { v: { c: null } }, f: { s: [] } }, d: ['d'] },
    ],
    [[1, 2, { a: 1 }, 4], [1, 3, { a: 2 }], { n: 3, x: [1, 3], p: { 2: { v: { a: 2 } } } }],
    [[1], [], { n: 0 }],
    [
      [{ id: 'a', x: 1 }, { id: 'b' }],
      [{ id: 'a', x: 2 }, { id: 'b' }],
      { k: 1, u: { a: { v: { x: 2 } } } },
    ],
    [[{ id: 1 }, { id: 2 }], [{ id: 2 }, { id: 1 }], { k: 1, i: [2, 1] }],
    [
      [{ id: 1 }, { id: 2 }],
      [{ id: 3 }, { id: 1 }],
      { k: 1, i: [3, 1], u: { 3: { s: { id: 3 } } } },
    ],
    [[{ id: 1 }, { id: 2 }], [{ id: 1 }, { id: 1 }], { n: 2, p: { 1: { v: { id: 1 } } } }],
  ]) {
    assert.deepEqual(diff(prev, next), delta);
    assertRoundTrip(prev, next);
  }
});

test('patch undoes diff for unrelated values', () => {
  const { value } = generator(1);
  const next = () => asJson(JSON.parse(value().text));
  for (let round = 0; round < 1500; round++) assertRoundTrip(next(), next());
});

test('patch undoes diff along chains of small edits', () => {
  const KEYS = ['a', '__proto__', 'constructor', 'length', 's', 'k', 'n', 'v', '0', '', '\ud83d'];
  const IDS = [
    'a',
    '__proto__',
    'toString',
    '',
    1,
    '1',
    0,
    -1.5,
    1e21,
    1e-7,
    '1e+21',
    '\ud83d',
    '\ufffd',
    null,
    true,
  ];
  let state = 5;
  const below = (limit) => (state = (state * 48_271) % 2_147_483_647) % limit;
  const pick = (choices) => choices[below(choices.length)];
  const several = (make) => Array.from({ length: below(5) }, make);
  const fresh = (depth) => {
    const child = () => fresh(depth - 1);
    const containers = [
      () => several(child),
      () => Object.fromEntries(several(() => [pick(KEYS), child()])),
      () => several(() => ({ id: pick(IDS), a: child() })),
    ];
    return depth > 0 ? pick(containers)() : pick(IDS);
  };
  const edit = (value) => {
    if (below(12) === 0) return fresh(below(3));
    if (value === null || typeof value !== 'object') return value;
    const kept = Object.entries(value)
      .filter(() => below(10) > 0)
      .map(([key, item]) => [key, edit(item)]);
    if (below(3) === 0) kept.splice(below(kept.length + 1), 0, [pick(KEYS), { id: pick(IDS) }]);
    if (below(4) === 0) kept.reverse();
    return Array.isArray(value) ? kept.map(([, item]) => item) : Object.fromEntries(kept);
  };
  for (let chain = 0; chain < 300; chain++) {
    let value = fresh(3);
    for (let round = 0; round < 10; round++) assertRoundTrip(value, (value = edit(value)));
  }
  assert.deepEqual(Object.keys(Object.prototype), []);
});

test('patch shares the parts that did not change', () => {
  const prev = { still: { a: 1 }, units: [{ id: 1 }, { id: 2 }] };
  const next = patch(prev, diff(prev, { still: { a: 1 }, units: [{ id: 2 }] }));
  assert.equal(next.still, prev.still);
  assert.equal(next.units[0], prev.units[1]);
});

test('wide and deep values make the trip', () => {
  const numbers = Array.from({ length: 20_000 }, (_, index) => index);
  const nested = (leaf) => numbers.slice(0, 60).reduce((inner) => ({ inner }), leaf);
  assertRoundTrip(
    numbers.map((id) => ({ id })),
    numbers.map((id) => ({ id: 20_000 - id })),
  );
  assertRoundTrip(
    Object.fromEntries(numbers.map((id) => [`k${id}`, id])),
    Object.fromEntries(numbers.map((id) => [`k${20_000 - id}`, id])),
  );
  assertRoundTrip(nested(1), nested(2));
});

test('patch.js imports nothing', async () => {
  const source = readFileSync(
    new URL('module/protocol/patch.js', import.meta.resolve('playerthree/delta')),
    'utf8',
  );
  assert.doesNotMatch(source.replaceAll(/\/\/.*/g, ''), /\b(import|require|process|Buffer)\b/);
  const alone = await import(`data:text/javascript,${encodeURIComponent(source)}`);
  assert.deepEqual(alone.patch({ a: 1 }, { v: { b: 2 } }), { a: 1, b: 2 });
});
