// Compiles the manual's TypeScript and C, and loads its policies.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { loadPolicy } from 'playerthree/policy';
import { ROOMY } from '../support/limits.mjs';
import { inRepo } from '../support/programs.mjs';
import { blocks, blocksOf } from './manual.mjs';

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
    function playerIdOf(subject: string): Promise<string>;
    function showToPlayer(text: string): void;
  }`;

const scratch = mkdtempSync(join(tmpdir(), 'playerthree-'));
after(() => rmSync(scratch, { recursive: true }));
symlinkSync(inRepo('node_modules'), join(scratch, 'node_modules'));

/** It is padded to its place in the page, so that errors have the page's line numbers. */
const asModule = ({ page, line, code }) => ({
  file: `${page.replaceAll('/', '-')}-${line}.mts`,
  source: '\n'.repeat(line) + code,
});

function typeErrors(snippets) {
  const files = [{ file: 'prelude.mts', source: PRELUDE }, ...snippets];
  for (const { file, source } of files) writeFileSync(join(scratch, file), source);
  const flags = [
    '--strict',
    '--noEmit',
    '--target',
    'es2022',
    '--module',
    'nodenext',
    '--types',
    'node',
  ];
  const { status, stdout, stderr } = spawnSync(
    inRepo('node_modules/.bin/tsc'),
    [...flags, ...files.map(({ file }) => file)],
    { cwd: scratch, encoding: 'utf8' },
  );
  return status === 0 ? '' : `exit ${status}\n${stdout}${stderr}`;
}

test('every TypeScript snippet of the manual compiles', () => {
  const snippets = blocks('ts').map(asModule);
  assert.ok(snippets.some(({ file }) => file.startsWith('README.md')));
  assert.equal(typeErrors(snippets), '');
});

test('a wrong snippet is reported at its line', () => {
  assert.match(
    typeErrors(
      blocksOf('wrong.md', "Text\n\n```ts\nmatch.view('green');\n```\n", 'ts').map(asModule),
    ),
    /wrong\.md-3\.mts\(4,12\): error .*"green"/,
  );
});

const C_PRELUDE = `
  #include <stdio.h>
  #include "playerthree.h"
  extern p3_host *host;
  extern p3_match *match;
  extern p3_policy *policy;
  extern p3_doc *principal;
  extern p3_writer *out;
  extern const p3_intent *intent;
  extern const p3_game my_game;
  extern p3_str text, manifest_json, code;
  extern p3_mcp *mcp;
  extern const p3_event *event;
  extern const char *commander_id;
  extern int client;
  extern void *restored_game;
  void on_log(void *user, p3_log_level level, const char *line);
  bool running(void);
  void render(void);
  void move(int64_t unit, double x);
  void send_to(int client, p3_value result);
  void remember(uint64_t ticket, int client);`;

test('every C snippet of the manual compiles', () => {
  const functions = blocks('c').map(
    ({ page, line, code }, index) =>
      `void snippet${index}(void) {\n#line ${line + 1} "${page}"\n${code}}`,
  );
  assert.ok(functions.length > 5);
  const flags = [
    '-std=c11',
    '-Wall',
    '-Wextra',
    '-Wpedantic',
    '-Werror',
    '-fsyntax-only',
    `-I${inRepo('include')}`,
    '-xc',
    '-',
  ];
  const { status, stderr } = spawnSync('cc', flags, {
    input: [C_PRELUDE, ...functions, ''].join('\n'),
    encoding: 'utf8',
  });
  assert.deepEqual([stderr, status], ['', 0]);
});

test('every policy in the manual loads', async () => {
  const policies = blocks('js').filter(({ code }) => code.includes('function think'));
  assert.ok(policies.length > 0);
  for (const { page, code } of policies)
    assert.equal((await loadPolicy('js', code, ROOMY, { matchData: {} })).error, undefined, page);
});
