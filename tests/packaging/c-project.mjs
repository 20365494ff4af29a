// A C game's own project, in a temporary folder outside the checkout.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { inRepo } from '../support/programs.mjs';

const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'playerthree-')));
process.on('exit', () => rmSync(scratch, { recursive: true }));

export const newFolder = (name) => mkdtempSync(join(scratch, `${name}-`));

// What `make test` or the user's shell has set must not steer an install, or help a game find a library.
const HIDDEN =
  /^(MAKE\w+|MFLAGS|PREFIX|prefix|libdir|DESTDIR|LD_LIBRARY_PATH|PKG_CONFIG_\w+|CMAKE_PREFIX_PATH|GIT_(DIR|INDEX_FILE|WORK_TREE))$/;
const inherited = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !HIDDEN.test(name)),
);

/** Runs a command that may fail. */
export function attempt(cwd, [program, ...args], env = {}) {
  const result = spawnSync(program, args, {
    cwd,
    env: { ...inherited, ...env },
    encoding: 'utf8',
    maxBuffer: 1 << 28,
  });
  if (result.error) throw result.error;
  return result;
}

/** Runs a command that must succeed, and gives its output. */
export function run(cwd, command, env) {
  const { status, stdout, stderr } = attempt(cwd, command, env);
  assert.equal(status, 0, `${command.join(' ')}\n${stdout}${stderr}`);
  return stdout;
}

/** A copy of the C example. Its CMake project gets the library by `acquire`. */
export function newGame(acquire = '') {
  const game = newFolder('game');
  for (const path of ['c', 'policies/gatherer.js', 'policies/raider.wasm']) {
    cpSync(inRepo(`examples/${path}`), join(game, path), { recursive: true });
  }
  writeFileSync(
    join(game, 'CMakeLists.txt'),
    `cmake_minimum_required(VERSION 3.21)
project(rush C)
${acquire}
file(GLOB sources c/*.c)
add_executable(rush \${sources})
target_compile_definitions(rush PRIVATE EXAMPLES=".")
target_link_libraries(rush PRIVATE playerthree::playerthree)
`,
  );
  return game;
}

export function buildWithCMake(game, options, env) {
  run(game, ['cmake', '-S', '.', '-B', 'build', ...options], env);
  run(game, ['cmake', '--build', 'build'], env);
  return 'build/rush';
}

/** Checks that `program` has the library as `linkage` says, and plays a JS policy against a wasm one to the known end. */
export function assertPlays(game, program, linkage, env) {
  const needed = run(game, ['readelf', '--dynamic', program]).match(
    /(?<=\(NEEDED\).*\[)libplayerthree[^\]]*/g,
  );
  assert.deepEqual(needed, { shared: ['libplayerthree.so.0'], static: null }[linkage]);
  const output = run(game, [join(game, program)], env);
  assert.match(output, /^seed 1, checksum 36c85c91$/m);
  assert.match(output, /^red +win +20 crystals +gatherer\.js: 179 calls/m);
  assert.match(output, /^blue +loss +13 crystals +raider\.wasm: 179 calls/m);
}

/** Commits the working files, committed here or not, to a new repository whose branch is `main`. Gives its URL. */
export function newRepository() {
  const repository = join(newFolder('git'), 'playerthree');
  mkdirSync(repository);
  const files = run(inRepo('.'), [
    'git',
    'ls-files',
    '-z',
    '--cached',
    '--others',
    '--exclude-standard',
  ]).split('\0');
  for (const file of files.filter((name) => name && existsSync(inRepo(name))))
    cpSync(inRepo(file), join(repository, file));
  const git = (...args) =>
    run(repository, [
      'git',
      '-c',
      'user.name=test',
      '-c',
      'user.email=test@example.invalid',
      ...args,
    ]);
  git('init', '--initial-branch=main');
  git('add', '--all', '--force');
  git('commit', '--no-gpg-sign', '--no-verify', '--message=Snapshot');
  return pathToFileURL(repository).href;
}
