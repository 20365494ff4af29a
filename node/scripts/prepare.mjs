// Builds the package when npm installs it from a git URL. The repository's root package.json is the
// package then.

import { spawnSync } from 'node:child_process';
import { realpathSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { inPackage } from './package.mjs';
import { copyStripped } from './platforms.mjs';

const LIBRARIES = { darwin: 'libplayerthree_node.dylib', win32: 'playerthree_node.dll' };
const root = realpathSync(inPackage('..'));

// npm also runs this after an install of the checkout's own dependencies, which must not start a
// Rust build.
const project = process.env.npm_config_local_prefix;
if (project !== undefined && realpathSync(project) === root) process.exit(0);

await import('./build.mjs');
const platform = (await import('../dist/addon/platform.js')).currentPlatform();
const env = {
  ...process.env,
  CARGO_TARGET_DIR: resolve(root, process.env.CARGO_TARGET_DIR ?? 'target'),
};
// Rust links musl statically by default, and then makes no shared library.
if (platform.endsWith('musl'))
  env.RUSTFLAGS = `${env.RUSTFLAGS ?? ''} -C target-feature=-crt-static`;

const { error, status } = spawnSync('cargo', ['build', '--release', '--workspace', '--locked'], {
  cwd: root,
  env,
  stdio: 'inherit',
});
if (error)
  console.error(
    `Installing playerthree from git builds its addon, which needs Rust's cargo on PATH: ${error.message}`,
  );
if (status !== 0) process.exit(1);
copyStripped(
  join(env.CARGO_TARGET_DIR, 'release', LIBRARIES[process.platform] ?? 'libplayerthree_node.so'),
  platform,
  inPackage('.'),
);
