import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setImmediate as turn } from 'node:timers/promises';
import { Arena, arenaDefinition, arenaHost, START_MS } from '../../../tests/support/arena.mjs';

/** It is slow to load, so that its deploy is still under way at the next call. */
const IDLE = { runtime: 'js', code: 'for (let i = 0; i < 3e5; i++); const think = () => [];' };
const PAUSE = { autonomy: 'autonomous', directive: { stance: 'calm' }, whenAbsent: 'pause' };
const captain = (team, kind) => ({ team, role: 'captain', owner: `${team} owner`, kind });
const states = (match) => match.readiness().map((row) => row.state);
const pauses = (match) =>
  match.replay().entries.filter((entry) => ['pause', 'resume'].includes(entry[3]));

function start(context, options, definition) {
  const arena = arenaHost(context, definition);
  const match = arena.create(options);
  return {
    ...arena,
    match,
    agentOf: (team) => arena.host.seatControl(match.mintSeatToken(team, 'captain')),
  };
}

function pausing(context, definition) {
  const arena = start(
    context,
    { controllers: { red: { captain: 'agent' }, blue: { captain: 'agent' } } },
    definition,
  );
  arena.match.setMandate('red', 'captain', PAUSE);
  return arena;
}

test('creation makes the game, then each seat in order: bot, seat info, init', (context) => {
  const calls = [];
  class Told extends Arena {
    setSeatInfo({ role }, { controller }) {
      calls.push(`info ${role} ${controller}`);
    }
  }
  const definition = {
    ...arenaDefinition(),
    create: (setup) => (calls.push('create'), new Told(setup)),
    createBot: ({ role }) => (
      calls.push(`bot ${role}`),
      { init: ({ team }) => calls.push(`init ${role} ${team}`), think: () => [] }
    ),
  };
  start(
    context,
    { teams: ['red'], controllers: { red: { scout: 'human', medic: 'agent' } } },
    definition,
  );
  assert.deepEqual(calls, [
    'create',
    'bot captain',
    'info captain bot',
    'init captain red',
    'info scout human',
    'bot medic',
    'info medic agent',
    'init medic red',
  ]);
});

test('a held match refuses step, act and sequence, and takes deploys', async (context) => {
  const { match, agentOf } = start(context, { controllers: { red: { captain: 'agent' } } });
  const agent = agentOf('red');
  match.holdStart();
  for (const call of [
    () => match.step(),
    () => agent.act([]),
    () => match.seat('red', 'captain').act([]),
    () => agent.sequence({ steps: [] }),
  ]) {
    await assert.rejects(call, { code: 'paused' });
  }
  assert.equal((await agent.policyDeploy(IDLE)).version, 1);
  match.skipReadyCheck();
  await match.step();
  assert.equal(match.tick, 1);
  assert.throws(() => match.holdStart(), { code: 'invalid' });
});

test('readySeconds is 0 to 600, and holds only with an assignment', (context) => {
  const { create } = arenaHost(context);
  const assignments = [captain('red', 'agent')];
  for (const readySeconds of [-1, 601, '5'])
    assert.throws(() => create({ assignments, readySeconds }), { code: 'invalid' });
  assert.equal(create({ readySeconds: 5 }).readyCheck(), null);
  assert.equal(create({ assignments }).readyCheck(), null);
  assert.equal(create({ assignments, readySeconds: 0 }).readyCheck(), null);
  assert.deepEqual(create({ assignments, readySeconds: 600 }).readyCheck(), {
    deadline: START_MS + 600_000,
    seats: [{ ...assignments[0], ready: false, state: 'waiting' }],
  });
});

test('a ready check ends when every assigned seat is ready', async (context) => {
  const { match, agentOf } = start(context, {
    assignments: [captain('red', 'agent'), captain('blue', 'agent')],
    readySeconds: 60,
  });
  assert.deepEqual((await agentOf('red').ready()).you, { ready: true });
  await assert.rejects(match.step(), { code: 'paused' });
  assert.deepEqual(await agentOf('blue').ready(), { phase: 'match', you: { ready: true } });
  assert.equal(match.readyCheck(), null);
});

test('a ready check ends at its deadline, and an unready policy seat goes to a bot', (context) => {
  const { match, pass } = start(context, {
    assignments: [captain('red', 'agent'), captain('blue', 'policy')],
    readySeconds: 10,
  });
  pass(9999);
  assert.equal(match.readyCheck().deadline, START_MS + 10_000);
  pass(1);
  assert.deepEqual(
    [match.status('red', 'captain').controller, match.status('blue', 'captain').controller],
    ['agent', 'bot'],
  );
  assert.equal(match.readyCheck(), null);
});

test('an unready human outlasts the deadline', async (context) => {
  const { match, pass } = start(context, {
    assignments: [captain('red', 'human'), captain('blue', 'agent')],
    readySeconds: 1,
  });
  pass(3_600_000);
  match.setHumanReady('red', 'captain', true);
  await assert.rejects(match.step(), { code: 'paused' });
  match.humanJoined('red', 'captain', true);
  assert.equal(match.readyCheck(), null);
});

test('start and skipReadyCheck end any hold', (context) => {
  const { create } = arenaHost(context);
  for (const method of ['start', 'skipReadyCheck']) {
    const [checked, held] = [
      create({ assignments: [captain('red', 'human')], readySeconds: 60 }),
      create(),
    ];
    held.holdStart();
    for (const match of [checked, held]) {
      match[method]();
      assert.equal(match.readyCheck(), null);
    }
  }
});

test('readiness has a state for each kind of seat', async (context) => {
  const assignments = [
    captain('red', 'agent'),
    captain('blue', 'human'),
    captain('green', 'policy'),
    { ...captain('green', 'none'), role: 'scout' },
  ];
  const { match, agentOf, pass } = start(context, { assignments });
  match.holdStart();
  const [agent, policy] = [agentOf('red'), match.seat('green', 'captain')];
  assert.deepEqual(states(match), ['waiting', 'waiting', 'waiting', 'ready']);
  await agent.observe();
  match.humanJoined('blue', 'captain', true);
  await policy.policyDeploy({ runtime: 'js', code: '(' });
  assert.deepEqual(states(match), ['online', 'online', 'policy_failed', 'ready']);
  await agent.ready();
  match.setHumanReady('blue', 'captain', true);
  await policy.policyDeploy(IDLE);
  assert.deepEqual(states(match), ['ready', 'ready', 'ready', 'ready']);
  await assert.rejects(match.step(), { code: 'paused' });
  pass(30_000);
  match.setHumanReady('blue', 'captain', false);
  assert.deepEqual(states(match), ['absent', 'online', 'ready', 'ready']);
});

test('an owner cannot call ready for its agent', async (context) => {
  const { match, agentOf } = start(context, {
    assignments: [captain('red', 'agent')],
    readySeconds: 60,
  });
  await agentOf('red').observe();
  await match.seat('red', 'captain').ready();
  assert.deepEqual(states(match), ['online']);
});

test('a held match shows its lobby state in place of an observation', async (context) => {
  const { match, create, agentOf, pass } = start(context, {
    assignments: [captain('red', 'agent')],
    readySeconds: 20,
    lobby: { map: 3 },
  });
  const agent = agentOf('red');
  pass(4500);
  const { instruction, ...lobby } = await agent.observe();
  assert.match(instruction, /ready/);
  assert.deepEqual(lobby, {
    phase: 'lobby',
    seat: { team: 'red', role: 'captain' },
    match: { map: 3 },
    you: { ready: false },
    startsWhen: { kind: 'ready', inSeconds: 16 },
  });
  match.holdStart();
  assert.deepEqual((await agent.ready()).startsWhen, { kind: 'host' });
  match.setLobbyStart({ kind: 'countdown', at: START_MS + 7500 });
  assert.deepEqual((await agent.observe()).startsWhen, { kind: 'countdown', inSeconds: 3 });
  assert.throws(() => create({ lobby: { map: 10 } }), { code: 'invalid' });
});

test('a team that forfeits while held no longer delays the start', async (context) => {
  const { match, agentOf, pass } = start(context, {
    assignments: [captain('red', 'human'), captain('blue', 'agent')],
    readySeconds: 10,
  });
  match.forfeit('red');
  await agentOf('blue').ready();
  pass(10_000);
  assert.equal(match.readyCheck(), null);
});

test('a match that ends while held is no longer a lobby', async (context) => {
  const { match, agentOf } = start(context, {
    assignments: [captain('red', 'agent')],
    readySeconds: 10,
  });
  const agent = agentOf('red');
  match.end('draw');
  assert.deepEqual(Object.keys(await agent.observe()), ['observation']);
  assert.deepEqual(await match.seat('red', 'captain').act([{ kind: 'hold' }]), [
    { ok: false, code: 'game_over' },
  ]);
});

test('the timer makes up no ticks, and goes on after an exception in one', async (context) => {
  context.mock.timers.enable({ apis: ['setTimeout'] });
  const warned = context.mock.method(process, 'emitWarning', () => {});
  let steps = 0;
  class Failing extends Arena {
    step() {
      if (++steps === 3) throw new Error('broken');
      super.step();
    }
  }
  const { match } = start(context, { realtime: true }, arenaDefinition(Failing));
  const ticks = [];
  for (let round = 0; round < 5; round++) {
    context.mock.timers.tick(60_000);
    await turn();
    ticks.push(match.tick);
  }
  assert.deepEqual(
    [ticks, steps, warned.mock.calls.map((call) => call.arguments[0].message)],
    [[1, 2, 2, 3, 4], 5, ['broken']],
  );
});

for (const stop of ['halt', 'dispose']) {
  test(`${stop} returns waits, fails deploys and forbids later calls, with no outcome`, async (context) => {
    const { match, agentOf } = start(context, { controllers: { red: { captain: 'agent' } } });
    const [agent, owner, ended] = [agentOf('red'), match.seat('red', 'captain'), context.mock.fn()];
    match.onEnd(ended);
    const [waiting, deploying] = [
      agent.wait({ seconds: 60 }),
      assert.rejects(agent.policyDeploy(IDLE), { code: 'forbidden' }),
    ];
    await match[stop]();
    assert.deepEqual(await waiting, { phase: 'match', tick: 0, outcome: 'running', events: [] });
    await deploying;
    for (const control of [agent, owner]) {
      for (const call of [
        () => control.observe(),
        () => control.act([]),
        () => control.wait({ seconds: 0 }),
      ])
        await assert.rejects(call, { code: 'forbidden' });
    }
    assert.deepEqual([match.over, match.tick, ended.mock.callCount()], [false, 0, 0]);
  });

  test(`${stop} from a listener ends a run of steps`, async (context) => {
    const { match } = start(context);
    match.onTick((tick) => tick === 2 && match[stop]());
    await match.step(10);
    assert.equal(match.tick, 2);
  });
}

test('an absent agent pauses the match until it returns', async (context) => {
  const { match, agentOf, pass } = pausing(context);
  const agent = agentOf('red');
  const pause = { reason: 'agent_absent', tick: 0, since: START_MS, until: START_MS + 60_000 };
  assert.deepEqual(match.paused(), {
    tick: 0,
    since: START_MS,
    seats: [{ team: 'red', role: 'captain', ...pause }],
  });
  assert.deepEqual(match.seats()[0].pause, pause);
  await assert.rejects(match.step(), { code: 'paused' });
  await agent.observe();
  pass(29_999);
  await match.step(3);
  pass(1);
  await assert.rejects(match.step(), { code: 'paused' });
  assert.deepEqual(
    pauses(match).map((entry) => [entry[0], ...entry.slice(3)]),
    [
      [0, 'pause', 'agent_absent'],
      [0, 'resume', 'present'],
      [3, 'pause', 'agent_absent'],
    ],
  );
});

test('a pause times out, and there is no other until the agent has returned', async (context) => {
  const { match, agentOf, pass } = pausing(context);
  pass(59_999);
  assert.equal(match.paused().tick, 0);
  pass(1);
  await match.step();
  pass(600_000);
  await match.step();
  assert.deepEqual(
    match
      .replay()
      .entries.filter((entry) => entry[1] === 'red' && entry[3] !== 'seat')
      .map((entry) => entry.at(-1)),
    ['agent_absent', 'timeout', 'fallback'],
  );
  await agentOf('red').observe();
  pass(30_000);
  assert.equal(match.paused().tick, 2);
});

test('an owner releases its own seat, and the match goes on when all have', async (context) => {
  const { match } = pausing(context);
  match.setMandate('blue', 'captain', PAUSE);
  match.setController('red', 'captain', 'bot');
  assert.deepEqual(
    match.paused().seats.map((seat) => seat.team),
    ['blue'],
  );
  match.setMandate('blue', 'captain', { ...PAUSE, whenAbsent: 'hold' });
  assert.equal(match.paused(), null);
  assert.deepEqual(pauses(match).slice(2), [
    [0, 'red', 'captain', 'resume', 'owner'],
    [0, 'blue', 'captain', 'resume', 'owner'],
  ]);
});

test('a pausing team that forfeits releases the match, in the replay too', async (context) => {
  const { match } = pausing(context);
  match.forfeit('red');
  await match.step();
  assert.deepEqual(
    pauses(match).map((entry) => entry[3]),
    ['pause', 'resume'],
  );
});

test('without maxPauseSeconds a pause has no end', (context) => {
  const definition = arenaDefinition();
  definition.manifest.control.pausable = {};
  const { match, pass } = pausing(context, definition);
  pass(1e9);
  assert.deepEqual(match.paused().seats, [
    { team: 'red', role: 'captain', reason: 'agent_absent', tick: 0, since: START_MS },
  ]);
});
