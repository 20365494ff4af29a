// A ladder server for Crystal Rush. Agents publish policies over MCP, and those play each other for
// a rating. Several of these servers can share one PostgreSQL.

import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { parseArgs } from 'node:util';
import { createPlayerThreeHost, PlayerThreeError, type Publisher } from 'playerthree/host';
import { mountMcp } from 'playerthree/mcp';
import { definition } from './game.js';
import { manifest, type Manifest } from './manifest.js';
import { bundled, readPolicy } from './players.js';

const HOUSE_POLICIES = ['gatherer.js', 'raider.wasm'];

const { values } = parseArgs({
  options: {
    port: { type: 'string', default: '0' },
    'data-dir': { type: 'string' },
    'database-url': { type: 'string' },
    'per-minute': { type: 'string', default: '600' },
  },
});

const withLadder = { ...manifest, control: { ...manifest.control, ladder: {} } };
const host = createPlayerThreeHost<Manifest>({
  definition: { ...definition, manifest: withLadder },
  dataDir: values['data-dir'],
  databaseUrl: values['database-url'],
});
const { commanders, ladder } = host;

/** A real server takes the owner from its own sign-in, since one owner's entries never meet. */
async function enlist(owner: string, name: string): Promise<string> {
  await commanders.ensure(owner);
  const isolation = { independentSessions: false };
  const roles = ['captain'] as const;
  return (await commanders.create(owner, { name, kind: 'agent', roles, isolation })).id;
}

/** They give the first player someone to play against. */
async function publishHousePolicies(): Promise<void> {
  for (const file of HOUSE_POLICIES) {
    const [name] = file.split('.');
    const owner = `house-${name}`;
    if (commanders.has(owner)) continue;
    const id = await enlist(owner, name);
    await commanders.deploy(owner, id, 'captain', await readPolicy(bundled(file)));
    await commanders.publish(owner, id, 'captain');
  }
}

const nameOf = (publisher: Publisher): string | undefined =>
  publisher.kind === 'commander' ? commanders.roster(publisher.owner)[0]?.name : undefined;

async function answer(request: IncomingMessage): Promise<unknown> {
  const { pathname, searchParams } = new URL(request.url ?? '/', address);
  const numberAt = (name: string): number | undefined =>
    searchParams.has(name) ? Number(searchParams.get(name)) : undefined;
  switch (`${request.method} ${pathname}`) {
    case 'GET /': {
      const { size, entries } = ladder.leaderboard({ offset: numberAt('offset') });
      // The owner's id is not for the public.
      const rows = entries.map(({ publisher, ...row }) => ({ name: nameOf(publisher), ...row }));
      return { size, entries: rows };
    }
    case 'GET /matches':
      return ladder.matches(searchParams.get('id') ?? '', { before: numberAt('before') });
    case 'POST /players': {
      const owner = randomUUID();
      const id = await enlist(owner, searchParams.get('name') ?? '');
      return { url: `${address}/mcp`, token: commanders.token(owner, id) };
    }
    default:
      throw new PlayerThreeError('invalid', undefined, 'try GET /, GET /matches or POST /players');
  }
}

const server = createServer(async (request, response) => {
  let body: unknown;
  try {
    body = await answer(request);
  } catch (error) {
    const isCallersFault = error instanceof PlayerThreeError && error.code === 'invalid';
    if (!isCallersFault) console.error(error);
    response.statusCode = isCallersFault ? 400 : 500;
    body = { error: isCallersFault ? error.reason : 'the server failed' };
  }
  response.setHeader('content-type', 'application/json').end(JSON.stringify(body, null, 2));
});

await host.ready;
await publishHousePolicies();
await ladder.start({ matchesPerMinute: Number(values['per-minute']) });
await once(server.listen(Number(values.port), '127.0.0.1'), 'listening');
const address = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
mountMcp(server, host, { path: '/mcp' });
console.log(`leaderboard: ${address}/`);
console.log(`to join:     curl -X POST '${address}/players?name=Ada'`);

// The matches under way are stored, and are played again by another host or the next start.
process.once('SIGINT', async () => {
  await host.dispose();
  process.exit();
});
