// Makes a million calls and 20,000 loads of distinct artifacts, and checks that what the process holds levels off.
// The command line's argument picks `C` or `Node`.

import assert from 'node:assert/strict';
import { setImmediate } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { configure, loadPolicy } from 'playerthree/policy';
import { isPicked, printHead, printRow, rounded } from '../bench/timing/table.mjs';
import { ROOMY } from '../support/limits.mjs';
import { assemble, startC } from '../support/programs.mjs';
import { usageOf } from '../support/usage.mjs';

const [CALLS, ROUNDS, STAGES] = [1_000_000, 20_000, 10];
const [FUEL, MEMORY_CAP] = [200_000_000, 512 << 20];
/** What the last stages may hold beyond those after the warm-up. 4 MB is 400 bytes a round, or 8 a call. */
const SLACK = { megabytes: 4, mappings: 16, threads: 0, descriptors: 0 };

/** Each round writes its number over this. */
const MARK = '########';
const js = (think, top = '') => ({
  runtime: 'js',
  code: Buffer.from(`const mark = '${MARK}'; ${top}\nfunction think(obs) { ${think} }`),
});
const wasm = (think, { first = '', last = '', pages = '1 16', name = 'think' } = {}) => ({
  runtime: 'wasm',
  code: assemble(`(module ${first} (memory (export "memory") ${pages}) (data (i32.const 0) "[]${MARK}") (global (mut i32) (i32.const 0))
    (func (export "alloc") (param i32) (result i32) (i32.const 64))
    (func $think (export "${name}") (param i32 i32) (result i64) ${think} (i64.const 2)) ${last})`),
});
const limited = (policy, limits) => ({ ...policy, limits });
const hurried = (policy) => ({ ...limited(policy, { msPerCall: 2 }), fuelBudget: 1_000_000 });

const KEPT = [
  js(
    'recent[obs.tick % 64] = { obs, text: `${mark}${obs.unit}` }; log(obs.unit); return [{ kind: "hold", unit: obs.unit }];',
    'const recent = [];',
  ),
  wasm('(global.set 0 (i32.add (global.get 0) (i32.const 1)))'),
];
const FAIL_TO_LOAD = [
  ['runtime_not_allowed', limited(js(''), { runtimes: ['wasm'] })],
  ['too_large', limited(js(' '.repeat(2000)), { maxArtifactBytes: 1024 })],
  ['compile', js('(')],
  ['bad_module', wasm('i32.add')],
  ['imports_not_allowed', wasm('', { first: '(import "env" "now" (func))' })],
  ['missing_export', wasm('', { name: 'ponder' })],
  ['missing_export', { runtime: 'js', code: Buffer.from(`'${MARK}'`) }],
  ['memory_limit', wasm('', { pages: '1' })],
  ['threw', js('', 'throw new Error(mark);')],
  ['threw', wasm('', { last: '(func $start unreachable) (start $start)' })],
  ['timeout', hurried(js('', 'for (;;);'))],
  ['host_error', limited(js(''), { memoryBytes: 2 * MEMORY_CAP })],
];
const END_IN_A_CALL = [
  ['ok', js('return [mark];')],
  [
    'ok',
    wasm(
      '(drop (memory.grow (i32.const 3))) (memory.fill (i32.const 64) (i32.const 1) (i32.const 200000))',
    ),
  ],
  ['threw', js('throw new Error(mark);')],
  ['threw', js('return [think(obs)];')],
  ['threw', wasm('(drop (i32.load (i32.const -8)))')],
  ['threw', wasm('(drop (call $think (local.get 0) (local.get 1)))')],
  ['timeout', hurried(js('for (;;);'))],
  ['timeout', hurried(wasm('(loop (br 0))'))],
  [
    'memory_limit',
    limited(js('for (const all = []; ; ) all.push(new ArrayBuffer(100_000));'), {
      memoryBytes: 1 << 20,
    }),
  ],
  ['bad_output', js('return mark;')],
  ['bad_output', wasm('(return (i64.const -1))')],
];
const ENDINGS = [
  ...FAIL_TO_LOAD.map(([code, policy]) => ({ policy, codes: [code] })),
  ...END_IN_A_CALL.map(([code, policy]) => ({ policy, codes: ['ok', code, code] })),
];

function variant({ runtime, code, limits, fuelBudget = FUEL }, number, hasFuel) {
  const marked = Buffer.from(code);
  marked.write(String(number).padStart(MARK.length, '0'), code.indexOf(MARK));
  return {
    runtime,
    code: marked,
    limits: { ...ROOMY, ...limits },
    fuel: hasFuel ? fuelBudget : undefined,
  };
}

/**
 * `keep` loads a policy for the whole run, and `call` shares calls among those. `round` loads one, snapshots it,
 * calls it, restores it, calls it again and frees it, and gives the codes of the load and the calls.
 */
function inNode() {
  setFlagsFromString('--expose-gc');
  // V8 would double its young generation now and then, by up to 16 MB and 64 mappings.
  setFlagsFromString('--semi-space-growth-factor=1');
  configure({ memoryCapBytes: MEMORY_CAP });
  const [kept, collect] = [[], runInNewContext('gc')];
  const load = ({ runtime, code, limits, fuel }) => loadPolicy(runtime, code, limits, { fuel });
  const codeOf = ({ error }) => error?.code ?? 'ok';
  return {
    keep: async (policy) => kept.push((await load(policy)).instance),
    async call(calls) {
      // Five is coprime with the number of policies, so each is called both ways.
      const call = (tick) =>
        kept[tick % kept.length][tick % 5 === 0 ? 'call' : 'callSync']({ tick, unit: `e_${tick}` });
      for (const result of await Promise.all(
        Array.from({ length: calls }, (_, tick) => call(tick)),
      ))
        assert.equal(result.error, undefined);
    },
    async round(policy) {
      const { instance, error } = await load(policy);
      if (error) return [error.code];
      const [saved, first] = [instance.snapshot(), await instance.call(1)];
      assert.throws(() => instance.restore(saved.subarray(0, -1)), { code: 'invalid' });
      instance.restore(saved);
      const second = instance.callSync(1);
      instance.dispose();
      return ['ok', codeOf(first), codeOf(second)];
    },
    async usage() {
      collect();
      await setImmediate();
      collect();
      return usageOf(process.pid);
    },
    stop: () => kept.forEach((instance) => instance.dispose()),
  };
}

async function inC() {
  const c = startC('soak');
  const inHex = ({ code, ...rest }) => ({ ...rest, hex: code.toString('hex') });
  await c.ask({ memoryCap: MEMORY_CAP });
  return {
    keep: (policy) => c.ask({ keep: inHex(policy) }),
    call: (calls) => c.ask({ calls }),
    round: async (policy) => (await c.ask({ round: inHex(policy) })).codes,
    usage: () => usageOf(c.process.pid),
    stop: c.stop,
  };
}

async function soak({ name, start }) {
  const [route, stages] = [await start(), []];
  for (const policy of KEPT)
    for (const hasFuel of [false, true]) await route.keep(variant(policy, 0, hasFuel));
  printHead(`Soak, ${name}`, [
    'Rounds',
    'Calls',
    'CPU s',
    'Resident MB',
    'Mappings',
    'Threads',
    'Descriptors',
  ]);
  for (let round = 1; round <= ROUNDS; round++) {
    const { policy, codes } = ENDINGS[round % ENDINGS.length];
    const found = await route.round(
      variant(policy, round, Math.floor(round / ENDINGS.length) % 2 === 1),
    );
    assert.deepEqual(found, codes, `round ${round}: ${found} in place of ${codes}`);
    if (round % 20 === 0) await route.call((20 * CALLS) / ROUNDS);
    if (round % (ROUNDS / STAGES) > 0) continue;
    const usage = await route.usage();
    stages.push(usage);
    printRow(
      [
        round,
        (round * CALLS) / ROUNDS,
        usage.cpuMs / 1000,
        ...Object.keys(SLACK).map((what) => usage[what]),
      ].map(rounded),
    );
  }
  route.stop();
  // The allocators' caches come and go, but a leak raises even the lowest of the last stages.
  for (const [what, slack] of Object.entries(SLACK)) {
    const held = stages.map((usage) => usage[what]);
    const [early, late] = [Math.max(...held.slice(1, 3)), Math.min(...held.slice(-3))];
    assert.ok(late <= early + slack, `${name}: ${what} grew from ${early} to ${late}`);
  }
}

for (const route of [
  { name: 'C', start: inC },
  { name: 'Node', start: inNode },
].filter(isPicked))
  await soak(route);
