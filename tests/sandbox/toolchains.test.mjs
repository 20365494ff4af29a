// Policies from real compilers pass the static limits, and behave the same after they are rewritten.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { practiceLocal } from 'playerthree/host';
import { definition } from '../../examples/typescript/dist/game.js';
import { ROOMY } from '../support/limits.mjs';
import { inRepo } from '../support/programs.mjs';
import { loaded, play, wasm } from '../support/sandbox.mjs';
import { tempDir } from '../support/servers.mjs';

function assemblyScript(...flags) {
  const out = join(tempDir(), 'hoarder.wasm');
  const source = inRepo('tests/cases/assemblyscript/hoarder.ts');
  execFileSync(process.execPath, [
    inRepo('node_modules/assemblyscript/bin/asc.js'),
    source,
    '-o',
    out,
    '--use',
    'abort=',
    '--maximumMemory',
    '16',
    ...flags,
  ]);
  return readFileSync(out);
}

const POLICIES = {
  Rust: () => readFileSync(inRepo('target/policies/raider.wasm')),
  C: () => readFileSync(inRepo('target/policies/sweeper.wasm')),
  AssemblyScript: () => assemblyScript('-O3'),
  'AssemblyScript with _initialize': () => assemblyScript('-O3', '--exportStart', '_initialize'),
};

/** Plays Crystal Rush, and notes what the policy was given. */
async function practise(code) {
  const seen = { observations: [] };
  function create(setup) {
    const game = definition.create(setup);
    const observe = game.observe.bind(game);
    seen.matchData = JSON.stringify(game.matchData({ team: 'red', role: 'captain' }));
    game.observe = (seat, ...rest) => {
      const observation = observe(seat, ...rest);
      if (seat.team === 'red') seen.observations.push(structuredClone(observation));
      return observation;
    };
    return game;
  }
  const manifest = structuredClone(definition.manifest);
  manifest.control.policy.msPerCall = 100;
  const request = {
    opponent: manifest.opponents.values[0],
    ticks: 150,
    artifact: { runtime: 'wasm', code: code.toString('base64') },
  };
  return {
    ...(await practiceLocal({ ...definition, manifest, create }, request, {
      teams: ['red', 'blue'],
    })),
    ...seen,
  };
}

for (const [language, compile] of Object.entries(POLICIES)) {
  test(`a policy in ${language} plays, and goes on from a snapshot, with fuel and without`, async (context) => {
    const code = compile();
    const { policy, report, observations, matchData } = await practise(code);
    assert.equal(policy.successfulCalls, observations.length);
    assert.ok(report.score > 0, JSON.stringify(report));

    const [early, late] = [observations.slice(0, 40), observations.slice(40)];
    const intents = [];
    for (const fuel of [undefined, 10_000_000]) {
      const start = (route) => loaded(context, route, { runtime: 'wasm', code, matchData, fuel });
      const [first, second] = [await start('Node callSync'), await start('C')];
      await play(first, early);
      const saved = await first.snapshot();
      const expected = await play(first, late);
      assert.deepEqual(
        expected.filter(({ error }) => error),
        [],
      );
      for (const route of [first, second]) {
        await route.restore(saved);
        assert.deepEqual(await play(route, late), expected);
      }
      intents.push(expected.map((result) => result.intents));
    }
    assert.deepEqual(intents[0], intents[1]);
  });
}

for (const name of ['C', 'Node call']) {
  test(`${name}: the constructors of a C++ reactor have run, with fuel and without`, async (context) => {
    const code = readFileSync(inRepo('target/policies/constructor.wasm'));
    for (const fuel of [undefined, 10_000_000]) {
      const [{ intents }] = await play(
        await loaded(context, name, { runtime: 'wasm', code, fuel }),
        [{}],
      );
      assert.deepEqual(intents, [{ kind: 'move', unit: 'u_1', x: 7, y: 1 }]);
    }
  });

  test(`${name}: constructors are paid from the fuel of the load`, async (context) => {
    const counts = wasm(
      `(global $n (mut i32) (i32.const 0))
       (func (export "_initialize")
         (loop (global.set $n (i32.add (global.get $n) (i32.const 1))) (br_if 0 (i32.lt_u (global.get $n) (i32.const 1000)))))`,
      '(global.get $n)',
    );
    const route = await loaded(context, name, { ...counts, fuel: 2000 });
    assert.deepEqual((await play(route, [0]))[0].intents, [1000]);
    assert.equal((await route.load({ ...counts, limits: ROOMY, fuel: 500 })).error.code, 'timeout');
  });
}
