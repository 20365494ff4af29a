// Times what can make a frame late: a round of slow policies, with and without a deadline, and a save.

import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { createPlayerThreeHost } from 'playerthree/host';
import { loadPolicy } from 'playerthree/policy';
import { Arena, arenaDefinition, ROLES, TEAMS } from '../support/arena.mjs';
import { ROOMY, steadySpin } from '../support/limits.mjs';
import { startC } from '../support/programs.mjs';
import { isPicked, printTable, quantile, rounded } from './timing/table.mjs';

const [TICK_RATE, FRAMES, CALL_MS] = [60, 600, 3.8];
const FRAME_MS = 1000 / TICK_RATE;
const SEATS = TEAMS.flatMap((team) => ROLES.map((role) => [team, role]));
const c = startC('bench_frames');

const spinning = (spins) => `function think() { ${steadySpin(spins)} return [{ kind: 'hold' }]; }`;

/** A policy whose call takes `CALL_MS` on this machine. */
async function slowPolicy() {
  const spins = 100_000;
  const { instance } = await loadPolicy('js', spinning(spins), ROOMY);
  const cpuMs = quantile(
    Array.from({ length: 21 }, () => instance.callSync({}).value.cpuMs),
    0.5,
  );
  instance.dispose();
  return spinning(Math.round((spins * CALL_MS) / cpuMs));
}

/** Answers as bench_frames.c does. Node cannot read its thread's CPU time. */
async function inNode({ manifest, settings, policy, seats }) {
  let game;
  const create = (setup) => (game = new Arena(setup));
  const host = createPlayerThreeHost({ definition: { ...arenaDefinition(), manifest, create } });
  const match = host.createMatch({ ...settings, realtime: false });
  const played = SEATS.slice(0, seats);
  for (const seat of played)
    assert.ok((await match.seat(...seat).policyDeploy({ runtime: 'js', code: policy })).ok);
  return {
    async play(frames, frameMs) {
      const steps = [];
      while (steps.length < frames) {
        const began = performance.now();
        await match.step();
        const ms = performance.now() - began;
        steps.push({ wall: 1000 * ms });
        if (ms < frameMs) await sleep(frameMs - ms);
      }
      return steps;
    },
    calls: () => played.map((seat) => match.status(...seat).policy.successfulCalls),
    async save() {
      const [copy, began] = [game.clone(), performance.now()];
      const save = match.save();
      const saved = performance.now();
      const resumed = await host.resumeMatch(save, copy, { realtime: false });
      const resumeMicros = 1000 * (performance.now() - saved);
      resumed.dispose();
      return { bytes: save.length, saveMicros: 1000 * (saved - began), resumeMicros };
    },
    close: () => host.dispose(),
  };
}

async function inC(setup) {
  await c.ask(setup);
  return {
    play: async (frames, frameMs) => (await c.ask({ frames, frameMs })).steps,
    calls: async () => (await c.ask({ calls: true })).calls,
    save: () => c.ask({ save: true }),
    close() {},
  };
}

function setupOf({ hz = TICK_RATE, seats, policy, roundDeadlineMs }) {
  const { manifest } = arenaDefinition();
  manifest.tickRate = TICK_RATE;
  Object.assign(manifest.control.policy, { hz, msPerCall: 100 });
  const controllers = {};
  for (const [team, role] of SEATS.slice(0, seats)) (controllers[team] ??= {})[role] = 'policy';
  return { manifest, settings: { seed: 1, controllers, roundDeadlineMs }, policy, seats };
}

/** Runs `measure` for each picked row from C and from Node, and gives the table's rows. */
async function eachRoute(rows, measure) {
  const table = [];
  for (const row of rows.filter(isPicked)) {
    for (const [route, open] of Object.entries({ C: inC, Node: inNode })) {
      const match = await open(setupOf(row));
      table.push([row.name, route, ...(await measure(match, row))]);
      await match.close();
    }
  }
  return table;
}

async function timeFrames(match) {
  const steps = await match.play(FRAMES, FRAME_MS);
  const ms = (member, share) =>
    (
      quantile(
        steps.map((step) => step[member]),
        share,
      ) / 1000
    ).toFixed(2);
  const late = steps.filter(({ wall }) => wall > 1000 * FRAME_MS).length;
  const calls = await match.calls();
  return [
    late,
    ms('wall', 0.99),
    ms('wall', 1),
    steps[0].cpu === undefined ? '' : ms('cpu', 1),
    `${Math.min(...calls)} to ${Math.max(...calls)}`,
  ];
}

async function timeSave(match, { ticks }) {
  await match.play(ticks, 0);
  const runs = [];
  while (runs.length < 9) runs.push(await match.save());
  const median = (member) =>
    rounded(
      quantile(
        runs.map((run) => run[member]),
        0.5,
      ) / 1000,
    );
  return ['bytes', 'saveMicros', 'resumeMicros'].map(median);
}

const slow = await slowPolicy();
const frameRows = [15, 60].flatMap((hz) =>
  [undefined, 4].map((roundDeadlineMs) => ({
    name: `frames, ${hz} rounds a second, ${roundDeadlineMs ? `deadline ${roundDeadlineMs} ms` : 'no deadline'}`,
    hz,
    seats: 8,
    policy: slow,
    roundDeadlineMs,
  })),
);
printTable(
  `${FRAMES} steps at ${TICK_RATE} Hz with 8 policies of ${CALL_MS} ms. Times are in ms.`,
  [
    'Rounds',
    'From',
    'Late steps',
    'Wall, 99th percentile',
    'Wall, most',
    'CPU, most',
    'Calls of each policy',
  ],
  await eachRoute(frameRows, timeFrames),
);

const saveRows = [
  [1, 100],
  [8, 3600],
  [8, 36_000],
].map(([seats, ticks]) => ({
  name: `match save, ${seats} JS, ${rounded(ticks)} ticks`,
  seats,
  ticks,
  policy: spinning(0),
}));
printTable(
  'Saving and resuming a match',
  ['Match', 'From', 'KB', 'Save, ms', 'Resume, ms'],
  await eachRoute(saveRows, timeSave),
);
c.stop();
