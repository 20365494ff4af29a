// Times a fresh process's first result: from before the library is imported or opened, to the first intents.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { inRepo } from '../../support/programs.mjs';
import { LIMITS } from '../routes/ours.mjs';
import { against, isPicked, printTable, quantile, rounded } from '../timing/table.mjs';
import { BY_SOURCE_SIZE } from '../workloads/index.mjs';

const PROCESSES = 7;
const name = 'first result';

function measure({ code, observe }) {
  const [child, given] = [
    inRepo('tests/bench/children/first-result.mjs'),
    [code, JSON.stringify(observe(0))],
  ];
  const commands = [
    [process.execPath, [child, ...given]],
    [inRepo('target/c/bench_first'), [inRepo('target/release/libplayerthree.so'), ...given]],
    [process.execPath, [child, ...given, JSON.stringify(LIMITS)]],
  ];
  const samples = commands.map(() => []);
  let expected;
  // The first round brings the files into the page cache.
  for (let round = 0; round <= PROCESSES; round++) {
    for (const [index, command] of commands.entries()) {
      const { micros, intents } = JSON.parse(execFileSync(...command));
      assert.deepEqual(intents, (expected ??= intents));
      if (round > 0) samples[index].push(micros / 1000);
    }
  }
  const cell = (each, peers) =>
    against(
      quantile(each, 0.5),
      peers,
      `${rounded(quantile(each, 0.5))} (${rounded(Math.max(...each))})`,
    );
  return [
    name,
    ...samples.map((each, index) => cell(each, index === 0 ? [] : [quantile(samples[0], 0.5)])),
  ];
}

if (isPicked({ name })) {
  printTable(
    `ms to the first intents in a fresh process: the median (and worst) of ${PROCESSES}, against quickjs-emscripten`,
    ['Workload', 'quickjs', 'C', 'Node'],
    [measure(BY_SOURCE_SIZE.small)],
  );
}
