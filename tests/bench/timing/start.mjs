// Starts a benchmark that has isolated-vm among its peers.

import { spawnSync } from 'node:child_process';
import { cpus } from 'node:os';

// isolated-vm needs it from Node 20 on.
const FLAG = '--no-node-snapshot';

/** Names the machine. A Node that lacks the flag runs the script again with it, and exits. */
export function startWithPeers() {
  if (!process.execArgv.includes(FLAG)) {
    const args = [FLAG, ...process.execArgv, ...process.argv.slice(1)];
    process.exit(spawnSync(process.execPath, args, { stdio: 'inherit' }).status ?? 1);
  }
  console.log(`${cpus()[0].model}, ${cpus().length} cores, Node ${process.version}`);
}
