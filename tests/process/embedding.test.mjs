// The library inside someone else's process. Each scenario is a run of a program from tests/c/embedding.

import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { copyFileSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { probe } from '../support/probe.mjs';
import { inRepo } from '../support/programs.mjs';

const built = (name) => inRepo(`target/c/embedding_${name}`);

/** What the program printed, and its exit code or fatal signal. */
function run(name, args, launcher = []) {
  const options = { input: probe, encoding: 'utf8', timeout: 120_000, killSignal: 'SIGKILL' };
  const [program, ...rest] = [...launcher, built(name), ...args.map(String)];
  const { error, status, signal, stdout, stderr } = spawnSync(program, rest, options);
  assert.ifError(error);
  return { end: signal ?? status, stdout, stderr };
}

function passes(name, ...args) {
  const { end, stdout, stderr } = run(name, args);
  assert.equal(end, 0, `${name} ${args.join(' ')} ended with ${end}\n${stderr}`);
  return stdout;
}

const HANDLED = 42;
const FATAL = Symbol('the signal ends the process');
const CRASHES = {
  fault: 'SIGSEGV',
  'fault-in-call': 'SIGSEGV',
  'raise-segv': 'SIGSEGV',
  'raise-ill': 'SIGILL',
  'raise-fpe': 'SIGFPE',
};

// The steps of handlers.c, the handlers that a crash then reaches, and how the process ends.
for (const [name, steps, reached, ending] of [
  ['no handler', 'traps', '', FATAL],
  ...Object.entries({
    exits: ['that exits', HANDLED],
    signal: ['from signal()', HANDLED],
    calls: ['that calls the one before', FATAL],
    restores: ['that restores the one before', FATAL],
    once: ['with SA_RESETHAND', FATAL],
  }).flatMap(([style, [what, end]]) => [
    [`a handler ${what}, before us`, `${style} traps`, 'a', end],
    [`a handler ${what}, after us`, `traps ${style} traps`, 'a', end],
    [`a handler ${what}, with no call since`, `traps ${style}`, 'a', end],
    [
      `a handler ${what}, installed 21 times`,
      `traps ${style} traps${' again traps'.repeat(20)}`,
      'a',
      end,
    ],
  ]),
  ...['calls', 'restores'].flatMap((style) => [
    [
      `a chain around us, where each ${style}`,
      `exits ${style} traps ${style} traps ${style} traps`,
      'dcba',
      HANDLED,
    ],
    [
      `a handler that ${style}, installed twice over another`,
      `exits traps ${style} traps again traps`,
      'ba',
      HANDLED,
    ],
    // The newest and the oldest seven.
    [
      `more handlers than relays, where each ${style}`,
      `exits traps${` ${style} traps`.repeat(11)}`,
      'lgfedcba',
      HANDLED,
    ],
  ]),
  [
    'a handler that comes and goes',
    `exits traps${' calls traps remove traps'.repeat(20)}`,
    'a',
    HANDLED,
  ],
  ['a reset to the default', 'exits traps default traps', '', FATAL],
  ['our handler put back by signal()', 'exits traps borrow traps', 'a', HANDLED],
  ['a thread that blocks every signal', 'exits blocked calls blocked', 'ba', HANDLED],
]) {
  test(`traps are threw, and a crash is the game's: ${name}`, () => {
    for (const [crash, signal] of Object.entries(CRASHES)) {
      const expected = {
        end: ending === FATAL ? signal : ending,
        stdout: `>${reached}`,
        stderr: '',
      };
      assert.deepEqual(
        { crash, ...run('handlers', [...steps.split(' '), crash]) },
        { crash, ...expected },
      );
    }
  });
}

test('without signal handlers, none is installed and everything works', () =>
  void passes('no_handlers', 'off'));
test('signal handlers cannot be turned off after a load', () => void passes('no_handlers', 'on'));

const CALLERS = ['fiber', 'small-thread', 'new-threads', 'flush-to-zero', 'never-moved'];
const MANIFEST = inRepo('tests/cases/arena.json');
for (const caller of CALLERS) {
  test(`wasm policies, manifests and matches work from: ${caller}`, () =>
    void passes('callers', MANIFEST, 'wasm', caller));
}
test('JS policies work from each of those callers', () =>
  void passes('callers', MANIFEST, 'js', ...CALLERS));

for (const ending of ['shutdown', 'leave']) {
  const how = ending === 'shutdown' ? 'with p3_shutdown' : 'without p3_shutdown';
  for (const library of ['shared', 'static']) {
    test(`a plugin with the ${library} library reloads ${how}`, () =>
      void passes('reload', ending, built(`${library}.so`)));
  }
}

test('plugins that each hold a copy of the library take turns', (context) => {
  const directory = mkdtempSync(join(tmpdir(), 'playerthree-'));
  context.after(() => rmSync(directory, { recursive: true }));
  const copy = join(directory, 'copy.so');
  copyFileSync(built('static.so'), copy);
  passes('reload', 'shutdown', built('static.so'), copy);
  passes('reload', 'shutdown', built('static.so'), copy, built('shared.so'));
});

test('a child forked before the first load works, and a later one is refused', () =>
  void passes('fork'));

test('a host made before a fork plays in the child, where its store is refused', () =>
  void passes('host_fork', MANIFEST));

test('threads that wait, poll and free one host do not disturb each other', () =>
  void passes('host_threads', MANIFEST));

function passesValgrind(name, ...args) {
  execFileSync('bash', ['-c', '. scripts/tools.sh && need_valgrind'], {
    cwd: inRepo('.'),
    stdio: 'inherit',
  });
  // docs/security.md gives the reasons for these two.
  const flags = ['--fair-sched=yes', '--undef-value-errors=no'];
  const { end, stderr } = run(name, args, ['valgrind', '--quiet', '--error-exitcode=9', ...flags]);
  assert.equal(end, 0, stderr);
}

test('policies run under Valgrind', () => passesValgrind('valgrind'));
test('a callback may free the handles that its call is using', () =>
  passesValgrind('lifetimes', MANIFEST));

for (const handlers of ['on', 'off']) {
  test(`in a limited address space a load works or is a host error, with signal handlers ${handlers}`, () => {
    const counts = [4, 16, 64, 256, 1024, 2048, 4096, 8192, 16_384].map((mib) =>
      Number(passes('address_space', mib, handlers, 'wasm')),
    );
    assert.equal(counts[0], 0);
    assert.ok(counts.at(-1) >= 3, `${counts}`);
  });
}
test('in a limited address space the JS engine is a host error, and loads later', () => {
  for (const mib of [24, 512]) assert.equal(passes('address_space', mib, 'on', 'js'), '0');
});

test('a quarter of the budget is enough among eight busy threads on a core', () =>
  void passes('starved', 'busy'));
test('a quarter of the budget is enough when the process is paused mid-call', () =>
  void passes('starved', 'paused'));
