// The installed prefix and the release archive, as a C game uses them. `make rust` must have run.

import assert from 'node:assert/strict';
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import { before, test } from 'node:test';
import { inRepo } from '../support/programs.mjs';
import { assertPlays, attempt, buildWithCMake, newFolder, newGame, run } from './c-project.mjs';

const [, VERSION, MAJOR, MINOR, PATCH] = readFileSync(inRepo('Cargo.toml'), 'utf8').match(
  /^version = "((\d+)\.(\d+)\.(\d+))"/m,
);
const FIND = `find_package(playerthree ${MAJOR}.${MINOR} CONFIG REQUIRED)`;
const SHARED = `libplayerthree.so.0.${MINOR}.${PATCH}`;

// Without a build, which would replace the libraries under the tests that run beside these.
const make = (...args) => run(inRepo('.'), ['make', '--silent', '--old-file=rust', ...args]);

const filesIn = (folder) =>
  run(folder, ['find', '.', '!', '-type', 'd', '-printf', '%P\\n'])
    .split('\n')
    .filter(Boolean)
    .sort();

function expectedFiles(libdir) {
  const libraries = ['libplayerthree.a', 'libplayerthree.so', 'libplayerthree.so.0', SHARED];
  const pkgConfig = ['pkgconfig/playerthree.pc', 'pkgconfig/playerthree-static.pc'];
  const cmake = [
    'cmake/playerthree/playerthree-config.cmake',
    'cmake/playerthree/playerthree-config-version.cmake',
  ];
  return [
    'bin/playerthree',
    ...readdirSync(inRepo('include')).map((name) => `include/${name}`),
    ...[...libraries, ...pkgConfig, ...cmake].map((name) => `${libdir}/${name}`),
    'share/doc/playerthree/LICENSE',
    'share/doc/playerthree/bundler.NOTICE',
    'share/doc/playerthree/engine.NOTICE',
  ].sort();
}

function buildWithPkgConfig(game, libdir, query, env) {
  const line = `flags=$(pkg-config --cflags --libs ${query}) && eval "cc c/*.c -DEXAMPLES='\\".\\"' -o rush $flags"`;
  run(game, ['sh', '-c', line], { ...env, PKG_CONFIG_LIBDIR: join(libdir, 'pkgconfig') });
  return 'rush';
}

// Every test uses the prefix after it was moved.
const prefix = join(newFolder('prefix'), 'moved');
const lib = join(prefix, 'lib');
before(() => {
  const first = newFolder('first prefix');
  make('install', `PREFIX=${first}`);
  renameSync(first, prefix);
});

test('the prefix has the libraries, their links, the headers and the notices', () => {
  assert.deepEqual(filesIn(prefix), expectedFiles('lib'));
  assert.equal(readlinkSync(join(lib, 'libplayerthree.so')), 'libplayerthree.so.0');
  assert.equal(readlinkSync(join(lib, 'libplayerthree.so.0')), SHARED);
  assert.equal(
    run(lib, ['pkg-config', '--modversion', 'playerthree'], {
      PKG_CONFIG_LIBDIR: 'pkgconfig',
    }).trim(),
    VERSION,
  );
});

test('the libraries are stripped, and export only the functions of the header', () => {
  assert.doesNotMatch(run(lib, ['readelf', '--sections', '--wide', SHARED]), /\.symtab|\.debug_/);
  const declared = readFileSync(join(prefix, 'include/playerthree.h'), 'utf8').match(
    /(?<=^\w[^(]*\b)p3_\w+(?=\()/gm,
  );
  for (const [flag, library] of [
    ['--dynamic', SHARED],
    ['--extern-only', 'libplayerthree.a'],
  ]) {
    const symbols = run(lib, ['nm', flag, '--defined-only', library]).match(
      /(?<=^[\da-f]+ \w ).*/gm,
    );
    assert.deepEqual(symbols.sort(), [...new Set(declared)].sort());
  }
});

test('pkg-config links the shared library', () => {
  const game = newGame();
  assertPlays(game, buildWithPkgConfig(game, lib, 'playerthree'), 'shared', {
    LD_LIBRARY_PATH: lib,
  });
});

test('pkg-config links the static library, though the shared one is beside it', () => {
  const game = newGame();
  assertPlays(game, buildWithPkgConfig(game, lib, 'playerthree-static'), 'static');
});

test("pkg-config --static adds rustc's system libraries, and they are enough", () => {
  const staticOnly = newFolder('static');
  cpSync(prefix, staticOnly, {
    recursive: true,
    filter: (path) => !basename(path).includes('.so'),
  });
  const libs = run(staticOnly, ['pkg-config', '--static', '--libs-only-l', 'playerthree'], {
    PKG_CONFIG_LIBDIR: 'lib/pkgconfig',
  });
  const fromRustc = readFileSync(inRepo('target/release/native-static-libs'), 'utf8').match(/\S+/g);
  assert.deepEqual(
    new Set([...libs.match(/\S+/g), '-lc', '-lgcc_s']),
    new Set(['-lplayerthree', ...fromRustc]),
  );

  const game = newGame(FIND);
  assertPlays(
    game,
    buildWithPkgConfig(game, join(staticOnly, 'lib'), '--static playerthree'),
    'static',
  );
  const { stderr } = attempt(game, ['cmake', '-B', 'build', `-DCMAKE_PREFIX_PATH=${staticOnly}`]);
  assert.match(stderr, /libplayerthree\.so\S+\s+is\s+missing/);
});

for (const linkage of ['shared', 'static']) {
  test(`find_package links the ${linkage} library`, () => {
    // Twice, as when two parts of an engine look for it.
    const game = newGame(`${FIND}\n${FIND}`);
    const options = [
      `-DCMAKE_PREFIX_PATH=${prefix}`,
      ...(linkage === 'static' ? ['-DPLAYERTHREE_STATIC=ON'] : []),
    ];
    assertPlays(game, buildWithCMake(game, options), linkage);
  });
}

test('find_package takes only a compatible version', () => {
  const [major, minor, patch] = [MAJOR, MINOR, PATCH].map(Number);
  for (const [request, accepted] of [
    ['', true],
    [`${VERSION} EXACT`, true],
    [`0.0...${VERSION}`, true],
    [`0.0...<${major + 1}`, true],
    [`0.0...<${VERSION}`, false],
    ['0.0', false],
    [`${major}.${minor}.${patch + 1}`, false],
    [`${major + 1}.0`, false],
  ]) {
    const project = newFolder('version');
    const lines = [
      'cmake_minimum_required(VERSION 3.21)',
      'project(version NONE)',
      `find_package(playerthree ${request} CONFIG REQUIRED)`,
    ];
    writeFileSync(join(project, 'CMakeLists.txt'), lines.join('\n'));
    const { status, stderr } = attempt(project, [
      'cmake',
      '-B',
      'build',
      `-DCMAKE_PREFIX_PATH=${prefix}`,
    ]);
    assert.equal(status === 0, accepted, `${request}\n${stderr}`);
    if (!accepted) assert.match(stderr, /compatible\s+with\s+requested\s+version/);
  }
});

test("DESTDIR and libdir stage a distribution's package, and uninstall removes only that", () => {
  const stage = newFolder('stage');
  const libdir = join(stage, 'usr/lib/multiarch');
  mkdirSync(join(libdir, 'pkgconfig'), { recursive: true });
  writeFileSync(join(libdir, 'pkgconfig/other.pc'), '');
  const where = [`DESTDIR=${stage}`, 'PREFIX=/usr/', 'libdir=/usr/lib/multiarch'];
  make('install', ...where);
  assert.deepEqual(
    filesIn(join(stage, 'usr')),
    [...expectedFiles('lib/multiarch'), 'lib/multiarch/pkgconfig/other.pc'].sort(),
  );

  const game = newGame(FIND);
  assertPlays(game, buildWithPkgConfig(game, libdir, 'playerthree'), 'shared', {
    LD_LIBRARY_PATH: libdir,
  });
  assertPlays(
    game,
    buildWithCMake(game, [`-Dplayerthree_DIR=${libdir}/cmake/playerthree`]),
    'shared',
  );

  make('uninstall', ...where);
  assert.deepEqual(filesIn(stage), ['usr/lib/multiarch/pkgconfig/other.pc']);
});

test('the release archive needs no Rust', () => {
  const folder = newFolder('unpacked archive');
  const archive = make('archive', `ARCHIVE_DIR=${folder}`).trim();
  run(folder, ['tar', '-xzf', archive]);
  rmSync(archive);
  assert.deepEqual(readdirSync(folder), [basename(archive, '.tar.gz')]);
  const unpacked = join(folder, basename(archive, '.tar.gz'));
  assert.deepEqual(
    filesIn(unpacked),
    [...expectedFiles('lib'), 'share/doc/playerthree/crates.NOTICE'].sort(),
  );
  assert.match(
    readFileSync(join(unpacked, 'share/doc/playerthree/crates.NOTICE'), 'utf8'),
    /^wasmtime v\S+: Apache-2.0.* \[\d+\]$/m,
  );

  // A distribution's Rust shares its folder with the C compiler, so link to everything else.
  const bin = newFolder('bin');
  for (const dir of process.env.PATH.split(delimiter).filter(
    (path) => path.startsWith('/') && existsSync(path),
  )) {
    const programs = readdirSync(dir).filter(
      (name) => !/^(cargo|rust)/.test(name) && !existsSync(join(bin, name)),
    );
    if (programs.length > 0)
      run(bin, ['ln', '-sf', ...programs.map((name) => join(dir, name)), '.']);
  }
  const env = { PATH: bin, HOME: newFolder('home') };
  assert.notEqual(
    attempt(folder, ['sh', '-c', 'command -v cargo || command -v rustc'], env).status,
    0,
  );

  const game = newGame(FIND);
  assertPlays(game, buildWithCMake(game, [`-DCMAKE_PREFIX_PATH=${unpacked}`], env), 'shared', env);
  assertPlays(
    game,
    buildWithPkgConfig(game, join(unpacked, 'lib'), 'playerthree-static', env),
    'static',
    env,
  );
});
