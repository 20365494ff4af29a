// Runs test262 interpreted and compiled, and lists each test whose result depends on the mode.
//
// Usage: node tests/compiler/test262.mjs FOLDER [--filter TEXT] [--sample N] [--offset K] [--modes 2,3,4] [--failures]
//
// `--sample N` takes every Nth test, from the Kth on. `--failures` also lists what the interpreter fails.

import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { COMPILING_MODES, MODES, firstDifference, run } from './engine.mjs';

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    filter: { type: 'string', default: '' },
    sample: { type: 'string', default: '1' },
    offset: { type: 'string', default: '0' },
    modes: { type: 'string', default: COMPILING_MODES.join() },
    failures: { type: 'boolean', default: false },
  },
});
if (positionals.length !== 1) throw new Error('give the folder that holds harness/ and test/');
const [folder] = positionals;

const RUN_OPTIONS = { heapBytes: 256 << 20, timeoutMs: 60_000 };
/** The engine has none of these, so their tests would fail before they ran any code of interest. */
const ABSENT_FEATURES = ['Atomics', 'ShadowRealm', 'Temporal'];
const PROGRESS_EVERY = 2000;
const ASYNC_SUCCESS = 'Test262:AsyncTestComplete';
// The engine keeps no log lines from the top level, so `think` hands over what was printed.
const ASYNC_HOST = `var printed$ = '';
function print(line) { printed$ += line; }
function think() { return [printed$]; }`;

const harness = new Map();
function harnessFile(name) {
  if (!harness.has(name)) harness.set(name, readFileSync(join(folder, 'harness', name), 'utf8'));
  return harness.get(name);
}

/** Reads the little of a test's YAML header that is needed. */
function headerOf(text) {
  const yaml = text.match(/\/\*---([^]*?)---\*\//)[1];
  const list = (key) =>
    yaml
      .match(new RegExp(`^ *${key}:\\s*(\\[[^\\]]*\\]|(?:- .*\\s*)+)`, 'm'))?.[1]
      .match(/\w[\w./-]*/g) ?? [];
  const negative = yaml.match(/^ *negative:([^]*)/m)?.[1];
  const field = (key) => negative.match(new RegExp(`${key}: *(\\w+)`))[1];
  return {
    features: list('features'),
    flags: list('flags'),
    includes: list('includes'),
    negative: negative && { phase: field('phase'), type: field('type') },
  };
}

/** Gives nothing for a module, or a test that needs the host's hooks, modules or an absent feature. */
function load(path) {
  const text = readFileSync(join(folder, 'test', path), 'utf8');
  const { features, flags, includes, negative } = headerOf(text);
  if (features.some((feature) => ABSENT_FEATURES.includes(feature))) return undefined;
  const included = includes.map(harnessFile);
  const needsHooks = [text, ...included].some((code) => /\$262\./.test(code));
  const needsModules = !negative && text.includes('_FIXTURE');
  if (needsHooks || needsModules || flags.includes('module') || flags.includes('CanBlockIsTrue'))
    return undefined;
  const isAsync = flags.includes('async');
  const before = [
    flags.includes('onlyStrict') ? '"use strict";' : '',
    ...['assert.js', 'sta.js'].map(harnessFile),
    ...(isAsync ? [ASYNC_HOST, harnessFile('doneprintHandle.js')] : []),
    ...included,
  ];
  return { source: flags.includes('raw') ? text : [...before, text].join('\n'), isAsync, negative };
}

function passes({ isAsync, negative }, { steps }) {
  const { status, text } = steps.at(-1);
  if (negative)
    return (
      status === (negative.phase === 'parse' ? 'compile' : 'threw') && text.includes(negative.type)
    );
  // A script that has run to its end is refused only for having no `think`.
  return isAsync ? text === JSON.stringify([ASYNC_SUCCESS]) : status === 'missing_export';
}

const paths = readdirSync(join(folder, 'test'), { recursive: true })
  .filter(
    (path) => path.endsWith('.js') && !path.includes('_FIXTURE') && path.includes(options.filter),
  )
  .sort()
  .filter((_, index) => index % Number(options.sample) === Number(options.offset));
const modes = options.modes.split(',').map(Number);
const counts = new Map(
  [MODES.interpreted, ...modes].map((mode) => [mode, { passed: 0, compiled: 0, differing: 0 }]),
);
let ran = 0;

for (const path of paths) {
  const test = load(path);
  if (!test) continue;
  const expected = await run(test.source, RUN_OPTIONS);
  if (passes(test, expected)) counts.get(MODES.interpreted).passed++;
  else if (options.failures)
    console.log(`${path} fails: ${expected.steps.at(-1).text.split('\n')[0]}`);

  for (const mode of modes.filter((mode) => mode !== MODES.interpreted)) {
    const actual = await run(test.source, { ...RUN_OPTIONS, mode, precompiled: true });
    const difference = firstDifference(expected, actual);
    const count = counts.get(mode);
    if (passes(test, actual)) count.passed++;
    if (actual.compiledCalls > 0) count.compiled++;
    if (difference) {
      count.differing++;
      console.log(`${path} differs in mode ${mode}: ${difference}`);
    }
  }
  if (++ran % PROGRESS_EVERY === 0) console.error(`${ran} tests have run, up to ${path}`);
}

console.log(
  `${ran} tests ran. ${paths.length - ran} more need modules, the host or an absent feature.`,
);
for (const [mode, { passed, compiled, differing }] of counts)
  console.log(
    `mode ${mode}: ${passed} pass, ${compiled} ran compiled code, ${differing} differ from mode 0`,
  );
if (ran === 0 || [...counts.values()].some(({ differing }) => differing > 0)) process.exitCode = 1;
