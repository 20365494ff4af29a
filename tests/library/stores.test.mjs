// The durable stores under faults: kills, damage, a full disk, and what earlier versions wrote.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import {
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { after, describe, test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { replayMatch } from 'playerthree/host';
import { arenaDefinition } from '../support/arena.mjs';
import { startPostgres } from '../support/postgres.mjs';
import { inRepo } from '../support/programs.mjs';
import { random } from '../support/random.mjs';
import { BINDINGS, mover, serverInC, tempDir, wasmMover } from '../support/servers.mjs';
import { releasedStores } from './storages.mjs';

const postgres = await startPostgres();
after(postgres.stop);

const ANN = 'owner-Ann';
const RED = { team: 'red', role: 'captain' };
const DURABLE = {
  files: () => ({ dataDir: tempDir() }),
  postgres: () => ({ databaseUrl: postgres.createDatabase().url }),
};

const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));
const filesIn = (dir) => readdirSync(dir, { recursive: true }).toSorted();
const traces = async (server) => (
  await server.poll(),
  server.heard.filter(({ event }) => event === 'trace').map(({ trace }) => trace.cause)
);
const failure =
  (...parts) =>
  (error) => (
    assert.equal(error.code, 'store_failed'),
    parts.forEach((part) => assert.ok(error.reason.includes(part), error.reason)),
    true
  );

for (const [store, storageOf] of Object.entries(DURABLE)) {
  test(
    `200 kills during deploys lose no acknowledged version: ${store}`,
    { timeout: 300_000 },
    async (context) => {
      const [storage, { below }, acknowledged] = [storageOf(), random(4), new Map()];
      const first = await serverInC(context).open(storage);
      const { id } = await first.enlist(ANN);
      await first.close();
      let [sent, savedUnheard] = [0, 0];
      for (let kills = 0; kills <= 200; kills++) {
        const server = await serverInC(context).open(storage);
        const ada = server.commander(ANN, id);
        const { versions } = (await ada.status()).policy;
        for (const [version, hash] of acknowledged) {
          const kept = versions.find((record) => record.version === version);
          if (versions.filter((record) => record.version > version).length < 10)
            assert.equal(kept?.artifactHash, hash, `version ${version}`);
        }
        savedUnheard += versions.length > 0 && !acknowledged.has(versions.at(-1).version);
        for (const { version } of versions.slice(-2))
          assert.equal((await ada.ask('rollback', { role: 'captain', version })).ok, true);

        const killed = setTimeout(below(30)).then(() => server.process.kill('SIGKILL'));
        await assert.rejects(async () => {
          for (;;) {
            const artifact = wasmMover(1, sent++);
            const { version } = await server.runBlocking('commanders.deploy', {
              owner: ANN,
              id,
              role: 'captain',
              artifact,
            });
            assert.ok(version > 0 && !acknowledged.has(version), `version ${version} is new`);
            acknowledged.set(
              version,
              createHash('sha256').update(Buffer.from(artifact.code, 'base64')).digest('hex'),
            );
          }
        }, /ended without an answer/);
        await killed;
      }
      context.diagnostic(
        `${acknowledged.size} versions acknowledged; ${savedUnheard} kills fell between a commit and its answer`,
      );
      assert.ok(acknowledged.size > 20);
    },
  );

  test(`a result is saved when a Node server ends without dispose: ${store}`, async (context) => {
    const storage = storageOf();
    const script = `
      import { serverInNode } from ${JSON.stringify(inRepo('tests/support/servers.mjs'))};
      const server = await serverInNode({ after() {} }).open(${JSON.stringify(storage)});
      const match = await server.createMatch({ assignments: [(await server.enlist('${ANN}')).seat('red')] });
      await match.command('forfeit', { team: 'blue' });`;
    const child = spawn(process.execPath, ['--input-type=module', '-e', script], {
      stdio: 'inherit',
    });
    assert.deepEqual(await once(child, 'exit'), [0, null]);
    const server = await BINDINGS.Node(context).open(storage);
    assert.equal((await server.run('commanders.roster', { owner: ANN }))[0].record.wins, 1);
  });
}

for (const [binding, start] of Object.entries(BINDINGS)) {
  describe(`JSON files through ${binding}`, () => {
    async function filled(context) {
      const dataDir = tempDir();
      const server = await start(context).open({ dataDir });
      const ada = await server.enlist(ANN);
      await ada.agent('policyDeploy', wasmMover(5));
      const { policyId } = await ada.agent('publish');
      const home = join(dataDir, 'commanders/arena');
      const files = {
        key: join(home, 'commanders.json'),
        owner: join(home, 'owners/owner-!ann.json'),
        artifact: join(home, 'artifacts', ANN, ada.id, '1.json'),
      };
      files.poolArtifact = join(dataDir, 'pool/arena', `${policyId}.json`);
      return { dataDir, server, ada, files, policyId };
    }

    test('files are private, and an artifact is as the Policy ABI describes it', async (context) => {
      const { dataDir, ada, files } = await filled(context);
      for (const name of filesIn(dataDir)) {
        const stat = statSync(join(dataDir, name));
        assert.equal(stat.mode & 0o777, stat.isDirectory() ? 0o700 : 0o600, name);
      }
      const [{ surfaceHash, artifactHash }] = (await ada.status()).policy.versions;
      for (const file of [files.artifact, files.poolArtifact])
        assert.deepEqual(readJson(file), { ...wasmMover(5), surfaceHash, artifactHash });
    });

    test('old and deleted versions leave no files', async (context) => {
      const { dataDir, server, ada, files, policyId } = await filled(context);
      for (let count = 0; count < 10; count++) await ada.agent('policyDeploy', wasmMover(1));
      assert.deepEqual(
        [existsSync(files.artifact), readdirSync(join(files.artifact, '..')).length],
        [false, 10],
      );
      await server.run('commanders.remove', { owner: ANN });
      await server.run('pool.unpublish', { id: policyId });
      assert.deepEqual(
        filesIn(dataDir).filter((name) => name.endsWith('.json') || name.includes(ANN)),
        ['commanders/arena/commanders.json'],
      );
    });

    test('a second host is refused until the first has gone, and its seatings are then interrupted', async (context) => {
      const dataDir = tempDir();
      const first = await serverInC(context).open({ dataDir });
      const ada = await first.enlist(ANN);
      const match = await first.createMatch({ assignments: [ada.seat('red')] });
      await first.run('flush');
      const second = start(context);
      await assert.rejects(second.open({ dataDir }), failure('another host has locked', dataDir));
      first.process.kill('SIGKILL');
      await second.open({ dataDir });
      const { at, ...receipt } = (
        await second.commander(ANN, ada.id, 'agent', ada.token).agent('observe')
      ).previousMatch;
      assert.deepEqual(
        [receipt, typeof at],
        [
          { match: match.id, ...RED, tick: null, outcome: 'unknown', disposition: 'interrupted' },
          'number',
        ],
      );
    });

    test('a damaged file is named and left as it is', async (context) => {
      const { dataDir, server, files } = await filled(context);
      await server.close();
      const [publisher] = filesIn(dataDir).filter((name) => /publishers.*json$/.test(name));
      for (const file of [files.key, files.owner, join(dataDir, publisher)]) {
        const good = readFileSync(file, 'utf8');
        const damages = [
          ['', 'not JSON'],
          [good.slice(0, -9), 'not JSON'],
          ['{}', 'damaged'],
          [Buffer.from(`\ufeff${good}`, 'utf16le'), 'UTF-8'],
          [good.replace('"format":1', '"format":2'), 'newer'],
          [good.replace('"format":1', '"format":1,"more":1'), 'unknown'],
        ];
        for (const [damaged, cause] of damages) {
          writeFileSync(file, damaged);
          await assert.rejects(
            server.open({ dataDir }),
            (error) => failure(file, cause)(error) && !error.reason.includes(good.slice(-20, -10)),
          );
          assert.deepEqual(readFileSync(file), Buffer.from(damaged));
        }
        writeFileSync(
          file,
          `\ufeff${JSON.stringify(JSON.parse(good), null, 2).replaceAll('\n', '\r\n')}`,
        );
      }
      writeFileSync(join(dataDir, 'history/arena/records/m_1.json'), Buffer.of(0xff));
      writeFileSync(join(files.owner, '../._owner-!ann.json'), '\0');
      await server.open({ dataDir });
      assert.equal(
        (await server.enlist(ANN)).token.length,
        32,
        'files that an editor has saved are read and written',
      );

      writeFileSync(files.owner, '{"format');
      await assert.rejects(server.enlist(ANN), failure(files.owner));
      assert.equal(readFileSync(files.owner, 'utf8'), '{"format');
      await server.close();
      rmSync(files.key);
      await assert.rejects(server.open({ dataDir }), failure(files.key, 'missing'));
    });

    test('an artifact that is missing or does not match its hash is not run', async (context) => {
      const { server, ada, files, policyId } = await filled(context);
      const [good, other] = [readJson(files.artifact), wasmMover(9)];
      const rehashed = createHash('sha256').update(Buffer.from(other.code, 'base64')).digest('hex');
      for (const tampered of [
        { ...good, ...other },
        { ...good, ...other, artifactHash: rehashed },
        undefined,
      ]) {
        for (const file of [files.artifact, files.poolArtifact]) {
          if (tampered) writeFileSync(file, JSON.stringify(tampered));
          else rmSync(file);
        }
        const drafted = {
          team: 'blue',
          role: 'captain',
          owner: 'someone',
          kind: 'policy',
          policy: { policyId },
        };
        const match = await server.createMatch({ assignments: [ada.seat('red'), drafted] });
        await match.step(4);
        for (const team of ['red', 'blue']) {
          assert.deepEqual((await match.command('status', { team, role: 'captain' })).policy, {
            version: null,
            activationError: 'policy_failed',
          });
        }
        const { error } = await ada.agent('policyRollback', { version: 1 });
        assert.deepEqual([error.code, error.message.includes('/')], ['bad_module', false]);
        await match.dispose();
      }
      for (const file of [files.artifact, files.poolArtifact])
        assert.ok((await traces(server)).some((cause) => cause.includes(file)));
    });

    test('a full disk is an error, the running policy stays, and a result waits for room', async (context) => {
      const { server, ada, files } = await filled(context);
      const match = await server.createMatch({ assignments: [ada.seat('red')] });
      await server.run('flush');
      const fill = (file) => symlinkSync('/dev/full', file.replace(/json$/, 'tmp'));
      fill(files.artifact.replace('1.json', '2.json'));
      await assert.rejects(
        ada.ask('deploy', { role: 'captain', artifact: wasmMover(2) }),
        failure('No space left'),
      );
      fill(files.owner);
      await assert.rejects(ada.agent('policyDeploy', wasmMover(2)), { code: 'internal' });
      await match.step(2);
      const { version, activationError } = await ada.agent('policyStatus');
      assert.deepEqual(
        [await match.command('report', { team: 'red' }), version, activationError],
        [5, 1, undefined],
      );
      assert.equal((await ada.agent('policyDeploy', wasmMover(3))).version, 2);

      fill(files.owner);
      await match.command('forfeit', { team: 'blue' });
      await server.run('flush');
      assert.equal(readJson(files.owner).commanders[0].record.wins, 1);
      assert.ok((await traces(server)).every((cause) => cause.includes('No space left')));
    });

    test('pool and history may have directories of their own, which games share', async (context) => {
      const [poolDir, dir] = [tempDir(), tempDir()];
      const options = { poolDir, history: { dir } };
      const [arena, other] = [
        await start(context).open(options),
        await start(context).open({ ...options, edit: (manifest) => (manifest.id = 'other') }),
      ];
      const ada = await arena.enlist(ANN);
      await ada.agent('policyDeploy', wasmMover(1));
      const { policyId } = await ada.agent('publish');
      const match = await arena.createMatch();
      await match.dispose();
      await arena.run('flush');
      const { format, version, record, replay } = readJson(join(dir, `${match.id}.json`));
      assert.deepEqual(
        [format, version, record.id, replay.format],
        ['playerthree.session', 1, match.id, 'playerthree.replay'],
      );
      assert.deepEqual(
        [readJson(join(poolDir, `${policyId}.json`)).runtime, await other.run('pool.list')],
        ['wasm', []],
      );
    });

    test('bad options are refused by name', async (context) => {
      const server = start(context);
      const refused = [
        { dataDir: '' },
        { datadir: 'x' },
        { history: { maxMatches: -1 } },
        { leaseSeconds: 0 },
        { dataDir: 'x', databaseUrl: 'postgres://localhost' },
      ];
      for (const options of refused)
        await assert.rejects(
          server.open(options),
          ({ code, reason }) => code === 'invalid' && reason.includes(Object.keys(options)[0]),
        );
      await assert.rejects(
        server.open({ dataDir: join(inRepo('LICENSE'), 'data') }),
        failure('LICENSE'),
      );
    });
  });

  for (const [name, restore] of Object.entries(releasedStores(postgres))) {
    test(`the sample of ${name} in format 1 opens whole through ${binding}`, async (context) => {
      const forever = Number.MAX_SAFE_INTEGER;
      const server = await start(context).open({
        ...restore(),
        history: { maxAgeMs: forever },
        receiptMs: forever,
      });
      const { id, token, roster, entries, matches } = readJson(
        inRepo('tests/cases/stores/expected-1.json'),
      );
      assert.deepEqual(
        [
          await server.run('commanders.roster', { owner: ANN }),
          await server.run('pool.entries'),
          await server.run('history.list'),
        ],
        [roster, entries, matches],
      );
      const replay = await server.run('history.replay', { id: matches[0].id });
      assert.deepEqual(replayMatch(arenaDefinition(), replay).outcomes, {
        red: 'win',
        blue: 'loss',
      });

      const ada = server.commander(ANN, id, 'agent', token);
      assert.equal((await ada.agent('observe')).previousMatch.outcome, 'win');
      const match = await server.createMatch({
        assignments: [ada.seat('red'), ada.seat('red', 'scout')],
        controllers: { blue: { captain: 'policy' } },
      });
      await match.step();
      assert.deepEqual(
        [
          await match.command('report', { team: 'red' }),
          await match.command('report', { team: 'blue' }),
        ],
        [4, 5],
      );

      // Version 3 has no role.
      const needsDeploy = { version: null, activationError: 'needs_role_deploy' };
      for (const role of ['scout', 'medic']) {
        assert.deepEqual(await ada.agent('policyStatus', undefined, role), needsDeploy);
        await assert.rejects(ada.agent('policyRollback', { version: 3 }, role), {
          code: 'invalid',
        });
      }
      for (let count = 0; count < 11; count++) await ada.agent('policyDeploy', mover(1));
      assert.equal((await ada.status()).policy.versions[0].role, null);
    });
  }
}
