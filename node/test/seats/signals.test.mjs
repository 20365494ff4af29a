import assert from 'node:assert/strict';
import { test } from 'node:test';
import { replayMatch } from 'playerthree/host';
import { defineManifest } from 'playerthree/manifest';
import { t } from 'playerthree/schema';
import * as signals from 'playerthree/signals';
import {
  Arena,
  arenaDefinition,
  arenaHost,
  arenaManifest,
  ROLES,
  TEAMS,
} from '../../../tests/support/arena.mjs';

const { SignalBoard, signalSchemas } = signals;
const LIMITS = arenaManifest().control.signals;
const TICK_MAX = 2 ** 31 - 1;
const scan = (to = 'team', params = {}) => ({
  kind: 'signal',
  signal: { kind: 'scan', x: 4, to, ...params },
});
const heal = (to = 'medic') => ({ kind: 'signal', signal: { kind: 'heal', to } });
const update = (number, verb) => ({ kind: 'signal_update', id: `sg_${number}`, update: verb });
const codeOf = (ack) => (ack.ok ? 'ok' : (ack.signalCode ?? ack.code));
const ids = (entries) => entries.map(({ id }) => id);
const limitedTo = (limits) =>
  arenaDefinition(
    class extends Arena {
      signalLimits() {
        return limits;
      }
    },
  );

const DRIVERS = {
  board(_context, limits) {
    const board = new SignalBoard(arenaManifest(), TEAMS, limits);
    let tick = 0;
    return {
      apply: async (role, intent, team = 'red') => board.apply(team, role, intent, tick),
      async step(ticks) {
        for (let left = ticks; left > 0; left--) board.advance(++tick);
      },
      seat: async (role, team = 'red') => board.seat(team, role),
      team: (team = 'red') => board.team(team),
      versions: () => ROLES.map((role) => board.version('red', role)),
    };
  },
  match(context, limits) {
    const definition = limitedTo(limits);
    const { create, pass } = arenaHost(context, definition);
    const match = create({ alliances: { west: ['red', 'blue'], east: ['green'] } });
    return {
      async apply(role, intent, team = 'red') {
        pass(1000);
        return (await match.seat(team, role).act([intent]))[0];
      },
      step: (ticks) => match.step(ticks),
      seat: async (role, team = 'red') =>
        (await match.seat(team, role).observe()).observation.signals,
      team: (team = 'red') => match.view(team).signals,
      versions() {
        const board = replayMatch(definition, match.replay()).signals;
        return ROLES.map((role) => board.version('red', role));
      },
    };
  },
};

/** Tests a rule on a bare board and in a match. `expect` takes rows of role, intent and code. */
function rule(name, run, narrowed = {}) {
  for (const [kind, driver] of Object.entries(DRIVERS)) {
    test(`${name} (${kind})`, async (context) => {
      const board = driver(context, narrowed && { ...LIMITS, ...narrowed });
      const expect = async (...rows) => {
        for (const [role, intent, code = 'ok'] of rows)
          assert.equal(
            codeOf(await board.apply(role, intent)),
            code,
            JSON.stringify([role, intent]),
          );
      };
      const inboxes = () =>
        Promise.all(ROLES.map(async (role) => ids((await board.seat(role)).inbox)));
      const states = () =>
        board.team().map(({ state, by }) => (by === undefined ? state : `${state} ${by}`));
      await run({ ...board, expect, inboxes, states });
    });
  }
}

rule(
  'a send lists one entry for the sender, the recipient and the view',
  async ({ apply, step, seat, team }) => {
    await step(2);
    assert.deepEqual(await apply('captain', scan('scout', { layer: 'sea' })), { ok: true });
    const entry = {
      kind: 'scan',
      x: 4,
      layer: 'sea',
      id: 'sg_1',
      from: 'captain',
      to: 'scout',
      tick: 2,
      expires: 12,
      state: 'submitted',
    };
    assert.deepEqual(await Promise.all(ROLES.map((role) => seat(role))), [
      { inbox: [], sent: [entry] },
      { inbox: [entry], sent: [] },
      { inbox: [], sent: [] },
    ]);
    assert.deepEqual(team(), [entry]);
  },
);

rule('each team has its own board and ids, even among allies', async ({ apply, seat, team }) => {
  await apply('captain', scan());
  assert.deepEqual([team('blue'), await seat('scout', 'blue')], [[], { inbox: [], sent: [] }]);
  assert.deepEqual(await apply('scout', update(1, 'ack'), 'blue'), {
    ok: false,
    code: 'signal',
    signalCode: 'unknown_signal',
  });
  await apply('captain', heal(), 'blue');
  assert.deepEqual(
    TEAMS.map((name) => team(name).map(({ id, kind }) => [id, kind])),
    [[['sg_1', 'scan']], [['sg_1', 'heal']], []],
  );
});

rule(
  'with signals off, the members are empty and both intents are refused',
  async ({ expect, seat, team }) => {
    await expect(
      ['captain', scan(), 'disabled'],
      ['scout', heal(), 'disabled'],
      ['scout', update(1, 'ack'), 'disabled'],
    );
    assert.deepEqual([await seat('captain'), team()], [{ inbox: [], sent: [] }, []]);
  },
  null,
);

rule('the schema and the roles of a kind are checked', async ({ apply, expect, team }) => {
  assert.deepEqual(await apply('scout', heal()), { ok: false, code: 'forbidden_role' });
  await expect(
    ['medic', scan(), 'forbidden_role'],
    ['captain', heal('scout'), 'invalid'],
    ['captain', scan('team', { x: 10 }), 'invalid'],
  );
  assert.deepEqual(team(), []);
});

rule(
  'recipients are the addressed roles whose cards answer, without the sender',
  async ({ expect, inboxes }) => {
    await expect(
      ['captain', scan('captain'), 'unsupported'],
      ['captain', scan('medic', { layer: 'sea' }), 'unsupported'],
    );
    await expect(
      ['captain', scan('team', { layer: 'sea' })],
      ['captain', scan('team', { layer: 'land' })],
      ['scout', scan()],
    );
    assert.deepEqual(await inboxes(), [['sg_3'], ['sg_1', 'sg_2'], ['sg_2', 'sg_3']]);
  },
);

rule('refusals come in order and spend neither tokens nor ids', async ({ expect, team }) => {
  await expect(
    ['captain', scan()],
    ['captain', scan()],
    ['captain', scan('captain'), 'unsupported'],
    ['captain', scan(), 'too_many_open'],
  );
  await expect(
    ['captain', update(1, 'cancel')],
    ['captain', scan()],
    ['captain', scan(), 'too_many_open'],
  );
  await expect(
    ['captain', update(2, 'cancel')],
    ['captain', scan(), 'rate_limited'],
    ['scout', scan()],
  );
  assert.deepEqual(ids(team()), ['sg_2', 'sg_3', 'sg_4']);
});

rule(
  'the bucket refills by game time, up to its size',
  async ({ apply, expect, step }) => {
    await expect(['captain', scan()], ['captain', update(1, 'cancel')]);
    await step(19);
    assert.deepEqual(await apply('captain', scan()), { ok: false, code: 'rate_limited' });
    await step(1);
    await expect(['captain', scan()]);
    await step(100);
    await expect(['captain', scan()], ['captain', scan(), 'rate_limited']);
  },
  { burst: 1, perSecond: 0.5 },
);

rule('a full sender loses its earliest closed entry', async ({ expect, team }) => {
  await expect(
    ['scout', scan()],
    ['scout', update(1, 'cancel')],
    ['captain', scan()],
    ['captain', scan()],
  );
  await expect(
    ['captain', update(3, 'cancel')],
    ['captain', update(2, 'cancel')],
    ['captain', scan()],
  );
  assert.deepEqual(ids(team()), ['sg_1', 'sg_3', 'sg_4']);
});

rule('updates are checked in order', async ({ expect }) => {
  await expect(
    ['scout', update(1, 'ack'), 'unknown_signal'],
    ['captain', scan('scout')],
    ['medic', update(1, 'ack'), 'not_recipient'],
  );
  await expect(
    ['scout', update(1, 'cancel'), 'not_recipient'],
    ...['ack', 'decline', 'done', 'fail'].map((verb) => [
      'captain',
      update(1, verb),
      'not_recipient',
    ]),
  );
  await expect(
    ['scout', update(1, 'done')],
    ['medic', update(1, 'ack'), 'not_recipient'],
    ['scout', update(1, 'cancel'), 'closed'],
    ['captain', update(1, 'ack'), 'closed'],
  );
  await expect(
    ['captain', scan()],
    ['scout', update(2, 'ack')],
    ...['ack', 'decline', 'done', 'fail'].map((verb) => [
      'medic',
      update(2, verb),
      'not_recipient',
    ]),
  );
});

for (const [verb, role, fromSubmitted, fromWorking] of [
  ['ack', 'scout', 'working scout', 'working scout'],
  ['decline', 'scout', 'rejected scout', 'rejected scout'],
  ['done', 'scout', 'completed scout', 'completed scout'],
  ['fail', 'scout', 'failed scout', 'failed scout'],
  ['cancel', 'captain', 'canceled', 'canceled scout'],
]) {
  rule(`${verb} moves a submitted and a working entry`, async ({ expect, states, inboxes }) => {
    await expect(
      ['captain', scan('scout')],
      ['captain', scan()],
      ['scout', update(2, 'ack')],
      [role, update(1, verb)],
      [role, update(2, verb)],
    );
    assert.deepEqual(
      [states(), await inboxes()],
      [
        [fromSubmitted, fromWorking],
        [[], ['sg_1', 'sg_2'], ['sg_2']],
      ],
    );
  });
}

rule('a broadcast is rejected once all have declined it', async ({ expect, states, inboxes }) => {
  await expect(
    ['captain', scan()],
    ['scout', update(1, 'decline')],
    ['scout', update(1, 'ack'), 'not_recipient'],
  );
  assert.deepEqual([states(), await inboxes()], [['submitted'], [[], [], ['sg_1']]]);
  await expect(['medic', update(1, 'decline')], ['medic', update(1, 'ack'), 'not_recipient']);
  assert.deepEqual([states(), await inboxes()], [['rejected medic'], [[], [], []]]);
});

rule('open entries expire, and closed ones are removed', async ({ expect, step, states }) => {
  await expect(
    ['captain', scan()],
    ['captain', scan()],
    ['scout', scan()],
    ['scout', update(2, 'ack')],
  );
  await step(5);
  await expect(['medic', update(3, 'done')]);
  for (const [ticks, listed] of [
    [2, ['submitted', 'working scout', 'completed medic']],
    [1, ['submitted', 'working scout']],
    [1, ['submitted', 'working scout']],
    [1, ['expired', 'expired scout']],
    [2, ['expired', 'expired scout']],
    [1, []],
  ]) {
    await step(ticks);
    assert.deepEqual(states(), listed);
  }
});

rule(
  'with keepTicks 0, a closed entry lasts until the next turnover',
  async ({ expect, step, states }) => {
    await expect(['captain', scan()], ['captain', scan()], ['captain', update(1, 'cancel')]);
    assert.deepEqual(states(), ['canceled', 'submitted']);
    await step(1);
    assert.deepEqual(states(), []);
  },
  { ttlTicks: 1, keepTicks: 0 },
);

rule(
  'a change bumps the counters of the seats that it concerns',
  async ({ expect, step, versions }) => {
    for (const [role, intent, after] of [
      ['captain', scan(), [0, 1, 1]],
      ['scout', update(1, 'ack'), [1, 1, 2]],
      ['scout', update(1, 'ack'), [1, 1, 2]],
      ['captain', update(1, 'cancel'), [1, 2, 3]],
      ['captain', scan(), [1, 3, 4]],
      ['medic', update(2, 'decline'), [1, 3, 4]],
    ]) {
      await expect([role, intent]);
      assert.deepEqual(versions(), after);
    }
    await step(10);
    assert.deepEqual(versions(), [2, 4, 4]);
    await step(3);
    assert.deepEqual(versions(), [2, 4, 4]);
  },
);

test('an expiry is capped at the last tick', () => {
  const board = new SignalBoard(arenaManifest(), TEAMS, LIMITS);
  board.apply('red', 'captain', scan(), TICK_MAX - 1);
  assert.equal(board.team('red')[0].expires, TICK_MAX);
});

test('a clone shares nothing with its board', () => {
  const board = new SignalBoard(arenaManifest(), TEAMS, { ...LIMITS, burst: 2 });
  board.apply('red', 'captain', scan(), 0);
  const clone = board.clone();
  clone.apply('red', 'captain', update(1, 'cancel'), 0);
  assert.deepEqual(
    [clone, clone, board].map((one) => codeOf(one.apply('red', 'captain', scan(), 0))),
    ['ok', 'rate_limited', 'ok'],
  );
  assert.deepEqual(
    [board, clone].map((one) => [
      one.team('red')[0].state,
      one.version('red', 'scout'),
      one.limits.burst,
    ]),
    [
      ['submitted', 2, 2],
      ['canceled', 3, 2],
    ],
  );
});

test('a match may narrow the limits but not leave them', (context) => {
  const manifest = arenaManifest();
  const least = Object.fromEntries(
    Object.entries(signals.SIGNAL_LIMIT_BOUNDS).map(([key, [min]]) => [key, min]),
  );
  assert.deepEqual(
    [{}, { signalLimits: () => null }, { signalLimits: () => least }].map((game) =>
      SignalBoard.limitsFor(manifest, game),
    ),
    [LIMITS, null, least],
  );
  assert.equal(SignalBoard.limitsFor({ ...manifest, signals: undefined, control: {} }, {}), null);
  for (const key of Object.keys(LIMITS)) {
    for (const value of [
      least[key] - 0.001,
      least[key] - 1,
      LIMITS[key] + 1,
      NaN,
      Infinity,
      '1',
      undefined,
    ]) {
      const limits = { ...LIMITS, [key]: value };
      assert.throws(() => SignalBoard.limitsFor(manifest, { signalLimits: () => limits }), {
        code: 'invalid',
      });
      assert.throws(arenaHost(context, limitedTo(limits)).create, { code: 'invalid' });
    }
  }
});

test('the limits are read once, and the game sees no signal intent', async (context) => {
  const calls = [];
  const match = arenaHost(
    context,
    arenaDefinition(
      class extends Arena {
        signalLimits() {
          calls.push('limits');
          return LIMITS;
        }
        apply(_seat, { kind }) {
          if (kind !== 'move') calls.push(kind);
          return { ok: true };
        }
      },
    ),
  ).create({ throttleLocalHumans: true });
  const acks = await match
    .seat('red', 'captain')
    .act([scan(), update(1, 'cancel'), update(1, 'cancel'), { kind: 'hold' }, scan()]);
  await match.step(4);
  assert.deepEqual(
    [acks.map(codeOf), calls],
    [
      ['ok', 'ok', 'closed', 'ok', 'rate_limited'],
      ['limits', 'hold'],
    ],
  );
  assert.deepEqual(
    match.replay().entries.filter((entry) => entry[3] === 'signal'),
    [scan(), update(1, 'cancel')].map((intent) => [0, 'red', 'captain', 'signal', intent]),
  );
});

test('bots, streams, probes, policies and practice get the signals of their seat', async (context) => {
  const definition = arenaDefinition();
  definition.createBot = ({ team, role }) => ({
    think: ({ tick, signals: { inbox } }) =>
      team === 'red' && role === 'captain' && tick === 0
        ? [scan()]
        : role === 'medic'
          ? inbox.map(({ id }) => ({ kind: 'signal_update', id, update: 'ack' }))
          : [],
  });
  const match = arenaHost(context, definition).create({
    controllers: { red: { scout: 'policy' } },
  });
  const [scout, pushed] = [match.seat('red', 'scout'), []];
  const artifact = {
    runtime: 'js',
    code: "function think({ signals }) { log(signals.inbox.map((entry) => entry.state) + '.'); return []; }",
  };
  match.holdStart();
  assert.deepEqual((await scout.policyDeploy(artifact)).probe.logs, ['.']);
  match.skipReadyCheck();
  match.stream('red', 'scout', 3, (observation) => pushed.push(ids(observation.signals.inbox)));
  await match.step(5);
  assert.deepEqual(
    [(await scout.policyStatus()).logs, pushed],
    [['.', 'submitted.', 'working.'], [['sg_1']]],
  );
  assert.deepEqual((await scout.policyDeploy(artifact)).probe.logs, ['working.']);
  assert.deepEqual((await scout.practice({ opponent: 'easy', ticks: 1 })).policy.logs, [
    'working.',
  ]);
});

test('the host replaces a signals member that the game writes', (context) => {
  const match = arenaHost(
    context,
    arenaDefinition(
      class extends Arena {
        view(team, options) {
          return { signals: 'mine', ...super.view(team, options) };
        }
      },
    ),
  ).create();
  assert.deepEqual(match.view('red'), { tick: 0, team: 'red', x: 0, map: 1, signals: [] });
});

test('a wait ends on a change that the agent has not seen', async (context) => {
  const { host, create } = arenaHost(context);
  const match = create({ controllers: { red: { scout: 'agent' } } });
  const [agent, captain] = [
    host.agentSession(match.mintSeatToken('red', 'scout')).control,
    match.seat('red', 'captain'),
  ];
  const summary = ({ tick, wake, signals: seen }) => [
    tick,
    wake,
    seen?.inbox.map(({ state }) => state),
  ];
  const waitThrough = async (seconds, happen) =>
    summary((await Promise.all([agent.wait({ seconds }), happen()]))[0]);
  assert.deepEqual(await waitThrough(60, () => captain.act([scan()])), [
    0,
    'signal',
    ['submitted'],
  ]);
  assert.deepEqual(await waitThrough(0.1, () => captain.act([heal()]).then(() => match.step())), [
    1,
    undefined,
    undefined,
  ]);
  assert.deepEqual(await waitThrough(60, () => match.step(10)), [10, 'signal', ['expired']]);
  await captain.act([scan()]);
  assert.deepEqual(summary(await agent.wait({ seconds: 60 })), [11, 'signal', ['submitted']]);
  await captain.act([update(3, 'cancel')]);
  await agent.observe();
  assert.deepEqual(await waitThrough(0.1, () => match.step()), [12, undefined, undefined]);
});

test('the generated schemas have the stated shapes, and agree with the constants', () => {
  const { signals: vocabulary } = arenaManifest();
  const { intents, observation, view } = JSON.parse(
    JSON.stringify(signalSchemas(ROLES, vocabulary, LIMITS), (key, value) =>
      key === 'doc' ? undefined : value,
    ),
  );
  const oneOf = (values) => ({ t: 'enum', values });
  const [id, tick] = [
    { t: 'id', prefix: signals.SIGNAL_ID_PREFIX },
    { t: 'int', min: 0, max: TICK_MAX },
  ];
  const to = {
    scan: oneOf([...ROLES, signals.SIGNAL_TEAM]),
    heal: oneOf(['medic', signals.SIGNAL_TEAM]),
  };
  const byKind = (added) =>
    Object.fromEntries(
      Object.entries(vocabulary.kinds).map(([kind, { params }]) => [
        kind,
        { ...params, ...added(kind) },
      ]),
    );
  const union = (variants) => JSON.parse(JSON.stringify(t.union('kind', variants)));
  const variants = byKind((kind) => ({
    id,
    from: oneOf(ROLES),
    to: to[kind],
    tick,
    expires: tick,
    state: oneOf(signals.SIGNAL_STATES),
    by: { t: 'opt', item: oneOf(ROLES) },
  }));
  const list = (max) => ({ t: 'list', item: union(variants), max });
  assert.deepEqual(intents, {
    [signals.SIGNAL_INTENT]: {
      roles: ['captain', 'scout'],
      params: { signal: union(byKind((kind) => ({ to: to[kind] }))) },
    },
    [signals.SIGNAL_UPDATE_INTENT]: {
      roles: ROLES,
      params: { id, update: oneOf(signals.SIGNAL_UPDATES) },
    },
  });
  assert.deepEqual(
    [observation, view],
    [{ t: 'obj', fields: { inbox: list(4), sent: list(2) } }, list(6)],
  );
  assert.deepEqual(['kind', ...Object.keys(variants.heal)], signals.SIGNAL_ENTRY_FIELDS);
});

test('the constants have the stated values', () => {
  assert.deepEqual(
    [
      signals.SIGNAL_INTENT,
      signals.SIGNAL_UPDATE_INTENT,
      signals.SIGNAL_TEAM,
      signals.SIGNALS_FIELD,
      signals.SIGNAL_ID_PREFIX,
    ],
    ['signal', 'signal_update', 'team', 'signals', 'sg'],
  );
  assert.deepEqual(signals.SIGNAL_UPDATES, ['ack', 'decline', 'done', 'fail', 'cancel']);
  assert.deepEqual(signals.SIGNAL_STATES, [
    'submitted',
    'working',
    'completed',
    'rejected',
    'failed',
    'canceled',
    'expired',
  ]);
  assert.deepEqual(signals.SIGNAL_CODES, [
    'disabled',
    'unsupported',
    'unknown_signal',
    'not_recipient',
    'closed',
    'too_many_open',
  ]);
  assert.deepEqual(signals.SIGNAL_LIMIT_BOUNDS, {
    perSecond: [0.01, 100],
    burst: [1, 100],
    maxOpen: [1, 32],
    ttlTicks: [1, TICK_MAX],
    keepTicks: [0, TICK_MAX],
  });
});

test('the core takes the exported bounds and reserves the exported fields', () => {
  const define = (limits, param = 'x') => {
    const manifest = arenaManifest();
    Object.assign(manifest.control.signals, limits);
    manifest.signals.kinds.heal.params[param] = { t: 'bool' };
    const { intents, observation, view } = signalSchemas(
      ROLES,
      manifest.signals,
      manifest.control.signals,
    );
    Object.assign(manifest.intents, intents);
    [manifest.observation.fields.signals, manifest.view.fields.signals] = [observation, view];
    return defineManifest(manifest).control.signals;
  };
  for (const [key, [min, max]] of Object.entries(signals.SIGNAL_LIMIT_BOUNDS)) {
    const margin = key === 'perSecond' ? 0.001 : 1;
    for (const value of [min, max]) assert.equal(define({ [key]: value })[key], value);
    for (const value of [min - margin, max + margin])
      assert.throws(
        () => define({ [key]: value }),
        (error) => `${error.message} ${error.reason}`.includes(key),
      );
  }
  for (const field of signals.SIGNAL_ENTRY_FIELDS)
    assert.throws(
      () => define({}, field),
      (error) => `${error.message} ${error.reason}`.includes(`params.${field}`),
    );
});

test('the helpers tell signal intents apart and add the member', () => {
  const intents = [scan(), update(1, 'ack'), { kind: 'hold' }];
  assert.deepEqual(
    [arenaManifest(), {}].map((manifest) =>
      intents.map((intent) => signals.isSignalIntent(manifest, intent)),
    ),
    [
      [true, true, false],
      [false, false, false],
    ],
  );
  assert.deepEqual(signals.withSignals(Object.freeze({ x: 1 }), signals.emptySeatSignals()), {
    x: 1,
    signals: { inbox: [], sent: [] },
  });
  assert.notEqual(signals.emptySeatSignals().inbox, signals.emptySeatSignals().inbox);
});
