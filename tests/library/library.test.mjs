// One suite for the library, through each binding and on each store.

import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { after, describe, test } from 'node:test';
import { startPostgres } from '../support/postgres.mjs';
import { BINDINGS, eventually, mover, QUOTA, wasmMover } from '../support/servers.mjs';
import { allStores } from './storages.mjs';

const postgres = await startPostgres();
after(postgres.stop);

const [ANN, BOB] = ['owner-Ann', 'owner-bob'];
const [RED, BLUE] = ['red', 'blue'].map((team) => ({ team, role: 'captain' }));
const IDLE_BLUE = { controllers: { blue: { captain: 'none' } } };
const BROKEN = { runtime: 'js', code: 'function think( {' };
const HOLDER = { runtime: 'js', code: 'const think = () => [{ kind: "hold" }];' };

const code = (expected) => ({ code: expected });
const numbers = (status) => status.policy.versions.map(({ version }) => version);
const xOf = async (match, team = 'red') => (await match.step(2), match.command('report', { team }));

/** These run on every store. */
const SUITE = {
  async 'an owner keeps a roster of commanders'(server) {
    const { run } = server;
    assert.deepEqual(
      [await run('commanders.has', { owner: ANN }), await run('commanders.ensure', { owner: BOB })],
      [false, []],
    );
    const ada = await server.enlist(ANN, {
      name: '  Adá ',
      roles: ['scout', 'captain'],
      metadata: { model: 'm-1' },
    });
    assert.deepEqual(await ada.status(), {
      id: ada.id,
      name: 'Adá',
      kind: 'agent',
      roles: ['scout', 'captain'],
      isolation: { independentSessions: false },
      metadata: { model: 'm-1' },
      scopes: ['act', 'policy', 'practice', 'publish', 'say'],
      mandate: { autonomy: 'autonomous', directive: { stance: 'calm' }, whenAbsent: 'policy' },
      botLevel: 'fair',
      policy: { activeByRole: {}, versions: [] },
      record: { wins: 0, losses: 0, draws: 0 },
      lastPractice: null,
      approvals: [],
      connected: false,
      lastSeenAt: null,
      seated: null,
      reservations: [],
    });
    assert.match(ada.id, /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/);
    assert.deepEqual(await run('commanders.owners'), [ANN, BOB]);

    const identity = {
      name: 'Grace',
      kind: 'policy',
      roles: ['medic'],
      isolation: { independentSessions: true },
    };
    assert.equal((await ada.ask('rename', { identity })).metadata, undefined);
    const { scopes, mandate, botLevel } = await ada.ask('update', {
      patch: { scopes: ['say'], mandate: { whenAbsent: 'hold' } },
    });
    assert.deepEqual(
      [scopes, mandate, botLevel],
      [
        ['say'],
        { autonomy: 'autonomous', directive: { stance: 'calm' }, whenAbsent: 'hold' },
        'fair',
      ],
    );
    await ada.ask('delete');
    await run('commanders.remove', { owner: BOB });
    assert.deepEqual(
      [await run('commanders.roster', { owner: ANN }), await run('commanders.owners')],
      [[], [ANN]],
    );
    assert.equal(await run('authenticate', { token: ada.token }), null);
  },

  async 'versions count by commander, are active by role, and ten of each role are kept'(server) {
    const ada = await server.enlist(ANN, { roles: ['captain', 'scout'] });
    assert.equal(await ada.agent('policyStatus'), null);
    const { ok, version, probe } = await ada.agent('policyDeploy', HOLDER, 'scout');
    assert.deepEqual([ok, version, probe.version, probe.calls], [true, 1, 1, 1]);
    assert.equal((await ada.agent('policyDeploy', BROKEN)).error.code, 'compile');
    assert.equal((await ada.agent('policyDeploy', mover(1), 'scout')).error.code, 'bad_output');
    for (let count = 0; count < 11; count++) await ada.agent('policyDeploy', mover(count % 7));

    const status = await ada.status();
    assert.deepEqual(
      [numbers(status), status.policy.activeByRole],
      [[1, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12], { captain: 12, scout: 1 }],
    );
    const { createdAt, surfaceHash, ...first } = status.policy.versions[0];
    const artifactHash = createHash('sha256').update(HOLDER.code).digest('hex');
    assert.deepEqual(first, {
      version: 1,
      role: 'scout',
      runtime: 'js',
      artifactHash,
      bytes: HOLDER.code.length,
    });
    assert.ok(Math.abs(createdAt - Date.now()) < 600_000 && /^[\da-f]{64}$/.test(surfaceHash));

    for (const gone of [1, 2, 13])
      await assert.rejects(ada.agent('policyRollback', { version: gone }), code('invalid'));
    assert.equal((await ada.ask('rollback', { role: 'captain', version: 5 })).version, 5);
    assert.deepEqual(
      [(await ada.status()).policy.activeByRole, (await ada.agent('policyStatus')).version],
      [{ captain: 5, scout: 1 }, 5],
    );
    assert.equal(await xOf(await server.createMatch({ assignments: [ada.seat('red')] })), 3);
  },

  async 'a commander plays a match with its library, and comes back with the result'(server) {
    const ada = await server.enlist(ANN, { roles: ['captain', 'scout'] });
    await ada.agent('policyDeploy', wasmMover(4));
    const match = await server.createMatch({
      assignments: [ada.seat('red'), ada.seat('red', 'scout')],
    });
    assert.deepEqual((await ada.status()).seated, {
      match: match.id,
      team: 'red',
      roles: ['captain', 'scout'],
    });
    await match.step();
    assert.equal(
      await match.command('report', { team: 'red' }),
      4,
      'the first round waits for the saved policy',
    );

    assert.equal((await ada.agent('policyDeploy', BROKEN)).ok, false);
    assert.equal(
      (await ada.agent('policyDeploy', mover(5))).version,
      3,
      'the failure used up its number',
    );
    assert.deepEqual(
      [await xOf(match), (await ada.status()).policy.activeByRole],
      [5, { captain: 3 }],
    );
    for (const name of ['delete', 'rename']) {
      const identity = {
        name: 'A',
        kind: 'agent',
        roles: ['medic'],
        isolation: { independentSessions: false },
      };
      await assert.rejects(ada.ask(name, name === 'rename' ? { identity } : {}), code('busy'));
    }

    await match.command('forfeit', { team: 'blue' });
    assert.deepEqual(await ada.agent('wait', { seconds: 60 }), {
      phase: 'match',
      tick: 3,
      outcome: 'win',
      events: [],
    });
    const { at, ...receipt } = (await ada.agent('wait', { seconds: 0 })).previousMatch;
    assert.deepEqual(
      [receipt, typeof at],
      [{ match: match.id, ...RED, tick: 3, outcome: 'win', disposition: 'final' }, 'number'],
    );
    await server.run('flush');
    const { record, seated } = await ada.status();
    assert.deepEqual(
      [record, seated],
      [{ wins: 1, losses: 0, draws: 0 }, null],
      'two roles make one win',
    );
  },

  async 'the pool keeps its quota, drafts, and counts results'(server) {
    const { run } = server;
    const [ada, twin] = [await server.enlist(ANN), await server.enlist(ANN)];
    await assert.rejects(ada.agent('publish'), code('invalid'));
    for (const commander of [ada, twin]) await commander.agent('policyDeploy', mover(6));
    const { policyId } = await ada.agent('publish');
    assert.match(policyId, /^pol_\d{9}$/);

    const match = await server.createMatch({ controllers: { blue: { captain: 'policy' } } });
    assert.equal(await xOf(match, 'blue'), 6);
    const { poolPolicy, policyVersion } = await match.command('status', BLUE);
    assert.deepEqual([poolPolicy, policyVersion], [policyId, 0]);
    await match.command('forfeit', { team: 'red' });
    await run('flush');
    const [{ createdAt, surfaceHash, ...entry }] = await run('pool.list', { role: 'captain' });
    assert.deepEqual(entry, {
      id: policyId,
      game: 'arena',
      role: 'captain',
      runtime: 'js',
      wins: 1,
      losses: 0,
      draws: 0,
      drafts: 1,
    });
    assert.deepEqual(
      [typeof createdAt, surfaceHash],
      ['number', (await ada.status()).policy.versions[0].surfaceHash],
    );
    assert.deepEqual(
      [
        (await run('pool.draft', { role: 'captain' })).drafts,
        await run('pool.draft', { role: 'scout' }),
      ],
      [2, null],
    );

    await server.createMatch({ assignments: [twin.seat('red')] });
    for (const commander of [ada, twin])
      assert.deepEqual(
        await commander.agent('publish'),
        { policyId },
        'the same code is published once',
      );
    for (let count = 1; count < QUOTA; count++) {
      await twin.agent('policyDeploy', wasmMover(1, count));
      await twin.agent('publish');
    }
    assert.deepEqual(await ada.agent('publish'), { policyId }, 'that needs no room in the quota');
    for (const commander of [ada, twin]) {
      await commander.agent('policyDeploy', mover(2));
      await assert.rejects(commander.agent('publish'), code('forbidden'));
    }

    await run('pool.setDisabled', { id: policyId, disabled: true });
    assert.equal((await run('pool.list')).length, QUOTA - 1);
    assert.deepEqual(
      (await run('pool.entries')).map(({ publisher, disabled }) => [publisher, disabled])[0],
      [{ kind: 'commander', owner: ANN }, true],
    );
    await run('pool.unpublish', { id: policyId });
    await assert.rejects(run('pool.unpublish', { id: policyId }), code('invalid'));
    assert.match((await ada.agent('publish')).policyId, /^pol_/);
  },

  async 'the history keeps disposed matches within its limits'(server, { storage }) {
    await server.close();
    await server.open({ ...storage, history: { maxMatches: 3, maxBytes: 4000, maxAgeMs: 60_000 } });
    const { run } = server;
    async function play(ticks) {
      const match = await server.createMatch();
      await match.step(ticks);
      const replay = await match.command('replay');
      await match.dispose();
      await run('flush');
      return { id: match.id, replay };
    }
    const kept = async () => (await run('history.list')).map(({ id }) => id);
    const played = [await play(1), await play(2), await play(1), await play(200)];
    assert.deepEqual(await kept(), [played[3].id, played[2].id, played[1].id]);
    assert.deepEqual(await run('history.replay', { id: played[1].id }), played[1].replay);
    for (const { id } of [played[0], played[3], { id: '../x' }])
      assert.equal(await run('history.replay', { id }), null);
    const { ticks, seed, over, outcomes, seats, replayBytes } = await run('history.get', {
      id: played[3].id,
    });
    assert.deepEqual(
      [ticks, seed, over, outcomes, seats.length, replayBytes],
      [200, 7, false, { red: 'running', blue: 'running' }, 6, 0],
    );

    await server.poll();
    const dropped = server.heard.splice(0).filter(({ event }) => event === 'trace');
    assert.deepEqual(
      dropped.map(({ trace }) => [trace.code, trace.message.includes(played[3].id)]),
      [['replay_dropped', true]],
    );

    await play(24);
    const large = await play(24);
    assert.deepEqual(await kept(), [large.id], 'replays beyond maxBytes make the oldest go');
    assert.deepEqual(
      [
        await run('history.delete', { id: large.id }),
        await run('history.delete', { id: large.id }),
      ],
      [true, false],
    );
    await play(1);
    await server.setTime(Date.now() + 61_000);
    assert.deepEqual(await kept(), []);
  },
};

/** These run on every store that outlives its host. */
const DURABLE_SUITE = {
  async 'a new host finds everything'(server, { reopen }) {
    const ada = await server.enlist(ANN, { name: 'Zoë \u0000 "🙂"' });
    await ada.ask('update', {
      patch: { botLevel: 'hard', mandate: { directive: { stance: 'bold' } } },
    });
    await ada.agent('policyDeploy', mover(5, '// \u0000 é 🙂\r\n'));
    await ada.agent('publish');
    await ada.agent('practice', { opponent: 'easy', ticks: 4 });
    const match = await server.createMatch({ assignments: [ada.seat('red')] });
    await match.step(3);
    await match.dispose();
    await server.run('flush');
    const everything = async () => [
      { ...(await ada.status()), connected: undefined, lastSeenAt: undefined },
      await ada.ask('token'),
      await server.run('pool.entries'),
      await server.run('history.list'),
      await server.run('history.replay', { id: match.id }),
      (await ada.agent('observe')).previousMatch,
    ];
    const before = await everything();
    assert.deepEqual(
      [before[5].disposition, before[5].outcome, before[5].tick],
      ['interrupted', 'unknown', 3],
    );
    await reopen();
    assert.ok((await ada.status()).lastSeenAt > 0);
    assert.deepEqual(await everything(), before);
    assert.equal(await xOf(await server.createMatch({ assignments: [ada.seat('red')] })), 5);
  },

  async 'a policy survives edits of prose, and is stale after other edits'(server, { reopen }) {
    const ada = await server.enlist(ANN, { kind: 'policy' });
    await ada.agent('policyDeploy', mover(5));
    const { policyId } = await ada.agent('publish');
    await reopen((manifest) => {
      Object.assign(manifest, {
        version: '2',
        title: 'New',
        doc: 'New.',
        'x-note': 1,
        topics: { tips: { summary: 'Tips', text: 'Win.' } },
      });
      manifest.intents.move.doc =
        manifest.observation.fields.x.doc =
        manifest.roleDocs.scout =
          'Reworded.';
    });
    assert.equal(await xOf(await server.createMatch({ assignments: [ada.seat('red')] })), 5);

    await reopen(
      (manifest) => (manifest.observation.fields.doc = { t: 'opt', item: { t: 'bool' } }),
    );
    assert.equal((await ada.agent('policyRollback', { version: 1 })).error.code, 'bad_module');
    for (const [method, args] of [['publish'], ['practice', { opponent: 'easy', ticks: 1 }]])
      await assert.rejects(ada.agent(method, args), code('invalid'));
    assert.equal(await server.run('pool.draft', { role: 'captain' }), null);
    const drafted = { ...BLUE, owner: BOB, kind: 'policy', policy: { policyId } };
    const match = await server.createMatch({
      assignments: [ada.seat('red'), drafted],
      readySeconds: 600,
    });
    assert.deepEqual(await ada.agent('policyStatus'), {
      version: null,
      activationError: 'stale_policy',
    });
    const states = async () => (await match.command('readiness')).map(({ state }) => state).join();
    await eventually(
      async () => (await server.poll(), (await states()) === 'stale_policy,stale_policy'),
    );
    assert.equal((await ada.agent('policyDeploy', mover(3))).version, 2);
    assert.equal(await states(), 'ready,stale_policy');
  },

  async 'settings that no longer fit fall back, and nothing more is allowed than before'(
    server,
    { reopen },
  ) {
    const ada = await server.enlist(ANN);
    const mandate = { autonomy: 'supervised', directive: { stance: 'bold' }, whenAbsent: 'hold' };
    await ada.ask('update', { patch: { scopes: ['act', 'publish'], botLevel: 'hard', mandate } });
    await reopen((manifest) => {
      manifest.directive.fields.stance.values = ['calm', 'wild'];
      manifest.opponents.values = ['easy', 'fair'];
      delete manifest.control.pool;
    });
    const status = await ada.status();
    assert.deepEqual(
      [status.scopes, status.botLevel, status.mandate],
      [['act'], 'easy', { ...mandate, directive: { stance: 'calm' } }],
    );
  },
};

/** What these test never reaches a store. */
const LANE_SUITE = {
  async 'bad arguments are refused'(server) {
    const { run } = server;
    for (const owner of ['short', 'x'.repeat(65), '../../etc', 'has space', 7])
      await assert.rejects(run('commanders.ensure', { owner }), code('invalid'));
    await assert.rejects(run('commanders.roster', { owner: ANN }), code('invalid'));
    const faults = [
      { name: ' ' },
      { name: 'x'.repeat(81) },
      { kind: 'human' },
      { roles: [] },
      { roles: ['scout', 'scout'] },
      { isolation: {} },
      { age: 3 },
    ];
    for (const fault of [...faults, { metadata: { model: '' } }, { metadata: { os: 'x' } }])
      await assert.rejects(server.enlist(ANN, fault), code('invalid'));
    const ada = await server.enlist(ANN);
    for (const patch of [
      { scopes: ['fly'] },
      { botLevel: 'god' },
      { mandate: { directive: {} } },
      { mandate: 3 },
      { name: 'x' },
      null,
    ]) {
      await assert.rejects(ada.ask('update', { patch }), code('invalid'));
    }
    await assert.rejects(server.commander(ANN, 'nobody').ask('rotate'), code('invalid'));
    await assert.rejects(ada.ask('deploy', { role: 'scout', artifact: HOLDER }), code('invalid'));
    await assert.rejects(ada.agent('observe', undefined, 'scout'), code('forbidden'));
    await assert.rejects(ada.agent('act', { intents: [] }), code('not_in_match'));
    for (let count = 1; count < 64; count++) await server.enlist(ANN);
    await assert.rejects(server.enlist(ANN), code('busy'));
  },

  async 'a rotated token stops at once, in the lobby and in a seat'(server) {
    const ada = await server.enlist(ANN, { roles: ['captain', 'scout'] });
    assert.match(ada.token, /^[A-Za-z\d][\w-]{31}$/);
    assert.deepEqual(await server.run('authenticate', { token: ada.token }), {
      kind: 'commander',
      owner: ANN,
      id: ada.id,
      roles: ['captain', 'scout'],
    });
    const match = await server.createMatch({ assignments: [ada.seat('red')] });
    await ada.agent('wait', { seconds: 0 });
    await ada.agent('sequence', { steps: [{ in: 1, intents: [{ kind: 'move', x: 9 }] }] });
    const waits = ['captain', 'scout'].map((role) =>
      assert.rejects(ada.agent('wait', { seconds: 60 }, role), code('bad_token')),
    );
    const token = await ada.ask('rotate');
    await Promise.all(waits);
    await assert.rejects(ada.agent('observe'), code('bad_token'));
    assert.notEqual(await xOf(match), 9, 'its plan went with it');
    assert.equal(
      (await server.commander(ANN, ada.id, 'agent', token).agent('observe')).observation.tick,
      2,
    );
  },

  async 'a wait follows its lane from a reservation through a match'(server) {
    const ada = await server.enlist(ANN, { roles: ['captain', 'scout'] });
    const { instruction, ...unseated } = await ada.agent('observe');
    assert.deepEqual(
      [unseated, typeof instruction],
      [
        { phase: 'lobby', seat: null, you: { ready: false }, startsWhen: { kind: 'seat' } },
        'string',
      ],
    );
    const reserve = (role, team) =>
      ada.ask('reserve', {
        role,
        reservation: team && { team, match: { map: 2 }, start: { kind: 'ready' } },
      });
    const reserved = ada.agent('wait', { seconds: 60 });
    await reserve('captain', 'blue');
    assert.deepEqual([(await reserved).seat, (await reserved).match], [BLUE, { map: 2 }]);
    await assert.rejects(reserve('scout', 'red'), code('busy'));
    assert.match((await ada.agent('ready')).instruction, /^You are ready/);
    await reserve('captain', 'red');
    assert.deepEqual((await ada.status()).reservations, [{ ...RED, ready: false }]);
    await ada.agent('ready');
    await ada.agent('wait', { seconds: 0 });

    const seating = ada.agent('wait', { seconds: 60 });
    const human = { ...BLUE, owner: BOB, kind: 'human' };
    const match = await server.createMatch({
      assignments: [ada.seat('red'), human],
      readySeconds: 600,
    });
    assert.deepEqual(
      [(await seating).seat, (await seating).you, (await ada.status()).reservations],
      [RED, { ready: true }, []],
    );
    await match.command('start');
    assert.equal(
      (await ada.agent('wait', { seconds: 60 })).observation.tick,
      0,
      'a start between calls is told once',
    );
    assert.equal((await ada.agent('wait', { seconds: 0 })).observation, undefined);

    const ending = ada.agent('wait', { seconds: 60 });
    await ada.agent('observe');
    await match.command('assign', { ...RED, owner: BOB, kind: 'bot' });
    assert.deepEqual(
      [(await ending).seat, (await ending).previousMatch.disposition],
      [null, 'interrupted'],
    );
    await server.setTime(Date.now() + 86_400_000);
    assert.equal((await ada.agent('observe')).previousMatch, undefined);
  },

  async 'an ending that a wait has told is not told again'(server) {
    const ada = await server.enlist(ANN);
    const match = await server.createMatch({ assignments: [ada.seat('red')] });
    await ada.agent('wait', { seconds: 0 });
    const ending = ada.agent('wait', { seconds: 60 });
    await ada.agent('observe');
    await match.command('forfeit', { team: 'red' });
    assert.deepEqual(
      [(await ending).outcome, (await ada.agent('wait', { seconds: 0 })).phase],
      ['loss', 'lobby'],
    );
  },

  async 'seating follows its rules, and a refusal seats nobody'(server) {
    const [ada, twin] = [
      await server.enlist(ANN, { roles: ['captain', 'scout'] }),
      await server.enlist(ANN),
    ];
    const refused = [
      ['invalid', [ada.seat('red', 'medic')]],
      ['invalid', [ada.seat('red', 'captain', { kind: 'policy' })]],
      ['invalid', [ada.seat('red', 'captain', { owner: BOB })]],
      ['invalid', [ada.seat('red', 'captain', { policy: { version: 1 } })]],
      ['invalid', [{ ...RED, owner: BOB, kind: 'policy', policy: { policyId: 'pol_1' } }]],
      ['invalid', [ada.seat('red'), ada.seat('blue', 'scout')]],
      ['forbidden', [ada.seat('red'), twin.seat('blue')]],
    ];
    for (const [expected, assignments] of refused)
      await assert.rejects(server.createMatch({ assignments }), code(expected));
    assert.deepEqual(
      [(await ada.status()).seated, (await ada.agent('observe')).previousMatch],
      [null, undefined],
    );

    for (const x of [1, 2]) await ada.agent('policyDeploy', mover(x));
    const match = await server.createMatch({
      assignments: [ada.seat('red', 'captain', { policy: { version: 1 } })],
    });
    assert.deepEqual(
      [await xOf(match), (await ada.status()).policy.activeByRole],
      [1, { captain: 2 }],
    );
    await assert.rejects(
      server.createMatch({ assignments: [ada.seat('red', 'scout')] }),
      code('busy'),
    );
    await assert.rejects(match.command('assign', ada.seat('blue', 'scout')), code('busy'));
    await assert.rejects(match.command('assign', twin.seat('blue')), code('forbidden'));
    await match.command('assign', ada.seat('red'));
    assert.deepEqual([(await ada.agent('policyStatus')).version, await xOf(match)], [2, 2]);
  },

  async 'an owner on both sides gets no record and cannot pass anything on'(server) {
    const independent = { isolation: { independentSessions: true } };
    const [ada, twin] = [
      await server.enlist(ANN, independent),
      await server.enlist(ANN, independent),
    ];
    await ada.agent('policyDeploy', HOLDER);
    const drafted = {
      team: 'green',
      role: 'captain',
      owner: BOB,
      kind: 'policy',
      policy: await ada.agent('publish'),
    };
    const match = await server.createMatch({
      teams: ['red', 'blue', 'green'],
      assignments: [ada.seat('red'), twin.seat('blue'), drafted],
    });
    await assert.rejects(
      server.run('commanders.tell', { owner: ANN, ids: [ada.id], text: 'blue is at 3' }),
      code('forbidden'),
    );
    await match.step();
    await match.command('end', { result: 'draw' });
    await server.run('flush');
    assert.deepEqual(
      [(await ada.status()).record.draws, (await server.run('pool.list'))[0].draws],
      [0, 0],
    );
    assert.equal((await ada.agent('observe')).previousMatch.outcome, 'draw');
    await server.run('commanders.tell', { owner: ANN, ids: [ada.id], text: 'well played' });
  },

  async 'settings reach a live seat, and removing the owner hands it to its bot'(server) {
    const ada = await server.enlist(ANN);
    await ada.ask('update', { patch: { scopes: ['act'], botLevel: 'easy' } });
    await assert.rejects(ada.agent('policyDeploy', HOLDER), code('out_of_scope'));
    const match = await server.createMatch({ assignments: [ada.seat('red')] });
    assert.deepEqual((await match.command('status', RED)).scopes, ['act']);
    await ada.ask('update', {
      patch: { scopes: ['policy'], mandate: { directive: { stance: 'bold' } } },
    });
    const { scopes, mandate, commander } = await match.command('status', RED);
    assert.deepEqual(
      [scopes, mandate.directive, commander],
      [['policy'], { stance: 'bold' }, { id: ada.id }],
    );
    await server.run('commanders.remove', { owner: ANN });
    const vacated = await match.command('status', RED);
    assert.deepEqual([vacated.controller, vacated.commander], ['bot', undefined]);
  },

  async 'chat reaches every lane once, and comes back to the owner'(server) {
    const ada = await server.enlist(ANN, { roles: ['captain', 'scout'] });
    const waiting = ada.agent('wait', { seconds: 60 }, 'scout');
    await server.run('commanders.tell', {
      owner: ANN,
      ids: 'all',
      text: 'go left',
      ping: { x: 1 },
    });
    const message = { from: 'owner', tick: 0, text: 'go left', ping: { x: 1 } };
    assert.deepEqual(
      [(await waiting).wake, (await waiting).messages],
      ['owner_message', [message]],
    );
    await ada.agent('say', { text: 'in the lobby' });
    await server.createMatch({ assignments: [ada.seat('red')] });
    assert.deepEqual(
      [(await ada.agent('observe')).messages, (await ada.agent('observe')).messages],
      [[message], undefined],
    );
    await ada.agent('say', { text: 'seated' });
    await server.poll();
    assert.deepEqual(
      (await server.run('commanders.chat', { owner: ANN })).map(
        ({ from, text }) => `${from}: ${text}`,
      ),
      ['owner: go left', 'agent: in the lobby', 'agent: seated'],
    );
    const said = server.heard.filter(({ event }) => event === 'said');
    assert.deepEqual(
      said.map(({ owner, said: { commander, role } }) => [owner, commander, role]),
      [
        [ANN, ada.id, 'captain'],
        [ANN, ada.id, 'captain'],
      ],
    );
    assert.ok(
      server.heard.some(
        ({ event, id, role }) => event === 'status' && id === ada.id && role === 'captain',
      ),
    );
  },

  async 'a supervised change waits for its owner, wherever the lane is'(server) {
    const ada = await server.enlist(ANN, { roles: ['captain', 'scout'] });
    await ada.ask('update', { patch: { mandate: { autonomy: 'supervised' } } });
    const resolve = ({ approval }, approve = true) =>
      ada.ask('resolveApproval', { approvalId: approval.id, approve });
    const overtaken = await ada.agent('policyDeploy', mover(1));
    assert.deepEqual((await ada.status()).approvals, [
      { role: 'captain', approval: { ...overtaken.approval, status: 'pending' } },
    ]);
    assert.equal((await ada.ask('deploy', { role: 'scout', artifact: HOLDER })).version, 1);
    await assert.rejects(resolve(overtaken), code('approval_failed'));
    await assert.rejects(resolve(overtaken), code('approval_not_found'));
    assert.equal((await ada.agent('wait', { seconds: 60 })).wake, 'approval');

    const publication = await ada.agent('publish', undefined, 'scout');
    assert.deepEqual([publication.approval.kind, await server.run('pool.list')], ['publish', []]);
    assert.equal((await resolve(publication)).policyId, (await server.run('pool.list'))[0].id);
    assert.equal(await resolve(await ada.agent('policyDeploy', mover(1)), false), null);

    const followed = await ada.agent('policyDeploy', mover(5));
    const match = await server.createMatch({ assignments: [ada.seat('red')] });
    assert.equal((await match.command('status', RED)).policy.approval.id, followed.approval.id);
    assert.deepEqual([(await resolve(followed)).version, await xOf(match)], [2, 5]);
  },

  async 'practice in the lobby is recorded, and its stats become the status'(server) {
    const ada = await server.enlist(ANN);
    const request = { opponent: 'easy', ticks: 6, seed: 3 };
    await assert.rejects(ada.agent('practice', request), code('invalid'));
    assert.equal((await ada.agent('practice', { ...request, artifact: BROKEN })).code, 'policy');
    assert.equal((await ada.status()).lastPractice, null);
    await ada.agent('policyDeploy', mover(2));
    const { report, policy } = await ada.ask('practice', { role: 'captain', request });
    const { at, ...last } = (await ada.status()).lastPractice;
    assert.deepEqual([report, typeof at], [2, 'number']);
    assert.deepEqual(last, {
      role: 'captain',
      opponent: 'easy',
      allies: 'easy',
      ticks: 6,
      seed: 3,
      version: 1,
      outcome: 'running',
      report: 2,
    });
    assert.deepEqual([await ada.agent('policyStatus'), policy.calls], [policy, 3]);
  },

  async "a drafted policy shows nothing of itself, and gives way to the seat's own"(server) {
    const [ada, bob] = [await server.enlist(ANN), await server.enlist(BOB)];
    const talker =
      'function think({ tick }) { log("SECRET"); if (tick > 0) throw new Error("SECRET"); return [{ kind: "move", x: 6 }]; }';
    await ada.agent('policyDeploy', { runtime: 'js', code: talker });
    const { policyId } = await ada.agent('publish');
    const match = await server.createMatch({ assignments: [bob.seat('red')], ...IDLE_BLUE });
    await assert.rejects(
      match.command('setController', { team: 'red', role: 'scout', controller: 'policy' }),
      code('invalid'),
    );
    await match.command('setController', { ...RED, controller: 'policy' });
    await match.step(4);
    const status = await bob.agent('policyStatus');
    assert.deepEqual([status.version, status.errors, status.lastError.code], [0, 1, 'threw']);
    assert.doesNotMatch(
      JSON.stringify([status, await match.command('status', RED), await match.command('replay')]),
      /SECRET/,
    );
    for (const [method, args] of [['publish'], ['practice', { opponent: 'easy', ticks: 1 }]])
      await assert.rejects(bob.agent(method, args), code('invalid'));

    await bob.agent('policyDeploy', mover(2));
    assert.deepEqual(
      [await xOf(match), (await match.command('status', RED)).poolPolicy],
      [2, undefined],
    );
    await match.command('setController', { ...RED, controller: 'policy', poolPolicy: policyId });
    assert.deepEqual(
      await bob.agent('policyStatus'),
      { version: null, activationError: 'policy_failed' },
      'it is probed again, at this tick',
    );
    await match.command('setController', { ...RED, controller: 'agent' });
    assert.equal((await bob.agent('policyStatus')).version, 1);
  },

  async 'a change of seat during a probe installs nothing'(server) {
    const ada = await server.enlist(ANN, { kind: 'policy' });
    const slow = (x) => mover(x, 'for (let i = 0; i < 3e6; i++);');
    await ada.agent('policyDeploy', slow(5));
    const match = await server.createMatch({ assignments: [ada.seat('red')], readySeconds: 600 });
    await match.command('assign', { ...RED, owner: BOB, kind: 'policy' });
    await ada.agent('policyDeploy', slow(6));
    assert.deepEqual(
      [(await match.command('status', RED)).policy, (await match.command('readiness'))[0].state],
      [null, 'waiting'],
    );

    await match.command('assign', ada.seat('red'));
    await ada.agent('policyStatus');
    const cancelled = assert.rejects(ada.agent('policyDeploy', slow(1)), code('forbidden'));
    await match.command('setController', { ...RED, controller: 'bot' });
    await cancelled;
    assert.deepEqual(numbers(await ada.status()), [1, 2]);
  },

  async 'an update leaves alone what the game has set for the seat'(server) {
    const ada = await server.enlist(ANN);
    const match = await server.createMatch({ assignments: [ada.seat('red')] });
    await match.command('setScopes', { ...RED, scopes: [] });
    await match.command('setMandate', {
      ...RED,
      mandate: { autonomy: 'supervised', directive: { stance: 'calm' }, whenAbsent: 'hold' },
    });
    await ada.ask('update', {
      patch: { botLevel: 'hard', mandate: { directive: { stance: 'bold' } } },
    });
    const { scopes, mandate } = await match.command('status', RED);
    assert.deepEqual(
      [scopes, mandate],
      [[], { autonomy: 'supervised', directive: { stance: 'bold' }, whenAbsent: 'hold' }],
    );
  },

  async 'a proposal goes with its token, and a reservation with its role'(server) {
    const ada = await server.enlist(ANN, { roles: ['captain', 'scout'] });
    await ada.ask('update', { patch: { mandate: { autonomy: 'supervised' } } });
    const { approval } = await ada.agent('policyDeploy', mover(1));
    await ada.ask('rotate');
    await assert.rejects(
      ada.ask('resolveApproval', { approvalId: approval.id, approve: true }),
      code('approval_not_found'),
    );
    await ada.ask('reserve', {
      role: 'scout',
      reservation: { team: 'red', start: { kind: 'host' } },
    });
    const identity = {
      name: 'Ada',
      kind: 'agent',
      roles: ['captain'],
      isolation: { independentSessions: false },
    };
    assert.deepEqual((await ada.ask('rename', { identity })).reservations, []);
  },

  async 'the ninth deploy of a commander is busy'(server) {
    const ada = await server.enlist(ANN);
    const deploys = Array.from({ length: 9 }, () =>
      ada.agent('policyDeploy', mover(1, 'for (let i = 0; i < 1e6; i++);')),
    );
    const results = await Promise.allSettled(deploys);
    assert.deepEqual(
      results.map(({ value, reason }) => value?.version ?? reason.code),
      [1, 2, 3, 4, 5, 6, 7, 8, 'busy'],
    );
  },
};

for (const [binding, start] of Object.entries(BINDINGS)) {
  for (const [store, storageOf] of Object.entries(allStores(postgres))) {
    describe(`${binding}, ${store}`, () => {
      for (const [name, body] of Object.entries({
        ...SUITE,
        ...(store === 'memory' ? LANE_SUITE : DURABLE_SUITE),
      })) {
        test(name, { timeout: 60_000 }, async (context) => {
          const storage = storageOf();
          const server = await start(context).open(storage);
          await body(server, {
            storage,
            reopen: async (edit) => (await server.close(), server.open({ ...storage, edit })),
          });
          assert.deepEqual(
            server.heard.filter(({ event }) => event === 'trace'),
            [],
          );
        });
      }
    });
  }
}
