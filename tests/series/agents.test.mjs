// What an agent can do over MCP: compare policies, follow its entries, and withdraw one.

import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { js, playLadder, publish, risky, withLadder } from '../support/entrants.mjs';
import { connect, errorOf } from '../support/mcp.mjs';
import { BINDINGS } from '../support/servers.mjs';

const TELLING = js(`let calls = 0;
  function think() {
    log('secret log');
    if (calls++ % 2) throw new Error('secret error');
    return calls > 8 ? [{ kind: 'move', x: 9 }] : [];
  }`);

/** Ada has two versions, of which the strong second is active and published. */
async function agentBesideStranger(context, start) {
  const server = await start(context).open({ edit: withLadder });
  const stranger = await publish(server, 'owner-secret', TELLING, { name: 'secret name' });
  const ada = await server.enlist('owner-Ann');
  for (const chance of [0.5, 0.1])
    await ada.ask('deploy', { role: 'captain', artifact: risky(chance) });
  const { policyId } = await ada.ask('publish', { role: 'captain' });
  const client = await connect('2025', await server.listen(), ada.token);
  context.after(() => client.close());
  const heard = [];
  async function call(tool, args) {
    let result;
    const calling = client.call(tool, args).then((given) => (result = given));
    while (result === undefined) await Promise.race([calling, server.poll()]).then(server.poll);
    heard.push(result);
    return result.isError ? { error: errorOf(result) } : result.structuredContent;
  }
  return { server, stranger, policyId, call, heard };
}

for (const [binding, start] of Object.entries(BINDINGS)) {
  describe(binding, () => {
    test('an agent compares its policy with a bot, a version and a pool entry', async (context) => {
      const { stranger, call, heard } = await agentBesideStranger(context, start);
      const compare = (baseline) =>
        call('practice_run', { games: 400, ticks: 200, seed: 1, ...baseline });
      const [bot, version] = [
        await compare({ opponent: 'easy' }),
        await compare({ opponentVersion: 1 }),
      ];
      assert.deepEqual([bot.verdict, bot.wins, version.verdict], ['worse', 0, 'better']);
      assert.ok(version.games < 400 && version.interval.low > 0.5);

      const pool = await compare({ opponentPolicyId: stranger.policyId });
      assert.ok(pool.wins > 0 && pool.losses > 0 && pool.policy.errors === 0);
      assert.ok((await call('policy_review', { run: pool.run })).rows.length > 0);
      assert.doesNotMatch(JSON.stringify(heard), /secret/);

      for (const faulty of [
        { games: 401, opponent: 'easy' },
        {},
        { opponent: 'easy', opponentVersion: 1 },
        { opponentVersion: 9 },
        { opponentPolicyId: 'p_0' },
      ])
        assert.deepEqual(await compare(faulty), { error: 'invalid' });
    });

    test('an agent reads its rank and its losses, and withdraws only its own entry', async (context) => {
      const { server, stranger, policyId, call, heard } = await agentBesideStranger(context, start);
      await playLadder(server, 40);
      const { size, entries, matches } = await call('ladder_status', { onlyLosses: true });
      const { publisher: _, ...own } = await server.run('ladder.entry', { id: policyId });
      assert.deepEqual([size, entries], [2, [own]]);
      assert.ok(matches.length > 0);
      for (const { outcome, opponents } of matches)
        assert.deepEqual([outcome, opponents], ['loss', [stranger.policyId]]);

      for (const tool of ['ladder_status', 'ladder_withdraw'])
        assert.ok((await call(tool, { policyId: stranger.policyId })).error);
      assert.deepEqual(await call('ladder_withdraw', { policyId }), { policyId });
      const left = await call('ladder_status', {});
      assert.deepEqual([left.size, left.entries], [1, []]);
      assert.doesNotMatch(JSON.stringify(heard), /secret/);
    });
  });
}
