// Type-checks the manual's TypeScript against the built package.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { inRepo } from './support/programs.mjs';

const PAGES = ['README.md', 'node/README.md', ...readdirSync(inRepo('docs')).filter((name) => name.endsWith('.md')).map((name) => `docs/${name}`)];

// The names that a snippet may use without declaring them. Its game is the TypeScript example.
const PRELUDE = `
  import type * as p3 from 'playerthree';
  import type * as example from 'playerthree-example/src/game.js';
  import type { Manifest } from 'playerthree-example/src/manifest.js';

  declare global {
    const createPlayerThreeHost: typeof import('playerthree/host').createPlayerThreeHost;
    const loadPolicy: typeof import('playerthree/policy').loadPolicy;
    type CustomStore = p3.CustomStore;
    type StoredRecord = p3.StoredRecord;

    const manifest: Manifest;
    const definition: typeof example.definition;
    const host: p3.PlayerThreeHost<Manifest>;
    const match: p3.PlayerThreeMatch<Manifest>;
    const matchData: p3.MatchDataOf<Manifest>;
    const observation: p3.ObservationOf<Manifest>;
    const code: string;
    const source: string;
    const owner: string;
    function showToPlayer(text: string): void;
  }`;

const scratch = mkdtempSync(join(tmpdir(), 'playerthree-'));
after(() => rmSync(scratch, { recursive: true }));
symlinkSync(inRepo('node_modules'), join(scratch, 'node_modules'));

/** Each is padded to its place in the page, so that errors have the page's line numbers. */
function snippetsOf(page, markdown) {
  return [...markdown.matchAll(/^ *```(?:ts|typescript)\n(.*?)^ *```/gms)].map(({ 1: code, index }) => {
    const line = markdown.slice(0, index).split('\n').length;
    return { file: `${page.replaceAll('/', '-')}-${line}.mts`, source: '\n'.repeat(line) + code };
  });
}

function typeErrors(snippets) {
  const files = [{ file: 'prelude.mts', source: PRELUDE }, ...snippets];
  for (const { file, source } of files) writeFileSync(join(scratch, file), source);
  const flags = ['--strict', '--noEmit', '--target', 'es2022', '--module', 'nodenext', '--types', 'node'];
  const { status, stdout, stderr } = spawnSync(inRepo('node_modules/.bin/tsc'), [...flags, ...files.map(({ file }) => file)], { cwd: scratch, encoding: 'utf8' });
  return status === 0 ? '' : `exit ${status}\n${stdout}${stderr}`;
}

test('every TypeScript snippet of the manual compiles', () => {
  const snippets = PAGES.flatMap((page) => snippetsOf(page, readFileSync(inRepo(page), 'utf8')));
  assert.ok(snippets.some(({ file }) => file.startsWith('README.md')));
  assert.equal(typeErrors(snippets), '');
});

test('a wrong snippet is reported at its line', () => {
  assert.match(typeErrors(snippetsOf('wrong.md', "Text\n\n```ts\nmatch.view('green');\n```\n")), /wrong\.md-3\.mts\(4,12\): error .*"green"/);
});
