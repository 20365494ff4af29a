// How policies end with their thread, their process or their last reference. Each test has its own process.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { test } from 'node:test';
import { ROOMY } from '../../../tests/support/limits.mjs';
import { INPUT, PROBE_MEMORY_BYTES, probe } from '../../../tests/support/probe.mjs';

const PRELUDE = `
  const assert = require('node:assert/strict');
  const { once } = require('node:events');
  const { Worker, parentPort } = require('node:worker_threads');
  const { configure, loadPolicy } = require('playerthree/policy');
  const INPUT = ${JSON.stringify(INPUT)};
  const tryLoad = (limits) =>
    loadPolicy('wasm', Buffer.from('${probe.toString('hex')}', 'hex'), { ...${JSON.stringify(ROOMY)}, ...limits });
  const load = async (limits) => (await tryLoad(limits)).instance;`;

const program = (body) => `${PRELUDE} (async () => { ${body} })();`;
const worker = (body) => `new Worker(${JSON.stringify(program(body))}, { eval: true })`;

function exitsCleanly(script) {
  const options = {
    encoding: 'utf8',
    cwd: new URL('.', import.meta.url),
    timeout: 120_000,
    killSignal: 'SIGKILL',
  };
  const { status, signal, stdout, stderr } = spawnSync(
    process.execPath,
    ['--expose-gc', '--eval', script],
    options,
  );
  assert.deepEqual(
    { status, signal, stdout, stderr },
    { status: 0, signal: null, stdout: 'done\n', stderr: '' },
  );
}

/** Runs `body` to its end, after which the process must exit by itself. */
const passes = (body) => exitsCleanly(program(`${body}; console.log('done');`));

/** Leaves room for one instance, and defines `loadWhenFreed`, which waits for that room. */
const ROOM_FOR_ONE = `
  configure({ memoryCapBytes: ${1.5 * PROBE_MEMORY_BYTES} });
  const loadWhenFreed = async () => {
    for (;;) {
      gc();
      const { instance, error } = await tryLoad();
      if (instance) return instance;
      assert.equal(error.code, 'host_error');
      await new Promise((resolve) => setTimeout(resolve, 10));
    }
  };`;

const SPINNING = 'const instance = await load({ msPerCall: 100 });';
for (const [during, body] of Object.entries({
  'a call, with more queued': `${SPINNING} for (let i = 0; i < 3; i++) instance.call(INPUT.spin); parentPort.postMessage(0);`,
  callSync: `${SPINNING} parentPort.postMessage(0); instance.callSync(INPUT.spin);`,
  'a stream of short calls':
    'const instance = await load(); parentPort.postMessage(0); for (;;) await instance.call(INPUT.next);',
  loads: 'parentPort.postMessage(0); for (;;) (await load())?.dispose();',
})) {
  test(`a worker terminated during ${during} frees its policy and harms nothing`, () => {
    passes(`${ROOM_FOR_ONE}
      for (let round = 0; round < 3; round++) {
        const worker = ${worker(body)};
        await once(worker, 'message');
        await new Promise((resolve) => setTimeout(resolve, 5 * round));
        await worker.terminate();
        const instance = await loadWhenFreed();
        assert.deepEqual((await instance.call(INPUT.next)).value.intents, [1]);
        instance.dispose();
      }`);
  });
}

test('a call outlives the only thread that had loaded the addon', () => {
  const script = `const worker = ${worker(`${SPINNING} instance.call(INPUT.spin); parentPort.postMessage(0);`)};
    worker.on('message', () => worker.terminate().then(() => setTimeout(console.log, 500, 'done')));`;
  exitsCleanly(`const { Worker } = require('node:worker_threads'); ${script}`);
});

test('a process and a worker exit by themselves with a policy that was never disposed', () => {
  const keep = 'globalThis.kept = await load(); await kept.call(INPUT.next);';
  passes(`${keep} assert.deepEqual(await once(${worker(keep)}, 'exit'), [0]);`);
});

test('process.exit works in the middle of a call', () => {
  passes('(await load()).call(INPUT.spin); setTimeout(() => process.exit(0), 20);');
});

test('a forgotten instance is collected, but not before its call ends', () => {
  passes(`${ROOM_FOR_ONE}
    globalThis.kept = await load({ msPerCall: 100 });
    gc();
    assert.equal((await tryLoad()).error.code, 'host_error');
    const calls = [kept.call(INPUT.next), kept.call(INPUT.spin)];
    delete globalThis.kept;
    await loadWhenFreed();
    assert.deepEqual((await calls[0]).value.intents, [1]);
    assert.equal((await calls[1]).error.code, 'timeout');`);
});

test('without signal handlers, none is installed, traps are threw, and the choice stays', () => {
  passes(`
    const caught = () => require('node:fs').readFileSync('/proc/self/status', 'utf8').match(/SigCgt.*/)[0];
    const before = caught();
    configure({ signalHandlers: false });
    const instance = await load();
    const saved = instance.snapshot();
    for (const trap of INPUT.traps) {
      assert.equal((await instance.call(trap)).error.code, 'threw');
      assert.equal(instance.callSync(trap).error.code, 'threw');
      assert.deepEqual(instance.callSync(INPUT.next).value.intents, [1]);
      instance.restore(saved);
    }
    assert.equal(caught(), before);
    assert.throws(() => configure({ signalHandlers: true }), { code: 'invalid', reason: /cannot change/ });`);
});

test('our handlers leave the traps of Node’s own WebAssembly to it', () => {
  passes(`
    const instance = await load();
    const bytes = Buffer.from('${probe.toString('hex')}', 'hex');
    const { exports } = (await WebAssembly.instantiate(bytes, { env: { log() {} } })).instance;
    for (const trap of INPUT.traps) {
      assert.equal(instance.callSync(trap).error.code, 'threw');
      new Uint8Array(exports.memory.buffer)[64] = 48 + trap;
      assert.throws(() => exports.think(64, 1));
    }`);
});
