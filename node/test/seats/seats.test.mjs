import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Arena, arenaDefinition, arenaHost } from '../../../tests/support/arena.mjs';

const HOLD = { kind: 'hold' };
/** It is slow to load, so that its deploy is still under way at the next call. */
const MOVER = {
  runtime: 'js',
  code: "for (let i = 0; i < 3e5; i++); const think = () => [{ kind: 'move', x: 5 }];",
};
const MANDATE = { autonomy: 'autonomous', directive: { stance: 'calm' }, whenAbsent: 'policy' };
const SCOPES = ['act', 'policy', 'practice', 'say'];
const RED = ['red', 'captain'];
const codes = (acks) => acks.map((ack) => ack.code ?? 'ok');
const holds = (count) => Array.from({ length: count }, () => HOLD);
const logged = (match, kind) =>
  match.replay().entries.filter((entry) => entry[1] === 'red' && entry[3] === kind);
const sources = (match) => logged(match, 'intent').map((entry) => entry[5]);
const held = (team, role, owner, kind, ownerControl) => ({ team, role, owner, kind, ownerControl });

function start(context, options, definition) {
  const arena = arenaHost(context, definition);
  const match = arena.create({ controllers: { red: { captain: 'agent' } }, ...options });
  return {
    ...arena,
    match,
    owner: match.seat(...RED),
    agent: arena.host.seatControl(match.mintSeatToken(...RED)),
  };
}

test('a seat defaults to a bot with the default mandate and every scope that has a mode', (context) => {
  assert.deepEqual(arenaHost(context).create().seats()[0], {
    team: 'red',
    role: 'captain',
    controller: 'bot',
    mandate: MANDATE,
    scopes: SCOPES,
    agentActive: false,
  });
});

test('acks keep their order, and the checks theirs', async (context) => {
  const { match, agent } = start(context, { throttleLocalHumans: true });
  const [invalid, ...acks] = await agent.act([
    { kind: 'move', x: 10 },
    { kind: 'move', x: 8 },
    HOLD,
  ]);
  assert.deepEqual(
    [invalid.code, invalid.schemaCode, invalid.path, typeof invalid.expected],
    ['invalid', 'range', ['x'], 'string'],
  );
  assert.deepEqual(acks, [{ ok: false, code: 'game', gameCode: 'blocked' }, { ok: true }]);
  assert.deepEqual(
    logged(match, 'intent').map((entry) => entry[4]),
    [{ kind: 'move', x: 8 }, HOLD],
  );
  const scout = match.seat('red', 'scout');
  await scout.act(holds(4));
  assert.deepEqual(codes(await scout.act([{ kind: 'move' }, { kind: 'move', x: 1 }, HOLD])), [
    'invalid',
    'forbidden_role',
    'rate_limited',
  ]);
  match.forfeit('red');
  assert.deepEqual(codes(await scout.act([null])), ['game_over']);
  await assert.rejects(agent.act([HOLD]), { code: 'forbidden' });
});

test('act takes at most 64 intents', async (context) => {
  const { agent } = start(context);
  for (const intents of [holds(65), HOLD, undefined])
    await assert.rejects(agent.act(intents), { code: 'invalid' });
  assert.deepEqual(codes(await agent.act(holds(64))), [
    ...Array(4).fill('ok'),
    ...Array(60).fill('rate_limited'),
  ]);
});

test('an agent needs the scope and the controller, and an owner neither', async (context) => {
  const { match, agent, owner, pass } = start(context);
  await owner.policyDeploy({ runtime: 'js', code: 'const think = () => [];' });
  for (const controller of ['bot', 'human', 'policy', 'none']) {
    match.setController(...RED, controller);
    assert.deepEqual(codes([...(await agent.act([HOLD])), ...(await owner.act([HOLD]))]), [
      'not_controller',
      'ok',
    ]);
  }
  pass(500);
  match.setScopes(...RED, []);
  assert.deepEqual(codes([...(await agent.act([null, HOLD])), ...(await owner.act([HOLD]))]), [
    'out_of_scope',
    'out_of_scope',
    'ok',
  ]);
});

test('each seat has an owner and an agent bucket, which refill on the wall clock', async (context) => {
  const { match, agent, owner, pass } = start(context, { throttleLocalHumans: true });
  const accepted = async (control) => (await control.act(holds(9))).filter((ack) => ack.ok).length;
  assert.deepEqual(
    [await accepted(agent), await accepted(owner), await accepted(match.seat('red', 'scout'))],
    [4, 4, 4],
  );
  await match.step(50);
  const counts = [];
  for (const ms of [0, 250, 250, 1000, 60_000]) {
    pass(ms);
    counts.push(await accepted(agent));
  }
  assert.deepEqual(counts, [0, 0, 1, 2, 4]);
});

test('bots and policies have no bucket', async (context) => {
  const definition = {
    ...arenaDefinition(),
    createBot: ({ role }) => ({ think: () => holds(role === 'scout' ? 100 : 0) }),
  };
  const { match, agent } = start(context, {}, definition);
  await agent.policyDeploy(MOVER);
  await match.step(20);
  assert.deepEqual(
    ['bot', 'policy'].map((source) => sources(match).filter((other) => other === source).length),
    [1000, 10],
  );
});

test('a policy that loses its seat while it thinks is not heard', async (context) => {
  const { match, owner } = start(context, { controllers: { red: { captain: 'policy' } } });
  await owner.policyDeploy({
    runtime: 'js',
    code: "function think() { for (let i = 0; i < 1e5; i++); return [{ kind: 'hold' }]; }",
  });
  // A worker may answer before the step yields, so rounds are played until one is caught thinking.
  for (;;) {
    const [tick, stepping] = [match.tick, match.step(2)];
    for (let turn = 0; turn < 8; turn++) await Promise.resolve();
    const caught = match.tick === tick;
    if (caught) match.setController(...RED, 'human');
    await stepping;
    if (caught) break;
  }
  assert.deepEqual((await owner.policyStatus()).intentsRejected, [
    { code: 'not_controller', count: 1 },
  ]);
  assert.equal(sources(match).length, match.tick / 2 - 1);
});

test('only owner intents carry ownerRoles: the roles of the team that the owner holds as a human', async (context) => {
  const contexts = [];
  class Recording extends Arena {
    apply(_seat, _intent, intentContext) {
      contexts.push(intentContext);
      return { ok: true };
    }
  }
  const assignments = [
    held('red', 'captain', 'ann', 'agent', true),
    held('red', 'scout', 'ann', 'agent'),
    held('red', 'medic', 'ann', 'human'),
    held('blue', 'scout', 'ann', 'human'),
    held('blue', 'medic', 'bob', 'human'),
  ];
  const { match, agent } = start(context, { assignments }, arenaDefinition(Recording));
  for (const { team, role } of [...assignments, { team: 'blue', role: 'captain' }])
    await match.seat(team, role).act([HOLD]);
  await agent.act([HOLD]);
  const roles = [
    ['captain', 'medic'],
    ['scout'],
    ['captain', 'medic'],
    ['scout'],
    ['medic'],
    ['captain'],
  ];
  assert.deepEqual(contexts, [
    ...roles.map((ownerRoles) => ({ source: 'owner', ownerRoles })),
    { source: 'agent' },
  ]);
});

test('a mandate is closed, and each change reaches the game and the replay', (context) => {
  const told = [];
  class Told extends Arena {
    setSeatInfo(_seat, info) {
      told.push(info);
    }
  }
  const { match } = start(context, {}, arenaDefinition(Told));
  const faults = [
    { extra: 1 },
    { autonomy: 'free' },
    { directive: {} },
    { limits: { maxX: 10 } },
    { whenAbsent: undefined },
  ];
  for (const fault of faults)
    assert.throws(() => match.setMandate(...RED, { ...MANDATE, ...fault }), { code: 'invalid' });
  const mandate = {
    autonomy: 'supervised',
    directive: { stance: 'bold' },
    limits: { maxX: 3 },
    whenAbsent: 'bot',
  };
  match.setMandate(...RED, mandate);
  match.setController(...RED, 'human');
  assert.deepEqual(told.slice(9), [
    { controller: 'agent', mandate },
    { controller: 'human', mandate },
  ]);
  assert.deepEqual(logged(match, 'seat').slice(3), [
    [0, ...RED, 'seat', 'agent', mandate],
    [0, ...RED, 'seat', 'human', mandate],
  ]);
});

test('what the manifest does not declare is refused, before any scope', async (context) => {
  const definition = arenaDefinition();
  delete definition.manifest.limits;
  for (const mode of ['pausable', 'chat', 'practice', 'policy', 'sequence', 'stream'])
    delete definition.manifest.control[mode];
  const { match, agent } = start(context, {}, definition);
  assert.deepEqual(match.status(...RED).scopes, ['act']);
  for (const fault of [{ limits: {} }, { whenAbsent: 'pause' }])
    assert.throws(() => match.setMandate(...RED, { ...MANDATE, ...fault }), { code: 'invalid' });
  assert.throws(() => match.setScopes(...RED, ['say']), { code: 'invalid' });
  match.setScopes(...RED, []);
  for (const method of ['say', 'practice', 'policyDeploy', 'policyRollback', 'sequence'])
    await assert.rejects(agent[method](), { code: 'mode_unavailable' });
  assert.throws(() => match.tell('red', 'all', 'go'), { code: 'mode_unavailable' });
  assert.throws(() => match.stream(...RED, 5, () => {}), { code: 'mode_unavailable' });
});

test('each scope binds its own calls, and reads need none', async (context) => {
  const { match, agent, owner } = start(context);
  const calls = [
    ['policy', () => agent.policyDeploy(MOVER)],
    ['policy', () => agent.policyRollback(1)],
    ['practice', () => agent.practice({ opponent: 'easy', ticks: 1 })],
    ['say', () => agent.say('hello')],
  ];
  for (const [scope, call] of calls) {
    match.setScopes(
      ...RED,
      SCOPES.filter((other) => other !== scope),
    );
    await assert.rejects(call, { code: 'out_of_scope' });
    match.setScopes(...RED, [scope]);
    assert.equal((await call()).ok, true);
  }
  match.setScopes(...RED, []);
  const reads = [
    (await agent.observe()).observation.tick,
    (await agent.wait({ seconds: 0 })).tick,
    (await agent.policyStatus()).version,
  ];
  assert.deepEqual([...reads, (await owner.policyDeploy(MOVER)).version], [0, 0, 1, 2]);
});

test('an agent is present during a call, for 30 s after, and while its sequence is pending', async (context) => {
  const { match, agent, owner, pass } = start(context);
  const activeAfter = (ms) => (pass(ms), match.status(...RED).agentActive);
  await owner.observe();
  assert.equal(activeAfter(0), false);
  const waiting = agent.wait({ seconds: 0.1 });
  assert.equal(activeAfter(100_000), true);
  await Promise.all([match.step(), waiting]);
  assert.deepEqual([activeAfter(29_999), activeAfter(1)], [true, false]);
  await agent.sequence({ steps: [{ in: 1, intents: [HOLD] }] });
  assert.equal(activeAfter(100_000), true);
  await match.step(2);
  assert.equal(activeAfter(0), false);
});

for (const [whenAbsent, without, withPolicy] of [
  ['policy', ['fallback'], ['policy']],
  ['bot', ['fallback'], ['fallback']],
  ['hold', [], []],
]) {
  test(`whenAbsent ${whenAbsent} decides who plays, but only while the agent is away`, async (context) => {
    const { match, agent, pass } = start(context);
    match.setMandate(...RED, { ...MANDATE, whenAbsent });
    const round = async () => {
      const before = sources(match).length;
      await match.step(2);
      return sources(match).slice(before);
    };
    assert.deepEqual(await round(), without);
    await agent.observe();
    assert.deepEqual(await round(), []);
    await agent.policyDeploy(MOVER);
    assert.deepEqual(await round(), ['policy']);
    pass(30_000);
    assert.deepEqual([await round(), match.status(...RED).controller], [withPolicy, 'agent']);
  });
}

test('the other controllers play as they are named, and the policy stays installed', async (context) => {
  const { match, owner } = start(context);
  await owner.policyDeploy(MOVER);
  for (const controller of ['bot', 'human', 'none', 'policy']) {
    match.setController(...RED, controller);
    await match.step(2);
  }
  assert.deepEqual(
    logged(match, 'intent').map((entry) => [entry[0], entry[5]]),
    [
      [0, 'bot'],
      [6, 'policy'],
    ],
  );
});

test('a faulty assignment changes nothing', async (context) => {
  const { match, agent } = start(context, { teams: ['red', 'blue'] });
  for (const fault of [
    { kind: 'robot' },
    { owner: '' },
    { team: 'green' },
    { role: 'cook' },
    { extra: 1 },
  ]) {
    assert.throws(() => match.assign({ ...held(...RED, 'bob', 'human'), ...fault }), {
      code: 'invalid',
    });
  }
  assert.deepEqual(await agent.act([HOLD]), [{ ok: true }]);
});

test('a new occupant inherits nothing', async (context) => {
  const { host, match, agent } = start(context);
  const human = match.mintHumanToken(...RED);
  await agent.policyDeploy(MOVER);
  match.setMandate(...RED, { ...MANDATE, autonomy: 'supervised' });
  const { approval } = await agent.policyDeploy(MOVER);
  await agent.sequence({ steps: [{ in: 1, intents: [HOLD] }] });
  match.tell('red', 'all', 'secret');
  match.assign(held(...RED, 'bob', 'agent'));
  await assert.rejects(agent.observe(), { code: 'bad_token' });
  await assert.rejects(match.resolveApproval(...RED, approval.id, true), {
    code: 'approval_not_found',
  });
  const next = host.seatControl(match.mintSeatToken(...RED));
  assert.deepEqual(
    [host.authenticate(human), await next.policyStatus(), (await next.observe()).messages],
    [undefined, null, undefined],
  );
  await assert.rejects(next.policyRollback(1), { code: 'invalid' });
  await match.step(4);
  assert.deepEqual(sources(match), []);
});

test("assign ends the old agent's open calls", async (context) => {
  const { match, agent } = start(context);
  const calls = [
    agent.wait({ seconds: 9 }),
    agent.policyDeploy(MOVER),
    agent.practice({ opponent: 'easy', ticks: 100_000, artifact: MOVER }),
  ];
  match.assign(held(...RED, 'bob', 'policy'));
  assert.deepEqual(
    (await Promise.allSettled(calls)).map((call) => call.reason?.code),
    ['bad_token', 'bad_token', 'bad_token'],
  );
  assert.equal(match.status(...RED).policy, null);
});

test('sameOwnerOpposed latches when one owner plays on two unallied teams', (context) => {
  const { create } = arenaHost(context);
  const alliances = { west: ['red', 'green'], east: ['blue'] };
  const opposed = (team, kind) =>
    create({
      alliances,
      assignments: [held(...RED, 'ann', 'human'), held(team, 'scout', 'ann', kind)],
    }).sameOwnerOpposed;
  assert.deepEqual(
    ['human', 'agent', 'policy', 'bot', 'none'].map((kind) => opposed('blue', kind)),
    [true, true, true, false, false],
  );
  assert.equal(opposed('green', 'human'), false);
  const match = create({ assignments: [held(...RED, 'ann', 'human')] });
  match.assign(held(...RED, 'bob', 'human'));
  assert.equal(match.sameOwnerOpposed, false);
  for (const owner of ['ann', 'cy']) match.assign(held('blue', 'captain', owner, 'agent'));
  assert.equal(match.sameOwnerOpposed, true);
});

test('a bot gets the level and options of its seat, else of its team, else the second strongest', (context) => {
  const made = [];
  const { create } = arenaHost(context, {
    ...arenaDefinition(),
    botOptions: { t: 'obj', fields: { rush: { t: 'bool' } } },
    createBot: ({ role }, level, options) => (
      role === 'captain' && made.push([level, options]),
      { think: () => [] }
    ),
  });
  const bot = { team: 'red', role: 'captain', level: 'easy', options: { rush: true } };
  create({ botLevel: { red: 'hard', blue: 'hard' }, botSeats: [bot] });
  assert.deepEqual(made, [
    ['easy', { rush: true }],
    ['hard', undefined],
    ['fair', undefined],
  ]);
  for (const fault of [{ level: 'best' }, { options: { rush: 1 } }, { team: 'green' }]) {
    assert.throws(() => create({ teams: ['red'], botSeats: [{ ...bot, ...fault }] }), {
      code: 'invalid',
    });
  }
  assert.throws(() => arenaHost(context).create({ botSeats: [bot] }), { code: 'invalid' });
});

test('onStatus names the seat that changed', (context) => {
  const { match } = start(context);
  const heard = [];
  const unsubscribe = match.onStatus((...seat) => heard.push(seat.join(' ')));
  match.setScopes('blue', 'scout', []);
  match.setMandate('green', 'medic', MANDATE);
  match.setController('red', 'scout', 'none');
  unsubscribe();
  match.setScopes(...RED, []);
  assert.deepEqual(heard, ['blue scout', 'green medic', 'red scout']);
});
