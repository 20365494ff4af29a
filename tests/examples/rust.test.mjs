// The Rust example, and the page of the manual that quotes it.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { inRepo } from '../support/programs.mjs';
import { blocks } from './manual.mjs';

const unindented = (code) => `\n${code.replace(/^ +/gm, '')}`;

test('the Rust example prints what the manual shows', () => {
  const { status, stdout, stderr } = spawnSync(inRepo('target/release/race'), {
    encoding: 'utf8',
    timeout: 60_000,
  });
  assert.deepEqual([stderr, status], ['', 0]);
  const { code } = blocks('console').find(({ page }) => page === 'docs/rust.md');
  assert.equal(`$ target/release/race\n${stdout}`, code);
});

test('every Rust snippet of its page is an excerpt of the example', () => {
  const example = unindented(readFileSync(inRepo('examples/rust/src/main.rs'), 'utf8'));
  const snippets = blocks('rust').filter(({ page }) => page === 'docs/rust.md');
  assert.ok(snippets.length > 5);
  for (const { page, line, code } of snippets)
    assert.ok(example.includes(unindented(code)), `${page}:${line} is not in the example`);
});
