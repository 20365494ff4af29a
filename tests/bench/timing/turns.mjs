// Times routes in turns, so that a change in the machine's speed hits them all.
//
// A route takes {checks, calls}. It gives the `outputs` of its first `checks` inputs, untimed, then the `micros` of `calls` more.

import assert from 'node:assert/strict';
import { quantile } from './table.mjs';

const ROUNDS = 7;
const MS_PER_TURN = 40;
const MOST_CALLS = 5000;
/** Most turns check only this many outputs, which also warms the caches. */
const LEAD_IN = 2;

/** A route that times `call`. `read` is not timed, and gets the intents from its result. */
export const routeOf =
  (inputs, call, read = (result) => result) =>
  async ({ checks, calls }) => {
    const [outputs, micros] = [[], []];
    for (const input of inputs.slice(0, checks)) outputs.push(read(await call(input)));
    for (let index = checks; index < checks + calls; index++) {
      const input = inputs[index % inputs.length];
      const start = performance.now();
      let result = call(input);
      if (result instanceof Promise) result = await result;
      micros.push(1000 * (performance.now() - start));
      assert.notEqual(result?.ok, false);
    }
    return { outputs, micros };
  };

/**
 * Gives each row with its `times`, a {median, p99} for each of its `routes`. Every route must give the row's `expected` outputs.
 * A peer that can be driven in several ways is a list of routes, and the fastest counts. The first round warms up.
 */
export async function inTurns(rows, { rounds = ROUNDS, mostCalls = MOST_CALLS } = {}) {
  const runs = rows.flatMap((row) =>
    Object.entries(row.routes).flatMap(([name, ways]) =>
      [ways].flat().map((route) => ({ row, name, route, samples: [] })),
    ),
  );
  for (let round = 0; round <= rounds; round++) {
    for (const run of runs) {
      const { name, expected } = run.row;
      const checks = round === 0 || round === rounds ? expected.length : LEAD_IN;
      const calls = Math.max(
        expected.length,
        Math.min(mostCalls, Math.ceil((1000 * MS_PER_TURN) / (run.typical ?? Infinity))),
      );
      const { outputs, micros } = await run.route({ checks, calls });
      assert.deepEqual(
        outputs,
        expected.slice(0, checks),
        `${name}: ${run.name} gives other intents`,
      );
      run.typical = quantile(micros, 0.5);
      if (round > 0) run.samples.push(...micros);
    }
  }
  const slowestFirst = runs
    .map((run) => ({ ...run, median: quantile(run.samples, 0.5) }))
    .sort((a, b) => b.median - a.median);
  const timesOf = (row) =>
    slowestFirst
      .filter((run) => run.row === row)
      .map(({ name, median, samples }) => [name, { median, p99: quantile(samples, 0.99) }]);
  return rows.map((row) => ({ ...row, times: Object.fromEntries(timesOf(row)) }));
}
