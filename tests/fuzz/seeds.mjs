// Fills a folder with each target's first inputs, from the tests' cases and the examples.
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const corpus = process.argv[2];
const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url));
const { cases } = JSON.parse(read('tests/cases/policies.json'));
const calls = cases.flatMap((policy) => policy.calls ?? []);
const manifests = [
  'tests/cases/manifest.json',
  'tests/cases/arena.json',
  'examples/c/manifest.json',
].map(read);
const outputs = [
  ...calls.flatMap(({ intents }) => (intents ? [JSON.stringify(intents)] : [])),
  ...[32, 128].map((depth) => '['.repeat(depth) + ']'.repeat(depth)),
  String.raw`[{"b":"\ud800","1":1e999,"b":"\ud83d\ude00"},-0,1.5e-7,null,true]`,
];
// The same on every run, and long enough for wasm-smith to fill a module.
const noise = (seed) =>
  Uint8Array.from(
    { length: 2000 },
    () => (seed = (Math.imul(seed, 1664525) + 1013904223) | 0) >>> 24,
  );

const seeds = {
  manifest: manifests,
  tape: [
    ...outputs,
    ...calls.flatMap(({ observation }) => observation ?? []),
    ...manifests.map((manifest) => JSON.stringify([JSON.parse(manifest).observation, {}])),
  ],
  output: outputs,
  wasm: [
    ...cases.flatMap(({ wat, hex }) => wat ?? (hex ? [Buffer.from(hex, 'hex')] : [])),
    ...Array.from({ length: 64 }, (_, seed) => noise(seed)),
  ],
  replay: [],
  snapshot: [0, 1, 2, 3].map((which) => Uint8Array.of(which, 13, 200, 0, 0, 1)),
};

cpSync(new URL('seeds', import.meta.url), corpus, { recursive: true });
for (const [target, inputs] of Object.entries(seeds)) {
  mkdirSync(join(corpus, target), { recursive: true });
  inputs.forEach((input, index) => writeFileSync(join(corpus, target, `seed-${index}`), input));
}
