// Series of other kinds of games, from a definition alone.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { defineManifest } from 'playerthree/manifest';
import { t } from 'playerthree/schema';
import { runSeries } from 'playerthree/series';
import { arenaDefinition } from '../support/arena.mjs';
import { captain, js, risky } from '../support/entrants.mjs';

/** Teams take 1 to 3 stones in turn, and whoever takes the last one wins. */
const nim = {
  manifest: defineManifest({
    id: 'nim',
    teams: t.enum(['first', 'second']),
    intents: { take: { params: { count: t.int(1, 3) } } },
    observation: t.obj({ tick: t.int(0, 99), stones: t.int(0, 99) }),
    matchOptions: t.obj({ stones: t.opt(t.int(1, 99)) }),
    control: { policy: {}, turns: {} },
  }),
  create: ({ teams, options }) => ({
    tick: 0,
    stones: options?.stones ?? 21,
    moves: 0,
    toMove() {
      return this.stones > 0
        ? [{ team: teams[this.moves % 2], role: nim.manifest.roles.values[0] }]
        : [];
    },
    defaultMove: () => ({ kind: 'take', count: 1 }),
    apply(_seat, { count }) {
      this.stones = Math.max(0, this.stones - count);
      this.moves++;
      return { ok: true };
    },
    step() {
      this.tick++;
    },
    observe() {
      return { tick: this.tick, stones: this.stones };
    },
    outcome(team) {
      if (this.stones > 0) return 'running';
      return team === teams[this.moves % 2] ? 'loss' : 'win';
    },
  }),
};

const taking = (name, count) => ({
  name,
  artifact: js(`const think = ({ stones }) => [{ kind: 'take', count: ${count} }];`),
});
const PERFECT = taking('perfect', 'stones % 4 || 1');
const MIRROR = { entrants: [PERFECT, { ...PERFECT, name: 'twin' }], games: 8 };

test('a turn-based game is played in each scenario, from each side', async () => {
  const scenarios = [20, 21].map((stones) => ({ name: `${stones} stones`, options: { stones } }));
  const winners = new Set();
  const result = await runSeries(nim, {
    ...MIRROR,
    scenarios,
    onGame: ({ scenario, sides }) =>
      winners.add(`${scenario}: ${sides.find(({ rank }) => rank === 1).side}`),
  });
  assert.deepEqual([...winners], ['20 stones: second', '21 stones: first']);
  assert.deepEqual(
    result.scenarios.map(({ wins, losses }) => [wins, losses]),
    Array(4).fill([2, 2]),
  );
  assert.deepEqual(
    result.standings.map(({ rating }) => rating),
    [1500, 1500],
  );

  const { standings } = await runSeries(nim, {
    entrants: [taking('greedy', 3), PERFECT],
    games: 6,
  });
  assert.deepEqual([standings[0].name, standings[0].wins], ['perfect', 6]);
});

test('an entrant plays every team of its alliance', async () => {
  const alliances = { pair: ['red', 'green'], lone: ['blue'] };
  // Each team gives up on its first call, or never.
  const entrants = [captain('stays', risky(0)), captain('leaves', risky(1))];
  const seen = [];
  const { standings } = await runSeries(arenaDefinition(), {
    entrants,
    games: 2,
    alliances,
    maxTicks: 50,
    onGame: ({ sides }) =>
      seen.push(sides.map((side) => `${side.side} ${side.entrant} ${side.rank}`)),
  });
  assert.deepEqual(seen.flat().sort(), [
    'lone leaves 2',
    'lone stays 1',
    'pair leaves 2',
    'pair stays 1',
  ]);
  assert.deepEqual(
    standings.map(({ name, losses }) => [name, losses]),
    [
      ['stays', 0],
      ['leaves', 2],
    ],
  );
});

test('each role of an entrant can have its own player', async () => {
  const manifest = defineManifest({
    id: 'sums',
    tickRate: 10,
    teams: t.enum(['solo']),
    roles: t.enum(['tens', 'ones']),
    intents: { say: { params: { digit: t.int(0, 9) } } },
    observation: t.obj({ tick: t.int(0, 9) }),
    control: { policy: {} },
  });
  const create = () => ({
    tick: 0,
    sum: 0,
    apply({ role }, { digit }) {
      this.sum += role === 'tens' ? 10 * digit : digit;
      return { ok: true };
    },
    step() {
      this.tick++;
    },
    observe: () => ({ tick: 0 }),
    outcome() {
      if (this.tick === 0) return 'running';
      return this.sum > 50 ? 'win' : 'loss';
    },
  });
  const metrics = (game) => ({
    collect() {},
    finish: () => ({ match: {}, sides: { solo: { sum: game.sum } } }),
  });
  const saying = (digit) => ({
    artifact: js(`const think = () => [{ kind: 'say', digit: ${digit} }];`),
  });
  const entrants = [
    { name: 'both', ...saying(3) },
    { name: 'each', roles: { tens: saying(7), ones: saying(2) } },
    { name: 'mixed', ...saying(1), roles: { ones: saying(5) } },
  ];
  const { standings } = await runSeries({ manifest, create, metrics }, { entrants, games: 6 });
  assert.deepEqual(
    standings.map(({ name, wins, metrics: { sum } }) => [name, wins, sum.mean]),
    [
      ['each', 2, 72],
      ['both', 0, 33],
      ['mixed', 0, 15],
    ],
  );
});

test('what the game or a listener throws ends the series', async () => {
  const thrown = new Error('no more');
  const fail = () => {
    throw thrown;
  };
  const create = (setup) => ({ ...nim.create(setup), step: fail });
  await assert.rejects(runSeries({ ...nim, create }, MIRROR), thrown);
  await assert.rejects(runSeries(nim, { ...MIRROR, onGame: fail }), thrown);
  await assert.rejects(runSeries(undefined, MIRROR), { code: 'invalid' });
  await assert.rejects(runSeries(nim), { code: 'invalid' });
});

test('an observation that does not fit ends the series, and no policy sees it', async () => {
  const moves = [];
  const create = (setup) => ({
    ...nim.create(setup),
    observe: () => ({ tick: 0, stones: 100 }),
    apply: (_seat, { count }) => (moves.push(count), { ok: true }),
  });
  const entrants = [taking('one', 3), taking('other', 3)];
  await assert.rejects(runSeries({ ...nim, create }, { entrants, games: 2 }), {
    code: 'game_failed',
    reason: /observation.*stones/,
  });
  assert.ok(!moves.includes(3));
});

test('timers run during a series, and can cancel it', async () => {
  const cancelling = new AbortController();
  const running = runSeries(nim, { ...MIRROR, games: 1e7, signal: cancelling.signal });
  await setTimeout(50);
  cancelling.abort();
  assert.equal((await running).status, 'cancelled');
  assert.equal((await runSeries(nim, { ...MIRROR, signal: cancelling.signal })).games, 0);
});
