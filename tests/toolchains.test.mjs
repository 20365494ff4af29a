// Policies from real compilers pass the static limits, and behave the same after they are rewritten.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { practiceLocal } from 'playerthree/host';
import { definition } from '../examples/typescript/dist/game.js';
import { inRepo } from './support/programs.mjs';
import { loaded, play } from './support/sandbox.mjs';
import { tempDir } from './support/servers.mjs';

function assemblyScript(...flags) {
  const out = join(tempDir(), 'hoarder.wasm');
  const source = inRepo('tests/cases/assemblyscript/hoarder.ts');
  execFileSync(process.execPath, [inRepo('node_modules/assemblyscript/bin/asc.js'), source, '-o', out, '--use', 'abort=', '--maximumMemory', '16', ...flags]);
  return readFileSync(out);
}

const POLICIES = {
  Rust: () => readFileSync(inRepo('target/policies/raider.wasm')),
  C: () => readFileSync(inRepo('target/policies/sweeper.wasm')),
  AssemblyScript: () => assemblyScript('-O3'),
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
  const request = { opponent: manifest.opponents.values[0], ticks: 150, artifact: { runtime: 'wasm', code: code.toString('base64') } };
  return { ...(await practiceLocal({ ...definition, manifest, create }, request, { teams: ['red', 'blue'] })), ...seen };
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
      assert.deepEqual(expected.filter(({ error }) => error), []);
      for (const route of [first, second]) {
        await route.restore(saved);
        assert.deepEqual(await play(route, late), expected);
      }
      intents.push(expected.map((result) => result.intents));
    }
    assert.deepEqual(intents[0], intents[1]);
  });
}
