// Times the match host: a tick, many matches at once, and practice beside a bare quickjs-emscripten loop.
//
// Node steps the matches together, so their hand-overs overlap. In practice, the peer only calls the policy, on
// observations recorded beforehand, while PlayerThree also loads it, runs the game and its bots, and guards every
// observation and intent. The arena has 5 bots and observations of under 100 bytes. In Crystal Rush, `greedy` is a
// short policy and `gatherer` searches for paths.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { createPlayerThreeHost, practiceLocal } from 'playerthree/host';
import { definition as rush } from '../../examples/typescript/dist/game.js';
import { arenaDefinition, ROLES } from '../support/arena.mjs';
import { inRepo, startC } from '../support/programs.mjs';
import { peerFor } from './peers/quickjs.mjs';
import { isPicked, printHead, printRow, quantile, rounded } from './timing/table.mjs';

const ROUNDS = 9;
const TICKS_PER_ROUND = 5000;
/** For each match, so that its first ticks, which fault its pages in, fall in the warm-up. */
const LEAST_TICKS_PER_ROUND = 25;
const teams = ['red', 'blue'];
const c = startC('bench_host');

const arena = arenaDefinition();
arena.manifest.control.policy.hz = arena.manifest.tickRate;
const source = (path) => readFileSync(inRepo(path), 'utf8');
const captain = source('tests/bench/workloads/captain.js');

async function timed(work) {
  const start = performance.now();
  const result = await work();
  return { micros: 1000 * (performance.now() - start), result };
}

/** The median time of each route. They take turns, and the first round warms up. */
async function medians(routes) {
  const samples = routes.map(() => []);
  for (let round = 0; round <= ROUNDS; round++) {
    for (const [index, route] of routes.entries()) samples[index].push((await route()).micros);
  }
  return samples.map((micros) => quantile(micros.slice(1), 0.5));
}

async function timeTicks({ name, count = 1, controllers, policy }) {
  const [settings, ticks] = [
    { seed: 1, controllers },
    Math.max(LEAST_TICKS_PER_ROUND, TICKS_PER_ROUND / count),
  ];
  await c.ask({ game: 'arena', manifest: arena.manifest });
  await c.ask({ matches: count, settings, policy });
  const host = createPlayerThreeHost({ definition: arena, teams });
  const matches = Array.from({ length: count }, () =>
    host.createMatch({ ...settings, realtime: false }),
  );
  for (const match of policy ? matches : [])
    assert.ok(
      (await match.seat('red', 'captain').policyDeploy({ runtime: 'js', code: policy })).ok,
    );
  async function stepAll() {
    for (let tick = 0; tick < ticks; tick++)
      await Promise.all(matches.map((match) => match.step()));
  }
  const times = await medians([() => c.ask({ ticks }), () => timed(stepAll)]);
  printRow([name, ...times.map((micros) => rounded(micros / ticks / count))]);
  host.dispose();
}

/** What the first seat's policy is given in a run, as JSON text. */
async function record(definition, request) {
  const seen = { observations: [] };
  const signals = definition.manifest.signals && { inbox: [], sent: [] };
  const create = (setup) => {
    const game = definition.create(setup);
    const observe = game.observe.bind(game);
    seen.matchData = game.matchData({ team: 'red', role: 'captain' });
    game.observe = (seat, ...rest) => {
      const observation = observe(seat, ...rest);
      if (seat.team === 'red' && seat.role === 'captain')
        seen.observations.push(JSON.stringify({ ...observation, signals }));
      return observation;
    };
    return game;
  };
  return {
    ...seen,
    ...(await practiceLocal({ ...definition, create }, request, { teams })),
    matchData: seen.matchData,
  };
}

async function timePractice({ name, game, definition, code, ticks }) {
  const request = {
    opponent: definition.manifest.opponents.values[1],
    ticks,
    artifact: { runtime: 'js', code },
  };
  const {
    observations,
    matchData,
    report,
    policy,
    ticks: played,
  } = await record(definition, request);
  assert.deepEqual([observations.length, policy.successfulCalls], [played, played]);
  await c.ask({ game, manifest: definition.manifest });
  const checked = (route) => async () => {
    const { micros, result } = await route();
    assert.deepEqual([result.report, result.policy.successfulCalls], [report, played]);
    return { micros };
  };
  function bareLoop() {
    const call = peerFor(code, matchData);
    return timed(() => observations.forEach((text) => call(text)));
  }
  const routes = [
    () => c.ask({ practice: request }),
    () => timed(() => practiceLocal(definition, request, { teams })),
  ];
  const [peer, ...ours] = await medians([bareLoop, ...routes.map(checked)]);
  const rate = (micros) => rounded((1e6 * played) / micros);
  printRow([
    name,
    rate(peer),
    ...ours.map((micros) => `${rate(micros)} **${(peer / micros).toFixed(1)}x**`),
  ]);
}

const nobody = Object.fromEntries(ROLES.map((role) => [role, 'none']));
const atEachScale = (players, row) =>
  [1, 10, 100, 1000].map((count) => ({
    name: `${players}, ${rounded(count)} at once`,
    count,
    ...row,
  }));
printHead('µs for one tick of one match of the arena, with 6 seats', [
  'Players and matches',
  'C',
  'Node',
]);
for (const row of [
  { name: 'nobody', controllers: { red: nobody, blue: nobody } },
  ...atEachScale('6 bots', {}),
  ...atEachScale('a policy and 5 bots', {
    controllers: { red: { captain: 'policy' } },
    policy: captain,
  }),
].filter(isPicked)) {
  await timeTicks(row);
}

printHead('Ticks of practice per second, and speed against a loop that only calls the peer', [
  'Game',
  'peer',
  'C',
  'Node',
]);
for (const row of [
  {
    name: 'practice, arena',
    game: 'arena',
    definition: arena,
    code: captain,
    ticks: TICKS_PER_ROUND,
  },
  {
    name: 'practice, Crystal Rush, greedy',
    game: 'rush',
    definition: rush,
    code: source('tests/bench/workloads/greedy.js'),
    ticks: 300,
  },
  {
    name: 'practice, Crystal Rush, gatherer',
    game: 'rush',
    definition: rush,
    code: source('examples/policies/gatherer.js'),
    ticks: 300,
  },
].filter(isPicked)) {
  await timePractice(row);
}
c.stop();
