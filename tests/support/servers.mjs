// One interface to a game server of the arena, through C and through Node. Calls reject with {code, reason}.

import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { createPlayerThreeHost } from 'playerthree/host';
import { listenMcp } from 'playerthree/mcp';
import { replaySeriesGame, runSeries } from 'playerthree/series';
import { arenaDefinition } from './arena.mjs';
import { PLATFORM } from './platforms.mjs';
import { assemble, inRepo, startProgram } from './programs.mjs';

export const QUOTA = 2;
export const mover = (x, extra = '') => ({
  runtime: 'js',
  code: `${extra}function think() { return [{ kind: 'move', x: ${x} }]; }`,
});

const MOVER =
  assemble(`(module (memory (export "memory") 1 1) (data (i32.const 0) "[{\\"kind\\":\\"move\\",\\"x\\":X}]########")
  (func (export "alloc") (param i32) (result i32) i32.const 1024)
  (func (export "think") (param i32 i32) (result i64) i64.const 23))`).toString('latin1');

/** Modules with different `marks` have different hashes. */
export function wasmMover(x, mark = 0) {
  return {
    runtime: 'wasm',
    code: Buffer.from(
      MOVER.replace('X}]########', `${x}}]${String(mark).padStart(8)}`),
      'latin1',
    ).toString('base64'),
  };
}

const scratch = mkdtempSync(join(tmpdir(), 'playerthree-'));
process.once('exit', () => rmSync(scratch, { recursive: true, force: true }));

export const tempDir = () => mkdtempSync(join(scratch, 'data-'));

/** Resolves with what `check` gives once that is truthy, and fails after `limitMs`. */
export async function eventually(check, limitMs = 20_000) {
  for (const deadline = Date.now() + limitMs; ; await setTimeout(10)) {
    const result = await check();
    if (result) return result;
    if (Date.now() > deadline) throw new Error(`not true in time: ${check}`);
  }
}

/** The arena with a pool, after `edit`. */
export function withPool(manifest, edit = () => {}) {
  manifest.control.pool = { maxPublishedPerPrincipal: QUOTA };
  edit(manifest);
  return manifest;
}

export function mapStore() {
  const records = new Map();
  const get = (kind, key) => records.get(`${kind} ${key}`)?.value ?? null;
  return {
    records,
    get: async (kind, key) => get(kind, key),
    list: (kind) =>
      [...records.values()].filter((record) => record.kind === kind && record.value !== null),
    commit(writes) {
      if (
        writes.some(
          ({ kind, key, expected }) => expected !== undefined && expected !== get(kind, key),
        )
      )
        return false;
      for (const { kind, key, value } of writes)
        records.set(`${kind} ${key}`, { kind, key, value });
      return true;
    },
  };
}

/** What both bindings have on top of `run`, `createMatch` and `heard`. */
function withShorthands(server) {
  const { run } = server;
  server.enlist = async (owner, identity = {}) => {
    await run('commanders.ensure', { owner });
    const whole = {
      name: 'Ada',
      kind: 'agent',
      roles: ['captain'],
      isolation: { independentSessions: false },
      ...identity,
    };
    const { id } = await run('commanders.create', { owner, identity: whole });
    return server.commander(owner, id, whole.kind, await run('commanders.token', { owner, id }));
  };
  server.commander = (owner, id, kind = 'agent', token = undefined) => ({
    owner,
    id,
    token,
    ask: (name, args) => run(`commanders.${name}`, { owner, id, ...args }),
    status: async () =>
      (await run('commanders.roster', { owner })).find((status) => status.id === id),
    agent: (method, args, role = 'captain') => run('call', { token, role, method, args }),
    seat: (team, role = 'captain', more = {}) => ({
      team,
      role,
      owner,
      kind,
      commander: { id },
      ...more,
    }),
  });
  return server;
}

/** With `through`, that command starts the program. Its `open` takes the storage options, with `ownStore` for a store of callbacks, `edit` for the manifest and `independent` for the game. */
export function serverInC(context, { workers, core, through = [], platform = PLATFORM } = {}) {
  const command = [
    ...through,
    ...platform.command('server'),
    ...(workers === undefined ? [] : [workers]),
  ];
  const [program, ...words] = core === undefined ? command : ['taskset', '-c', core, ...command];
  const c = startProgram(program, words);
  const [heard, replies] = [[], new Map()];
  let [matchCount, isOpen, isClosing, polling, oauth] = [0, false, false];

  async function send(request) {
    const { heard: since, ...answer } = await c.ask(request);
    for (const event of since) {
      if (event.ticket === undefined) heard.push(event);
      else replies.set(event.ticket, event);
      if (event.event === 'signIn') void answerSignIn(event);
    }
    return answer;
  }

  async function answerSignIn({ subject, claims }) {
    const { owner, id } = (await oauth.commanderOf(subject, claims)) ?? {};
    await server.setCommander(subject, { owner, id });
  }

  async function ask(request) {
    let answer = await send(request);
    const { ticket } = answer;
    if (ticket !== undefined) {
      while (!replies.has(ticket)) await send({ do: 'poll' });
      answer = replies.get(ticket);
    }
    if (answer.error) throw Object.assign(new Error(answer.error.reason), answer.error);
    return answer.result ?? null;
  }

  const server = withShorthands({
    heard,
    process: c.process,
    async open({ ownStore, edit, independent, ...args } = {}) {
      const manifest = withPool(
        JSON.parse(readFileSync(inRepo('tests/cases/arena.json'), 'utf8')),
        edit,
      );
      await ask({ do: 'open', manifest: JSON.stringify(manifest), ownStore, independent, args });
      replies.clear();
      [matchCount, isOpen] = [0, true];
      return server;
    },
    async close() {
      if (isOpen && c.process.exitCode === null && !c.process.killed) await ask({ do: 'close' });
      isOpen = false;
    },
    run: (name, args) => ask({ do: 'command', name, args }),
    /** Starts a command, and does not poll for its result. */
    post: (name, args) => send({ do: 'command', name, args }),
    runBlocking: (name, args) => ask({ do: 'run', name, args }),
    reset: (url) => ask({ do: 'reset', name: url }),
    poll: () => ask({ do: 'poll' }),
    /** It then answers nothing more. */
    pollForEver: () => ask({ do: 'pollForEver' }),
    kill: () => c.process.kill('SIGKILL') && once(c.process, 'exit'),
    series: (series, { cancelAt, table = 'standings' } = {}) =>
      ask({ do: 'series', args: { series, cancelAt, table } }),
    seriesGame: (series, number) => ask({ do: 'seriesGame', args: { series, number } }),
    listen({ port = 0, ...options } = {}) {
      oauth = options.oauth;
      return ask({ do: 'listen', port, args: options });
    },
    setKeys: (keys) => ask({ do: 'setKeys', args: keys }),
    setCommander: (subject, commander) =>
      ask({ do: 'setCommander', args: { subject, ...commander } }),
    /** Polls until the test is over, as a game's loop does. */
    keepPolling() {
      polling = (async () => {
        for (; isOpen && !isClosing; await setTimeout(2)) await server.poll();
      })();
    },
    setTime: (now) => ask({ do: 'setTime', args: now }),
    async createMatch(settings) {
      const match = matchCount++;
      await ask({
        do: 'createMatch',
        match,
        args: { seed: 7, teams: ['red', 'blue'], ...settings },
      });
      const command = (name, args) => ask({ do: 'matchCommand', match, name, args });
      return {
        id: (await command('info')).id,
        command,
        async step(ticks = 1) {
          for (let left = ticks; left > 0; left--) await ask({ do: 'step', match });
        },
        dispose: () => ask({ do: 'dispose', match }),
      };
    },
  });
  context.after(async () => {
    isClosing = true;
    await polling;
    await server.close().finally(c.stop);
  });
  return server;
}

const TAKE_ONE_OBJECT = [
  'assign',
  'sequence',
  'wait',
  'policyDeploy',
  'practice',
  'review',
  'ladder',
];

export function serverInNode(context) {
  const [heard, store] = [[], mapStore()];

  function run(name, args = {}) {
    const { host } = server;
    if (name === 'flush') return host.commanders.flush();
    if (name === 'authenticate') {
      const { control, role, ...principal } = host.agentSession(args.token) ?? {};
      return control && role ? principal : null;
    }
    if (name === 'call') {
      // A session outlives its token, as an agent's connection does.
      const key = `${args.token} ${args.role}`;
      server.sessions.set(
        key,
        server.sessions.get(key) ?? host.agentSession(args.token, args.role),
      );
      const { control } = server.sessions.get(key) ?? {};
      if (control === undefined)
        throw Object.assign(new Error('no session'), {
          code: host.agentSession(args.token) ? 'forbidden' : 'bad_token',
        });
      const { sample, ...rest } = args.args ?? {};
      if (sample && args.method === 'observe')
        return control.observe(rest.since, rest.detail, { sample });
      if (sample) return control.briefing(rest.topic, rest.page, { sample });
      return control[args.method](
        ...(TAKE_ONE_OBJECT.includes(args.method) ? [args.args] : Object.values(args.args ?? {})),
      );
    }
    if (name === 'commanders.practice' || name === 'commanders.review')
      return host.commanders[name.split('.')[1]](args.owner, args.id, {
        role: args.role,
        ...args.request,
      });
    const [part, method] = name.split('.');
    if (['history.page', 'ladder.start', 'ladder.leaderboard'].includes(name))
      return host[part][method](args);
    if (name === 'ladder.matches') return host.ladder.matches(args.id, args);
    return host[part][method](...Object.values(args));
  }

  function command(match, name, args = {}) {
    if (name === 'info')
      return { seed: match.seed, tick: match.tick, over: match.over, uncounted: match.uncounted };
    if (name === 'mintObserverToken')
      return match.mintObserverToken(args.grant, { owner: args.owner });
    if (name === 'setController')
      return match.setController(args.team, args.role, args.controller, {
        poolPolicy: args.poolPolicy,
      });
    return match[name === 'start' ? 'skipReadyCheck' : name](
      ...(name === 'assign' ? [args] : Object.values(args)),
    );
  }

  const server = withShorthands({
    heard,
    async open({ ownStore, edit, independent: _onlyInC, ...options } = {}) {
      const definition = arenaDefinition();
      withPool(definition.manifest, edit);
      const host = createPlayerThreeHost({ definition, ...options, ...(ownStore && { store }) });
      Object.assign(server, { host, sessions: new Map() });
      host.onTrace((trace) => trace.match === undefined && heard.push({ event: 'trace', trace }));
      host.commanders.onSaid((owner, said) => heard.push({ event: 'said', owner, said }));
      host.commanders.onStatus((owner, id, role) =>
        heard.push({ event: 'status', owner, id, role }),
      );
      await host.ready;
      return server;
    },
    close: async () => server.host?.dispose(),
    run: async (name, args) => (await run(name, args)) ?? null,
    post: async (name, args) => void run(name, args).catch(() => {}),
    poll: () => setTimeout(2),
    async series(series, { cancelAt = Infinity, table } = {}) {
      const [games, cancelling] = [[], new AbortController()];
      const result = await runSeries(server.host, {
        ...series,
        onGame: (game) => games.push(game),
        onProgress: ({ played }) => played >= cancelAt && cancelling.abort(),
        signal: cancelling.signal,
      });
      return { result, games, csv: result.toCsv(table) };
    },
    seriesGame: (series, number) => replaySeriesGame(server.host, series, number),
    async listen(options) {
      const onConsent = (consent) => heard.push({ event: 'consent', consent });
      server.listener = listenMcp(server.host, { onConsent, ...options });
      return server.listener.url;
    },
    setKeys: async (keys) => server.listener.setKeys(keys),
    setCommander: async (subject, commander) => server.listener.setCommander(subject, commander),
    keepPolling() {},
    setTime: async (now) => server.host.setTime(now),
    async createMatch(settings) {
      const match = server.host.createMatch({
        seed: 7,
        teams: ['red', 'blue'],
        realtime: false,
        ...settings,
      });
      return {
        id: match.id,
        command: async (name, args) => (await command(match, name, args)) ?? null,
        step: (ticks) => match.step(ticks),
        dispose: async () => match.dispose(),
      };
    },
  });
  context.after(server.close);
  return server;
}

export const BINDINGS = { C: serverInC, Node: serverInNode };
