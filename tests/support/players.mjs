// One interface to a match of the arena, through C and through Node. Every answer is {result} or {error}.

import { readFileSync } from 'node:fs';
import { checkDeterminism, PlayerThreeError, practiceLocal, replayMatch } from 'playerthree/host';
import { arenaDefinition, arenaHost, START_MS } from './arena.mjs';
import { inRepo, startC } from './programs.mjs';

/** `heard` collects the match's events and the answers to waits. */
export async function playInC(context, settings, { independent = false } = {}) {
  const c = startC('scenario');
  context.after(c.stop);
  const [heard, awaited] = [[], new Map()];
  let now = START_MS;

  async function send(request) {
    const { heard: since, ...answer } = await c.ask(request);
    if (answer.ticket !== undefined)
      awaited.set(answer.ticket, request.method === 'wait' ? { wait: request } : {});
    for (const { ticket, ...event } of since) {
      if (ticket === undefined) heard.push(event);
      else if (awaited.get(ticket).wait)
        heard.push({ event: 'waited', team: awaited.get(ticket).wait.team, ...event });
      else awaited.get(ticket).answer = event;
    }
    return answer;
  }

  async function ask(request) {
    const { ticket, error, result = null } = await send(request);
    if (request.method === 'wait' && ticket === undefined)
      heard.push({ event: 'waited', team: request.team, ...(error ? { error } : { result }) });
    if (request.method === 'wait') return { result: null };
    if (ticket === undefined) return error ? { error } : { result };
    while (awaited.get(ticket).answer === undefined) await send({ do: 'poll', now });
    return awaited.get(ticket).answer;
  }

  const manifest = readFileSync(inRepo('tests/cases/arena.json'), 'utf8');
  await send({ do: 'open', manifest, now, settings, independent });
  return {
    heard,
    step: () => ask({ do: 'step' }),
    pass: (ms) => ask({ do: 'poll', now: (now += ms) }),
    command: (name, args) => ask({ do: 'command', name, args }),
    authenticate: (token) => ask({ do: 'authenticate', token }),
    call: (principal, team, role, method, args) =>
      ask({ do: 'call', principal, team, role, method, args }),
    message: (principal, message) => ask({ do: 'message', principal, message }),
    playBack: (replay, ticks, fromCheckpoint) =>
      ask({ do: 'playBack', replay, ticks, fromCheckpoint }),
    replayText: () => ask({ do: 'replayText' }),
    restore: (bytes) => ask({ do: 'restore', hex: bytes.toString('hex') }),
    practiceLocal: (request) => ask({ do: 'practiceLocal', request }),
    checkDeterminism: (replay) =>
      ask(replay ? { do: 'checkReplay', replay } : { do: 'checkDeterminism' }),
  };
}

async function answerOf(call) {
  try {
    return { result: (await call()) ?? null };
  } catch (error) {
    if (!(error instanceof PlayerThreeError)) throw error;
    return { error: error.code };
  }
}

const TAKE_ONE_OBJECT = ['assign', 'sequence', 'wait', 'policyDeploy', 'practice'];
const spread = (name, args = {}) => (TAKE_ONE_OBJECT.includes(name) ? [args] : Object.values(args));

export async function playInNode(context, settings) {
  const { host, create, pass } = arenaHost(context);
  const [match, heard] = [create(settings), []];
  host.onTrace((trace) => heard.push({ event: 'trace', trace: { ...trace, match: undefined } }));
  match.onSaid((team, said) => heard.push({ event: 'said', team, said }));
  match.onEnd((outcomes, ranks) => heard.push({ event: 'end', outcomes, ranks }));
  const commands = {
    start: () => match.skipReadyCheck(),
    subscribeView: (team) =>
      void match.onView(team, (version) => heard.push({ event: 'view', team, version })),
  };
  // An answer to a wait is heard before the next action.
  const ask = (call) => answerOf(call).finally(() => new Promise(setImmediate));

  function call(principal, team, role, method, args) {
    const answer = answerOf(() =>
      (principal ? match.controlFor(principal, team, role) : match.seat(team, role))[method](
        ...spread(method, args),
      ),
    );
    if (method !== 'wait') return answer.finally(() => new Promise(setImmediate));
    return ask(
      () => void answer.then((waited) => heard.push({ event: 'waited', team, ...waited })),
    );
  }

  async function replayText() {
    const [text, pieces] = [match.replayText(), []];
    await match.step();
    for await (const piece of text) pieces.push(piece);
    return pieces;
  }

  function playBack(replay, ticks, fromCheckpoint) {
    const playback = replayMatch(
      arenaDefinition(),
      replay,
      ticks[0],
      fromCheckpoint ? match.checkpoint() : undefined,
    );
    return ticks.map((tick) => playback.seek(tick).adapter.hash);
  }

  return {
    heard,
    call,
    step: () => ask(() => match.step()),
    pass: (ms) => ask(() => pass(ms)),
    command: (name, args) =>
      ask(() => (commands[name] ?? match[name]).apply(match, spread(name, args))),
    authenticate: (token) => ask(() => host.authenticate(token)?.principal),
    message: (principal, message) => ask(() => match.handleMessage(principal, message)),
    playBack: (...args) => ask(() => playBack(...args)),
    replayText: () => ask(replayText),
    restore: (bytes) => ask(() => match.restorePolicies(bytes)),
    practiceLocal: (request) => ask(() => practiceLocal(arenaDefinition(), request)),
    checkDeterminism: (replay) =>
      ask(() => checkDeterminism(arenaDefinition(), replay ?? { ticks: 20 })),
  };
}

export const PLAYERS = { C: playInC, Node: playInNode };
