// Each short program must give V8's results, and do the same in every mode.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { CASES } from './cases.mjs';
import { compareModes } from './comparison.mjs';
import { run } from './engine.mjs';
import { HARNESS, notesInV8 } from './harness.mjs';

const CALLS = 8;

const notesOf = ({ steps }) =>
  steps
    .filter(({ step, status }) => step.startsWith('think') || status !== 'ok')
    .map(({ status, text }) => (status === 'ok' ? JSON.parse(text)[0] : `${status}: ${text}`));

for (const [name, program] of Object.entries(CASES)) {
  test(name, async () => {
    const source = `${HARNESS}\n${program}`;
    const expected = await run(source, { calls: CALLS });
    assert.deepEqual(notesOf(expected), notesInV8(source, [...Array(CALLS).keys()]));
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
