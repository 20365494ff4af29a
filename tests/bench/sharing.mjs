// Times one player's calls beside another who asks for as much as the limits allow.
//
// A cell has the time alone, then beside the other: the median, and the worst in brackets.

import assert from 'node:assert/strict';
import { build, isAdmitted, shapes } from '../sandbox/costly-modules.mjs';
import { steadySpin } from '../support/limits.mjs';
import { BINDINGS, mover } from '../support/servers.mjs';
import { isPicked, printHead, printRow, quantile, rounded, timed } from './timing/table.mjs';

const [GREEDY, OTHER] = ['owner-greedy', 'owner-other'];
const SAMPLES = 15;
const WAITERS = 10_000;
const js = (code) => ({ runtime: 'js', code });
const SLOW = js(`function think() { ${steadySpin(2e7)} return []; }`);

function roomy(manifest) {
  Object.assign(manifest.control.policy, {
    msPerCall: 1000,
    maxArtifactBytes: 700_000,
    memoryBytes: 64 << 20,
  });
}

let largest;
/** The largest module of its shape that the limits admit. `mark` goes into a custom section, so that none is cached. */
async function largeModule(mark) {
  largest ??= build(
    await shapes.find(({ name }) => name === 'functions with a loop').grown(isAdmitted),
  );
  return {
    runtime: 'wasm',
    code: Buffer.concat([largest, Buffer.of(0, 3, 1, 109, mark)]).toString('base64'),
  };
}

async function enlistMany(server, count, ownerOf = () => GREEDY) {
  const commanders = [];
  for (let index = 0; index < count; index++) commanders.push(await server.enlist(ownerOf(index)));
  return commanders;
}

const post = (server, { token }, method, args) =>
  server.post('call', { token, role: 'captain', method, args });
const practise = async (ada) =>
  assert.equal(
    (await ada.agent('practice', { opponent: 'easy', ticks: 100, artifact: mover(1) })).ok,
    true,
  );

async function practiseSlowly(server, commanders, runs) {
  for (const commander of await enlistMany(server, commanders)) {
    for (let run = 0; run < runs; run++)
      await post(server, commander, 'practice', {
        opponent: 'easy',
        ticks: 100_000,
        artifact: SLOW,
      });
  }
}

const ROWS = [
  {
    name: 'sharing, a deploy beside 64 of large modules',
    call: async (ada) => assert.equal((await ada.agent('policyDeploy', mover(1))).ok, true),
    async crowd(server) {
      for (const [mark, commander] of (await enlistMany(server, 64)).entries())
        await post(server, commander, 'policyDeploy', await largeModule(mark));
    },
  },
  {
    name: 'sharing, practice beside one slow run',
    call: practise,
    crowd: (server) => practiseSlowly(server, 1, 1),
  },
  {
    name: 'sharing, practice beside 128 slow runs',
    call: practise,
    crowd: (server) => practiseSlowly(server, 64, 2),
  },
  {
    name: `sharing, a lobby observe beside ${WAITERS.toLocaleString('en')} waits`,
    call: (ada) => ada.agent('observe'),
    async crowd(server) {
      for (const commander of await enlistMany(
        server,
        WAITERS / 4,
        (index) => `owner-${String(index >> 2).padStart(4, '0')}`,
      )) {
        for (let wait = 0; wait < 4; wait++) await post(server, commander, 'wait', { seconds: 60 });
      }
    },
  },
];

async function timesOf(call) {
  const times = [];
  for (let sample = 0; sample < SAMPLES; sample++) times.push(await timed(call));
  return times;
}

const ms = (time) => (time < 1 ? time.toFixed(2) : rounded(time));

async function measure({ call, crowd }, start, independent) {
  const cleanups = [];
  const server = await start({ after: (cleanup) => cleanups.push(cleanup) }).open({
    edit: roomy,
    independent,
  });
  const ada = await server.enlist(OTHER);
  await call(ada);
  const alone = await timesOf(() => call(ada));
  await crowd(server);
  await server.poll();
  const beside = await timesOf(() => call(ada));
  for (const cleanup of cleanups) await cleanup();
  return `${ms(quantile(alone, 0.5))} → ${ms(quantile(beside, 0.5))} (${ms(Math.max(...beside))})`;
}

const rows = ROWS.filter(isPicked);
if (rows.length > 0)
  printHead('Milliseconds alone, and beside the other owner: the median, and the worst.', [
    'Call',
    'C',
    'C, `independent`',
    'Node',
  ]);
for (const row of rows) {
  printRow([
    row.name,
    await measure(row, BINDINGS.C, false),
    await measure(row, BINDINGS.C, true),
    await measure(row, BINDINGS.Node),
  ]);
}
