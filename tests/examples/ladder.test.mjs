// The ladder server, as a player's agent uses it.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { test } from 'node:test';
import { connect } from '../support/mcp.mjs';
import { inRepo } from '../support/programs.mjs';
import { eventually } from '../support/servers.mjs';

test('an agent joins, publishes, and finds itself on the leaderboard', async (context) => {
  const script = inRepo('examples/typescript/dist/ladder.js');
  const server = spawn(process.execPath, [script], { stdio: ['ignore', 'pipe', 'inherit'] });
  context.after(() => server.kill());
  const [line] = await once(createInterface({ input: server.stdout }), 'line');
  const ask = async (path, method) => (await fetch(line.split(' ')[1] + path, { method })).json();

  assert.match((await ask('players', 'POST')).error, /name/);
  const { url, token } = await ask('players?name=Ada', 'POST');
  const agent = await connect('2026', url, token);
  await agent.call('policy_deploy', { runtime: 'js', code: 'const think = () => [];' });
  const { policyId } = (await agent.call('pool_publish', {})).structuredContent;
  const last = await eventually(async () =>
    (await ask('')).entries.find(({ name, losses }) => name === 'Ada' && losses >= 3),
  );
  assert.deepEqual([last.policyId, last.wins], [policyId, 0]);
  assert.ok((await ask(`matches?id=${policyId}`)).matches.length >= 3);
  await agent.close();

  server.kill('SIGINT');
  assert.deepEqual(await once(server, 'exit'), [0, null]);
});
