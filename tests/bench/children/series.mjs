// Plays each series that it is sent on Crystal Rush, as tests/c/bench/bench_series.c does.

import { createInterface } from 'node:readline';
import { runSeries } from 'playerthree/series';
import { definition } from '../../../examples/typescript/dist/game.js';

for await (const line of createInterface({ input: process.stdin })) {
  const result = await runSeries(definition, JSON.parse(line).series);
  console.log(JSON.stringify({ result }));
}
