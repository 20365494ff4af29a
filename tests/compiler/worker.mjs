// The thread on which `engine.mjs` runs sources. It compiles after every other call, and installs the code at once.

import { parentPort } from 'node:worker_threads';
import { Instance } from './instance.mjs';

const FIRST_COMPILING_MODE = 2;

let translator;

function compile(plan) {
  // A translator that has trapped is of no more use, so it is kept only after a success.
  const instance = translator ?? new Instance();
  translator = undefined;
  const bytes = instance.translate(plan);
  translator = instance;
  return { plan, module: new WebAssembly.Module(bytes) };
}

function play({ source, mode, calls, heapBytes, collects }, codeAtStart) {
  const instance = new Instance(mode);
  const compiles = mode >= FIRST_COMPILING_MODE;
  const steps = [];
  let [code, plans] = [codeAtStart, 0];

  function note(step, seen) {
    steps.push({ step, ...seen, heapLayout: instance.heapLayout() });
    return seen.status === 'ok';
  }

  function recompile() {
    const plan = compiles && !codeAtStart && !instance.isDead && instance.attend();
    if (!plan) return;
    code = compile(plan);
    instance.install(code);
    plans++;
  }

  if (codeAtStart) instance.install(codeAtStart);
  const isReady = note('start', instance.start(source, heapBytes)) && note('init', instance.init());
  if (!isReady || calls === 0) recompile();
  for (let call = 0; isReady && call < calls && !instance.isDead; call++) {
    if (collects) instance.collect();
    note(`think ${call}`, instance.think(call));
    // The engine makes only so many plans, and the late calls need some too.
    if (call % 2 === 0) recompile();
  }
  const compiledCalls = compiles ? instance.compiledCalls() : 0;
  return { code, result: { steps, peakHeap: instance.peakHeap(), compiledCalls, plans } };
}

parentPort.on('message', (job) => {
  try {
    const first = play(job);
    parentPort.postMessage((job.precompiled && first.code ? play(job, first.code) : first).result);
  } catch (error) {
    parentPort.postMessage({ fault: error.stack });
  }
});
