// The stores, on another platform.

import assert from 'node:assert/strict';
import { cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { PLATFORM } from '../../support/platforms.mjs';
import { startPostgres } from '../../support/postgres.mjs';
import { inRepo } from '../../support/programs.mjs';
import { mover, serverInC, tempDir, wasmMover } from '../../support/servers.mjs';

const postgres = await startPostgres();
after(postgres.stop);

const ANN = 'owner-Ann';
const files = (dir = join(tempDir(), 'Zoë Müller', '北の 砦')) => ({ dataDir: PLATFORM.path(dir) });
const STORES = {
  'files, at a path with spaces and accents': files,
  PostgreSQL: () => ({ databaseUrl: postgres.createDatabase().url }),
  'PostgreSQL with TLS': () => {
    const url = postgres.createDatabase().url.replace('127.0.0.1', 'localhost');
    const authority = encodeURIComponent(PLATFORM.path(postgres.rootCertificate));
    return { databaseUrl: `${url}?sslmode=verify-full&sslrootcert=${authority}` };
  },
};

for (const [name, storageOf] of Object.entries(STORES)) {
  test(`commanders, the pool and the history outlive a host: ${name}`, async (context) => {
    const storage = storageOf();
    const first = await serverInC(context).open(storage);
    // Windows puts the code of these two in one folder.
    const commanders = [await first.enlist(ANN), await first.enlist(ANN.toLowerCase())];
    for (const [index, commander] of commanders.entries())
      assert.equal((await commander.agent('policyDeploy', mover(index + 1))).ok, true);
    const { policyId } = await commanders[0].agent('publish');
    const match = await first.createMatch({ assignments: [commanders[0].seat('red')] });
    await match.command('forfeit', { team: 'blue' });
    await match.dispose();
    await first.close();

    const second = await serverInC(context).open(storage);
    for (const [index, { owner, id }] of commanders.entries()) {
      const again = second.commander(owner, id);
      assert.equal((await again.status()).record.wins, index === 0 ? 1 : 0);
      assert.equal((await again.ask('source', { version: 1 })).code, mover(index + 1).code);
    }
    assert.deepEqual(
      (await second.run('pool.list', {})).map(({ id }) => id),
      [policyId],
    );
    assert.ok(await second.run('history.replay', { id: match.id }));
  });
}

test('a second host is refused the files, until the first is killed', async (context) => {
  const storage = files();
  const first = await serverInC(context).open(storage);
  await first.enlist(ANN);
  await assert.rejects(serverInC(context).open(storage), /another host has locked/);
  await first.kill();
  const next = await serverInC(context).open(storage);
  assert.equal((await next.run('commanders.roster', { owner: ANN })).length, 1);
});

test('kills during deploys lose no acknowledged version', async (context) => {
  const storage = files();
  const first = await serverInC(context).open(storage);
  const { id } = await first.enlist(ANN);
  await first.close();
  let [acknowledged, sent] = [0, 0];
  for (let kills = 0; kills < 8; kills++) {
    const server = await serverInC(context).open(storage);
    const { versions } = (await server.commander(ANN, id).status()).policy;
    assert.ok((versions.at(-1)?.version ?? 0) >= acknowledged);
    async function deploy() {
      const request = { owner: ANN, id, role: 'captain', artifact: wasmMover(1, sent++) };
      ({ version: acknowledged } = await server.runBlocking('commanders.deploy', request));
    }
    await deploy();
    const killed = setTimeout(7 * kills).then(server.kill);
    await assert.rejects(async () => {
      for (;;) await deploy();
    }, /ended without an answer/);
    await killed;
  }
  assert.ok(acknowledged >= 8);
});

test("the first release's files open", async (context) => {
  const dir = tempDir();
  cpSync(inRepo('tests/cases/stores/files-1'), dir, { recursive: true });
  const [id] = readdirSync(join(dir, 'commanders/arena/artifacts', ANN));
  const ada = (await serverInC(context).open(files(dir))).commander(ANN, id);
  assert.equal((await ada.status()).policy.versions.length, 3);
  assert.equal((await ada.ask('rollback', { role: 'captain', version: 1 })).ok, true);
});
