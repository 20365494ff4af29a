// Policies in several JS and TypeScript files.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { arenaManifest } from '../support/arena.mjs';
import { build, intentsOf, modules, run, runAll } from '../support/building.mjs';
import { js } from '../support/sandbox.mjs';
import { tempDir } from '../support/servers.mjs';

/** Each is also run by Node's own module loader, which says what is right. */
const AS_IN_NODE = {
  'names that clash': {
    'main.js': `import { size as a } from './a.js'; import { size as b, pack } from './b.js';
      const size = 3; export const think = () => [a, b, size, pack()];`,
    'a.js': 'export const size = 1;',
    'b.js': 'export const size = 2; export const pack = () => ({ size });',
  },
  'an inner name that an import is renamed to': {
    'main.js': `import { total as sum } from './a.js';
      export function think() { const total = 10; return [[1].map((total) => total + sum), total]; }`,
    'a.js': 'export const total = 1;',
  },
  "a name that hides another file's global": {
    'main.js': `import { Map as Grid, Object as Thing } from './a.js'; import * as a from './a.js';
      export const think = () => [new Map([[1, 2]]).get(1), new Grid().cells, Thing, Reflect.ownKeys({ ...a }).length];`,
    'a.js': 'export class Map { cells = 4; } export const Object = 5, globalThis = 6;',
  },
  'live bindings': {
    'main.js': `import { count, bump } from './a.js'; import * as a from './a.js';
      export function think() { bump(); a.bump(); const key = 'count'; return [count, a.count, a[key], a.absent ?? null]; }`,
    'a.js': 'export let count = 0; export function bump() { count++; }',
  },
  'default exports': {
    'main.js': `import f from './f.js'; import C from './c.js'; import v, { default as w } from './v.js'; import n from './n.js';
      export const think = () => [f(), new C().x, v, w, n(3)];`,
    'f.js': 'export default function () { return 1; }',
    'c.js': 'export default class { x = 2; }',
    'v.js': 'export default 1 + 2;',
    'n.js': 'export default function down(n) { return n ? down(n - 1) + 1 : 0; }',
  },
  're-exports': {
    'main.js': `import { x, why, all, 'a b' as odd } from './lib/index.js'; import * as lib from './lib/index.js';
      const act = () => [x, why, all.y, odd, Object.keys(lib).sort()]; export { act as think };`,
    'lib/index.js': `export * from './x.js'; export { y as why, y as 'a b' } from '../y.js'; export * as all from '../y.js';`,
    'lib/x.js': 'export const { x, rest: [z] } = { x: 1, rest: [3] }; export default 9;',
    'y.js': 'export var y = 2;',
  },
  'a cycle of imports, and the order of effects': {
    'main.js': `import { order } from './order.js'; import { even } from './even.js'; import './last.js';
      order.push('main'); export const think = () => [even(7), order];`,
    'order.js': 'export const order = [];',
    'even.js': `import { order } from './order.js'; import { odd } from './odd.js'; order.push('even');
      export function even(n) { return n === 0 || odd(n - 1); }`,
    'odd.js': `import { order } from './order.js'; import { even } from './even.js'; order.push('odd', even(0));
      export function odd(n) { return n !== 0 && even(n - 1); }`,
    'last.js': `import { order } from './order.js'; order.push('last')`,
  },
  'the names of functions and classes that clash': {
    'main.js': `import * as a from './a.js'; import * as b from './b.js'; import { Attack as Base } from './a.js';
      const names = (module) => Object.keys(module).sort().map((key) => String(module[key].name));
      export function think() { function flee() {} class Attack extends Base {} const hide = function wait() {};
        return [names(a).slice(0, 2), names(b).slice(0, 2), b.Attack.kind, b.default.name, b.flee.name, b.early, b.wait.name, b.Odd.name(),
          flee.name, Attack.name, hide.name, a.flee.name]; }`,
    'a.js':
      'export class Attack {} export const Guard = class {}, wait = () => {}; export function flee() {} class Odd {}',
    'b.js': `export const early = flee.name; export class Attack { static kind = this.name; } export const Guard = class {}, wait = () => {};
      export function flee() {} export default function () {} export class Odd { static name() { return 1; } }`,
  },
  'a call through a namespace': {
    'main.js': `import * as a from './a.js'; export const think = () => [a.twice(), a.thrice()];`,
    'a.js':
      'export const n = 2, thrice = function () { return 3 * this.n; }; export function twice() { return 2 * this.n; }',
  },
  'strict mode, and text of every kind': {
    'main.js': `const self = this; export function think() { let isStrict = false; try { undeclared = 1; } catch { isStrict = true; }
      return [self === undefined, isStrict, 'é\\u2028😀</script>', \`a\n\${1}\`, String.raw\`\\n</script>\${2}</SCRIPT><\\/script>\`, '<\\x1b', /[/]\\//.source, 1_000, 0.1e-7]; } // end`,
  },
};

function inNode(files) {
  const folder = tempDir();
  for (const [path, text] of Object.entries({ ...files, 'package.json': '{"type":"module"}' })) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  const script = `import('./main.js').then(({ think }) => console.log(JSON.stringify(think())))`;
  return JSON.parse(execFileSync(process.execPath, ['-e', script], { cwd: folder }));
}

for (const [name, files] of Object.entries(AS_IN_NODE))
  test(`modules behave as in Node: ${name}`, async () =>
    assert.deepEqual(await intentsOf(modules(files)), inNode(files)));

const TYPESCRIPT = {
  'src/main.ts': `import type { Absent } from './nowhere';
    import { Kind, Unit, type Order, Shape } from './model';
    import { Flag, Tools } from './model/index.js';
    import table from '../table.json';
    export const detail = ['land'] as const;
    let home: number;
    export function init(data: { home: number }): void { home = data.home; }
    export function think(obs: Shape): Order[] {
      return [Kind.Scout, Kind[1], new Unit(4).speed!, Flag.On, Tools.twice(home), table.cost, <number>obs.x] satisfies unknown[];
    }`,
  'src/model/index.ts': `export * from './unit'; export { Order } from './order'; export * from './shape';
    export enum Kind { Worker, Scout } export const enum Flag { On = 'on' }
    export namespace Tools { export const twice = (n: number) => 2 * n; }`,
  'src/model/unit.ts':
    'abstract class Base<T> { declare tag: T } export class Unit extends Base<string> { constructor(readonly speed?: number) { super(); } }',
  'src/model/order.ts': 'export type Order = unknown;',
  'src/model/shape.d.ts': 'export interface Shape { x: number }',
  'table.json': '{"cost": 7}',
};

test('TypeScript loses its types, and keeps what it has at run time', async () => {
  const { intents, detail, error } = await run(
    modules(TYPESCRIPT),
    { x: 5 },
    { matchData: { home: 3 } },
  );
  assert.deepEqual([error, intents, detail], [undefined, [1, 'Scout', 4, 'on', 6, 7, 5], ['land']]);
});

test('an import of a folder finds its index, and not a file of that name', async () => {
  const files = {
    'main.ts': `import a from './lib/'; import b from './lib/b'; import c from './lib'; export const think = () => [a, b, c];`,
    'lib.ts': 'export default "file";',
    'lib/index.ts': 'export default "index";',
    'lib/b.ts': `export { default } from '.';`,
  };
  assert.deepEqual(await intentsOf(modules(files)), ['index', 'index', 'file']);
});

for (const [text, reason] of [
  ['namespace A { export let n = 0; }', /exports a let or a var.*\(lib\.ts:2:22\)$/],
  ['namespace A { export const n = 0; } namespace A { export const m = n; }', /several blocks/],
  ['class A { @mark run() {} }', /cannot use decorators \(lib\.ts:2:11\)$/],
  ['class A { accessor n = 1; }', /cannot use accessor/],
  [`import('./main');`, /cannot use import\(\)/],
  ['module.exports = { n: 1 };', /is CommonJS.*\(lib\.ts:1:1\)$/],
  ['const pattern = /(/;', /invalid regular expression.*\(lib\.ts:2:\d+\)$/],
])
  test(`what would run wrongly is refused by name: ${text}`, async () => {
    const main = `import './lib'; export const think = () => [];`;
    const { error } = await run(modules({ 'main.ts': main, 'lib.ts': `\n${text}` }));
    assert.equal(error.code, 'compile');
    assert.match(error.message, reason);
  });

test('the bytes depend on neither the order of the files nor how they were saved', async () => {
  const { code } = await build(modules(TYPESCRIPT));
  const saved = Object.entries(TYPESCRIPT).map(([path, text]) => [
    path,
    `\ufeff${text.replaceAll('\n', '\r\n')}`,
  ]);
  assert.deepEqual(
    (await build({ ...modules(Object.fromEntries(saved.reverse())), entry: './src/main.ts' })).code,
    code,
  );
});

test('what has been built, and a script that needs nothing, stay as they are', async () => {
  const built = await build(js('export function think() { console.log(1); return []; }'));
  for (const code of [built.code, Buffer.from('\ufeff// é\r\nfunction think() { return []; }\n')])
    assert.deepEqual(await build(js(code)), { code, sourceMap: undefined });
});

for (const code of [
  'export function think(): number[] { return [1]; }',
  'function think(obs: unknown) { return [1]; }',
  'function think() { return [new Set<number>([5, 5]).size]; }',
  'export default () => [1];',
  'export default { n: 1, think() { return [this.n]; } };',
  'export default new (class { #n = 0; init() { this.#n++; } think() { return [this.#n]; } })();',
])
  test(`one file works: ${code}`, async () => assert.deepEqual(await intentsOf(js(code)), [1]));

function withSkill() {
  const manifest = arenaManifest();
  const files = {
    'SKILL.md': '---\nname: kit\ndescription: Tools.\n---\n',
    'lib/plain.js': 'const STEP = 2;\nfunction walk(unit) {\n  return unit.x + STEP;\n}',
    'lib/typed.ts': `import { walk } from './plain.js'; export const twice = (x: number) => walk({ x: walk({ x }) });`,
  };
  manifest.skills = [{ name: 'kit', description: 'Tools.', files }];
  return { manifest };
}

test("a module can import a skill's files, and a script can still include them", async () => {
  const main = `import { walk } from './kit/lib/plain.js'; import { twice } from 'kit/lib/typed';
    export const think = () => [walk({ x: 1 }), twice(1)];`;
  assert.deepEqual(await intentsOf(modules({ 'main.js': main }), {}, withSkill()), [3, 5]);
  const include = ['kit/lib/plain.js'];
  for (const start of ['', 'export ']) {
    const artifact = { ...js(`${start}const think = (obs) =>\n  [walk(obs.unit)];`), include };
    const [fine, failed] = await runAll(artifact, [{ unit: { x: 1 } }, {}], withSkill());
    assert.deepEqual(
      [fine.intents, failed.error.stack],
      [[3], ['walk (kit/lib/plain.js:3:15)', 'think (policy.js:2:4)']],
    );
  }
});

const THINK = 'export const think = () => [];';
const REFUSED = [
  [
    { 'a.ts': `import './b';\n${THINK}`, 'b.ts': "\nconst é = 'é' +;" },
    'compile',
    /^SyntaxError: .* \(b\.ts:2:16\)$/,
  ],
  [{ 'a.js': `let x;\nlet x;${THINK}` }, 'compile', /already been declared \(a\.js:2:5\)$/],
  [
    { 'a.js': `${THINK}\nimport x from './b';` },
    'compile',
    /^cannot find '\.\/b'.* \(a\.js:2:15\)$/,
  ],
  [
    { 'a.js': `import _ from 'lodash';${THINK}` },
    'compile',
    /packages cannot be imported; bundle them/,
  ],
  [
    { 'a.ts': `import { y } from './b'; y;${THINK}`, 'b.ts': 'export const x = 1;' },
    'compile',
    /b\.ts does not export y \(a\.ts:1:10\)$/,
  ],
  [
    { 'a.js': `import b from './b';${THINK}`, 'b.js': 'module.exports = 1;' },
    'compile',
    /file is CommonJS/,
  ],
  [
    { 'a.js': `import { x } from './b'; x = 1;${THINK}`, 'b.js': 'export let x;' },
    'compile',
    /x is imported, so it cannot be assigned to/,
  ],
  [
    { 'a.js': `export { think } from './b';`, 'b.js': `export { think } from './a';` },
    'compile',
    /goes in a circle \(a\.js:1:10\)$/,
  ],
  [{ 'a.js': `await 1;${THINK}` }, 'compile', /await outside a function \(a\.js:1:1\)$/],
  [{ 'a.js': `import.meta.url;${THINK}` }, 'compile', /cannot use import\.meta/],
  [
    { 'a.js': `import b from './b.json';${THINK}`, 'b.json': '{\n"a": }' },
    'compile',
    /invalid JSON \(b\.json:2:6\)$/,
  ],
  [{ 'a.py': 'pass' }, 'compile', /a\.py must end in \.js, \.ts or \.json/],
  [{ 'a.ts': 'export function act() {}' }, 'missing_export', /^a\.ts must export think/],
];
for (const [files, code, message] of REFUSED)
  test(`it refuses ${JSON.stringify(files)}`, async () => {
    const { error } = await build(modules(files));
    assert.equal(error.code, code);
    assert.match(error.message, message);
  });

const chain = (count) =>
  modules(
    Object.fromEntries(
      Array.from({ length: count }, (_, n) => [
        `${n}.js`,
        n < count - 1 ? `export * from './${n + 1}.js'; export * from './0.js';` : THINK,
      ]),
    ),
  );

test('it takes 64 modules, and sources of four times the limit', async () => {
  assert.deepEqual(await intentsOf(chain(64)), []);
  assert.match((await build(chain(65))).error.message, /65 modules, and the limit is 64/);
  const limits = { maxArtifactBytes: 1000 };
  const commented = (bytes) => modules({ 'a.js': `${THINK}//`.padEnd(bytes, '.') });
  assert.deepEqual(await intentsOf(commented(4000), {}, { limits }), []);
  assert.equal((await build(commented(4001), { limits })).error.code, 'too_large');
  const long = modules({ 'a.js': `export const think = () => ['${'.'.repeat(1000)}'];` });
  assert.match(
    (await build(long, { limits })).error.message,
    /^the artifact has \d+ bytes, and the limit is 1000$/,
  );
});

for (const [name, text] of Object.entries({
  brackets: '['.repeat(300_000),
  'closed brackets': `${'('.repeat(100_000)}1${')'.repeat(100_000)}`,
  functions: '() => '.repeat(100_000) + '1',
  types: `let x: ${'Array<'.repeat(80_000)}`,
  'a sum': '1' + '+1'.repeat(300_000),
}))
  test(`deep nesting is refused, with its file: ${name}`, async () => {
    const { error } = await build(modules({ 'a.ts': `import './deep';${THINK}`, 'deep.ts': text }));
    assert.deepEqual(error, {
      code: 'compile',
      message: 'SyntaxError: the code is nested too deeply (deep.ts)',
    });
  });

test('a source that takes a parser exponential time is refused', async () => {
  const { error } = await build(modules({ 'a.ts': `${'f<T>(a ? (b) : c => <T>('.repeat(60)}` }));
  assert.equal(error.code, 'compile');
});
