import assert from 'node:assert/strict';
import { test } from 'node:test';
import { arenaHost } from '../../../tests/support/arena.mjs';

const texts = async (agent) => (await agent.observe()).messages?.map((message) => message.text);

function start(context, options) {
  const arena = arenaHost(context);
  const match = arena.create(options);
  const agentOf = (team, role) => arena.host.seatControl(match.mintSeatToken(team, role));
  return { ...arena, match, agentOf, agent: agentOf('red', 'captain') };
}

test('a message reaches the agents of its roles once, and nobody else', async (context) => {
  const { match, agent, agentOf } = start(context);
  await match.step(3);
  match.tell('red', ['captain'], 'go', { x: 4 });
  match.tell('red', 'all', 'wait');
  assert.equal(await texts(match.seat('red', 'captain')), undefined);
  assert.deepEqual((await agent.observe()).messages, [
    { from: 'owner', tick: 3, text: 'go', ping: { x: 4 } },
    { from: 'owner', tick: 3, text: 'wait' },
  ]);
  assert.deepEqual(
    await Promise.all([agent, agentOf('red', 'scout'), agentOf('blue', 'captain')].map(texts)),
    [undefined, ['wait'], undefined],
  );
});

test('the newest 20 messages are kept', async (context) => {
  const { match, agent, pass } = start(context);
  const sent = Array.from({ length: 25 }, (_, index) => `n${index}`);
  for (const text of sent) {
    pass(1000);
    match.tell('red', 'all', text);
  }
  assert.deepEqual(await texts(agent), sent.slice(5));
});

test('text is normalised before it is measured', async (context) => {
  const { match, agent } = start(context);
  match.tell('red', 'all', 'e\u0301'.repeat(40));
  match.tell('red', 'all', 'a\tb\nc\u00a0\u2065');
  assert.deepEqual(await texts(agent), ['\u00e9'.repeat(40), 'a\tb\nc\u00a0\u2065']);
  assert.equal((await agent.say('e\u0301'.repeat(20))).ok, true);
  await assert.rejects(agent.say('a'.repeat(21)), { code: 'invalid' });
});

test('blank, long and disguised text is invalid, and costs nothing', async (context) => {
  const { match, agent } = start(context);
  const hidden = [0, 8, 0xb, 0xd, 0x1f, 0x7f, 0x9f, 0x202a, 0x202e, 0x2066, 0x2069].map(
    (code) => `a${String.fromCharCode(code)}`,
  );
  for (const text of ['', ' \t\n', '\u00a0\u3000', 'a'.repeat(41), 7, null, undefined, ...hidden]) {
    assert.throws(() => match.tell('red', 'all', text), { code: 'invalid' });
    await assert.rejects(agent.say(text), { code: 'invalid' });
  }
  for (const [roles, ping] of [['all', { x: 10 }], [['cook']], ['captain']])
    assert.throws(() => match.tell('red', roles, 'go', ping), { code: 'invalid' });
  match.tell('red', 'all', 'go');
  assert.deepEqual([await texts(agent), (await agent.say('ok')).ok], [['go'], true]);
});

test('a team may tell 5 at once and then 1 a second', (context) => {
  const { match, pass } = start(context);
  for (let count = 0; count < 5; count++) match.tell('red', ['captain'], 'go');
  pass(500);
  assert.throws(() => match.tell('red', ['scout'], 'go'), { code: 'rate_limited' });
  match.tell('blue', 'all', 'go');
  pass(500);
  match.tell('red', 'all', 'go');
  assert.throws(() => match.tell('red', 'all', 'go'), { code: 'rate_limited' });
});

test('an owner with seats on two teams may not tell', (context) => {
  const assignments = [
    ['red', 'ann'],
    ['blue', 'ann'],
    ['green', 'bob'],
  ].map(([team, owner]) => ({ team, role: 'captain', owner, kind: 'agent' }));
  const { match } = start(context, { assignments });
  for (const team of ['red', 'blue'])
    assert.throws(() => match.tell(team, 'all', 'go'), { code: 'forbidden' });
  match.tell('green', 'all', 'go');
});

test('only an agent may say, 3 at once and then 1 in two seconds', async (context) => {
  const { match, agent, agentOf, pass } = start(context);
  const heard = [];
  match.onSaid((...said) => heard.push(said));
  await match.step(2);
  await assert.rejects(match.seat('red', 'captain').say('no'), { code: 'forbidden' });
  for (const text of 'abc') assert.deepEqual(await agent.say(text), { ok: true, tick: 2 });
  pass(1000);
  await assert.rejects(agent.say('no'), { code: 'rate_limited' });
  await agentOf('red', 'scout').say('d');
  pass(1000);
  await agent.say('e');
  assert.deepEqual(
    heard,
    [...'abcde'].map((text) => [
      'red',
      { role: text === 'd' ? 'scout' : 'captain', tick: 2, text },
    ]),
  );
});

test('chat stays out of the replay, and ends when the team is out', async (context) => {
  const { match, agent } = start(context);
  const before = match.replay();
  match.tell('red', 'all', 'go');
  await agent.say('going');
  assert.deepEqual(match.replay(), before);
  match.forfeit('red');
  assert.throws(() => match.tell('red', 'all', 'go'), { code: 'forbidden' });
  await assert.rejects(agent.say('gone'), { code: 'forbidden' });
});

test('an owner who can see another team may not tell', (context) => {
  const seat = (team, owner) => ({ team, role: 'captain', owner, kind: 'agent' });
  const observerPolicy = { allowOmniscient: true, public: false, minDelayMs: 0 };
  const { match } = start(context, {
    assignments: [seat('red', 'both'), seat('blue', 'both')],
    observerPolicy,
  });
  for (const roles of [['captain'], ['scout']])
    assert.throws(() => match.tell('red', roles, 'go'), { code: 'forbidden' });

  // Taking a seat ends an omniscient grant, so nobody holds both.
  const token = match.mintObserverToken(
    { kind: 'omniscient', teams: match.teams, delayMs: 0 },
    { owner: 'watcher' },
  );
  match.assign(seat('green', 'watcher'));
  assert.equal(match.revokeToken(token), false);
});
