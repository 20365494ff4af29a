// A match of a game that only shows ready observations, with a policy on every seat. `tests/c/bench/bench_game.c` is the same game.

import assert from 'node:assert/strict';
import { t } from 'playerthree';
import { createPlayerThreeHost } from 'playerthree/host';
import { routeOf } from '../timing/turns.mjs';
import { LIMITS } from './ours.mjs';

const ROLE = 'player';

/** Each seat is a team of its own, and every tick has a round. */
export function matchFor({ schema, intents }, seats = 1) {
  const teams = Array.from({ length: seats }, (_, index) => `team${index}`);
  const manifest = {
    id: 'bench',
    version: '1',
    title: 'Bench',
    doc: 'Shows ready observations.',
    tickRate: LIMITS.hz,
    teams: t.enum(teams),
    roles: t.enum([ROLE]),
    errors: t.enum(['never']),
    opponents: t.enum(['idle']),
    roleDocs: { [ROLE]: 'Plays.' },
    topics: {},
    intents: Object.fromEntries(
      Object.entries(intents).map(([kind, params]) => [
        kind,
        { roles: [ROLE], doc: 'Does nothing.', params },
      ]),
    ),
    observation: schema,
    view: t.obj({}),
    report: t.obj({}),
    directive: t.obj({}),
    event: t.obj({ tick: t.int(0, 1e9), kind: t.enum(['never']) }),
    skills: [],
    control: { intents: { perSecond: 1, burst: 1 }, policy: LIMITS },
  };
  return {
    manifest,
    seats,
    settings: {
      seed: 1,
      controllers: Object.fromEntries(teams.map((team) => [team, { [ROLE]: 'policy' }])),
    },
  };
}

/** The `route` plays one tick for each call, and its outputs are the intents that reached the game. */
export async function startMatch({ manifest, settings }, code, objects) {
  let [seen, applied] = [objects[0], []];
  const game = {
    tick: 0,
    step: () => void game.tick++,
    observe: () => seen,
    apply: (_seat, intent) => (applied.push(intent), { ok: true }),
    outcome: () => 'running',
    events: () => [],
    view: () => ({}),
    report: () => ({}),
    setSeatInfo() {},
  };
  const host = createPlayerThreeHost({
    definition: { manifest, create: () => game, createBot: () => ({ think: () => [] }) },
  });
  const match = host.createMatch({ ...settings, realtime: false });
  for (const team of match.teams) {
    const deployed = await match.seat(team, ROLE).policyDeploy({ runtime: 'js', code });
    assert.ok(deployed.ok, JSON.stringify(deployed));
  }
  function step(observation) {
    seen = observation;
    applied = [];
    return match.step();
  }
  const ticks = routeOf(objects, step, () => applied);
  async function route(turn) {
    const result = await ticks(turn);
    // A step succeeds even if its policies fail.
    for (const team of match.teams) {
      const { calls, errors, timeouts } = match.status(team, ROLE).policy;
      assert.deepEqual([calls, errors, timeouts], [game.tick, 0, 0]);
    }
    return result;
  }
  return { route, dispose: () => host.dispose() };
}
