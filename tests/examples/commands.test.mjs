// docs/commands.md must list everything that can be called by name, and its shapes must fit real results.

import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { LADDER, playLadder, publish, withLadder } from '../support/entrants.mjs';
import { inRepo, startC } from '../support/programs.mjs';
import { mover, serverInC, withPool } from '../support/servers.mjs';
import { NORTH, tricksHost } from '../support/tricks.mjs';

const read = (path) => readFileSync(inRepo(path), 'utf8');
const matchesOf = (text, pattern) => [...text.matchAll(pattern)].map(([, found]) => found);
const codeSpans = (cell) => matchesOf(cell, /`([^`]+)`/g);

/** The rows of a section's tables, as `{name, cells}`. A row with two names is given twice. */
function rowsOf(heading) {
  const sections = read('docs/commands.md').split(/^## /m);
  const lines = sections.find((text) => text.startsWith(`${heading}\n`)).split('\n');
  const isHeader = (index) => lines[index + 1]?.startsWith('|---');
  return lines
    .filter((line, index) => line.startsWith('| `') && !isHeader(index))
    .map((line) => line.split('|').slice(1, -1))
    .flatMap((cells) => codeSpans(cells[0]).map((name) => ({ name, cells })));
}

const SHAPES = new Map(rowsOf('Shapes').map(({ name, cells }) => [name, codeSpans(cells[1])[0]]));

/** Turns the page's notation into a function that says whether a value fits it. */
function compile(notation) {
  const tokens = notation.match(/\.\.\.|"[^"]*"|<\w+>|\w+|\S/g);
  const accept = (token) => tokens[0] === token && Boolean(tokens.shift());
  const expect = (token) => assert.ok(accept(token), `${notation}: expected ${token}`);
  const isObject = (value) => typeof value === 'object' && value && !Array.isArray(value);
  const isScalar = (value) => ['string', 'number', 'boolean'].includes(typeof value);

  function named(name) {
    assert.ok(SHAPES.has(name), `${notation}: ${name} is not a shape`);
    return compile(SHAPES.get(name));
  }

  function alternatives() {
    const options = [single()];
    while (accept('or')) options.push(single());
    return options.length === 1 ? options[0] : (value) => options.some((fits) => fits(value));
  }

  function single() {
    const token = tokens.shift();
    if (token === '{') return tokens[0].startsWith('<') ? map() : object();
    if (token === '[') {
      const fits = alternatives();
      expect(']');
      return (value) => Array.isArray(value) && value.every(fits);
    }
    if (token.startsWith('<')) return () => true;
    if (/^(".*"|true|false|null)$/.test(token)) return (value) => value === JSON.parse(token);
    if (/^(string|number|boolean)$/.test(token)) return (value) => typeof value === token;
    return named(token);
  }

  function map() {
    tokens.shift();
    expect(':');
    const fits = alternatives();
    expect('}');
    return (value) => isObject(value) && Object.values(value).every(fits);
  }

  function object() {
    const members = [];
    do {
      if (accept('...')) {
        members.push(...named(tokens.shift()).members);
      } else {
        const key = tokens.shift();
        const isOptional = accept('?');
        members.push({ key, isOptional, fits: accept(':') ? alternatives() : isScalar });
      }
    } while (accept(','));
    expect('}');
    const fitsAll = (value) =>
      isObject(value) &&
      Object.keys(value).every((key) => members.some((member) => member.key === key)) &&
      members.every(({ key, isOptional, fits }) => (key in value ? fits(value[key]) : isOptional));
    return Object.assign(fitsAll, { members });
  }

  const fits = alternatives();
  assert.deepEqual(tokens, [], notation);
  return fits;
}

/** One table of the page. It remembers which rows have been checked against a real value. */
function table(heading) {
  const rows = rowsOf(heading).map(({ name, cells }) => ({
    name,
    argumentNames: matchesOf(cells[1], /(\w+)/g),
    fits: compile(codeSpans(cells[2])[0]),
    isChecked: false,
  }));
  return {
    names: [...new Set(rows.map(({ name }) => name))].sort(),
    unchecked: () => rows.filter((row) => !row.isChecked).map(({ name }) => name),
    check(name, args, value) {
      const row = rows.find((each) => each.name === name && each.fits(value));
      assert.ok(row, `${heading}: the page has no ${name} that fits ${JSON.stringify(value)}`);
      for (const key of Object.keys(args))
        assert.ok(row.argumentNames.includes(key), `${heading}: ${name} lacks the argument ${key}`);
      row.isChecked = true;
      return value;
    },
  };
}

/** The Rust source under a folder of core, without its tests. */
function sourceIn(folder) {
  return readdirSync(inRepo(`core/src/${folder}`), { recursive: true })
    .filter((path) => path.endsWith('.rs') && !path.includes('tests'))
    .map((path) => read(`core/src/${folder}/${path}`).split('#[cfg(test)]\nmod tests')[0])
    .join('\n');
}

const enumBody = (source, name) =>
  source.match(new RegExp(`^( *)(?:pub\\S* )?enum ${name}\\b.*?^\\1\\}`, 'ms'))[0];
const wordsOf = (source, name) => matchesOf(enumBody(source, name), / = "(\w+)",$/gm).sort();

test('the page lists every command, seat call, message and event', () => {
  const wire = sourceIn('wire');
  const commandsIn = (file) => matchesOf(read(`core/src/wire/${file}`), /^ +"([\w.]+)" => /gm);
  const inCore = new Set(['match_commands.rs', 'library_commands.rs'].flatMap(commandsIn));
  const onPage = new Set([...table('Match commands').names, ...table('Library commands').names]);
  assert.deepEqual(onPage, inCore);
  assert.deepEqual(table('Seat calls').names, wordsOf(sourceIn('control/calls'), 'Method'));
  assert.deepEqual(table('Messages').names, wordsOf(wire, 'Op'));

  const variant = /^ {4}(?:#\[serde\(rename = "(\w+)"\)\]\n {4})?([A-Z]\w+)/gm;
  const events = [...enumBody(wire, 'EventJson').matchAll(variant)].map(
    ([, renamed, name]) => renamed ?? name[0].toLowerCase() + name.slice(1),
  );
  // A reply goes to `on_reply`, as the result of its call.
  assert.deepEqual(new Set([...table('Events').names, 'reply']), new Set(events));
});

test('every shape can be read, and refuses what it does not describe', () => {
  for (const notation of SHAPES.values()) compile(notation);
  const fits = compile('{...Score, best?: [Outcome] or null}');
  const score = { wins: 1, losses: 0, draws: 0 };
  assert.ok(fits(score) && fits({ ...score, best: ['win'] }) && fits({ ...score, best: null }));
  for (const change of [{ more: 1 }, { best: ['won'] }, { wins: {} }])
    assert.ok(!fits({ ...score, ...change }), JSON.stringify(change));
  assert.ok(!fits({ wins: 1 }));
});

const CAPTAIN = { team: 'red', role: 'captain' };
const SUPERVISED = { autonomy: 'supervised', whenAbsent: 'pause', directive: { stance: 'calm' } };
const PRACTICE = { opponent: 'easy', ticks: 5 };
const BROKEN = { runtime: 'js', code: 'function (' };
const CLUMSY = {
  runtime: 'js',
  code: `function think({ tick }) {
    if (tick > 4) throw Error('oops');
    return tick ? [{ kind: 'fly' }] : [];
  }`,
};
const SKILL = {
  name: 'opening',
  description: 'How to open.',
  files: { 'SKILL.md': '---\nname: opening\ndescription: How to open.\n---\nMove.\n' },
};

test('the results of a played match fit the page', async (context) => {
  const [commands, calls, messages, events] = [
    'Match commands',
    'Seat calls',
    'Messages',
    'Events',
  ].map(table);
  const c = startC('scenario');
  context.after(c.stop);
  const replies = new Map();

  async function send(request) {
    const { heard, ...answer } = await c.ask(request);
    for (const { event, ...rest } of heard) {
      if (event) events.check(event, {}, rest);
      else replies.set(rest.ticket, rest);
    }
    return answer;
  }
  async function ask(request) {
    let answer = await send(request);
    for (const { ticket } = answer; ticket; await setTimeout(2)) {
      await send({ do: 'poll', now: 0 });
      if ((answer = replies.get(ticket))) break;
    }
    assert.equal(answer.error, undefined, JSON.stringify(request));
    return answer.result;
  }
  const command = async (name, args = {}) =>
    commands.check(name, args, await ask({ do: 'command', name, args }));
  async function principalOf(token) {
    const principal = await ask({ do: 'authenticate', token });
    assert.ok(compile('Principal')(principal), JSON.stringify(principal));
    return principal;
  }

  const manifest = withPool(JSON.parse(read('tests/cases/arena.json')), withLadder);
  manifest.skills = [SKILL];
  const settings = {
    alliances: { pact: ['red', 'green'], blue: ['blue'] },
    observerPolicy: { allowOmniscient: true, public: false, minDelayMs: 0 },
  };
  await ask({ do: 'open', manifest: JSON.stringify(manifest), now: 0, settings });
  await command('assign', { ...CAPTAIN, owner: 'ada', kind: 'agent', ownerControl: true });
  const owner = await principalOf((await command('info')).tokens.teams.red);
  const agent = await principalOf(await command('mintSeatToken', CAPTAIN));
  const grant = { kind: 'omniscient', teams: ['red', 'blue', 'green'], delayMs: 0 };
  await principalOf(await command('mintObserverToken', { grant, owner: 'bo', ttlSeconds: 9 }));

  const call = async (method, args = {}) =>
    calls.check(
      method,
      args,
      await ask({ do: 'call', principal: agent, ...CAPTAIN, method, args }),
    );
  async function message(op, args) {
    const answer = await ask({ do: 'message', principal: owner, message: { op, seq: 1, ...args } });
    assert.ok(compile('MessageResult')(answer) && answer.ok, JSON.stringify(answer));
    return messages.check(op, args, answer.data);
  }

  // The match is held.
  await command('holdStart');
  await command('setLobbyStart', { kind: 'countdown', at: 5000 });
  await call('observe');
  await command('readyCheck', { seconds: 60 });
  await command('readiness');
  for (const name of ['humanJoined', 'setHumanReady'])
    await command(name, { ...CAPTAIN, flag: true });
  await command('start');
  await command('setRoundDeadline', { ms: 60_000 });
  await call('ready');

  // The agent reads, deploys and plays.
  await call('briefing');
  await call('briefing', { topic: 'intents', page: 1 });
  await call('skill', { name: SKILL.name, path: 'SKILL.md', offset: 0 });
  for (const artifact of [BROKEN, mover(1), CLUMSY]) await call('policyDeploy', artifact);
  for (const artifact of [BROKEN, mover(1)])
    await call('practice', { ...PRACTICE, artifact, profile: true });
  await call('review', { from: 0, to: 0 });
  await command('subscribeView', { team: 'red' });
  const { stream } = await command('stream', { ...CAPTAIN, everyTicks: 3 });
  await message('stream', { role: 'scout', everyTicks: 3 });
  for (let tick = 0; tick < 8; tick++) await ask({ do: 'step' });
  await call('act', { intents: [{ kind: 'hold' }, { kind: 'move', x: 8 }, { kind: 'fly' }] });
  await call('sequence', { steps: [{ in: 1, intents: [{ kind: 'hold' }] }], cancelOn: ['hit'] });
  await call('sequence', { steps: 1 });
  await call('say', { text: 'hello' });
  await command('tell', { team: 'red', roles: 'all', text: 'go', ping: { x: 1 } });
  await call('observe', { since: 0 });
  await message('tell', { roles: ['captain'], text: 'go' });
  await call('wait', { seconds: 1, until: ['hit'] });
  const status = await call('policyStatus');
  assert.ok(status.lastError && status.lastInvalid);
  await call('policyRollback', { version: status.version - 1 });
  await call('practice', { games: 2, opponent: 'easy', ticks: 5, artifact: BROKEN });
  await call('withdraw', await call('publish'));
  await call('ladder');
  await message('call', { role: 'captain', method: 'observe' });

  // The owner supervises.
  await command('setMandate', { ...CAPTAIN, mandate: SUPERVISED });
  await message('mandate', { role: 'captain', mandate: SUPERVISED });
  let { approval } = await call('policyDeploy', mover(2));
  await command('status', CAPTAIN);
  await command('resolveApproval', { ...CAPTAIN, id: approval.id, approve: true });
  ({ approval } = await call('publish'));
  await message('resolveApproval', { role: 'captain', id: approval.id, approve: true });
  await command('setScopes', { ...CAPTAIN, scopes: ['act'] });
  await message('scopes', { role: 'scout', scopes: ['say'] });
  await command('setController', { team: 'blue', role: 'captain', controller: 'policy' });
  await message('controller', { role: 'scout', controller: 'human' });
  await message('mint', { role: 'scout' });
  await message('stream', { role: 'scout', everyTicks: 0 });
  await command('revokeToken', { token: await command('mintHumanToken', CAPTAIN) });
  await command('revokeSeat', CAPTAIN);
  assert.ok(await command('paused'));

  // The game reads, and ends the match.
  for (const after of [0, 7]) await command('viewMessages', { team: 'red', after });
  await command('unsubscribeView', { team: 'red' });
  await command('endStream', { stream });
  await command('forfeit', { team: 'green' });
  await command('end', { result: { pact: 'loss', blue: 'win' } });
  assert.ok((await command('observerFrames', { grant, after: 0 })).length > 1);
  for (const name of ['outcome', 'rank', 'view', 'report']) await command(name, { team: 'red' });
  for (const name of ['seats', 'debugView', 'replay', 'metrics', 'metricRows', 'halt'])
    await command(name);

  // The C arena has no turns.
  const cards = tricksHost(context, { control: { turns: { secondsPerMove: 9 } } });
  const { match } = cards.create({ north: 'human' });
  commands.check('toMove', {}, match.toMove());
  calls.check('wait', {}, await match.seat(...NORTH).wait({ seconds: 0 }));

  assert.deepEqual([...commands.unchecked(), ...calls.unchecked(), ...messages.unchecked()], []);
  assert.deepEqual(
    events.unchecked(),
    ['status', 'said', 'consent', 'signIn'],
    "only a host's are left",
  );
});

test("the library's results fit the page", async (context) => {
  const [commands, calls, events] = ['Library commands', 'Seat calls', 'Events'].map(table);
  const server = await serverInC(context).open({ edit: withLadder });
  const run = async (name, args = {}) => commands.check(name, args, await server.run(name, args));
  const owner = 'player-one';
  const identity = {
    name: 'Ada',
    kind: 'agent',
    roles: ['captain'],
    isolation: { independentSessions: false },
    metadata: { provider: 'a', model: 'b', scaffoldVersion: 'c' },
  };

  await run('ready');
  await run('commanders.ensure', { owner });
  const { id } = await run('commanders.create', { owner, identity });
  const lane = { owner, id, role: 'captain' };
  await run('commanders.rename', { owner, id, identity });
  await run('commanders.rotate', { owner, id });
  const token = await run('commanders.token', { owner, id });
  const call = async (method, args = {}) =>
    calls.check(method, args, await run('call', { token, role: 'captain', method, args }));
  await run('authenticate', { token });
  await run('commanders.owners');
  await run('commanders.has', { owner });

  await call('briefing');
  await call('observe');
  await call('say', { text: 'hello' });
  await run('commanders.tell', { owner, ids: 'all', text: 'go', ping: { x: 1 } });
  await call('wait', { seconds: 1 });
  await run('commanders.chat', { owner });
  for (const x of [1, 2]) await run('commanders.deploy', { ...lane, artifact: mover(x) });
  await run('commanders.rollback', { ...lane, version: 1 });
  await run('commanders.source', { owner, id, version: 1 });
  await run('commanders.practice', { ...lane, request: PRACTICE });
  await run('commanders.review', { ...lane, request: {} });
  const { policyId } = await run('commanders.publish', lane);
  await publish(server, 'player-two', mover(9));
  await run('ladder.start', LADDER);
  await playLadder(server, 1);
  for (const name of ['stop', 'activity', 'leaderboard']) await run(`ladder.${name}`);
  for (const name of ['entry', 'matches']) await run(`ladder.${name}`, { id: policyId });
  await call('ladder', { policyId, onlyLosses: false });
  await run('commanders.update', { owner, id, patch: { mandate: { autonomy: 'supervised' } } });
  const { approval } = await call('policyDeploy', mover(3));
  const reservation = { team: 'red', start: { kind: 'ready' } };
  await run('commanders.reserve', { ...lane, reservation });
  await run('commanders.roster', { owner });
  await run('commanders.policyStatus', lane);
  await run('commanders.resolveApproval', { owner, id, approvalId: approval.id, approve: true });
  await run('commanders.revalidate', { owner, id });

  const assignments = [{ ...CAPTAIN, owner, kind: 'agent', commander: { id } }];
  const controllers = { blue: { captain: 'policy' } };
  for (let count = 0; count < 2; count++) {
    const match = await server.createMatch({ assignments, controllers });
    await match.step(3);
    await run('commanders.roster', { owner });
    await match.command('end', { result: 'draw' });
    await match.dispose();
    await run('flush');
  }
  assert.ok((await call('observe')).previousMatch);

  const [past] = await run('history.list');
  assert.ok((await run('history.page', { owner, limit: 1 })).next);
  for (const name of ['get', 'find', 'replay', 'delete'])
    assert.ok(await run(`history.${name}`, { id: past.id }));
  await run('pool.list', { role: 'captain' });
  await run('pool.draft', { role: 'captain' });
  await run('pool.setDisabled', { id: policyId, disabled: true });
  await run('pool.entries');
  await run('pool.unpublish', { id: policyId });
  await run('commanders.delete', { owner, id });
  await run('commanders.remove', { owner });
  await run('close');

  assert.deepEqual(commands.unchecked(), []);
  assert.ok(server.heard.some(({ event }) => event === 'said'));
  for (const { event, ...rest } of server.heard) events.check(event, {}, rest);
});
