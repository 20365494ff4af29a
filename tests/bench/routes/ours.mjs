// Sets a workload up in PlayerThree, in Node and in C.

import assert from 'node:assert/strict';
import { loadPolicy } from 'playerthree/policy';
import { ROOMY } from '../../support/limits.mjs';
import { startC } from '../../support/programs.mjs';

export const LIMITS = { ...ROOMY, maxIntentsPerCall: 1000 };

/** Each call gets another observation than the last. */
export function withInputs(workload, count = 16) {
  const texts = Array.from({ length: count }, (_, tick) => JSON.stringify(workload.observe(tick)));
  return { ...workload, texts, objects: texts.map((_, tick) => workload.observe(tick)) };
}

export async function load(code, runtime = 'js') {
  const { instance, error } = await loadPolicy(runtime, code, LIMITS);
  assert.equal(error, undefined);
  return instance;
}

export const intentsOf = ({ value, error }) => value?.intents ?? assert.fail(error.message);

/** Gives `tests/c/bench/bench.c` its workload. `route` makes one of its routes, by name. */
export async function inC({ runtime = 'js', code, schema, texts }, program = startC('bench')) {
  await program.ask({
    prepare: {
      runtime,
      hex: Buffer.from(code).toString('hex'),
      limits: LIMITS,
      schema,
      observations: texts,
    },
  });
  return { ...program, route: (route) => (turn) => program.ask({ route, ...turn }) };
}
