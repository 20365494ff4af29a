// A host with fuel, and saving all the policies of a match.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createPlayerThreeHost, replayMatch } from 'playerthree/host';
import { Arena, arenaDefinition } from '../../../tests/support/arena.mjs';
import { drill, js } from '../support/drill.mjs';

const counter = (step) =>
  js(
    `let n = 0; const think = () => [{ kind: 'move', x: ((n += ${step}) + Math.floor(Math.random() * 3)) % 8 }];`,
  );
const controllers = { red: { captain: 'agent' }, blue: { captain: 'agent' } };

/** A match whose game can be set to any tick. */
async function rewindable(context, policies, hostOptions = { fuel: 1e6 }) {
  let game;
  const { create, applied } = drill(
    context,
    {
      outcome: () => 'running',
      setSeatInfo() {
        game ??= this;
      },
    },
    hostOptions,
  );
  const match = create({ seed: 3, controllers });
  for (const [team, policy] of Object.entries(policies))
    assert.equal((await match.seat(team, 'captain').policyDeploy(policy)).ok, true);
  async function play(ticks) {
    applied.length = 0;
    await match.step(ticks);
    return applied.map(({ team, x }) => `${team} ${x}`);
  }
  return {
    match,
    play,
    setTick: (tick) => (game.tick = tick),
    status: (team) => match.seat(team, 'captain').policyStatus(),
  };
}

test('a rollback plays the same again, and the replay forgets what was undone', async (context) => {
  const { match, play, setTick } = await rewindable(context, { red: counter(1), blue: counter(3) });
  await play(4);
  const snapshot = match.snapshotPolicies();
  const [first, replay] = [await play(5), match.replay()];
  assert.equal(first.length, 6);
  setTick(4);
  match.restorePolicies(snapshot);
  assert.equal(match.tick, 4);
  assert.deepEqual([await play(5), match.replay()], [first, replay]);

  const loaded = await rewindable(context, { red: counter(1), blue: counter(3) });
  loaded.setTick(4);
  loaded.match.restorePolicies(snapshot);
  assert.deepEqual(await loaded.play(5), first, 'in a new match, as from a saved game');
  assert.throws(() => loaded.match.replay(), { code: 'invalid', reason: /no replay/ });
});

test('the replay never silently misses what happened', async (context) => {
  const { match, play, setTick } = await rewindable(context, { red: counter(1) });
  const early = match.snapshotPolicies();
  await play(4);
  const [late, replay] = [match.snapshotPolicies(), match.replay()];
  await match.seat('red', 'captain').act([{ kind: 'hold' }]);
  match.restorePolicies(late);
  assert.deepEqual(match.replay(), replay, 'back within one tick');
  match.restorePolicies(early);
  assert.deepEqual([match.tick, match.replay()], [4, replay], 'the policies alone');
  setTick(2);
  assert.throws(() => match.restorePolicies(early), {
    code: 'invalid',
    reason: /game is at tick 2, and the snapshot at 0/,
  });
  setTick(0);
  match.restorePolicies(early);
  await play(6);
  setTick(4);
  match.restorePolicies(late);
  assert.throws(
    () => match.replay(),
    { code: 'invalid', reason: /no replay/ },
    'a future that was undone',
  );
});

test('signals go back too, and nobody asks for events since a later tick', async (context) => {
  const definition = arenaDefinition();
  const { create } = definition;
  let game;
  definition.create = (setup) => (game = create(setup));
  const host = createPlayerThreeHost({ definition });
  context.after(() => host.dispose());
  const match = host.createMatch({
    seed: 7,
    realtime: false,
    controllers: { red: { captain: 'agent', medic: 'agent' } },
  });
  const signal = () =>
    match.seat('red', 'captain').act([{ kind: 'signal', signal: { kind: 'heal', to: 'medic' } }]);
  const inbox = async () => (await match.seat('red', 'medic').observe()).observation.signals.inbox;
  await signal();
  await match.step(2);
  const [snapshot, saved, before] = [match.snapshotPolicies(), game.clone(), await inbox()];
  assert.equal(before.length, 1);
  await match
    .seat('red', 'medic')
    .act([{ kind: 'signal_update', id: before[0].id, update: 'done' }]);
  await match.step(6);
  Object.assign(game, saved, {
    observe(seat, sinceTick) {
      assert.ok(sinceTick <= this.tick);
      return Arena.prototype.observe.call(this, seat, sinceTick);
    },
  });
  const traces = [];
  host.onTrace((trace) => traces.push(trace));
  match.restorePolicies(snapshot);
  assert.deepEqual(await inbox(), before);
  await match
    .seat('red', 'medic')
    .act([{ kind: 'signal_update', id: before[0].id, update: 'ack' }]);
  await match.step(4);
  assert.deepEqual(
    traces.filter(({ kind }) => kind === 'callback_failed'),
    [],
  );
  assert.equal(replayMatch(arenaDefinition(), match.replay()).adapter.hash, game.hash);
});

test('a rollback undoes deaths and the bot that took over, and keeps a death that came before', async (context) => {
  const fragile = js('const think = ({ tick }) => { while (tick >= 2); return []; };');
  const { match, play, setTick, status } = await rewindable(context, { red: fragile });
  for (const [tick, laterTimeouts] of [
    [2, 4],
    [3, 3],
  ]) {
    await play(tick - match.tick);
    const snapshot = match.snapshotPolicies();
    for (let round = 0; round < 2; round++) {
      const { timeouts } = await status('red');
      await play(12);
      const after = await status('red');
      assert.deepEqual([after.timeouts - timeouts, after.replacedByBot], [laterTimeouts, true]);
      assert.match(after.lastError.message, /^over the budget of 1000000 fuel/);
      setTick(tick);
      match.restorePolicies(snapshot);
    }
  }
});

test('all policies are restored, or none', async (context) => {
  const { match, play } = await rewindable(context, { red: counter(1), blue: counter(3) });
  const from = async (policies, hostOptions) =>
    (await rewindable(context, policies, hostOptions)).match.snapshotPolicies();
  await play(2);
  const before = match.snapshotPolicies();
  for (const [snapshot, reason] of [
    [await from({ red: counter(1), blue: counter(2) }), /blue\/captain is of another artifact/],
    [
      await from({ red: counter(1) }),
      /\[red\/captain\], and the match for \[red\/captain, blue\/captain\]/,
    ],
    [await from({ red: counter(1), blue: counter(3) }, {}), /without fuel/],
    [before.subarray(1), /not a snapshot of a match's policies/],
    [before.subarray(0, 1000), /damaged/],
    [null, /Uint8Array/],
  ]) {
    assert.throws(() => match.restorePolicies(snapshot), { code: 'invalid', reason });
  }
  assert.ok(before.equals(match.snapshotPolicies()));
});

test('with fuel, the stats and the briefing speak of it', async (context) => {
  const { match, play, status } = await rewindable(context, { red: counter(1) });
  await play(1);
  assert.ok((await status('red')).maxFuel > 1000);
  assert.match((await match.seat('red', 'captain').briefing('modes')).text, /1000000 fuel/);
  assert.throws(() => drill(context, {}, { fuel: 0 }), { code: 'invalid', reason: /fuel/ });
});
