// Looks for cliffs: times common operations beside quickjs-emscripten, at two sizes.

import assert from 'node:assert/strict';
import { loadPolicy } from 'playerthree/policy';
import { ROOMY } from '../support/limits.mjs';
import { peerFor } from './peers/quickjs.mjs';
import { isPicked, printHead, printRow } from './timing/table.mjs';
import { operations } from './workloads/operations.mjs';

const SIZES = [2000, 20_000];
const ROUNDS = 7;
/** A row that takes this long has shown enough. */
const ROW_MS = 600;

/** The least time of each, in milliseconds. They take turns. */
function fastest(routes) {
  const best = routes.map(() => Infinity);
  for (
    let round = 0, end = performance.now() + ROW_MS;
    round < ROUNDS && (round < 2 || performance.now() < end);
    round++
  ) {
    for (const [index, route] of routes.entries()) {
      const start = performance.now();
      route();
      best[index] = Math.min(best[index], performance.now() - start);
    }
  }
  return best;
}

const rows = Object.entries(operations)
  .map(([name, body]) => ({ name: `operation, ${name}`, body }))
  .filter(isPicked);
if (rows.length > 0)
  printHead("Milliseconds, and the peer's time over ours", [
    'Operation',
    ...SIZES.map((size) => `${size} elements`),
  ]);
const ratios = [];
for (const { name, body } of rows) {
  const code = `function work(n) { ${body} }\nfunction think(n) { return [Number(work(n))]; }`;
  const cells = [];
  for (const size of SIZES) {
    const [{ instance }, peer] = [
      await loadPolicy('js', code, { ...ROOMY, memoryBytes: 64 << 20 }),
      peerFor(code),
    ];
    const first = instance.callSync(size);
    if (first.error?.code === 'timeout') cells.push('over 1,000');
    else {
      assert.deepEqual(first.value?.intents ?? first.error, JSON.parse(peer(String(size))), name);
      const [ours, theirs] = fastest([() => instance.callSync(size), () => peer(String(size))]);
      ratios.push(theirs / ours);
      cells.push(`${ours.toFixed(2)} **${(theirs / ours).toFixed(2)}x**`);
    }
    instance.dispose();
    peer.dispose();
  }
  printRow([name, ...cells]);
}
if (ratios.length > 0) {
  const mean = Math.exp(ratios.reduce((sum, ratio) => sum + Math.log(ratio), 0) / ratios.length);
  console.log(`\nGeometric mean ${mean.toFixed(2)}x, worst ${Math.min(...ratios).toFixed(2)}x`);
}
