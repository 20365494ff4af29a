import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { configure, loadPolicy, warmUp } from 'playerthree/policy';
import { ROOMY } from '../../../tests/support/limits.mjs';

const load = async (code, limits) =>
  (await loadPolicy('js', code, { ...ROOMY, ...limits })).instance;
const ECHO = 'let calls = 0; const think = (obs) => [++calls, obs];';

test('calls copy their observation at once and run in order, callSync among them', async () => {
  const instance = await load(ECHO);
  const observation = { n: 0 };
  const results = [];
  for (; observation.n < 50; observation.n++)
    results.push(instance[observation.n % 7 === 6 ? 'callSync' : 'call'](observation));
  const intents = (await Promise.all(results)).map((result) => result.value.intents);
  assert.deepEqual(
    intents,
    Array.from({ length: 50 }, (_, n) => [n + 1, { n }]),
  );
});

test('the event loop runs while a policy spins', async () => {
  const instance = await load('function think() { for (;;); }', { msPerCall: 300 });
  const call = instance.call({});
  assert.equal(
    await Promise.race([call, new Promise((resolve) => setImmediate(resolve, 'loop'))]),
    'loop',
  );
  assert.equal((await call).error.code, 'timeout');
});

test('an observation that JSON cannot hold is a result, and harms nothing', async () => {
  const instance = await load(ECHO);
  const cycle = {};
  cycle.self = cycle;
  const huge = Array(300).fill('x'.repeat(1 << 20));
  const broken = {
    get a() {
      throw new Error('no');
    },
  };
  for (const [observation, code, message] of [
    [cycle, 'bad_output', /nested deeper/],
    [1n, 'bad_output', /bigint/],
    [undefined, 'bad_output', /no value/],
    [broken, 'bad_output', /Error: no/],
    [huge, 'too_large', /256 MiB/],
    [Array(2 ** 32 - 1), 'too_large', /256 MiB/],
  ]) {
    const { error } = await instance.call(observation);
    assert.equal(error.code, code);
    assert.match(error.message, message);
  }
  assert.deepEqual(instance.callSync(0).value.intents, [1, 0]);
  assert.equal(
    (await loadPolicy('js', ECHO, ROOMY, { matchData: cycle })).error.code,
    'bad_output',
  );
  assert.equal(
    (await loadPolicy('js', ECHO, ROOMY, { matchData: 'é'.repeat(65_536) })).error.code,
    'too_large',
  );
});

test('match data must be JSON, while an observation is read as JSON.stringify reads it', async () => {
  const KEEPS =
    'let data; const init = (given) => { data = given; }, think = (obs) => [data, obs];';
  const { instance } = await loadPolicy('js', KEEPS, ROOMY, {
    matchData: { at: new Date(0), none: null, x: 0.5 },
  });
  const kept = { at: '1970-01-01T00:00:00.000Z', none: null, x: 0.5 };
  const toNothing = { toJSON: () => undefined };
  for (const lost of [
    NaN,
    Infinity,
    -Infinity,
    Object(NaN),
    undefined,
    () => 1,
    Symbol('secret'),
    new Map([[1, 2]]),
    new Set([1]),
    toNothing,
  ]) {
    for (const value of [{ secret: lost }, [1, lost], { a: [{ secret: lost }] }]) {
      const { error } = await loadPolicy('js', KEEPS, ROOMY, { matchData: value });
      assert.equal(error?.code, 'bad_output');
      assert.match(error.message, /^the match data: .*JSON cannot hold/);
      assert.doesNotMatch(error.message, /secret/);
      assert.deepEqual(instance.callSync(value).value.intents, [
        kept,
        JSON.parse(JSON.stringify(value)),
      ]);
    }
  }
  for (const matchData of [NaN, () => 1, Array(2)]) {
    assert.equal((await loadPolicy('js', KEEPS, ROOMY, { matchData })).error?.code, 'bad_output');
  }
});

test('a disposed instance answers threw', async () => {
  const instance = await load(ECHO);
  instance[Symbol.dispose]();
  instance.dispose();
  assert.ok(instance.dead);
  assert.deepEqual(
    [(await instance.call(0)).error.code, instance.callSync(0).error.code],
    ['threw', 'threw'],
  );
});

test('wrong arguments are named', async () => {
  assert.equal((await loadPolicy('lua', '', ROOMY)).error.code, 'runtime_not_allowed');
  assert.equal((await loadPolicy('wasm', 'AGFzbQ==', ROOMY)).error.code, 'bad_module');
  await assert.rejects(loadPolicy('js', ECHO, { ...ROOMY, msPerCall: 0 }), {
    code: 'invalid',
    reason: /limits\.msPerCall/,
  });
  await assert.rejects(loadPolicy('js', ECHO, { ...ROOMY, memoryBytes: '1' }), {
    code: 'invalid',
    reason: /limits\.memoryBytes/,
  });
  await assert.rejects(loadPolicy('js', ECHO, ROOMY, { seed: -1 }), {
    code: 'invalid',
    reason: /^options\.seed/,
  });
  await assert.rejects(loadPolicy('js', undefined, ROOMY), { code: 'invalid', reason: /^code/ });
  assert.throws(() => configure({ workers: 0 }), { code: 'invalid', reason: /workers/ });
});

test('the memory cap refuses a load as the host’s fault', async (context) => {
  context.after(() => configure({}));
  await warmUp();
  configure({ memoryCapBytes: 1 << 20 });
  assert.equal((await loadPolicy('js', ECHO, ROOMY)).error.code, 'host_error');
});

test('a process waits for a pending call, and then exits by itself', () => {
  const script = `import { loadPolicy } from 'playerthree/policy';
    const { instance } = await loadPolicy('js', '${ECHO}', ${JSON.stringify(ROOMY)});
    instance.call(7).then(({ value }) => console.log(value.intents.join()));`;
  const options = { encoding: 'utf8', cwd: new URL('.', import.meta.url) };
  assert.equal(
    execFileSync(process.execPath, ['--input-type=module', '--eval', script], options),
    '1,7\n',
  );
});
