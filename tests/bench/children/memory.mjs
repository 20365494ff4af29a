// Gives `memory.mjs` the growth in PSS for each instance of one engine.

import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout } from 'node:timers/promises';
import { ENGINES, newEdition } from '../routes/engines.mjs';

async function settledPss() {
  globalThis.gc();
  // V8 gives pages back on another thread.
  await setTimeout(100);
  return 1024 * Number(/^Pss:\s*(\d+)/m.exec(readFileSync('/proc/self/smaps_rollup', 'utf8'))[1]);
}

const kept = [];

async function measure({ engine, code, objects, instances, calls }) {
  const load = await ENGINES[engine]();
  async function add(count) {
    const instance = await load(newEdition(code));
    for (let call = 0; call < count; call++) instance.call(objects[call % objects.length]);
    kept.push(instance);
  }
  // The first one pays for the engine's code, and for the growth of Node's own heap.
  await add(2000);
  const before = await settledPss();
  while (kept.length <= instances) await add(calls);
  return { bytes: ((await settledPss()) - before) / instances };
}

for await (const line of createInterface({ input: process.stdin }))
  console.log(JSON.stringify(await measure(JSON.parse(line))));
for (const instance of kept) instance.dispose();
