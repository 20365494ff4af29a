// PostgreSQL as operators really set it up: its certificates, pasted URLs, publications and privileges.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { after, test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { PASSWORD, startPostgres } from '../support/postgres.mjs';
import { inRepo } from '../support/programs.mjs';
import { BINDINGS, serverInC, serverInNode } from '../support/servers.mjs';

const postgres = await startPostgres();
after(postgres.stop);

const FIRST_RELEASE = readFileSync(inRepo('tests/cases/stores/postgres-1.sql'), 'utf8');
let owners = 0;

/** Opens a store and writes to it. Gives `ok`, or why that failed. */
async function tryOn(server, databaseUrl) {
  try {
    await (await server.open({ databaseUrl })).enlist(`owner-no-${owners++}`);
    await server.close();
    return 'ok';
  } catch ({ reason }) {
    assert.ok(!reason.includes(PASSWORD), reason);
    return reason;
  }
}

// Without extensions, OpenSSL before 3.2 makes certificates of version 1, as in PostgreSQL's manual.
postgres.shell(`
  request() { openssl req -new -nodes -text -keyout $1.key -out $1.csr -subj "/CN=$2"; }
  issue() { name=$1 by=$2; shift 2; openssl x509 -req -in $name.csr -text -CA $by.crt -CAkey $by.key -CAcreateserial -out $name.crt "$@"; }
  echo basicConstraints=critical,CA:true > authority.cnf
  echo basicConstraints=CA:false > plain.cnf
  printf 'basicConstraints=CA:true\\nnameConstraints=permitted;DNS:other.example' > limited.cnf
  echo subjectAltName=DNS:other.example > listed.cnf
  openssl req -new -x509 -nodes -text -keyout own.key -out own.crt -subj /CN=localhost
  for name in top namesake; do
    request $name top
    openssl x509 -req -in $name.csr -text -extfile authority.cnf -signkey $name.key -out $name.crt
  done
  request issued localhost && issue issued top
  for name in expired listed plain; do cp issued.key $name.key; cp issued.csr $name.csr; done
  issue expired top -days -1
  issue listed top -extfile listed.cnf
  issue plain top -extfile plain.cnf
  for kind in authority plain limited; do
    request middle-$kind middle && issue middle-$kind top -extfile $kind.cnf
    cp issued.key under-$kind.key; cp issued.csr under-$kind.csr; issue under-$kind middle-$kind
    cat middle-$kind.crt >> under-$kind.crt
  done
  openssl req -x509 -key issued.key -out marked.crt -subj /CN=localhost -CA top.crt -CAkey top.key
  openssl req -x509 -key issued.key -out client.crt -subj /CN=localhost -addext extendedKeyUsage=clientAuth
  for name in marked client; do cp issued.key $name.key; done
  openssl x509 -req -in top.csr -extfile authority.cnf -signkey top.key -days -1 -out old-top.crt
  chmod 600 *.key`);

/** The server's certificate, `sslrootcert`, `sslmode`, the host, and the outcome. */
const CERTIFICATES = [
  ['own', 'own', 'verify-full', 'localhost', /^ok$/],
  ['own', 'own', 'verify-ca', '127.0.0.1', /^ok$/],
  ['own', 'own', 'verify-full', '127.0.0.1', /another name.*verify-ca/],
  ['own', 'top', 'verify-ca', 'localhost', /sslrootcert must hold/],
  ['own', undefined, 'verify-ca', 'localhost', /as sslrootcert/],
  ['issued', 'top', 'verify-full', 'localhost', /^ok$/],
  ['issued', 'top', 'verify-ca', '127.0.0.1', /^ok$/],
  ['issued', 'top', 'verify-full', '127.0.0.1', /another name/],
  ['issued', 'namesake', 'verify-ca', 'localhost', /sslrootcert must hold/],
  ['issued', undefined, 'verify-full', 'localhost', /as sslrootcert/],
  ['issued', 'old-top', 'verify-ca', 'localhost', /expired/i],
  ['marked', 'top', 'verify-full', 'localhost', /^ok$/],
  ['marked', 'namesake', 'verify-ca', 'localhost', /sslrootcert must hold/],
  ['client', 'client', 'verify-ca', 'localhost', /purpose/i],
  ['plain', 'top', 'verify-full', 'localhost', /^ok$/],
  ['listed', 'top', 'verify-full', 'localhost', /another name/],
  ['expired', 'top', 'verify-ca', 'localhost', /expired/i],
  ['under-authority', 'top', 'verify-full', 'localhost', /^ok$/],
  ['under-plain', 'top', 'verify-ca', 'localhost', /sslrootcert must hold/],
  ['under-limited', 'top', 'verify-full', 'localhost', /sslrootcert must hold/],
];

async function present(sql, name, version) {
  for (const setting of [
    `ssl_cert_file = '${postgres.path(`${name}.crt`)}'`,
    `ssl_key_file = '${postgres.path(`${name}.key`)}'`,
    `ssl_max_protocol_version = '${version}'`,
  ])
    sql(`ALTER SYSTEM SET ${setting}`);
  sql('SELECT pg_reload_conf()');
  while (sql('SHOW ssl_cert_file') !== postgres.path(`${name}.crt`)) await setTimeout(10);
}

test('a certificate is trusted exactly when psql trusts it', async (context) => {
  const [{ url, sql }, servers] = [
    postgres.createDatabase(),
    [serverInC(context), serverInNode(context)],
  ];
  let presented;
  for (const [index, [name, root, mode, host, outcome]] of CERTIFICATES.entries()) {
    if (presented !== name)
      await present(sql, (presented = name), name === 'issued' ? 'TLSv1.2' : 'TLSv1.3');
    const trusted = root === undefined ? '' : `&sslrootcert=${postgres.path(`${root}.crt`)}`;
    const secured = `${url.replace('127.0.0.1', host)}?sslmode=${mode}${trusted}`;
    const result = await tryOn(servers[index % 2], secured);
    assert.match(result, outcome, `${name} ${root} ${mode} ${host}: ${result}`);
    // libpq applies limits on names only to a common name with a dot.
    if (name !== 'under-limited')
      assert.equal(result === 'ok', postgres.psqlConnects(secured), name);
  }

  await present(sql, 'own', 'TLSv1.3');
  const pem = /-----BEGIN[^]*/.exec(readFileSync(postgres.path('own.crt'), 'utf8'))[0];
  const [path, withFile] = [postgres.path('saved é.crt'), `${url}?sslmode=verify-ca&sslrootcert=`];
  for (const [bytes, outcome] of [
    [`\ufeff${pem.replaceAll('\n', '\r\n')}`, /^ok$/],
    [Buffer.from(pem, 'utf16le'), /no certificate in PEM/],
  ]) {
    writeFileSync(path, bytes);
    assert.match(await tryOn(servers[0], withFile + encodeURIComponent(path)), outcome);
  }
});

for (const [binding, start] of Object.entries(BINDINGS)) {
  test(`a pasted URL connects, or its parameter is named: ${binding}`, async (context) => {
    const [{ url, name }, server] = [postgres.createDatabase(), start(context)];
    for (const pasted of [
      `${url}?pgbouncer=true&connection_limit=1&schema=public`,
      `${url}?gssencmode=disable&target_session_attrs=primary&connect_timeout=10&keepalives_count=3`,
      `${url.replace(`:${postgres.port}`, '')}?port=${postgres.port}`,
      `postgresql:///${name}?host=${postgres.path('')}&port=${postgres.port}&user=game&sslmode=require`,
    ])
      assert.equal(await tryOn(server, pasted), 'ok', pasted);
    for (const parameter of ['sslcert=a.crt', 'gssencmode=require', 'schema=other', 'pool=1'])
      assert.match(
        await tryOn(server, `${url}?${parameter}`),
        RegExp(`URL has .*${parameter.split('=')[0]}`),
      );
  });
}

test('a server that stalls has only its own time', async (context) => {
  const stalling = createServer((socket) => socket.on('error', () => {}).resume());
  await once(stalling.listen(0, '127.0.0.1'), 'listening');
  context.after(() => stalling.close());
  const url = postgres.createDatabase().url.replace('@', `@127.0.0.1:${stalling.address().port},`);
  assert.equal(await tryOn(serverInC(context), `${url}?connect_timeout=1`), 'ok');
});

for (const [age, tables] of [
  ['new', ''],
  ["first release's", FIRST_RELEASE],
]) {
  test(`a ${age} store opens under a publication, and keeps its key from other roles`, async (context) => {
    const { url, sql, name } = postgres.createDatabase();
    sql(
      `CREATE ROLE "Reader of ${name}"; ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO "Reader of ${name}", PUBLIC`,
    );
    sql(`${tables}; CREATE PUBLICATION everything FOR ALL TABLES`);
    const mayRead = () =>
      sql(`SELECT has_table_privilege('Reader of ${name}', 'playerthree_records', 'SELECT')`);
    assert.deepEqual([await tryOn(serverInC(context), url), mayRead()], ['ok', 'f']);
    sql(`GRANT SELECT ON playerthree_records TO "Reader of ${name}"`);
    assert.deepEqual([await tryOn(serverInNode(context), url), mayRead()], ['ok', 't']);
  });
}

test("an operator's own key and grants on columns do not stop the migration", async (context) => {
  const { url, sql } = postgres.createDatabase();
  sql(`${FIRST_RELEASE}; ALTER TABLE playerthree_schema ADD PRIMARY KEY (version)`);
  sql('CREATE ROLE analyst; GRANT SELECT (value) ON playerthree_records TO analyst');
  assert.equal(await tryOn(serverInC(context), url), 'ok');
  assert.equal(
    sql("SELECT has_any_column_privilege('analyst', 'playerthree_records', 'SELECT')"),
    'f',
  );
  sql('CREATE SCHEMA game');
  assert.match(await tryOn(serverInC(context), url), /schema of its own.*search_path/);
});

test('a privilege that is missing is named', async (context) => {
  const [{ url, sql }, server] = [postgres.createDatabase(), serverInC(context)];
  const asGuest = () => tryOn(server, url.replace('game:', 'guest:'));
  sql(`CREATE ROLE guest LOGIN PASSWORD '${PASSWORD}'; REVOKE ALL ON SCHEMA public FROM PUBLIC`);
  assert.match(await asGuest(), /role guest lacks USAGE/);
  sql('GRANT USAGE ON SCHEMA public TO guest');
  assert.match(await asGuest(), /lacks CREATE on the schema public/);
  sql(FIRST_RELEASE);
  assert.match(await asGuest(), /lacks SELECT on the table playerthree_schema/);
  sql('GRANT SELECT ON playerthree_schema TO guest');
  assert.match(await asGuest(), /lacks ownership .* start one host as game/);

  assert.equal(await tryOn(server, url), 'ok');
  sql(
    'GRANT SELECT ON playerthree_schema, playerthree_records TO guest; REVOKE ALL ON FUNCTION playerthree_commit FROM PUBLIC',
  );
  assert.match(
    await asGuest(),
    /lacks INSERT, UPDATE, DELETE on the table playerthree_records and EXECUTE/,
  );
  sql(
    'GRANT INSERT, UPDATE, DELETE ON playerthree_records TO guest; GRANT EXECUTE ON FUNCTION playerthree_commit TO guest',
  );
  assert.equal(await asGuest(), 'ok');
});
