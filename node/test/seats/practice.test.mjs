import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setImmediate as turn } from 'node:timers/promises';
import { practiceLocal } from 'playerthree/host';
import { loadPolicy } from 'playerthree/policy';
import { Arena, arenaDefinition, arenaHost } from '../../../tests/support/arena.mjs';

const js = (code) => ({ runtime: 'js', code });
const mover = (x) => js(`const think = ({ tick }) => [{ kind: 'move', x: ${x} }];`);
const SHORT = { opponent: 'easy', ticks: 4, artifact: mover(5) };
const LONG = { ...SHORT, ticks: 100_000 };
const MANDATE = { autonomy: 'supervised', directive: { stance: 'bold' } };
const summary = ({ policy: _policy, wallMs: _wallMs, seed: _seed, run: _run, ...rest }) => rest;

/** A definition that notes each game's setup, bots, seats and calls. */
function spied() {
  const games = [];
  class Game extends Arena {
    constructor(setup) {
      super(setup);
      games.push(Object.assign(this, { setup, bots: {}, seats: {}, calls: [] }));
    }
    setSeatInfo({ team, role }, info) {
      this.seats[`${team} ${role}`] = info;
    }
    observe(seat, sinceTick) {
      if (seat.role === 'captain') this.calls.push(`${seat.team} observes`);
      return super.observe(seat, sinceTick);
    }
    apply(seat, intent, context) {
      this.calls.push(`${seat.team} ${context.source}`);
      return super.apply(seat, intent, context);
    }
  }
  const definition = arenaDefinition(Game);
  const createBot = (seat, level) => {
    if (seat.role === 'scout') games.at(-1).bots[seat.team] = level;
    return definition.createBot(seat, level);
  };
  return { games, definition: { ...definition, createBot } };
}

function live(context, definition, options, hostOptions) {
  const arena = arenaHost(context, definition, hostOptions);
  const match = arena.create({ controllers: { red: { captain: 'agent' } }, ...options });
  const agent = arena.host.agentSession(match.mintSeatToken('red', 'captain')).control;
  return { ...arena, match, agent, owner: match.seat('red', 'captain') };
}

test('a run gives its outcome, report and stats, and leaves the live match alone', async (context) => {
  const { match, agent } = live(context);
  const before = [match.replay(), match.debugView()];
  const result = await agent.practice(SHORT);
  const { meanMs, maxMs, meanCpuMs, maxCpuMs, ...policy } = result.policy;
  assert.deepEqual(summary(result), { ok: true, outcome: 'running', ticks: 4, report: 5 });
  assert.deepEqual(policy, {
    version: 0,
    runtime: 'js',
    calls: 2,
    successfulCalls: 2,
    consecutiveFailures: 0,
    timeouts: 0,
    errors: 0,
    intentsEmitted: 2,
    intentsRejected: [],
    logs: [],
  });
  assert.ok(0 < meanMs && meanMs <= maxMs && maxMs <= result.wallMs);
  assert.ok(0 < meanCpuMs && meanCpuMs <= maxCpuMs && maxCpuMs <= maxMs);
  assert.deepEqual(
    [match.replay(), match.debugView(), await agent.policyStatus()],
    [...before, null],
  );
});

test('a run stops at the outcome of its team', async () => {
  const result = await practiceLocal(arenaDefinition(), {
    ...LONG,
    artifact: mover('tick === 4 ? 9 : 1'),
  });
  assert.deepEqual(summary(result), { ok: true, outcome: 'loss', ticks: 5, report: 9 });
});

test('a bad request is invalid', async (context) => {
  const { agent } = live(context);
  for (const change of [
    { ticks: 0 },
    { ticks: 100_001 },
    { ticks: 1.5 },
    { seed: -1 },
    { seed: 2 ** 31 },
    { opponent: 'boss' },
    { opponent: undefined },
    { allies: 'boss' },
    { options: { size: 0 } },
    { artifact: undefined },
    { artifact: 1 },
    { artifact: { runtime: 'lua', code: '' } },
    { extra: 1 },
  ]) {
    await assert.rejects(
      agent.practice({ ...SHORT, ...change }),
      { code: 'invalid' },
      JSON.stringify(change),
    );
    await assert.rejects(practiceLocal(arenaDefinition(), { ...SHORT, ...change }), {
      code: 'invalid',
    });
  }
  assert.equal((await agent.practice({ ...SHORT, ticks: 1, seed: 2 ** 31 - 1 })).ticks, 1);
});

test('practice needs its mode, and an agent needs its scope', async (context) => {
  const { match, agent, owner } = live(context);
  match.setScopes('red', 'captain', []);
  await assert.rejects(agent.practice(SHORT), { code: 'out_of_scope' });
  assert.equal((await owner.practice(SHORT)).ok, true);
  const definition = arenaDefinition();
  delete definition.manifest.control.practice;
  await assert.rejects(live(context, definition).agent.practice(SHORT), {
    code: 'mode_unavailable',
  });
  await assert.rejects(practiceLocal(definition, SHORT), { code: 'mode_unavailable' });
});

test('the artifact defaults to a fresh instance of the active policy', async (context) => {
  const { match, agent } = live(context);
  await agent.policyDeploy(js("let x = 0; const think = () => [{ kind: 'move', x: ++x }];"));
  await match.step(6);
  const { report, policy } = await agent.practice({ opponent: 'easy', ticks: 4 });
  assert.deepEqual(
    [report, policy.version, policy.calls, (await agent.policyStatus()).calls],
    [2, 1, 2, 3],
  );
});

test('a run takes the sides, options and levels of the match and the request', async (context) => {
  const { games, definition } = spied();
  const alliances = { west: ['red', 'green'], east: ['blue'] };
  const { agent } = live(
    context,
    definition,
    { alliances, options: { fog: true, size: 5 } },
    { matchOptions: { size: 2 } },
  );
  await agent.practice({ ...SHORT, seed: 11 });
  await agent.practice({ ...SHORT, seed: 0, allies: 'hard', options: { fog: false } });
  assert.deepEqual(
    games.slice(1).map(({ setup, bots }) => [setup, bots]),
    [
      [
        { seed: 11, teams: ['red', 'blue', 'green'], alliances, options: { size: 5, fog: true } },
        { red: 'easy', blue: 'easy', green: 'easy' },
      ],
      [
        { seed: 0, teams: ['red', 'blue', 'green'], alliances, options: { size: 2, fog: false } },
        { red: 'hard', blue: 'easy', green: 'hard' },
      ],
    ],
  );
  for (let run = 0; run < 3; run++) await agent.practice(SHORT);
  const seeds = games.slice(3).map(({ setup }) => setup.seed);
  assert.ok(
    new Set(seeds).size > 1 && seeds.every((seed) => seed === (seed & 0x7fffffff)),
    String(seeds),
  );
});

test('the seat plays as an agent under its mandate, whatever that says of absence', async (context) => {
  const { games, definition } = spied();
  const { match, owner } = live(context, definition, {
    controllers: { red: { captain: 'human' } },
  });
  for (const whenAbsent of ['policy', 'bot', 'hold', 'pause']) {
    match.setMandate('red', 'captain', { ...MANDATE, whenAbsent });
    assert.deepEqual(summary(await owner.practice(SHORT)), {
      ok: true,
      outcome: 'running',
      ticks: 4,
      report: 5,
    });
    const { seats } = games.at(-1);
    assert.deepEqual(
      [seats['red captain'], seats['red scout'].controller],
      [{ controller: 'agent', mandate: { ...MANDATE, whenAbsent } }, 'bot'],
    );
  }
});

test('each bot observes and applies in turn, then the policy, with no probe', async () => {
  const { games, definition } = spied();
  await practiceLocal(definition, { ...SHORT, ticks: 1 });
  assert.deepEqual(
    games.map(({ setup, calls }) => [setup.seed, calls]),
    [
      [
        1,
        ['blue observes', 'blue bot', 'green observes', 'green bot', 'red observes', 'red policy'],
      ],
    ],
  );
});

test('practiceLocal takes a seat and teams', async () => {
  const { games, definition } = spied();
  const seat = { team: 'green', role: 'scout' };
  const { policy } = await practiceLocal(definition, SHORT, { seat, teams: ['green', 'blue'] });
  assert.deepEqual(
    [games[0].setup.teams, games[0].seats['green scout'].controller, policy.intentsRejected],
    [['blue', 'green'], 'agent', [{ code: 'forbidden_role', count: 2 }]],
  );
  await assert.rejects(practiceLocal(definition, SHORT, { seat, teams: ['red'] }), {
    code: 'invalid',
  });
});

test('the policy has the seed of the run, its match data and no bucket', async () => {
  const code =
    "let team; function init(data) { team = data.team; } function think() { log(team + Math.random()); return [{ kind: 'hold' }, { kind: 'hold' }]; }";
  const definition = arenaDefinition();
  const { instance } = await loadPolicy('js', code, definition.manifest.control.policy, {
    seed: 9,
    matchData: { team: 'red' },
  });
  const { value } = await instance.call({});
  instance.dispose();
  assert.deepEqual(
    (await practiceLocal(definition, { ...SHORT, ticks: 1, seed: 9, artifact: js(code) })).policy
      .logs,
    value.logs,
  );
  const { policy } = await practiceLocal(definition, { ...SHORT, ticks: 40, artifact: js(code) });
  assert.deepEqual([policy.intentsEmitted, policy.intentsRejected], [40, []]);
});

test('a failed load is a result with the code policy', async (context) => {
  const { agent } = live(context);
  for (const [artifact, code] of [
    [js('('), 'compile'],
    [{ runtime: 'wasm', code: new Uint8Array(4) }, 'bad_module'],
  ]) {
    const result = await agent.practice({ ...SHORT, artifact });
    assert.deepEqual(
      [summary(result), result.policy.version, result.policy.runtime, result.policy.lastError.code],
      [{ ok: false, code: 'policy' }, 0, artifact.runtime, code],
    );
  }
});

for (const [channel, hook, bad] of [
  ['observation', 'observe', {}],
  ['report', 'report', 10],
  ['matchData', 'matchData', {}],
]) {
  test(`a guard drop on ${channel} is a result with the code guard, and is traced`, async (context) => {
    const { agent, traces, match } = live(
      context,
      arenaDefinition(
        class extends Arena {
          constructor(setup) {
            super(setup);
            if (setup.seed === 1) this[hook] = () => bad;
          }
          view(team) {
            return { tick: this.tick, team, x: 0 };
          }
        },
      ),
    );
    assert.deepEqual(summary(await agent.practice({ ...SHORT, seed: 1 })), {
      ok: false,
      code: 'guard',
    });
    assert.deepEqual(
      traces.map((trace) => [trace.kind, trace.channel, trace.match]),
      [['guard_drop', channel, match.id]],
    );
  });
}

test('a game that throws in practice is internal to the agent, and traced with its cause', async (context) => {
  const { agent, traces, match } = live(
    context,
    arenaDefinition(
      class extends Arena {
        constructor(setup) {
          super(setup);
          if (setup.seed === 1) throw new Error('secret');
          if (setup.seed === 2) this.step = () => assert.fail('secret');
        }
      },
    ),
  );
  for (const seed of [1, 2])
    await assert.rejects(agent.practice({ ...SHORT, seed }), {
      code: 'internal',
      message: 'internal',
    });
  await match.step();
  assert.deepEqual(
    traces.map(({ channel, cause }) => [channel, cause.includes('secret')]),
    [
      ['practice', true],
      ['practice', true],
    ],
  );
});

test('each principal has its own limit of runs', async (context) => {
  const { agent, owner } = live(context);
  const runs = await Promise.allSettled(
    [agent, agent, agent, owner, owner, owner].map((seat) => seat.practice(SHORT)),
  );
  assert.deepEqual(
    runs.map(({ value, reason }) => value?.ok ?? reason.code),
    [true, true, 'busy', true, true, 'busy'],
  );
  assert.equal((await agent.practice(SHORT)).ok, true);
});

test('the live match and the event loop go on during a run', async (context) => {
  const { games, definition } = spied();
  const { match, agent } = live(context, definition, {}, { maxMatches: 1 });
  const run = assert.rejects(agent.practice(LONG), { code: 'forbidden' });
  while (games[1].tick === 0) await turn();
  for (let tick = 0; tick < 10; tick++) await turn(await match.step());
  assert.deepEqual([match.tick, games[1].tick < LONG.ticks], [10, true]);
  await match.halt();
  await run;
});

test('practiceLocal lets the event loop turn between rounds that are far apart', async () => {
  const { games, definition } = spied();
  definition.manifest.tickRate = 120;
  definition.manifest.control.policy.hz = 1;
  const run = practiceLocal(definition, { ...SHORT, ticks: 12_000 });
  while (games[0].tick === 0) await turn();
  assert.ok(games[0].tick < 12_000);
  assert.equal((await run).ticks, 12_000);
});

for (const [name, stop, code] of [
  ['halt', (match) => match.halt(), 'forbidden'],
  ['dispose', (match) => match.dispose(), 'forbidden'],
  ['revokeSeat', (match) => match.revokeSeat('red', 'captain'), 'bad_token'],
  [
    'assign',
    (match) => match.assign({ team: 'red', role: 'captain', owner: 'bob', kind: 'human' }),
    'bad_token',
  ],
]) {
  test(`${name} ends a run and stops its game`, async (context) => {
    const { games, definition } = spied();
    const { match, agent } = live(context, definition);
    const run = assert.rejects(agent.practice(LONG), { code });
    while (games[1].tick === 0) await turn();
    await stop(match);
    await run;
    const { tick } = games[1];
    await practiceLocal(arenaDefinition(), { ...SHORT, ticks: 20 });
    assert.equal(games[1].tick, tick);
  });
}

test('a run that outlives its match still answers', async (context) => {
  const { match, agent } = live(context);
  const run = agent.practice({ ...SHORT, ticks: 50 });
  match.end('draw');
  assert.equal((await run).ticks, 50);
});
