// Plays Crystal Rush in the terminal.

import { readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { createPlayerThreeHost, PlayerThreeError, type Assignment, type PlayerThreeMatch } from 'playerthree/host';
import { openToAgent } from './agent.js';
import { definition } from './game.js';
import type { Manifest } from './manifest.js';
import { checksum, HEIGHT, render, TEAMS, type Game, type Team } from './rules.js';

const USAGE = `usage: main.js [--seed N] [--fast] [RED [BLUE]]
       main.js --agent [--port N] [--seed N] [BLUE]
  RED, BLUE  a policy file (.js or .wasm), or a built-in bot: "rookie", or the stronger "bot"
  --agent    let an LLM agent play red over MCP, match after match
  --port N   where it connects (default: any free port)
  --seed N   the map and the policies' random numbers (default 1)
  --fast     show only the end`;

const bundled = (name: string): string => fileURLToPath(new URL(`../../policies/${name}`, import.meta.url));

async function deploy(match: PlayerThreeMatch<Manifest>, team: Team, path: string): Promise<void> {
  const runtime = path.endsWith('.wasm') ? 'wasm' : 'js';
  const result = await match.seat(team, 'captain').policyDeploy({ runtime, code: await readFile(path) });
  if (!result.ok) throw new Error(`${path}: ${result.error?.code}: ${result.error?.message}`);
}

function draw(game: Game, overLast: boolean): void {
  process.stdout.write((overLast ? `\x1b[${HEIGHT + 1}A` : '') + render(game, process.stdout.isTTY === true));
}

async function play(match: PlayerThreeMatch<Manifest>, game: Game, live: boolean, realtime: boolean): Promise<void> {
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

async function printResult(match: PlayerThreeMatch<Manifest>, team: Team, player: string): Promise<void> {
  const score = String(match.report(team)?.score).padStart(2);
  const line = `${team.padEnd(4)} ${match.outcome(team).padEnd(4)} ${score} crystals  ${basename(player)}`;
  const stats = await match.seat(team, 'captain').policyStatus();
  if (stats === null || stats.version === null) return console.log(line);
  const micros = (ms: number): string => (1e3 * ms).toFixed(1);
  console.log(`${line}: ${stats.calls} calls, ${micros(stats.meanMs)} us per call, ${micros(stats.maxMs)} us at most`);
  // As JSON, so that a policy's text cannot steer the terminal.
  for (const name of ['lastError', 'lastInvalid', 'intentsRejected', 'logs'] as const) {
    if (Object.keys(stats[name] ?? {}).length > 0) console.log(`     ${name}: ${JSON.stringify(stats[name])}`);
  }
}

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    options: {
      seed: { type: 'string', default: '1' },
      port: { type: 'string', default: '0' },
      agent: { type: 'boolean' },
      fast: { type: 'boolean' },
      help: { type: 'boolean' },
    },
    allowPositionals: true,
  });
  if (values.help) return console.log(USAGE);
  if (values.agent) positionals.unshift('agent');
  if (positionals.length > TEAMS.length || !/^\d+$/.test(values.seed)) throw new Error(USAGE);
  const players = { red: positionals[0] ?? bundled('gatherer.js'), blue: positionals[1] ?? bundled('raider.wasm') };
  const isBot = (team: Team): boolean => ['bot', 'rookie'].includes(players[team]);
  const seating = (team: Team): { captain: 'bot' | 'agent' } => ({ captain: isBot(team) ? 'bot' : 'agent' });
  const level = (team: Team): 'rookie' | 'veteran' => (players[team] === 'rookie' ? 'rookie' : 'veteran');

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

  async function playMatch(seed: number, assignments: Assignment<Manifest>[]): Promise<void> {
    const controllers = { red: seating('red'), blue: seating('blue') };
    using match = host.createMatch({ seed, controllers, assignments, botLevel: { red: level('red'), blue: level('blue') }, realtime: false });
    const [game, live] = [newest, !values.fast && process.stdout.isTTY === true];
    for (const team of TEAMS.slice(assignments.length)) if (!isBot(team)) await deploy(match, team, players[team]);
    await play(match, game, live, live || assignments.length > 0);
    console.log(`seed ${match.seed}, checksum ${checksum(game).toString(16).padStart(8, '0')}`);
    for (const team of TEAMS) await printResult(match, team, players[team]);
  }

  if (!values.agent) return await playMatch(Number(values.seed), []);
  const readyAgent = await openToAgent(host, Number(values.port));
  for (let seed = Number(values.seed); ; seed++) await playMatch(seed, [await readyAgent()]);
}

try {
  await main();
} catch (error) {
  console.error(error instanceof PlayerThreeError ? `${error.code}: ${error.reason}` : (error as Error).message);
  process.exitCode = 1;
}
