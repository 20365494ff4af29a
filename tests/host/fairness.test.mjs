// What a seat's player may know, who plays when a policy fails, and which results count.

import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { PLAYERS } from '../support/players.mjs';
import { BINDINGS, eventually, mover, tempDir } from '../support/servers.mjs';

const [ANN, BOB] = ['owner-Ann', 'owner-bob'];
const [RED, BLUE] = ['red', 'blue'].map((team) => ({ team, role: 'captain' }));
const NO_RESULTS = { wins: 0, losses: 0, draws: 0 };

const js = (code) => ({ runtime: 'js', code });
/** It passes a probe at tick 0, and dies in every later call. */
const DOOMED = js(
  'function think({ tick }) { if (tick > 0) new ArrayBuffer(1 << 21); return []; }',
);
const DICE = js('function think() { log(Math.random()); return []; }');

async function entrant(server, owner, artifact, kind = 'policy') {
  const commander = await server.enlist(owner, { kind });
  if (artifact)
    assert.equal((await commander.ask('deploy', { role: 'captain', artifact })).ok, true);
  return commander;
}

const sourcesOf = async (match, team) =>
  new Set(
    (await match.command('replay')).entries
      .filter((entry) => entry[1] === team && entry[2] === 'captain' && entry[3] === 'intent')
      .map((entry) => entry[5]),
  );

/** The entrants' records and the history's reasons, once the match is disposed. */
async function results(server, match, entrants) {
  await match.dispose();
  await server.run('flush');
  const { uncounted = [] } = await server.run('history.get', { id: match.id });
  const records = [];
  for (const commander of entrants) records.push((await commander.status()).record);
  return { records, reasons: uncounted.map(({ team, reason }) => `${team} ${reason}`) };
}

const SUITE = {
  async 'each seat and each occupant has dice of its own, which the seed fixes'(server) {
    const [ann, bob, cat] = [
      await entrant(server, ANN, DICE),
      await entrant(server, BOB, DICE),
      await entrant(server, 'owner-cat', DICE),
    ];
    async function firstRolls(seed) {
      const match = await server.createMatch({
        seed,
        assignments: [ann.seat('red'), bob.seat('blue')],
      });
      const roll = async (seat) => (await match.command('status', seat)).policy?.logs?.[0];
      await match.step();
      const rolls = [await roll(RED), await roll(BLUE)];
      await match.command('assign', cat.seat('red'));
      rolls.push(await eventually(async () => (await match.step(), roll(RED))));
      await match.dispose();
      return rolls;
    }
    const rolls = await firstRolls(7);
    assert.deepEqual(await firstRolls(7), rolls);
    assert.equal(new Set([...rolls, ...(await firstRolls(8))]).size, 6);
  },

  async 'a default seed has 53 bits'(server) {
    let bits = 0n;
    for (let count = 0; count < 50; count++)
      bits |= BigInt((await (await server.createMatch({ seed: undefined })).command('info')).seed);
    assert.equal(bits, 2n ** 53n - 1n);
  },

  async 'a spent policy idles, and its loss counts'(server) {
    const entrants = [await entrant(server, ANN, DOOMED), await entrant(server, BOB, mover(1))];
    const match = await server.createMatch({
      realtime: false,
      assignments: [entrants[0].seat('red'), entrants[1].seat('blue')],
    });
    await match.step(14);
    const { spent, replacedByBot, calls } = (await match.command('status', RED)).policy;
    assert.deepEqual(
      [spent, replacedByBot, calls, await sourcesOf(match, 'red')],
      [true, undefined, 5, new Set()],
    );
    await match.command('end', { result: { red: 'loss', blue: 'win' } });
    assert.deepEqual(await results(server, match, entrants), {
      records: [
        { ...NO_RESULTS, losses: 1 },
        { ...NO_RESULTS, wins: 1 },
      ],
      reasons: [],
    });
  },

  async 'a match that the bot plays for a spent policy counts for nobody'(server) {
    const [ann, bob] = [await entrant(server, ANN, DOOMED), await entrant(server, BOB, mover(1))];
    const { policyId } = await bob.ask('publish', { role: 'captain' });
    const drafted = {
      team: 'green',
      role: 'captain',
      owner: 'someone',
      kind: 'policy',
      policy: { policyId },
    };
    const teams = ['red', 'blue', 'green'];
    const match = await server.createMatch({
      teams,
      realtime: false,
      whenPolicyFails: 'bot',
      assignments: [ann.seat('red'), bob.seat('blue'), drafted],
    });
    await match.step(14);
    assert.deepEqual(
      [(await match.command('status', RED)).policy.replacedByBot, await sourcesOf(match, 'red')],
      [true, new Set(['fallback'])],
    );
    await match.command('end', { result: { red: 'loss', blue: 'win', green: 'loss' } });
    assert.deepEqual((await match.command('info')).uncounted, [
      { ...RED, tick: 10, reason: 'bot_after_failure' },
    ]);
    assert.deepEqual(await results(server, match, [ann, bob]), {
      records: [NO_RESULTS, NO_RESULTS],
      reasons: ['red bot_after_failure'],
    });
    assert.equal((await server.run('pool.list'))[0].losses, 0);
  },

  async 'a spent policy can forfeit for its team'(server) {
    const entrants = [await entrant(server, ANN, DOOMED), await entrant(server, BOB, mover(1))];
    const settings = {
      realtime: false,
      whenPolicyFails: 'forfeit',
      assignments: [entrants[0].seat('red'), entrants[1].seat('blue')],
    };
    await assert.rejects(
      server.createMatch({ ...settings, persistent: { checkpointTicks: 5, checkpoints: 2 } }),
      { code: 'invalid' },
    );
    const match = await server.createMatch(settings);
    await match.step(14);
    assert.deepEqual((await match.command('replay')).entries.at(-1), [
      9,
      'red',
      'captain',
      'forfeit',
    ]);
    assert.deepEqual(await results(server, match, entrants), {
      records: [
        { ...NO_RESULTS, losses: 1 },
        { ...NO_RESULTS, wins: 1 },
      ],
      reasons: [],
    });
  },

  async 'an agent whose policy is spent gains no win from the bot, and dodges no loss'(server) {
    const entrants = [
      await entrant(server, ANN, DOOMED, 'agent'),
      await entrant(server, BOB, mover(1)),
    ];
    async function play(result) {
      const match = await server.createMatch({
        realtime: false,
        assignments: [entrants[0].seat('red'), entrants[1].seat('blue')],
      });
      await match.step(12);
      assert.deepEqual(await sourcesOf(match, 'red'), new Set(['fallback']));
      await match.command('end', { result });
      return results(server, match, entrants);
    }
    assert.deepEqual(await play({ red: 'win', blue: 'loss' }), {
      records: [NO_RESULTS, NO_RESULTS],
      reasons: ['red bot_after_failure'],
    });
    assert.deepEqual(await play({ red: 'loss', blue: 'win' }), {
      records: [
        { ...NO_RESULTS, losses: 1 },
        { ...NO_RESULTS, wins: 1 },
      ],
      reasons: [],
    });
  },

  async 'an owner cannot void a loss by switching to a policy that has failed'(server) {
    const entrants = [
      await entrant(server, ANN, DOOMED, 'agent'),
      await entrant(server, BOB, mover(1)),
    ];
    const match = await server.createMatch({
      realtime: false,
      whenPolicyFails: 'bot',
      assignments: [entrants[0].seat('red'), entrants[1].seat('blue')],
    });
    await match.step(2);
    await match.command('setController', { ...RED, controller: 'policy' });
    await match.step(12);
    await match.command('forfeit', { team: 'red' });
    assert.deepEqual(await results(server, match, entrants), {
      records: [
        { ...NO_RESULTS, losses: 1 },
        { ...NO_RESULTS, wins: 1 },
      ],
      reasons: [],
    });
  },

  async "a pool policy wins nothing for a commander, and is not blamed for a commander's loss"(
    server,
  ) {
    const [ann, bob] = [
      await entrant(server, ANN, undefined, 'agent'),
      await entrant(server, BOB, mover(1)),
    ];
    await bob.ask('publish', { role: 'captain' });
    async function play(ticksBefore, loser) {
      const match = await server.createMatch({ assignments: [ann.seat('red')] });
      await match.step(ticksBefore);
      await match.command('setController', { ...RED, controller: 'policy' });
      await eventually(
        async () => (await server.poll(), (await match.command('status', RED)).policyVersion === 0),
      );
      await match.step(4);
      await match.command('forfeit', { team: loser });
      return (await results(server, match, [ann])).records[0];
    }
    assert.deepEqual(
      [await play(0, 'blue'), await play(20, 'red')],
      [NO_RESULTS, { ...NO_RESULTS, losses: 1 }],
    );
    const [{ wins, losses }] = await server.run('pool.list');
    assert.deepEqual([wins, losses], [1, 0]);
  },

  async 'neither a restart nor a deploy repeats the same random numbers'(server) {
    const artifact = js(
      'function think({ tick }) { if (tick === 2) new ArrayBuffer(1 << 21); log(Math.random()); return []; }',
    );
    const ann = await entrant(server, ANN, artifact);
    const match = await server.createMatch({ realtime: false, assignments: [ann.seat('red')] });
    const rolls = async () => (await match.command('status', RED)).policy.logs;
    await match.step(6);
    const before = await rolls();
    await ann.ask('deploy', { role: 'captain', artifact });
    await match.step();
    assert.equal(new Set([...before, ...(await rolls())]).size, 3);
  },

  async 'a commander that leaves the match to the bot gets no win'(server) {
    const entrants = [
      await entrant(server, ANN, undefined, 'agent'),
      await entrant(server, BOB, mover(1)),
    ];
    const match = await server.createMatch({
      assignments: [entrants[0].seat('red'), entrants[1].seat('blue')],
    });
    await match.step(4);
    await match.command('forfeit', { team: 'blue' });
    assert.deepEqual(await results(server, match, entrants), {
      records: [NO_RESULTS, { ...NO_RESULTS, losses: 1 }],
      reasons: ['red mostly_bot'],
    });
  },

  async 'a match that a stale policy decides counts for nobody, also after a ready check'(server) {
    const dataDir = tempDir();
    await server.close();
    await server.open({ dataDir });
    const ann = await entrant(server, ANN, mover(1));
    await server.close();
    await server.open({ dataDir, edit: (manifest) => (manifest.intents.move.params.x.max = 8) });
    const bob = await entrant(server, BOB, mover(1));
    const match = await server.createMatch({
      assignments: [ann.seat('red'), bob.seat('blue')],
      readySeconds: 60,
    });
    await match.command('start');
    await match.step(4);
    assert.deepEqual(
      [(await match.command('status', RED)).controller, await sourcesOf(match, 'red')],
      ['policy', new Set()],
    );
    await match.command('forfeit', { team: 'red' });
    assert.deepEqual(await results(server, match, [ann, bob]), {
      records: [NO_RESULTS, NO_RESULTS],
      reasons: ['red stale_policy'],
    });
  },

  async 'a fault of the game voids a loss only if it took most rounds, and never a win'(server) {
    await server.close();
    // Red's observation no longer fits once it has moved to 5.
    await server.open({ edit: (manifest) => (manifest.observation.fields.x.max = 4) });
    const entrants = [await entrant(server, ANN, mover(5)), await entrant(server, BOB, mover(1))];
    async function play(loser, ticks) {
      const match = await server.createMatch({
        assignments: [entrants[0].seat('red'), entrants[1].seat('blue')],
      });
      await match.step(ticks);
      await match.command('forfeit', { team: loser });
      return results(server, match, entrants);
    }
    assert.deepEqual(await play('red', 6), {
      records: [NO_RESULTS, NO_RESULTS],
      reasons: ['red host_fault'],
    });
    assert.deepEqual(await play('blue', 6), {
      records: [
        { ...NO_RESULTS, wins: 1 },
        { ...NO_RESULTS, losses: 1 },
      ],
      reasons: [],
    });
    assert.deepEqual(await play('red', 4), {
      records: Array.from(entrants, () => ({ wins: 1, losses: 1, draws: 0 })),
      reasons: [],
    });
  },

  async 'an owner watches only their own team while it or an ally plays, even after leaving'(
    server,
  ) {
    const teams = ['red', 'blue', 'green'];
    const match = await server.createMatch({
      teams,
      alliances: { warm: ['red', 'green'], cold: ['blue'] },
      assignments: [
        { ...RED, owner: ANN, kind: 'human' },
        { ...BLUE, owner: BOB, kind: 'human' },
      ],
      observerPolicy: { allowOmniscient: true, public: false, minDelayMs: 0 },
    });
    const watch = (owner, team) =>
      match.command('mintObserverToken', {
        grant: team
          ? { kind: 'team', team, delayMs: 0 }
          : { kind: 'omniscient', teams, delayMs: 0 },
        owner,
      });
    await match.command('forfeit', { team: 'red' });
    await match.command('assign', { ...BLUE, owner: 'owner-cat', kind: 'human' });
    for (const [owner, team] of [[ANN], [ANN, 'blue'], [BOB], [BOB, 'green']])
      await assert.rejects(watch(owner, team), { code: 'forbidden' });
    for (const [owner, team] of [[ANN, 'red'], [BOB, 'blue'], ['a stranger']])
      assert.equal((await watch(owner, team)).length, 32);
    await match.command('forfeit', { team: 'green' });
    assert.equal((await watch(ANN)).length, 32);
  },

  async 'a policy that answers once and then dies is restarted ten times'(server) {
    const ann = await entrant(
      server,
      ANN,
      js(
        'let calls = 0; function think() { if (++calls > 1) new ArrayBuffer(1 << 21); return []; }',
      ),
    );
    const match = await server.createMatch({ realtime: false, assignments: [ann.seat('red')] });
    await match.step(60);
    const { errors, successfulCalls, spent } = (await match.command('status', RED)).policy;
    assert.deepEqual([errors, successfulCalls, spent], [11, 11, true]);
  },

  async 'a deploy that overlaps the end of its match goes on in the lobby'(server) {
    const ann = await entrant(server, ANN, mover(1), 'agent');
    const match = await server.createMatch({ assignments: [ann.seat('red')] });
    await match.step();
    const deploying = ann.agent('policyDeploy', mover(2, 'for (let i = 0; i < 2e7; i++);'));
    await eventually(async () => (await match.command('status', RED)).agentActive);
    await match.command('forfeit', { team: 'blue' });
    assert.deepEqual(
      [(await deploying).version, (await ann.status()).policy.activeByRole],
      [2, { captain: 2 }],
    );
  },
};

for (const [binding, start] of Object.entries(BINDINGS)) {
  describe(binding, () => {
    for (const [name, body] of Object.entries(SUITE))
      test(name, { timeout: 60_000 }, async (context) => body(await start(context).open()));

    test(
      'a match on the clock plays on while a policy restarts',
      { timeout: 60_000 },
      async (context) => {
        // The load takes many ticks, and the first call after it dies.
        const edit = (manifest) => {
          manifest.tickRate = manifest.control.policy.hz = 200;
          manifest.control.policy.msPerCall = 1000;
        };
        const server = await start(context).open({ edit });
        const ann = await entrant(server, ANN, js(`for (let i = 0; i < 4e7; i++); ${DOOMED.code}`));
        // In C, nothing says that the match is on the clock but the way in which it is stepped.
        const match = await server.createMatch({
          assignments: [ann.seat('red')],
          ...(binding === 'Node' && { realtime: true }),
        });
        while (!((await match.command('status', RED)).policy?.errors >= 2)) {
          await setTimeout(5);
          if (binding === 'C') await match.step();
        }
        const [{ calls }, { tick }] = [
          (await match.command('status', RED)).policy,
          await match.command('info'),
        ];
        assert.ok(tick >= calls + 3, `${calls} calls in ${tick} ticks`);
      },
    );
  });
}

for (const [binding, play] of Object.entries(PLAYERS)) {
  describe(binding, () => {
    test('a principal is nobody without the credential of its token', async (context) => {
      const player = await play(context, {});
      const { result: agent } = await player.authenticate(
        (await player.command('mintSeatToken', RED)).result,
      );
      const message = { op: 'call', seq: 1, role: 'captain', method: 'observe' };
      assert.equal((await player.message(agent, message)).result.ok, true);
      const guesses = Array.from({ length: 9 }, (_, credential) => ({
        kind: 'team',
        team: 'red',
        credential,
      }));
      for (const principal of [
        { ...agent, credential: undefined },
        { kind: 'team', team: 'red' },
        ...guesses,
      ]) {
        assert.equal((await player.message(principal, message)).result.code, 'bad_token');
        assert.deepEqual(await player.call(principal, 'red', 'captain', 'observe'), {
          error: 'bad_token',
        });
      }
    });

    test('a replay is refused if a team forfeits twice, or acts when it is out', async (context) => {
      const player = await play(context, {});
      await player.command('forfeit', { team: 'red' });
      const { result: replay } = await player.command('replay');
      const isRefused = (entry) =>
        player.playBack({ ...replay, entries: [...replay.entries, entry] }, [0]).then(
          ({ error }) => error === 'invalid',
          (error) => error.message.startsWith('playerthree/replay'),
        );
      const hold = (team) => [0, team, 'captain', 'intent', { kind: 'hold' }, 'bot'];
      assert.deepEqual(
        [
          await isRefused([0, 'red', 'scout', 'forfeit']),
          await isRefused(hold('red')),
          await isRefused(hold('blue')),
        ],
        [true, true, false],
      );
    });

    test('a deploy to a seat that will not run it is warned of once', async (context) => {
      const player = await play(context, {});
      const warnings = () =>
        player.heard
          .filter(({ trace }) => trace?.kind === 'warning')
          .map(({ trace }) => trace.message);
      async function deployAndPlay(team, controller) {
        await player.call(undefined, team, 'captain', 'policyDeploy', mover(1));
        if (controller)
          await player.command('setController', { team, role: 'captain', controller });
        for (let tick = 0; tick < 4; tick++) await player.step();
      }
      await deployAndPlay('red', 'policy');
      assert.deepEqual(warnings(), []);
      for (const team of ['blue', 'green']) await deployAndPlay(team);
      assert.deepEqual(warnings(), [
        "the policy deployed to blue captain does not run, since the seat's controller is bot; make it policy or agent",
      ]);
    });
  });
}
