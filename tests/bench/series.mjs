// Times a series of Crystal Rush beside a plain loop that plays the same games with quickjs-emscripten.
//
// The loop steps the TypeScript game, and gives each policy a new context for each game. It checks nothing and limits
// nothing. A series also guards every observation and intent, and budgets every call. All routes play the same seeds,
// and about as many ticks.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { runSeries } from 'playerthree/series';
import { definition } from '../../examples/typescript/dist/game.js';
import { inRepo, startC, startProgram } from '../support/programs.mjs';
import { peerFor } from './peers/quickjs.mjs';
import { isPicked, printHead, printRow, quantile, rounded, timed } from './timing/table.mjs';

const ROUNDS = 5;
const TEAMS = ['red', 'blue'];
const { manifest } = definition;

function policyAt(path) {
  const bytes = readFileSync(inRepo(path));
  return { runtime: 'js', code: bytes.toString() };
}

const mirrored = (artifact, games) => ({
  entrants: ['a', 'b'].map((name) => ({ name, artifact })),
  games,
});

/** Gives the last tick. */
function playWithPeer(code, seed) {
  const game = definition.create({ seed, teams: TEAMS });
  const seats = TEAMS.map((team) => ({ team, role: 'captain' }));
  const calls = seats.map((seat) => peerFor(code, game.matchData(seat)));
  while (game.outcome('red') === 'running') {
    const since = Math.max(0, game.tick - 1);
    const intents = seats.map((seat, at) =>
      JSON.parse(calls[at](JSON.stringify(game.observe(seat, since)))),
    );
    // The host changes which team is first with every tick.
    for (const at of game.tick % 2 === 0 ? [0, 1] : [1, 0])
      for (const intent of intents[at]) game.apply(seats[at], intent);
    game.step();
  }
  for (const call of calls) call.dispose();
  return game.tick;
}

async function timeSeries({ name, artifact, games }) {
  const series = mirrored(artifact, games);
  const played = [];
  const { sides } = await runSeries(definition, { ...series, onGame: (game) => played.push(game) });
  const ticks = played.reduce((sum, game) => sum + game.ticks, 0);
  const [onAll, onOne] = [
    startC('bench_series'),
    startProgram('taskset', ['-c', '0', inRepo('target/c/bench_series')]),
  ];
  async function inC(program) {
    const { micros, result } = await program.ask({ manifest, series });
    assert.deepEqual(result.sides, sides);
    return micros / 1000;
  }
  async function withPeer() {
    let own = 0;
    const took = await timed(() =>
      played.forEach(({ seed }) => (own += playWithPeer(artifact.code, seed))),
    );
    assert.ok(
      Math.abs(own / ticks - 1) < 0.05,
      `the loop played ${own} ticks, and the series ${ticks}`,
    );
    return took;
  }
  const routes = [
    withPeer,
    () => timed(() => runSeries(definition, series)),
    () => inC(onAll),
    () => inC(onOne),
  ];
  const samples = routes.map(() => []);
  for (let round = 0; round <= ROUNDS; round++)
    for (const [index, route] of routes.entries()) samples[index].push(await route());
  const [peer, node, c, oneCore] = samples.map((each) => quantile(each.slice(1), 0.5));
  const rate = (ms) => rounded((1000 * games) / ms);
  const cell = (ms) => `${rate(ms)} **${(peer / ms).toFixed(1)}x**`;
  printRow([
    name,
    rate(peer),
    cell(node),
    cell(c),
    cell(oneCore),
    `**${(oneCore / c).toFixed(2)}x**`,
  ]);
  onAll.stop();
  onOne.stop();
}

const peakMegabytes = (pid) =>
  Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;

/** Each figure comes from a new process. Its games are cut at ten ticks, so that there can be many. */
async function measureMemory({ name, start }) {
  const cells = [];
  for (const games of [1000, 10_000, 100_000]) {
    const program = start();
    const { result } = await program.ask({
      manifest,
      series: { ...mirrored(greedy, games), maxTicks: 10 },
    });
    assert.equal(result.games, games);
    cells.push(rounded(peakMegabytes(program.process.pid)));
    program.stop();
  }
  printRow([name, ...cells]);
}

const greedy = policyAt('tests/bench/workloads/greedy.js');
printHead('Games of Crystal Rush per second, and speed against the loop', [
  'Both policies',
  'loop',
  'Node',
  'C',
  'C on one core',
  'C, all cores against one',
]);
for (const row of [
  { name: 'series, greedy', artifact: greedy, games: 200 },
  { name: 'series, gatherer', artifact: policyAt('examples/policies/gatherer.js'), games: 60 },
].filter(isPicked)) {
  await timeSeries(row);
}

printHead("MB of the process's peak memory", ['Games', '1,000', '10,000', '100,000']);
for (const row of [
  { name: 'series memory, C', start: () => startC('bench_series') },
  {
    name: 'series memory, Node',
    start: () => startProgram(process.execPath, [inRepo('tests/bench/children/series.mjs')]),
  },
].filter(isPicked)) {
  await measureMemory(row);
}
