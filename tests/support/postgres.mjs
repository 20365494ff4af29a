// A throwaway PostgreSQL on loopback. `make test` installs it if it is missing.

import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';

export const PASSWORD = 'hunter2-secret';

/** Debian keeps the server's programs out of PATH. */
const DEBIAN = '/usr/lib/postgresql';
const program = (name) =>
  existsSync(DEBIAN)
    ? join(DEBIAN, String(Math.max(...readdirSync(DEBIAN).map(Number))), 'bin', name)
    : name;

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  server.close();
  return port;
}

export async function startPostgres() {
  const [dir, port] = [mkdtempSync(join(tmpdir(), 'playerthree-pg-')), await freePort()];
  // PostgreSQL refuses to run as root.
  const id = (flag) => Number(execFileSync('id', [flag, 'postgres']));
  const user = process.getuid() === 0 ? { uid: id('-u'), gid: id('-g') } : {};
  if (user.uid !== undefined) chownSync(dir, user.uid, user.gid);
  const run = (command, args) =>
    execFileSync(command, args, { ...user, cwd: dir, stdio: 'pipe', encoding: 'utf8' });
  run(program('initdb'), [
    '-D',
    'data',
    '-U',
    'game',
    '-E',
    'UTF8',
    '--no-locale',
    '--no-sync',
    '--auth-local=trust',
    '--auth-host=reject',
  ]);
  run('sh', [
    '-c',
    'echo "local all all trust\nhost all all 127.0.0.1/32 scram-sha-256" > data/pg_hba.conf',
  ]);
  const newKey = ['req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes'];
  run('openssl', [
    ...newKey,
    '-subj',
    '/CN=test authority',
    '-keyout',
    'root.key',
    '-out',
    'root.crt',
  ]);
  const leaf = [
    '-addext',
    'subjectAltName=DNS:localhost',
    '-addext',
    'basicConstraints=CA:FALSE',
    '-CA',
    'root.crt',
    '-CAkey',
    'root.key',
  ];
  run('openssl', [
    ...newKey,
    '-subj',
    '/CN=localhost',
    ...leaf,
    '-keyout',
    'data/server.key',
    '-out',
    'data/server.crt',
  ]);

  const sql = (database, text) =>
    run(program('psql'), [
      '-XAtq',
      '-v',
      'ON_ERROR_STOP=1',
      '-h',
      dir,
      '-p',
      port,
      '-U',
      'game',
      '-d',
      database,
      '-c',
      text,
    ]).trim();
  let [server, databases] = [undefined, 0];

  async function start() {
    const settings = [
      'listen_addresses=127.0.0.1',
      `unix_socket_directories=${dir}`,
      'ssl=on',
      'shared_buffers=16MB',
    ];
    server = spawn(
      program('postgres'),
      ['-D', 'data', '-p', port, ...settings.flatMap((setting) => ['-c', setting])],
      { ...user, cwd: dir, stdio: 'ignore' },
    );
    for (let tries = 0; ; tries++) {
      try {
        return void sql('postgres', 'SELECT 1');
      } catch (error) {
        if (tries === 400) throw error;
        await setTimeout(50);
      }
    }
  }

  /** As a power cut would: the next start recovers from the log. */
  async function crash() {
    if (server.exitCode === null && server.kill('SIGQUIT')) await once(server, 'exit');
  }

  await start();
  sql('postgres', `ALTER ROLE game PASSWORD '${PASSWORD}'`);
  return {
    port,
    rootCertificate: join(dir, 'root.crt'),
    start,
    crash,
    /** Runs a shell script in the server's folder, as its user. */
    shell: (script) => run('sh', ['-ec', script]),
    path: (name) => join(dir, name),
    /** Whether PostgreSQL's own client connects to `url`. */
    psqlConnects: (url) => spawnSync(program('psql'), ['-Xw', '-c', 'SELECT 1', url]).status === 0,
    createDatabase() {
      const name = `game_${++databases}`;
      sql('postgres', `CREATE DATABASE ${name}`);
      return {
        name,
        url: `postgres://game:${PASSWORD}@127.0.0.1:${port}/${name}`,
        sql: (text) => sql(name, text),
      };
    },
    async stop() {
      await crash();
      rmSync(dir, { recursive: true, force: true });
    },
  };
}
