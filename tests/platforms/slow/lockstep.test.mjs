// With fuel, every platform gives Linux's counts and outputs, and restores what any other has written.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, describe, test } from 'node:test';
import { CASES } from '../../compiler/cases.mjs';
import { run } from '../../compiler/engine.mjs';
import { CALLS, FIRST_UNSTABLE_CALL } from '../../compiler/generator/choices.mjs';
import { HARNESS, notesInV8 } from '../../compiler/harness.mjs';
import {
  CALLS_TO_SWITCH,
  FICKLE,
  load,
  ranCompiled,
  RISKY,
  ticks,
  WALKER,
} from '../../compiler/hot-policies.mjs';
import { SEED } from '../../compiler/instance.mjs';
import { programOf, RUN_OPTIONS } from '../../compiler/programs.mjs';
import { ROOMY } from '../../support/limits.mjs';
import { LINUX, OTHER_PLATFORMS } from '../../support/platforms.mjs';
import { inRepo, startC } from '../../support/programs.mjs';
import { routeInC } from '../../support/routes.mjs';
import { js, play, wasm } from '../../support/sandbox.mjs';
import { mover, serverInC, tempDir } from '../../support/servers.mjs';
import { JS_ARITHMETIC, WASM_ARITHMETIC } from '../arithmetic.mjs';

assert.ok(OTHER_PLATFORMS.length > 0, 'run this with `make test-lockstep`');
const PLATFORMS = [LINUX, ...OTHER_PLATFORMS];
const FUEL = 2e9;
const read = (path, encoding) => readFileSync(inRepo(path), encoding);

// Each process takes seconds to compile the engine for fuel, so the tests share these.
const peers = PLATFORMS.map((platform) => ({ name: platform.name, ...routeInC(platform) }));
after(() => peers.forEach((peer) => peer.stop()));

/** Gives what `action` gives on Linux, which it must give everywhere. */
async function alikeOn(those, action) {
  const [expected, ...others] = await Promise.all(those.map(action));
  for (const [index, actual] of others.entries())
    assert.deepEqual(actual, expected, those[index + 1].name);
  return expected;
}

const playAlike = (policy, observations) =>
  alikeOn(peers, async (peer) => {
    await load(peer, { ...policy, fuel: FUEL });
    return play(peer, observations);
  });

test('the engine id', async () => {
  const policy = { ...wasm('', '(i32.const 0)'), limits: ROOMY };
  assert.match(await alikeOn(peers, async (peer) => (await peer.load(policy)).engineId), /\+/);
});

describe('wasm', () => {
  for (const { name, policy } of WASM_ARITHMETIC) {
    test(name, async () => {
      const [{ intents, fuel }] = await playAlike(policy(), [0]);
      assert.ok(intents[0] > 0 && fuel > 1000);
    });
  }

  test('traps, and the depth at which the stack overflows', async () => {
    const policy = wasm(
      `(global $depth (mut i32) (i32.const 0))
       (func $descend (global.set $depth (i32.add (global.get $depth) (i32.const 1))) (call $descend))`,
      `(if (i32.eq (local.get $input) (i32.const 1)) (then (call $descend)))
       (if (i32.eq (local.get $input) (i32.const 2)) (then (drop (i32.load (i32.const -4)))))
       (if (i32.eq (local.get $input) (i32.const 3)) (then (drop (i32.trunc_f32_s (f32.const nan)))))
       (i32.div_u (global.get $depth) (i32.sub (i32.const 5) (local.get $input)))`,
    );
    const results = await playAlike(policy, [1, 2, 3, 5, 4]);
    assert.ok(results.slice(0, 4).every(({ error }) => error.code === 'threw'));
    assert.ok(results[4].intents[0] > 1000);
  });
});

describe('JS, interpreted and then compiled', () => {
  test('arithmetic', async () => {
    const results = await playAlike(JS_ARITHMETIC, ticks(0, 80));
    assert.ok(results.at(-1).fuel < 0.9 * results[1].fuel, 'it was not compiled');
  });

  test('a policy that keeps changing its types gives what V8 does', async () => {
    const results = await playAlike(js(FICKLE), ticks(0, 200));
    const think = new Function(`${FICKLE}; return think;`)();
    assert.deepEqual(
      results.map(({ intents }) => intents),
      ticks(0, 200).map(think),
    );
  });

  test('the stack overflows at one depth, and an error and a lack of memory end alike', async () => {
    const faults = [{ levels: 1e9 }, { isLost: true }];
    const observations = [...faults, ...ticks(0, CALLS_TO_SWITCH), ...faults, { count: 1e9 }];
    const results = await playAlike(js(RISKY), observations);
    assert.ok(ranCompiled(results.at(-4), results[2]));
    assert.deepEqual(results.at(-3).intents, results[0].intents);
    assert.equal(results.at(-1).dead, true);
  });

  for (const bot of ['colony', 'hearts', 'snake', 'turrets']) {
    test(`the bot ${bot} gives what V8 does`, async () => {
      const source = read(`tests/bench/bots/held-out/${bot}.js`, 'utf8');
      const results = await playAlike(js(source), ticks(0, 30));
      const think = new Function(`${source}; return think;`)();
      assert.deepEqual(
        results.map(({ intents }) => intents),
        ticks(0, 30).map((observation) => JSON.parse(JSON.stringify(think(observation)))),
      );
      assert.ok(results.at(-1).fuel < 0.7 * results[1].fuel, 'it was not compiled');
    });
  }
});

// The compiler's test programs are too short to get hot, so each call first does enough work for that.
const WARM =
  'function warm() { let sum = 0; for (let n = 0; n < 20000; n++) sum = (sum + n) & 1023; return sum; }';

describe("the compiler's cases give what the interpreter and V8 do", () => {
  const STEADY = [0, 1, 2, 3];
  const ALL = [...STEADY, 4, 5, 6, 7];
  const WARMING = `${WARM} const thinkOnce = think; think = (n) => (warm(), thinkOnce(n));`;
  for (const [name, program] of Object.entries(CASES)) {
    test(name, async () => {
      const source = `${HARNESS}\n${program}\n${WARMING}`;
      const observations = [...Array(16).fill(STEADY).flat(), ...ALL];
      const results = await playAlike(js(source), observations);
      assert.deepEqual(
        results.map(({ intents }) => intents[0]),
        notesInV8(source, observations),
      );
      assert.ok(results.at(-ALL.length).fuel < 0.8 * results[0].fuel, 'it was not compiled');
    });
  }
});

describe('generated programs give what the interpreter does', () => {
  const STEADY_CALLS = 60;
  const calls = STEADY_CALLS + CALLS;
  const WARMING = `${WARM} const thinkOnce = think;
    think = (n) => (warm(), thinkOnce(n < ${STEADY_CALLS} ? n % ${FIRST_UNSTABLE_CALL} : n - ${STEADY_CALLS}));`;
  const limits = {
    ...ROOMY,
    memoryBytes: RUN_OPTIONS.heapBytes,
    maxLogLines: 1000,
    maxLogLineBytes: 4096,
  };
  for (let seed = 1; seed <= 40; seed++) {
    test(`seed ${seed}`, async () => {
      const source = programOf(seed) + WARMING;
      const results = await playAlike({ ...js(source), limits, seed: Number(SEED) }, [
        ...Array(calls).keys(),
      ]);
      const { steps } = await run(source, { ...RUN_OPTIONS, calls });
      const interpreted = steps.filter(({ step }) => step.startsWith('think'));
      assert.ok(interpreted.length > STEADY_CALLS);
      assert.deepEqual(
        interpreted.map((_, call) => [results[call].intents, results[call].logs]),
        interpreted.map(({ status, text, logs }) => [
          status === 'ok' ? JSON.parse(text) : undefined,
          logs,
        ]),
      );
      assert.ok(
        results[STEADY_CALLS].fuel < 0.8 * results[FIRST_UNSTABLE_CALL].fuel,
        'it was not compiled',
      );
    });
  }
});

describe('what one platform writes, each restores', () => {
  const COUNTER = wasm(
    '(global $sum (mut v128) (v128.const f64x2 0.1 0.2))',
    `(global.set $sum (f64x2.sqrt (f64x2.add (global.get $sum) (f64x2.splat (f64.convert_i32_u (local.get $input))))))
     (i32x4.extract_lane 0 (global.get $sum))`,
  );
  const digits = Array.from({ length: 10 }, (_, digit) => digit);
  for (const [name, policy, before, afterwards] of [
    ['interpreted JS', js(WALKER), ticks(0, 2), ticks(2, CALLS_TO_SWITCH)],
    ['compiled JS', js(WALKER), ticks(0, CALLS_TO_SWITCH), ticks(CALLS_TO_SWITCH, 55)],
    ['wasm', COUNTER, digits, digits],
  ]) {
    for (const kind of ['snapshot', 'save']) {
      test(`a ${kind} of ${name}`, async () => {
        await playAlike(policy, before);
        const written = await Promise.all(peers.map((peer) => peer[kind]()));
        const expected = await play(peers[0], afterwards);
        assert.ok(expected.every(({ fuel }) => fuel > 0));
        for (const bytes of written) {
          assert.ok(bytes.equals(written[0]), 'the bytes differ');
          const restored = await alikeOn(peers, async (peer) => {
            await load(peer, { ...policy, fuel: FUEL });
            await peer.restore(bytes);
            return play(peer, afterwards);
          });
          assert.deepEqual(restored, expected);
        }
      });
    }
  }

  test("a match's save, which ends with the same checksum", async (context) => {
    const games = PLATFORMS.map((platform) => ({ ...platform, ...startC('saves', platform) }));
    context.after(() => games.forEach((game) => game.stop()));
    const manifest = read('examples/c/manifest.json', 'utf8');
    const policies = ['gatherer.js', 'raider.wasm'].map((name) =>
      read(`examples/policies/${name}`, 'hex'),
    );
    const endingOf = ({ checksum, statuses }) => ({
      checksum,
      stats: statuses.map(({ calls, errors, timeouts, maxFuel }) => ({
        calls,
        errors,
        timeouts,
        maxFuel,
      })),
    });
    const played = await Promise.all(
      games.map((game) => game.ask({ manifest, policies, saveAt: 90 })),
    );
    const expected = await alikeOn(games, (_, index) => endingOf(played[index]));
    assert.ok(expected.stats.every(({ calls, maxFuel }) => calls > 100 && maxFuel > 0));
    for (const { save, game } of played) {
      const resume = async ({ ask }) => endingOf(await ask({ manifest, save, game }));
      assert.deepEqual(await alikeOn(games, resume), expected);
    }
  });

  for (const writer of PLATFORMS) {
    test(`a store of ${writer.name}`, async (context) => {
      const dir = tempDir();
      const open = (platform) =>
        serverInC(context, { platform }).open({ dataDir: platform.path(dir) });
      const first = await open(writer);
      const ada = await first.enlist('owner-Ann', { name: 'Zoë' });
      await ada.agent('policyDeploy', mover(3));
      await ada.agent('publish');
      const match = await first.createMatch({ assignments: [ada.seat('red')] });
      await match.command('forfeit', { team: 'blue' });
      await match.dispose();
      await first.run('flush');
      async function contentsOf(server) {
        const commander = server.commander(ada.owner, ada.id);
        const { identity, record, policy } = await commander.status();
        const contents = {
          status: { identity, record, versions: policy.versions },
          token: await commander.ask('token'),
          source: await commander.ask('source', { version: 1 }),
          pool: await server.run('pool.list', {}),
          replay: await server.run('history.replay', { id: match.id }),
        };
        await server.close();
        return contents;
      }
      const expected = await contentsOf(first);
      assert.ok(expected.replay && expected.status.record.wins === 1 && expected.pool.length === 1);
      for (const reader of PLATFORMS)
        assert.deepEqual(await contentsOf(await open(reader)), expected, reader.name);
    });
  }
});
