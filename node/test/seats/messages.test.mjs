import assert from 'node:assert/strict';
import { test } from 'node:test';
import { inspect } from 'node:util';
import { Arena, arenaDefinition, arenaHost } from '../../../tests/support/arena.mjs';

const RED = ['red', 'captain'];
const MANDATE = { autonomy: 'supervised', directive: { stance: 'bold' }, whenAbsent: 'hold' };
const IDLE = { runtime: 'js', code: 'const think = () => [];' };
const MARK = 'zq_marker';
const call = (method, args, role = 'captain') => ({ op: 'call', role, method, args });
const OWNER_OPS = [
  { op: 'mandate', role: 'captain', mandate: MANDATE },
  { op: 'scopes', role: 'captain', scopes: ['say'] },
  { op: 'controller', role: 'captain', controller: 'human' },
  { op: 'resolveApproval', role: 'captain', id: 'unknown', approve: true },
  { op: 'mint', role: 'captain' },
  { op: 'tell', roles: ['captain'], text: 'go' },
];

function start(context, Game) {
  const arena = arenaHost(context, arenaDefinition(Game));
  const match = arena.create({
    controllers: { red: { captain: 'agent' } },
    observerPolicy: { allowOmniscient: false, public: false, minDelayMs: 0 },
  });
  const principalOf = (token) => arena.host.authenticate(token).principal;
  const { control, principal: agent } = arena.host.agentSession(match.mintSeatToken(...RED));
  const send = (principal, message) => match.handleMessage(principal, { seq: 5, ...message });
  const codes = async (principal, messages) =>
    (await Promise.all(messages.map((message) => send(principal, message)))).map(
      (result) => result.code ?? 'ok',
    );
  return {
    ...arena,
    match,
    control,
    agent,
    principalOf,
    send,
    codes,
    team: principalOf(match.tokens.teams.red),
    human: principalOf(match.mintHumanToken(...RED)),
  };
}

test('a call is answered under its seq, now or later', async (context) => {
  const { match, agent, send } = start(context);
  const waiting = send(agent, { ...call('wait', { seconds: 0.1 }), seq: 2 ** 31 - 1 });
  assert.deepEqual(await send(agent, { ...call('act', { intents: [{ kind: 'hold' }] }), seq: 0 }), {
    op: 'result',
    seq: 0,
    ok: true,
    data: [{ ok: true }],
  });
  assert.deepEqual(await send(agent, call('wait', { seconds: 61 })), {
    op: 'result',
    seq: 5,
    ok: false,
    code: 'invalid',
  });
  await match.step();
  assert.deepEqual(await waiting, {
    op: 'result',
    seq: 2 ** 31 - 1,
    ok: true,
    data: { phase: 'match', tick: 1, outcome: 'running', events: [] },
  });
});

test('every method of a seat can be called', async (context) => {
  const { agent, codes } = start(context);
  assert.deepEqual(await codes(agent, [call('policyDeploy', IDLE)]), ['ok']);
  const calls = [
    call('observe'),
    call('observe', { since: 0, detail: 'all' }),
    call('sequence', { steps: [] }),
    call('ready'),
    call('policyStatus'),
    call('policyRollback', { version: 1 }),
    call('practice', { opponent: 'easy', ticks: 2 }),
    call('say', { text: 'hi' }),
  ];
  assert.deepEqual(await codes(agent, calls), Array(8).fill('ok'));
  assert.deepEqual(
    await codes(
      agent,
      [{ role: 'captain' }, { fields: ['x'] }, { page: 1 }, null].map((args) =>
        call('observe', args),
      ),
    ),
    Array(4).fill('invalid'),
  );
});

test('a malformed message is bad_message', async (context) => {
  const { match, team, codes } = start(context);
  const cyclic = { seq: 5 };
  cyclic.op = cyclic;
  for (const message of [
    undefined,
    null,
    'text',
    7,
    [],
    {},
    1n,
    cyclic,
    ...[-1, 2 ** 31, 0.5, '1'].map((seq) => ({ ...call('observe'), seq })),
  ]) {
    assert.deepEqual(await match.handleMessage(team, message), {
      op: 'result',
      seq: 0,
      ok: false,
      code: 'bad_message',
    });
  }
  const messages = [
    { op: 'dance', role: 'captain' },
    { ...call('observe'), extra: 1 },
    call('constructor'),
    call(7),
    call(),
    call('observe', {}, 'cook'),
    { op: 'mint' },
    { op: 'stream', role: 'captain' },
    { op: 'tell', role: 'captain', text: 'go' },
    { op: 'tell', roles: [], text: 'go' },
  ];
  assert.deepEqual(await codes(team, messages), Array(10).fill('bad_message'));
});

test('an owner steers its seat', async (context) => {
  const { host, match, human, agent, send, codes } = start(context);
  await send(human, OWNER_OPS[0]);
  const { approval } = (await send(agent, call('policyDeploy', IDLE))).data;
  assert.equal((await send(human, { ...OWNER_OPS[3], id: approval.id })).data.version, 1);
  assert.deepEqual(await codes(human, OWNER_OPS), [
    'ok',
    'ok',
    'ok',
    'approval_not_found',
    'ok',
    'ok',
  ]);
  const { controller, mandate, scopes } = match.status(...RED);
  assert.deepEqual(
    [controller, mandate, scopes, await codes(agent, [call('observe')])],
    ['human', MANDATE, ['say'], ['bad_token']],
  );
  const { role, token } = (await send(human, OWNER_OPS[4])).data;
  assert.deepEqual(
    [role, (await host.seatControl(token).observe()).messages],
    ['captain', [{ from: 'owner', tick: 0, text: 'go' }]],
  );
});

test('an agent may not steer, and a watcher may do nothing', async (context) => {
  const { match, agent, principalOf, codes } = start(context);
  assert.deepEqual(await codes(agent, OWNER_OPS), Array(6).fill('forbidden'));
  for (const token of [
    match.tokens.spectator,
    match.mintObserverToken({ kind: 'team', team: 'red', delayMs: 0 }, { owner: 'ann' }),
  ]) {
    assert.deepEqual(
      await codes(principalOf(token), [call('observe'), ...OWNER_OPS]),
      Array(7).fill('forbidden'),
    );
  }
});

test('only a team holds every role', async (context) => {
  const { host, match, team, human, agent, send, codes } = start(context);
  await send(human, { op: 'tell', roles: 'all', text: 'go' });
  assert.equal(
    (await host.seatControl(match.mintSeatToken('red', 'scout')).observe()).messages,
    undefined,
  );
  const messages = [
    call('observe', {}, 'scout'),
    { op: 'stream', role: 'scout', everyTicks: 3 },
    { op: 'mint', role: 'scout' },
    { op: 'tell', roles: ['captain', 'scout'], text: 'go' },
  ];
  for (const [principal, code] of [
    [agent, 'forbidden'],
    [human, 'forbidden'],
    [team, 'ok'],
  ])
    assert.deepEqual(await codes(principal, messages), Array(4).fill(code));
});

test('a principal holds only what its token does, and nothing without one', async (context) => {
  const { match, agent, codes } = start(context);
  for (const change of [{ kind: 'human' }, { team: 'blue' }, { credential: 999 }])
    assert.deepEqual(await codes({ ...agent, ...change }, [call('observe')]), ['bad_token']);
  assert.deepEqual(
    await codes({ kind: 'team', match: match.id, team: 'blue' }, [call('observe')]),
    ['bad_token'],
  );
});

test("another match's principal gets a result, not an exception", async (context) => {
  const { create, principalOf, send } = start(context);
  assert.deepEqual(await send(principalOf(create().tokens.teams.red), call('observe')), {
    op: 'result',
    seq: 5,
    ok: false,
    code: 'bad_token',
  });
});

for (const stop of ['halt', 'dispose']) {
  test(`a message after ${stop} gets a result, not an exception`, async (context) => {
    const { match, agent, send } = start(context);
    await match[stop]();
    assert.deepEqual(await send(agent, call('observe')), {
      op: 'result',
      seq: 5,
      ok: false,
      code: 'forbidden',
    });
  });
}

test('a principal may send 40 at once and then 20 a second, malformed ones included', async (context) => {
  const { team, human, agent, codes, pass } = start(context);
  const accepted = async (principal) =>
    (await codes(principal, Array(50).fill({}))).filter((code) => code !== 'rate_limited').length;
  assert.deepEqual(
    [await accepted(agent), await accepted(human), await accepted(team)],
    [40, 40, 40],
  );
  pass(500);
  assert.equal(await accepted(agent), 10);
});

test('nothing that an agent sends comes back, in a result, an error or a trace', async (context) => {
  const { agent, control, send, pass, traces } = start(context);
  const intents = [
    MARK,
    { kind: MARK },
    { kind: 'move', x: MARK },
    { kind: 'hold', [MARK]: 1 },
    { kind: 'signal_update', id: MARK, update: 'ack' },
  ];
  const direct = {
    sequence: [
      { steps: [{ in: 0, intents }] },
      { steps: [{ [MARK]: 1 }] },
      { steps: [], cancelOn: [MARK] },
    ],
    wait: [{ seconds: MARK }, { seconds: 0, until: [MARK] }, { [MARK]: 1 }],
    policyDeploy: [
      { runtime: MARK, code: 'x' },
      { runtime: 'wasm', code: MARK },
      { ...IDLE, include: [MARK] },
      { ...IDLE, include: [`${MARK}/a.js`] },
    ],
    practice: [
      { opponent: MARK, ticks: 1 },
      ...[{ [MARK]: 1 }, { size: MARK }].map((options) => ({
        opponent: 'easy',
        ticks: 1,
        artifact: IDLE,
        options,
      })),
    ],
  };
  const calls = Object.entries(direct).flatMap(([method, list]) =>
    list.map((args) => [method, args]),
  );
  const messages = [
    { op: MARK },
    { ...call('observe'), seq: MARK },
    { ...call('observe'), [MARK]: 1 },
    call(MARK),
    call('observe', {}, MARK),
    call('act', { intents }),
    call('observe', { detail: [MARK] }),
    call('say', { text: `${MARK}\0` }),
    { op: 'stream', role: 'captain', everyTicks: MARK },
    ...calls.map((pair) => call(...pair)),
  ];
  const answers = [];
  for (const message of messages) answers.push((pass(100), await send(agent, message)));
  for (const [method, args] of [
    ...calls,
    ['act', intents],
    ['observe', MARK],
    ['policyRollback', MARK],
  ])
    answers.push(await control[method](args).catch((error) => error));
  assert.deepEqual(
    [...answers, ...traces]
      .map((answer) => inspect(answer, { depth: null }))
      .filter((text) => text.includes(MARK)),
    [],
  );
});

test('a failing callback gives an agent only internal, and the game its cause', async (context) => {
  let broken = false;
  class Failing extends Arena {}
  for (const hook of ['observe', 'apply', 'events', 'matchData', 'setSeatInfo']) {
    Failing.prototype[hook] = function (...args) {
      if (broken) throw new Error(MARK);
      return Arena.prototype[hook].apply(this, args);
    };
  }
  const { agent, team, control, send, traces } = start(context, Failing);
  broken = true;
  for (const [principal, message] of [
    [agent, call('observe')],
    [agent, call('policyDeploy', IDLE)],
    [team, OWNER_OPS[0]],
    [team, OWNER_OPS[2]],
  ]) {
    assert.deepEqual(await send(principal, message), {
      op: 'result',
      seq: 5,
      ok: false,
      code: 'internal',
    });
  }
  assert.deepEqual((await send(agent, call('act', { intents: [{ kind: 'hold' }] }))).data, [
    { ok: false, code: 'game', gameCode: 'internal' },
  ]);
  assert.deepEqual((await control.wait({ seconds: 0 })).events, []);
  for (const failing of [
    () => control.observe(),
    () => control.policyDeploy(IDLE),
    () => control.practice({ opponent: 'easy', ticks: 1, artifact: IDLE }),
  ]) {
    const error = await failing().catch((thrown) => thrown);
    assert.deepEqual([error.code, inspect(error).includes(MARK)], ['internal', false]);
  }
  const channels = traces
    .filter((trace) => trace.first && trace.cause.includes(MARK))
    .map((trace) => trace.channel);
  assert.deepEqual(channels.slice(0, 5), [
    'event',
    'observation',
    'matchData',
    'seat',
    'game_error',
  ]);
});

test("a callback that fails under an owner's message is reported to the game", async (context) => {
  class Failing extends Arena {
    setSeatInfo(_seat, { controller }) {
      if (controller === 'human') throw new Error(MARK);
    }
  }
  const { match, team, codes, traces } = start(context, Failing);
  assert.deepEqual(
    [await codes(team, [OWNER_OPS[2]]), match.status(...RED).controller],
    [['internal'], 'agent'],
  );
  assert.deepEqual(
    traces.map((trace) => trace.message.includes(MARK)),
    [true],
  );
});

test('a message over 1 MiB is malformed', async (context) => {
  const { agent, send } = start(context);
  assert.equal(
    (await send(agent, { ...call('say'), args: { text: 'a'.repeat(1 << 20) } })).code,
    'bad_message',
  );
});
