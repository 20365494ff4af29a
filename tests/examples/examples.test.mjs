// The examples, as a user runs them.

import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { manifest } from '../../examples/typescript/dist/manifest.js';
import { inRepo } from '../support/programs.mjs';

const scratch = mkdtempSync(join(tmpdir(), 'playerthree-'));
after(() => rmSync(scratch, { recursive: true }));

function policyFile(name, content) {
  writeFileSync(join(scratch, name), content);
  return join(scratch, name);
}

const withoutTimes = (text) =>
  text.replaceAll(/[\d.]+ (us|s)\b/g, 'T $1').replaceAll(/ +\d+\.\d {2}(?=[a-z])/g, ' T ');

/** Runs both examples, checks that they print the same but for timings, and returns that. */
function playBoth(...args) {
  const [c, typescript] = [
    [inRepo('target/c/rush')],
    [process.execPath, inRepo('examples/typescript/dist/main.js')],
  ].map(([program, ...first]) => {
    const { status, stdout, stderr } = spawnSync(program, [...first, ...args], {
      encoding: 'utf8',
    });
    return { status, stdout: withoutTimes(stdout), stderr };
  });
  assert.deepEqual(typescript, c);
  return c;
}

test('both examples declare the same manifest', () => {
  assert.equal(
    JSON.stringify(manifest),
    JSON.stringify(JSON.parse(readFileSync(inRepo('examples/c/manifest.json'), 'utf8'))),
  );
});

test('the demo ends with the outcome and the cost of each policy', () => {
  const { stdout } = playBoth();
  assert.match(stdout, /^seed 1, checksum 36c85c91$/m);
  assert.match(stdout, /^red +win +20 crystals +gatherer\.js: 179 calls, T us per call/m);
  assert.match(stdout, /^blue +loss +13 crystals +raider\.wasm: 179 calls, T us per call/m);
});

test('a series ranks its players, alike in both examples', () => {
  const files = ['gatherer.js', 'raider.wasm'].map((name) => inRepo(`examples/policies/${name}`));
  const { stdout } = playBoth('--series', '--games', '20', 'rookie', ...files, 'rookie');
  assert.match(stdout, /^rating +wins.*\n +1\d{3} +\d+ +\d+ +\d+ +0 T raider\.wasm$/m);
  assert.match(stdout, /^ ?[\d.]+% +[\d.]+% to +[\d.]+% {2}gatherer\.js against rookie #4$/m);
  assert.match(stdout, /^24 games in T s$/m);
});

test('policies freshly built from Rust and C play, alike in both examples', () => {
  const { stdout } = playBoth(
    '--seed',
    `${2 ** 53 - 1}`,
    inRepo('target/policies/raider.wasm'),
    inRepo('target/policies/sweeper.wasm'),
  );
  assert.match(stdout, /^red +\w+ +[1-9]\d* crystals +raider\.wasm/m);
  assert.match(stdout, /^blue +\w+ +[1-9]\d* crystals +sweeper\.wasm/m);
  assert.doesNotMatch(stdout, /lastError|intentsRejected/);
});

test('the committed raider.wasm is the build of its source', () => {
  assert.ok(
    readFileSync(inRepo('examples/policies/raider.wasm')).equals(
      readFileSync(inRepo('target/policies/raider.wasm')),
    ),
  );
});

test("a user's policy that draws random numbers plays the bot alike in both examples", () => {
  const wanderer = policyFile(
    'wanderer.js',
    `const roll = (sides) => Math.floor(Math.random() * sides);
     const think = (obs) => obs.units.filter((unit) => !unit.goal).map(({ id }) => ({ kind: 'move', unit: id, x: roll(24), y: roll(12) }));`,
  );
  assert.match(playBoth('--seed', '0', wanderer, 'bot').stdout, /"code":"game:blocked"/);
});

test('a faulty policy file is named, with its cause', () => {
  const { status, stderr } = playBoth(
    policyFile('broken.js', 'function think(obs) {\n  return [{ kind: "fly" }];\n}'),
  );
  assert.equal(status, 1);
  assert.match(
    stderr,
    /broken\.js: bad_output: .*tag at kind; expected IntentKind: "move" \| "tag"/,
  );
});

test('the libraries export the functions of the header and nothing else', () => {
  const declared = readFileSync(inRepo('include/playerthree.h'), 'utf8').match(
    /(?<=^\w[^(]*\b)p3_\w+(?=\()/gm,
  );
  for (const [flag, library] of [
    ['--dynamic', 'libplayerthree.so'],
    ['--extern-only', 'libplayerthree.a'],
  ]) {
    const symbols = execFileSync(
      'nm',
      [flag, '--defined-only', inRepo(`target/release/${library}`)],
      { encoding: 'utf8' },
    );
    assert.deepEqual(symbols.match(/(?<=^[\da-f]+ \w ).*/gm).sort(), [...new Set(declared)].sort());
  }
});
