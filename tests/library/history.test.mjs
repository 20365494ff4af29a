// The history at length: what is kept, how it is listed, and how replays are stored.

import assert from 'node:assert/strict';
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { after, describe, test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { replayMatch } from 'playerthree/host';
import { arenaDefinition, arenaHost } from '../support/arena.mjs';
import { PLAYERS } from '../support/players.mjs';
import { startPostgres } from '../support/postgres.mjs';
import { inRepo } from '../support/programs.mjs';
import { random } from '../support/random.mjs';
import { BINDINGS, eventually, serverInC, tempDir, wasmMover } from '../support/servers.mjs';
import { writeOldHistory } from './old-history.mjs';
import { durableStores } from './storages.mjs';

const postgres = await startPostgres();
after(postgres.stop);

const [ANN, BOB] = ['owner-Ann', 'owner-bob'];
const DURABLE = durableStores(postgres);
const FLOOD = {
  runtime: 'js',
  code: "const think = () => Array.from({ length: 64 }, () => ({ kind: 'move', x: Math.floor(Math.random() * 7) }));",
};
const allowFlood = (manifest) =>
  Object.assign(manifest.control.policy, { maxIntentsPerCall: 64, hz: 10 });

const filesIn = (dir) =>
  readdirSync(dir, { recursive: true })
    .filter((name) => /\.(json|tmp)$/.test(name))
    .toSorted();
const traces = async (server) => (
  await server.poll(),
  server.heard.filter(({ event }) => event === 'trace').map(({ trace }) => trace)
);

async function play(server, settings = {}, ticks = 0) {
  const match = await server.createMatch(settings);
  await match.step(ticks);
  const replay = await match.command('replay');
  await match.dispose();
  return { id: match.id, replay };
}

/** The ids on every page. */
async function paged(server, filter = {}) {
  const ids = [];
  for (let before; ;) {
    const { matches, next } = await server.run('history.page', { ...filter, before });
    ids.push(...matches.map(({ id }) => id));
    if (next === undefined) return ids;
    before = next;
  }
}

async function flooder(server) {
  const commander = await server.enlist(ANN, { kind: 'policy' });
  await commander.ask('deploy', { role: 'captain', artifact: FLOOD });
  return { assignments: [commander.seat('red')] };
}

for (const [binding, start] of Object.entries(BINDINGS)) {
  for (const [store, storageOf] of Object.entries(DURABLE)) {
    describe(`${binding}, ${store}`, () => {
      test('nothing is deleted unless the game asks, and pages find it by owner and commander', async (context) => {
        const storage = storageOf();
        const server = await start(context).open(storage);
        const [ada, eve] = [await server.enlist(ANN), await server.enlist(ANN)];
        const seatings = [
          [ada.seat('red')],
          [eve.seat('red'), { team: 'blue', role: 'captain', owner: BOB, kind: 'human' }],
          [],
        ];
        const ids = [];
        for (let count = 0; count < 60; count++)
          ids.unshift((await play(server, { assignments: seatings[count % 3] })).id);
        const those = (...kinds) => ids.filter((_, index) => kinds.includes((59 - index) % 3));
        await server.close();

        await server.open(storage);
        await server.setTime(Date.now() + 400 * 86_400_000);
        await server.run('flush');
        assert.deepEqual(
          [
            (await server.run('history.list')).map(({ id }) => id),
            await paged(server),
            await paged(server, { limit: 7 }),
          ],
          [ids, ids, ids],
        );
        assert.deepEqual(
          [await paged(server, { owner: ANN, limit: 20 }), await paged(server, { owner: BOB })],
          [those(0, 1), those(1)],
        );
        assert.deepEqual(
          [
            await paged(server, { commander: ada.id }),
            await paged(server, { owner: ANN, commander: eve.id }),
          ],
          [those(0), those(1)],
        );
        for (const filter of [{ owner: 'nobody' }, { owner: BOB, commander: ada.id }])
          assert.deepEqual(await paged(server, filter), []);
        for (const bad of [{ limit: 0 }, { limit: 1001 }, { before: 'x' }, { own: ANN }])
          await assert.rejects(server.run('history.page', bad), { code: 'invalid' });

        assert.equal(await server.run('history.delete', { id: those(1)[0] }), true);
        assert.deepEqual(
          [
            await paged(server, { owner: BOB }),
            await server.run('history.find', { id: those(1)[0] }),
          ],
          [those(1).slice(1), null],
        );
        await server.close();
        await server.open({ ...storage, history: { maxMatches: 1 } });
        await server.run('flush');
        assert.deepEqual(
          [await paged(server), await paged(server, { owner: ANN }), await traces(server)],
          [ids.slice(0, 1), [], []],
        );
      });

      test('a long replay is stored in a tenth of its size, and comes back whole', async (context) => {
        const server = await start(context).open({ ...storageOf(), edit: allowFlood });
        const { id, replay } = await play(server, await flooder(server), 200);
        await server.run('flush');
        assert.ok(
          (await server.run('history.get', { id })).replayBytes <
            JSON.stringify(replay).length / 10,
        );
        assert.equal(
          JSON.stringify(await server.run('history.replay', { id })),
          JSON.stringify(replay),
        );
      });
    });
  }

  describe(binding, () => {
    test('a history in memory keeps 50 matches', async (context) => {
      const server = await start(context).open();
      for (let count = 0; count < 55; count++) await play(server);
      await server.run('flush');
      assert.equal((await paged(server)).length, 50);
    });

    test('one large replay goes before it pushes out the others, and that is traced', async (context) => {
      const server = await start(context).open({ edit: allowFlood, history: { maxBytes: 60_000 } });
      for (let count = 0; count < 20; count++) await play(server);
      const large = await play(server, await flooder(server), 200);
      await server.run('flush');
      assert.deepEqual(
        await server.run('history.replay', { id: large.id }),
        large.replay,
        'it stays while there is room',
      );
      for (let count = 0; count < 28; count++) await play(server);
      await server.run('flush');
      const kept = await server.run('history.list');
      assert.deepEqual(
        [kept.length, kept.filter(({ replayBytes }) => replayBytes === 0).map(({ id }) => id)],
        [49, [large.id]],
      );
      assert.deepEqual(
        (await traces(server)).map(({ code, message }) => [code, message.includes(large.id)]),
        [['replay_dropped', true]],
      );
    });

    test('a history of the first release is indexed once, and again after damage', async (context) => {
      const dataDir = tempDir();
      const ids = writeOldHistory(dataDir, 1300).toReversed();
      const ofOwner = ids.filter((_, index) => (1299 - index) % 3 === 0);
      const server = await start(context).open({ dataDir });
      const check = async () =>
        assert.deepEqual(
          [await paged(server, { limit: 300 }), await paged(server, { owner: 'owner-0' })],
          [ids, ofOwner],
        );
      await check();
      assert.deepEqual(
        [
          (await server.run('history.list')).length,
          (await server.run('history.find', { id: ids.at(-1) })).id,
        ],
        [1000, ids.at(-1)],
      );

      for (const id of [ids.shift(), ...ids.splice(700, 1)])
        await server.run('history.delete', { id });
      ofOwner.splice(0, Infinity, ...ofOwner.filter((id) => ids.includes(id)));
      assert.deepEqual(
        (await server.run('history.list')).map(({ id }) => id),
        ids.slice(0, 1000),
      );

      const index = join(dataDir, 'history/arena/index');
      const damages = [
        () => writeFileSync(join(index, '1-all.json'), '{"pa'),
        () => rmSync(join(index, '1-all-1.json')),
        () => rmSync(index, { recursive: true }),
      ];
      for (const damage of damages) {
        await server.close();
        damage();
        await server.open({ dataDir });
        await check();
      }
    });

    test('a session of version 2 from the committed sample opens whole', async (context) => {
      const dataDir = tempDir();
      cpSync(inRepo('tests/cases/stores/history-2'), join(dataDir, 'history'), { recursive: true });
      const server = await start(context).open({ dataDir });
      const [id] = await paged(server, { owner: ANN });
      const replay = await server.run('history.replay', { id });
      assert.deepEqual(
        [replay.entries.length, replayMatch(arenaDefinition(), replay).adapter.hash],
        [1566, 531488],
      );
    });

    test('what a killed host left is swept, and nothing else', async (context) => {
      const dataDir = tempDir();
      const server = await start(context).open({ dataDir });
      const ada = await server.enlist(ANN);
      await ada.agent('policyDeploy', wasmMover(1));
      await ada.agent('publish');
      await play(server);
      await server.close();
      writeOldHistory(dataDir, 600);
      await server.open({ dataDir });
      await eventually(async () => (await server.run('history.list')).length === 601);
      await server.close();
      const plant = (name) => (
        mkdirSync(dirname(join(dataDir, name)), { recursive: true }),
        writeFileSync(join(dataDir, name), '{}')
      );
      [
        'pool/arena/notes.json',
        'history/arena/notes.tmp',
        'history/arena/m_1.json',
        'history/other/m_00000000000000ff.json',
      ].forEach(plant);
      const before = filesIn(dataDir);
      [
        `commanders/arena/artifacts/${ANN}/${ada.id}/2.json`,
        `commanders/arena/artifacts/${ANN}/${ada.id}/3.tmp`,
        'commanders/arena/artifacts/owner-gone/some-id/1.json',
        'commanders/arena/owners/owner-!ann.tmp',
        'commanders/arena/commanders.tmp',
        'pool/arena/pol_123456789.json',
        'pool/arena/pol_123456788.tmp',
        'history/arena/m_ffffffffffffffff.json',
        'history/arena/records/m_ffffffffffffffff.tmp',
        'history/arena/index/1-all.tmp',
      ].forEach(plant);
      await server.open({ dataDir });
      await eventually(() => filesIn(dataDir).length <= before.length);
      await server.close();
      const orphans = () =>
        readdirSync(dataDir, { recursive: true }).filter((name) => name.endsWith('.orphan'));
      assert.deepEqual([filesIn(dataDir), orphans().length], [before, 3]);

      const longAgo = new Date(Date.now() - 31 * 86_400_000);
      for (const name of orphans()) utimesSync(join(dataDir, name), longAgo, longAgo);
      await server.open({ dataDir });
      await eventually(() => orphans().length === 0);
    });

    test('records that an operator moves away and brings back have lost nothing', async (context) => {
      const dataDir = tempDir();
      const server = await start(context).open({ dataDir });
      const ada = await server.enlist(ANN);
      await ada.agent('policyDeploy', wasmMover(4));
      await ada.agent('publish');
      const played = await play(server);
      await server.close();
      const dirs = [
        'commanders/arena/owners',
        'pool/arena/publishers',
        'history/arena/records',
      ].map((dir) => join(dataDir, dir));
      for (const dir of dirs) renameSync(dir, `${dir}-away`);
      await server.open({ dataDir });
      assert.equal(
        (await eventually(async () => (await traces(server))[0])).code,
        'orphans_set_aside',
      );
      await server.close();
      for (const dir of dirs) {
        rmSync(dir, { recursive: true, force: true });
        renameSync(`${dir}-away`, dir);
      }

      await server.open({ dataDir });
      await eventually(async () => (await paged(server)).includes(played.id));
      assert.deepEqual(await server.run('history.replay', { id: played.id }), played.replay);
      const match = await server.createMatch({
        assignments: [ada.seat('red')],
        controllers: { blue: { captain: 'policy' } },
      });
      await match.step();
      assert.deepEqual(
        [
          await match.command('report', { team: 'red' }),
          await match.command('report', { team: 'blue' }),
        ],
        [4, 4],
      );
    });

    test("a sweep leaves another game's files in a shared directory", async (context) => {
      const dir = tempDir();
      const options = { poolDir: dir, history: { dir } };
      const server = await start(context).open({
        ...options,
        edit: (manifest) => (manifest.id = 'other'),
      });
      const ada = await server.enlist(ANN);
      await ada.agent('policyDeploy', wasmMover(1));
      const [{ policyId }, { id }] = [await ada.agent('publish'), await play(server)];
      await server.close();
      await server.open(options);
      await server.close();
      assert.deepEqual(
        [policyId, id].map((name) => existsSync(join(dir, `${name}.json`))),
        [true, true],
      );
    });
  });
}

test('hosts that share a database list each of their matches once', async (context) => {
  const storage = DURABLE.postgres();
  const hosts = await Promise.all(
    Object.values(BINDINGS).map((start) => start(context).open(storage)),
  );
  async function playMany(host) {
    const ids = [];
    for (let count = 0; count < 40; count++)
      ids.push(
        (
          await play(host, {
            assignments: [{ team: 'red', role: 'captain', owner: ANN, kind: 'human' }],
          })
        ).id,
      );
    await host.run('flush');
    return ids;
  }
  const ids = (await Promise.all(hosts.map(playMany))).flat().toSorted();
  for (const host of hosts)
    assert.deepEqual(
      [(await paged(host)).toSorted(), (await paged(host, { owner: ANN })).toSorted()],
      [ids, ids],
    );
});

test(
  'kills while matches are saved and trimmed leave every match listed, and no other record',
  { timeout: 120_000 },
  async (context) => {
    const [dataDir, { below }] = [tempDir(), random(11)];
    const dir = join(dataDir, 'history/arena');
    for (let kills = 0; kills < 60; kills++) {
      const server = await serverInC(context).open({ dataDir, history: { maxMatches: 5 } });
      const killed = setTimeout(5 + below(30)).then(() => server.process.kill('SIGKILL'));
      await assert.rejects(async () => {
        for (let count = 0; count < 60; count++) {
          await play(server, {
            assignments: [{ team: 'red', role: 'captain', owner: ANN, kind: 'human' }],
          });
          await server.runBlocking('flush');
        }
        await killed.then(server.poll);
      }, /ended without an answer/);
      await killed;
    }
    const server = await serverInC(context).open({ dataDir });
    const [ids, own] = [await paged(server), await paged(server, { owner: ANN })];
    const expected = ids.flatMap((id) => [`${id}.json`, `records/${id}.json`]).toSorted();
    assert.deepEqual(
      [
        own,
        filesIn(dir).filter((name) => !/^index.*json$/.test(name)),
        (await traces(server)).filter(({ code }) => code !== 'orphans_set_aside'),
      ],
      [ids, expected, []],
    );
    assert.ok(ids.length > 0);
  },
);

for (const [binding, start] of Object.entries(PLAYERS)) {
  test(`a replay can be read in small pieces while its match goes on: ${binding}`, async (context) => {
    const player = await start(context, {});
    for (let tick = 0; tick < 2000; tick++) await player.step();
    const [{ result: replay }, { result: pieces }] = [
      await player.command('replay'),
      await player.replayText(),
    ];
    assert.equal(pieces.join(''), JSON.stringify(replay));
    assert.ok(pieces.length > 4 && pieces.every((piece) => piece.length < 66_000));
  });
}

test('replayAsync gives the same replay, and lets the event loop turn', async (context) => {
  const match = arenaHost(context).create();
  await match.step(2000);
  let hasTurned = false;
  setImmediate(() => (hasTurned = true));
  assert.deepEqual(
    [JSON.stringify(await match.replayAsync()), hasTurned],
    [JSON.stringify(match.replay()), true],
  );
});
