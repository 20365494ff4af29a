// Thousands of agents at once, on a C game with the limit on descriptors that most systems start it with.

import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { test } from 'node:test';
import { begin, responseTo, rpc } from '../support/mcp.mjs';
import { eventually, serverInC } from '../support/servers.mjs';

const { headers, body } = rpc('tools/call', { name: 'game_observe', arguments: {} });
/** A token may have so many calls in flight. */
const CALLS_PER_TOKEN = 4;

/** The game does not poll, so each call that has a place keeps it. */
async function crowdOf(context, agents, { options, descriptors }) {
  const server = await serverInC(context, {
    through: ['prlimit', `--nofile=${descriptors}`],
  }).open();
  const tokens = [];
  while (tokens.length < agents / CALLS_PER_TOKEN)
    tokens.push((await server.enlist(`owner-no-${tokens.length}`)).token);
  const url = await server.listen(options);
  const counts = {};
  const answers = Array.from({ length: agents }, async (_, index) => {
    const request = begin(url, tokens[index % tokens.length], { headers }).end(
      JSON.stringify(body),
    );
    const { status, headers: got, json } = await responseTo(request);
    const kind =
      status === 200 ? `error ${json.result.isError}` : `${status} after ${got['retry-after']}`;
    counts[kind] = (counts[kind] ?? 0) + 1;
  });
  const open = () => readdirSync(`/proc/${server.process.pid}/fd`).map(Number);
  return { server, counts, open, answered: Promise.all(answers) };
}

test('2,000 agents are served at once, and leave the game its descriptors', async (context) => {
  const { server, counts, open, answered } = await crowdOf(context, 2000, { descriptors: '1024:' });
  await eventually(() => open().length > 2000);
  assert.ok(open().filter((number) => number < 1024).length < 64);
  server.keepPolling();
  await answered;
  assert.deepEqual(counts, { 'error false': 2000 });
});

for (const [places, setup] of [
  [50, { descriptors: '1024:', options: { maxConnections: 50 } }],
  [384, { descriptors: '1024:1024' }],
]) {
  test(`with ${places} places, the other agents are told when to retry`, async (context) => {
    const { server, counts, answered } = await crowdOf(context, 1000, setup);
    await Promise.race([answered, eventually(() => counts['503 after 1'] === 1000 - places)]);
    server.keepPolling();
    await answered;
    assert.deepEqual(counts, { 'error false': places, '503 after 1': 1000 - places });
  });
}
