// Clients dismiss forms and alter arguments, and their agents must still be able to play.

import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { connect, ERAS, errorOf, raw, rpc } from '../support/mcp.mjs';
import { BINDINGS, eventually, mover } from '../support/servers.mjs';
import { servedArena } from './served.mjs';

const CANCEL = { action: 'cancel' };
const DECLINE = { action: 'decline' };
const ALLOW = { action: 'accept', content: { allow: true } };
const UNFILLED = { action: 'accept', content: {} };

/** A rule, what the player answers in turn, each call's error, and what the game hears. */
const CONSENTS = [
  ['ask', [CANCEL], [undefined, undefined], [true]],
  ['ask', [UNFILLED], [undefined, undefined], [true]],
  [
    'ask',
    [DECLINE, CANCEL, ALLOW],
    ['consent_declined', 'consent_declined', undefined],
    [false, true],
  ],
  ['require', [CANCEL, ALLOW], ['consent_required', undefined, undefined], [true]],
  ['never', [], [undefined], [true]],
];

for (const [binding, start] of Object.entries(BINDINGS)) {
  describe(binding, { concurrency: 4 }, () => {
    for (const era of ERAS)
      for (const [consent, answers, errors, told] of CONSENTS) {
        test(`${era} client, ${consent}: ${answers.map(({ action }) => action)}`, async (context) => {
          const server = await start(context).open();
          const [{ token }, asked] = [await server.enlist('owner-Ann'), []];
          const onElicit = ({ message }) => answers[asked.push(message) - 1];
          const url = await server.listen({ consent });
          server.keepPolling();
          const agent = await connect(era, url, token, { onElicit });
          context.after(agent.close);
          for (const error of errors)
            assert.equal(errorOf(await agent.call('game_observe')), error);
          const question =
            'Allow this agent to play Arena on your behalf, as your commander (captain)?';
          assert.deepEqual(
            asked,
            answers.map(() => question),
          );
          const heard = () => server.heard.flatMap((event) => event.consent?.allowed ?? []);
          assert.deepEqual(await eventually(() => heard().length >= told.length && heard()), told);
        });
      }
  });
}

test('the form for a seat names its team and role', async (context) => {
  const { url, token } = await servedArena(context);
  const asked = [];
  const agent = await connect('2026', url, token, {
    onElicit: ({ message }) => asked.push(message) && CANCEL,
  });
  context.after(agent.close);
  await agent.call('game_observe');
  assert.deepEqual(asked, [
    'Allow this agent to play Arena on your behalf, as captain of team red?',
  ]);
});

async function caller(context) {
  const { url, token, host } = await servedArena(context);
  let now = Date.now();
  return async (name, args) => {
    // The clock runs ahead of the limits on rates.
    host.setTime((now += 1000));
    const { json } = await raw(url, token, rpc('tools/call', { name, arguments: args }));
    return json.error ?? JSON.parse(json.result.content[0].text);
  };
}

test('what a client does to arguments is undone', async (context) => {
  const call = await caller(context);
  const [hold, text] = [{ kind: 'hold' }, JSON.stringify];
  const practice = { opponent: 'easy', ticks: 2, seed: 1, artifact: mover(3) };
  const alike = [
    [
      'game_observe',
      {},
      [null, '', 'null', '{}', { since: null, fields: '', role: '', page: null }],
    ],
    [
      'game_observe',
      { fields: ['x'], since: 0 },
      [{ fields: '["x"]', since: '0' }, '{"fields":["x"]}'],
    ],
    ['game_observe', { sample: false }, [{ sample: 'false' }]],
    [
      'game_observe',
      {},
      [{ wait_for_previous: true }, { toolCallId: 'a', action: 'b', reason: 'c' }],
    ],
    [
      'game_act',
      { intents: [hold] },
      [{ intents: text([hold]) }, { intents: [hold], intent: 'to hold' }],
    ],
    [
      'practice_run',
      practice,
      [
        { ...practice, ticks: '2', games: null, artifact: text(mover(3)) },
        { ...practice, artifact: { ...mover(3), modules: null, entry: '', base: null } },
      ],
    ],
  ];
  const gist = (result) => result.report ?? result;
  for (const [tool, written, altered] of alike) {
    const expected = gist(await call(tool, written));
    assert.equal(expected.error, undefined, tool);
    for (const args of altered)
      assert.deepEqual(gist(await call(tool, args)), expected, text(args));
  }
  const steps = text([text({ in: '1', intents: text([hold]) })]);
  assert.equal((await call('game_sequence', { steps, cancelOn: null })).ok, true);
  assert.equal((await call('game_say', { text: '[1]' })).error, undefined);
});

test("the model's own mistakes are still refused, and intents stay strict", async (context) => {
  const call = await caller(context);
  for (const [tool, args, schemaCode] of [
    ['game_wait', { seconds: null }, 'type'],
    ['game_wait', { seconds: '' }, 'type'],
    ['game_wait', { seconds: '[1]' }, 'type'],
    ['game_wait', { seconds: 0, untill: ['hit'] }, 'unknown_field'],
    ['game_observe', { sinceTick: 1 }, 'unknown_field'],
    ['game_observe', { topic: 'intents' }, 'unknown_field'],
    ['game_observe', { ...Array(40_000).fill(1) }, 'unknown_field'],
    ['practice_run', { games: 2, opponent: 'easy', opponent_version: 1 }, 'unknown_field'],
    ['practice_run', { games: 2, opponent: 'easy', opponentPolicyId: 'p_1' }, 'unknown_field'],
    [
      'practice_run',
      { opponent: 'easy', ticks: 1, artifact: { ...mover(1), note: 1 } },
      'unknown_field',
    ],
  ])
    assert.equal(
      (await call(tool, args)).schemaCode,
      schemaCode,
      JSON.stringify(args).slice(0, 99),
    );
  const intents = [{ kind: 'move', x: '3' }, { kind: 'hold', x: null }, '{"kind":"hold"}'];
  assert.deepEqual(
    (await call('game_act', { intents })).acks.map(({ code }) => code),
    Array(3).fill('invalid'),
  );
});
