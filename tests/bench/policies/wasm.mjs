// Times a wasm policy's call: from C beside Extism, and from Node beside V8 in a worker.
//
// `hold` ignores its input, and `search` scans it.

import { readFileSync } from 'node:fs';
import { inRepo, startProgram } from '../../support/programs.mjs';
import { workerFor } from '../peers/worker.mjs';
import { inC, intentsOf, load, withInputs } from '../routes/ours.mjs';
import { isPicked, printTimes } from '../timing/table.mjs';
import { inTurns, routeOf } from '../timing/turns.mjs';
import { battle } from '../workloads/battle.mjs';
import { workloadNamed } from '../workloads/index.mjs';

/** What `workloads/guest.c` must answer. */
const ANSWERS = {
  hold: () => [{ kind: 'hold' }],
  search: ({ units }) => [
    {
      kind: 'attack',
      target: units.filter(({ team }) => team === 'red').sort((a, b) => a.hp - b.hp)[0].id,
    },
  ],
  path: new Function(`${workloadNamed('path, 8 units').code}\nreturn think;`)(),
};
const UNITS = { '0.7 KB': 8, '50 KB': 560 };

const built = (work, abi) => readFileSync(inRepo(`target/bench/${work}.${abi}.wasm`));

async function measure({ name, work, units }) {
  const workload = withInputs({
    runtime: 'wasm',
    code: built(work, 'playerthree'),
    ...battle(units),
  });
  const { code, objects, texts } = workload;
  const extism = startProgram(inRepo('target/c/bench_extism'), [inRepo('.tools/libextism.so')]);
  await extism.ask({ hex: built(work, 'extism').toString('hex'), observations: texts });
  const [c, instance, worker] = await Promise.all([
    inC(workload),
    load(code, 'wasm'),
    workerFor(code),
  ]);
  const routes = {
    Extism: extism.ask,
    'call alone': c.route('doc'),
    'parse, guard and call': c.route('text'),
    'worker, sync': routeOf(objects, worker.byWait),
    callSync: routeOf(objects, (object) => instance.callSync(object), intentsOf),
    'worker, async': [routeOf(objects, worker.byWaitAsync), routeOf(objects, worker.byMessage)],
    call: routeOf(objects, (object) => instance.call(object), intentsOf),
  };
  const [row] = await inTurns([{ name, routes, expected: objects.map(ANSWERS[work]) }]);
  for (const program of [c, extism]) program.stop();
  for (const each of [instance, worker]) await each.dispose();
  return row;
}

const workloads = Object.keys(ANSWERS).flatMap((work) =>
  Object.entries(UNITS).map(([size, units]) => ({ name: `wasm ${work}, ${size}`, work, units })),
);
const rows = [];
for (const workload of workloads.filter(isPicked)) rows.push(await measure(workload));
printTimes(
  'µs for a wasm call from C, against Extism on ready bytes. The call alone gets a ready document.',
  { Extism: [], 'call alone': ['Extism'], 'parse, guard and call': ['Extism'] },
  rows,
);
printTimes(
  'µs for a wasm call from Node, object in and intents out, against V8 in a worker',
  { 'worker, sync': [], callSync: ['worker, sync'], 'worker, async': [], call: ['worker, async'] },
  rows,
);
