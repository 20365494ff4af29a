// What an author can find out about practice runs and finished matches, through C and Node.

import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { BINDINGS, mover, tempDir } from '../support/servers.mjs';

const MAIN = `import { choose } from './plan';
export function think(obs: { tick: number }) {
  log('at', obs.tick);
  return choose(obs.tick);
}`;
/** 7 is hit, 8 is refused by the game and 12 by the schema. */
const PLAN = `export function choose(tick: number) {
  if (tick === 6 || tick === 10) throw new Error('lost ' + tick);
  return [{ kind: 'move', x: { 2: 7, 4: 8, 8: 12 }[tick] ?? 1 }];
}`;
const BOT = { runtime: 'js', modules: { 'main.ts': MAIN, 'plan.ts': PLAN }, entry: 'main.ts' };
const RUN = { opponent: 'easy', ticks: 12, seed: 5 };
const move = (x, ack = { ok: true }) => [{ intent: { kind: 'move', x }, ack }];
const failure = (tick) => ({
  code: 'threw',
  message: `Error: lost ${tick} (plan.ts:2:40)`,
  stack: ['choose (plan.ts:2:40)', 'think (main.ts:4:10)'],
  tick,
});
const NOT_FOUND = { code: 'invalid' };

for (const [binding, start] of Object.entries(BINDINGS))
  describe(binding, () => {
    async function withAda(context, options) {
      const server = await start(context).open(options);
      return { server, ada: await server.enlist('owner-ada') };
    }

    test('practice gives its seed and both ends of its errors, and any window can be read', async (context) => {
      const { ada } = await withAda(context);
      const { seed, run, policy } = await ada.agent('practice', { ...RUN, artifact: BOT });
      assert.deepEqual([seed, policy.firstError, policy.lastError], [5, failure(6), failure(10)]);
      const review = await ada.agent('review', { from: 2, to: 8 });
      const invalid = review.rows.at(-1).intents[0].ack;
      assert.deepEqual([invalid.code, invalid.path], ['invalid', ['x']]);
      assert.deepEqual(review, {
        run,
        ticks: 12,
        rows: [
          { tick: 2, logs: ['at 2'], intents: move(7) },
          { tick: 3, events: [{ tick: 3, kind: 'hit', team: 'red' }] },
          {
            tick: 4,
            logs: ['at 4'],
            intents: move(8, { ok: false, code: 'game', gameCode: 'blocked' }),
          },
          { tick: 6, logs: ['at 6'], errors: [failure(6)] },
          { tick: 8, logs: ['at 8'], intents: move(12, invalid) },
        ],
      });
      const seen = await ada.ask('review', {
        role: 'captain',
        request: { run, to: 4, show: ['observation'], fields: ['x'] },
      });
      assert.deepEqual(
        seen.rows.map(({ tick, observation }) => [tick, observation]),
        [
          [0, { x: 0 }],
          [2, { x: 1 }],
          [4, { x: 7 }],
        ],
      );
      const failed = await ada.agent('review', { onlyErrors: true, fields: ['tick'] });
      assert.deepEqual(
        failed.rows.map(({ tick, observation, errors }) => [tick, observation, errors]),
        [6, 10].map((tick) => [tick, { tick }, [failure(tick)]]),
      );
      await assert.rejects(ada.agent('review', { from: 13 }), { code: 'invalid' });
    });

    test('a long run comes in pages, and says which logs it has dropped', async (context) => {
      const { ada } = await withAda(context);
      const code =
        'function think(obs) { for (const n of [1, 2, 3]) log(String(obs.tick).padEnd(64, ".")); return []; }';
      const artifact = { runtime: 'js', code };
      await ada.agent('practice', { ...RUN, ticks: 10_000, artifact });
      const first = await ada.agent('review', {});
      assert.equal(first.nextFrom, first.rows.at(-1).tick + 2);
      assert.ok(JSON.stringify(first).length < 24_000);
      const { from, to } = first.logsDropped;
      assert.ok(from > 2000 && to < 8000);
      const logsAt = async (tick) =>
        (await ada.agent('review', { from: tick, to: tick })).rows[0].logs?.length;
      assert.deepEqual([await logsAt(9998), await logsAt(5000)], [3, undefined]);
      await ada.agent('practice', { ...RUN, ticks: 10_000, artifact, keepLogsFrom: 5000 });
      assert.equal(await logsAt(5000), 3);
    });

    test('only changed files need be sent, since a practice run or a version', async (context) => {
      const dataDir = tempDir();
      const { server, ada } = await withAda(context, { dataDir });
      const plan = (x) => ({
        'plan.ts': `export const choose = () => [{ kind: 'move', x: ${x} }];`,
      });
      const practise = (artifact) => ada.agent('practice', { ...RUN, artifact });
      await assert.rejects(practise({ runtime: 'js', base: 'practice' }), { code: 'invalid' });
      const broken = await practise({
        ...BOT,
        modules: { 'main.ts': MAIN, 'plan.ts': 'export const' },
      });
      assert.match(broken.policy.lastError.message, /\(plan\.ts:1:\d+\)$/);
      assert.equal(
        (await practise({ runtime: 'js', base: 'practice', modules: plan(3) })).report,
        3,
      );
      assert.equal(
        (await ada.agent('policyDeploy', { runtime: 'js', base: 'practice' })).version,
        1,
      );
      await server.close();

      await server.open({ dataDir });
      const again = (method, args) => ada.ask(method, { role: 'captain', ...args });
      const changed = (x) => ({ runtime: 'js', base: 1, modules: plan(x) });
      assert.equal(
        (await again('practice', { request: { ...RUN, artifact: changed(4) } })).report,
        4,
      );
      const removed = await again('deploy', {
        artifact: { runtime: 'js', base: 1, modules: { 'plan.ts': null } },
      });
      assert.match(removed.error.message, /^cannot find '\.\/plan'/);
      const { version } = await again('deploy', {
        artifact: { ...changed(0), modules: { 'plan.ts': PLAN } },
      });
      assert.deepEqual((await again('practice', { request: RUN })).policy.lastError, failure(10));
      await assert.rejects(again('deploy', { artifact: { runtime: 'js', base: version + 1 } }), {
        code: 'invalid',
      });
    });

    test('a profile names the slow function, the slowest tick, the load and the heap', async (context) => {
      const { ada } = await withAda(context, {
        edit: ({ control }) => (control.policy.msPerCall = 1000),
      });
      const slow =
        'export function search(steps: number) {\n  let sum = 0;\n  for (let i = 0; i < steps; i++) sum += i % 7;\n  return sum;\n}';
      const main = `import { search } from './slow'; let kept: unknown;
        export function init() { search(300_000); }
        export function think(obs: any) { kept = new Uint8Array(300_000); search(obs.tick === 6 ? 3e6 : 1e5); return []; }`;
      const artifact = {
        runtime: 'js',
        modules: { 'main.ts': main, 'slow.ts': slow },
        entry: 'main.ts',
      };
      assert.equal((await ada.agent('practice', { ...RUN, artifact })).profile, undefined);
      const { profile } = await ada.agent('practice', { ...RUN, artifact, profile: true });
      const [worst] = profile.functions;
      assert.deepEqual([worst.name, worst.at, profile.slowestTick], ['search', 'slow.ts:1:8', 6]);
      assert.ok(profile.functions.find(({ name }) => name === 'think').totalMs >= worst.selfMs);
      assert.ok(
        profile.initMs > 0 && profile.peakHeapBytes >= 600_000 && profile.peakHeapBytes < 800_000,
      );
    });

    test('a finished match shows each commander its own seat, also after a restart, and nobody else', async (context) => {
      const dataDir = tempDir();
      const { server, ada } = await withAda(context, { dataDir });
      const [bob, eve] = [await server.enlist('owner-bob'), await server.enlist('owner-eve')];
      await ada.agent('policyDeploy', BOT);
      await bob.agent('policyDeploy', mover(3));
      const { run: practised } = await ada.agent('practice', RUN);
      const match = await server.createMatch({ assignments: [ada.seat('red'), bob.seat('blue')] });
      await match.step(7);
      await assert.rejects(ada.agent('review', { run: match.id }), NOT_FOUND);
      await match.command('forfeit', { team: 'blue' });

      const rowsOf = async (who, run) =>
        (
          await who.ask('review', {
            role: 'captain',
            request: { run, from: 6, to: 6, fields: ['team'] },
          })
        ).rows;
      async function check() {
        assert.deepEqual(await rowsOf(ada, match.id), [
          { tick: 6, observation: { team: 'red' }, logs: ['at 6'], errors: [failure(6)] },
        ]);
        assert.deepEqual(await rowsOf(bob, match.id), [
          { tick: 6, observation: { team: 'blue' }, intents: move(3) },
        ]);
        for (const run of [match.id, practised, undefined, '../x'])
          await assert.rejects(rowsOf(eve, run), NOT_FOUND);
      }
      await check();
      assert.equal((await ada.agent('review', {})).run, match.id);
      await match.dispose();
      await server.close();
      await server.open({ dataDir });
      await check();
    });

    test('a commander who was replaced reviews its own ticks, and no later ones', async (context) => {
      const dataDir = tempDir();
      const { server, ada } = await withAda(context, { dataDir });
      const bob = await server.enlist('owner-bob');
      await ada.agent('policyDeploy', BOT);
      await bob.agent('policyDeploy', mover(3));
      const match = await server.createMatch({ assignments: [ada.seat('red')] });
      await match.step(8);
      await match.command('assign', bob.seat('red'));
      await bob.agent('policyStatus');
      await match.step(6);
      await match.command('forfeit', { team: 'blue' });

      const review = (who, from) =>
        who.ask('review', {
          role: 'captain',
          request: { run: match.id, from, show: ['logs', 'intents'] },
        });
      async function check() {
        assert.deepEqual((await review(ada, 6)).rows, [
          { tick: 6, logs: ['at 6'], errors: [failure(6)] },
        ]);
        await assert.rejects(review(ada, 9), { code: 'invalid' });
        assert.deepEqual((await review(bob, 0)).rows.at(-1), { tick: 12, intents: move(3) });
      }
      await check();
      await match.dispose();
      await server.close();
      await server.open({ dataDir });
      await check();
    });

    test("a probe's error has the tick of its observation", async (context) => {
      const { server, ada } = await withAda(context);
      const match = await server.createMatch({ assignments: [ada.seat('red')] });
      await match.step(6);
      assert.deepEqual((await ada.agent('policyDeploy', BOT)).error, failure(6));
    });

    test("a drafted policy's logs, errors and stacks reach nobody", async (context) => {
      const { server, ada } = await withAda(context);
      await ada.agent('policyDeploy', BOT);
      const { policyId } = await ada.agent('publish');
      const bob = await server.enlist('owner-bob');
      const match = await server.createMatch({ assignments: [bob.seat('red')] });
      await match.command('setController', {
        team: 'red',
        role: 'captain',
        controller: 'policy',
        poolPolicy: policyId,
      });
      await bob.agent('policyStatus');
      await match.step(12);
      await match.command('forfeit', { team: 'blue' });
      const { rows } = await bob.agent('review', { from: 6, to: 8 });
      assert.deepEqual(rows, [{ tick: 6, errors: [{ code: 'threw', message: '', tick: 6 }] }]);
    });

    test('an agent in the lobby can get a sample observation and match data', async (context) => {
      const { ada } = await withAda(context);
      const { observation } = await ada.agent('observe', { sample: true });
      assert.deepEqual([observation.tick, observation.team], [0, 'red']);
      assert.match(
        (await ada.agent('briefing', { topic: 'match-data', sample: true })).text,
        /team: "red"/,
      );
    });
  });
