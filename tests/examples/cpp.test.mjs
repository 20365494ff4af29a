// The C++ header, its page of the manual, and the example that is built on it.

import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { after, before, describe, test } from 'node:test';
import { connect, errorOf } from '../support/mcp.mjs';
import { inRepo } from '../support/programs.mjs';

const CXX = process.env.CXX ?? 'c++';
const WARNINGS = ['-Wall', '-Wextra', '-Wpedantic', '-Werror'];
const STRICT = ['-std=c++17', ...WARNINGS, `-I${inRepo('include')}`];
const AS_UNREAL = ['-fno-exceptions', '-fno-rtti'];
const LIBRARY = inRepo('target/release/libplayerthree.so');
const LINK = [LIBRARY, `-Wl,-rpath,${inRepo('target/release')}`, '-pthread'];

const scratch = mkdtempSync(join(tmpdir(), 'playerthree-'));
after(() => rmSync(scratch, { recursive: true }));

const read = (path) => readFileSync(inRepo(path), 'utf8');

function scratchFile(name, content) {
  writeFileSync(join(scratch, name), content);
  return join(scratch, name);
}

const attempt = (program, args = []) =>
  spawnSync(program, args, {
    cwd: inRepo(''),
    encoding: 'utf8',
    timeout: 300_000,
    env: { ...process.env, SDL_VIDEODRIVER: 'dummy' },
  });

function run(program, args) {
  const { status, stdout, stderr, error } = attempt(program, args);
  assert.equal(status, 0, `${program}: ${error ?? stdout + stderr}`);
  return { stdout, stderr };
}

function buildAndRun(name, source, flags) {
  run(CXX, [
    ...STRICT,
    ...flags,
    scratchFile(`${name}.cpp`, source),
    ...LINK,
    '-o',
    join(scratch, name),
  ]);
  return run(join(scratch, name));
}

describe('the header', () => {
  // One translation unit, so that the header is compiled once.
  const suite = readdirSync(inRepo('tests/cpp/api'))
    .filter((name) => name.endsWith('.cpp'))
    .map((name) => `#include "${inRepo(`tests/cpp/api/${name}`)}"\n`)
    .join('');

  test('passes its tests with exceptions, under AddressSanitizer', () => {
    assert.match(
      buildAndRun('checked', suite, ['-fsanitize=address']).stdout,
      /^ok exceptions_stop_at_the_boundary$/m,
    );
  });

  test('passes its tests without exceptions or RTTI', () => {
    assert.match(
      buildAndRun('bare', suite, AS_UNREAL).stdout,
      /^ok a_returned_error_reaches_the_caller_and_the_log$/m,
    );
  });

  test("avoids engines' macros, and passes their stricter warnings in C++20", () => {
    run(CXX, [
      ...STRICT,
      '-std=c++20',
      '-Wshadow',
      '-Wconversion',
      '-Wundef',
      '-fsyntax-only',
      '-xc++',
      inRepo('tests/cpp/engine_macros.hpp'),
    ]);
  });

  test('uses every function of the C API, and every member of its game', () => {
    const [c, cpp] = [read('include/playerthree.h'), read('include/playerthree.hpp')];
    const functions = c.match(/(?<=^\w[^(\n]*\b)p3_\w+(?=\()/gm);
    const callbacks = /struct p3_metrics \{.*\} p3_game;/s.exec(c)[0].match(/(?<=\(\*)\w+/g);
    assert.ok(functions.includes('p3_match_step') && callbacks.includes('think_bot'));
    assert.deepEqual(
      functions.filter((name) => !new RegExp(`\\b${name}\\b`).test(cpp)),
      [],
    );
    assert.deepEqual(
      callbacks.filter(
        (name) => !new RegExp(`\\.${name} = |P3_FORWARD\\((metrics\\.)?${name},`).test(cpp),
      ),
      [],
    );
  });

  test("the manual's snippets are one program, which prints what the manual says", () => {
    const blocks = (language) =>
      [...read('docs/cpp.md').matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'gms'))].map(
        ([, text]) => text,
      );
    assert.deepEqual(buildAndRun('manual', blocks('cpp').join('\n'), AS_UNREAL), {
      stdout: blocks('text')[0],
      stderr: '',
    });
  });
});

describe('the skirmish example', () => {
  const build = join(scratch, 'build');
  const skirmish = join(build, 'skirmish/skirmish');

  before(() => {
    scratchFile(
      'playerthree-config.cmake',
      `add_library(playerthree::playerthree SHARED IMPORTED)
       set_target_properties(playerthree::playerthree PROPERTIES IMPORTED_LOCATION "${LIBRARY}" INTERFACE_INCLUDE_DIRECTORIES "${inRepo('include')}")`,
    );
    const settings = [
      `playerthree_DIR=${scratch}`,
      `CMAKE_CXX_FLAGS=-O1 ${WARNINGS.join(' ')}`,
      'CMAKE_UNITY_BUILD=ON',
      'CMAKE_UNITY_BUILD_BATCH_SIZE=0',
    ];
    run('cmake', [
      '-S',
      inRepo('tests/cpp/skirmish'),
      '-B',
      build,
      ...settings.map((setting) => `-D${setting}`),
    ]);
    run('cmake', ['--build', build]);
  });

  test('the starter policy beats the recruit, the same way each time', () => {
    const play = () =>
      run(skirmish, [
        '--headless',
        '--seed',
        '7',
        '--blue-captain',
        'recruit',
        '--blue-gunner',
        'recruit',
      ]);
    const first = play();
    assert.match(
      first.stdout,
      /^seed 7, tick \d+, checksum [\da-f]{8}\nred +win +30\d points, \d+ units lost\nblue loss/,
    );
    assert.deepEqual(play(), { stdout: first.stdout, stderr: '' });
  });

  test('the window shows our units and badges, and hides the enemy in the fog', () => {
    const path = join(scratch, 'frame.bmp');
    assert.equal(run(skirmish, ['--frames', '3', '--screenshot', path]).stderr, '');
    const bmp = readFileSync(path);
    const [start, width, height] = [10, 18, 22].map((offset) => bmp.readUInt32LE(offset));
    const count = (rgb, top, bottom) => {
      let pixels = 0;
      for (let i = (height - bottom) * width; i < (height - top) * width; i++)
        pixels += bmp.readUIntLE(start + 3 * i, 3) === rgb;
      return pixels;
    };
    assert.ok(count(0xff6254, 60, 680) > 1000, 'red units');
    assert.equal(count(0x58acff, 60, 680), 0, 'blue units');
    assert.ok(
      count(0xffd060, 0, 60) > 1000 && count(0x7edc8c, 0, 60) > 3000,
      "the human's and the policies' badges",
    );
  });

  test('the mouse and keys give orders and signals', () => {
    assert.equal(run(join(build, 'controls')).stdout.match(/^ok /gm).length, 3);
  });

  test(
    "an agent takes the gunner's seat over MCP, and the match waits for it",
    { timeout: 120_000 },
    async (t) => {
      const game = spawn(skirmish, ['--headless', '--agent'], {
        stdio: ['ignore', 'pipe', 'inherit'],
      });
      t.after(() => game.kill());
      let invitation;
      for await (const line of createInterface({ input: game.stdout })) {
        if ((invitation = /(http:\S+) .*Bearer (\S+)"/.exec(line))) break;
      }
      const agent = await connect('2026', invitation[1], invitation[2]);
      t.after(() => agent.close());
      const bombard = { intents: [{ kind: 'bombard', units: ['u_144'], x: 300, y: 300 }] };
      assert.equal(errorOf(await agent.call('game_act', bombard)), 'paused');
      assert.equal(
        errorOf(
          await agent.call('policy_deploy', {
            runtime: 'js',
            code: read('examples/skirmish/starter.js'),
          }),
        ),
        undefined,
      );
      await agent.call('game_ready');
      await agent.call('game_wait', { seconds: 1 });
      assert.deepEqual((await agent.call('game_act', bombard)).structuredContent.acks, [
        { ok: true },
      ]);
    },
  );

  test('mistakes are named', () => {
    for (const [args, status, message] of [
      [['--seed', 'x'], 2, /--seed takes a whole number/],
      [['--headless', '--red-gunner', 'human'], 2, /--headless for none/],
      [['--headless', '--red-captain', 'missing.js'], 1, /missing\.js: cannot be read/],
      [
        ['--headless', '--red-captain', scratchFile('broken.js', 'function think( {')],
        1,
        /broken\.js: compile: /,
      ],
    ]) {
      const result = attempt(skirmish, args);
      assert.equal(result.status, status);
      assert.match(result.stderr, message);
    }
  });
});
