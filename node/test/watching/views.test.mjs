import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';
import { patch } from 'playerthree/delta';
import { createPlayerThreeHost } from 'playerthree/host';
import { Arena, arenaDefinition, arenaHost } from '../../../tests/support/arena.mjs';

const IDLE = { controllers: { red: { captain: 'human' } } };
const snapshot = (tick, x = 0) => ({ tick, team: 'red', x, map: 1, signals: [] });
const message = (version, body) => ({ op: 'view', team: 'red', version, ...body });
const bare = (traces) => traces.map(({ match: _match, message: _message, ...rest }) => rest);
const drop = (channel, code, path, first = true) => ({
  kind: 'guard_drop',
  channel,
  code,
  path,
  first,
});

function definitionWith(members) {
  class Game extends Arena {}
  Object.assign(Game.prototype, members);
  return arenaDefinition(Game);
}

/** A match in which only the test moves red. `observe` stays sound, whatever `view` does. */
function watched(context, members = {}, options = {}) {
  const observe = ({ team }) => ({ tick: 0, team, x: 0, events: [] });
  const { create, traces } = arenaHost(context, definitionWith({ observe, ...members }));
  return { match: create({ ...IDLE, ...options }), traces };
}

function subscribe(match) {
  const pushes = [];
  return { pushes, stop: match.onView('red', (version) => pushes.push([match.tick, version])) };
}

test('a stream is one snapshot and then deltas over it', async (context) => {
  const { match } = watched(context);
  const { pushes } = subscribe(match);
  assert.deepEqual(match.viewMessages('red'), [message(1, { view: snapshot(0) })]);
  await match.step();
  await match.seat('red', 'captain').act([{ kind: 'move', x: 3 }]);
  await match.step();
  assert.deepEqual(pushes, [
    [1, 2],
    [2, 3],
  ]);
  assert.deepEqual(match.viewMessages('red', 1), [
    message(2, { delta: { v: { tick: 1 } } }),
    message(3, { delta: { v: { tick: 2, x: 3 } } }),
  ]);
  assert.deepEqual(
    [undefined, 3, 4].map((after) => match.viewMessages('red', after)),
    [[message(3, { view: snapshot(2, 3) })], [], [message(3, { view: snapshot(2, 3) })]],
  );
});

test('a stream runs only while it has a listener, and only for its team', async (context) => {
  const asked = [];
  const { match } = watched(context, {
    view: (team, options) => (asked.push([team, options.snapshot]), { tick: 0, team, x: 0 }),
  });
  await match.step();
  const [first, second] = [subscribe(match), subscribe(match)];
  first.stop();
  first.stop();
  await match.step();
  second.stop();
  await match.step();
  assert.deepEqual(
    [asked, second.pushes],
    [
      [
        ['red', true],
        ['red', false],
      ],
      [],
    ],
  );
});

test('a reader of a stream that has stopped gets a whole view', async (context) => {
  const { match } = watched(context);
  subscribe(match).stop();
  await match.step();
  subscribe(match);
  assert.deepEqual(
    match.viewMessages('red', 1).map(({ view }) => view),
    [snapshot(1)],
  );
});

test('a push falls due by viewHz and happens on the last tick of a step', async (context) => {
  for (const [viewHz, steps, expected] of [
    [
      undefined,
      [5, 1],
      [
        [5, 2],
        [6, 3],
      ],
    ],
    [
      1000,
      [1, 1],
      [
        [1, 2],
        [2, 3],
      ],
    ],
    [
      4,
      [1, 1, 1, 2, 3, 1],
      [
        [3, 2],
        [8, 3],
        [9, 4],
      ],
    ],
  ]) {
    const { match } = watched(context, {}, { viewHz });
    const { pushes } = subscribe(match);
    for (const ticks of steps) await match.step(ticks);
    assert.deepEqual(pushes, expected);
  }
});

test('a step that the end cuts short still pushes the last view', async (context) => {
  const { match } = watched(
    context,
    {
      outcome() {
        return this.tick < 2 ? 'running' : 'draw';
      },
    },
    { viewHz: 1 },
  );
  const { pushes } = subscribe(match);
  await match.step(100);
  assert.deepEqual(pushes, [[2, 2]]);
});

test('a reader over 20 versions behind gets one view', async (context) => {
  const { match } = watched(context);
  subscribe(match);
  for (let tick = 0; tick < 21; tick++) await match.step();
  assert.deepEqual(match.viewMessages('red', 1), [message(22, { view: snapshot(21) })]);
  const deltas = match.viewMessages('red', 2);
  assert.deepEqual(
    [deltas.length, deltas.reduce((view, { delta }) => patch(view, delta), snapshot(1))],
    [20, snapshot(21)],
  );
});

test('signals come and go in the deltas of their team alone', async (context) => {
  const { match } = watched(context);
  const readers = ['red', 'blue'].map((team) => {
    const reader = {};
    match.onView(team, () => {
      for (const { version, delta } of match.viewMessages(team, reader.version))
        Object.assign(reader, { version, view: patch(reader.view, delta) });
    });
    return Object.assign(reader, match.viewMessages(team)[0]);
  });
  await match
    .seat('red', 'captain')
    .act([{ kind: 'signal', signal: { kind: 'heal', to: 'medic' } }]);
  for (let tick = 1; tick <= 13; tick++) {
    await match.step();
    for (const { team, view } of readers)
      assert.deepEqual(
        [view, view.signals.length],
        [match.view(team), Number(team === 'red' && tick < 13)],
      );
  }
});

test('a bad periodic view is retried as a snapshot, or else skipped', async (context) => {
  const { match, traces } = watched(context, {
    view(team, options) {
      return {
        tick: this.tick,
        team,
        x: (this.tick === 1 && !options.snapshot) || this.tick === 2 ? 10 : 0,
      };
    },
  });
  const { pushes } = subscribe(match);
  await match.step();
  await match.step();
  assert.throws(() => match.view('red'), { code: 'internal' });
  await match.step();
  assert.deepEqual(
    [pushes, bare(traces)],
    [
      [
        [1, 2],
        [3, 3],
      ],
      [true, false, false, false].map((first) => drop('view', 'range', ['x'], first)),
    ],
  );
});

test('a view with a member that the manifest lacks is dropped, not repaired', (context) => {
  const { match, traces } = watched(context, {
    view: (team) => ({ tick: 0, team, x: 0, secret: 1 }),
  });
  assert.throws(() => match.view('red'), { code: 'internal', message: 'internal' });
  assert.throws(() => match.onView('red', assert.fail), { code: 'internal' });
  assert.deepEqual(
    traces.map(({ channel, code }) => [channel, code]),
    [
      ['view', 'unknown_field'],
      ['view', 'unknown_field'],
    ],
  );
});

test('a bad event is left out', async (context) => {
  const events = ['hit', 'boom', 'found'].map((kind) => ({ tick: 1, kind, team: 'red' }));
  const { match, traces } = watched(context, {
    events() {
      return this.tick > 0 ? events : [];
    },
  });
  const [{ events: seen }] = await Promise.all([
    match.seat('red', 'captain').wait({ seconds: 0.1 }),
    match.step(),
  ]);
  assert.deepEqual(
    [seen, bare(traces)],
    [[events[0], events[2]], [drop('event', 'enum', ['kind'])]],
  );
});

test('a bad lobby is invalid to the game, and a good one reaches the seats', async (context) => {
  const { create } = arenaHost(context);
  for (const lobby of [{ map: 10 }, { map: 1, secret: 1 }, {}, 3])
    assert.throws(() => create({ lobby }), { code: 'invalid' });
  const match = create({ lobby: { map: 3 } });
  match.holdStart();
  assert.deepEqual((await match.seat('red', 'scout').observe()).match, { map: 3 });
});

test('debugView passes any JSON of up to 1 MiB', (context) => {
  let state = { any: [1, 'text', null], at: new Date(0), gone: undefined };
  const { match, traces } = watched(context, { debugView: () => state });
  assert.deepEqual(match.debugView(), { any: [1, 'text', null], at: '1970-01-01T00:00:00.000Z' });
  state = 'a'.repeat(2 ** 20 - 2);
  assert.equal(match.debugView(), state);
  state += 'a';
  assert.throws(match.debugView, { code: 'internal' });
  state = {};
  state.self = state;
  assert.throws(match.debugView, { code: 'internal' });
  assert.deepEqual(
    traces.map(({ kind, channel }) => [kind, channel]),
    [
      ['guard_drop', 'debug'],
      ['callback_failed', 'debug'],
    ],
  );
  assert.equal(watched(context, { debugView: undefined }).match.debugView(), null);
});

test('traces name the match, the seat and the cause', async (context) => {
  const { match, traces } = watched(
    context,
    {
      view() {
        throw new Error('broken');
      },
    },
    { controllers: { red: { scout: 'policy' } } },
  );
  assert.throws(() => match.view('red'), { code: 'internal' });
  await match
    .seat('blue', 'captain')
    .act([
      { kind: 'move', x: 8 },
      { kind: 'signal_update', id: 'sg_1', update: 'ack' },
      { kind: 'secret' },
    ]);
  await match.seat('red', 'scout').policyDeploy({
    runtime: 'js',
    code: 'function think() { if (globalThis.ran) throw new Error("late"); globalThis.ran = true; return []; }',
  });
  await match.step(3);
  const [failed, ...rest] = bare(traces);
  const { error, ...policy } = rest.pop();
  assert.deepEqual(
    [failed.kind, failed.channel, failed.first, failed.cause.includes('broken')],
    ['callback_failed', 'view', true, true],
  );
  assert.deepEqual(
    rest,
    ['game:blocked', 'signal:unknown_signal', 'invalid'].map((code) => ({
      kind: 'intent_rejected',
      team: 'blue',
      role: 'captain',
      source: 'owner',
      code,
    })),
  );
  assert.deepEqual(
    [policy, error.code],
    [{ kind: 'policy_error', team: 'red', role: 'scout' }, 'threw'],
  );
  assert.deepEqual(
    traces.map((trace) => trace.match),
    Array(5).fill(match.id),
  );
});

test('without a trace listener, a guard drop is a warning with its path', async (context) => {
  const host = createPlayerThreeHost({
    definition: definitionWith({ view: (team) => ({ tick: 0, team, x: 0, map: 10 }) }),
  });
  context.after(() => host.dispose());
  const warned = once(process, 'warning');
  assert.throws(() => host.createMatch({ realtime: false }).view('red'), { code: 'internal' });
  assert.match((await warned)[0].message, /view.*map/);
});
