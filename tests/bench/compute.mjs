// Times bots that think hard, beside their peers. The first argument picks rows by name.
// Later ones name more folders of bots, each with a `think` that needs no observation.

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
console.log('A time is the median. A ratio above 1 is in our favour.');
for (const part of ['bots', 'full-speed']) await import(`./compute/${part}.mjs`);
