// Times policies beside their peers. An argument picks rows by name, and `held` picks the held-out workloads.

import { spawnSync } from 'node:child_process';
import { cpus } from 'node:os';

// isolated-vm needs it from Node 20 on.
const FLAG = '--no-node-snapshot';
if (!process.execArgv.includes(FLAG)) {
  process.exit(
    spawnSync(process.execPath, [FLAG, ...process.execArgv, ...process.argv.slice(1)], {
      stdio: 'inherit',
    }).status ?? 1,
  );
}

console.log(`${cpus()[0].model}, ${cpus().length} cores, Node ${process.version}`);
console.log(
  'A time is the median, then the 99th percentile in brackets. A ratio above 1 is in our favour, unless its table says otherwise.',
);
for (const part of ['calls', 'wasm', 'loading', 'memory', 'first-result', 'cores'])
  await import(`./policies/${part}.mjs`);
