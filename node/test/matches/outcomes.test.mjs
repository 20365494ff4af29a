import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Arena, arenaDefinition, arenaHost, TEAMS } from '../../../tests/support/arena.mjs';

const ALLIED = { alliances: { west: ['red', 'blue'], east: ['green'] } };
const PERSISTENT = { persistent: { checkpointTicks: 2, checkpoints: 2 } };
const INVALID = { code: 'invalid' };
const move = (x) => [{ kind: 'move', x }];
const standings = (match) =>
  match.teams.map((team) => `${match.outcome(team)} ${match.rank(team)}`);
const fail = () => {
  throw new Error('broken');
};

/** A host whose games have these members in place of their own. */
function hostWith(context, members, options) {
  class Game extends Arena {}
  Object.assign(Game.prototype, members);
  return arenaHost(context, arenaDefinition(Game), options);
}

test('teams are a subset in manifest order, and the game is told its sides', (context) => {
  const [definition, setups] = [arenaDefinition(), []];
  definition.create = (setup) => (setups.push(setup), new Arena(setup));
  const { create } = arenaHost(context, definition, { teams: ['blue', 'red'] });
  const match = create({ teams: ['green', 'red'], alliances: { red: ['green', 'red'] } });
  assert.deepEqual(
    [match.teams, match.alliances, create().teams],
    [['red', 'green'], { red: ['red', 'green'] }, ['red', 'blue']],
  );
  assert.deepEqual(setups, [
    { seed: 7, teams: ['red', 'green'], alliances: { red: ['red', 'green'] } },
    { seed: 7, teams: ['red', 'blue'] },
  ]);
  for (const read of ['outcome', 'rank', 'view', 'report', 'forfeit', 'viewMessages'])
    assert.throws(() => match[read]('blue'), INVALID);
});

test('sides that are no subset or no partition are refused', (context) => {
  const { create } = arenaHost(context);
  for (const teams of [[], ['pink'], ['red', 'red']])
    assert.throws(() => create({ teams }), INVALID);
  for (const alliances of [
    {},
    { a: ['red', 'blue'] },
    { a: TEAMS, b: ['red'] },
    { a: TEAMS, b: [] },
    { '': TEAMS },
    { ['a'.repeat(257)]: TEAMS },
    { red: ['blue', 'green'], b: ['red'] },
  ])
    assert.throws(() => create({ alliances }), INVALID);
  assert.throws(() => create({ teams: ['red'], alliances: { a: ['red', 'blue'] } }), INVALID);
  for (const id of ['a'.repeat(256), '__proto__'])
    assert.deepEqual(create({ alliances: { [id]: TEAMS } }).alliances, { [id]: TEAMS });
});

test('the first final outcome sticks, and ranks wait for the end', async (context) => {
  const script = [{}, { red: 'draw' }, { red: 'win', blue: 'loss' }, { green: 'win' }];
  const match = hostWith(context, {
    outcome(team) {
      return script[this.tick][team] ?? 'running';
    },
  }).create();
  const ends = [];
  match.onEnd((...ending) => ends.push(ending));
  await match.step(2);
  assert.deepEqual(
    [standings(match), match.over],
    [['draw null', 'loss null', 'running null'], false],
  );
  await match.step(5);
  await match.step();
  assert.deepEqual(
    [match.tick, match.over, ends],
    [
      3,
      true,
      [
        [
          { red: 'draw', blue: 'loss', green: 'win' },
          { red: 2, blue: 3, green: 1 },
        ],
      ],
    ],
  );
});

test('a team that is out has a frozen observation, ended waits and only reads', async (context) => {
  const { host, create } = arenaHost(context);
  const match = create({ controllers: { red: { captain: 'agent' } } });
  const [owner, agent] = [
    match.seat('red', 'captain'),
    host.agentSession(match.mintSeatToken('red', 'captain')).control,
  ];
  const waiting = agent.wait({ seconds: 60 });
  await owner.act(move(9));
  await match.step(6);
  assert.deepEqual(await waiting, { phase: 'match', tick: 1, outcome: 'loss', events: [] });
  const observation = { tick: 1, team: 'red', x: 9, events: [], signals: { inbox: [], sent: [] } };
  assert.deepEqual(
    [await owner.observe(), await agent.observe(3, 'all'), await agent.policyStatus()],
    [{ observation }, { observation }, null],
  );
  assert.deepEqual(await owner.act(move(1)), [{ ok: false, code: 'game_over' }]);
  const artifact = { runtime: 'js', code: 'const think = () => [];' };
  for (const call of [
    () => agent.act(move(1)),
    () => agent.say('hi'),
    () => owner.policyDeploy(artifact),
    () => owner.practice({ opponent: 'easy', ticks: 1, artifact }),
  ]) {
    await assert.rejects(call, { code: 'forbidden' });
  }
  assert.deepEqual(
    match.replay().entries.filter(([tick, team]) => tick > 0 && team === 'red'),
    [],
  );
});

test('the ranks of the game count if they keep the rules', async (context) => {
  const byOutcome = [2, 1, 2];
  for (const [given, ranks, sides] of [
    [
      [3, 1, 2],
      [3, 1, 2],
    ],
    [
      [1, 1, 3],
      [1, 1, 3],
    ],
    [[1, 1, 2], byOutcome],
    [[0, 1, 2], byOutcome],
    [[1.5, 2, 3], byOutcome],
    [[NaN, 1, 2], byOutcome],
    [[2, 2, 1], [2, 2, 1], ALLIED],
    [[1, 1, 3], [1, 1, 2], ALLIED],
    [[2, 3, 1], [1, 1, 2], ALLIED],
  ]) {
    const match = hostWith(context, {
      outcome: (team) => (team === 'blue' ? 'win' : 'loss'),
      rank: (team) => given[TEAMS.indexOf(team)],
    }).create(sides);
    await match.step();
    assert.deepEqual(TEAMS.map(match.rank), ranks, String(given));
  }
});

test('a rank hook that throws does not keep a decided match from ending', async (context) => {
  const match = hostWith(context, { outcome: () => 'draw', rank: fail }).create();
  await Promise.allSettled([match.step()]);
  assert.deepEqual([match.over, standings(match)], [true, ['draw 1', 'draw 1', 'draw 1']]);
});

test('match.tick follows the game when outcome throws', async (context) => {
  const match = hostWith(context, { outcome: fail }).create();
  await assert.rejects(match.step(), /broken/);
  assert.deepEqual([match.tick, match.replay().ticks], [1, 1]);
});

test('end takes a draw, outcomes or placements', (context) => {
  const told = [];
  const { create } = hostWith(context, { end: (...ending) => told.push(ending) });
  for (const [result, expected, sides] of [
    ['draw', ['draw 1', 'draw 1', 'draw 1']],
    [{ red: 'loss', blue: 'win', green: 'draw' }, ['loss 3', 'win 1', 'draw 2']],
    [{ red: 2, blue: 1, green: 2 }, ['loss 2', 'win 1', 'loss 2']],
    [{ red: 1, blue: 1, green: 2 }, ['draw 1', 'draw 1', 'loss 3']],
    [{ west: 1, green: 2 }, ['win 1', 'win 1', 'loss 2'], ALLIED],
    [{ red: 'loss', blue: 'loss', east: 'win' }, ['loss 2', 'loss 2', 'win 1'], ALLIED],
  ]) {
    const [match, heard] = [create(sides), []];
    match.onEnd((...ending) => heard.push(ending));
    match.end(result);
    match.end('draw');
    match.end({});
    const ending = [match.outcome, match.rank].map((read) =>
      Object.fromEntries(TEAMS.map((team) => [team, read(team)])),
    );
    assert.deepEqual(
      [match.over, standings(match), heard, told.splice(0)],
      [true, expected, [ending], [ending]],
    );
  }
});

test('end must cover every team, and agree between allies and with kept outcomes', (context) => {
  const { create } = arenaHost(context);
  const match = create(ALLIED);
  match.forfeit('green');
  for (const result of [
    'win',
    null,
    {},
    { west: 'win' },
    { red: 'win', east: 'loss' },
    { west: 'win', east: 2 },
    { west: 1, east: 'loss' },
    { west: 'running', east: 'loss' },
    { west: 0, east: 1 },
    { west: 1.5, east: 2 },
    { west: 'win', east: 'loss', pink: 'loss' },
    { red: 'win', blue: 'draw', east: 'loss' },
    { red: 1, blue: 2, east: 3 },
    { west: 'loss', east: 'win' },
    { west: 1, east: 1 },
  ])
    assert.throws(() => match.end(result), INVALID, JSON.stringify(result));
  assert.deepEqual(standings(match), ['running null', 'running null', 'loss null']);
  match.end('draw');
  assert.deepEqual(standings(match), ['draw 1', 'draw 1', 'loss 2']);
});

test('an end hook that throws changes nothing', async (context) => {
  const match = hostWith(context, { end: fail }).create();
  assert.throws(() => match.end('draw'), /broken/);
  await match.step();
  assert.deepEqual(
    [match.over, match.tick, standings(match)],
    [false, 1, Array(3).fill('running null')],
  );
});

test('forfeit is logged once and takes effect at once', async (context) => {
  const match = arenaHost(context).create();
  await match.step();
  for (const team of ['blue', 'blue', 'red', 'green']) match.forfeit(team);
  assert.deepEqual([match.over, standings(match)], [true, ['loss 2', 'loss 2', 'win 1']]);
  assert.deepEqual(
    match.replay().entries.filter((entry) => entry[3] === 'forfeit'),
    [
      [1, 'blue', 'captain', 'forfeit'],
      [1, 'red', 'captain', 'forfeit'],
    ],
  );
});

test('the game decides what a forfeit means, and needs the hook', (context) => {
  const conceded = [];
  const match = hostWith(context, { forfeit: (team) => conceded.push(team) }).create();
  match.forfeit('red');
  match.forfeit('red');
  assert.deepEqual([conceded, match.outcome('red')], [['red'], 'running']);
  assert.throws(() => hostWith(context, { forfeit: undefined }).create().forfeit('red'), INVALID);
});

test('a persistent match needs clone and has no outcome', async (context) => {
  const { create } = hostWith(context, { outcome: () => 'win' });
  const match = create(PERSISTENT);
  await match.step(3);
  assert.deepEqual(
    [match.persistent, match.over, match.tick, standings(match)],
    [true, false, 3, Array(3).fill('running null')],
  );
  assert.throws(() => match.end('draw'), INVALID);
  assert.throws(() => match.forfeit('red'), INVALID);
  assert.throws(() => hostWith(context, { clone: undefined }).create(PERSISTENT), INVALID);
  for (const [checkpointTicks, checkpoints] of [
    [0, 2],
    [1.5, 2],
    [1, 1],
    [1, 101],
  ])
    assert.throws(() => create({ persistent: { checkpointTicks, checkpoints } }), INVALID);
  assert.equal(create({ persistent: { checkpointTicks: 1, checkpoints: 100 } }).persistent, true);
});

test('a tick calls the game, and then the listeners, in the stated order', async (context) => {
  const [calls, heard] = [[], []];
  class Game extends Arena {
    observe(seat) {
      return { tick: this.tick, team: seat.team, x: 0, events: [] };
    }
  }
  for (const name of ['apply', 'step', 'clone', 'observe', 'view', 'outcome', 'observerView']) {
    const original = Game.prototype[name];
    Game.prototype[name] = function (...args) {
      calls.push(name);
      return original.apply(this, args);
    };
  }
  const definition = {
    ...arenaDefinition(Game),
    metrics: () => ({
      collect: () => calls.push('collect'),
      finish: () => ({ match: {}, sides: {} }),
    }),
  };
  const { create } = arenaHost(context, definition);
  for (const [options, expected] of [
    [
      { persistent: { checkpointTicks: 6, checkpoints: 2 } },
      ['apply', 'step', 'collect', 'clone', 'observe', 'view'],
    ],
    [
      { observerPolicy: { allowOmniscient: true, public: false, minDelayMs: 0 } },
      ['apply', 'step', 'collect', 'observe', 'view', 'outcome', 'view', 'observerView'],
    ],
  ]) {
    const match = create({
      teams: ['red'],
      controllers: { red: { captain: 'agent' } },
      ...options,
    });
    const seat = match.seat('red', 'captain');
    await match.step(5);
    await seat.sequence({ steps: [{ in: 0, intents: move(1) }] });
    match.stream('red', 'captain', 3, () => heard.push('stream'));
    match.onView('red', () => heard.push('view'));
    match.onTick(() => heard.push('tick'));
    const waiting = seat.wait({ seconds: 0.1 }).then(() => heard.push('wait'));
    calls.length = heard.length = 0;
    await Promise.all([match.step(), waiting]);
    assert.deepEqual(
      [calls.filter((name) => name !== 'events'), heard],
      [expected, ['stream', 'view', 'tick', 'wait']],
    );
  }
});

test('the last tick pushes, ends, and then tells onTick', async (context) => {
  const [match, heard] = [
    hostWith(context, {
      outcome() {
        return this.tick < 3 ? 'running' : 'draw';
      },
    }).create(),
    [],
  ];
  await match.step(2);
  match.stream('red', 'captain', 3, () => heard.push('stream'));
  match.onView('red', () => heard.push('view'));
  match.onEnd(() => heard.push('end'));
  match.onTick((tick) => heard.push([tick, match.over]));
  await match.step();
  assert.deepEqual(heard, ['stream', 'view', 'end', [3, true]]);
});

test('waits are resolved after onTick, so they bring what it sent', async (context) => {
  const { host, create } = arenaHost(context);
  const match = create({ controllers: { red: { captain: 'agent' } } });
  const waiting = host
    .agentSession(match.mintSeatToken('red', 'captain'))
    .control.wait({ seconds: 0.1 });
  match.onTick(() => match.tell('red', 'all', 'go'));
  await match.step();
  assert.deepEqual((await waiting).messages, [{ from: 'owner', tick: 1, text: 'go' }]);
});

test('a forfeit whose hook throws is not logged, and can be tried again', (context) => {
  const hooks = [fail, () => {}];
  const match = hostWith(context, { forfeit: () => hooks.shift()() }).create();
  const logged = () => match.replay().entries.filter((entry) => entry[3] === 'forfeit').length;
  assert.throws(() => match.forfeit('red'), /broken/);
  assert.equal(logged(), 0);
  match.forfeit('red');
  assert.equal(logged(), 1);
});

test('a long step lets the event loop turn', async (context) => {
  const match = arenaHost(context).create();
  setImmediate(() => match.end('draw'));
  await match.step(100_000);
  assert.equal(match.over, true);
});
