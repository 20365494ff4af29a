// Plays Crystal Rush in the terminal, and with `--serve` in a browser too.

import { basename } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import {
  createPlayerThreeHost,
  PlayerThreeError,
  type Assignment,
  type PlayerThreeMatch,
} from 'playerthree/host';
import { openToAgent } from './agent.js';
import { definition } from './game.js';
import type { Manifest } from './manifest.js';
import { bundled, isBot, levelOf, readPolicy } from './players.js';
import { checksum, HEIGHT, render, TEAMS, type Game, type Team } from './rules.js';
import { playSeries } from './series.js';
import { serve } from './server.js';

const USAGE = `usage: main.js [--seed N] [--fast] [RED [BLUE]]
       main.js --serve [--port N] [--seed N] [RED [BLUE]]
       main.js --agent [--serve] [--port N] [--seed N] [BLUE]
       main.js --series [--games N] [--seed N] [PLAYER PLAYER...]
  RED, BLUE  a policy file (.js or .wasm), or a built-in bot: "rookie", or the stronger "bot"
  --agent    let an LLM agent play red over MCP, match after match
  --serve    show match after match on a page for your browser
  --series   play many games between two or more players, and rank them
  --games N  how many in all (default 600)
  --port N   where the agent and the browser connect (default: any free port)
  --seed N   the map and the policies' random numbers (default 1)
  --fast     show only the end`;

const PAUSE_BETWEEN_MATCHES_MS = 3000;

async function deploy(match: PlayerThreeMatch<Manifest>, team: Team, path: string): Promise<void> {
  const result = await match.seat(team, 'captain').policyDeploy(await readPolicy(path));
  if (!result.ok) throw new Error(`${path}: ${result.error?.code}: ${result.error?.message}`);
}

function draw(game: Game, overLast: boolean): void {
  process.stdout.write(
    (overLast ? `\x1b[${HEIGHT + 1}A` : '') + render(game, process.stdout.isTTY === true),
  );
}

async function play(
  match: PlayerThreeMatch<Manifest>,
  game: Game,
  live: boolean,
  realtime: boolean,
): Promise<void> {
  if (live) {
    draw(game, false);
    match.onTick(() => draw(game, true));
  }
  if (realtime) {
    match.start();
    await new Promise((resolve) => match.onEnd(resolve));
  } else {
    await match.step(Infinity);
  }
  if (!live) draw(game, false);
}

async function printResult(
  match: PlayerThreeMatch<Manifest>,
  team: Team,
  player: string,
): Promise<void> {
  const score = String(match.report(team)?.score).padStart(2);
  const line = `${team.padEnd(4)} ${match.outcome(team).padEnd(4)} ${score} crystals  ${basename(player)}`;
  const stats = await match.seat(team, 'captain').policyStatus();
  if (stats === null || stats.version === null) return console.log(line);
  const micros = (ms: number): string => (1e3 * ms).toFixed(1);
  console.log(
    `${line}: ${stats.calls} calls, ${micros(stats.meanMs)} us per call, ${micros(stats.maxMs)} us at most`,
  );
  // As JSON, so that a policy's text cannot steer the terminal.
  for (const name of ['lastError', 'lastInvalid', 'intentsRejected', 'logs'] as const) {
    if (Object.keys(stats[name] ?? {}).length > 0)
      console.log(`     ${name}: ${JSON.stringify(stats[name])}`);
  }
}

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    options: {
      seed: { type: 'string', default: '1' },
      port: { type: 'string', default: '0' },
      games: { type: 'string', default: '600' },
      series: { type: 'boolean' },
      agent: { type: 'boolean' },
      serve: { type: 'boolean' },
      fast: { type: 'boolean' },
      help: { type: 'boolean' },
    },
    allowPositionals: true,
  });
  if (values.help) return console.log(USAGE);
  if (values.agent) positionals.unshift('agent');
  const isMixed = values.series ? values.agent || values.serve : positionals.length > TEAMS.length;
  if (isMixed || !/^\d+$/.test(values.seed)) throw new Error(USAGE);
  const players = {
    red: positionals[0] ?? bundled('gatherer.js'),
    blue: positionals[1] ?? bundled('raider.wasm'),
  };
  if (values.series) {
    const all = [players.red, players.blue, ...positionals.slice(TEAMS.length)];
    return await playSeries(all, Number(values.games), Number(values.seed));
  }
  const seating = (team: Team): { captain: 'bot' | 'agent' } => ({
    captain: isBot(players[team]) ? 'bot' : 'agent',
  });

  let newest!: Game;
  using host = createPlayerThreeHost<Manifest>({
    definition: {
      ...definition,
      create(setup) {
        const adapter = definition.create(setup);
        newest = adapter.game;
        return adapter;
      },
    },
  });
  using site = values.serve ? await serve(Number(values.port)) : undefined;

  async function playMatch(seed: number, assignments: Assignment<Manifest>[]): Promise<void> {
    const controllers = { red: seating('red'), blue: seating('blue') };
    // A demo wants the same match again. Between strangers, leave the seed out: it fixes their
    // random numbers.
    using match = host.createMatch({
      seed,
      controllers,
      assignments,
      botLevel: { red: levelOf(players.red), blue: levelOf(players.blue) },
      realtime: false,
    });
    const [game, live] = [newest, !values.fast && process.stdout.isTTY === true];
    for (const team of TEAMS.slice(assignments.length))
      if (!isBot(players[team])) await deploy(match, team, players[team]);
    using _shown = site?.broadcast.show(match, {
      seed,
      walls: game.walls,
      players: { red: basename(players.red), blue: basename(players.blue) },
    });
    await play(match, game, live, live || assignments.length > 0 || site !== undefined);
    console.log(`seed ${match.seed}, checksum ${checksum(game).toString(16).padStart(8, '0')}`);
    for (const team of TEAMS) await printResult(match, team, players[team]);
  }

  if (!values.agent && site === undefined) return await playMatch(Number(values.seed), []);
  const readyAgent = values.agent
    ? await openToAgent(host, site ?? Number(values.port))
    : undefined;
  if (site !== undefined) console.log(`watch at ${site.url}`);
  for (let seed = Number(values.seed); ; seed++) {
    await playMatch(seed, readyAgent ? [await readyAgent()] : []);
    if (!readyAgent) await setTimeout(PAUSE_BETWEEN_MATCHES_MS);
  }
}

try {
  await main();
} catch (error) {
  console.error(
    error instanceof PlayerThreeError ? `${error.code}: ${error.reason}` : (error as Error).message,
  );
  process.exitCode = 1;
}
