// Three hosts share a ladder on one PostgreSQL, and are killed at random.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { counted, LADDER, publish, risky, withLadder } from '../support/entrants.mjs';
import { startPostgres } from '../support/postgres.mjs';
import { random } from '../support/random.mjs';
import { eventually, serverInC } from '../support/servers.mjs';

const KILLS = 50;

/** The database notes every match that is paired or counted, with no help from the hosts. */
const AUDIT = `
  CREATE TABLE audit (kind text, entry text, match text, host text);
  CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO audit VALUES (NEW.kind, NEW.key, coalesce(NEW.value::json->>'lastMatch', NEW.value::json->>'id'), NEW.value::json->>'host');
    RETURN NULL;
  END $$;
  CREATE TRIGGER noting AFTER INSERT OR UPDATE ON playerthree_records FOR EACH ROW
    WHEN (NEW.kind IN ('pairing', 'rating') AND NEW.value IS NOT NULL) EXECUTE FUNCTION note();`;

test(`no match is lost or counted twice over ${KILLS} kills`, async (context) => {
  const postgres = await startPostgres();
  const { url, sql } = postgres.createDatabase();
  const { below } = random(1);
  const open = () =>
    serverInC(context).open({
      databaseUrl: url,
      leaseSeconds: 1,
      edit: withLadder,
      independent: true,
    });

  /** It is polled until it is killed or closed. */
  async function startHost() {
    const host = await open();
    await host.run('ladder.start', LADDER);
    await host.pollForEver();
    return host;
  }

  const operator = await open();
  sql(AUDIT);
  for (let index = 0; index < 8; index++)
    await publish(operator, `owner-no-${index}`, risky(0.05 + index / 50));
  const hosts = [await startHost(), await startHost(), await startHost()];
  for (let kill = 0; kill < KILLS; kill++) {
    await setTimeout(below(100));
    const victim = below(3);
    await hosts[victim].kill();
    hosts[victim] = await startHost();
  }
  for (const host of hosts) await host.kill();

  // The last host takes over what the others have left, once they have been silent for their leases.
  const count = (query) => Number(sql(`SELECT count(*) FROM ${query}`));
  const OPEN = `playerthree_records WHERE kind = 'pairing' AND value IS NOT NULL`;
  const left = sql(`SELECT string_agg(quote_literal(value::json->>'id'), ',') FROM ${OPEN}`);
  await operator.run('ladder.start', LADDER);
  await eventually(async () => {
    for (let polls = 0; polls < 100; polls++) await operator.poll();
    return count(`${OPEN} AND value::json->>'id' IN (${left})`) === 0;
  }, 60_000);
  await operator.run('ladder.stop');

  const paired = count(`(SELECT DISTINCT match FROM audit WHERE kind = 'pairing') AS each`);
  const takenOver = count(
    `(SELECT FROM audit WHERE kind = 'pairing' GROUP BY match HAVING count(DISTINCT host) > 1) AS each`,
  );
  const countedOnce = count(
    `(SELECT FROM audit WHERE kind = 'rating' GROUP BY match HAVING count(*) = 2 AND count(DISTINCT entry) = 2) AS each`,
  );
  const { entries } = await operator.run('ladder.leaderboard', {});
  const results = entries.reduce((sum, { wins, losses, draws }) => sum + wins + losses + draws, 0);
  context.diagnostic(`${paired} matches, of which ${takenOver} were taken over from a killed host`);
  assert.ok(takenOver > 0 && (await counted(operator)) > 0);
  assert.deepEqual([count(OPEN), countedOnce, results], [0, paired, 2 * paired]);
  await operator.close();
  context.after(postgres.stop);
});
