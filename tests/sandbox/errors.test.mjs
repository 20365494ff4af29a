// What an author is told of a failure, and what `log` shows.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { intentsOf, modules, run, runAll } from '../support/building.mjs';
import { js, wasm } from '../support/sandbox.mjs';

/** The fault is on the line that ends in `//`. */
const MISTAKES = [
  ['const { x } = //\n  obs.absent;', /cannot destructure undefined/],
  ['const [x] = obs.absent; //', /undefined/],
  ['const { a: { b } } = { a: null }; //', /cannot destructure null/],
  ['let x;\n({ x } = obs.absent); //', /cannot destructure undefined/],
  ['for (const { x } of [undefined]) //\n  log(x);', /cannot destructure undefined/],
  ['const near = (\n  { x }, //\n) => x;\nnear();', /cannot destructure undefined/],
  ['for (const unit of obs.absent) //\n  log(unit);', /undefined/],
  ['[...obs.tick]; //', /not iterable/],
  ['obs\n  .units\n  .absent\n  .x; //', /'x' of undefined/],
  ['obs.units[5].x = 1; //', /'x' of undefined/],
  ['const sum = 1 +\n  missing; //', /missing is not defined/],
  ['const early = late; //\nconst late = 1;', /late is not initialized/],
  ['const fixed = 1;\nfixed = 2; //', /read-only/],
  [
    'obs.units\n  .map((unit) => unit)\n  .sortBy( //\n    obs.tick,\n  );',
    /: sortBy is not a function/,
  ],
  ['const { act } = obs;\nact(1, 2, 3, 4); //', /: act is not a function/],
  ['const act = 1;\n(() => act())(); //', /: act is not a function/],
  ['obs(); //', /: obs is not a function/],
  ['JSON(); //', /: JSON is not a function/],
  ['Math.maximum(...obs.units); //', /: maximum is not a function/],
  ['obs.units.map((unit) => unit)(); //', /: not a function/],
  ['new Array(-1); //', /invalid array length/],
  ['throw { reason: 1 }; //', /^Uncaught \{"reason":1\}/],
];
for (const [body, message] of MISTAKES)
  test(`a mistake names its own line: ${body}`, async () => {
    const code = `function think(obs) {\n  log('é');\n${body}\n  return [];\n}`;
    const line = code.split('\n').findIndex((text) => text.endsWith('//')) + 1;
    for (const [artifact, file] of [
      [js(code), 'policy.js'],
      [modules({ 'bot.ts': `export ${code}` }), 'bot.ts'],
    ]) {
      const { error } = await run(artifact, { tick: 3, units: [1] });
      assert.match(error.message, message);
      assert.match(error.message, new RegExp(`\\(${file}:${line}:\\d+\\)$`));
    }
  });

const DEEP = {
  'main.ts': `import { nearest } from './lib/map';\nexport function think(obs: any) {\n  log('é before');\n  return obs.units.map(nearest);\n}`,
  'lib/map.ts': `export function nearest(unit: any) {\n  let steps = 0;\n  while (unit.spins) {\n    steps++;\n  }\n  return ['é€😀', unit.goal.x];\n}`,
};

test("a stack is in the author's files, with columns as an editor counts them", async () => {
  const { error } = await run(modules(DEEP), { units: [{}] });
  assert.deepEqual(error.stack, ['nearest (lib/map.ts:6:29)', 'map', 'think (main.ts:4:20)']);
});

test('a classic script has such columns too, with or without a supplied global', async () => {
  for (const name of ['Math', 'console']) {
    const { error } = await run(js(`${name};\nconst text = 'éé😀', think = () => absent;`));
    assert.match(error.message, /\(policy\.js:2:36\)$/);
  }
});

for (const options of [{ limits: { msPerCall: 20 } }, { fuel: 1e6 }])
  test(`a time-out says where it was, and keeps its logs: ${JSON.stringify(options)}`, async () => {
    const { error, logs } = await run(modules(DEEP), { units: [{ spins: true }] }, options);
    assert.deepEqual([error.code, logs], ['timeout', ['é before']]);
    assert.match(error.stack.join(), /^nearest \(lib\/map\.ts:[34]:\d+\),think \(main\.ts:4:20\)$/);
  });

for (const loop of [
  'while (n) { if (n < 0) n++; }',
  'while (n) { if (n > 0) continue; n++; }',
  'do { if (n < 0) n++; } while (n > 0);',
  'for (let i = 0; n; i = 1) if (i < 0) break;',
])
  test(`a time-out names the line of a loop that calls nothing: ${loop}`, async () => {
    const code = `function think() {\n  let n = Math.abs(1);\n  ${loop}\n  return [];\n}`;
    const { error } = await run(js(code), {}, { fuel: 1e6 });
    assert.match(error.stack[0], /^think \(policy\.js:3:/);
  });

test('running out of memory, in wasm and while loading says where too', async () => {
  const hoarder = js(
    'const all = [];\nfunction hoard() {\n  for (;;) all.push(new ArrayBuffer(1e5));\n}\nconst think = () => [hoard()];',
  );
  assert.match((await run(hoarder)).error.message, /^the heap is exhausted \(policy\.js:3:\d+\)$/);
  const spinner = wasm('(func $search (loop (br 0)))', '(call $search) (i32.const 0)');
  assert.equal((await run(spinner, 0, { limits: { msPerCall: 20 } })).error.stack[0], 'search');
  const { error } = await run(js('function init(data) {\n  data.map;\n}\nconst think = () => [];'));
  assert.deepEqual(error.stack, ['init (policy.js:2:8)']);
});

test('a search that waits for the clock is told that it stands still', async () => {
  const { error } = await run(
    js('function think() { while (Date.now() < 10); }'),
    {},
    { fuel: 1e7 },
  );
  assert.match(error.message, /Date\.now\(\) is always 0/);
});

test('an unhandled rejection is shown once, from init too, and a handled one is not', async () => {
  const code = `async function plan(obs) {\n  obs.goal.x;\n}
    function init() { plan(null); }
    function think(obs) { const planned = plan({}); if (obs.catches) planned.catch(() => {}); return [1]; }`;
  const calls = await runAll(js(code), [{ catches: true }, { catches: true }, {}]);
  assert.deepEqual(
    calls.map(({ intents, logs }) => [intents, logs]),
    [
      [
        [1],
        ["Unhandled rejection: TypeError: cannot read property 'goal' of null (policy.js:2:7)"],
      ],
      [[1], []],
      [
        [1],
        ["Unhandled rejection: TypeError: cannot read property 'x' of undefined (policy.js:2:12)"],
      ],
    ],
  );
});

test('log shows what JSON would lose', async () => {
  const main = `export function think() {
    const loop: any = { n: 1n }; loop.self = loop;
    log(new RangeError('far'), { cause: new Error('é') });
    log(new Map([['a', new Set([1, 'b'])]]), new Set());
    log(NaN, -Infinity, { best: Infinity, gone: undefined }, [NaN], loop);
    log({ text: 'a"b', list: [1.5, null, true], when: new Date(0) });
    return [];
  }`;
  assert.deepEqual((await run(modules({ 'main.ts': main }))).logs, [
    'RangeError: far (main.ts:3:9) {"cause":Error: é (main.ts:3:41)}',
    'Map {"a" => Set {1, "b"}} Set {}',
    'NaN -Infinity {"best":Infinity} [NaN] {"n":1,"self":[Circular]}',
    '{"text":"a\\"b","list":[1.5,null,true],"when":"1970-01-01T00:00:00.000Z"}',
  ]);
});

const FILLS = {
  'plain calls': '1 + fill(x + 1, y) + fill(x, y + 1) + fill(x - 1, y) + fill(x, y - 1)',
  forEach:
    '{ let sum = 1; steps.forEach(([dx, dy]) => { sum += fill(x + dx, y + dy); }); return sum; }',
  reduce: 'steps.reduce((sum, [dx, dy]) => sum + fill(x + dx, y + dy), 1)',
  'flatMap and a spread':
    'steps.flatMap(([dx, dy]) => [fill(...[x + dx, y + dy])]).reduce((a, b) => a + b, 1)',
  'Array.from':
    'Array.from(steps, ([dx, dy]) => fill.call(null, x + dx, y + dy)).reduce((a, b) => a + b, 1)',
  'a Set':
    '{ let sum = 1; new Set(steps).forEach(([dx, dy]) => { sum += fill(x + dx, y + dy); }); return sum; }',
  'a generator':
    '{ let sum = 1; for (const part of (function* () { for (const [dx, dy] of steps) yield fill(x + dx, y + dy); })()) sum += part; return sum; }',
};
for (const [name, body] of Object.entries(FILLS))
  test(`a flood fill of 40 by 40 can recurse through ${name}`, async () => {
    const code = `const seen = new Set(), steps = [[1, 0], [0, 1], [-1, 0], [0, -1]];
      const enter = (x, y) => x >= 0 && y >= 0 && x < 40 && y < 40 && !seen.has(y * 40 + x) && seen.add(y * 40 + x);
      function fill(x, y) { if (!enter(x, y)) return 0; ${body.startsWith('{') ? body : `return ${body};`} }
      const think = () => [fill(0, 0)];`;
    assert.deepEqual(await intentsOf(js(code)), [1600]);
  });
