// A V8 wasm instance in a worker thread, behind shared memory. It has no budget and no guard.

import { once } from 'node:events';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';

const [STATE, LENGTH] = [0, 1];
const [ANSWERED, WANTS_NOTIFY, WANTS_MESSAGE] = [0, 1, 2];

const viewsOf = (shared) => ({
  control: new Int32Array(shared, 0, 2),
  bytes: Buffer.from(shared, 64),
});

/** Three functions from an observation to the module's intents, which differ in how they wait. */
export async function workerFor(module) {
  const shared = new SharedArrayBuffer(1 << 20);
  const { control, bytes } = viewsOf(shared);
  const worker = new Worker(new URL(import.meta.url), {
    workerData: { module, shared },
    execArgv: [],
  });
  await once(worker, 'message');

  function send(observation, state) {
    control[LENGTH] = bytes.write(JSON.stringify(observation));
    Atomics.store(control, STATE, state);
    Atomics.notify(control, STATE);
  }
  const intents = () => JSON.parse(bytes.toString('utf8', 0, control[LENGTH]));
  // A wait can be ended by the late notify of the call before.
  const isPending = () => Atomics.load(control, STATE) !== ANSWERED;
  let answer;
  worker.on('message', () => answer(intents()));
  return {
    byWait(observation) {
      send(observation, WANTS_NOTIFY);
      while (isPending()) Atomics.wait(control, STATE, WANTS_NOTIFY);
      return intents();
    },
    async byWaitAsync(observation) {
      send(observation, WANTS_NOTIFY);
      while (isPending()) await Atomics.waitAsync(control, STATE, WANTS_NOTIFY).value;
      return intents();
    },
    byMessage: (observation) =>
      new Promise((resolve) => {
        answer = resolve;
        send(observation, WANTS_MESSAGE);
      }),
    dispose: () => worker.terminate(),
  };
}

function serve({ module, shared }) {
  const { control, bytes } = viewsOf(shared);
  const { memory, alloc, think } = new WebAssembly.Instance(new WebAssembly.Module(module)).exports;
  const heap = new Uint8Array(memory.buffer);
  parentPort.postMessage(0);
  for (;;) {
    let state;
    while ((state = Atomics.load(control, STATE)) === ANSWERED)
      Atomics.wait(control, STATE, ANSWERED);
    const input = alloc(control[LENGTH]);
    heap.set(bytes.subarray(0, control[LENGTH]), input);
    const packed = think(input, control[LENGTH]);
    const [output, length] = [Number(packed >> 32n), Number(packed & 0xffff_ffffn)];
    bytes.set(heap.subarray(output, output + length));
    control[LENGTH] = length;
    Atomics.store(control, STATE, ANSWERED);
    if (state === WANTS_MESSAGE) parentPort.postMessage(0);
    else Atomics.notify(control, STATE);
  }
}

if (!isMainThread) serve(workerData);
