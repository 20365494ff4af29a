import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setImmediate as turn } from 'node:timers/promises';
import { createPlayerThreeHost } from 'playerthree/host';
import { Arena, arenaDefinition, arenaHost } from '../../../tests/support/arena.mjs';

const RED = ['red', 'captain'];
const HIT = [{ kind: 'move', x: 7 }];
const MANDATE = { autonomy: 'supervised', directive: { stance: 'calm' }, whenAbsent: 'pause' };
const running = (tick, members) => ({
  phase: 'match',
  tick,
  outcome: 'running',
  events: [],
  ...members,
});
/** What the promise has resolved to by now, or `open`. */
const peek = (promise) => Promise.race([promise, turn('open')]);

function start(context, Game) {
  const arena = arenaHost(context, arenaDefinition(Game));
  const match = arena.create({
    controllers: { red: { captain: 'agent' }, blue: { captain: 'agent' } },
  });
  return {
    ...arena,
    match,
    owner: match.seat(...RED),
    agent: arena.host.seatControl(match.mintSeatToken(...RED)),
  };
}

test('a wait lasts its seconds in ticks, rounded up', async (context) => {
  const { match, agent } = start(context);
  const waits = Promise.all([0, 0.01, 0.25, 60].map((seconds) => agent.wait({ seconds })));
  await match.step(700);
  assert.deepEqual(
    await peek(waits),
    [0, 1, 3, 600].map((tick) => running(tick)),
  );
});

test('a wait has the events that came since the last result, and ends while nothing ticks', async (context) => {
  const { match, agent, pass } = start(context);
  await agent.act(HIT);
  await match.step(3);
  const events = [{ tick: 1, kind: 'hit', team: 'red' }];
  assert.deepEqual(await agent.wait({ seconds: 5, until: ['hit'] }), running(3, { events }));

  const wait = agent.wait({ seconds: 5, until: ['hit'] });
  pass(4999);
  assert.equal(await peek(wait), 'open');
  pass(1);
  assert.deepEqual(await wait, running(3));
});

test('a malformed wait is invalid', async (context) => {
  const { agent } = start(context);
  const untils = [['miss'], 'hit', Array(17).fill('hit')].map((until) => ({ seconds: 0, until }));
  for (const request of [
    ...[-1, 60.5, NaN, '1', undefined].map((seconds) => ({ seconds })),
    ...untils,
    { seconds: 0, extra: 1 },
    undefined,
  ]) {
    await assert.rejects(agent.wait(request), { code: 'invalid' });
  }
});

test("only the seat's own new event of an until kind ends a wait early", async (context) => {
  const { match, agent, owner } = start(context);
  await owner.act(HIT);
  await match.step();
  const waits = Promise.all(
    ['hit', 'found'].map((kind) => agent.wait({ seconds: 1, until: [kind] })),
  );
  await match.seat('blue', 'captain').act(HIT);
  await match.step(3);
  await owner.act(HIT);
  await match.step(20);
  const events = [{ tick: 5, kind: 'hit', team: 'red' }];
  assert.deepEqual(await peek(waits), [running(5, { events }), running(11, { events })]);
});

test('a wait gives the last 100 events that pass the guard', async (context) => {
  class Busy extends Arena {
    step() {
      super.step();
      this.log.push({
        tick: this.tick,
        kind: this.tick === 149 ? 'unknown' : 'found',
        team: 'red',
      });
    }
  }
  const { match, agent } = start(context, Busy);
  const waiting = agent.wait({ seconds: 15 });
  await match.step(150);
  assert.deepEqual(
    (await waiting).events.map((event) => event.tick),
    [...Array.from({ length: 99 }, (_, index) => 50 + index), 150],
  );
});

test('a team that is out gets its last events, and its waits return at once with no later ones', async (context) => {
  let game;
  class Watched extends Arena {
    constructor(setup) {
      super(setup);
      game = this;
    }
  }
  const { match, agent, owner } = start(context, Watched);
  await agent.briefing();
  await owner.act([...HIT, { kind: 'move', x: 9 }]);
  await match.step();
  game.log.push({ tick: 2, kind: 'found', team: 'red' });
  await match.step(2);
  const events = [{ tick: 1, kind: 'hit', team: 'red' }];
  assert.deepEqual(await peek(Promise.all([60, 60].map((seconds) => agent.wait({ seconds })))), [
    running(3, { outcome: 'loss', events }),
    running(3, { outcome: 'loss' }),
  ]);
});

test('the last events of a team that is out keep the awaited kinds', async (context) => {
  let game;
  class Watched extends Arena {
    constructor(setup) {
      super(setup);
      game = this;
    }
  }
  const { match, agent } = start(context, Watched);
  await agent.briefing();
  await match.step();
  const event = (kind) => ({ tick: 1, kind, team: 'red' });
  game.log.push(event('found'), ...Array(150).fill(event('hit')));
  match.forfeit('red');
  const { events, eventsDropped } = await agent.wait({ seconds: 1, until: ['found'] });
  assert.deepEqual([events.length, events[0].kind, eventsDropped], [100, 'found', 51]);
});

test('forfeit and end return waits between ticks, even those whose token the end revokes', async (context) => {
  const { host, match, agent } = start(context);
  const [red, blue] = [agent, host.seatControl(match.tokens.teams.blue)].map((control) =>
    control.wait({ seconds: 60 }),
  );
  match.forfeit('red');
  assert.deepEqual([await peek(red), await peek(blue)], [running(0, { outcome: 'loss' }), 'open']);
  match.end('draw');
  assert.deepEqual(await peek(blue), running(0, { outcome: 'draw' }));
});

test('a message wakes the agent and not the owner, and is handed over once', async (context) => {
  const { match, agent, owner } = start(context);
  const [owners, agents] = [owner, agent].map((control) => control.wait({ seconds: 60 }));
  match.tell('red', 'all', 'go');
  assert.deepEqual(
    await peek(agents),
    running(0, { wake: 'owner_message', messages: [{ from: 'owner', tick: 0, text: 'go' }] }),
  );
  assert.deepEqual(
    [await peek(owners), await peek(agent.wait({ seconds: 1 })), (await agent.observe()).messages],
    ['open', 'open', undefined],
  );
});

test('wakes rank approval, then owner_message, then signal', async (context) => {
  const { match, agent, pass } = start(context);
  match.setMandate(...RED, MANDATE);
  const { approval } = await agent.policyDeploy({ runtime: 'js', code: 'const think = () => [];' });
  const causes = [
    () => match.resolveApproval(...RED, approval.id, false),
    () => match.tell('red', 'all', 'go'),
    () =>
      match
        .seat('red', 'scout')
        .act([{ kind: 'signal', signal: { kind: 'scan', x: 1, to: 'captain' } }]),
  ];
  const results = [];
  for (; causes.length > 0; causes.shift()) {
    for (const cause of causes) await cause();
    const { wake, messages, signals } = await peek(agent.wait({ seconds: 60 }));
    results.push([wake, messages?.length, signals?.inbox.length]);
    pass(1000);
    await match.step(20);
  }
  assert.deepEqual(results, [
    ['approval', 1, 1],
    ['owner_message', 1, 1],
    ['signal', undefined, 1],
  ]);
});

test('a principal may have 4 waits open', async (context) => {
  const { match, agent, owner } = start(context);
  const waits = Array.from({ length: 4 }, () => agent.wait({ seconds: 0.1 }));
  await assert.rejects(agent.wait({ seconds: 1 }), { code: 'busy' });
  assert.equal(await peek(owner.wait({ seconds: 1 })), 'open');
  await Promise.all([match.step(), ...waits]);
  assert.equal(await peek(agent.wait({ seconds: 1 })), 'open');
});

test('while another seat pauses the match, a wait runs on the wall clock', async (context) => {
  const { match, agent, pass } = start(context);
  match.setMandate('blue', 'captain', MANDATE);
  const waiting = agent.wait({ seconds: 5 });
  pass(4999);
  assert.equal(await peek(waiting), 'open');
  pass(1);
  assert.deepEqual(await peek(waiting), running(0));
});

test('a wait that is overdue on the wall clock returns when a pause begins', async (context) => {
  const { match, agent, pass } = start(context);
  const waiting = agent.wait({ seconds: 5 });
  pass(6000);
  match.setMandate('blue', 'captain', MANDATE);
  assert.deepEqual(await peek(waiting), running(0));
});

test('in a held match a wait runs on the wall clock and gives the lobby state', async (context) => {
  const { match, agent, pass } = start(context);
  match.holdStart();
  const [lobby, waiting] = [await agent.observe(), agent.wait({ seconds: 5 })];
  pass(4999);
  assert.equal(await peek(waiting), 'open');
  pass(1);
  assert.deepEqual(await peek(waiting), lobby);
  const told = agent.wait({ seconds: 5 });
  match.tell('red', 'all', 'soon');
  assert.deepEqual(await peek(told), {
    ...lobby,
    wake: 'owner_message',
    messages: [{ from: 'owner', tick: 0, text: 'soon' }],
  });
});

test('the start returns a wait at once, with the first observation', async (context) => {
  const { match, agent } = start(context);
  match.holdStart();
  const waiting = agent.wait({ seconds: 60 });
  match.skipReadyCheck();
  const { instruction, ...result } = await peek(waiting);
  assert.match(instruction, /started/);
  assert.deepEqual(result, running(0, await agent.observe()));
});

test('a read does not lose the deadline of a wait', async (context) => {
  const host = createPlayerThreeHost({ definition: arenaDefinition() });
  context.after(() => host.dispose());
  const match = host.createMatch({ realtime: false });
  match.holdStart();
  const waiting = match.seat('red', 'captain').wait({ seconds: 0.01 });
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
  match.seats();
  assert.equal((await waiting).phase, 'lobby');
});
