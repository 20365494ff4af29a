// Saved policies as the game changes: when they go stale, and how they are probed again.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, describe, test } from 'node:test';
import { gunzipSync } from 'node:zlib';
import { PLAYERS } from '../support/players.mjs';
import { startPostgres } from '../support/postgres.mjs';
import { inRepo } from '../support/programs.mjs';
import { BINDINGS, eventually, mover, tempDir, wasmMover } from '../support/servers.mjs';
import { durableStores, releasedStores } from './storages.mjs';

const postgres = await startPostgres();
after(postgres.stop);

const [ANN, BOB] = ['owner-Ann', 'owner-bob'];
const RED = { team: 'red', role: 'captain' };

function changeLimits(manifest) {
  manifest.control.intents.burst = 9;
  manifest.control.signals.ttlTicks = 20;
  Object.assign(manifest.control.policy, { msPerCall: 200, hz: 10 });
  manifest.tickRate = 20;
  manifest.report.max = manifest.view.fields.x.max = 99;
}
const narrowMoves = (manifest) => (manifest.intents.move.params.x.max = 6);

/** Where red's and blue's captains go with the commander's policy and one from the pool. */
async function movesOf(server, commander) {
  const match = await server.createMatch({
    assignments: [commander.seat('red')],
    controllers: { blue: { captain: 'policy' } },
  });
  await match.step();
  const moves = [
    await match.command('report', { team: 'red' }),
    await match.command('report', { team: 'blue' }),
  ];
  await match.dispose();
  return moves;
}

for (const [binding, start] of Object.entries(BINDINGS)) {
  describe(binding, () => {
    async function opened(context, storage) {
      const server = await start(context).open(storage);
      return {
        server,
        reopen: async (edit) => (await server.close(), server.open({ ...storage, edit })),
      };
    }

    test('limits, and schemas that no policy sees, make none stale', async (context) => {
      const { server, reopen } = await opened(context, { dataDir: tempDir() });
      const ada = await server.enlist(ANN, { kind: 'policy' });
      await ada.agent('policyDeploy', mover(5));
      await ada.agent('publish');
      await reopen(changeLimits);
      assert.deepEqual(
        [await movesOf(server, ada), await server.run('commanders.revalidate')],
        [[5, 5], []],
      );
      const edits = [
        narrowMoves,
        (manifest) => (manifest.matchData.fields.more = { t: 'opt', item: { t: 'bool' } }),
        (manifest) => (manifest.observationScope.defaults.captain = []),
      ];
      for (const edit of edits) {
        await reopen(edit);
        assert.equal((await ada.agent('policyRollback', { version: 1 })).error.code, 'bad_module');
      }
    });

    for (const [name, restore] of Object.entries(releasedStores(postgres))) {
      test(`the first release's policies outlast a later change of limits, and not one of schemas: ${name}`, async (context) => {
        const { server, reopen } = await opened(context, restore());
        const { id, token } = JSON.parse(
          readFileSync(inRepo('tests/cases/stores/expected-1.json'), 'utf8'),
        );
        const ada = server.commander(ANN, id, 'agent', token);
        await reopen(changeLimits);
        assert.deepEqual(await movesOf(server, ada), [4, 5]);
        await reopen(narrowMoves);
        assert.equal((await ada.agent('policyRollback', { version: 1 })).error.code, 'bad_module');
      });
    }

    for (const [name, storageOf] of Object.entries(durableStores(postgres))) {
      test(`stale policies are probed again, and those that pass are kept: ${name}`, async (context) => {
        const { server, reopen } = await opened(context, storageOf());
        const [ada, bob] = [
          await server.enlist(ANN, { kind: 'policy' }),
          await server.enlist(BOB, { kind: 'policy' }),
        ];
        const published = [];
        for (const artifact of [mover(7, '// secret\n'), wasmMover(5)]) {
          await ada.agent('policyDeploy', artifact);
          published.push((await ada.agent('publish')).policyId);
        }
        for (let count = 0; count < 10; count++) await bob.agent('policyDeploy', mover(3));
        await reopen(narrowMoves);

        const match = await server.createMatch({ assignments: [ada.seat('red')] });
        await match.step();
        assert.equal((await match.command('status', RED)).policy.activationError, 'stale_policy');
        const [passed, { error, ...failed }] = await ada.ask('revalidate');
        const own = { owner: ANN, id: ada.id, role: 'captain' };
        assert.deepEqual(
          [passed, failed, error.code],
          [{ ...own, version: 2, ok: true }, { ...own, version: 1, ok: false }, 'bad_output'],
        );
        await eventually(
          async () => (await match.step(), (await match.command('report', { team: 'red' })) === 5),
        );
        await match.dispose();

        const all = await server.run('commanders.revalidate');
        assert.deepEqual(
          all.filter(({ owner }) => owner === BOB).map(({ ok }) => ok),
          Array(10).fill(true),
        );
        assert.deepEqual(
          all.filter(({ policyId }) => policyId),
          [
            {
              policyId: published[0],
              role: 'captain',
              ok: false,
              error: { code: 'bad_output', message: '', tick: 0 },
            },
            { policyId: published[1], role: 'captain', ok: true },
          ],
        );
        await reopen(narrowMoves);
        assert.deepEqual(
          [
            await movesOf(server, bob),
            (await server.run('commanders.revalidate', { owner: ANN })).length,
          ],
          [[3, 5], 1],
        );
        await assert.rejects(server.run('commanders.revalidate', { owner: 'owner-nobody' }), {
          code: 'invalid',
        });

        const sources = [
          await ada.ask('source', { version: 1 }),
          await ada.ask('source', { version: 2 }),
        ];
        assert.deepEqual(
          sources.map(({ runtime, code }) => ({ runtime, code })),
          [mover(7, '// secret\n'), wasmMover(5)],
        );
        await assert.rejects(ada.ask('source', { version: 3 }), { code: 'invalid' });
        await assert.rejects(server.commander(BOB, ada.id).ask('source', { version: 1 }), {
          code: 'invalid',
        });
      });
    }
  });
}

for (const [binding, play] of Object.entries(PLAYERS)) {
  test(`the first release's snapshot of a match restores: ${binding}`, async (context) => {
    // In the sample, red has had three calls, and blue has died in its last two.
    const player = await play(context, {
      teams: ['red', 'blue'],
      controllers: { red: { captain: 'policy' }, blue: { captain: 'policy' } },
    });
    const codes = {
      red: 'let calls = 0; const think = () => [{ kind: "move", x: ++calls }];',
      blue: 'function think({ tick }) { if (tick > 0) new ArrayBuffer(1 << 21); return []; }',
    };
    for (const [team, code] of Object.entries(codes))
      await player.call(undefined, team, 'captain', 'policyDeploy', { runtime: 'js', code });
    await player.step();
    assert.deepEqual(
      await player.restore(
        gunzipSync(readFileSync(inRepo('tests/cases/snapshots/0.1.0/match.gz'))),
      ),
      { result: null },
    );
    for (let tick = 0; tick < 6; tick++) await player.step();
    const { errors, spent } = (await player.command('status', { team: 'blue', role: 'captain' }))
      .result.policy;
    assert.deepEqual(
      [(await player.command('report', { team: 'red' })).result, errors, spent],
      [6, 2, true],
    );
  });
}
