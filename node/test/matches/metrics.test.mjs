import assert from 'node:assert/strict';
import { test } from 'node:test';
import { arenaDefinition, arenaHost } from '../../../tests/support/arena.mjs';

const EMPTY = { match: {}, sides: {} };
const move = (x) => ({ kind: 'move', x });
const artifact = { runtime: 'js', code: "const think = () => [{ kind: 'hold' }];" };
const recording = (context, members) =>
  arenaHost(context, {
    ...arenaDefinition(),
    metrics: () => ({ collect() {}, finish: () => EMPTY, ...members }),
  });
const faults = (traces) => traces.map(({ kind, channel }) => `${kind} ${channel}`);

test('metrics are known once the match has ended, the last tick included', async (context) => {
  const [match, heard] = [arenaHost(context).create({ teams: ['red', 'blue'] }), []];
  match.onEnd(() => heard.push(match.metrics()));
  await match.step(3);
  assert.throws(match.metrics, { code: 'invalid' });
  assert.throws(match.metricRows, { code: 'invalid' });
  await match.seat('red', 'captain').act([move(9)]);
  await match.step(5);
  assert.deepEqual(
    [heard, match.metricRows()],
    [[{ match: { ticks: 4, intents: 5 }, sides: { red: { x: 9 } } }], {}],
  );
});

test('without a recorder they are empty', (context) => {
  const match = arenaHost(context, { ...arenaDefinition(), metrics: undefined }).create();
  assert.throws(match.metrics, { code: 'invalid' });
  match.end('draw');
  assert.deepEqual([match.metrics(), match.metricRows()], [EMPTY, {}]);
});

test('the recorder is made once for a match, not for practice, and finishes once', async (context) => {
  const calls = [];
  const metrics = (game, options) => {
    calls.push([game.tick, options]);
    return { collect: () => calls.push(game.tick), finish: () => (calls.push('finish'), EMPTY) };
  };
  const match = arenaHost(context, { ...arenaDefinition(), metrics }).create({
    metricSampleEveryTicks: 5,
  });
  await match.seat('red', 'captain').practice({ opponent: 'easy', ticks: 3, artifact });
  await match.step(2);
  match.end('draw');
  assert.deepEqual([match.metrics(), match.metrics()], [EMPTY, EMPTY]);
  await match.halt();
  match.dispose();
  assert.deepEqual(calls, [[0, { sampleEveryTicks: 5 }], 1, 2, 'finish']);
});

test('every submitted intent is a row, with its source and code', async (context) => {
  const rows = [];
  const { host, create } = recording(context, { intent: (row) => rows.push(row) });
  const match = create({
    controllers: { red: { captain: 'agent', scout: 'policy' }, green: { captain: 'none' } },
  });
  await match.seat('red', 'scout').policyDeploy(artifact);
  await match.step();
  await match
    .seat('red', 'captain')
    .act([
      move(8),
      move(10),
      { kind: 'signal', signal: { kind: 'heal', to: 'medic' } },
      { kind: 'signal_update', id: 'sg_9', update: 'ack' },
    ]);
  const agent = host.agentSession(match.mintSeatToken('red', 'captain')).control;
  await agent.act([move(1)]);
  const stop = match.stream('red', 'captain', 3, () => {});
  await agent.act([move(1), move(1), move(1)]);
  stop();
  match.setScopes('red', 'captain', []);
  await agent.act([move(1)]);
  match.forfeit('blue');
  await match.seat('blue', 'captain').act([move(1)]);
  const row = (source, code, team = 'red', role = 'captain') => ({
    team,
    role,
    source,
    accepted: code === 'ok',
    code,
  });
  assert.deepEqual(rows, [
    row('bot', 'ok'),
    row('bot', 'ok', 'blue'),
    row('policy', 'ok', 'red', 'scout'),
    ...['game:blocked', 'invalid', 'ok', 'signal:unknown_signal'].map((code) => row('owner', code)),
    row('agent', 'ok'),
    row('stream', 'ok'),
    row('stream', 'ok'),
    row('stream', 'rate_limited'),
    row('agent', 'out_of_scope'),
    row('owner', 'game_over', 'blue'),
  ]);
});

test('rows pass through as JSON, up to 1 MiB', (context) => {
  let padding = '';
  const { create, traces } = recording(context, { rows: (id) => ({ units: [{ id, padding }] }) });
  const match = create();
  match.end('draw');
  assert.deepEqual(match.metricRows(), { units: [{ id: match.id, padding: '' }] });
  padding = 'a'.repeat(2 ** 20);
  assert.throws(match.metricRows, { code: 'internal' });
  assert.deepEqual(faults(traces), ['guard_drop metrics']);
});

test('a recorder that throws is traced and does not stop the match', async (context) => {
  const fail = () => assert.fail('broken');
  const { create, traces } = recording(context, { collect: fail, intent: fail, finish: fail });
  const match = create({ teams: ['red'] });
  await match.step();
  match.end('draw');
  assert.deepEqual(
    [match.over, match.report('red'), faults(traces)],
    [true, 1, Array(3).fill('callback_failed metrics')],
  );
  assert.throws(match.metrics, { code: 'internal' });
});

test('metrics that are not finite numbers by name are dropped', (context) => {
  for (const result of [
    null,
    { match: {} },
    { match: { a: NaN }, sides: {} },
    { match: { a: '1' }, sides: {} },
    { match: {}, sides: { pink: {} } },
    { match: {}, sides: { red: 1 } },
  ]) {
    const { create, traces } = recording(context, { finish: () => result });
    const match = create();
    match.end('draw');
    assert.throws(match.metrics, { code: 'internal' });
    assert.deepEqual(faults(traces), ['guard_drop metrics']);
  }
});
