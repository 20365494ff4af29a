// Times a long history on each durable store, and measures the replay of a seat that sends all that it may.
//
// A page has 50 matches of one owner, and a save is one match from its creation until it is durable. The JSON store
// is still sweeping in the background during both. A save rewrites the root of each index that lists the match, which
// grows by about 100 bytes for every 256 matches. A replay's log in memory is three quarters of its stored size.

import assert from 'node:assert/strict';
import { createPlayerThreeHost } from 'playerthree/host';
import { oldMatches, writeOldHistory } from '../library/old-history.mjs';
import { arenaDefinition } from '../support/arena.mjs';
import { startPostgres } from '../support/postgres.mjs';
import { BINDINGS, serverInNode, tempDir } from '../support/servers.mjs';
import { isPicked, printHead, printRow, quantile, rounded, timed } from './timing/table.mjs';

const SIZES = [10_000, 100_000];
const SAMPLES = 9;
const FLOOD_TICKS = 25 * 60 * 20;

const cleanups = [];
const context = { after: (cleanup) => cleanups.push(cleanup) };

async function median(work, before = () => {}) {
  const times = [];
  for (let sample = 0; sample < SAMPLES; sample++) {
    await before();
    times.push(await timed(work));
  }
  return rounded(quantile(times, 0.5));
}

function filledFiles(size) {
  const dataDir = tempDir();
  writeOldHistory(dataDir, size);
  return { dataDir };
}

async function filledDatabase(postgres, size) {
  const { url, sql } = postgres.createDatabase();
  await (await serverInNode(context).open({ databaseUrl: url })).close();
  const [{ summary }] = oldMatches(1);
  sql(`INSERT INTO playerthree_records (game, kind, key, value)
    SELECT 'arena', 'match', 'm_' || lpad(to_hex(n), 16, '0'),
      replace(replace($$${summary}$$, 'owner-0', 'owner-' || n % 3), '"sequence":1,', '"sequence":' || n || ',')
    FROM generate_series(1, ${size}) AS n`);
  return { databaseUrl: url };
}

async function measure(start, storage) {
  const server = start(context);
  const opening = await median(() => server.open(storage), server.close);
  const page = await median(async () =>
    assert.equal((await server.run('history.page', { owner: 'owner-1' })).matches.length, 50),
  );
  const saving = await median(
    async () => (
      await (
        await server.createMatch({
          assignments: [{ team: 'red', role: 'captain', owner: 'owner-1', kind: 'human' }],
        })
      ).dispose(),
      server.run('flush')
    ),
  );
  await server.close();
  return [opening, page, saving];
}

const stores = ['files', 'PostgreSQL']
  .map((store) => ({ store, name: `history, ${store}` }))
  .filter(isPicked);
if (stores.length > 0)
  printHead('The history: milliseconds, the median.', [
    'Store',
    'Matches',
    'Start, C',
    'Node',
    'Page, C',
    'Node',
    'Save, C',
    'Node',
    'First start',
  ]);
for (const { store } of stores) {
  const postgres = store === 'PostgreSQL' ? await startPostgres() : undefined;
  for (const size of SIZES) {
    const [storage, first] = [
      postgres ? await filledDatabase(postgres, size) : filledFiles(size),
      serverInNode(context),
    ];
    const indexing = await timed(() => first.open(storage));
    await first.close();
    const [c, node] = [await measure(BINDINGS.C, storage), await measure(BINDINGS.Node, storage)];
    printRow([
      store,
      size.toLocaleString('en'),
      ...c.flatMap((cell, index) => [cell, node[index]]),
      rounded(indexing),
    ]);
  }
  await postgres?.stop();
}

/** The longest that the event loop went without a turn during `work`. */
async function longestStall(work) {
  let [longest, last] = [0, performance.now()];
  const note = () =>
    ([longest, last] = [Math.max(longest, performance.now() - last), performance.now()]);
  const timer = setInterval(note, 1);
  await work();
  note();
  clearInterval(timer);
  return rounded(longest);
}

async function flood(coordinate) {
  const definition = arenaDefinition();
  const { intents, control } = definition.manifest;
  const number = { t: 'num', min: 0, max: 1000 };
  intents.order = {
    roles: ['captain'],
    doc: 'Sends a unit somewhere.',
    params: { unit: { t: 'id', prefix: 'u' }, toX: number, toY: number },
  };
  Object.assign(control.policy, { hz: 10, maxIntentsPerCall: 64 });
  const host = createPlayerThreeHost({ definition, dataDir: tempDir() });
  const match = host.createMatch({
    realtime: false,
    teams: ['red', 'blue'],
    controllers: { red: { captain: 'policy' } },
  });
  const code = `const think = () => Array.from({ length: 64 }, (_, i) => ({ kind: 'order', unit: 'u_' + i, toX: ${coordinate}, toY: ${coordinate} }));`;
  await match.seat('red', 'captain').policyDeploy({ runtime: 'js', code });
  await match.step(FLOOD_TICKS);
  let textBytes = 0;
  const stalls = [
    await longestStall(async () => {
      for await (const piece of match.replayText()) textBytes += piece.length;
    }),
    await longestStall(() => match.replayAsync()),
    await longestStall(() => match.replay()),
  ];
  match.dispose();
  await host.history.flush();
  const { replayBytes } = host.history.get(match.id);
  await host.dispose();
  return [rounded(textBytes / 2 ** 20), rounded(replayBytes / 2 ** 20), ...stalls];
}

const floods = [
  { name: 'replay, random whole numbers', coordinate: 'Math.floor(Math.random() * 1000)' },
  { name: 'replay, random fractions of 16 digits', coordinate: 'Math.random() * 1000' },
].filter(isPicked);
if (floods.length > 0) {
  printHead(
    'A replay of 1.9 million intents: MiB, and the longest stall of the event loop in ms.',
    ['Intents', 'As JSON', 'Stored', '`replayText`', '`replayAsync`', '`replay`'],
  );
}
for (const { name, coordinate } of floods) printRow([name, ...(await flood(coordinate))]);
for (const cleanup of cleanups) await cleanup();
