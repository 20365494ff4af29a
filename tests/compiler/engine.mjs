// Runs a source in engine.wasm without the library, in one of the engine's test modes, and gives all that can be observed.
//
// P3_ENGINE names another engine than the committed one.

import { once } from 'node:events';
import { Worker } from 'node:worker_threads';

export const MODES = { interpreted: 0, stepped: 1, eager: 2, failingGuards: 3, unrecorded: 4 };
export const COMPILING_MODES = [MODES.eager, MODES.failingGuards, MODES.unrecorded];

/** The engine checks only its stack in linear memory, and V8's first tier makes large native frames. */
const STACK_MB = 512;

let worker;
let lastRun = Promise.resolve();

async function runOnWorker(job, timeoutMs) {
  worker ??= new Worker(new URL('worker.mjs', import.meta.url), {
    resourceLimits: { stackSizeMb: STACK_MB },
  });
  worker.ref();
  worker.postMessage(job);
  try {
    const [result] = await once(worker, 'message', { signal: AbortSignal.timeout(timeoutMs) });
    worker.unref();
    return result;
  } catch (error) {
    await worker.terminate();
    worker = undefined;
    if (error.name !== 'AbortError') throw error;
    return { fault: `no answer within ${timeoutMs} ms` };
  }
}

/**
 * Runs the top level, `init`, and `think(0)` to `think(calls - 1)`. With `precompiled` it does so twice, and the second
 * instance has the first one's last code before it starts, and compiles no more. With `collects`, a collection precedes each call.
 *
 * Gives {steps, peakHeap, compiledCalls, plans}. A step is {step, status, text, logs, heapLayout}, with the `stack` of
 * what it threw, an unhandled `rejection`, or the wasm `trace` of a trap. If the compiler fails or time runs out, the only
 * step is a `fault`.
 */
export async function run(source, options = {}) {
  const { timeoutMs = 30_000, ...settings } = options;
  const job = { source, mode: 0, calls: 1, heapBytes: 16 << 20, ...settings };
  const running = lastRun.then(() => runOnWorker(job, timeoutMs));
  // The caller gets the error, and the next run need not.
  lastRun = running.catch(() => {});
  const result = await running;
  if (!result.fault) return result;
  const steps = [{ step: 'run', status: 'fault', text: result.fault, logs: [] }];
  return { steps, peakHeap: 0, compiledCalls: 0, plans: 0 };
}

/** The first step that no policy may cause: a trap, a fault of the compiler, or a hang. */
export const crashOf = ({ steps }) =>
  steps.find(({ status }) => ['trap', 'fault'].includes(status));

function contrast(expected = '(nothing)', actual = '(nothing)') {
  let same = 0;
  while (same < expected.length && expected[same] === actual[same]) same++;
  const excerpt = (text) => JSON.stringify(text.slice(Math.max(0, same - 80), same + 120));
  return `\n  expected ${excerpt(expected)}\n  actual   ${excerpt(actual)}`;
}

/** Describes the first difference between the steps of two runs, if they have one. */
export function firstDifference(expected, actual) {
  const crash = crashOf(actual) ?? crashOf(expected);
  if (crash) return `${crash.step}: ${crash.status}: ${crash.trace ?? crash.text}`;
  for (const [index, wanted] of expected.steps.entries()) {
    const got = actual.steps[index];
    // Logs come first, since they are written before the call ends.
    for (let line = 0; line < Math.max(wanted.logs.length, got.logs.length); line++)
      if (wanted.logs[line] !== got.logs[line])
        return `${wanted.step}, log ${line}:${contrast(wanted.logs[line], got.logs[line])}`;
    for (const field of ['status', 'text', 'stack', 'rejection'])
      if (wanted[field] !== got[field])
        return `${wanted.step}, ${field}:${contrast(wanted[field], got[field])}`;
  }
  return undefined;
}
