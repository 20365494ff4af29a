// Measures the sandbox's limits: how late a policy is stopped, what snapshots and the modes cost, and the slowest compiles.

import assert from 'node:assert/strict';
import { loadPolicy } from 'playerthree/policy';
import { build, isAdmitted, shapes } from '../sandbox/costly-modules.mjs';
import { ROOMY } from '../support/limits.mjs';
import { inRepo, startC, startProgram } from '../support/programs.mjs';
import { js, snapshotSamples, wasm } from '../support/sandbox.mjs';
import { usageOf } from '../support/usage.mjs';
import { peerFor } from './peers/quickjs.mjs';
import { isPicked, printHead, printRow, quantile, rounded } from './timing/table.mjs';
import { workloadNamed } from './workloads/index.mjs';

const [MIB, GIB, PAGE_BYTES] = [1 << 20, 1 << 30, 65_536];
const MS_PER_CALL = 20;
const SPINS = 15;
const [ROUNDS, CALLS_PER_ROUND] = [7, 32];
const FUEL = 1e9;

const size = (bytes) => (bytes < GIB ? `${bytes / MIB} MiB` : `${bytes / GIB} GiB`);
const median = (samples) => quantile(samples, 0.5);

async function table(title, columns, rows, measure) {
  const picked = rows.filter(isPicked);
  if (picked.length > 0) printHead(title, columns);
  for (const row of picked) printRow([row.name, ...(await measure(row))]);
}

const spinsInJs = (setUp, step) => js(`${setUp}; function think() { for (;;) ${step}; }`);
const spinsInWasm = (step, bytes = 16 * MIB) =>
  wasm('', `(loop ${step} (br 0)) unreachable`, `${bytes / PAGE_BYTES} ${bytes / PAGE_BYTES}`);
const bulk = (memoryBytes) =>
  Object.entries({
    'JS typed-array fill': spinsInJs(
      'let all',
      `(all ??= new Uint8Array(${0.75 * memoryBytes})).fill(1)`,
    ),
    'JS repeat': spinsInJs('', `'x'.repeat(${0.75 * memoryBytes})`),
    'wasm memory.fill': spinsInWasm(
      `(memory.fill (i32.const 0) (i32.const 1) (i32.const ${memoryBytes}))`,
      memoryBytes,
    ),
    'wasm memory.copy': spinsInWasm(
      `(memory.copy (i32.const 1) (i32.const 0) (i32.const ${memoryBytes - 1}))`,
      memoryBytes,
    ),
  });
const spinners = (memoryBytes, entries) =>
  entries.map(([name, policy]) => ({
    name: `overshoot, ${name}, ${size(memoryBytes)}`,
    memoryBytes,
    ...policy,
  }));

async function overshoot({ runtime, code, memoryBytes }) {
  const [cpu, wall] = [[], []];
  while (cpu.length < SPINS) {
    const { instance, error: refusal } = await loadPolicy(runtime, code, {
      ...ROOMY,
      msPerCall: MS_PER_CALL,
      memoryBytes,
    });
    assert.equal(refusal, undefined);
    const start = performance.now();
    const { error, cpuMs } = instance.callSync(0);
    wall.push(performance.now() - start);
    assert.equal(error.code, 'timeout');
    cpu.push(cpuMs - MS_PER_CALL);
    instance.dispose();
  }
  return [median(cpu), Math.max(...cpu), Math.max(...wall)].map(rounded);
}

await table(
  `CPU ms beyond an msPerCall of ${MS_PER_CALL}, and the wall ms until the call returns`,
  ['Spinning in', 'Median', 'Worst', 'Worst wall'],
  [
    ...spinners(16 * MIB, [
      ...Object.entries({
        'JS loop': spinsInJs('', ''),
        'JS sort': spinsInJs(
          'const all = Array(200_000).fill(1234.5, 0, 100_000).fill(7, 100_000)',
          'all.sort()',
        ),
        'JS typed-array sort': spinsInJs(
          'const all = new Float64Array(1_000_000)',
          'all.fill(1, 500_000).reverse().sort()',
        ),
        'JS join': spinsInJs('const all = Array(400_000).fill(1.5)', 'all.join()'),
        'JS regex': spinsInJs('', `/(a+)+b/.test('${'a'.repeat(40)}')`),
        'JS BigInt': spinsInJs('', '(7n ** 300_000n).toString()'),
        'JS JSON': spinsInJs(
          'const all = Array(200_000).fill(1.5)',
          'JSON.parse(JSON.stringify(all))',
        ),
        'wasm loop': spinsInWasm(''),
      }),
      ...bulk(16 * MIB),
    ]),
    ...spinners(GIB, bulk(GIB)),
  ],
  overshoot,
);

/** The process's CPU time, since the system would interrupt the longer route more often. `before` is not timed. */
const timed = (work, before) => () =>
  Array.from({ length: CALLS_PER_ROUND }, (_, index) => {
    before?.();
    const start = process.cpuUsage();
    work(index);
    const { user, system } = process.cpuUsage(start);
    return user + system;
  });

/** The samples of each route. They take turns, and the first round warms up. */
async function inTurns(routes) {
  const samples = routes.map(() => []);
  for (let round = 0; round <= ROUNDS; round++) {
    for (const [index, route] of routes.entries()) samples[index].push(await route());
  }
  return samples.map((rounds) => rounds.slice(1).flat());
}

async function snapshots({ memoryBytes, units }) {
  const [{ code, observe }, large] = [
    workloadNamed(`scan, ${units} units`),
    workloadNamed('scan, 560 units'),
  ];
  const texts = Array.from({ length: CALLS_PER_ROUND }, (_, tick) =>
    JSON.stringify(large.observe(tick)),
  );
  const [peer, c, observation] = [peerFor(large.code), startC('bench_limits'), observe(0)];
  const { instance } = await loadPolicy('js', code, { ...ROOMY, memoryBytes });
  await c.ask({ source: code, memoryBytes, observation: JSON.stringify(observation) });
  const samples = await inTurns([
    timed((index) => peer(texts[index])),
    async () => (await c.ask({ rounds: CALLS_PER_ROUND })).micros,
    timed(
      () => instance.restore(instance.snapshot()),
      () => assert.ok(instance.callSync(observation).ok),
    ),
  ]);
  const [[theirs, ...ours], { length }] = [samples.map(median), instance.snapshot()];
  instance.dispose();
  c.stop();
  return [
    rounded(length / 1000),
    rounded(theirs),
    ...ours.map((micros) => `${rounded(micros)} **${(theirs / micros).toFixed(1)}x**`),
  ];
}

await table(
  'CPU µs for a snapshot and its restore, of `scan` after a call, and speed against one call of the peer at 560 units',
  ['Observation and memoryBytes', 'Snapshot KB', 'peer', 'C', 'Node'],
  [8, 560].flatMap((units) =>
    [MIB, 16 * MIB, GIB].map((memoryBytes) => ({
      name: `snapshot, ${units} units, ${size(memoryBytes)}`,
      memoryBytes,
      units,
    })),
  ),
  snapshots,
);

async function saves({ name }) {
  const sample = snapshotSamples('saves-1').find((each) => `save, ${each.name}` === name);
  const { runtime, code, limits, fuel } = sample.policy;
  const { instance } = await loadPolicy(runtime, code, limits, { fuel });
  const start = performance.now();
  instance.restore(sample.bytes);
  const firstMs = performance.now() - start;
  const snapshot = instance.snapshot();
  const samples = await inTurns([
    timed(() => instance.snapshot()),
    timed(() => instance.restore(snapshot)),
    timed(() => instance.save()),
    timed(() => instance.restore(sample.bytes)),
  ]);
  instance.dispose();
  const kilobytes = [snapshot.length / 1000, sample.bytes.length / 1000];
  return [...kilobytes, firstMs, ...samples.map(median)].map((figure) => rounded(figure));
}

await table(
  'Saves against snapshots from Node, in CPU µs where no other unit is named',
  [
    'Sample',
    'Snapshot KB',
    'Save KB',
    'First restore, wall ms',
    'Snapshot',
    'Its restore',
    'Save',
    'Its restore',
  ],
  ['js', 'js-other-engine', 'wasm'].map((sample) => ({ name: `save, ${sample}` })),
  saves,
);

const MODES = [['signals'], ['signals', FUEL], ['no signals'], ['no signals', FUEL]];
const modeProcesses = [];

async function modes({ code, observe }) {
  const observations = Array.from({ length: 16 }, (_, tick) => observe(tick));
  for (const [index, [signals, fuel]] of MODES.entries()) {
    modeProcesses[index] ??= startProgram(process.execPath, [
      inRepo('tests/bench/children/limits-modes.mjs'),
      signals,
    ]);
    await modeProcesses[index].ask({ code, fuel, observations });
  }
  const results = await inTurns(
    modeProcesses.map((each) => () => each.ask({ calls: CALLS_PER_ROUND })),
  );
  const [usual, ...others] = results.map((calls) => median(calls.map(({ cpuMs }) => 1000 * cpuMs)));
  for (const calls of results)
    assert.deepEqual(
      calls.map(({ intents }) => intents),
      results[0].map(({ intents }) => intents),
    );
  return [
    rounded(usual),
    ...others.map((micros) => `${rounded(micros)} (${(micros / usual).toFixed(2)}x)`),
    rounded(median(results[1].map(({ fuel }) => fuel))),
  ];
}

await table(
  'CPU µs in the sandbox for a call, and against the default',
  ['Workload', 'Default', 'Fuel', 'No signal handlers', 'Both', 'Fuel per call'],
  [
    ...['scan, 8 units', 'scan, 560 units', 'path, 8 units'].map(workloadNamed),
    {
      name: '10,000 turns of an adding loop',
      code: 'function think(n) { let sum = 0; for (let i = 0; i < n; i++) sum += i; return [sum]; }',
      observe: () => 10_000,
    },
  ].map((row) => ({ ...row, name: `modes, ${row.name}` })),
  modes,
);
for (const each of modeProcesses) each.stop();

/** Each load has a new process, so that its peak is its own. */
async function compile({ grown }) {
  const code = build(await grown(isAdmitted));
  const cells = [rounded(code.length / 1000)];
  for (const fuel of [undefined, FUEL]) {
    const driver = startC('driver');
    const { error } = await driver.ask({
      load: { runtime: 'wasm', hex: code.toString('hex'), limits: ROOMY, fuel },
    });
    const { cpuMs, peakMegabytes } = usageOf(driver.process.pid);
    driver.stop();
    assert.equal(error, undefined);
    cells.push(rounded(cpuMs), rounded(Math.round(peakMegabytes)));
  }
  return cells;
}

await table(
  'Loading the largest module of each shape that the limits admit: CPU ms and peak MB of the process',
  ['Shape', 'KB', 'ms', 'MB', 'ms with fuel', 'MB with fuel'],
  shapes.map((shape) => ({ ...shape, name: `compile, ${shape.name}` })),
  compile,
);
