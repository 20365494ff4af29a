// Times agents' calls over MCP, and what they cost the game's tick. The game is in a process of its own.
//
// The clients share its cores. The last column lifts the rate limit by speeding up the host's clock. With one agent
// the process sleeps most of the time, so its calls and ticks start cold.

import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import { arenaManifest, ROLES } from '../support/arena.mjs';
import { rpc } from '../support/mcp.mjs';
import { inRepo, startC, startProgram } from '../support/programs.mjs';
import { isPicked, printHead, printRow, quantile, rounded } from './timing/table.mjs';

const [FRAMES, FRAME_MS] = [60, 50];
/** Just within a token's allowance. */
const CALL_PERIOD_MS = 102;
const TEAMS = ['red', 'blue'];
const SERVERS = {
  C: () => startC('bench_mcp'),
  Node: () => startProgram(process.execPath, [inRepo('tests/bench/children/mcp-server.mjs')]),
};
const CALLS = {
  observe: { name: 'game_observe', arguments: {}, success: '"observation":{' },
  act: {
    name: 'game_act',
    arguments: { intents: [{ kind: 'hold' }] },
    success: '"acks":[{"ok":true}]',
  },
};

/** A connection with one call at a time. An official client would cost more than the server, on the same cores. */
async function clientFor(url, token, { success, ...params }) {
  const { hostname, port, host, pathname } = new URL(url);
  const socket = connect({ host: hostname, port, noDelay: true }).setEncoding('latin1');
  await once(socket, 'connect');
  const { headers, body } = rpc('tools/call', params);
  const json = JSON.stringify(body);
  const all = {
    ...headers,
    host,
    authorization: `Bearer ${token}`,
    accept: 'application/json, text/event-stream',
    'content-type': 'application/json',
    'content-length': json.length,
  };
  const request = `POST ${pathname} HTTP/1.1\r\n${Object.entries(all)
    .map(([name, value]) => `${name}: ${value}\r\n`)
    .join('')}\r\n${json}`;
  let [received, answer] = ['', undefined];
  socket.on('data', (text) => {
    received += text;
    const bodyAt = received.indexOf('\r\n\r\n') + 4;
    if (bodyAt > 4 && received.length >= bodyAt + Number(/content-length: (\d+)/.exec(received)[1]))
      answer(received.includes(success));
  });
  return {
    close: () => socket.destroy(),
    call: () =>
      new Promise((resolve) => (([received, answer] = ['', resolve]), socket.write(request))),
  };
}

async function load(server, url, tokens, call, isPaced) {
  const clients = await Promise.all(tokens.map((token) => clientFor(url, token, call)));
  const settings = { frames: FRAMES, frameMs: FRAME_MS, clockSpeed: isPaced ? 1 : 10_000 };
  const [latencies, began] = [[], performance.now()];
  const end = began + FRAMES * FRAME_MS - 200;
  const played = server.ask(settings);
  async function drive(client, index) {
    for (
      let due = began + (isPaced ? (index * CALL_PERIOD_MS) / clients.length : 0);
      Math.max(due, performance.now()) < end;
      due += isPaced ? CALL_PERIOD_MS : 0
    ) {
      if (due > performance.now()) await setTimeout(due - performance.now());
      const sent = performance.now();
      if (await client.call()) latencies.push(performance.now() - sent);
    }
    client.close();
  }
  await Promise.all(clients.map(drive));
  return {
    perSecond: (1000 * latencies.length) / (end - began),
    latencies,
    frames: (await played).frames,
  };
}

/** Every second tick has a round. The median of single ticks would lie between the two kinds, and jump. */
const meansOfPairs = (frames) =>
  frames.flatMap((micros, at) => (at % 2 === 1 ? [(frames[at - 1] + micros) / 2] : []));

const manifest = arenaManifest();
manifest.control.intents = { perSecond: 1000, burst: 20 };
const seats = TEAMS.flatMap((team) => ROLES.map((role) => ({ team, role })));
const settings = {
  teams: TEAMS,
  controllers: Object.fromEntries(
    TEAMS.map((team) => [team, Object.fromEntries(ROLES.map((role) => [role, 'agent']))]),
  ),
};
const runs = Object.keys(SERVERS)
  .flatMap((game) => [1, 200].map((agents) => ({ game, agents, name: `mcp, ${game}, ${agents}` })))
  .filter(isPicked);
if (runs.length > 0) {
  printHead('MCP: successful calls, and microseconds for a tick of one match.', [
    'Game',
    'Agents',
    'Call',
    'Calls/s',
    'Median ms',
    'p99 ms',
    'Tick',
    'Idle tick',
    'Calls/s, no rate limit',
  ]);
}
for (const { game, agents } of runs) {
  const [server, matches] = [SERVERS[game](), Math.ceil(agents / seats.length)];
  const opened = await server.ask({ manifest: JSON.stringify(manifest), settings, matches, seats });
  const run = (call, isPaced) =>
    load(server, opened.url, opened.tokens.slice(0, agents), call, isPaced);
  const tick = ({ frames }) =>
    `${rounded(quantile(meansOfPairs(frames), 0.5) / matches)} (${rounded(quantile(frames, 0.99) / matches)})`;
  // It claims the tokens and warms up. The agents then count as present, so the idle tick does the same work.
  await run(CALLS.observe, true);
  const idle = await server.ask({ frames: FRAMES, frameMs: FRAME_MS, clockSpeed: 1 });
  const paced = [];
  for (const call of Object.values(CALLS)) paced.push(await run(call, true));
  for (const [index, [name, call]] of Object.entries(CALLS).entries()) {
    const [{ perSecond, latencies }, most] = [paced[index], await run(call, false)];
    const [median, p99] = [0.5, 0.99].map((share) => quantile(latencies, share).toFixed(2));
    printRow([
      game,
      agents,
      name,
      rounded(perSecond),
      median,
      p99,
      tick(paced[index]),
      tick(idle),
      rounded(most.perSecond),
    ]);
  }
  server.stop();
}
