import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Arena, arenaDefinition, arenaHost } from '../../../tests/support/arena.mjs';

const RED = ['red', 'captain'];
const HIT = [{ kind: 'move', x: 7 }];
const ticks = (pushes) => pushes.map((push) => (push.data ?? push).tick);
const eventTicks = (pushes) => pushes.map((push) => [push.tick, ticks(push.events)]);

function start(context, Game) {
  const arena = arenaHost(context, arenaDefinition(Game));
  const match = arena.create({ controllers: { red: { captain: 'agent' } } });
  const { control, principal } = arena.host.agentSession(match.mintSeatToken(...RED));
  const pushes = [];
  const push = (pushed) => pushes.push(pushed);
  const ask = (everyTicks, caller = principal) =>
    match.handleMessage(caller, { op: 'stream', seq: 1, role: 'captain', everyTicks }, push);
  return { ...arena, match, agent: control, pushes, push, ask };
}

test('a stream pushes at multiples of everyTicks, with the events since its last push', async (context) => {
  const { match, agent, pushes, push } = start(context);
  await agent.act(HIT);
  await match.step(2);
  const stop = match.stream(...RED, 4, push);
  await agent.act(HIT);
  await match.seat('blue', 'captain').act(HIT);
  await match.step(7);
  stop();
  stop();
  await match.step(8);
  assert.deepEqual(eventTicks(pushes), [
    [4, [3]],
    [8, []],
  ]);
});

test('everyTicks is 1 to 100000, and is raised to what maxHz allows', async (context) => {
  const { match, pushes, push } = start(context);
  for (const everyTicks of [0, 100_001, 1.5, '3'])
    assert.throws(() => match.stream(...RED, everyTicks, push), { code: 'invalid' });
  for (const everyTicks of [1, 100_000]) match.stream(...RED, everyTicks, push);
  await match.step(7);
  assert.deepEqual(ticks(pushes), [3, 6]);
});

test("a stream observes with the role's sections and those it asks for", async (context) => {
  const details = [];
  class Detailed extends Arena {
    observe(seat, sinceTick, detail) {
      // The replay's digests ask for no events.
      if (this.tick === 3 && sinceTick < 3) details.push(detail);
      return super.observe(seat, sinceTick);
    }
  }
  const { match, push } = start(context, Detailed);
  for (const detail of [undefined, ['land'], 'all']) match.stream(...RED, 3, push, detail);
  assert.throws(() => match.stream(...RED, 3, push, ['moon']), { code: 'invalid' });
  await match.step(3);
  assert.deepEqual(details, [['sea'], ['land', 'sea'], ['land', 'sea', 'air']]);
});

test('while the seat has a stream, its agent has intentsPerTick in place of its bucket', async (context) => {
  const { match, agent, ask } = start(context);
  const accepted = async (control) =>
    (await control.act(Array(9).fill(HIT[0]))).filter((ack) => ack.ok).length;
  await ask(3);
  const counts = [await accepted(agent), await accepted(match.seat(...RED))];
  await ask(0);
  await ask(3);
  counts.push(await accepted(agent));
  await match.step();
  counts.push(await accepted(agent));
  await ask(0);
  assert.deepEqual([...counts, await accepted(agent)], [2, 9, 0, 2, 4]);
});

test('a message opens, replaces and stops the one stream of its caller', async (context) => {
  const { match, ask, pushes } = start(context);
  await ask(3);
  await ask(4);
  await match.step(6);
  assert.equal((await ask(0)).ok, true);
  await match.step(6);
  assert.deepEqual(pushes, [
    {
      op: 'obs',
      role: 'captain',
      data: { tick: 4, team: 'red', x: 0, events: [], signals: { inbox: [], sent: [] } },
    },
  ]);
});

const ENDINGS = {
  'a revocation': (match) => match.revokeSeat(...RED),
  'an assignment': (match) =>
    match.assign({ team: 'red', role: 'captain', owner: 'bob', kind: 'agent' }),
  "the team's defeat": (match) => match.forfeit('red'),
};
for (const [name, end] of Object.entries(ENDINGS)) {
  test(`${name} ends an agent's stream`, async (context) => {
    const { match, ask, pushes } = start(context);
    await ask(3);
    await match.step(3);
    end(match);
    await match.step(6);
    assert.deepEqual(ticks(pushes), [3]);
  });
}

test('a stream ends when its token expires', async (context) => {
  const { host, match, ask, pushes, pass } = start(context);
  await ask(3, host.authenticate(match.mintHumanToken(...RED, { ttlSeconds: 1 })).principal);
  await match.step(3);
  pass(1000);
  await match.step(3);
  assert.deepEqual(ticks(pushes), [3]);
});

test('a push that the guard drops is skipped, and the next has its events', async (context) => {
  class Faulty extends Arena {
    observe(seat, sinceTick) {
      return { ...super.observe(seat, sinceTick), ...(this.tick === 3 && { x: 10 }) };
    }
  }
  const { match, agent, pushes, push, traces } = start(context, Faulty);
  match.stream(...RED, 3, push);
  await agent.act(HIT);
  await match.step(6);
  assert.deepEqual(
    traces.map((trace) => [trace.kind, trace.path]),
    [['guard_drop', ['x']]],
  );
  assert.deepEqual(eventTicks(pushes), [[6, [1]]]);
});

test('a listener may throw, act or dispose', async (context) => {
  const warned = context.mock.method(process, 'emitWarning', () => {});
  const { match, agent, pushes, push } = start(context);
  match.stream(...RED, 3, () => assert.fail('from a listener'));
  match.stream(...RED, 3, push);
  const stop = match.stream(...RED, 3, ({ tick }) =>
    tick === 3 ? agent.act(HIT) : match.dispose(),
  );
  await match.step(20);
  stop();
  assert.deepEqual(
    [eventTicks(pushes), warned.mock.callCount()],
    [
      [
        [3, []],
        [6, [4]],
      ],
      2,
    ],
  );
});
