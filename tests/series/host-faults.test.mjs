// A series in a process whose memory cap has room for few policies.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { configure, loadPolicy } from 'playerthree/policy';
import { runSeries } from 'playerthree/series';
import { arenaDefinition } from '../support/arena.mjs';
import { captain, publish, risky, TWO_TEAMS } from '../support/entrants.mjs';
import { serverInC, serverInNode } from '../support/servers.mjs';

// Each of the arena's JS policies counts with 9 MiB.
configure({ memoryCapBytes: 30 << 20 });

const entrants = [captain('strong', risky(0.05)), captain('weak', risky(0.3))];
const REQUEST = { entrants, games: 40, teams: TWO_TEAMS };
const counts = ({ standings }) =>
  standings.map(({ name, wins, losses, failures }) => [name, wins, losses, failures]);

test("a fault of the host is no entrant's loss: the game is played again", async (context) => {
  const crowded = await runSeries(arenaDefinition(), REQUEST);
  const { result: roomy } = await (await serverInC(context).open()).series(REQUEST);
  assert.ok(crowded.replayed > 0 && roomy.replayed === 0);
  assert.deepEqual(counts(crowded), counts(roomy));
});

test("a pool entry's log stays hidden in a game that the host has failed", async (context) => {
  const server = await serverInNode(context).open();
  const { policyId } = await publish(server, 'owner-Ann', risky(0.1, "log('secret');"));
  const request = { ...REQUEST, entrants: [{ name: 'stranger', policyId }, entrants[1]] };
  const { result, games } = await server.series(request);
  assert.ok(result.replayed > 0);
  assert.doesNotMatch(JSON.stringify([result, games, server.heard]), /secret/);
});

test('a series fails if even one game has no room', async () => {
  const definition = arenaDefinition();
  const limits = definition.manifest.control.policy;
  const others = [
    await loadPolicy('js', risky(0).code, limits),
    await loadPolicy('js', risky(0).code, limits),
  ];
  await assert.rejects(runSeries(definition, REQUEST), {
    reason: /game \d+ of the series.*memory/,
  });
  assert.deepEqual(
    others.map(({ error }) => error),
    [undefined, undefined],
  );
});
