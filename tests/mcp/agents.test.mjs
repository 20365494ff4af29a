// The tools, as the official MCP clients meet them.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createInterface } from 'node:readline';
import { json as readJson } from 'node:stream/consumers';
import { describe, test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { buildBriefing, servedSkills, surfaceHash, topicPage } from 'playerthree';
import { createPlayerThreeHost } from 'playerthree/host';
import { createMcpRequestHandler, listenMcp, toolSurface } from 'playerthree/mcp';
import { Arena, arenaDefinition } from '../support/arena.mjs';
import { connect, ERAS, errorOf, raw, rpc } from '../support/mcp.mjs';
import { inRepo } from '../support/programs.mjs';
import { eventually, mover, withPool } from '../support/servers.mjs';
import { servedArena } from './served.mjs';

const EXAMPLES = {
  C: [inRepo('target/c/rush')],
  Node: [process.execPath, inRepo('examples/typescript/dist/main.js')],
};
const GATHERER = `
  let home;
  function init(matchData) { home = matchData.home; }
  const think = (obs) => obs.units.filter((unit) => !unit.goal).map((unit, index) => {
    const goal = unit.load > 0 ? home : (obs.crystals[index] ?? { x: 11 + index, y: 5 });
    return { kind: 'move', unit: unit.id, x: goal.x, y: goal.y };
  });`;

/** A connected client whose `use` gives a tool's structured result, which the client has checked against its schema. */
async function attach(context, url, token, era = '2026') {
  const agent = await connect(era, url, token);
  context.after(agent.close);
  const { tools } = await agent.client.listTools();
  async function use(name, args) {
    const result = await agent.call(name, args);
    assert.equal(errorOf(result), undefined, result.content[0].text);
    return result.structuredContent;
  }
  return {
    ...agent,
    tools,
    use,
    fault: async (name, args) => JSON.parse((await agent.call(name, args)).content[0].text),
  };
}

describe('a whole match against each example', { concurrency: true }, () => {
  for (const [example, [program, ...first]] of Object.entries(EXAMPLES)) {
    for (const era of ERAS) {
      test(`${example}, with the client of ${era}`, { timeout: 120_000 }, async (context) => {
        const game = spawn(program, [...first, '--agent', 'rookie'], {
          stdio: ['ignore', 'pipe', 'inherit'],
        });
        context.after(() => game.kill());
        const printed = [];
        createInterface({ input: game.stdout }).on('line', (line) => printed.push(line));
        const [, url, token] = (await eventually(() => printed[0], 60_000)).match(
          / (http:\S+) --header "Authorization: Bearer (\S+)"$/,
        );
        const { use } = await attach(context, url, token, era);

        const briefing = await use('game_briefing');
        assert.deepEqual(
          [briefing.phase, briefing.game.id, briefing.commands],
          ['lobby', 'crystal-rush', [{ role: 'captain', phase: 'lobby' }]],
        );
        assert.match((await use('game_briefing', { topic: 'types' })).text, /enemyScore/);
        assert.match(
          (await use('game_skill', { name: 'playerthree-policy-author', path: 'SKILL.md' })).text,
          /function think/,
        );
        const artifact = { runtime: 'js', code: GATHERER };
        assert.ok(
          (await use('practice_run', { opponent: 'rookie', ticks: 300, seed: 1, artifact })).report
            .score > 0,
        );
        assert.equal((await use('policy_deploy', artifact)).version, 1);
        await use('game_ready');
        const started = await eventually(
          async () => (await use('game_wait', { seconds: 30 })).observation,
        );
        assert.match((await use('game_briefing', { topic: 'match-data' })).text, /^walls/m);
        assert.deepEqual(
          await use('game_act', {
            intents: [{ kind: 'move', unit: started.units[0].id, x: 1, y: 5 }],
          }),
          { acks: [{ ok: true }] },
        );
        assert.equal(
          (await use('policy_deploy', { runtime: 'js', code: 'const think = () => [];' })).version,
          2,
        );
        assert.equal((await use('policy_rollback', { version: 1 })).version, 1);
        assert.match((await use('pool_publish')).policyId, /^pol_/);
        assert.ok((await use('game_wait', { seconds: 0.5 })).tick >= 10);
        assert.ok((await use('policy_status')).policy.calls > 0);
        const { outcome, report, policy } = await use('game_wait', { seconds: 60 });
        assert.ok(report.score > 0 && policy.calls > 10);
        assert.equal((await use('game_observe')).previousMatch.outcome, outcome);
        await eventually(() =>
          printed.some((line) => new RegExp(`^red +${outcome} +\\d+ crystals +agent`).test(line)),
        );
      });
    }
  }
});

/** A host on a virtual clock, with its endpoint. Each call lets enough time pass for the rate limit. */
function hosted(context, definition = arenaDefinition(), options = {}) {
  withPool(definition.manifest);
  const host = createPlayerThreeHost({ definition });
  context.after(() => host.dispose());
  const traces = [];
  host.onTrace((trace) => traces.push(trace));
  let now = 1e6;
  const pass = (ms) => host.setTime((now += ms));
  pass(0);
  const { url } = listenMcp(host, options);
  async function agentFor(token) {
    const agent = await attach(context, url, token);
    const paced =
      (ask) =>
      (...args) => (pass(100), ask(...args));
    return {
      ...agent,
      unpaced: agent.call,
      call: paced(agent.call),
      use: paced(agent.use),
      fault: paced(agent.fault),
    };
  }
  async function enlist(owner, roles = ['captain'], name = 'Ada') {
    await host.commanders.ensure(owner);
    const { id } = await host.commanders.create(owner, {
      name,
      kind: 'agent',
      roles,
      isolation: { independentSessions: false },
      metadata: { model: name },
    });
    const seat = (team, role = 'captain') => ({
      team,
      role,
      owner,
      kind: 'agent',
      commander: { id },
    });
    return { id, seat, ...(await agentFor(host.commanders.token(owner, id))) };
  }
  const create = (settings) =>
    host.createMatch({ seed: 7, realtime: false, teams: ['red', 'blue'], ...settings });
  async function seated() {
    const match = create({ controllers: { red: { captain: 'agent' } } });
    return { match, ...(await agentFor(match.mintSeatToken('red', 'captain'))) };
  }
  return { host, url, traces, pass, agentFor, enlist, create, seated };
}

test('every tool is offered in order, and only with its mode', async (context) => {
  const all = [
    'game_briefing',
    'game_observe',
    'game_act',
    'game_sequence',
    'game_wait',
    'game_ready',
    'game_skill',
  ];
  all.push(
    'policy_deploy',
    'policy_status',
    'policy_rollback',
    'practice_run',
    'policy_review',
    'pool_publish',
    'game_say',
  );
  assert.deepEqual(
    (await hosted(context).seated()).tools.map(({ name }) => name),
    all,
  );

  const definition = arenaDefinition();
  for (const mode of ['sequence', 'chat', 'practice', 'policy'])
    delete definition.manifest.control[mode];
  const { url, token } = await servedArena(context, { definition });
  const { tools, fault } = await attach(context, url, token);
  assert.deepEqual(
    tools.map(({ name }) => name),
    ['game_briefing', 'game_observe', 'game_act', 'game_wait', 'game_ready', 'game_skill'],
  );
  assert.deepEqual(
    [await fault('policy_status'), await fault('fly')],
    [{ error: 'mode_unavailable' }, { error: 'bad_message' }],
  );
});

test('arguments are refused with a place and a type', async (context) => {
  const { fault } = await hosted(context).seated();
  const hold = { kind: 'hold' };
  const refused = [
    ['game_act', {}, 'missing_field', ['intents']],
    ['game_act', { intents: [] }, 'range', ['intents']],
    ['game_act', { intents: Array(5).fill(hold) }, 'too_long', ['intents']],
    ['game_act', { intents: [hold], role: 'king' }, 'enum', ['role']],
    ['game_observe', { fields: ['x', 'x'] }, 'range', ['fields']],
    ['game_observe', { page: 2 }, 'range', ['page']],
    ['game_observe', { feilds: ['x'] }, 'unknown_field', ['?']],
    ['game_wait', { seconds: 61 }, 'range', ['seconds']],
    ['game_wait', { seconds: 1, until: ['hit', 'hit'] }, 'range', ['until']],
    ['game_sequence', { steps: [{ in: 21, intents: [hold] }] }, 'range', ['steps', 0, 'in']],
    ['game_briefing', { page: 1 }, 'missing_field', ['topic']],
    ['game_briefing', { topic: 'cheats' }, 'enum', ['topic']],
    ['game_briefing', { topic: 'intents', page: 9 }, 'range', ['page']],
    ['game_skill', { name: 'arena-reference', path: '../x' }, 'enum', ['path']],
    ['policy_deploy', { runtime: 'lua', code: 'x' }, 'enum', ['runtime']],
    [
      'practice_run',
      { opponent: 'easy', ticks: 1, artifact: { runtime: 'js' } },
      'missing_field',
      ['artifact', 'code'],
    ],
  ];
  for (const [tool, args, schemaCode, path] of refused) {
    const { expected, ...rest } = await fault(tool, args);
    assert.deepEqual(
      [rest, typeof expected],
      [{ error: 'invalid', schemaCode, path }, 'string'],
      tool,
    );
  }
  assert.deepEqual(await fault('game_observe', { role: 'scout' }), { error: 'forbidden' });
  assert.deepEqual(
    (await fault('game_act', { intents: [hold, 7] })).acks.map(({ code }) => code),
    [undefined, 'invalid'],
  );
});

test('a commander names its role, and each goes to its own seat or to the lobby', async (context) => {
  const { host, enlist, create } = hosted(context);
  const { id, seat, use, fault } = await enlist('owner-ann', ['scout', 'captain']);
  const match = create({ assignments: [seat('red')], readySeconds: 60 });
  const commands = (phase) => [
    { role: 'scout', phase: 'lobby' },
    { role: 'captain', phase, team: 'red' },
  ];
  const briefing = await use('game_briefing');
  assert.deepEqual(
    [briefing.seat.role, briefing.seat.team, briefing.commands],
    ['scout', undefined, commands('lobby')],
  );
  assert.deepEqual(
    [(await fault('game_observe')).path, await fault('game_observe', { role: 'medic' })],
    [['role'], { error: 'forbidden' }],
  );
  const act = (role) => fault('game_act', { role, intents: [{ kind: 'hold' }] });
  assert.deepEqual(
    [await act('scout'), await act('captain')],
    [{ error: 'not_in_match' }, { error: 'paused' }],
  );
  await use('game_ready', { role: 'captain' });
  assert.deepEqual(
    [(await use('game_briefing', { role: 'captain' })).commands, await act('captain')],
    [commands('match'), { acks: [{ ok: true }] }],
  );

  await host.commanders.update('owner-ann', id, {
    scopes: ['publish', 'policy'],
    mandate: { autonomy: 'supervised' },
  });
  assert.deepEqual(await fault('game_say', { role: 'captain', text: 'hi' }), {
    error: 'out_of_scope',
  });
  const { approval } = await use('policy_deploy', { role: 'captain', ...mover(1) });
  await host.commanders.resolveApproval('owner-ann', id, approval.id, true);
  assert.equal((await use('pool_publish', { role: 'captain' })).approval.kind, 'publish');
  match.halt();
  assert.equal(
    (await use('game_wait', { role: 'captain', seconds: 60 })).previousMatch.disposition,
    'interrupted',
  );
});

test('a token has 20 calls at once and 10 a second, 4 in flight and 2 waits', async (context) => {
  const { seated, pass } = hosted(context);
  const { unpaced, match } = await seated();
  async function errorsOf(count) {
    const errors = [];
    while (errors.length < count) errors.push(errorOf(await unpaced('game_observe')));
    return errors.filter(Boolean);
  }
  assert.deepEqual(await errorsOf(22), ['rate_limited', 'rate_limited']);
  pass(1000);
  assert.deepEqual(await errorsOf(11), ['rate_limited']);
  pass(2000);
  const waits = [1, 2, 3].map(() => unpaced('game_wait', { seconds: 60 }).then(errorOf));
  const deploys = [1, 2, 3, 4, 5].map(() =>
    unpaced('policy_deploy', mover(1, 'for (let i = 0; i < 4e6; i++);')).then(errorOf),
  );
  assert.deepEqual(
    [(await Promise.all(deploys)).filter(Boolean), await Promise.race(waits)],
    [['busy'], 'busy'],
  );
  match.revokeSeat('red', 'captain');
  assert.deepEqual((await Promise.all(waits)).toSorted(), ['bad_token', 'bad_token', 'busy']);
});

test('a seat token expires unless a request claims it, and a rotated token stops', async (context) => {
  const { host, url, create, pass, enlist } = hosted(context);
  const match = create();
  const [discovered, claimed] = ['captain', 'scout'].map((role) =>
    match.mintSeatToken('red', role),
  );
  const status = async (token, method = 'tools/list') =>
    (await raw(url, token, rpc(method))).status;
  assert.deepEqual(
    [await status(discovered, 'server/discover'), await status(claimed)],
    [200, 200],
  );
  assert.equal(
    (
      await raw(url, discovered, {
        ...rpc('tools/list'),
        headers: { 'content-type': 'text/plain' },
      })
    ).status >= 400,
    true,
  );
  pass(120_000);
  const others = [
    match.tokens.teams.red,
    match.tokens.spectator,
    match.mintHumanToken('red', 'medic'),
  ];
  assert.deepEqual(
    await Promise.all([discovered, claimed, ...others].map((token) => status(token))),
    [401, 200, 401, 401, 401],
  );
  match.dispose();
  assert.equal(await status(claimed), 401);

  const { id, call } = await enlist('owner-ann');
  const [old, waiting] = [
    host.commanders.token('owner-ann', id),
    call('game_wait', { seconds: 60 }),
  ];
  await eventually(() => host.commanders.roster('owner-ann')[0].connected);
  const fresh = await host.commanders.rotate('owner-ann', id);
  assert.deepEqual(
    [errorOf(await waiting), await status(old), await status(fresh)],
    ['bad_token', 401, 200],
  );
});

test('a wait whose client has gone takes no messages', async (context) => {
  const { match, call, use } = await hosted(context).seated();
  const gone = new AbortController();
  const waiting = call('game_wait', { seconds: 60 }, { signal: gone.signal }).catch(() => {});
  await eventually(() => match.status('red', 'captain').agentActive);
  gone.abort();
  await waiting;
  await setTimeout(300);
  match.tell('red', ['captain'], 'still there?');
  assert.equal((await use('game_observe')).messages[0].text, 'still there?');
});

test('a large observation comes in pages of one snapshot', async (context) => {
  class Busy extends Arena {
    events({ team }) {
      return Array.from({ length: 1000 }, (_, index) => ({
        tick: 100_000 * this.tick + index,
        kind: 'found',
        team,
      }));
    }
  }
  const { match, call, use } = await hosted(context, arenaDefinition(Busy)).seated();
  await match.step();
  match.tell('red', ['captain'], 'look');
  const results = [await call('game_observe')];
  await match.step();
  while (results.at(-1).structuredContent.next)
    results.push(await call('game_observe', results.at(-1).structuredContent.next));
  const pages = results.map(({ structuredContent }) => structuredContent);
  assert.ok(pages.length > 1 && results.every(({ content }) => content[0].text.length <= 24_000));
  assert.deepEqual(
    pages.flatMap(({ observation }) => observation.events ?? []).map(({ tick }) => tick),
    Array.from({ length: 1000 }, (_, index) => 100_000 + index),
  );
  assert.deepEqual(
    pages.map(({ tick, messages }) => [tick, messages?.length]),
    pages.map((_, index) => [1, index === 0 ? 1 : undefined]),
  );
  assert.match(results[0].content[0].text, /\n\[page 1\/\d — next: game_observe \{"page":2\}\]$/);
  assert.deepEqual(await use('game_observe', { fields: ['team', 'tick'] }), {
    observation: { tick: 2, team: 'red' },
  });
  assert.equal(errorOf(await call('game_observe', { page: 2 })), 'invalid');
});

test('a wait gives as many of the newest events as fit, and a report only if it does', async (context) => {
  const numbers = (length) => Array.from({ length }, () => 100_000);
  class Wordy extends Arena {
    events({ team }) {
      return Array.from({ length: this.tick }, (_, before) => ({
        tick: before + 1,
        kind: 'found',
        team,
        numbers: numbers(100),
      }));
    }

    observe({ team }) {
      return { tick: this.tick, team, x: 0, events: [] };
    }

    report() {
      return numbers(5000);
    }
  }
  const definition = arenaDefinition(Wordy);
  const list = (max) => ({ t: 'list', max, item: { t: 'int', min: 0, max: 100_000 } });
  definition.manifest.event.fields.numbers = list(100);
  definition.manifest.report = list(5000);
  const { match, call } = await hosted(context, definition).seated();
  await call('game_observe');
  await match.step(100);
  const {
    content,
    structuredContent: { events, eventsDropped },
  } = await call('game_wait', { seconds: 0 });
  assert.ok(content[0].text.length <= 24_000 && events.length > 25);
  assert.deepEqual([events[0].tick, events.at(-1).tick], [eventsDropped + 1, 100]);
  match.forfeit('blue');
  const { outcome, report, omitted } = (await call('game_wait', { seconds: 0 })).structuredContent;
  assert.deepEqual([outcome, report, omitted.includes('report')], ['win', undefined, true]);
});

test("no text of a third party, of the game's faults or of rejected input reaches an agent", async (context) => {
  const MARK = 'zq9mark';
  let isBroken = false;
  class Leaky extends Arena {
    apply(seat, intent, source) {
      if (intent.x === 3) throw new Error(MARK);
      return intent.x === 2 ? { ok: false, code: MARK } : super.apply(seat, intent, source);
    }
    observe(...args) {
      return { ...super.observe(...args), ...(isBroken && { [MARK]: MARK }) };
    }
  }
  const { host, enlist, create, traces, url } = hosted(context, arenaDefinition(Leaky));
  const rival = await enlist(`owner-${MARK}`, ['captain'], MARK);
  const talker = `function think({ tick }) { log('${MARK}'); if (tick % 4) throw new Error('${MARK}'); return tick ? [{ kind: '${MARK}', ${MARK}: 1 }] : []; }`;
  await rival.use('policy_deploy', { runtime: 'js', code: talker });
  const { policyId } = await rival.use('pool_publish');
  const ada = await enlist('owner-ann', ['captain'], MARK);
  const mate = { team: 'red', role: 'scout', owner: `mate-${MARK}`, kind: 'agent' };
  const match = create({ assignments: [ada.seat('red'), mate, rival.seat('blue')] });
  match.setController('red', 'captain', 'policy', { poolPolicy: policyId });
  match.tell('blue', 'all', MARK);
  match.tell('red', ['scout'], MARK);
  host.commanders.tell(`owner-${MARK}`, 'all', MARK);
  await rival.use('game_say', { text: MARK });
  await host.agentSession(match.mintSeatToken('red', 'scout')).control.say(MARK);
  await match.step(8);

  const received = [ada.tools];
  const hear = async (tool, args) => received.push(await ada.call(tool, args));
  const { topics, skills } = await ada.use('game_briefing');
  for (const line of topics) await hear('game_briefing', { topic: line.split(' — ')[0] });
  for (const { name } of skills) await hear('game_skill', { name, path: 'SKILL.md' });
  for (const tool of [
    'game_briefing',
    'game_observe',
    'policy_status',
    'game_ready',
    'pool_publish',
  ])
    await hear(tool);
  assert.equal(
    received.at(-3).structuredContent.policy.errors,
    2,
    'the drafted policy has run and thrown',
  );
  await hear('practice_run', { opponent: 'easy', ticks: 4 });
  match.setController('red', 'captain', 'agent');
  await hear('game_act', {
    intents: [
      { kind: MARK },
      { kind: 'move', x: MARK },
      { kind: 'move', x: 2 },
      { kind: 'move', x: 3 },
    ],
  });
  await hear('game_act', {
    intents: [
      { kind: 'hold', [MARK]: MARK },
      { kind: 'signal_update', id: MARK, update: 'ack' },
    ],
  });
  await hear('game_sequence', { steps: [{ in: 1, intents: [{ kind: MARK }] }] });
  await hear(MARK, { [MARK]: MARK });
  for (const { name, inputSchema } of ada.tools) {
    await hear(name, { [MARK]: MARK });
    for (const key of Object.keys(inputSchema.properties).filter((member) => member !== 'text')) {
      for (const value of [MARK, [MARK], { [MARK]: MARK }]) await hear(name, { [key]: value });
    }
  }
  await hear('policy_deploy', { runtime: 'js', code: 'x', include: [MARK] });
  await hear('policy_deploy', { runtime: 'wasm', code: `${MARK}!` });
  await hear('practice_run', {
    opponent: 'easy',
    ticks: 1,
    artifact: mover(1),
    options: { [MARK]: MARK },
  });
  isBroken = true;
  await hear('game_observe');
  assert.equal(errorOf(received.at(-1)), 'internal');
  await hear('practice_run', { opponent: 'easy', ticks: 4, artifact: mover(3), profile: true });
  await hear('policy_review', { to: 2, every: 1 });
  await hear('game_observe', { sample: true });
  match.forfeit('blue');
  for (const tool of ['game_wait', 'game_wait', 'game_wait']) await hear(tool, { seconds: 0 });
  const token = host.commanders.token('owner-ann', ada.id);
  for (const [method, params] of [
    ['resources/list'],
    ['skills/list'],
    ['resources/read', { uri: `skill://${MARK}` }],
    ['skills/get', { uri: MARK }],
  ]) {
    received.push((await raw(url, token, rpc(method, params))).text);
  }
  assert.doesNotMatch(JSON.stringify(received), new RegExp(MARK));
  assert.ok(
    traces.every(
      ({ kind, message }) =>
        kind !== 'policy_error' || !message.includes(MARK) || message.includes('of blue'),
    ),
  );
});

test('the game hears of consent', async (context) => {
  const heard = [];
  const { seated } = hosted(context, arenaDefinition(), {
    onConsent: (consent) => heard.push(consent),
  });
  const { match, use } = await seated();
  for (const tool of ['game_observe', 'game_ready']) await use(tool);
  assert.deepEqual(heard, [
    { allowed: true, agent: { team: 'red', role: 'captain', kind: 'seat', match: match.id } },
  ]);
});

test('a refusal is told once, and holds for a client that cannot ask', async (context) => {
  const heard = [];
  const { url, token } = await servedArena(context, {
    options: { onConsent: ({ allowed }) => heard.push(allowed) },
  });
  for (const options of [{ onElicit: () => ({ action: 'decline' }) }, {}]) {
    const agent = await connect('2026', url, token, options);
    context.after(agent.close);
    for (let calls = 0; calls < 2; calls++)
      assert.equal(errorOf(await agent.call('game_observe')), 'consent_declined');
  }
  assert.deepEqual(await eventually(() => heard.length > 0 && heard), [false]);
});

test('a handler serves fetch, and a server that has parsed the body; a mount leaves other paths alone', async (context) => {
  const { host, token, url, mounted } = await servedArena(context, { mount: true });
  const handler = createMcpRequestHandler(host);
  const { headers, body } = rpc('tools/call', { name: 'game_observe', arguments: {} });
  const all = {
    ...headers,
    accept: 'application/json, text/event-stream',
    'content-type': 'application/json',
    authorization: `Bearer ${token}`,
  };
  const fetched = (more) =>
    handler.fetch(
      new Request('http://localhost/any', {
        method: 'POST',
        headers: { ...all, ...more },
        body: JSON.stringify(body),
      }),
    );
  assert.deepEqual(
    [
      (await (await fetched()).json()).result.structuredContent.observation.team,
      (await fetched({ authorization: '' })).status,
    ],
    ['red', 401],
  );

  const framework = createServer(async (request, response) =>
    handler(Object.assign(request, { body: await readJson(request) }), response),
  );
  await once(framework.listen(0, '127.0.0.1'), 'listening');
  context.after(() => framework.close());
  const { json } = await raw(`http://127.0.0.1:${framework.address().port}/`, token, {
    headers,
    body,
  });
  assert.equal(json.result._meta['dev.playerthree/surfaceHash'], handler.surfaceHash);

  assert.equal(await (await fetch(`${url}x`)).text(), 'the game');
  mounted.close();
  assert.equal(await (await fetch(url)).text(), 'the game');
  await host.dispose();
  assert.equal((await fetched()).status, 401);
});

test('the guide is the same in process, over MCP and without a host', async (context) => {
  const { host, enlist } = hosted(context);
  const [{ id, use, tools }, { manifest }] = [await enlist('owner-ann'), host.definition];
  const { control } = host.agentSession(host.commanders.token('owner-ann', id));
  const { commands, ...briefing } = await use('game_briefing');
  assert.deepEqual(
    [await control.briefing(), buildBriefing(manifest), commands.length],
    [briefing, briefing, 1],
  );
  assert.deepEqual(
    [briefing.surfaceHash, toolSurface(manifest).map(({ inputSchema }) => inputSchema)],
    [surfaceHash(manifest), tools.map(({ inputSchema }) => inputSchema)],
  );
  assert.deepEqual(await control.briefing('modes'), topicPage(manifest, 'modes'));
  const [{ name, files }] = servedSkills(manifest);
  assert.equal((await control.skill(name, 'RULES.md')).text, files['RULES.md']);
  assert.notEqual(surfaceHash({ ...manifest, doc: 'Reworded.' }), briefing.surfaceHash);
});
