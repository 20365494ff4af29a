// Runs a program in every mode, and finds where one differs from the interpreter.

import { COMPILING_MODES, MODES, firstDifference, run } from './engine.mjs';

/** P3_MODES, such as `2,4`, picks some of them. */
export const OTHER_MODES = process.env.P3_MODES?.split(',').map(Number) ?? [
  MODES.stepped,
  ...COMPILING_MODES,
];

function heapDifferenceOf(expected, actual) {
  const first = actual.steps.find(
    ({ heapLayout }, index) => heapLayout !== expected.steps[index].heapLayout,
  );
  if (first) return `${first.step} has allocated in another way`;
  if (actual.peakHeap === expected.peakHeap) return undefined;
  return `the heap's peak is ${actual.peakHeap}, and should be ${expected.peakHeap}`;
}

/** Gives the `difference` between the steps and the `heapDifference` between the heaps, each only if there is one. */
export function compare(expected, actual) {
  const difference = firstDifference(expected, actual);
  // Runs that have done different things are not expected to use the same memory.
  return difference ? { difference } : { heapDifference: heapDifferenceOf(expected, actual) };
}

/** For each mode, its result and how that differs from `expected`. */
export async function compareModes(source, options, expected) {
  const comparisons = [];
  for (const mode of OTHER_MODES) {
    const actual = await run(source, { ...options, mode });
    const ranNoCompiledCode = COMPILING_MODES.includes(mode) && actual.compiledCalls === 0;
    comparisons.push({ mode, ranNoCompiledCode, ...compare(expected, actual) });
  }
  return comparisons;
}
