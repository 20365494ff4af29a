// A budget of 4 ms on Windows: with Wine's stepped clock, and with a stand-in for Windows' count of cycles.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { test } from 'node:test';
import { ROOMY } from '../../support/limits.mjs';
import { LINUX, PLATFORM } from '../../support/platforms.mjs';
import { routeInC } from '../../support/routes.mjs';
import { wasm } from '../../support/sandbox.mjs';

const BUDGET_MS = 4;
const TRIAL_TURNS = 2_000_000;

/** It takes as many times `turns` as the observation's digit says. */
const spinner = (turns) =>
  wasm(
    '',
    `(local.set $n (i32.mul (local.get $input) (i32.const ${turns})))
     (loop (local.set $at (i32.mul (local.get $at) (local.get $n)))
       (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
     (local.get $at)`,
  );

async function start(context, platform, program, policy, msPerCall = BUDGET_MS) {
  const route = routeInC(platform, program);
  context.after(route.stop);
  const reload = async () =>
    assert.equal((await route.load({ ...policy, limits: { ...ROOMY, msPerCall } })).ok, true);
  await reload();
  return { ...route, reload };
}

/** A module whose observation is its time in milliseconds, by Linux's clock. */
async function millisecondSpinner(context) {
  const route = await start(context, LINUX, 'driver', spinner(TRIAL_TURNS), 1000);
  const times = [];
  for (let call = 0; call < 21; call++) times.push((await route.call('1')).value.cpuMs);
  return spinner(Math.round(TRIAL_TURNS / times.toSorted((a, b) => a - b)[10]));
}

for (const [clock, program] of Object.entries({ steps: 'driver', cycles: 'counting_driver' })) {
  test(`by ${clock}, calls within the budget live, also on a busy machine`, async (context) => {
    const route = await start(context, PLATFORM, program, await millisecondSpinner(context));
    const busy = Array.from({ length: 2 * availableParallelism() }, () =>
      spawn('sh', ['-c', 'while :; do :; done']),
    );
    context.after(() => busy.forEach((child) => child.kill()));
    let preempted = 0;
    for (let call = 0; call < 1000; call++) {
      const { value, error } = await route.call('2');
      assert.equal(error, undefined);
      assert.ok(value.cpuMs > 0.5, `a call counted as ${value.cpuMs} ms`);
      preempted += value.ms > BUDGET_MS;
    }
    assert.ok(preempted > 0, 'no call took longer than the budget on the wall clock');
  });

  test(`by ${clock}, an endless call is stopped for its CPU time`, async (context) => {
    const route = await start(context, PLATFORM, program, wasm('', '(loop (br 0)) (i32.const 0)'));
    const { error, ms } = await route.call('0');
    assert.match(error.message, /over the budget of 4 ms of CPU time/);
    context.diagnostic(`stopped after ${ms.toFixed(1)} ms`);
  });
}

test('by cycles, every call of twice the budget is a time-out', async (context) => {
  const policy = await millisecondSpinner(context);
  const route = await start(context, PLATFORM, 'counting_driver', policy);
  for (let call = 0; call < 20; call++) {
    assert.equal((await route.call('8')).error?.code, 'timeout');
    await route.reload();
  }
});
