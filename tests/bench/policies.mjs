// Times a policy call beside quickjs-emscripten.

import assert from 'node:assert/strict';
import { cpus } from 'node:os';
import { loadPolicy } from 'playerthree/policy';
import { ROOMY } from '../support/limits.mjs';
import { startC } from '../support/programs.mjs';
import { peerFor } from './peer.mjs';
import { isPicked, printHead, printRow, quantile, rounded } from './table.mjs';
import { workloads } from './workloads.mjs';

const OBSERVATIONS = 16;
const ROUNDS = 7;
const MS_PER_ROUND = 60;

const c = startC('bench');

/** Runs each input once for its output, then times `calls` calls, each on another input than the last. */
const timed = (inputs, call, read) => async (calls) => {
  const [outputs, micros] = [[], []];
  for (const input of inputs) outputs.push(read(await call(input)));
  for (let index = 0; index < calls; index++) {
    const start = performance.now();
    const result = call(inputs[index % inputs.length]);
    if (result instanceof Promise) await result;
    micros.push(1000 * (performance.now() - start));
  }
  return { outputs, micros };
};

async function prepare({ runtime = 'js', code, schema, observe }) {
  const objects = Array.from({ length: OBSERVATIONS }, (_, tick) => observe(tick));
  const texts = objects.map((object) => JSON.stringify(object));
  await c.ask({ prepare: { runtime, hex: Buffer.from(code).toString('hex'), schema, observations: texts } });
  return { objects, texts };
}

async function routesFor(workload) {
  const { objects, texts } = await prepare(workload);
  const { instance } = await loadPolicy(workload.runtime ?? 'js', workload.code, ROOMY);
  const peer = workload.runtime === 'wasm' ? undefined : peerFor(workload.code);
  const intents = (result) => result.value.intents;
  return Object.entries({
    'peer, text': peer && timed(texts, peer, JSON.parse),
    'C, text': (calls) => c.ask({ time: 'text', calls }),
    'C, writer': workload.hasWriter && ((calls) => c.ask({ time: 'writer', calls })),
    'peer, object': peer && timed(objects, (object) => JSON.parse(peer(JSON.stringify(object))), (output) => output),
    'Node, callSync': timed(objects, (object) => instance.callSync(object), intents),
    'Node, call': timed(objects, (object) => instance.call(object), intents),
  }).filter(([, route]) => route);
}

/** The routes take turns, so that a change in the machine's speed hits them all. The first round warms up. */
async function measure(workload) {
  const routes = await routesFor(workload);
  const samples = new Map();
  let expected;
  for (let round = 0; round <= ROUNDS; round++) {
    for (const [name, route] of routes) {
      const typical = round === 0 ? Infinity : quantile(samples.get(name), 0.5);
      const { outputs, micros } = await route(Math.max(2 * OBSERVATIONS, Math.ceil((1000 * MS_PER_ROUND) / typical)));
      assert.deepEqual(outputs, (expected ??= outputs), `${workload.name}: ${name} gives other intents`);
      samples.set(name, round <= 1 ? micros : samples.get(name).concat(micros));
    }
  }
  return samples;
}

function cell(samples, name, peerName) {
  if (!samples.has(name)) return '';
  const median = quantile(samples.get(name), 0.5);
  const ratio = samples.has(peerName) ? ` **${(quantile(samples.get(peerName), 0.5) / median).toFixed(1)}x**` : '';
  return `${rounded(median)} (${rounded(quantile(samples.get(name), 0.99))})${ratio}`;
}

const COLUMNS = [
  ['peer, text'],
  ['C, text', 'peer, text'],
  ['C, writer'],
  ['peer, object'],
  ['Node, callSync', 'peer, object'],
  ['Node, call', 'peer, object'],
];

console.log(`${cpus()[0].model}, ${cpus().length} cores, Node ${process.version}`);
await prepare(workloads[0]);
const { pssBytes, loadMicros } = await c.ask({ instances: 1000, calls: 100 });
console.log(`1,000 JS instances, each after 100 calls of ${workloads[0].name}: ${rounded(pssBytes / 1000)} KB (PSS) and ${rounded(loadMicros)} µs to load, each`);

printHead('µs per call: median (p99) and speed against the peer, quickjs-emscripten', ['Workload', ...COLUMNS.map(([name]) => name)]);
for (const workload of workloads.filter(isPicked)) {
  const samples = await measure(workload);
  printRow([workload.name, ...COLUMNS.map(([name, peerName]) => cell(samples, name, peerName))]);
}
c.stop();
