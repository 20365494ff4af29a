// The Rust crate as a git dependency.

import assert from 'node:assert/strict';
import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { inRepo } from '../../support/programs.mjs';
import { newFolder, newRepository, run } from '../c-project.mjs';

test('cargo builds the crate from a git URL, and it plays a match', () => {
  const game = newFolder('game');
  const url = newRepository();
  const project = (name, dependency) =>
    `[package]\nname = "${name}"\nedition = "2024"\n\n[dependencies]\n${dependency} = { git = "${url}", branch = "main" }\n`;

  // With our lock file, and a member that asks for the same features as our workspace, cargo reuses the
  // dependencies in CARGO_TARGET_DIR. That member is never compiled.
  cpSync(inRepo('Cargo.lock'), join(game, 'Cargo.lock'));
  mkdirSync(join(game, 'features/src'), { recursive: true });
  writeFileSync(join(game, 'features/src/lib.rs'), '');
  writeFileSync(join(game, 'features/Cargo.toml'), project('features', 'playerthree-node'));

  writeFileSync(
    join(game, 'Cargo.toml'),
    `${project('race', 'playerthree')}\n[workspace]\nmembers = ["features"]\n`,
  );
  cpSync(inRepo('examples/rust/src/main.rs'), join(game, 'src/main.rs'));
  const messages = run(game, [
    'cargo',
    'build',
    '--release',
    '--workspace',
    '--bin',
    'race',
    '--message-format=json-render-diagnostics',
  ]);
  const { executable } = messages
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
    .find((message) => message.executable);
  assert.match(run(game, [executable]), /^red: Win on square 10\nblue: Loss on square 5$/m);
});
