// One file from esbuild, Rollup or tsc, and the globals that the build step supplies.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { buildSync } from 'esbuild';
import { rollup } from 'rollup';
import { build, intentsOf, run, runAll } from '../support/building.mjs';
import { inRepo } from '../support/programs.mjs';
import { js } from '../support/sandbox.mjs';
import { tempDir } from '../support/servers.mjs';

const folder = tempDir();
const HELPER = 'export function reach(unit) {\n  return unit.x + 1;\n}\n';
const MAIN = `let home;
export const detail = ['land'];
export function init(data) { home = data; }
export function think(obs) { console.log('at', home); return [reach(obs.unit)]; }
`;
writeFileSync(join(folder, 'helper.js'), HELPER);
writeFileSync(join(folder, 'main.js'), `import { reach } from './helper.js';\n${MAIN}`);
writeFileSync(join(folder, 'single.ts'), HELPER + MAIN);

const esbuild = (options) =>
  buildSync({
    absWorkingDir: folder,
    entryPoints: ['main.js'],
    bundle: true,
    write: false,
    sourcemap: 'inline',
    ...options,
  }).outputFiles[0].text;

async function rolledUp(options) {
  const bundle = await rollup({ input: join(folder, 'main.js'), onwarn() {} });
  const { output } = await bundle.generate({
    sourcemap: 'inline',
    file: join(folder, 'out.js'),
    ...options,
  });
  return output[0].code;
}

function tsc(module) {
  const flags = ['--noCheck', '--inlineSourceMap', '--target', 'es2020', '--module', module];
  execFileSync(inRepo('node_modules/.bin/tsc'), [...flags, 'single.ts'], { cwd: folder });
  return readFileSync(join(folder, 'single.js'), 'utf8');
}

const BUNDLES = {
  'esbuild esm': () => esbuild({ format: 'esm' }),
  'esbuild esm, minified': () => esbuild({ format: 'esm', minify: true }),
  'esbuild cjs': () => esbuild({ format: 'cjs' }),
  'esbuild cjs for Node, minified': () => esbuild({ platform: 'node', minify: true }),
  'esbuild iife': () => esbuild({}),
  'esbuild iife with a name, minified': () => esbuild({ globalName: 'bot', minify: true }),
  'esbuild iife with a dotted name': () => esbuild({ globalName: 'my.bot' }),
  'Rollup iife with a dotted name': () => rolledUp({ format: 'iife', name: 'my.bot' }),
  'Rollup es': () => rolledUp({ format: 'es' }),
  'Rollup cjs': () => rolledUp({ format: 'cjs' }),
  'Rollup umd': () => rolledUp({ format: 'umd', name: 'bot' }),
  'Rollup iife': () => rolledUp({ format: 'iife' }),
  'Rollup iife with a name': () => rolledUp({ format: 'iife', name: 'bot' }),
  'tsc esnext': () => tsc('esnext'),
  'tsc commonjs': () => tsc('commonjs'),
};
for (const [name, make] of Object.entries(BUNDLES))
  test(`${name} plays, and fails in its author's own lines`, async () => {
    const [fine, failed] = await runAll(js(await make()), [{ unit: { x: 1 } }, {}], {
      matchData: 7,
    });
    assert.deepEqual(fine, { intents: [2], logs: ['at 7'], detail: ['land'], error: undefined });
    assert.match(failed.error.message, /'x' of undefined \((helper\.js|single\.ts):2:15\)$/);
    assert.match(failed.error.stack[1], /\((main\.js:5|single\.ts:7):63\)$/);
  });

for (const [file, text] of Object.entries({
  'object.js': 'export default { n: 1, think() { return [this.n]; } };',
  'function.js': 'export default function play() { return [1]; }',
}))
  test(`an iife may have a default export: ${file}`, async () => {
    writeFileSync(join(folder, file), text);
    const bundle = await rollup({ input: join(folder, file), onwarn() {} });
    const codes = [esbuild({ entryPoints: [file], globalName: 'bot' })];
    for (const name of [undefined, 'bot', 'my.bot'])
      codes.push((await bundle.generate({ format: 'iife', name })).output[0].code);
    if (file === 'object.js') codes.push(esbuild({ entryPoints: [file] }));
    for (const code of codes) assert.deepEqual(await intentsOf(js(code)), [1], code);
  });

test('what has been built is not told to be built', async () => {
  const { error } = await run(js('export const think = 1;'));
  assert.equal(error.code, 'missing_export');
  assert.doesNotMatch(error.message, /built/);
});

test('console fills in formats, and counts', async () => {
  const code = `function think() { console.log('%s has %d%%', 'red', '3', [4]); console.log('5%'); console.count(); console.count(); return []; }`;
  assert.deepEqual((await run(js(code))).logs, [
    'red has 3% [4]',
    '5%',
    'default: 1',
    'default: 2',
  ]);
});

test('an inline source map does not count against the limit, and serves a policy that is only loaded', async () => {
  const code = esbuild({
    format: 'iife',
    globalName: 'bot',
    drop: ['console'],
    footer: { js: 'var { think } = bot;' },
  });
  const limits = { maxArtifactBytes: code.indexOf('//# sourceMappingURL') + 40 };
  for (const options of [{ limits }, { isBuilt: true }])
    assert.match((await run(js(code), {}, options)).error.message, /\(helper\.js:2:15\)$/);
});

test("a script may export for its author's tests, and may set think itself", async () => {
  for (const code of [
    'function think() { return [1]; }\nif (typeof module !== "undefined") module.exports = { think };',
    'const think = () => [1], helper = 2;\nmodule.exports = { helper };',
    '(function () { function init() { throw 1; } function think() { return [1]; } globalThis.think = think; })();',
    '#!/usr/bin/env node\nmodule.exports = () => [1];',
  ])
    assert.deepEqual(await intentsOf(js(code)), [1], code);
});

test('a source that was not built is told what to do', async () => {
  for (const format of ['esm', 'cjs', 'iife']) {
    const { error } = await run(js(esbuild({ format, sourcemap: false })), {}, { isBuilt: true });
    assert.match(error.message, /a deploy, `playerthree build` and buildPolicy/);
  }
});

test('only the globals that the code uses are supplied, and its own are left alone', async () => {
  const types = `['console', 'structuredClone', 'TextEncoder'].map((name) => typeof globalThis[name])`;
  assert.deepEqual(
    await intentsOf(js(`const think = () => (globalThis.console.warn, ${types});`)),
    ['object', 'undefined', 'undefined'],
  );
  const own = 'const console = { log: () => 1 }; const think = () => [console.log()];';
  assert.equal(String((await build(js(own))).code), own);
  const strict = '"use strict"; function think() { console.log(); return [this === undefined]; }';
  assert.deepEqual(await intentsOf(js(strict)), [true]);
  const shadowed =
    'const log = (...values) => console.log("mine", ...values); const think = () => (log(1), []);';
  assert.deepEqual((await run(js(shadowed))).logs, ['mine 1']);
});

/** Each runs in Node too, which says what is right. */
const AS_IN_NODE = {
  structuredClone() {
    const shared = { n: 1 };
    const bytes = new Uint16Array([1, 2, 3]);
    const value = {
      shared,
      list: Object.assign([shared], { 2: -0 }),
      map: new Map([[shared, new Set([shared])]]),
      when: new Date(5),
      part: bytes.subarray(1),
      bytes,
    };
    Object.assign(value, {
      self: value,
      pattern: /a/g,
      error: new RangeError('far'),
      point: new (class {
        x = 1;
      })(),
    });
    const copy = structuredClone(value);
    copy.bytes[1] = 9;
    let refusal;
    try {
      structuredClone({ run() {} });
    } catch (error) {
      refusal = error.name;
    }
    return [
      copy.self === copy,
      copy.shared !== shared,
      copy.list[0] === copy.shared,
      1 in copy.list,
      copy.map.get(copy.shared).has(copy.shared),
      +copy.when,
      [...copy.part],
      bytes[1],
      String(copy.pattern),
      String(copy.error),
      copy.point,
      refusal,
    ];
  },
  'structuredClone of unusual values'() {
    class Grid extends Uint8Array {
      constructor(width, height) {
        super(width * height);
      }
    }
    const [grid, path, list, error, boxed] = structuredClone([
      new Grid(2, 2).fill(7),
      Object.assign([1], { cost: { n: 2 } }),
      new (class extends Array {})(2),
      new Error('far', { cause: 1 }),
      Object(3),
    ]);
    return [[...grid], path.cost, list.constructor === Array, list.length, error.cause, boxed + 1];
  },
  TextEncoder() {
    const target = new Uint8Array(6);
    const { read, written } = new TextEncoder().encodeInto('aé😀', target);
    return [[...new TextEncoder().encode('aé€😀\ud800')], read, written, [...target]];
  },
  TextDecoder() {
    let seed = 1;
    const odd = [
      0x41, 0x80, 0xbf, 0xc2, 0xe0, 0xed, 0xa0, 0xef, 0xbb, 0xf0, 0x9f, 0xf4, 0x90, 0xff,
    ];
    const next = () => odd[(seed = (seed * 48_271) % 2_147_483_647) % odd.length];
    const bytes = Uint8Array.from([0xef, 0xbb, 0xbf, ...Array.from({ length: 3000 }, next)]);
    const decoder = new TextDecoder();
    let pieces = '';
    for (let at = 0; at < bytes.length; at += 7)
      pieces += decoder.decode(bytes.subarray(at, at + 7), { stream: true });
    return [
      new TextDecoder().decode(bytes.buffer),
      pieces + decoder.decode(),
      new TextDecoder().decode(),
    ];
  },
};
for (const [name, think] of Object.entries(AS_IN_NODE))
  test(`${name} behaves as in Node`, async () =>
    assert.deepEqual(
      await intentsOf(js(`const think = Object.values({ ${String(think)} })[0];`)),
      think(),
    ));
