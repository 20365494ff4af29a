// Series of the arena, through C and through Node.

import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { replayMatch } from 'playerthree/host';
import { arenaDefinition } from '../support/arena.mjs';
import { captain, js, publish, risky, TWO_TEAMS } from '../support/entrants.mjs';
import { BINDINGS, serverInC, serverInNode, wasmMover } from '../support/servers.mjs';

const [STRONG, WEAK] = [captain('strong', risky(0.05)), captain('weak', risky(0.3))];
const PAIR = { entrants: [WEAK, STRONG], games: 100, teams: TWO_TEAMS };
const names = ({ standings }) => standings.map(({ name }) => name);
const withoutTimes = (value) =>
  JSON.parse(JSON.stringify(value, (key, member) => (key.endsWith('Ms') ? undefined : member)));

for (const [binding, start] of Object.entries(BINDINGS)) {
  describe(binding, () => {
    const open = (context, options) => start(context).open(options);

    test('each seed is played from both sides, and the stronger ranks first', async (context) => {
      const { result, games } = await (await open(context)).series(PAIR);
      assert.deepEqual(
        [result.status, result.games, names(result)],
        ['complete', 100, ['strong', 'weak']],
      );
      assert.deepEqual(
        games.map(({ number }) => number),
        [...Array(100).keys()],
      );
      assert.equal(new Set(games.map(({ seed }) => seed)).size, 50);
      assert.equal(
        new Set(games.map(({ seed, sides }) => `${seed} ${sides[0].entrant}`)).size,
        100,
      );

      const [first, second] = result.standings;
      const won = ({ sides }) =>
        sides.some((side) => side.entrant === 'strong' && side.outcome === 'win');
      assert.equal(first.wins, games.filter(won).length);
      assert.equal(first.wins + first.losses + first.draws, 100);
      assert.ok(first.rating > 1600 && Math.abs(first.rating + second.rating - 3000) < 1e-6);
      const [{ entrant, score, interval }] = result.headToHead;
      assert.ok(
        entrant === 'strong' && 0.5 < interval.low && interval.low < score && score < interval.high,
      );
      const ticks = games.map((game) => game.metrics.match.ticks);
      assert.deepEqual(
        [result.metrics.ticks.count, result.metrics.ticks.max],
        [100, Math.max(...ticks)],
      );
      assert.ok(first.cost.calls >= 100 && first.cost.maxCpuMs > 0);
    });

    test('in a free-for-all, every entrant has every side equally often', async (context) => {
      const entrants = [WEAK, STRONG, { name: 'bot', bot: 'easy' }, captain('rash', risky(0.9))];
      const { result, games } = await (await open(context)).series({ entrants, games: 90 });
      assert.deepEqual(names(result), ['bot', 'strong', 'weak', 'rash']);
      assert.equal(result.headToHead.length, 6);
      const seatings = Object.create(null);
      for (const { side, entrant } of games.flatMap(({ sides }) => sides))
        seatings[`${side} ${entrant}`] = (seatings[`${side} ${entrant}`] ?? 0) + 1;
      assert.deepEqual(Object.values(seatings), Array(12).fill(result.games / 4));
    });

    test('stored versions, pool entries and wasm play, and a pool entry shows nothing of itself', async (context) => {
      const server = await open(context);
      const telling = js(
        `let calls = 0; function think() { log('secret'); if (calls++ % 2) throw new Error('secret'); return []; }`,
      );
      const { policyId } = await publish(server, 'owner-Bob', telling);
      const ada = await server.enlist('owner-Ann');
      for (const chance of [1, 0.1])
        await ada.ask('deploy', { role: 'captain', artifact: risky(chance) });
      const commander = { owner: ada.owner, id: ada.id };
      const entrants = [
        { name: 'pool', policyId },
        { name: 'old', commander, version: 1 },
        { name: 'new', commander },
        captain('wasm', wasmMover(1)),
      ];
      const request = { entrants, games: 48, teams: TWO_TEAMS, maxTicks: 60 };
      const { result, games } = await server.series(request);
      assert.deepEqual(names(result).slice(2), ['new', 'old']);
      const pool = result.standings.find(({ name }) => name === 'pool');
      assert.deepEqual([pool.failures, pool.firstError.code], [0, 'threw']);
      const { number } = games.find(
        ({ sides, ticks }) => ticks === 60 && sides[0].entrant === 'pool',
      );
      assert.doesNotMatch(
        JSON.stringify([result, await server.seriesGame(request, number)]),
        /secret/,
      );
    });

    test('an entrant that fails loses, and a game that never ends is drawn at the limit', async (context) => {
      const broken = {
        syntax: js('function think( {'),
        throws: js('function think() { throw new Error("always"); }'),
        grows: js('const all = []; function think() { for (;;) all.push([all.length]); }'),
      };
      const server = await open(context);
      const bot = { name: 'bot', bot: 'easy' };
      const request = { games: 2, teams: TWO_TEAMS, maxTicks: 50 };
      for (const [name, artifact] of Object.entries(broken)) {
        const { result } = await server.series({
          ...request,
          entrants: [captain(name, artifact), bot],
        });
        const [winner, loser] = result.standings;
        assert.deepEqual([winner.wins, loser.name, loser.losses, loser.failures], [2, name, 2, 2]);
        assert.equal(loser.firstError.game, 0);
      }
      const { result } = await server.series({
        ...request,
        entrants: [bot, { ...bot, name: 'twin' }],
      });
      assert.deepEqual([result.unfinished, result.standings[0].draws], [2, 2]);
    });

    test('with more sides than entrants, a failure is one lost game', async (context) => {
      const entrants = [captain('broken', js('function think( {')), captain('idle', risky(0))];
      const { result } = await (await open(context)).series({ entrants, games: 4, maxTicks: 5 });
      assert.deepEqual(
        result.standings.map(({ name, wins, losses, failures }) => [name, wins, losses, failures]),
        [
          ['idle', 4, 0, 0],
          ['broken', 0, 4, 4],
        ],
      );
    });

    test("a policy's own text cannot make its timeout the host's fault", async (context) => {
      const entry = 'over the hang guard.js';
      const artifact = {
        runtime: 'js',
        entry,
        modules: { [entry]: 'export function think() { for (;;); }' },
      };
      const request = {
        ...PAIR,
        games: 2,
        maxTicks: 1,
        entrants: [WEAK, captain('endless', artifact)],
      };
      const { result } = await (await open(context)).series(request);
      assert.match(result.standings[1].firstError.message, /hang guard\.js/);
      assert.deepEqual([result.replayed, result.standings[1].failures], [0, 2]);
    });

    test('a comparison stops once it is clear', async (context) => {
      const server = await open(context);
      const compare = async (entrants) =>
        (await server.series({ ...PAIR, entrants, games: 5000, compare: true })).result;
      const [better, worse] = [await compare([WEAK, STRONG]), await compare([STRONG, WEAK])];
      const equal = await compare([WEAK, { ...WEAK, name: 'twin' }]);
      assert.deepEqual(
        [better, worse, equal].map(({ comparison }) => comparison.verdict),
        ['better', 'worse', 'equal'],
      );
      const idle = ['a', 'b'].map((name) => ({ name, bot: 'easy' }));
      const cut = await server.series({
        ...PAIR,
        entrants: idle,
        games: 5000,
        maxTicks: 1,
        compare: true,
      });
      assert.equal(cut.result.comparison.verdict, 'unclear');
      assert.ok(
        better.games < 200 && equal.games < 1000,
        `${better.games} and ${equal.games} games`,
      );
    });

    test('a cancelled series gives the games that count so far', async (context) => {
      const { result, games } = await (
        await open(context)
      ).series({ ...PAIR, games: 1e6 }, { cancelAt: 10 });
      assert.deepEqual(
        [result.status, result.games, result.games % 2],
        ['cancelled', games.length, 0],
      );
      assert.ok(result.games >= 10 && result.games < 1e5);
    });

    test('one game is played again, with its logs and a replay', async (context) => {
      const server = await open(context);
      const request = {
        ...PAIR,
        games: 10,
        entrants: [WEAK, captain('chatty', risky(0.1, 'log("hello");'))],
      };
      const { games } = await server.series(request);
      const { replay, policies, ...game } = await server.seriesGame(request, 7);
      assert.deepEqual(game, games[7]);
      assert.match(
        JSON.stringify(policies.find(({ entrant }) => entrant === 'chatty').stats.logs),
        /hello/,
      );
      const definition = arenaDefinition();
      definition.manifest.control.pool = { maxPublishedPerPrincipal: 2 };
      assert.equal(replayMatch(definition, replay).outcomes.red, game.sides[0].outcome);
      await assert.rejects(server.seriesGame(request, 10), { code: 'invalid', reason: /number/ });
    });

    test('a name stays text in CSV', async (context) => {
      const server = await open(context);
      const entrants = [
        { ...STRONG, name: '=SUM(1,"2")' },
        { ...WEAK, name: 'Zoë' },
      ];
      const { csv } = await server.series({ ...PAIR, entrants }, { table: 'headToHead' });
      assert.match(
        csv,
        /^entrant,opponent,games,[\w,]+\r\n"'=SUM\(1,""2""\)",Zoë,100,[\d.,]+\r\n$/,
      );
      await assert.rejects(server.series(PAIR, { table: 'best' }), {
        code: 'invalid',
        reason: /"standings" \| "headToHead"/,
      });
    });

    test('a faulty request is refused with its cause', async (context) => {
      const server = await open(context);
      for (const [change, reason] of [
        [{ entrants: [WEAK] }, /entrants/],
        [{ entrants: [WEAK, WEAK] }, /weak/],
        [{ entrants: [WEAK, { name: 'nobody' }] }, /entrants\[1\]/],
        [{ entrants: [WEAK, { name: 'bot', bot: 'best' }] }, /easy/],
        [{ entrants: [WEAK, { name: 'gone', policyId: 'p_1' }] }, /gone/],
        [{ entrants: [WEAK, STRONG, { name: 'bot', bot: 'easy' }], compare: true }, /two/],
        [{ games: 0 }, /games/],
        [{ game: 3 }, /game/],
        [{ scenarios: [{ name: 'odd', options: { size: 10 } }] }, /odd/],
      ]) {
        await assert.rejects(server.series({ ...PAIR, ...change }), { code: 'invalid', reason });
      }
    });
  });
}

async function assertAlike(servers, request) {
  const results = [];
  for (const server of await Promise.all(servers)) {
    const { result, games } = await server.series(request);
    results.push(withoutTimes({ result, games }));
  }
  for (const result of results) assert.deepEqual(result, results[0]);
  return results[0].result;
}

test('the result does not depend on the binding or the workers', async (context) => {
  const servers = [
    serverInNode(context).open(),
    serverInC(context).open(),
    ...[0, 1, 5].map((workers) => serverInC(context, { workers }).open({ independent: true })),
  ];
  await assertAlike(servers, { entrants: [WEAK, STRONG, { name: 'bot', bot: 'fair' }], games: 60 });
});

test('with fuel, costs and timeouts are the same too', async (context) => {
  const servers = [serverInNode(context).open(), serverInC(context).open({ independent: true })];
  const entrants = [STRONG, captain('endless', js('function think() { for (;;); }'))];
  const { standings } = await assertAlike(servers, { ...PAIR, entrants, games: 10, fuel: 1e6 });
  assert.ok(standings[0].cost.maxFuel > 0 && standings[1].timeouts > 0);
  assert.deepEqual([standings[1].name, standings[1].failures], ['endless', 10]);
});
