// Times the ladder: with more hosts, with more entries, and beside a live match. It plays the arena, from C.

import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import { counted, LADDER, publish, risky, withLadder } from '../support/entrants.mjs';
import { steadySpin } from '../support/limits.mjs';
import { startPostgres } from '../support/postgres.mjs';
import { BINDINGS, mover, serverInC } from '../support/servers.mjs';
import { isPicked, printHead, printRow, quantile, rounded, timed } from './timing/table.mjs';

const SECONDS = 8;
const ROUNDS = 3;
const cleanUps = [];
const context = { after: (cleanUp) => cleanUps.push(cleanUp) };
const postgres = await startPostgres();
const OPTIONS = { edit: withLadder, independent: true };

/** A match of two such policies takes about as long as one of Crystal Rush. */
const thinking = (index) => risky(0.005 + index / 1e4, steadySpin(4000));

async function publishMany(server, count, policyOf) {
  for (let index = 0; index < count; index++)
    await publish(server, `owner-no-${index}`, policyOf(index));
}

/** Each host has one core, as if it had a machine of its own. The database shares them. */
async function matchesPerSecond(database, cores) {
  const RESULTS = `SELECT sum(score::int) FROM playerthree_records, json_each_text(value::json->'record') AS each(_, score) WHERE kind = 'rating'`;
  const hosts = [];
  for (const core of cores) {
    const host = await serverInC(context, { core }).open({
      ...OPTIONS,
      databaseUrl: database.url,
      leaseSeconds: 1,
    });
    await host.run('ladder.start', LADDER);
    await host.pollForEver();
    hosts.push(host);
  }
  await setTimeout(3000);
  const before = database.sql(RESULTS);
  const took = await timed(() => setTimeout(1000 * SECONDS));
  const matches = (database.sql(RESULTS) - before) / 2;
  for (const host of hosts) await host.kill();
  return (1000 * matches) / took;
}

async function timeHosts({ name }) {
  const database = postgres.createDatabase();
  const operator = await serverInC(context).open({ ...OPTIONS, databaseUrl: database.url });
  await publishMany(operator, 20, thinking);
  await operator.close();
  const samples = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    samples[0].push(await matchesPerSecond(database, [0]));
    samples[1].push(await matchesPerSecond(database, [0, 1]));
  }
  const [one, two] = samples.map((rates) => quantile(rates, 0.5));
  printRow([name, rounded(one), `${rounded(two)} **${(two / one).toFixed(2)}x**`]);
}

/** One entry is copied in the database, each copy with a publisher and a rating of its own. */
const copiesOf = (id, count) => `
  INSERT INTO playerthree_records (game, kind, key, value)
    SELECT game, kind, CASE kind WHEN 'publisher' THEN left(encode(sha256(('commander:' || owner)::bytea), 'hex'), 32) ELSE copy END,
      replace(replace(value, '${id}', copy), 'owner-no-0', owner)
    FROM playerthree_records, generate_series(1, ${count}) AS number,
      LATERAL (SELECT 'pol_' || number, 'owner-copy-' || number) AS named(copy, owner)
    WHERE kind IN ('publisher', 'poolArtifact');
  INSERT INTO playerthree_records (game, kind, key, value)
    SELECT game, 'rating', key, json_build_object('format', 1, 'skill', 10 + 30 * random(), 'uncertainty', 1 + 3 * random(),
      'record', json_build_object('wins', 20, 'losses', 20, 'draws', 0), 'lastMatch', 'l_0')
    FROM playerthree_records WHERE kind = 'poolArtifact'`;

async function timeEntries({ name, count }) {
  const { url, sql } = postgres.createDatabase();
  const server = await serverInC(context).open({ ...OPTIONS, databaseUrl: url });
  const { policyId } = await publish(server, 'owner-no-0', risky(0.5));
  await server.close();
  sql(copiesOf(policyId, count - 1));
  await server.open({ ...OPTIONS, databaseUrl: url });
  const pages = [];
  for (let page = 0; page < 200; page++) {
    const offset = Math.floor((page / 200) * (count - 50));
    pages.push(
      await timed(async () =>
        assert.equal((await server.run('ladder.leaderboard', { offset })).size, count),
      ),
    );
  }
  await server.run('ladder.start', LADDER);
  const took = await timed(async () => {
    while ((await counted(server)) < 1000)
      for (let polls = 0; polls < 20; polls++) await server.poll();
  });
  printRow([
    name,
    rounded(1000 * quantile(pages, 0.5)),
    rounded((1000 * took) / (await counted(server))),
  ]);
  await server.close();
}

async function timeLiveTicks({ name, start, independent }) {
  const server = await start(context).open({ ...OPTIONS, independent });
  await publishMany(server, 8, thinking);
  const ada = await server.enlist('owner-Ann');
  await ada.ask('deploy', { role: 'captain', artifact: mover(1) });
  const match = await server.createMatch({ assignments: [ada.seat('red')] });
  await match.command('start');
  async function tickTimes() {
    const times = [];
    for (let tick = 0; tick < 600; tick++) {
      times.push(1000 * (await timed(() => match.step(1))));
      for (const end = performance.now() + 8; performance.now() < end;) await server.poll();
    }
    return `${rounded(quantile(times, 0.5))} (${rounded(quantile(times, 0.99))})`;
  }
  const alone = await tickTimes();
  await server.run('ladder.start', LADDER);
  printRow([name, alone, await tickTimes(), await counted(server)]);
  await server.close();
}

try {
  printHead('Matches per second', ['Ladder', 'One host', 'Two hosts']);
  for (const row of [{ name: 'ladder, on PostgreSQL' }].filter(isPicked)) await timeHosts(row);

  printHead('µs, with short matches on PostgreSQL', [
    'Entries',
    'A page of 50',
    'A match, paired, played and counted',
  ]);
  const sizes = [1000, 10_000, 100_000].map((count) => ({
    name: `ladder of ${rounded(count)} entries`,
    count,
  }));
  for (const row of sizes.filter(isPicked)) await timeEntries(row);

  printHead('µs for a live tick: the median, and the 99th percentile in brackets', [
    'Host',
    'Alone',
    'Beside the ladder',
    'Its matches',
  ]);
  for (const row of [
    { name: 'ladder beside a live match, C', start: BINDINGS.C, independent: false },
    { name: 'ladder beside a live match, C, independent', start: BINDINGS.C, independent: true },
    { name: 'ladder beside a live match, Node', start: BINDINGS.Node },
  ].filter(isPicked)) {
    await timeLiveTicks(row);
  }
} finally {
  for (const cleanUp of cleanUps) await cleanUp();
  await postgres.stop();
}
