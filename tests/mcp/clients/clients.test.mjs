// Real agent clients play, through C and through Node.

import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { BINDINGS, mover } from '../../support/servers.mjs';
import { AGENTS, WITH_MODELS } from './agents.mjs';

const RED = { team: 'red', role: 'captain' };
const move = (x) => ['game_act', { intents: [{ kind: 'move', x }] }];

async function seated(context, start, { edit, options } = {}) {
  const server = await start(context).open({ edit });
  const match = await server.createMatch({ controllers: { red: { captain: 'agent' } } });
  const [token, url] = [await match.command('mintSeatToken', RED), await server.listen(options)];
  server.keepPolling();
  return { server, match, token, url };
}

for (const [binding, start] of Object.entries(BINDINGS)) {
  describe(binding, () => {
    for (const [name, play] of Object.entries(AGENTS)) {
      test(`${name} plays, closes, and plays on with the same token`, async (context) => {
        const { match, token, url } = await seated(context, start);
        const calls = [
          ['game_briefing', {}],
          ['policy_deploy', mover(1)],
          ['game_wait', { seconds: 1.2 }],
          move(3),
        ];
        const { results } = await play(context, url, token, calls);
        for (const [index, pattern] of [
          /captain/,
          /"version":1/,
          /"outcome":"running"/,
          /"ok":true/,
        ].entries())
          assert.match(results[index], pattern);
        assert.equal(await match.command('report', { team: 'red' }), 3);

        await play(context, url, token, [move(5)]);
        assert.equal(await match.command('report', { team: 'red' }), 5);
      });

      test(`${name} cannot give the consent that a game requires`, async (context) => {
        const { token, url } = await seated(context, start, { options: { consent: 'require' } });
        assert.match((await play(context, url, token, [move(3)])).results[0], /consent_required/);
      });
    }
  });
}

for (const [name, play] of Object.entries(WITH_MODELS)) {
  test(`${name} shows its model every kind and limit of a large game`, async (context) => {
    const kinds = Array.from({ length: 60 }, (_, index) => `order_${index}`);
    function edit({ intents }) {
      const label = { t: 'str', maxLength: 9, pattern: '^[a-z]+$' };
      for (const [max, kind] of kinds.entries())
        intents[kind] = { ...intents.move, params: { steps: { t: 'int', min: -1, max }, label } };
    }
    const { token, url } = await seated(context, BINDINGS.Node, { edit });
    const { description, schema } = (await play(context, url, token, [move(3)])).tool('game_act');
    for (const [max, kind] of kinds.entries())
      assert.ok(description.includes(`{kind: "${kind}", steps: integer -1..${max},`), kind);
    assert.doesNotMatch(JSON.stringify(schema), /\(\?|"const"/);
  });
}
