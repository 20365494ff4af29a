// Type-checks TypeScript that a test has written.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inRepo } from '../../../tests/support/programs.mjs';

const IMPORTS = `
import type * as p3 from 'playerthree';
import type * as host from 'playerthree/host';
import type * as mcp from 'playerthree/mcp';
import type * as policy from 'playerthree/policy';
import type * as core from '../../node/dist/generated/types.js';
import { proves, type Same } from '../../node/test/types/same.js';
`;

/** Each of `lines` may use the imports above. A failure shows the lines that do not compile. */
export function assertCompiles(context, lines) {
  // It is inside the checkout, so that `playerthree` resolves.
  mkdirSync(inRepo('target'), { recursive: true });
  const directory = mkdtempSync(inRepo('target/types-'));
  context.after(() => rmSync(directory, { recursive: true }));
  const config = {
    extends: '../../node/tsconfig.json',
    compilerOptions: { noEmit: true, rootDir: '../..' },
    include: ['.'],
  };
  writeFileSync(join(directory, 'tsconfig.json'), JSON.stringify(config));
  writeFileSync(join(directory, 'check.cts'), [...lines, IMPORTS].join('\n'));
  const { status, stdout, stderr } = spawnSync(
    process.execPath,
    [inRepo('node_modules/typescript/bin/tsc'), '-p', directory],
    { encoding: 'utf8' },
  );
  const faults = stdout.replace(/^.*check\.cts\((\d+),\d+\):/gm, (_, at) => `${lines[at - 1]}\n`);
  assert.equal(status, 0, faults + stderr);
}
