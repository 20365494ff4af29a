// Whole matches of the arena, through C and through Node.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { TEAMS } from '../support/arena.mjs';
import { playInC, playInNode } from '../support/players.mjs';
import { interleave, POLICY } from './interleave.mjs';

const AGENTS = Object.fromEntries(
  TEAMS.map((team) => [team, { captain: 'agent', scout: 'agent' }]),
);

/** Without what is measured on the real clock. */
const untimed = (value) =>
  JSON.parse(
    JSON.stringify(value, (key, member) =>
      /^(ms|meanMs|maxMs|meanCpuMs|maxCpuMs|wallMs)$/.test(key) ? undefined : member,
    ),
  );

const inOrder = (heard, events) => heard.filter(({ event }) => events.includes(event));

/** Runs `script` through both bindings, which must agree on its result, the events and the replay. */
async function inBoth(context, settings, script, options) {
  const runs = [];
  for (const play of [playInC, playInNode]) {
    const player = await play(context, { seed: 7, ...settings }, options);
    const result = await script(player);
    const [replay, { hash }] = [
      (await player.command('replay')).result,
      (await player.command('debugView')).result,
    ];
    assert.deepEqual(await player.playBack(replay, [replay.ticks], 'persistent' in settings), {
      result: [hash],
    });
    const [events, waits] = [
      inOrder(player.heard, ['said', 'end', 'trace']),
      inOrder(player.heard, ['waited']),
    ];
    runs.push(untimed({ result, events, waits, replay, hash }));
  }
  for (const part of Object.keys(runs[0])) {
    if (Array.isArray(runs[0][part]))
      runs[0][part].forEach((item, index) => assert.deepEqual(item, runs[1][part][index]));
  }
  assert.deepEqual(runs[0], runs[1]);
  return runs[0];
}

async function steps(player, count) {
  for (let left = count; left > 0; left--) assert.deepEqual(await player.step(), { result: null });
}

async function connect(player, seat) {
  const { result: principal } = await player.authenticate(
    (await player.command('mintSeatToken', seat)).result,
  );
  return (method, args) => player.call(principal, seat.team, seat.role, method, args);
}

test('a match from its lobby to its end', async (context) => {
  const [red, blue] = ['red', 'blue'].map((team) => ({ team, role: 'captain' }));
  const assignments = [
    { ...red, owner: 'one', kind: 'agent' },
    { ...blue, owner: 'two', kind: 'human' },
  ];
  const settings = {
    teams: ['red', 'blue'],
    assignments,
    readySeconds: 30,
    lobby: { map: 3 },
    options: { fog: true },
  };
  const { result, replay } = await inBoth(context, settings, async (player) => {
    const agent = await connect(player, red);
    const held = await player.step();
    await agent('policyDeploy', POLICY);
    await agent('ready');
    for (const name of ['humanJoined', 'setHumanReady'])
      await player.command(name, { ...blue, flag: true });
    await steps(player, 3);
    await player.command('setMandate', {
      ...red,
      mandate: { autonomy: 'autonomous', directive: { stance: 'calm' }, whenAbsent: 'pause' },
    });
    await player.pass(31_000);
    const paused = await player.step();
    await agent('act', { intents: [{ kind: 'move', x: 5 }] });
    await player.call(undefined, 'blue', 'captain', 'act', { intents: [{ kind: 'move', x: 9 }] });
    await steps(player, 1);
    return [
      held,
      paused,
      await player.command('rank', { team: 'red' }),
      await player.command('metrics'),
    ];
  });
  assert.deepEqual(result.slice(0, 3), [{ error: 'paused' }, { error: 'paused' }, { result: 1 }]);
  assert.deepEqual([result[3].result.match.ticks, result[3].result.sides], [4, { red: { x: 5 } }]);
  assert.deepEqual(replay.outcomes, { red: 'win', blue: 'loss' });
  assert.deepEqual(
    replay.entries.map(([, , , kind]) => kind).filter((kind) => /pause|resume/.test(kind)),
    ['pause', 'resume'],
  );
});

test('allies are ended together, and an observer sees it late', async (context) => {
  const alliances = { west: ['red', 'green'], east: ['blue'] };
  const grant = { kind: 'omniscient', teams: TEAMS, delayMs: 1000 };
  const settings = {
    alliances,
    observerPolicy: { allowOmniscient: true, public: false, minDelayMs: 1000 },
  };
  const { result, events } = await inBoth(context, settings, async (player) => {
    await steps(player, 3);
    await player.command('end', { result: { west: 1, east: 2 } });
    const early = await player.command('observerFrames', { grant });
    await player.pass(1000);
    return [early.result, (await player.command('observerFrames', { grant })).result];
  });
  assert.deepEqual(
    [result[0], result[1].at(-1).outcomes],
    [[], { red: 'win', blue: 'loss', green: 'win' }],
  );
  assert.deepEqual(events.at(-1).ranks, { red: 1, blue: 2, green: 1 });
});

test('a persistent match plays back from a checkpoint', async (context) => {
  const { replay } = await inBoth(
    context,
    { persistent: { checkpointTicks: 4, checkpoints: 2 } },
    (player) => steps(player, 14).then(() => null),
  );
  assert.equal(replay.window.from, 8);
});

test('a replay seeks both ways, and the game is found deterministic', async (context) => {
  await inBoth(context, {}, async (player) => {
    const hashes = [];
    for (let tick = 0; tick < 6; tick++) {
      // A tick's entries are made by the step that leaves it, so only ticks without a round compare.
      if (tick % 2 === 1) hashes[tick] = (await player.command('debugView')).result.hash;
      await player.step();
    }
    const { result: replay } = await player.command('replay');
    assert.deepEqual(await player.playBack(replay, [3, 5, 1]), {
      result: [hashes[3], hashes[5], hashes[1]],
    });
    assert.deepEqual(
      [await player.checkDeterminism(), await player.checkDeterminism(replay)],
      [{ result: null }, { result: null }],
    );
    return null;
  });
});

for (const independent of [false, true]) {
  test(`practice gives one result inside and outside a match${independent ? ', on a worker' : ''}`, async (context) => {
    const request = { opponent: 'hard', ticks: 200, seed: 3, artifact: POLICY };
    async function script(player) {
      const inside = await player.call(undefined, 'red', 'captain', 'practice', request);
      // Only a seat's run can be reviewed, and its name is random.
      assert.match(inside.result.run, /^p_/);
      delete inside.result.run;
      return [inside, await player.practiceLocal(request)];
    }
    const {
      result: [inside, outside],
    } = await inBoth(context, {}, script, { independent });
    assert.deepEqual(inside, outside);
    assert.deepEqual([inside.result.ticks, inside.result.policy.calls], [200, 100]);
  });
}

/** The teams whose marks are in `value`. */
function marksIn(value) {
  const marks = new Set(JSON.stringify(value).match(/\b(red|blue|green)\b/g));
  JSON.stringify(
    value,
    (_, member) => (member?.kind === 'scan' && marks.add(TEAMS[member.x]), member),
  );
  return [...marks];
}

test('in any interleaving, the replay gives the same game and no team learns of another', async (context) => {
  const delivered = [];
  for (let seed = 1; seed <= 6; seed++) {
    const { result: transcript, waits } = await inBoth(
      context,
      { seed, controllers: AGENTS },
      (player) => interleave(player, seed, 400),
    );
    for (const { reader, result = null } of [
      ...transcript.filter(({ reader }) => reader),
      ...waits.map((wait) => ({ ...wait, reader: wait.team })),
    ]) {
      assert.deepEqual(
        marksIn(result).filter((team) => team !== reader),
        [],
        `seed ${seed}: ${JSON.stringify(result)}`,
      );
      delivered.push(JSON.stringify(result));
    }
  }
  for (const kind of [
    /"observation":/,
    /"inbox":\[\{/,
    /"from":"owner"/,
    /"logs":\["/,
    /"kind":"hit"/,
    /"op":"view"/,
  ]) {
    assert.ok(
      delivered.filter((text) => kind.test(text)).length >= 3,
      `too few answers have ${kind}`,
    );
  }
});
