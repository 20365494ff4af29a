import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { brotliDecompressSync } from 'node:zlib';
import { replayMatch } from 'playerthree/host';
import { Arena, arenaDefinition, TEAMS } from '../../../tests/support/arena.mjs';
import { inRepo } from '../../../tests/support/programs.mjs';
import {
  arenaFrom,
  begin,
  counter,
  finish,
  hostAt,
  RED,
} from '../../../tests/support/saved-arena.mjs';
import { tempDir, withPool } from '../../../tests/support/servers.mjs';
import { NORTH, REMEMBERS, Tricks, tricksHost } from '../../../tests/support/tricks.mjs';

const STILL = { realtime: false };

function disposed(context, host) {
  context.after(() => host.dispose());
  return host;
}

async function saved(context) {
  const { host, match, game } = await begin();
  return {
    host: disposed(context, host),
    match,
    game,
    save: match.save(),
    state: structuredClone({ ...game }),
  };
}

test('a match that is resumed in another process plays on as the uninterrupted one, with its whole replay', async (context) => {
  const { match, save, state } = await saved(context);
  const program = [inRepo('tests/support/saved-arena.mjs'), JSON.stringify(state)];
  const [resumed, replay] = JSON.parse(execFileSync(process.execPath, program, { input: save }));
  assert.deepEqual(resumed, await finish(match));
  assert.deepEqual(replay, match.replay());
  assert.equal(replayMatch(arenaDefinition(), replay).adapter.hash, resumed.hash);
  assert.equal(resumed.signals.length, 1);
  assert.deepEqual(
    replay.entries.filter((entry) => entry[5] === 'agent').map(([tick]) => tick),
    [7, 11],
  );
});

test('the committed sample resumes', async (context) => {
  const read = (name) => readFileSync(inRepo(`tests/cases/saves/1/${name}`));
  const { state, expected } = JSON.parse(read('arena.json'));
  const host = disposed(context, hostAt(5));
  const match = await host.resumeMatch(
    brotliDecompressSync(read('arena.br')),
    arenaFrom(state),
    STILL,
  );
  assert.deepEqual(await finish(match), expected);
});

test('a save resumes after a patch of the game that changes its version and limits', async (context) => {
  const { match, save, state } = await saved(context);
  const definition = arenaDefinition();
  definition.manifest.version = 'patched';
  definition.manifest.control.policy.memoryBytes *= 2;
  const resumed = await disposed(context, hostAt(0, definition)).resumeMatch(
    save,
    arenaFrom(state),
    STILL,
  );
  assert.equal((await finish(resumed)).hash, (await finish(match)).hash);
});

test('a save resumes after a patch that adds a team and a field, and its replay plays', async (context) => {
  const { match, save, state } = await saved(context);
  class Patched extends Arena {
    observe(...args) {
      return { ...super.observe(...args), wind: 1 };
    }
  }
  const definition = arenaDefinition(Patched);
  definition.manifest.teams = { t: 'enum', values: ['amber', ...TEAMS] };
  definition.manifest.observation.fields.wind = { t: 'int', min: 0, max: 9 };
  const game = Object.assign(new Patched({ seed: 0 }), state);
  const resumed = await disposed(context, hostAt(0, definition)).resumeMatch(save, game, STILL);
  const { hash, signals } = await finish(resumed);
  const whole = await finish(match);
  assert.deepEqual([hash, signals], [whole.hash, whole.signals]);
  assert.equal(replayMatch(definition, resumed.replay()).adapter.hash, hash);
});

test('a save resumes in a game that has gained levels of bots', async (context) => {
  const { match, game } = tricksHost(context).create();
  await match.step(3);
  const patched = tricksHost(context, {
    members: { opponents: { t: 'enum', values: ['easy', 'hard'] } },
  });
  const resumed = await patched.host.resumeMatch(
    match.save(),
    new Tricks({ seed: 0, state: structuredClone(game.state) }),
    STILL,
  );
  for (const each of [match, resumed]) await each.step(Infinity);
  assert.deepEqual(resumed.replay().entries, match.replay().entries);
});

test("the first token after a resume keeps the agent's sequence, and the second drops it", async (context) => {
  const { host, save, state } = await saved(context);
  const steps = [];
  for (const tokens of [1, 2]) {
    const resumed = await host.resumeMatch(save, arenaFrom(state), STILL);
    for (let count = 0; count < tokens; count++) resumed.mintSeatToken('red', 'scout');
    await resumed.step(10);
    steps.push(resumed.replay().entries.filter((entry) => entry[5] === 'agent').length);
  }
  assert.deepEqual(steps, [2, 0]);
});

test('a policy that is saved while it restarts draws the same numbers afterwards', async (context) => {
  const host = disposed(context, hostAt(0));
  const controllers = { red: { captain: 'policy' } };
  // A deadline puts the match on the clock, so that a restart begins at once.
  const match = host.createMatch({ controllers, roundDeadlineMs: 60_000, ...STILL });
  const code =
    'function think({ tick }) { while (tick > 0 && tick < 3); log(Math.random()); return []; }';
  await match.seat(...RED).policyDeploy({ runtime: 'js', code });
  while (match.status(...RED).policy.timeouts === 0) await match.step(1);
  const resumed = await host.resumeMatch(
    match.save(),
    arenaFrom({ tick: match.tick, teams: TEAMS }),
    STILL,
  );
  const draws = [];
  for (const each of [match, resumed]) {
    each.setRoundDeadline(null);
    await each.step(10);
    draws.push(each.status(...RED).policy.logs);
  }
  assert.ok(draws[0].length > 2);
  assert.deepEqual(draws[1], draws[0]);
});

test('a save carries the JS engine once, and a rollback snapshot not at all', async (context) => {
  const { match, save } = await saved(context);
  const before = match.snapshotPolicies().length;
  await match.seat('blue', 'scout').policyDeploy(counter(2));
  const growth = match.snapshotPolicies().length - before;
  assert.ok(Math.abs(match.save().length - save.length - growth) < 5000);
  assert.ok(save.length > before + 300_000);
});

test('a damaged or foreign save is refused, and changes nothing', async (context) => {
  const { host, match, save, state } = await saved(context);
  const flipped = Uint8Array.from(save);
  flipped[save.length >> 1] ^= 1;
  const foreign = tricksHost(context).create().match.save();
  for (const [bytes, game, reason] of [
    [flipped, state, /damaged/],
    [save.subarray(0, 1000), state, /damaged/],
    [new Uint8Array(), state, /not a snapshot of a whole match/],
    [match.snapshotPolicies(), state, /not a snapshot of a whole match/],
    ['text', state, /Uint8Array/],
    [foreign, state, /of the game tricks, and this is arena/],
    [save, { ...state, tick: 6 }, /the game is at tick 6, and the save at 5/],
  ]) {
    const adapter = arenaFrom(game);
    await assert.rejects(host.resumeMatch(bytes, adapter), { code: 'invalid', reason });
    assert.deepEqual([{ ...adapter }, host.matches()], [game, [match]]);
  }
  await assert.rejects(host.resumeMatch(save), { code: 'invalid' });
  const renamed = arenaDefinition();
  renamed.manifest.opponents.values = ['other'];
  await assert.rejects(disposed(context, hostAt(0, renamed)).resumeMatch(save, arenaFrom(state)), {
    reason: /does not fit this game: the manifest has no opponent fair/,
  });
});

test('a match that is over or halted cannot be saved', async (context) => {
  const { match } = await saved(context);
  match.end('draw');
  assert.throws(() => match.save(), { code: 'invalid' });
  await match.halt();
  assert.throws(() => match.save(), { code: 'forbidden' });
});

test('a turn-based match resumes at any move, with the memory of its policy and its bot', async (context) => {
  const { host, create } = tricksHost(context);
  const whole = create({ north: 'policy' });
  let { match, game } = create({ north: 'policy' });
  for (const each of [whole.match, match]) await each.seat(...NORTH).policyDeploy(REMEMBERS);
  await whole.match.step(Infinity);
  while (!match.over) {
    const save = match.save();
    match.dispose();
    game = new Tricks({ seed: 0, state: structuredClone(game.state) });
    match = await host.resumeMatch(save, game, STILL);
    await match.step(1);
  }
  assert.deepEqual([game.state, match.replay()], [whole.game.state, whole.match.replay()]);
});

test('a move clock and a hold stand still while a match is saved', async (context) => {
  const { host, create, pass, stopClock } = tricksHost(context, {
    control: { turns: { secondsPerMove: 60 } },
  });
  stopClock();
  const [thinking, held] = [create({ north: 'agent' }), create({ north: 'agent' })];
  held.match.holdStart();
  await thinking.match.step(1);
  pass(20_000);
  const saves = [thinking, held].map(({ match, game }) => [
    match.save(),
    new Tricks({ seed: 0, state: game.state }),
  ]);
  pass(86_400_000);
  const [first, second] = await Promise.all(
    saves.map(([save, game]) => host.resumeMatch(save, game, STILL)),
  );
  assert.equal((await first.seat(...NORTH).wait({ seconds: 0 })).secondsLeft, 40);
  await assert.rejects(second.step(1), { code: 'paused' });
});

test('a commander takes its seat again, a pool policy stays private, and the result counts', async (context) => {
  const [definition, dataDir] = [arenaDefinition(), tempDir()];
  withPool(definition.manifest);
  const first = hostAt(0, definition, { dataDir });
  await first.ready;
  const identity = {
    name: 'Ada',
    kind: 'policy',
    roles: ['captain'],
    isolation: { independentSessions: false },
  };
  await first.commanders.ensure('ann-the-owner');
  const { id } = await first.commanders.create('ann-the-owner', identity);
  await first.commanders.deploy('ann-the-owner', id, 'captain', counter(1));
  const assignments = [
    { team: 'red', role: 'captain', owner: 'ann-the-owner', kind: 'policy', commander: { id } },
  ];
  const match = first.createMatch({ seed: 1, teams: ['red', 'blue'], assignments, ...STILL });
  const { policyId } = await match.seat(...RED).publish();
  match.setController('blue', 'captain', 'policy', { poolPolicy: policyId });
  await match.step(4);
  const [save, game] = [match.save(), () => arenaFrom({ tick: 4, teams: ['red', 'blue'] })];
  await first.dispose();

  await assert.rejects(disposed(context, hostAt(0, definition)).resumeMatch(save, game()), {
    reason: /commander/,
  });
  const second = disposed(context, hostAt(0, definition, { dataDir }));
  const resumed = await second.resumeMatch(save, game(), STILL);
  await resumed.step(4);
  const [own, drafted] = ['red', 'blue'].map((team) => resumed.status(team, 'captain').policy);
  assert.deepEqual([own.logs.length > 0, drafted.logs, drafted.calls], [true, [], own.calls]);
  resumed.forfeit('blue');
  assert.deepEqual(resumed.uncounted, []);
  await second.dispose();
  const third = disposed(context, hostAt(0, definition, { dataDir }));
  await third.ready;
  assert.equal(third.commanders.roster('ann-the-owner')[0].record.wins, 1);
});

test('a persistent match resumes with a new window', async (context) => {
  const host = disposed(context, hostAt(0));
  const match = host.createMatch({ persistent: { checkpointTicks: 5, checkpoints: 2 }, ...STILL });
  await match.step(7);
  const resumed = await host.resumeMatch(
    match.save(),
    arenaFrom({ tick: 7, teams: match.teams }),
    STILL,
  );
  await resumed.step(2);
  const { adapter } = replayMatch(
    arenaDefinition(),
    resumed.replay(),
    undefined,
    resumed.checkpoint(),
  );
  assert.deepEqual([resumed.replay().window.from, adapter.hash], [7, resumed.debugView().hash]);
});
