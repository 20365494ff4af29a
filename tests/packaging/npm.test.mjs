// The npm tarballs, as a user installs them.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { copyFileSync, existsSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { runInNewContext } from 'node:vm';
import { buildSync } from 'esbuild';
import { PLATFORMS } from '../../node/scripts/platforms.mjs';
import { inRepo } from '../support/programs.mjs';
import { assertPlays, currentPlatform, EXTENSIONS, newFolder, newProject, run, writeServer } from './npm-project.mjs';

const readJson = (...path) => JSON.parse(readFileSync(join(...path), 'utf8'));
const platform = currentPlatform();
const ADDON = `playerthree.${platform}.node`;

function pack(cwd, ...args) {
  const destination = newFolder();
  return join(destination, run(cwd, 'npm', ['pack', '--silent', '--pack-destination', destination, ...args]).trim());
}

// Offline and with an empty cache, so that nothing can come from a registry.
const install = (...tarballs) => newProject(['--offline', '--ignore-scripts', '--cache', newFolder(), ...tarballs]);

/** As a release is: the main package has no addon of its own. */
function installReleased(...tarballs) {
  const released = install(tarball, ...tarballs);
  rmSync(join(released, 'node_modules/playerthree', ADDON));
  return released;
}

function platformPackage(target, library) {
  const dir = newFolder();
  run(dir, process.execPath, [inRepo('node/scripts/platform-package.mjs'), target, library, dir]);
  return dir;
}

function bundleServer(project, format, dir) {
  const outfile = join(dir, `bundle.${EXTENSIONS[format]}`);
  const { warnings } = buildSync({ entryPoints: [writeServer(project, format)], outfile, format, bundle: true, platform: 'node' });
  assert.deepEqual(warnings, []);
  return outfile;
}

const committed = readFileSync(inRepo('node/package.json'), 'utf8');
const tarball = pack(inRepo('.'), '-w', 'node');
const project = install(tarball);
const installed = join(project, 'node_modules/playerthree');
const { version, exports } = JSON.parse(committed);
const SUBPATHS = Object.keys(exports).filter((key) => exports[key].import).map((key) => `playerthree${key.slice(1)}`);

test('packing leaves the checkout as it was', () => {
  assert.equal(readFileSync(inRepo('node/package.json'), 'utf8'), committed);
  assert.deepEqual(['LICENSE', 'engine.NOTICE', ADDON].filter((name) => existsSync(inRepo(`node/${name}`))), []);
});

test('the tarball has its notices, its command and a stripped addon', () => {
  for (const file of ['LICENSE', 'engine.NOTICE', 'README.md', '../.bin/playerthree']) assert.ok(existsSync(join(installed, file)), file);
  assert.ok(statSync(join(installed, ADDON)).size < statSync(inRepo('node/playerthree.node')).size);
});

test('the command runs from npx', () => {
  assert.ok(run(project, 'npx', ['--offline', 'playerthree', '--version']).includes(version));
});

for (const format of ['esm', 'cjs']) {
  test(`the tarball alone plays a match, from ${format}`, () => assertPlays(writeServer(project, format)));

  test(`a server bundled as ${format} plays in its project, and anywhere with the addon beside it`, () => {
    assertPlays(bundleServer(project, format, join(project, 'out')));
    const elsewhere = newFolder();
    copyFileSync(join(installed, ADDON), join(elsewhere, ADDON));
    assertPlays(bundleServer(project, format, elsewhere));
  });
}

test('import and require give the same values, for every subpath', () => {
  const script = `
    import assert from 'node:assert/strict';
    import { createRequire } from 'node:module';
    for (const subpath of ${JSON.stringify(SUBPATHS)}) {
      const [imported, required] = [await import(subpath), createRequire(import.meta.url)(subpath)];
      for (const name of Object.keys(required)) assert.equal(imported[name], required[name], name);
      console.log(subpath);
    }`;
  writeFileSync(join(project, 'same.mjs'), script);
  assert.deepEqual(run(project, process.execPath, ['same.mjs']).trim().split('\n'), SUBPATHS);
});

const TYPED_SCHEMA = `
  import { t, type Infer } from 'playerthree/schema';
  const point = t.obj({ x: t.int(0, 9) });
  // @ts-expect-error
  export const wrong: Infer<typeof point> = { x: 'far' };`;

function typeCheck(files, compilerOptions) {
  for (const [name, source] of Object.entries(files)) writeFileSync(join(project, name), source);
  const config = { files: Object.keys(files), compilerOptions: { strict: true, noEmit: true, target: 'es2022', ...compilerOptions } };
  writeFileSync(join(project, 'tsconfig.json'), JSON.stringify(config));
  assert.equal(run(project, inRepo('node_modules/.bin/tsc'), []), '');
}

for (const [module, moduleResolution] of [['node16', 'node16'], ['preserve', 'bundler']]) {
  test(`every subpath has types under ${moduleResolution} resolution`, () => {
    const source = SUBPATHS.map((subpath, index) => `export * as subpath${index} from '${subpath}';`).join('\n') + TYPED_SCHEMA;
    typeCheck({ 'all.mts': source, 'all.cts': source }, { module, moduleResolution, types: ['node'], typeRoots: [inRepo('node_modules/@types')] });
  });
}

test("a page has the types without Node's", () => {
  const source = `export type { PlayerThreeMatch, ViewMessage, ViewOf } from 'playerthree'; export { patch } from 'playerthree/delta'; ${TYPED_SCHEMA}`;
  typeCheck({ 'page.mts': source }, { module: 'preserve', moduleResolution: 'bundler', customConditions: ['browser'], types: [] });
});

test("a browser bundle builds the server's manifest and applies deltas, with no addon", () => {
  const example = buildSync({ entryPoints: [inRepo('examples/typescript/src/manifest.ts')], bundle: true, format: 'esm', packages: 'external', write: false });
  writeFileSync(join(project, 'manifest.mjs'), example.outputFiles[0].text);
  const contents = `
    import { t } from 'playerthree';
    import { patch } from 'playerthree/delta';
    import { manifest } from './manifest.mjs';
    report(JSON.stringify([manifest, t.bool(), patch({ x: 1, y: 1 }, { v: { x: 2 } })]));`;
  const { outputFiles } = buildSync({ stdin: { contents, resolveDir: project }, bundle: true, platform: 'browser', write: false });
  let reported;
  runInNewContext(outputFiles[0].text, { report: (json) => (reported = JSON.parse(json)) });
  assert.deepEqual(reported, [readJson(inRepo('examples/c/manifest.json')), { t: 'bool' }, { x: 2, y: 1 }]);
});

test("the main package plays with its platform's package", () => {
  const [target] = [...PLATFORMS].find(([, name]) => name === platform);
  const released = installReleased(pack(platformPackage(target, inRepo('node/playerthree.node'))));
  assertPlays(writeServer(released, 'cjs'));
  assertPlays(bundleServer(released, 'esm', join(released, 'out')));
});

test('each optional dependency is the exact version of a package for one platform', () => {
  const library = join(newFolder(), 'library');
  writeFileSync(library, 'stands in for an addon');
  const packages = [...PLATFORMS.keys()].map((target) => readJson(platformPackage(target, library), 'package.json'));
  assert.deepEqual(readJson(installed, 'package.json').optionalDependencies, Object.fromEntries(packages.map(({ name }) => [name, version])));
  const systems = [...['linux glibc', 'linux musl', 'darwin'].flatMap((system) => [`${system} x64`, `${system} arm64`]), 'win32 x64'];
  assert.deepEqual(packages.map(({ os, libc = [], cpu }) => [...os, ...libc, ...cpu].join(' ')), systems);
});

test('a missing or damaged addon is an error that names the platform', () => {
  const broken = installReleased();
  const failure = () => spawnSync(process.execPath, ['-e', "require('playerthree')"], { cwd: broken, encoding: 'utf8' }).stderr;
  assert.match(failure(), new RegExp(`no native addon for ${platform}\\. .* playerthree-${platform}`));
  writeFileSync(join(broken, 'node_modules/playerthree', ADDON), 'damaged');
  assert.match(failure(), new RegExp(`could not load its native addon on ${platform}: .*${ADDON}`));
});

test('the root package.json, which a git URL installs, describes the same package', () => {
  const describe = ({ name, version, license, engines, bin, main, types, exports }) => JSON.stringify({ name, version, license, engines, bin, main, types, exports });
  assert.equal(describe(readJson(inRepo('package.json'))).replaceAll('node/', ''), describe(JSON.parse(committed)));
});
