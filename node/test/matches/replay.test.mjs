import assert from 'node:assert/strict';
import { test } from 'node:test';
import { checkDeterminism, replayMatch } from 'playerthree/host';
import { Arena, arenaDefinition, arenaHost, ROLES, TEAMS } from '../../../tests/support/arena.mjs';

const MANDATE = { autonomy: 'autonomous', directive: { stance: 'calm' }, whenAbsent: 'policy' };
const HEAL = { kind: 'signal', signal: { kind: 'heal', to: 'medic' } };
const REFUSED = { name: 'Error', code: 'invalid', message: /^playerthree\/replay: / };
const move = (x) => ({ kind: 'move', x });
const noBots = () => ({ ...arenaDefinition(), createBot: assert.fail, metrics: assert.fail });

/** A match with every kind of entry, and the game's hash at each tick. */
async function played(context) {
  const { host, create } = arenaHost(context);
  const match = create({
    teams: ['red', 'blue'],
    alliances: { a: ['red'], b: ['blue'] },
    options: { size: 3 },
    controllers: { red: { captain: 'agent', scout: 'policy' } },
  });
  const hashes = [];
  const step = () => (hashes.push(match.debugView().hash), match.step());
  await match.seat('red', 'scout').policyDeploy({
    runtime: 'js',
    code: "const think = ({ tick }) => (tick === 0 ? [{ kind: 'hold' }] : []);",
  });
  await step();
  await match.seat('red', 'captain').act([move(8), move(10), HEAL]);
  match.setMandate('red', 'captain', { ...MANDATE, whenAbsent: 'pause' });
  await assert.rejects(match.step(), { code: 'paused' });
  const whilePaused = match.replay();
  await host.agentSession(match.mintSeatToken('red', 'captain')).control.act([move(2)]);
  await step();
  await step();
  match.forfeit('blue');
  return { match, whilePaused, hashes: [...hashes, match.debugView().hash] };
}

test('a replay has the stated format', async (context) => {
  const { match } = await played(context);
  const controllers = { red: ['agent', 'policy', 'bot'], blue: ['bot', 'bot', 'bot'] };
  const { checks, ...replay } = match.replay();
  assert.deepEqual([checks.version, checks.refused, checks.ended], [1, 'AAI=', false]);
  assert.deepEqual(replay, {
    format: 'playerthree.replay',
    version: 2,
    game: 'arena',
    gameVersion: '1',
    seed: 7,
    options: { size: 3 },
    ticks: 3,
    teams: ['red', 'blue'],
    alliances: { a: ['red'], b: ['blue'] },
    outcomes: { red: 'win', blue: 'loss' },
    ranks: { red: 1, blue: 2 },
    entries: [
      ...match.teams.flatMap((team) =>
        ROLES.map((role, index) => [0, team, role, 'seat', controllers[team][index], MANDATE]),
      ),
      [0, 'red', 'captain', 'intent', move(1), 'fallback'],
      [0, 'blue', 'captain', 'intent', move(1), 'bot'],
      [0, 'red', 'scout', 'intent', { kind: 'hold' }, 'policy'],
      [1, 'red', 'captain', 'intent', move(8), 'owner', ['captain']],
      [1, 'red', 'captain', 'signal', HEAL],
      [1, 'red', 'captain', 'seat', 'agent', { ...MANDATE, whenAbsent: 'pause' }],
      [1, 'red', 'captain', 'pause', 'agent_absent'],
      [1, 'red', 'captain', 'intent', move(2), 'agent'],
      [1, 'red', 'captain', 'resume', 'present'],
      [2, 'blue', 'captain', 'intent', move(3), 'bot'],
      [3, 'blue', 'captain', 'forfeit'],
    ],
  });
  assert.deepEqual(Object.keys(arenaHost(context).create().replay()), [
    'format',
    'version',
    'game',
    'gameVersion',
    'seed',
    'ticks',
    'teams',
    'entries',
    'outcomes',
    'checks',
  ]);
});

test('playback reproduces the match with no bot or policy', async (context) => {
  const { match, whilePaused, hashes } = await played(context);
  const { adapter, outcomes, paused, signals } = replayMatch(noBots(), match.replay());
  assert.deepEqual(
    [adapter.tick, adapter.hash, outcomes, paused, signals.team('red')],
    [3, hashes[3], { red: 'win', blue: 'loss' }, [], match.view('red').signals],
  );
  assert.deepEqual(replayMatch(noBots(), whilePaused).paused, [{ team: 'red', role: 'captain' }]);
  const early = replayMatch(noBots(), match.replay(), 1);
  assert.deepEqual(
    [early.adapter.tick, early.adapter.xs, early.outcomes],
    [1, [2, 1, 0], { red: 'running', blue: 'running' }],
  );
});

test('seek goes both ways, and gives what a fresh playback gives', async (context) => {
  const replay = (await played(context)).match.replay();
  const summary = ({ adapter, outcomes, signals }) => [
    adapter.tick,
    adapter.hash,
    outcomes,
    signals.team('red'),
  ];
  const playback = replayMatch(noBots(), replay, 1);
  assert.equal(playback.seek(2).adapter, playback.adapter);
  for (const tick of [3, 0, 2, 2, 1, undefined])
    assert.deepEqual(summary(playback.seek(tick)), summary(replayMatch(noBots(), replay, tick)));
  assert.throws(() => playback.seek(4), REFUSED);
  for (const tick of [-1, 1.5, NaN]) assert.throws(() => playback.seek(tick), { code: 'invalid' });
});

test('end is not applied again', (context) => {
  const match = arenaHost(context).create({ teams: ['red', 'blue'] });
  match.end('draw');
  assert.deepEqual(
    [match.replay().outcomes, replayMatch(noBots(), match.replay()).outcomes],
    [
      { red: 'draw', blue: 'draw' },
      { red: 'running', blue: 'running' },
    ],
  );
});

test('a wrong header, a bad entry or a bad order is refused', async (context) => {
  const replay = (await played(context)).match.replay();
  const red = (...rest) => ({ entries: [[0, 'red', 'captain', ...rest]] });
  for (const change of [
    { format: 'other' },
    { version: 1 },
    { game: 'other' },
    { gameVersion: '2' },
    { seed: -1 },
    { ticks: 2 },
    { ticks: '3' },
    { teams: [] },
    { options: { size: 0 } },
    { alliances: { a: ['red'] } },
    { entries: null },
    { entries: [null] },
    { entries: [[]] },
    { entries: replay.entries.toReversed() },
    { entries: [[0.5, 'red', 'captain', 'forfeit']] },
    { entries: [[0, 'green', 'captain', 'forfeit']] },
    { entries: [[0, 'red', 'cook', 'forfeit']] },
    { entries: [[0, 'red', 'scout', 'intent', move(1), 'bot']] },
    red('chat'),
    red('forfeit', 1),
    red('intent', move(10), 'bot'),
    red('intent', move(1)),
    red('intent', move(1), 'ghost'),
    red('intent', move(1), 'owner'),
    red('intent', move(1), 'bot', ['captain']),
    red('intent', move(1), 'owner', ['cook']),
    red('intent', HEAL, 'bot'),
    red('signal', move(1)),
    red('signal', { kind: 'signal_update', id: 'sg_1', update: 'ack' }),
    red('seat', 'ghost', MANDATE),
    red('seat', 'bot', {}),
    red('pause'),
  ])
    assert.throws(
      () => replayMatch(noBots(), { ...replay, ...change }),
      REFUSED,
      JSON.stringify(change),
    );
  for (const other of [null, [], 'replay'])
    assert.throws(() => replayMatch(noBots(), other), REFUSED);
});

test('a pause or resume with an unknown reason is refused', async (context) => {
  const replay = (await played(context)).match.replay();
  for (const kind of ['pause', 'resume'])
    assert.throws(
      () => replayMatch(noBots(), { ...replay, entries: [[0, 'red', 'captain', kind, 'lunch']] }),
      REFUSED,
    );
});

test('a persistent match keeps a window, which plays from a checkpoint', async (context) => {
  const match = arenaHost(context).create({
    teams: ['red'],
    persistent: { checkpointTicks: 4, checkpoints: 2 },
  });
  const stale = match.checkpoint();
  await match.step(3);
  await match.seat('red', 'captain').act([HEAL]);
  await match.step(6);
  const replay = match.replay();
  assert.deepEqual(
    [replay.window, replay.entries.map(([tick]) => tick)],
    [{ from: 4, dropped: 6 }, [4, 6, 8]],
  );
  assert.deepEqual(
    [undefined, 7, 8, 99].map((tick) => match.checkpoint(tick).tick),
    [8, 4, 8, 8],
  );
  assert.throws(() => match.checkpoint(3), { code: 'invalid' });
  const position = match.checkpoint(4);
  for (const from of [position, position, match.checkpoint()]) {
    const { adapter, signals } = replayMatch(noBots(), replay, undefined, from);
    assert.deepEqual(
      [adapter.hash, signals.team('red').length, signals.team('red')],
      [match.debugView().hash, 1, match.view('red').signals],
    );
  }
  assert.equal(replayMatch(noBots(), replay, 9, position).seek(5).adapter.tick, 5);
  for (const [tick, from] of [
    [9, undefined],
    [9, stale],
    [3, position],
  ])
    assert.throws(() => replayMatch(noBots(), replay, tick, from), REFUSED);
  assert.throws(() => arenaHost(context).create().checkpoint(), { code: 'invalid' });
});

test('a checkpoint of another match is refused', async (context) => {
  const [one, other] = [1, 2].map((seed) =>
    arenaHost(context).create({ seed, persistent: { checkpointTicks: 2, checkpoints: 2 } }),
  );
  await Promise.all([one.step(5), other.step(5)]);
  assert.throws(() => replayMatch(noBots(), one.replay(), undefined, other.checkpoint()), REFUSED);
});

test('a clone that fails is traced, and the window stays', async (context) => {
  const { create, traces } = arenaHost(
    context,
    arenaDefinition(
      class extends Arena {
        clone() {
          if (this.tick === 2) throw new Error('broken');
          return super.clone();
        }
      },
    ),
  );
  const match = create({ persistent: { checkpointTicks: 1, checkpoints: 2 } });
  await match.step(3);
  assert.deepEqual(
    [
      match.replay().window.from,
      match.checkpoint(2).tick,
      traces.map(({ kind, channel }) => [kind, channel]),
    ],
    [1, 1, [['callback_failed', 'checkpoint']]],
  );
});

/** A definition whose second game is `Second`. */
function uneven(Second) {
  let made = 0;
  return {
    ...arenaDefinition(),
    create: (setup) => new (made++ % 2 === 0 ? Arena : Second)(setup),
  };
}

test('a deterministic game passes the check', async (context) => {
  const replay = (await played(context)).match.replay();
  for (const subject of [undefined, { ticks: 0 }, { seed: 3, teams: ['red'], ticks: 20 }, replay])
    assert.equal(checkDeterminism(arenaDefinition(), subject), null);
  assert.throws(() => checkDeterminism(arenaDefinition(), { ticks: -1 }), { code: 'invalid' });
  assert.throws(() => checkDeterminism(arenaDefinition(), { ...replay, game: 'other' }), REFUSED);
});

test('a persistent match passes the check', () => {
  assert.equal(
    checkDeterminism(arenaDefinition(), {
      persistent: { checkpointTicks: 1, checkpoints: 2 },
      ticks: 20,
    }),
    null,
  );
});

test('the check names the first tick and path that differ', async (context) => {
  const match = arenaHost(context).create();
  await match.step(6);
  for (const [hook, wrong, path] of [
    ['debugView', () => ({ hash: -1 }), ['debugView', 'hash']],
    [
      'observe',
      (right, { team, role }) =>
        team === 'blue' && role === 'medic'
          ? { ...right, events: [{ tick: 1, kind: 'hit', team }] }
          : right,
      ['blue', 'observations', 'medic', 'events', 0],
    ],
    [
      'view',
      (right, team) => (team === 'green' && right.map ? { ...right, map: 2 } : right),
      ['green', 'view', 'map'],
    ],
    ['outcome', (right, team) => (team === 'blue' ? 'loss' : right), ['blue', 'outcome']],
  ]) {
    class Second extends Arena {
      [hook](...args) {
        const right = super[hook](...args);
        return this.tick >= 5 ? wrong(right, ...args) : right;
      }
    }
    for (const subject of [{ ticks: 5 }, match.replay()])
      assert.deepEqual(checkDeterminism(uneven(Second), subject), { tick: 5, path });
    assert.equal(checkDeterminism(uneven(Second), { ticks: 4 }), null);
  }
});

test('the check finds state that games or bots share', () => {
  let shared = 0;
  class Leaky extends Arena {
    step() {
      super.step();
      if (this.tick === 3) this.mix(shared++);
    }
  }
  assert.deepEqual(checkDeterminism(arenaDefinition(Leaky)), {
    tick: 3,
    path: ['debugView', 'hash'],
  });
  const createBot = ({ team, role }) => ({
    think: ({ tick }) =>
      team === TEAMS[0] && role === 'captain' && tick === 2 ? [move(shared++)] : [],
  });
  assert.deepEqual(checkDeterminism({ ...arenaDefinition(), createBot }), {
    tick: 3,
    path: ['intents', 0, 4, 'x'],
  });
});
