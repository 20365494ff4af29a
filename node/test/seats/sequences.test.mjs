import assert from 'node:assert/strict';
import { test } from 'node:test';
import { arenaHost } from '../../../tests/support/arena.mjs';

const RED = ['red', 'captain'];
const step = (delay, ...xs) => ({ in: delay, intents: xs.map((x) => ({ kind: 'move', x })) });

function start(context) {
  const arena = arenaHost(context);
  const match = arena.create({
    controllers: { red: { captain: 'agent' }, blue: { captain: 'agent' } },
  });
  const agentOf = (team, role = 'captain') =>
    arena.host.seatControl(match.mintSeatToken(team, role));
  /** Steps, and gives the tick and x of each move that an agent has made. */
  const play = async (ticks) => {
    await match.step(ticks);
    return match
      .replay()
      .entries.filter((entry) => entry[5] === 'agent')
      .map((entry) => [entry[0], entry[4].x]);
  };
  return { ...arena, match, agentOf, play, agent: agentOf('red') };
}

test('steps reach the game at their ticks, counted from now', async (context) => {
  const { agent, play } = start(context);
  await play(3);
  const { id, ...result } = await agent.sequence({
    steps: [step(0, 1), step(2, 2, 3), step(20, 4)],
  });
  assert.deepEqual(
    [typeof id, result],
    ['number', { ok: true, acks: [[{ ok: true }], [{ ok: true }, { ok: true }], [{ ok: true }]] }],
  );
  assert.deepEqual(await play(0), []);
  assert.deepEqual(await play(30), [
    [3, 1],
    [5, 2],
    [5, 3],
    [23, 4],
  ]);
});

test('a malformed plan is invalid, and the earlier one stays', async (context) => {
  const { agent, play } = start(context);
  await agent.sequence({ steps: [step(1, 1)] });
  const faultySteps = [
    [0, 2, 4, 6, 8].map((delay) => step(delay, 2)),
    [step(-1, 2)],
    [step(21, 2)],
    [step(0.5, 2)],
    [step(1, 2), step(2, 2)],
    [step(4, 2), step(0, 2)],
    [step(20, 2), step(20, 2)],
    [step(0, ...Array(65).fill(2))],
    [{ in: 0 }],
    [{ ...step(0, 2), extra: 1 }],
    undefined,
  ];
  const faulty = [
    ...faultySteps.map((steps) => ({ steps })),
    ...[['hit', 'hit'], ['miss'], 'hit'].map((cancelOn) => ({ steps: [], cancelOn })),
    undefined,
  ];
  for (const plan of faulty) {
    const { ok, code, acks } = await agent.sequence(plan);
    assert.deepEqual([ok, code, acks], [false, 'invalid', []]);
  }
  assert.deepEqual(await play(9), [[1, 1]]);
});

test('every intent is checked for schema and role first', async (context) => {
  const { agentOf } = start(context);
  const { code, acks } = await agentOf('red', 'scout').sequence({
    steps: [{ in: 0, intents: [{ kind: 'hold' }] }, step(2, 1, 10)],
  });
  assert.deepEqual(
    [code, acks.map((list) => list.map((ack) => ack.code ?? 'ok'))],
    ['invalid', [['ok'], ['forbidden_role', 'invalid']]],
  );
});

test('refusals come in the order invalid, out_of_scope, game_over, not_controller', async (context) => {
  const { match, agent } = start(context);
  const refusal = async (control, x) => (await control.sequence({ steps: [step(0, x)] })).code;
  match.setController(...RED, 'bot');
  assert.equal(await refusal(agent, 1), 'not_controller');
  match.setScopes(...RED, []);
  assert.deepEqual(
    [await refusal(agent, 10), await refusal(agent, 1)],
    ['invalid', 'out_of_scope'],
  );
  match.forfeit('green');
  assert.equal(await refusal(match.seat('green', 'captain'), 1), 'game_over');
});

test('an accepted plan replaces the last, and an empty one clears it', async (context) => {
  const { agent, play } = start(context);
  await agent.sequence({ steps: [step(1, 1)] });
  await agent.sequence({ steps: [step(2, 2), step(6, 3)] });
  await play(4);
  assert.equal((await agent.sequence({ steps: [] })).ok, true);
  assert.deepEqual(await play(9), [[2, 2]]);
});

test("due steps spend the agent's bucket", async (context) => {
  const { agent, play, pass, traces } = start(context);
  await agent.sequence({ steps: [step(0, 1, 2, 3, 4, 5), step(2, 6, 6)] });
  await play(1);
  pass(500);
  assert.deepEqual(await play(2), [
    [0, 1],
    [0, 2],
    [0, 3],
    [0, 4],
    [2, 6],
  ]);
  assert.deepEqual(
    traces.map((trace) => [trace.source, trace.code]),
    [
      ['agent', 'rate_limited'],
      ['agent', 'rate_limited'],
    ],
  );
});

test('only a new and visible event of a cancelOn kind cancels', async (context) => {
  for (const [team, cancelOn, expected] of [
    ['red', ['hit'], []],
    ['red', ['found'], [[2, 1]]],
    ['blue', ['hit'], [[2, 1]]],
  ]) {
    const { match, agent, play } = start(context);
    await match.seat(...RED).act(step(0, 7).intents);
    await play(1);
    await agent.sequence({ steps: [step(1, 1)], cancelOn });
    await match.seat(team, 'captain').act(step(0, 7).intents);
    assert.deepEqual(await play(5), expected);
  }
});

const LOSSES = {
  controller: (match) =>
    ['human', 'agent'].forEach((controller) => match.setController(...RED, controller)),
  scope: (match) => [[], ['act']].forEach((scopes) => match.setScopes(...RED, scopes)),
  credential: (match) => match.mintSeatToken(...RED),
};
for (const [name, lose] of Object.entries(LOSSES)) {
  test(`losing the ${name} cancels a plan for good`, async (context) => {
    const { match, agent, play } = start(context);
    await agent.sequence({ steps: [step(0, 1), step(2, 2)] });
    await play(1);
    lose(match);
    assert.deepEqual(await play(5), [[0, 1]]);
  });
}

test("revoking a human's token cancels the plan that it made", async (context) => {
  const { host, match, play } = start(context);
  const token = match.mintHumanToken(...RED);
  await host.seatControl(token).sequence({ steps: [step(2, 2)] });
  match.revokeToken(token);
  assert.deepEqual(await play(5), []);
});

test("a plan's id does not count another team's calls", async (context) => {
  const idAfter = async (calls) => {
    const { agent, agentOf } = start(context);
    const opponent = agentOf('blue');
    for (let call = 0; call < calls; call++) await opponent.observe();
    return (await agent.sequence({ steps: [step(0, 1)] })).id;
  };
  assert.equal(await idAfter(5), await idAfter(0));
});
