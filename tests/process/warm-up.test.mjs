// A load after warming up compiles nothing, which shows in the machine code that the process has mapped.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { probe } from '../support/probe.mjs';
import { inRepo } from '../support/programs.mjs';

const ENGINE_KIB = 1000;

const inC = (...args) =>
  Number(execFileSync(inRepo('target/c/embedding_warm_up'), args, { input: probe }));

function inNode(prepare) {
  const script = `import { readFileSync } from 'node:fs';
    import { createPlayerThreeHost } from 'playerthree/host';
    import { loadPolicy, warmUp, warmUpForFuel } from 'playerthree/policy';
    import { arenaDefinition } from './tests/support/arena.mjs';
    const codeKib = () => [...readFileSync('/proc/self/maps', 'utf8').matchAll(/^(\\w+)-(\\w+) r-x/gm)]
      .reduce((sum, [, start, end]) => sum + (parseInt(end, 16) - parseInt(start, 16)) / 1024, 0);
    const [definition, fuel] = [arenaDefinition(), 1e7];
    ${prepare};
    const before = codeKib();
    const loaded = await loadPolicy('js', 'const think = () => []', definition.manifest.control.policy, { fuel });
    await loaded.instance.call(0);
    console.log(codeKib() - before);`;
  const args = ['--input-type=module', '--eval', script];
  return Number.parseFloat(execFileSync(process.execPath, args, { cwd: inRepo('') }));
}

test('without it, the first load maps the engine', () =>
  assert.ok(inC('cold', 'fuel') > ENGINE_KIB));

test('C, with fuel', () => assert.equal(inC('warm', 'fuel'), 0));

test('C, without signal handlers', () => assert.equal(inC('warm', 'no-handlers'), 0));

test('Node, with fuel', () => assert.equal(inNode('await warmUpForFuel()'), 0));

test('Node, once a host has fuel', () =>
  assert.equal(inNode('createPlayerThreeHost({ definition, fuel }); await warmUp()'), 0));
