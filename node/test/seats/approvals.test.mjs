import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Arena, arenaDefinition, arenaHost } from '../../../tests/support/arena.mjs';

const RED = ['red', 'captain'];
/** It is slow to load, so that its deploy is still under way at the next call. */
const mover = (x) => ({
  runtime: 'js',
  code: `for (let i = 0; i < 3e5; i++); const think = () => [{ kind: 'move', x: ${x} }];`,
});

function start(context, Game) {
  const arena = arenaHost(context, arenaDefinition(Game));
  const match = arena.create({ controllers: { red: { captain: 'agent' } } });
  match.setMandate(...RED, {
    autonomy: 'supervised',
    directive: { stance: 'calm' },
    whenAbsent: 'policy',
  });
  const agent = arena.host.seatControl(match.mintSeatToken(...RED));
  return {
    match,
    agent,
    owner: match.seat(...RED),
    propose: async (artifact) => (await agent.policyDeploy(artifact)).approval,
    resolve: ({ id }, approve = true) => match.resolveApproval(...RED, id, approve),
    status: async () => (await agent.policyStatus()).approval.status,
    play: async () => (await match.step(2), match.report('red')),
  };
}

test('a rollback installs a kept version under its old number', async (context) => {
  const { owner, play } = start(context);
  for (const x of [1, 2]) await owner.policyDeploy(mover(x));
  const { ok, version, probe } = await owner.policyRollback(1);
  assert.deepEqual(
    [ok, version, probe.calls, await play(), (await owner.policyStatus()).version],
    [true, 1, 1, 1, 1],
  );
  assert.equal((await owner.policyDeploy(mover(3))).version, 3);
});

test('only the newest ten versions can be rolled back to', async (context) => {
  const { owner } = start(context);
  for (let count = 0; count < 11; count++) await owner.policyDeploy(mover(1));
  for (const version of [1, 12, 0, 2.5, '2', undefined])
    await assert.rejects(owner.policyRollback(version), { code: 'invalid' });
  assert.equal((await owner.policyRollback(2)).version, 2);
});

test('a rollback is probed again, and a failure leaves the running policy', async (context) => {
  const { owner, play } = start(context);
  await owner.policyDeploy({
    runtime: 'js',
    code: "function think({ tick }) { if (tick > 0) throw new Error('late'); return []; }",
  });
  await owner.policyDeploy(mover(2));
  await play();
  assert.equal((await owner.policyRollback(1)).error.code, 'threw');
  const { version, activationError } = await owner.policyStatus();
  assert.deepEqual([version, activationError], [2, 'policy_failed']);
});

test('deploys and rollbacks share a queue of 8', async (context) => {
  const { owner } = start(context);
  await owner.policyDeploy(mover(1));
  const calls = Array.from({ length: 9 }, (_, index) =>
    index % 2 ? owner.policyRollback(1) : owner.policyDeploy(mover(2)),
  );
  assert.deepEqual(
    (await Promise.allSettled(calls)).map((call) => call.value?.version ?? call.reason.code),
    [2, 1, 3, 1, 4, 1, 5, 1, 'busy'],
  );
});

test("a supervised agent's deploy waits for approval, which wakes it", async (context) => {
  const { agent, resolve, status, play } = start(context);
  const result = await agent.policyDeploy(mover(4));
  const approval = { id: result.approval.id, kind: 'policyDeploy', version: 1 };
  assert.deepEqual(result, { ok: false, approval });
  assert.deepEqual(
    [await agent.policyStatus(), await play()],
    [{ version: null, approval: { ...approval, status: 'pending' } }, 0],
  );
  assert.deepEqual(await agent.act([{ kind: 'hold' }]), [{ ok: true }]);
  const waiting = agent.wait({ seconds: 60 });
  assert.equal((await resolve(approval)).version, 1);
  assert.deepEqual(
    [(await waiting).wake, await status(), await play()],
    ['approval', 'approved', 4],
  );
  await assert.rejects(resolve(approval), { code: 'approval_not_found' });
});

test('a rejection installs nothing and wakes the agent', async (context) => {
  const { agent, propose, resolve, status, play } = start(context);
  const [approval, waiting] = [await propose(mover(4)), agent.wait({ seconds: 60 })];
  assert.deepEqual(
    [await resolve(approval, false), (await waiting).wake, await status(), await play()],
    [null, 'approval', 'rejected', 0],
  );
  await assert.rejects(resolve(approval), { code: 'approval_not_found' });
});

test('a proposed rollback names its target, and outlives later deploys', async (context) => {
  const { agent, owner, resolve, play } = start(context);
  await owner.policyDeploy(mover(1));
  await assert.rejects(agent.policyRollback(2), { code: 'invalid' });
  const { approval } = await agent.policyRollback(1);
  await owner.policyDeploy(mover(2));
  assert.deepEqual(
    [approval.kind, approval.version, (await resolve(approval)).version, await play()],
    ['policyRollback', 1, 1, 1],
  );
});

test('an approved rollback takes its turn behind a deploy', async (context) => {
  const { agent, owner, resolve } = start(context);
  await owner.policyDeploy(mover(1));
  const { approval } = await agent.policyRollback(1);
  const results = await Promise.allSettled([owner.policyDeploy(mover(2)), resolve(approval)]);
  assert.deepEqual(
    results.map((result) => result.value?.version ?? result.reason.code),
    [2, 1],
  );
});

test('a new proposal replaces the last, and belongs to one seat', async (context) => {
  const { match, propose, resolve, play } = start(context);
  const [first, second] = [await propose(mover(1)), await propose(mover(2))];
  await assert.rejects(resolve(first), { code: 'approval_not_found' });
  await assert.rejects(match.resolveApproval('blue', 'captain', second.id, true), {
    code: 'approval_not_found',
  });
  await resolve(second);
  assert.equal(await play(), 2);
});

test('shape and size are checked at once, and the probe only on approval', async (context) => {
  const { agent, propose, resolve, status } = start(context);
  await assert.rejects(agent.policyDeploy({ runtime: 'lua', code: 'x' }), { code: 'invalid' });
  assert.equal(
    (await agent.policyDeploy({ runtime: 'js', code: 'x'.repeat(2001) })).error.code,
    'too_large',
  );
  assert.equal(await agent.policyStatus(), null);
  assert.deepEqual(
    [(await resolve(await propose(mover(10)))).error.code, await status()],
    ['bad_output', 'failed'],
  );
});

test('a deploy or a resolution under way makes others approval_pending', async (context) => {
  const { owner, propose, resolve } = start(context);
  const outcomes = async (...calls) =>
    (await Promise.allSettled(calls)).map((call) => call.value?.version ?? call.reason.code);
  assert.deepEqual(await outcomes(owner.policyDeploy(mover(1)), propose(mover(2))), [
    1,
    'approval_pending',
  ]);
  const approval = await propose(mover(2));
  assert.deepEqual(
    await outcomes(
      resolve(approval),
      resolve(approval),
      resolve(approval, false),
      propose(mover(3)),
    ),
    [2, ...Array(3).fill('approval_pending')],
  );
});

test('an approval fails once its version is no longer the next', async (context) => {
  const { owner, propose, resolve, status, play } = start(context);
  const approval = await propose(mover(1));
  await owner.policyDeploy(mover(2));
  await assert.rejects(resolve(approval), { code: 'approval_failed' });
  assert.deepEqual([await status(), await play()], ['failed', 2]);
});

test('an approval fails when the game throws in its probe', async (context) => {
  class Blind extends Arena {
    observe() {
      throw new Error('broken');
    }
  }
  const { propose, resolve, status } = start(context, Blind);
  await assert.rejects(resolve(await propose(mover(1))), { code: 'approval_failed' });
  assert.equal(await status(), 'failed');
});

test('an approval that a change of controller cuts short fails and wakes the agent', async (context) => {
  const { match, agent, propose, resolve, status } = start(context);
  const approval = await propose(mover(1));
  const [waiting, resolving] = [agent.wait({ seconds: 60 }), resolve(approval)];
  match.setController(...RED, 'bot');
  await assert.rejects(resolving, { code: 'approval_failed' });
  await match.step();
  assert.deepEqual(
    [(await waiting).wake, (await waiting).tick, await status()],
    ['approval', 0, 'failed'],
  );
});
