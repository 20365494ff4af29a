// Ranks players by many games between them.

import { basename } from 'node:path';
import { runSeries } from 'playerthree/series';
import type { Entrant, SeriesProgress, SeriesResult } from 'playerthree/series';
import { definition } from './game.js';
import type { Manifest } from './manifest.js';
import { isBot, levelOf, readPolicy } from './players.js';

const BAR_WIDTH = 40;

/** Entrants need different names, so a file whose name is taken gets its place in the list too. */
async function toEntrant(player: string, index: number, all: string[]): Promise<Entrant<Manifest>> {
  const own = basename(player);
  const isTaken = all.slice(0, index).some((other) => basename(other) === own);
  const name = isTaken ? `${own} #${index + 1}` : own;
  return isBot(player)
    ? { name, bot: levelOf(player) }
    : { name, artifact: await readPolicy(player) };
}

function drawBar({ played, total }: SeriesProgress): void {
  const bar = '#'.repeat((BAR_WIDTH * played) / total).padEnd(BAR_WIDTH, '.');
  process.stderr.write(`\r[${bar}] ${played}/${total}${played < total ? '' : '\n'}`);
}

function printTables({ standings, headToHead, games, wallMs }: SeriesResult): void {
  console.log('rating   wins losses  draws failed  us/call  player');
  for (const { name, rating, wins, losses, draws, failures, cost, firstError } of standings) {
    const counts = [rating, wins, losses, draws, failures].map((n) => n.toFixed(0).padStart(6));
    console.log(`${counts.join(' ')} ${(1e3 * cost.meanCpuMs).toFixed(1).padStart(8)}  ${name}`);
    // As JSON, so that a policy's text cannot steer the terminal.
    if (firstError) console.log(`       firstError: ${JSON.stringify(firstError)}`);
  }
  const percent = (share: number): string => `${(100 * share).toFixed(1)}%`.padStart(6);
  console.log('\n score      95% interval');
  for (const { entrant, opponent, score, interval } of headToHead) {
    const range = `${percent(interval.low)} to ${percent(interval.high)}`;
    console.log(`${percent(score)}  ${range}  ${entrant} against ${opponent}`);
  }
  console.log(`\n${games} games in ${(wallMs / 1e3).toFixed(1)} s`);
}

/** Shows a progress bar, and then prints the standings. */
export async function playSeries(players: string[], games: number, seed: number): Promise<void> {
  const entrants = await Promise.all(players.map(toEntrant));
  const onProgress = process.stderr.isTTY ? drawBar : undefined;
  printTables(await runSeries<Manifest>(definition, { entrants, games, seed, onProgress }));
}
