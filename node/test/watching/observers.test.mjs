import assert from 'node:assert/strict';
import { test } from 'node:test';
import { patch } from 'playerthree/delta';
import {
  Arena,
  arenaDefinition,
  arenaHost,
  START_MS,
  TEAMS,
} from '../../../tests/support/arena.mjs';

const POLICY = { allowOmniscient: true, public: false, minDelayMs: 1000 };
const ALL = { kind: 'omniscient', teams: TEAMS, delayMs: 1000 };
const [INVALID, FORBIDDEN] = [{ code: 'invalid' }, { code: 'forbidden' }];
const only = (team, delayMs = 1000) => ({ kind: 'team', team, delayMs });
const worldOf = (frames, world) =>
  frames.reduce((last, frame) => frame.world ?? patch(last, frame.delta), world);
const sequences = (frames) => frames.map(({ sequence }) => sequence);

function observed(context, policy = {}, options = {}, Game = Arena) {
  const arena = arenaHost(context, arenaDefinition(Game));
  return {
    ...arena,
    match: arena.create({ observerPolicy: { ...POLICY, ...policy }, ...options }),
  };
}

test('the policy is checked at creation', (context) => {
  for (const policy of [
    { public: true, minDelayMs: 179_999 },
    { minDelayMs: -1 },
    { public: undefined },
    { maxBytes: 0 },
    { maxAgeMs: 999 },
    { extra: 1 },
  ]) {
    assert.throws(() => observed(context, policy), INVALID);
  }
  assert.deepEqual(
    observed(context, { public: true, minDelayMs: 180_000 }).match.observerFrames(
      only('red', 180_000),
    ),
    [],
  );
  const definition = arenaDefinition();
  delete definition.manifest.observer;
  assert.throws(() => arenaHost(context, definition).create({ observerPolicy: POLICY }), INVALID);
});

test('a grant must fit the policy and the match', (context) => {
  const { match, create } = observed(
    context,
    { allowOmniscient: false },
    { teams: ['red', 'blue'] },
  );
  for (const [target, grant, error] of [
    [create(), only('red'), FORBIDDEN],
    [match, { ...ALL, teams: ['red', 'blue'] }, FORBIDDEN],
    ...[
      only('red', 999),
      only('red', NaN),
      only('green'),
      { kind: 'team', team: 'red' },
      { ...only('red'), kind: 'all' },
      null,
    ].map((bad) => [match, bad, INVALID]),
  ]) {
    assert.throws(() => target.observerFrames(grant), error);
    assert.throws(() => target.mintObserverToken(grant, { owner: 'ann' }), error);
  }
});

test('an omniscient grant may list its teams in any order', (context) => {
  const { match, pass } = observed(context);
  pass(1000);
  assert.deepEqual(sequences(match.observerFrames({ ...ALL, teams: TEAMS.toReversed() })), [1]);
});

test('frames are released after the delay of the grant', async (context) => {
  const { match, pass } = observed(context);
  pass(100);
  await match.step();
  pass(899);
  assert.deepEqual(match.observerFrames(ALL), []);
  pass(1);
  const first = {
    sequence: 1,
    tick: 0,
    recordedAt: START_MS,
    releaseAt: START_MS + 1000,
    perspective: 'all',
    world: { tick: 0, xs: [0, 0, 0] },
  };
  assert.deepEqual(
    [match.observerFrames(ALL), match.observerFrames(ALL, 1), match.observerFrames(ALL, 99)],
    [[first], [], []],
  );
  pass(100);
  const delta = { v: { tick: 1 }, o: { xs: { n: 3, x: [0, 1, 1, 1, 2, 1] } } };
  assert.deepEqual(match.observerFrames(ALL, 1), [
    {
      sequence: 2,
      tick: 1,
      recordedAt: START_MS + 100,
      releaseAt: START_MS + 1100,
      perspective: 'all',
      delta,
    },
  ]);
  assert.deepEqual(
    match.observerFrames(only('red', 1100)).map(({ releaseAt }) => releaseAt),
    [START_MS + 1100],
  );
});

test('a team grant shows the view of that team alone', async (context) => {
  const { match, pass } = observed(context);
  await match
    .seat('red', 'captain')
    .act([{ kind: 'signal', signal: { kind: 'heal', to: 'medic' } }]);
  await match.step(3);
  pass(1000);
  for (const team of TEAMS) {
    const frames = match.observerFrames(only(team));
    assert.deepEqual(
      [worldOf(frames), frames.map(({ perspective, tick }) => [perspective, tick])],
      [match.view(team), [0, 1, 2, 3].map((tick) => [team, tick])],
    );
    assert.equal(worldOf(frames).signals.length, Number(team === 'red'));
  }
});

test('the outcomes come in the last frame, after the same delay', async (context) => {
  const { host, match, pass } = observed(context);
  const token = match.mintObserverToken(ALL, { owner: 'ann' });
  await match.step();
  pass(1000);
  match.end('draw');
  const outcomes = () =>
    match.observerFrames(host.authenticate(token).principal.grant).map((frame) => frame.outcomes);
  assert.deepEqual(outcomes(), [undefined, undefined]);
  pass(1000);
  assert.deepEqual(outcomes(), [
    undefined,
    undefined,
    { red: 'draw', blue: 'draw', green: 'draw' },
  ]);
});

test('an owner still in play gets only its own team', (context) => {
  const { host, match } = observed(
    context,
    {},
    { assignments: [{ team: 'red', role: 'scout', owner: 'ann', kind: 'human' }] },
  );
  const mint = (grant, owner) => match.mintObserverToken(grant, { owner });
  for (const grant of [ALL, only('blue')]) assert.throws(() => mint(grant, 'ann'), FORBIDDEN);
  const tokens = [mint(only('red'), 'ann'), mint(ALL, 'bob'), mint(only('blue'), 'bob')];
  match.assign({ team: 'blue', role: 'scout', owner: 'bob', kind: 'human' });
  match.forfeit('red');
  assert.deepEqual(
    [...tokens, mint(ALL, 'ann')].map((token) => host.authenticate(token)?.principal.grant),
    [only('red'), undefined, only('blue'), ALL],
  );
  assert.equal(host.seatControl(tokens[0]), undefined);
});

test('old frames go, and a reader who missed them gets a whole world', async (context) => {
  const { match, pass } = observed(context, { maxAgeMs: 2500 });
  for (let tick = 0; tick < 6; tick++) {
    pass(1000);
    await match.step();
  }
  assert.deepEqual(
    [0, 2, 5].map((after) => sequences(match.observerFrames(ALL, after))),
    [[5, 6], [5, 6], [6]],
  );
  assert.deepEqual(worldOf(match.observerFrames(ALL, 2)), { tick: 5, xs: [5, 5, 5] });
});

test('maxBytes bounds the frames that are kept', async (context) => {
  const { match, pass } = observed(context, { maxBytes: 8000 });
  await match.step(200);
  pass(1000);
  const reels = [ALL, ...TEAMS.map((team) => only(team))].map((grant) =>
    match.observerFrames(grant),
  );
  assert.ok(JSON.stringify(reels).length <= 8000);
  assert.deepEqual(
    reels.map((frames) => worldOf(frames)),
    [{ tick: 200, xs: [3, 3, 3] }, ...TEAMS.map(match.view)],
  );
});

test('a bad observer view skips its frame', async (context) => {
  const { match, pass, traces } = observed(
    context,
    {},
    {},
    class extends Arena {
      observerView() {
        return { ...super.observerView(), ...(this.tick === 1 && { hash: this.hash }) };
      }
    },
  );
  await match.step(2);
  pass(1000);
  const frames = match.observerFrames(ALL);
  assert.deepEqual(
    [frames.map(({ tick }) => tick), worldOf(frames)],
    [[0, 2], { tick: 2, xs: [1, 1, 1] }],
  );
  assert.deepEqual(
    traces.map(({ kind, channel, code }) => [kind, channel, code]),
    [['guard_drop', 'observer', 'unknown_field']],
  );
});

test('frames are thinned when a delay of them would not fit', async (context) => {
  const { match, pass } = observed(context, { maxBytes: 16_000, minDelayMs: 10_000 });
  const [grant, seen] = [{ ...ALL, delayMs: 10_000 }, []];
  for (let tick = 0; tick < 400; tick++) {
    await match.step();
    pass(100);
    seen.push(...match.observerFrames(grant, seen.at(-1)?.sequence));
    if (seen.length > 0) assert.equal(worldOf(seen).tick, seen.at(-1).tick);
  }
  const gaps = seen.slice(1).map(({ tick }, index) => tick - seen[index].tick);
  assert.ok(seen.at(-1).tick > 280 && Math.max(...gaps) < 20, `${gaps}`);
});
