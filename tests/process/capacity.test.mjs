// The limits of the process: mappings, address space and memory. A preloaded library makes them look small.

import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { describe, test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { inRepo, startProgram } from '../support/programs.mjs';
import { js, wasm } from '../support/sandbox.mjs';

const MIB = 1 << 20;
const LIMIT_BYTES = 512 * MIB;
const MAX_MAPPINGS = 4000;

// In each, the limit is on the cgroup above the process's own.
const CGROUPS = {
  v1: (folder) => ({
    cgroup: '4:memory:/pod/game\n0::/\n',
    mountinfo: `40 36 0:36 / ${folder}/groups rw - cgroup cgroup rw,memory\n`,
    'groups/memory.limit_in_bytes': '9223372036854771712\n',
    'groups/pod/memory.limit_in_bytes': `${LIMIT_BYTES}\n`,
    'groups/pod/memory.usage_in_bytes': '0\n',
    'groups/pod/game/memory.limit_in_bytes': '9223372036854771712\n',
    'groups/pod/game/memory.usage_in_bytes': '0\n',
    'groups/pod/game/memory.stat': 'total_rss 0\n',
  }),
  v2: (folder) => ({
    cgroup: '0::/pod/game\n',
    mountinfo: `40 36 0:36 / ${folder}/groups rw - cgroup2 cgroup2 rw\n`,
    'groups/cgroup.controllers': 'memory\n',
    'groups/pod/memory.max': `${LIMIT_BYTES}\n`,
    'groups/pod/memory.current': '0\n',
    'groups/pod/game/memory.max': 'max\n',
    'groups/pod/game/memory.current': '0\n',
    'groups/pod/game/memory.stat': 'anon 0\n',
  }),
};

const PROGRAMS = {
  C: [inRepo('target/c/embedding_crowd')],
  Node: [process.execPath, inRepo('tests/process/crowd.mjs')],
};

/** Starts a program that sees what `filesIn` gives in place of the files of /proc. */
function start(context, program, filesIn) {
  const folder = mkdtempSync(join(tmpdir(), 'playerthree-'));
  for (const [name, text] of Object.entries(filesIn(folder))) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  const child = startProgram('env', [
    `FAKE_PROC=${folder}`,
    `LD_PRELOAD=${inRepo('target/c/embedding_fake_proc.so')}`,
    ...program,
  ]);
  context.after(() => {
    child.stop();
    rmSync(folder, { recursive: true });
  });
  const read = (name) => readFileSync(`/proc/${child.process.pid}/${name}`, 'utf8');
  return {
    ask: child.ask,
    load: ({ runtime, code }, times = 1) =>
      child.ask({ action: 'load', runtime, hex: Buffer.from(code).toString('hex'), times }),
    call: (index, observation) => child.ask({ action: 'call', index, observation }),
    mappings: () => read('maps').split('\n').length,
    peakBytes: () => 1024 * /VmHWM:\s*(\d+)/.exec(read('status'))[1],
    /** Counts a page that instances share only once. */
    ownBytes: () => 1024 * /Pss:\s*(\d+)/.exec(read('smaps_rollup'))[1],
  };
}

function expectRefusal({ error }, cause) {
  assert.equal(error?.code, 'host_error', error?.message);
  assert.match(error.message, cause);
}

/** Takes as many more MiB as its observation says, and returns the total. */
const HOARDER = js(`const kept = [];
  function think(mib) { for (let i = 0; i < mib; i++) kept.push(new Uint8Array(${MIB}).fill(1)); return [kept.length]; }`);
/** Starts with 1 GiB and never grows. It touches 32 MiB more for each unit of its observation. */
const TOUCHER = wasm(
  '(global $end (mut i32) (i32.const 65536))',
  `(memory.fill (global.get $end) (i32.const 1) (i32.shl (local.get $input) (i32.const 25)))
   (global.set $end (i32.add (global.get $end) (i32.shl (local.get $input) (i32.const 25)))) (i32.const 1)`,
  '16384 16384',
);
const SMALL = {
  JS: HOARDER,
  wasm: wasm('', '(i32.const 0)'),
  'wasm with four memories': wasm('(memory 1 1) (memory 1 1) (memory 1 1)', '(i32.const 0)'),
};

for (const [name, program] of Object.entries(PROGRAMS)) {
  describe(name, () => {
    for (const [kind, policy] of Object.entries(SMALL)) {
      test(`loads stop well before the mappings run out, the game's included: ${kind}`, async (context) => {
        const game = start(context, program, () => ({ max_map_count: `${MAX_MAPPINGS}\n` }));
        await game.ask({ action: 'map', amount: 1500 });
        const full = await game.load(policy, MAX_MAPPINGS);
        expectRefusal(full, /vm\.max_map_count/);
        assert.ok(
          full.count > 80 && game.mappings() < 0.9 * MAX_MAPPINGS,
          `${full.count} policies, ${game.mappings()} mappings`,
        );
        assert.deepEqual((await game.call(0, 0)).intents, [0]);
        assert.equal((await game.ask({ action: 'restore', index: 0 })).error, undefined);
        await game.ask({ action: 'keep', amount: 1 });
        assert.equal((await game.load(policy, 50)).error, undefined);
      });
    }

    test('loads stop well before a limited address space is full', async (context) => {
      const game = start(context, ['prlimit', `--as=${100 * 2 ** 30}`, ...program], () => ({}));
      const full = await game.load(SMALL.wasm, 100);
      expectRefusal(full, /address space/);
      assert.ok(full.count >= 10 && full.count < 20, `${full.count}`);
      assert.deepEqual((await game.call(0, 0)).intents, [0]);
    });

    for (const [version, files] of Object.entries(CGROUPS)) {
      test(`a greedy policy is stopped within a cgroup ${version} limit, and a modest one still grows`, async (context) => {
        const game = start(context, program, files);
        await game.load(HOARDER, 3);
        expectRefusal(await game.call(1, 600), /default memory cap of 268435456 bytes/);
        // This one stops short of the end, and keeps what it has.
        assert.deepEqual((await game.call(2, 110)).intents, [110]);
        assert.deepEqual((await game.call(0, 30)).intents, [30]);
        assert.equal((await game.load(TOUCHER)).error, undefined);
        assert.deepEqual((await game.call(3, 1)).intents, [1]);
        expectRefusal(await game.call(3, 9), /default memory cap/);
        assert.deepEqual((await game.call(0, 10)).intents, [40]);
        assert.ok(game.peakBytes() < 0.75 * LIMIT_BYTES, `${game.peakBytes()}`);
      });
    }

    test('many policies that each stop short of the cap leave a small one room to grow', async (context) => {
      const game = start(context, program, CGROUPS.v2);
      await game.load(HOARDER, 9);
      for (const [index, mib] of [110, 60, 28, 16, 10, 6, 3, 2].entries())
        assert.deepEqual((await game.call(index + 1, mib)).intents, [mib]);
      assert.deepEqual((await game.call(0, 15)).intents, [15]);
      // The largest was stopped while it was idle.
      expectRefusal(await game.call(1, 0), /largest policy/);
      assert.deepEqual((await game.call(2, 0)).intents, [60]);
      assert.ok(game.peakBytes() < 0.75 * LIMIT_BYTES, `${game.peakBytes()}`);
    });

    test('small policies count with what they use, and can still grow when loads are refused', async (context) => {
      const game = start(context, program, CGROUPS.v2);
      const full = await game.load(HOARDER, 4000);
      expectRefusal(full, /default memory cap/);
      assert.ok(
        full.count > 1000 && game.ownBytes() < LIMIT_BYTES / 2,
        `${full.count} policies, ${game.ownBytes()} bytes`,
      );
      assert.deepEqual((await game.call(0, 10)).intents, [10]);
      assert.equal((await game.ask({ action: 'restore', index: 0 })).error, undefined);
      await game.ask({ action: 'keep', amount: 0 });
      assert.equal((await game.load(HOARDER, 1000)).error, undefined);
    });

    test("the game's own cap takes the place of the default", async (context) => {
      const game = start(context, program, CGROUPS.v2);
      await game.ask({ action: 'cap', amount: 1536 * MIB });
      const second = await game.load(HOARDER, 2);
      expectRefusal(second, /total memory cap/);
      assert.equal(second.count, 1);
      assert.deepEqual((await game.call(0, 150)).intents, [150]);
    });
  });
}

test('greedy policies that are still in their calls get no small one stopped', async (context) => {
  const game = start(context, PROGRAMS.Node, CGROUPS.v2);
  await game.ask({ action: 'workers', amount: 4 });
  await game.load(HOARDER, 2);
  await game.load(js(`${TAKE} function think(mib) { take(mib); for (;;); }`), 4);
  for (const index of [0, 1]) await game.call(index, 3);
  for (const [index, mib] of [105, 62, 32, 15].entries()) {
    await game.ask({ action: 'begin', index: 2 + index, observation: mib });
    await setTimeout(150);
  }
  for (const index of [0, 1, 0]) assert.deepEqual((await game.call(index, 0)).intents, [3]);
});

const TAKE = `const kept = []; function take(mib) { for (let i = 0; i < mib; i++) kept.push(new Uint8Array(${MIB}).fill(1)); }`;
/** Runs `statement` from tick 1 on, so that it passes the probe. */
const fromTickOne = (statement) =>
  `${TAKE} function think({ tick }) { if (tick > 0) { ${statement} } log(kept.length); return []; }`;

for (const binding of Object.keys(PROGRAMS)) {
  describe(`matches in ${binding}`, () => {
    function serve(context) {
      const { ask } = start(
        context,
        [process.execPath, inRepo('tests/process/crowded-server.mjs'), binding],
        CGROUPS.v2,
      );
      return async (owner, code) => {
        const match = await ask({ action: 'start', owner, code });
        return {
          step: (ticks) => ask({ action: 'step', match, ticks }),
          deploy: (next) => ask({ action: 'deploy', match, code: next }),
          lose: () => ask({ action: 'lose', match }),
        };
      };
    }

    test("an owner's many policies make room, though another owner has the largest", async (context) => {
      const play = serve(context);
      const large = await play('owner-ann', fromTickOne('take(50 - kept.length);'));
      const crowd = [];
      for (let count = 0; count < 12; count++)
        crowd.push(await play('owner-bob', fromTickOne('take(16 - kept.length);')));
      await large.step(2);
      for (const match of crowd) await match.step(2);
      assert.deepEqual((await large.step(1)).logs, ['0', '50', '50']);
      const stats = [];
      for (const match of crowd) stats.push(await match.step(1));
      assert.ok(stats.some(({ calls }) => calls < 3));
      assert.ok(stats.every(({ errors, spent }) => errors === 0 && !spent));
    });

    test('a policy that keeps growing into the cap is spent, and its loss counts', async (context) => {
      const match = await serve(context)('owner-ann', fromTickOne('take(600);'));
      const { spent, errors, lastError } = await match.step(20);
      assert.deepEqual([spent, errors, lastError.code], [true, 0, 'host_error']);
      assert.deepEqual(await match.lose(), []);
    });

    test('a player who has played cannot void a loss by deploying a greedy policy', async (context) => {
      const play = serve(context);
      const match = await play('owner-ann', fromTickOne(''));
      await match.step(3);
      // Its probe passes, and the host stops every call after that.
      await match.deploy(`${TAKE} function think() { take(90); return []; }`);
      await (await play('owner-bob', fromTickOne('take(100 - kept.length);'))).step(2);
      assert.equal((await match.step(30)).spent, true);
      assert.deepEqual(await match.lose(), []);
    });

    test('a policy is restarted while new loads are refused', async (context) => {
      const play = serve(context);
      const dying = await play('owner-ann', fromTickOne('if (tick === 1) for (;;);'));
      const crowd = [];
      for (const mib of [100, 60, 36])
        crowd.push(await play('owner-bob', fromTickOne(`take(${mib} - kept.length);`)));
      for (const match of crowd) await match.step(2);
      const { timeouts, successfulCalls } = await dying.step(4);
      assert.deepEqual([timeouts, successfulCalls], [1, 3]);
    });

    test('a match counts for nobody if the cap never let a policy play', async (context) => {
      const play = serve(context);
      const match = await play('owner-ann', `${TAKE} function think() { take(90); return []; }`);
      await (await play('owner-bob', fromTickOne('take(100 - kept.length);'))).step(2);
      const { spent, calls } = await match.step(20);
      assert.deepEqual([spent, calls, await match.lose()], [true, 0, ['host_fault']]);
    });
  });
}
