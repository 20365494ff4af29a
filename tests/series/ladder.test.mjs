// One host's ladder, through C and through Node.

import assert from 'node:assert/strict';
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { counted, LADDER, playLadder, publish, risky, withLadder } from '../support/entrants.mjs';
import { inRepo } from '../support/programs.mjs';
import { random } from '../support/random.mjs';
import { BINDINGS, eventually, serverInC, tempDir } from '../support/servers.mjs';

const board = (server, args = {}) => server.run('ladder.leaderboard', args);
const matchesOf = ({ wins, losses, draws }) => wins + losses + draws;
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

async function publishAll(server, chances) {
  const ids = [];
  for (const [index, chance] of chances.entries())
    ids.push((await publish(server, `owner-no-${index}`, risky(chance))).policyId);
  return ids;
}

for (const [binding, start] of Object.entries(BINDINGS)) {
  describe(binding, () => {
    const open = (context, options) => start(context).open({ edit: withLadder, ...options });

    test('ratings put entries in their order, and are there after a restart', async (context) => {
      const storage = { dataDir: tempDir() };
      const server = await open(context, storage);
      const [middle, best, worst] = await publishAll(server, [0.2, 0, 1]);
      await playLadder(server, 60);
      const { size, entries } = await board(server);
      assert.deepEqual(
        entries.map(({ rank, policyId }) => [rank, policyId]),
        [
          [1, best],
          [2, middle],
          [3, worst],
        ],
      );
      assert.equal(sum(entries.map(matchesOf)), 2 * (await counted(server)));
      assert.deepEqual(await board(server, { offset: 1, limit: 1 }), {
        size,
        entries: [entries[1]],
      });

      await server.close();
      await server.open({ edit: withLadder, ...storage });
      assert.deepEqual(await board(server), { size, entries });
      const first = await server.run('ladder.matches', { id: best, limit: 5 });
      const rest = await server.run('ladder.matches', { id: best, before: first.next, limit: 100 });
      const all = [...first.matches, ...rest.matches];
      assert.deepEqual(
        [new Set(all.map(({ id }) => id)).size, rest.next],
        [Math.min(100, matchesOf(entries[0])), null],
      );
      assert.equal(
        all[0].entries.find(({ policyId }) => policyId === best).rating,
        entries[0].rating,
      );
    });

    test("one owner's entries never meet, and a disabled entry does not play", async (context) => {
      const server = await open(context, { independent: true });
      const own = [
        await publish(server, 'owner-Ann', risky(0.2)),
        await publish(server, 'owner-Ann', risky(0.3)),
      ];
      const [other, disabled] = await publishAll(server, [0.25, 0.26]);
      await server.run('pool.setDisabled', { id: disabled, disabled: true });
      await playLadder(server, 30);
      const { entries } = await board(server);
      assert.deepEqual(
        entries.map(({ policyId }) => policyId).toSorted(),
        [...own.map(({ policyId }) => policyId), other].toSorted(),
      );
      assert.equal(
        matchesOf(await server.run('ladder.entry', { id: other })),
        await counted(server),
      );
    });

    test('a free-for-all has an entry on each side, and a series plays the same match', async (context) => {
      const server = await open(context, { ownStore: true });
      const [id] = await publishAll(server, [0.1, 0.2, 0.3]);
      await playLadder(server, 3, { teams: undefined });
      const [{ seed, games, entries }] = (await server.run('ladder.matches', { id })).matches;
      const entrants = entries.map(({ policyId }) => ({ name: policyId, policyId }));
      const { result } = await server.series({ entrants, games, seed, maxTicks: LADDER.maxTicks });
      const pointsOf = (name) =>
        sum(
          result.headToHead.map(
            ({ entrant, opponent, wins, losses, draws }) =>
              (entrant === name) * (wins + draws / 2) + (opponent === name) * (losses + draws / 2),
          ),
        );
      assert.deepEqual([entries.length, result.games], [3, games]);
      assert.deepEqual(
        entries.map(({ points }) => points),
        entrants.map(({ name }) => pointsOf(name)),
      );
    });

    test('an entry that leaves the pool takes its rating and its matches along', async (context) => {
      const dataDir = tempDir();
      const server = await open(context, { dataDir });
      const [id] = await publishAll(server, [0.1, 0.2]);
      await playLadder(server, 3);
      await server.run('pool.unpublish', { id });
      assert.equal((await board(server)).size, 1);
      await assert.rejects(server.run('ladder.entry', { id }), { code: 'invalid' });
      assert.deepEqual(
        readdirSync(dataDir, { recursive: true }).filter(
          (path) => path.includes(id) && path.endsWith('.json'),
        ),
        [],
      );
    });

    test('the first stored ladder opens whole, and plays on', async (context) => {
      const [dataDir, sample] = [tempDir(), inRepo('tests/cases/stores/ladder-1')];
      cpSync(join(sample, 'data'), dataDir, { recursive: true });
      const server = await open(context, { dataDir });
      const expected = JSON.parse(readFileSync(join(sample, 'expected.json'), 'utf8'));
      const id = expected.leaderboard.entries[0].policyId;
      assert.deepEqual(
        { leaderboard: await board(server), matches: await server.run('ladder.matches', { id }) },
        expected,
      );
      await playLadder(server, 2);
      assert.equal(
        matchesOf(await server.run('ladder.entry', { id })),
        expected.matches.matches.length + (await counted(server)),
      );
    });

    test('it needs the manifest to offer it, and sound options', async (context) => {
      const server = await start(context).open();
      await assert.rejects(server.run('ladder.start', {}), { reason: /control\.ladder/ });
      await server.close();
      await server.open({ edit: withLadder });
      await assert.rejects(server.run('ladder.start', { matchesAtOnce: 0 }), {
        code: 'invalid',
        reason: /matchesAtOnce/,
      });
      await assert.rejects(server.run('ladder.start', { teams: ['pink'] }), {
        code: 'invalid',
        reason: /teams/,
      });
      assert.equal((await server.run('ladder.activity')).playing, false);
    });
  });
}

test('in JSON files, a match that a kill cuts short counts for both entries or neither', async (context) => {
  const options = { edit: withLadder, dataDir: tempDir(), independent: true };
  const { below } = random(1);
  let server = await serverInC(context).open(options);
  await publishAll(server, [0.2, 0.3]);
  for (let kills = 0; kills < 12; kills++) {
    await server.run('ladder.start', LADDER);
    await eventually(async () => (await server.poll(), counted(server)));
    for (let polls = below(20); polls > 0; polls--) await server.poll();
    await server.kill();
    server = await serverInC(context).open(options);
  }
  await playLadder(server, 5);
  const [one, other] = (await board(server)).entries;
  assert.deepEqual([one.wins, one.losses, one.draws], [other.losses, other.wins, other.draws]);
});
