// Times the library on each store: a deploy, an activation and a host's start, at two sizes.
//
// A deploy is in the lobby, from the call to its durable answer. An activation is the creation of a match with a
// commander, and its first tick. A start ends when the cache is full. The C figures include a pipe to the C process.

import assert from 'node:assert/strict';
import { startPostgres } from '../support/postgres.mjs';
import { BINDINGS, mover, serverInNode, tempDir } from '../support/servers.mjs';
import { isPicked, printHead, printRow, quantile, timed } from './timing/table.mjs';

const COMMANDERS_PER_OWNER = 4;
const SAMPLES = 60;
const STARTS = 5;
/** About 2 KB, the most that the arena takes. */
const policy = (mark) => mover(5, `// ${String(mark).padEnd(1900, '.')}\n`);
const ownerName = (index) => `owner-${String(index).padStart(6, '0')}`;

const cleanups = [];
const context = { after: (cleanup) => cleanups.push(cleanup) };

/** Each commander gets one version. */
async function fill(server, commanders) {
  const enlist = async (index) =>
    (await server.enlist(ownerName(Math.floor(index / COMMANDERS_PER_OWNER)))).agent(
      'policyDeploy',
      policy(index),
    );
  for (let first = 0; first < commanders; first += 50)
    await Promise.all(Array.from({ length: 50 }, (_, index) => enlist(first + index)));
}

/** A store of each size, open in a server of its own, so that the sizes can take turns. */
async function measure(start, storages, sizes) {
  const runs = [];
  for (const [index, storage] of storages.entries()) {
    const [server, run] = [start(context), { deploys: [], activations: [], starts: [] }];
    for (let count = 0; count < (storage ? STARTS : 1); count++) {
      await server.close();
      run.starts.push(await timed(() => server.open({ ...storage, history: false })));
    }
    if (storage === undefined) await fill(server, sizes[index]);
    runs.push({ ...run, server, owners: sizes[index] / COMMANDERS_PER_OWNER });
  }
  for (let sample = 0; sample < SAMPLES; sample++) {
    for (const { server, owners, deploys, activations } of runs) {
      const owner = ownerName((sample * 37) % owners);
      const { id } = (await server.run('commanders.roster', { owner }))[0];
      const deploy = () =>
        (server.runBlocking ?? server.run)('commanders.deploy', {
          owner,
          id,
          role: 'captain',
          artifact: policy(sample),
        });
      deploys.push(await timed(async () => assert.equal((await deploy()).ok, true)));
      let match;
      activations.push(
        await timed(async () =>
          (match = await server.createMatch({
            assignments: [server.commander(owner, id).seat('red')],
          })).step(),
        ),
      );
      assert.equal(await match.command('report', { team: 'red' }), 5);
      await match.dispose();
      await server.run('flush');
    }
  }
  for (const { server } of runs) await server.close();
  return runs;
}

const SIZES = [100, 10_000];
const stores = ['memory', 'files', 'PostgreSQL']
  .map((store) => ({ store, name: `library, ${store}` }))
  .filter(isPicked);
if (stores.length > 0)
  printHead('The library: milliseconds, the median.', [
    'Store',
    'Commanders',
    'Deploy, C',
    'Node',
    'Activation, C',
    'Node',
    'Start, C',
    'Node',
  ]);
for (const { store } of stores) {
  const postgres = store === 'PostgreSQL' ? await startPostgres() : undefined;
  const storages = SIZES.map(() =>
    ({
      files: () => ({ dataDir: tempDir() }),
      PostgreSQL: () => ({ databaseUrl: postgres.createDatabase().url }),
    })[store]?.(),
  );
  for (const [index, storage] of storages.entries()) {
    if (storage === undefined) continue;
    const server = await serverInNode(context).open(storage);
    await fill(server, SIZES[index]);
    await server.close();
  }
  const byBinding = [];
  for (const start of Object.values(BINDINGS))
    byBinding.push(await measure(start, storages, SIZES));
  for (const [index, size] of SIZES.entries()) {
    const cells = ['deploys', 'activations', 'starts'].flatMap((part) =>
      byBinding.map((runs) =>
        part === 'starts' && store === 'memory' ? '' : quantile(runs[index][part], 0.5).toFixed(1),
      ),
    );
    printRow([store, size.toLocaleString('en'), ...cells]);
  }
  await postgres?.stop();
}
for (const cleanup of cleanups) await cleanup();
