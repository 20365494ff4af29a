// The npm tarballs, as a user installs them.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import {
  copyFileSync,
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { runInNewContext } from 'node:vm';
import { buildSync } from 'esbuild';
import { PLATFORMS } from '../../node/scripts/platforms.mjs';
import { inRepo } from '../support/programs.mjs';
import {
  assertPlays,
  currentPlatform,
  EXTENSIONS,
  newFolder,
  newProject,
  run,
  writeServer,
} from './npm-project.mjs';

const readJson = (...path) => JSON.parse(readFileSync(join(...path), 'utf8'));
const platform = currentPlatform();
const ADDON = `playerthree.${platform}.node`;

function pack(cwd, ...args) {
  const destination = newFolder();
  return join(
    destination,
    run(cwd, 'npm', ['pack', '--silent', '--pack-destination', destination, ...args]).trim(),
  );
}

// Offline and with an empty cache, so that nothing can come from a registry.
const offline = () => ['--offline', '--ignore-scripts', '--cache', newFolder()];
const install = (...args) => newProject([...offline(), ...args]);
const npm = (cwd, ...args) => run(cwd, 'npm', [...args, ...offline(), '--no-audit', '--no-fund']);

/** Packs the main package as a release does, with no addon. It uses a copy, because other tests need the checkout's addon. */
function packWithoutAddon() {
  const copy = newFolder();
  const paths = [
    'LICENSE',
    'core/src/sandbox/js/engine.NOTICE',
    'core/src/sandbox/bundler/bundler.NOTICE',
    'node/package.json',
    'node/bin',
    'node/dist',
    'node/scripts',
  ];
  for (const path of paths) cpSync(inRepo(path), join(copy, path), { recursive: true });
  return pack(join(copy, 'node'));
}

function platformPackage(target, library) {
  const dir = newFolder();
  run(dir, process.execPath, [inRepo('node/scripts/platform-package.mjs'), target, library, dir]);
  return dir;
}

/** The folders of all the platform packages. Only this platform's holds a real addon. */
function allPlatformPackages() {
  const standIn = join(newFolder(), 'library');
  writeFileSync(standIn, 'stands in for an addon');
  return [...PLATFORMS].map(([target, name]) =>
    platformPackage(target, name === platform ? inRepo('node/playerthree.node') : standIn),
  );
}

function bundleServer(project, format, dir) {
  const outfile = join(dir, `bundle.${EXTENSIONS[format]}`);
  const { warnings } = buildSync({
    entryPoints: [writeServer(project, format)],
    outfile,
    format,
    bundle: true,
    platform: 'node',
  });
  assert.deepEqual(warnings, []);
  return outfile;
}

const committed = readFileSync(inRepo('node/package.json'), 'utf8');
const tarball = pack(inRepo('.'), '-w', 'node');
const releaseTarball = packWithoutAddon();
const platformFolders = allPlatformPackages();
const project = install(tarball);
const installed = join(project, 'node_modules/playerthree');
const { version, exports } = JSON.parse(committed);
const SUBPATHS = Object.keys(exports)
  .filter((key) => exports[key].import)
  .map((key) => `playerthree${key.slice(1)}`);

test('packing leaves the checkout as it was', () => {
  assert.equal(readFileSync(inRepo('node/package.json'), 'utf8'), committed);
  assert.deepEqual(
    ['LICENSE', 'engine.NOTICE', 'bundler.NOTICE', ADDON].filter((name) =>
      existsSync(inRepo(`node/${name}`)),
    ),
    [],
  );
});

test('the tarball has its notices, its command and a stripped addon', () => {
  for (const file of [
    'LICENSE',
    'engine.NOTICE',
    'bundler.NOTICE',
    'README.md',
    '../.bin/playerthree',
  ])
    assert.ok(existsSync(join(installed, file)), file);
  assert.ok(statSync(join(installed, ADDON)).size < statSync(inRepo('node/playerthree.node')).size);
});

test('a project that installed the tarball passes npm ci, and plays', () => {
  const reinstalled = install(tarball);
  npm(reinstalled, 'ci');
  assertPlays(writeServer(reinstalled, 'esm'));
});

test('the command runs from npx', () => {
  assert.ok(run(project, 'npx', ['--offline', 'playerthree', '--version']).includes(version));
});

for (const format of ['esm', 'cjs']) {
  test(`the tarball alone plays a match, from ${format}`, () =>
    assertPlays(writeServer(project, format)));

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
  const config = {
    files: Object.keys(files),
    compilerOptions: { strict: true, noEmit: true, target: 'es2022', ...compilerOptions },
  };
  writeFileSync(join(project, 'tsconfig.json'), JSON.stringify(config));
  assert.equal(run(project, inRepo('node_modules/.bin/tsc'), []), '');
}

for (const [module, moduleResolution] of [
  ['node16', 'node16'],
  ['preserve', 'bundler'],
]) {
  test(`every subpath has types under ${moduleResolution} resolution`, () => {
    const source =
      SUBPATHS.map((subpath, index) => `export * as subpath${index} from '${subpath}';`).join(
        '\n',
      ) + TYPED_SCHEMA;
    typeCheck(
      { 'all.mts': source, 'all.cts': source },
      { module, moduleResolution, types: ['node'], typeRoots: [inRepo('node_modules/@types')] },
    );
  });
}

test("a page has the types without Node's", () => {
  const source = `export type { PlayerThreeMatch, ViewMessage, ViewOf } from 'playerthree'; export { patch } from 'playerthree/delta'; ${TYPED_SCHEMA}`;
  typeCheck(
    { 'page.mts': source },
    { module: 'preserve', moduleResolution: 'bundler', customConditions: ['browser'], types: [] },
  );
});

test("a browser bundle builds the server's manifest and applies deltas, with no addon", () => {
  const example = buildSync({
    entryPoints: [inRepo('examples/typescript/src/manifest.ts')],
    bundle: true,
    format: 'esm',
    packages: 'external',
    write: false,
  });
  writeFileSync(join(project, 'manifest.mjs'), example.outputFiles[0].text);
  const contents = `
    import { t } from 'playerthree';
    import { patch } from 'playerthree/delta';
    import { manifest } from './manifest.mjs';
    report(JSON.stringify([manifest, t.bool(), patch({ x: 1, y: 1 }, { v: { x: 2 } })]));`;
  const { outputFiles } = buildSync({
    stdin: { contents, resolveDir: project },
    bundle: true,
    platform: 'browser',
    write: false,
  });
  let reported;
  runInNewContext(outputFiles[0].text, { report: (json) => (reported = JSON.parse(json)) });
  assert.deepEqual(reported, [
    readJson(inRepo('examples/c/manifest.json')),
    { t: 'bool' },
    { x: 2, y: 1 },
  ]);
});

test("a project that installed a release's tarballs passes npm ci, and plays", () => {
  const released = install('--save-optional', ...platformFolders.map((folder) => pack(folder)));
  npm(released, 'install', releaseTarball);
  npm(released, 'ci');
  assertPlays(writeServer(released, 'cjs'));
  assertPlays(bundleServer(released, 'esm', join(released, 'out')));

  // The same lock file serves a teammate on another platform.
  npm(released, 'ci', '--os=win32', '--cpu=x64');
  assert.deepEqual(
    readdirSync(join(released, 'node_modules')).filter((name) => name.startsWith('playerthree-')),
    ['playerthree-win32-x64-msvc'],
  );
});

test("each optional dependency of a release's main package is the exact version of a package for one platform", () => {
  const packages = platformFolders.map((folder) => readJson(folder, 'package.json'));
  const { optionalDependencies } = readJson(
    install(releaseTarball),
    'node_modules/playerthree/package.json',
  );
  assert.deepEqual(
    optionalDependencies,
    Object.fromEntries(packages.map(({ name }) => [name, version])),
  );
  const systems = [
    ...['linux glibc', 'linux musl', 'darwin'].flatMap((system) => [
      `${system} x64`,
      `${system} arm64`,
    ]),
    'win32 x64',
  ];
  assert.deepEqual(
    packages.map(({ os, libc = [], cpu }) => [...os, ...libc, ...cpu].join(' ')),
    systems,
  );
});

test('a missing or damaged addon is an error that names the platform', () => {
  const broken = install(releaseTarball);
  const failure = () =>
    spawnSync(process.execPath, ['-e', "require('playerthree')"], { cwd: broken, encoding: 'utf8' })
      .stderr;
  assert.match(
    failure(),
    new RegExp(`no native addon for ${platform}\\. .* playerthree-${platform}`),
  );
  writeFileSync(join(broken, 'node_modules/playerthree', ADDON), 'damaged');
  assert.match(failure(), new RegExp(`could not load its native addon on ${platform}: .*${ADDON}`));
});

test('the root package.json, which a git URL installs, describes the same package', () => {
  const describe = ({ name, version, license, engines, bin, main, types, exports }) =>
    JSON.stringify({ name, version, license, engines, bin, main, types, exports });
  assert.equal(
    describe(readJson(inRepo('package.json'))).replaceAll('node/', ''),
    describe(JSON.parse(committed)),
  );
});

test('a git install, which builds its own addon, names no platform package', () => {
  assert.equal(readJson(inRepo('package.json')).optionalDependencies, undefined);
});
