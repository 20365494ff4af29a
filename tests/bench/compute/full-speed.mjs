// Times how long a new source takes from its load to its full speed, when it is called without a pause.

import assert from 'node:assert/strict';
import { ENGINES, newEdition } from '../routes/engines.mjs';
import { isPicked, printTable, quantile, rounded } from '../timing/table.mjs';
import { BY_SOURCE_SIZE, workloadNamed } from '../workloads/index.mjs';
import { rulebook } from '../workloads/rulebook.mjs';

const LARGE = BY_SOURCE_SIZE['200 KB'];
const WORKLOADS = [
  workloadNamed('path, 8 units'),
  { ...LARGE, name: 'rulebook, 2 KB', code: rulebook(2000) },
  LARGE,
];
/** Over these, `rulebook` runs all of its rules. */
const TICKS = 64;
const LOADS = 3;
const WATCH_MS = 4000;
/** A window is this many calls in a row. It is quick if its median is this close to the final one. */
const [WINDOW, TOLERANCE] = [15, 1.25];
/** Calls slow down while they are recorded, so the speed is full only if it lasts for nearly all of so many windows. */
const [LATER_WINDOWS, QUICK_SHARE] = [100, 0.9];

const medianMs = (calls) =>
  quantile(
    calls.map(({ ms }) => ms),
    0.5,
  );

async function watch(load, { code, observe }) {
  const source = newEdition(code);
  const observations = Array.from({ length: TICKS }, (_, tick) => observe(tick));
  const start = performance.now();
  const instance = await load(source);
  const loadMs = performance.now() - start;
  const calls = [];
  for (let at = loadMs; at < WATCH_MS; at = performance.now() - start) {
    instance.call(observations[calls.length % TICKS]);
    calls.push({ at, ms: performance.now() - start - at });
  }
  instance.dispose();

  const finalMs = medianMs(calls.filter(({ at }) => at > 0.75 * WATCH_MS));
  const isQuick = calls.map(
    (_, first) => medianMs(calls.slice(first, first + WINDOW)) <= TOLERANCE * finalMs,
  );
  const staysQuick = (first) => {
    const later = Array.from({ length: LATER_WINDOWS }, (_, n) => isQuick[first + n * WINDOW]);
    return later.filter(Boolean).length >= QUICK_SHARE * LATER_WINDOWS;
  };
  const slowCalls = calls.findIndex((_, first) => isQuick[first] && staysQuick(first));
  assert.notEqual(slowCalls, -1);
  return [loadMs, calls[slowCalls].at, slowCalls, 1000 * calls[0].ms, 1000 * finalMs];
}

const load = await ENGINES.Node();
const rows = [];
for (const workload of WORKLOADS.filter(isPicked)) {
  const runs = [];
  for (let count = 0; count < LOADS; count++) runs.push(await watch(load, workload));
  const columns = runs[0].map((_, column) => runs.map((figures) => figures[column]));
  const figures = [workload.code.length / 1000, ...columns.map((values) => quantile(values, 0.5))];
  rows.push([workload.name, ...figures.map(rounded)]);
}
printTable(
  `From the load of a new source to the speed that it has after ${(0.75 * WATCH_MS) / 1000} s of calls`,
  [
    'Workload',
    'KB',
    'ms to load',
    'ms to full speed',
    'Calls until then',
    'µs, first call',
    'µs, full speed',
  ],
  rows,
);
