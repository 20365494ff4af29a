// Modules that are built to be slow to compile. `tests/bench/limits.mjs` times the largest that load.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadPolicy } from 'playerthree/policy';
import { ROOMY } from '../support/limits.mjs';
import { build, filled, isAdmitted, shapes } from './costly-modules.mjs';

async function outcome(parts, fuel) {
  const { instance, error } = await loadPolicy('wasm', build(parts), ROOMY, { fuel });
  const result = instance?.callSync(0);
  instance?.dispose();
  return (error ?? result.error)?.code ?? 'ok';
}

/** So cheap to compile that the size limit comes first. */
const ALWAYS_LOAD = ['stores'];

for (const { name, sample } of shapes) {
  const loads = ALWAYS_LOAD.includes(name);
  test(`${name}: a small module loads, and one as large as can be ${loads ? 'does too' : 'is refused'}, with fuel and without`, async () => {
    const full = await filled(sample);
    for (const fuel of [undefined, 1_000_000]) {
      assert.equal(await outcome(sample(20), fuel), 'ok');
      // Asked first, since compiling it could take hours.
      assert.equal(await isAdmitted(full, fuel), loads);
      assert.equal(await outcome(full, fuel), loads ? 'ok' : 'bad_module');
    }
  });
}
