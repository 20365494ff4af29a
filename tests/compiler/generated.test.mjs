// Generated programs must do the same interpreted, in plain `js_step` and compiled.
//
// P3_SEED is the first seed. With P3_SECONDS, the run goes on for that long.

import assert from 'node:assert/strict';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { compareModes } from './comparison.mjs';
import { run } from './engine.mjs';
import { RUN_OPTIONS, programOf } from './programs.mjs';

const FIRST_SEED = Number(process.env.P3_SEED ?? 1);
const SECONDS = Number(process.env.P3_SECONDS ?? 0);
const QUICK_PROGRAMS = 40;
const MOST_REPORTS = 10;
/** A long run meets a few programs that take minutes. It names those that pass this, and goes on. */
const SLOW_MS = 4000;

function* seeds() {
  const end = performance.now() + 1000 * SECONDS;
  const goesOn = (count) => (SECONDS ? performance.now() < end : count < QUICK_PROGRAMS);
  for (let count = 0; goesOn(count); count++) yield FIRST_SEED + count;
}

let folder;

/** Saves the program, and prints at once, since a long run may be stopped before its end. */
function report(reports, { seed, mode, source }, difference) {
  if (!difference || reports.length === MOST_REPORTS) return;
  folder ??= mkdtempSync(join(tmpdir(), 'p3-generated-'));
  const file = join(folder, `${seed}.js`);
  writeFileSync(file, source);
  reports.push(`seed ${seed}, mode ${mode}`);
  console.log(`seed ${seed}, mode ${mode}: ${difference}`);
  console.log(`  to shrink it: node tests/compiler/shrink.mjs ${file} ${mode}`);
}

test('generated programs', async (context) => {
  const [differences, heapDifferences, neverCompiled, tooSlow] = [[], [], [], []];
  let programs = 0;
  for (const seed of seeds()) {
    const source = programOf(seed);
    const expected = await run(
      source,
      SECONDS ? { ...RUN_OPTIONS, timeoutMs: SLOW_MS } : RUN_OPTIONS,
    );
    const [start] = expected.steps;
    if (start.text === `no answer within ${SLOW_MS} ms`) {
      tooSlow.push(seed);
      continue;
    }
    assert.equal(start.status, 'ok', `seed ${seed} does not start: ${start.text}`);
    for (const found of await compareModes(source, RUN_OPTIONS, expected)) {
      const program = { seed, mode: found.mode, source };
      report(differences, program, found.difference);
      report(heapDifferences, program, found.heapDifference);
      if (found.ranNoCompiledCode && !found.difference)
        neverCompiled.push(`seed ${seed}, mode ${found.mode}`);
    }
    programs++;
    if (differences.length === MOST_REPORTS) break;
  }
  context.diagnostic(`${programs} programs, from seed ${FIRST_SEED}`);
  context.diagnostic(`too slow to compare: ${tooSlow.join() || 'none'}`);
  assert.ok(tooSlow.length <= programs / 100);

  await context.test('give the same outputs, logs and errors in every mode', () =>
    assert.deepEqual(differences, []),
  );
  await context.test('allocate alike in every mode', () => assert.deepEqual(heapDifferences, []));
  await context.test('run compiled code in the modes that compile', () =>
    assert.deepEqual(neverCompiled, []),
  );
});
