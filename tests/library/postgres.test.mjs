// Hosts that share one PostgreSQL: one in a C process, and one in this Node process.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { after, test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { resetPostgres } from 'playerthree/postgres';
import { raw, rpc } from '../support/mcp.mjs';
import { freePort, PASSWORD, startPostgres } from '../support/postgres.mjs';
import {
  BINDINGS,
  eventually,
  QUOTA,
  serverInC,
  serverInNode,
  wasmMover,
} from '../support/servers.mjs';

const postgres = await startPostgres();
after(postgres.stop);

const ANN = 'owner-Ann';
const RED = { team: 'red', role: 'captain' };

const failure = (pattern) => (error) => {
  assert.deepEqual([error.code, error.reason.includes(PASSWORD)], ['store_failed', false]);
  assert.match(error.reason, pattern);
  return true;
};

/** Ada, as each of two hosts knows her. They start together on an empty database. */
async function pair(context, options = {}) {
  const database = postgres.createDatabase();
  const storage = { databaseUrl: database.url, ...options };
  const hosts = await Promise.all([
    serverInC(context).open(storage),
    serverInNode(context).open(storage),
  ]);
  const ada = await hosts[0].enlist(ANN);
  await eventually(() => hosts[1].run('authenticate', { token: ada.token }));
  return {
    database,
    storage,
    hosts,
    adas: [ada, hosts[1].commander(ANN, ada.id, 'agent', ada.token)],
  };
}

test('deploys and publications at once get unique numbers and keep the quota', async (context) => {
  const { hosts, adas } = await pair(context);
  async function deployMany(ada, side) {
    const numbers = [];
    for (let count = 0; count < 60; count++)
      numbers.push((await ada.agent('policyDeploy', wasmMover(side, count))).version);
    return numbers;
  }
  const numbers = await Promise.all(adas.map(deployMany));
  assert.deepEqual(
    numbers.flat().toSorted((a, b) => a - b),
    Array.from({ length: 120 }, (_, index) => index + 1),
  );
  assert.ok(
    numbers.every((own) => own.at(-1) - own[0] >= 60),
    'the two took turns',
  );

  const publishers = [];
  for (let count = 0; count < 6; count++) {
    publishers.push(await hosts[count % 2].enlist(ANN));
    await publishers[count].agent('policyDeploy', wasmMover(1, count));
  }
  const published = await Promise.allSettled(
    publishers.map((publisher) => publisher.agent('publish')),
  );
  assert.deepEqual(published.map(({ reason }) => reason?.code ?? 'ok').toSorted(), [
    ...Array(6 - QUOTA).fill('forbidden'),
    ...Array(QUOTA).fill('ok'),
  ]);
  for (const [index, host] of hosts.entries()) {
    await eventually(
      async () =>
        (await host.run('pool.list')).length === QUOTA &&
        (await adas[index].status()).policy.activeByRole.captain === 120,
    );
    for (let version = 111; version <= 120; version++)
      assert.equal((await adas[index].agent('policyRollback', { version })).ok, true);
    await adas[index].agent('policyRollback', { version: 120 });
  }
  await Promise.all(
    hosts.flatMap((host) =>
      Array.from({ length: 20 }, () => host.run('pool.draft', { role: 'captain' })),
    ),
  );
  await eventually(
    async () =>
      (await hosts[0].run('pool.list')).reduce((sum, { drafts }) => sum + drafts, 0) === 40,
  );

  const created = await Promise.allSettled(
    Array.from({ length: 70 }, (_, index) => hosts[index % 2].enlist(ANN)),
  );
  assert.equal(
    created.filter(({ status }) => status === 'fulfilled').length,
    63 - publishers.length,
  );
});

test('settings, a deploy, a rotation and a deletion on one host reach the other', async (context) => {
  const { hosts, adas } = await pair(context);
  const match = await hosts[0].createMatch({ assignments: [adas[0].seat('red')] });
  await adas[1].ask('update', { patch: { scopes: ['say'] } });
  await eventually(async () => (await match.command('status', RED)).scopes.join() === 'say');

  await adas[1].ask('deploy', { role: 'captain', artifact: wasmMover(5) });
  await eventually(
    async () => (await hosts[0].poll(), (await match.command('status', RED)).policyVersion === 1),
  );

  await adas[0].agent('wait', { seconds: 0 });
  const waits = adas.map((ada) =>
    assert.rejects(ada.agent('wait', { seconds: 60 }), { code: 'bad_token' }),
  );
  const token = await adas[1].ask('rotate');
  await Promise.all(waits);
  for (const host of hosts) {
    assert.deepEqual(
      [
        await host.run('authenticate', { token: adas[0].token }),
        (await host.run('authenticate', { token })).id,
      ],
      [null, adas[0].id],
    );
  }
  await hosts[1].run('commanders.remove', { owner: ANN });
  await eventually(async () => (await match.command('status', RED)).controller === 'bot');
  assert.deepEqual(await hosts[0].run('commanders.owners'), []);
});

test('a seating is a lease: it outlasts other hosts starting, and ends only when its host has died', async (context) => {
  const { storage, hosts, adas } = await pair(context, { leaseSeconds: 2 });
  const match = await hosts[0].createMatch({ assignments: [adas[0].seat('red')] });
  await eventually(async () => (await adas[1].status()).seated);
  const third = await serverInNode(context).open(storage);
  await setTimeout(3000);
  for (const host of [hosts[1], third]) {
    const ada = host.commander(ANN, adas[0].id, 'agent', adas[0].token);
    assert.deepEqual(
      [(await ada.status()).seated, (await ada.agent('observe')).previousMatch],
      [{ match: match.id, team: 'red', roles: ['captain'] }, undefined],
    );
    await assert.rejects(host.createMatch({ assignments: [ada.seat('red')] }), { code: 'busy' });
    await assert.rejects(ada.ask('delete'), { code: 'busy' });
  }
  await third.close();
  assert.equal((await match.command('status', RED)).controller, 'agent');

  hosts[0].process.kill('SIGKILL');
  const { disposition, tick } = await eventually(
    async () => (await adas[1].agent('observe')).previousMatch,
  );
  assert.deepEqual([disposition, tick], ['interrupted', null]);
  await hosts[1].createMatch({ assignments: [adas[1].seat('red')] });
});

test('a stalled database ends no lease', async (context) => {
  const { database, hosts, adas } = await pair(context, { leaseSeconds: 1 });
  await hosts[0].createMatch({ assignments: [adas[0].seat('red')] });
  await eventually(async () => (await adas[1].status()).seated);
  database.sql('BEGIN; LOCK TABLE playerthree_records; SELECT pg_sleep(2); COMMIT');
  await setTimeout(1500);
  assert.equal((await adas[1].agent('observe')).previousMatch, undefined);
});

test('of two hosts that seat a commander at once, one keeps it', async (context) => {
  const { hosts, adas } = await pair(context);
  // The stopped host has not heard of the other's lease when it goes on.
  hosts[0].process.kill('SIGSTOP');
  const late = hosts[0]
    .createMatch({ assignments: [adas[0].seat('red')] })
    .catch((error) => assert.equal(error.code, 'busy'));
  const match = await hosts[1].createMatch({ assignments: [adas[1].seat('red')] });
  await hosts[1].run('flush');
  hosts[0].process.kill('SIGCONT');
  const lost = await late;
  await eventually(
    async () => lost === undefined || (await lost.command('status', RED)).controller === 'bot',
  );
  await hosts[0].run('flush');
  assert.deepEqual(
    [(await adas[0].status()).seated.match, (await adas[0].agent('observe')).previousMatch],
    [match.id, undefined],
  );
});

test('a host that was taken for dead claims its seats again', async (context) => {
  const { hosts, adas } = await pair(context, { leaseSeconds: 1 });
  const match = await hosts[0].createMatch({ assignments: [adas[0].seat('red')] });
  await hosts[0].run('flush');
  hosts[0].process.kill('SIGSTOP');
  await eventually(async () => (await adas[1].agent('observe')).previousMatch);
  hosts[0].process.kill('SIGCONT');
  await eventually(async () => (await adas[1].status()).seated);
  await match.command('forfeit', { team: 'blue' });
  await eventually(async () => (await adas[1].agent('observe')).previousMatch.outcome === 'win');
});

test('both hosts play through a restart of the database, and lose nothing', async (context) => {
  const { hosts, adas } = await pair(context, { leaseSeconds: 2 });
  const players = [adas[0], await hosts[1].enlist('owner-bob')];
  const matches = [];
  for (const [index, player] of players.entries()) {
    await player.agent('policyDeploy', wasmMover(5));
    matches.push(await hosts[index].createMatch({ assignments: [player.seat('red')] }));
    await matches[index].step();
  }
  await postgres.crash();
  for (const [index, player] of players.entries()) {
    await assert.rejects(
      player.ask('deploy', { role: 'captain', artifact: wasmMover(2) }),
      failure(/PostgreSQL/),
    );
    await matches[index].step(4);
    assert.deepEqual(
      [
        await matches[index].command('report', { team: 'red' }),
        (await player.agent('policyStatus')).version,
      ],
      [5, 1],
    );
  }
  await matches[1].command('forfeit', { team: 'blue' });
  await matches[1].dispose();
  await assert.rejects(hosts[1].run('flush'), failure(/PostgreSQL/));
  await setTimeout(2500);
  await postgres.start();

  await eventually(async () => (await hosts[0].run('history.list')).length === 1);
  await eventually(
    async () => (await hosts[0].commander('owner-bob', players[1].id).status()).record.wins === 1,
  );
  for (const player of players)
    assert.equal((await player.agent('policyDeploy', wasmMover(3))).version, 2);
  assert.deepEqual(
    [(await adas[1].status()).seated.match, (await adas[1].agent('observe')).previousMatch],
    [matches[0].id, undefined],
  );
});

test('a commit whose answer is lost is not counted twice', async (context) => {
  const { url } = postgres.createDatabase();
  let answersToDrop = 0;
  const proxy = createServer((client) => {
    const server = connect(postgres.port, '127.0.0.1');
    let isDoomed = false;
    client.on('data', (bytes) => {
      isDoomed ||=
        bytes.includes('playerthree_commit') && /"wins":1/.test(bytes) && answersToDrop-- > 0;
      server.write(bytes);
    });
    server.on('data', (bytes) => (isDoomed ? client.destroy() : client.write(bytes)));
    for (const [one, other] of [
      [client, server],
      [server, client],
    ])
      one.on('close', () => other.end()).on('error', () => {});
  }).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  const server = await serverInC(context).open({
    databaseUrl: url.replace(`:${postgres.port}`, `:${proxy.address().port}`),
  });
  context.after(() => proxy.close());
  const ada = await server.enlist(ANN);
  await ada.agent('policyDeploy', wasmMover(1));
  await ada.agent('publish');
  const match = await server.createMatch({
    assignments: [ada.seat('red')],
    controllers: { blue: { captain: 'policy' } },
  });
  await match.step();
  answersToDrop = 2;
  await match.command('end', { result: { red: 'win', blue: 'win' } });
  await eventually(() =>
    server.run('flush').then(
      () => true,
      () => false,
    ),
  );
  assert.deepEqual(
    [answersToDrop <= 0, (await ada.status()).record.wins, (await server.run('pool.list'))[0].wins],
    [true, 1, 1],
  );
});

for (const [binding, start] of Object.entries(BINDINGS)) {
  test(`a host that is cut off trusts no token once its lease has run out: ${binding}`, async (context) => {
    const { url } = postgres.createDatabase();
    const [links, network] = [[], { isUp: true }];
    const proxy = createServer((client) => {
      if (!network.isUp) return client.destroy();
      const server = connect(postgres.port, '127.0.0.1');
      for (const [one, other] of [
        [client, server],
        [server, client],
      ])
        one.on('error', () => {}).pipe(other);
      links.push(client, server);
    }).listen(0, '127.0.0.1');
    await once(proxy, 'listening');
    const cutOff = await start(context).open({
      databaseUrl: url.replace(`:${postgres.port}`, `:${proxy.address().port}`),
      leaseSeconds: 1,
    });
    const other = await serverInNode(context).open({ databaseUrl: url });
    context.after(() => proxy.close());
    const [ada, eve, endpoint] = [
      await cutOff.enlist(ANN),
      await cutOff.enlist(ANN),
      await cutOff.listen(),
    ];
    const statusFor = async (token) => (await raw(endpoint, token, rpc('tools/list'))).status;
    await ada.agent('observe');

    network.isUp = false;
    links.forEach((link) => link.destroy());
    await other.commander(ANN, ada.id).ask('rotate');
    await eventually(async () => (await cutOff.run('authenticate', { token: ada.token })) === null);
    await assert.rejects(ada.agent('observe'), { code: 'internal' });
    assert.deepEqual([await statusFor(ada.token), await statusFor(eve.token)], [503, 503]);

    network.isUp = true;
    await eventually(() => cutOff.run('authenticate', { token: eve.token }));
    assert.deepEqual([await statusFor(ada.token), await statusFor(eve.token)], [401, 200]);
  });
}

test('a reset empties the hosts that are running', async (context) => {
  const { database, hosts, adas } = await pair(context);
  await resetPostgres(database.url);
  for (const host of hosts)
    await eventually(
      async () => (await host.run('authenticate', { token: adas[0].token })) === null,
    );
  const { token } = await hosts[0].enlist(ANN);
  await eventually(() => hosts[1].run('authenticate', { token }));
});

for (const [binding, start] of Object.entries(BINDINGS)) {
  test(`an unknown or newer schema is refused until an operator resets it: ${binding}`, async (context) => {
    const [{ url, sql }, server] = [postgres.createDatabase(), start(context)];
    sql(
      "CREATE TABLE playerthree_policies (code text); INSERT INTO playerthree_policies VALUES ('old'); CREATE TABLE own (x int)",
    );
    await assert.rejects(server.open({ databaseUrl: url }), failure(/unknown schema.*db reset/));
    assert.equal(sql('SELECT code FROM playerthree_policies'), 'old');
    await (server.reset ?? resetPostgres)(url);
    await (await server.open({ databaseUrl: url })).enlist(ANN);
    assert.equal(sql('SELECT count(*) FROM own'), '0');

    sql('UPDATE playerthree_schema SET version = 99');
    await assert.rejects(server.enlist(ANN), failure(/upgrade/));
    await server.close();
    await assert.rejects(server.open({ databaseUrl: url }), failure(/version 99, which is newer/));
  });

  test(`TLS is verified, and no error shows the password: ${binding}`, async (context) => {
    const [{ url, sql, name }, server] = [postgres.createDatabase(), start(context)];
    const [named, trusted] = [
      url.replace('127.0.0.1', 'localhost'),
      `sslrootcert=${encodeURIComponent(postgres.rootCertificate)}`,
    ];
    await (
      await server.open({ databaseUrl: `${named}?sslmode=verify-full&${trusted}` })
    ).enlist(ANN);
    assert.equal(
      sql(
        `SELECT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name = 'playerthree' AND datname = '${name}'`,
      ),
      't',
    );
    await server.close();
    const refused = [
      [`${named}?sslmode=require`, /UnknownIssuer/],
      [`${url}?${trusted}`, /not valid for name/],
      [`${named}?sslrootcert=/missing.crt`, /missing\.crt/],
      [url.replace(PASSWORD, `${PASSWORD}x`), /password authentication failed/],
      [url.replace(`:${postgres.port}`, `:${await freePort()}`), /refused/],
    ];
    for (const [databaseUrl, pattern] of refused)
      await assert.rejects(server.open({ databaseUrl }), failure(pattern));
    for (const databaseUrl of [
      `${url}?sslmode=maybe`,
      `${url}?${PASSWORD}=1`,
      url.replace('postgres', 'mysql'),
    ]) {
      await assert.rejects(
        server.open({ databaseUrl }),
        ({ code, reason }) => code === 'invalid' && !reason.includes(PASSWORD),
      );
    }
  });
}
