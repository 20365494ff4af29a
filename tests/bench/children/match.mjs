// Plays a match for `cores.mjs`. The first request starts it, and each later one is a turn of its route.

import { createInterface } from 'node:readline';
import { startMatch } from '../routes/game.mjs';

let started;

async function start({ match, code, objects }) {
  started = await startMatch(match, code, objects);
  return {};
}

for await (const line of createInterface({ input: process.stdin }))
  console.log(JSON.stringify(await (started?.route ?? start)(JSON.parse(line))));
await started?.dispose();
