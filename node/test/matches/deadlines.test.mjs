import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { replayMatch } from 'playerthree/host';
import { Arena, arenaDefinition, arenaHost } from '../../../tests/support/arena.mjs';
import { steadySpin } from '../../../tests/support/limits.mjs';

const RED = ['red', 'captain'];
/** Each call takes many milliseconds, and moves to its own number. */
const SLOW = {
  runtime: 'js',
  code: `let calls = 0;
    function think() {
      ${steadySpin(2e6)}
      return [{ kind: 'move', x: ++calls % 7 }];
    }`,
};

async function start(context) {
  let game;
  const definition = { ...arenaDefinition(), create: (setup) => (game = new Arena(setup)) };
  Object.assign(definition.manifest.control.policy, {
    msPerCall: 1000,
    hz: definition.manifest.tickRate,
  });
  const arena = arenaHost(context, definition);
  const match = arena.create({ controllers: { red: { captain: 'policy' } }, roundDeadlineMs: 0 });
  await match.seat(...RED).policyDeploy(SLOW);
  return { ...arena, definition, match, game };
}

const movesIn = (match) =>
  match
    .replay()
    .entries.filter((entry) => entry[5] === 'policy')
    .map(([tick, , , , { x }]) => [tick, x]);

test('a late policy misses its round unpunished, its intents arrive later, and the replay is exact', async (context) => {
  const { match, game, definition, traces } = await start(context);
  await match.step(1);
  assert.deepEqual(
    [match.tick, movesIn(match), match.status(...RED).policy.missedRounds],
    [1, [], 1],
  );
  match.setRoundDeadline(null);
  await match.step(2);
  assert.deepEqual(movesIn(match), [
    [1, 1],
    [2, 2],
  ]);
  const { calls, timeouts, errors } = match.status(...RED).policy;
  assert.deepEqual([calls, timeouts, errors, traces], [2, 0, 0, []]);
  assert.equal(replayMatch(definition, match.replay()).adapter.hash, game.hash);
});

test('every call of a policy that is always late counts, once and in order', async (context) => {
  const { match } = await start(context);
  while (movesIn(match).length < 4) {
    await match.step(1);
    await sleep(2);
  }
  assert.deepEqual(
    movesIn(match).map(([, x]) => x),
    [1, 2, 3, 4],
  );
});

test('a save has the intents of a late call, and a rollback drops them', async (context) => {
  const { host, match, game } = await start(context);
  const [snapshot, before] = [match.snapshotPolicies(), game.clone()];
  await match.step(1);
  const resumed = await host.resumeMatch(match.save(), game.clone(), { realtime: false });
  await resumed.step(1);
  assert.deepEqual(movesIn(resumed), [[1, 1]]);

  Object.assign(game, before);
  match.restorePolicies(snapshot);
  match.setRoundDeadline(null);
  await match.step(2);
  assert.deepEqual(movesIn(match), [
    [0, 1],
    [1, 2],
  ]);
});

test('the late intents of a policy that has lost its seat are refused', async (context) => {
  const { match } = await start(context);
  await match.step(1);
  match.setRoundDeadline(null);
  match.setController(...RED, 'none');
  await match.step(1);
  match.setController(...RED, 'policy');
  await match.step(1);
  assert.deepEqual(movesIn(match), [[2, 2]]);
});

test('a deadline out of range is refused', (context) => {
  for (const roundDeadlineMs of [-1, 60_001, '4'])
    assert.throws(() => arenaHost(context).create({ roundDeadlineMs }), { code: 'invalid' });
});

test("control.intents limits clients, and the game's own human only if the game asks", async (context) => {
  const { host, create } = arenaHost(context);
  const accepted = async (control) =>
    (await control.act(Array.from({ length: 60 }, () => ({ kind: 'hold' })))).filter(
      (ack) => ack.ok,
    ).length;
  const match = create();
  assert.equal(await accepted(match.seat(...RED)), 60);
  assert.equal(await accepted(host.seatControl(match.mintHumanToken(...RED))), 4);
  assert.equal(await accepted(create({ throttleLocalHumans: true }).seat(...RED)), 4);
});
