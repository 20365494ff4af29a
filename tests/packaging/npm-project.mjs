// A user's npm project outside the checkout, with a game to play in it.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after } from 'node:test';
import { buildSync } from 'esbuild';
import { inRepo } from '../support/programs.mjs';

export const { currentPlatform } = await import('../../node/dist/addon/platform.js');

const scratch = mkdtempSync(join(tmpdir(), 'playerthree-npm-'));
after(() => rmSync(scratch, { recursive: true }));

export const newFolder = () => mkdtempSync(join(scratch, 'folder-'));

/** Gives the program's output, or fails with it. */
export function run(cwd, program, args, env = {}) {
  const { status, stdout, stderr, error } = spawnSync(program, args, {
    cwd,
    encoding: 'utf8',
    env: { ...process.env, ...env },
  });
  assert.equal(status, 0, `${program} ${args.join(' ')}\n${error ?? stdout + stderr}`);
  return stdout;
}

export function newProject(installArgs, env) {
  const project = newFolder();
  writeFileSync(join(project, 'package.json'), '{ "private": true }');
  run(project, 'npm', ['install', '--no-audit', '--no-fund', ...installArgs], env);
  return project;
}

const SERVER = `
  import { readFileSync } from 'node:fs';
  import { createPlayerThreeHost } from 'playerthree/host';
  import { definition } from './game.js';
  import { checksum } from './rules.js';

  async function main([red, blue]) {
    let adapter;
    const host = createPlayerThreeHost({ definition: { ...definition, create: (setup) => (adapter = definition.create(setup)) } });
    const match = host.createMatch({ seed: 1, realtime: false, controllers: { red: { captain: 'agent' }, blue: { captain: 'agent' } } });
    await match.seat('red', 'captain').policyDeploy({ runtime: 'js', code: readFileSync(red, 'utf8') });
    await match.seat('blue', 'captain').policyDeploy({ runtime: 'wasm', code: readFileSync(blue) });
    await match.step(Infinity);
    console.log(match.outcome('red'), checksum(adapter.game).toString(16));
    await host.dispose();
  }
  main(process.argv.slice(2));`;

export const EXTENSIONS = { esm: 'mjs', cjs: 'cjs' };

/** Writes the example's game as one file that still imports, or requires, `playerthree`. */
export function writeServer(project, format) {
  const outfile = join(project, `server.${EXTENSIONS[format]}`);
  const stdin = { contents: SERVER, resolveDir: inRepo('examples/typescript/src') };
  buildSync({ stdin, outfile, format, bundle: true, platform: 'node', packages: 'external' });
  return outfile;
}

/** The demo's match, a JS policy against a wasm one, must end as it does in the checkout. */
export function assertPlays(server) {
  const policies = ['gatherer.js', 'raider.wasm'].map((name) =>
    inRepo(`examples/policies/${name}`),
  );
  assert.equal(run(tmpdir(), process.execPath, [server, ...policies]), 'win 36c85c91\n');
}
