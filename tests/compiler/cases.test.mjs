// Each short program must give V8's results, and do the same in every mode.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { runInNewContext } from 'node:vm';
import { CASES } from './cases.mjs';
import { compareModes } from './comparison.mjs';
import { run } from './engine.mjs';

const CALLS = 8;
// Messages and stacks differ between engines, so they go to the log, which only our own modes must agree on.
const HARNESS = `
  let notes, late;
  const show = (value) => Object.is(value, -0) ? '-0' : Object(value) === value ? typeof value : typeof value + ' ' + String(value);
  function note(value) { notes += show(value) + '; '; return value; }
  function attempt(action) { try { note(action()); } catch (error) { note(error.name ?? error); log(error.message, error.stack); } }
  function think(n) { notes = ''; late = n >= 4; attempt(() => play(n)); return [notes]; }`;

function notesInV8(source) {
  const think = runInNewContext(`${source}\nthink`, { log() {} });
  return Array.from({ length: CALLS }, (_, call) => think(call)[0]);
}

const notesOf = ({ steps }) =>
  steps
    .filter(({ step, status }) => step.startsWith('think') || status !== 'ok')
    .map(({ status, text }) => (status === 'ok' ? JSON.parse(text)[0] : `${status}: ${text}`));

for (const [name, program] of Object.entries(CASES)) {
  test(name, async () => {
    const source = `${HARNESS}\n${program}`;
    const expected = await run(source, { calls: CALLS });
    assert.deepEqual(notesOf(expected), notesInV8(source));
    assert.doesNotMatch(notesOf(expected)[0], /Error/, 'the first call should be an ordinary one');

    // With `precompiled`, the first calls run on code that was made for the last ones.
    for (const precompiled of [false, true]) {
      for (const found of await compareModes(source, { calls: CALLS, precompiled }, expected)) {
        const where = `mode ${found.mode}${precompiled ? ', precompiled' : ''}`;
        assert.ok(!found.difference, `${where}: ${found.difference}`);
        assert.ok(!found.heapDifference, `${where}: ${found.heapDifference}`);
        assert.ok(!found.ranNoCompiledCode, `${where}: no compiled code ran`);
      }
    }
  });
}

// V8 departs from the standard here, so it cannot give the answer.
test('strict code cannot assign to a binding of `with` that has gone', async () => {
  const { steps } = await run(`const scope = { x: 1 };
    with (scope) var think = () => { 'use strict'; x = (delete scope.x, 2); return []; };`);
  assert.match(steps.at(-1).text, /^ReferenceError/);
});
