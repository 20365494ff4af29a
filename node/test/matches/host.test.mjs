import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';
import { createPlayerThreeHost } from 'playerthree/host';
import { drill, js } from '../support/drill.mjs';

const MOVER = js("const think = ({ tick }) => [{ kind: 'move', x: tick }];");

test('a match plays a deployed policy to its end', async (context) => {
  const { host, create, applied } = drill(context, {}, { matchOptions: { size: 2 } });
  const match = create({ seed: 5, options: { fog: true } });
  assert.deepEqual(
    [match.seed, match.teams, match.options, host.getMatch(match.id)],
    [5, ['red', 'blue'], { size: 2, fog: true }, match],
  );
  const seat = match.seat('red', 'captain');
  assert.equal(await seat.policyStatus(), null);
  const results = await Promise.all([
    seat.policyDeploy(js('(')),
    seat.policyDeploy(MOVER),
    seat.policyDeploy({ runtime: 'wasm', code: '!' }),
  ]);
  assert.deepEqual(
    results.map((result) => result.error?.code ?? result.version),
    ['compile', 1, 'bad_module'],
  );

  const heard = [];
  match.onTick((tick) => heard.push(tick));
  match.onEnd((...ending) => heard.push(ending));
  await Promise.all([match.step(2), match.step(100)]);
  assert.deepEqual(heard, [
    1,
    2,
    3,
    4,
    5,
    [
      { red: 'win', blue: 'loss' },
      { red: 1, blue: 2 },
    ],
    6,
  ]);
  assert.deepEqual(
    applied,
    [0, 2, 4].map((x) => ({ team: 'red', role: 'captain', kind: 'move', x, source: 'policy' })),
  );
  assert.deepEqual(
    [match.over, match.report('red'), match.view('blue'), (await seat.policyStatus()).calls],
    [true, 2, { tick: 6, team: 1 }, 3],
  );
  assert.equal(match.seats()[0].policyVersion, 1);
  await assert.rejects(seat.policyDeploy(MOVER), { code: 'forbidden' });
});

test('the timer plays a match by default', async (context) => {
  const match = drill(context, { outcome: () => 'draw' }).host.createMatch();
  assert.deepEqual(await new Promise((resolve) => match.onEnd(resolve)), {
    red: 'draw',
    blue: 'draw',
  });
});

test('the owner acts at once', async (context) => {
  const { create, applied } = drill(context);
  const acks = await create()
    .seat('blue', 'captain')
    .act([{ kind: 'move', x: 8 }]);
  assert.deepEqual(acks, [{ ok: false, code: 'game', gameCode: 'blocked' }]);
  assert.deepEqual(applied, [
    { team: 'blue', role: 'captain', kind: 'move', x: 8, source: 'owner', ownerRoles: ['captain'] },
  ]);
});

test('wrong arguments are refused by name', async (context) => {
  const { create } = drill(context, {}, { maxMatches: 1 });
  for (const [options, reason] of [
    [{ sede: 1 }, /sede/],
    [{ seed: 0.5 }, /not_integer at seed/],
    [{ teams: ['pink'] }, /teams.*"red" \| "blue"/],
    [{ controllers: { red: { captain: 'robot' } } }, /controllers\.red\.captain/],
    [{ botLevel: { red: 'godlike' } }, /"easy" \| "fair"/],
  ]) {
    assert.throws(() => create(options), { code: 'invalid', reason });
  }
  const match = create();
  assert.throws(create, { code: 'busy' });
  assert.throws(() => match.seat('green', 'captain'), { code: 'invalid' });
  await assert.rejects(match.step(-1), { code: 'invalid' });
  await assert.rejects(
    match.seat('red', 'scout').policyDeploy({ runtime: 'js' }),
    ({ detail }) => detail.schemaCode === 'missing_field',
  );
  match[Symbol.dispose]();
  assert.throws(() => match.view('red'), { code: 'forbidden' });
  assert.equal(create().tick, 0);
});

test("a step rethrows the game's own exception", async (context) => {
  const thrown = new RangeError('mine');
  const match = drill(context, {
    step() {
      throw thrown;
    },
  }).create();
  await assert.rejects(match.step(), (error) => error === thrown);
});

test('faults of the game and of policies are traced, and the match goes on', async (context) => {
  const { create, traces } = drill(context, {
    report: () => 7,
    apply() {
      throw Symbol('odd');
    },
  });
  const match = create();
  await match
    .seat('red', 'captain')
    .policyDeploy(js("const think = ({ tick }) => tick ? null.x : [{ kind: 'hold' }];"));
  await match.step(3);
  assert.equal(match.report('red'), null);
  const [apply, rejected, policy, report] = traces;
  assert.deepEqual(
    [rejected.kind, rejected.source, rejected.code],
    ['intent_rejected', 'policy', 'game:internal'],
  );
  assert.deepEqual(
    [apply.kind, apply.cause.endsWith('Symbol(odd)'), apply.match],
    ['callback_failed', true, match.id],
  );
  assert.deepEqual(
    [policy.kind, policy.team, policy.role, policy.error.code],
    ['policy_error', 'red', 'captain', 'threw'],
  );
  assert.deepEqual(
    [report.kind, report.channel, report.code, report.path],
    ['guard_drop', 'report', 'range', []],
  );
});

test('with no trace listener, a guard drop is a warning', async (context) => {
  const { definition } = drill(context, { observe: () => ({ tick: 0.5 }) }).host;
  const host = createPlayerThreeHost({ definition });
  context.after(() => host[Symbol.dispose]());
  const warned = once(process, 'warning');
  await host.createMatch({ realtime: false }).step();
  assert.match(
    (await warned)[0].message,
    /observation does not fit the manifest: not_integer at tick/,
  );
});

test('a callback may not call its match, and a listener may do anything', async (context) => {
  const refusals = [];
  function step() {
    this.tick++;
    for (const call of [() => match.view('red'), () => match.dispose()])
      assert.throws(call, (error) => refusals.push(error.code) > 0);
  }
  const { create, host } = drill(context, { step });
  const match = create();
  match.onTick(() => {
    match.setController('red', 'scout', 'human');
    match.dispose();
  });
  await match.step(5);
  assert.deepEqual([refusals, host.matches()], [['reentry', 'reentry'], []]);
});

test('disposing ends a step and a deploy that are under way', async (context) => {
  const { create, applied } = drill(context);
  const match = create();
  const seat = match.seat('red', 'captain');
  await seat.policyDeploy(js('function think({ tick }) { while (tick); return []; }'));
  await match.step(2);
  const [stepping, deploying] = [match.step(), seat.policyDeploy(js('for (;;);'))];
  await new Promise(setImmediate);
  match.dispose();
  await Promise.all([stepping, assert.rejects(deploying, { code: 'forbidden' })]);
  assert.deepEqual([match.tick, applied], [2, []]);
});
