// Installing from a git URL, which builds the addon. It installs the last commit, not the working files.

import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { buildSync } from 'esbuild';
import { inRepo } from '../../support/programs.mjs';
import { assertPlays, newProject, run, writeServer } from '../npm-project.mjs';

test('npm builds the package from a git URL, and it plays a match', () => {
  const commit = run(inRepo('.'), 'git', ['rev-parse', 'HEAD']).trim();
  const project = newProject([`git+${pathToFileURL(inRepo('.'))}#${commit}`]);

  assert.deepEqual(
    Object.keys(JSON.parse(readFileSync(join(project, 'package.json'), 'utf8')).dependencies),
    ['playerthree'],
  );
  for (const file of [
    '.bin/playerthree',
    'playerthree/LICENSE',
    'playerthree/core/src/sandbox/js/engine.NOTICE',
    'playerthree/node/dist/host.d.mts',
  ]) {
    assert.ok(existsSync(join(project, 'node_modules', file)), file);
  }
  for (const format of ['esm', 'cjs']) assertPlays(writeServer(project, format));

  const outfile = join(project, 'out/bundle.mjs');
  buildSync({
    entryPoints: [join(project, 'server.mjs')],
    outfile,
    format: 'esm',
    bundle: true,
    platform: 'node',
  });
  assertPlays(outfile);

  // A dry run checks the lock file without building the addon again.
  run(project, 'npm', ['ci', '--dry-run', '--no-audit', '--no-fund']);
});
