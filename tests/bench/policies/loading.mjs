// Times the load of a JS policy, from its source to a new instance that is ready to be called.
//
// A small load is mostly page faults, and Node adds a hand-over.

import { cachedDataFor } from '../peers/isolate.mjs';
import { ENGINES, newEdition } from '../routes/engines.mjs';
import { inC, withInputs } from '../routes/ours.mjs';
import { isPicked, printTimes } from '../timing/table.mjs';
import { inTurns } from '../timing/turns.mjs';
import { BY_SOURCE_SIZE } from '../workloads/index.mjs';

const PEERS = ['isolated-vm', 'quickjs'];

/** Each instance is called once and freed, untimed. */
const loads =
  (objects, nextSource, load) =>
  async ({ checks, calls }) => {
    const [outputs, micros] = [[], []];
    for (let index = 0; index < checks + calls; index++) {
      const source = nextSource();
      const start = performance.now();
      const instance = await load(source);
      micros.push(1000 * (performance.now() - start));
      outputs.push(instance.call(objects[index % objects.length]));
      instance.dispose();
    }
    return { outputs: outputs.slice(0, checks), micros: micros.slice(checks) };
  };

async function measure({ name, workload, source }) {
  const { code, objects } = workload;
  const c = await inC(workload);
  const routes = { C: c.route(`load, ${source}`) };
  for (const [engine, open] of Object.entries(ENGINES))
    routes[engine] = [
      loads(objects, () => (source === 'new' ? newEdition(code) : code), await open()),
    ];
  if (source === 'again') {
    const [load, cachedData] = [await ENGINES['isolated-vm'](), cachedDataFor(code)];
    routes['isolated-vm'].push(
      loads(
        objects,
        () => code,
        (same) => load(same, cachedData),
      ),
    );
  }
  const { outputs: expected } = await routes.quickjs[0]({ checks: objects.length, calls: 0 });
  const [row] = await inTurns([{ name, routes, expected }], { mostCalls: 50 });
  c.stop();
  return row;
}

const cases = Object.entries(BY_SOURCE_SIZE).flatMap(([size, workload]) =>
  ['new', 'again'].map((source) => ({ name: `load, ${size}, ${source}`, workload, source })),
);
const rows = [];
for (const each of cases.filter(isPicked))
  rows.push(await measure({ ...each, workload: withInputs(each.workload, 8) }));
printTimes(
  'µs to load a JS policy, a new source or the same one again, against isolated-vm and then quickjs-emscripten',
  { 'isolated-vm': [], quickjs: [], C: PEERS, Node: PEERS },
  rows,
);
