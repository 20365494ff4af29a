// Runs the programs that the Makefile builds.

import { execFileSync, spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { PLATFORM } from './platforms.mjs';

export const inRepo = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export const assemble = (wat) => execFileSync(inRepo('target/release/wat2wasm'), { input: wat });

export function startC(name, platform = PLATFORM) {
  const [program, ...args] = platform.command(name);
  return startProgram(program, args);
}

/** Starts a program that answers each line of JSON with one. */
export function startProgram(name, args = []) {
  const child = spawn(name, args, { stdio: ['pipe', 'pipe', 'inherit'] });
  // A test may kill it, which `ask` reports.
  child.stdin.on('error', () => {});
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  return {
    process: child,
    async ask(request) {
      child.stdin.write(`${JSON.stringify(request)}\n`);
      const { value, done } = await lines.next();
      if (done) throw new Error(`${name} ended without an answer`);
      return JSON.parse(value);
    },
    stop: () => child.stdin.end(),
  };
}
