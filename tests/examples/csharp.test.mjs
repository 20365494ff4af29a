// The C# example and its wrapper, on .NET and on Mono.

import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { before, describe, test } from 'node:test';
import { connect, errorOf } from '../support/mcp.mjs';
import { inRepo } from '../support/programs.mjs';
import { wasm } from '../support/sandbox.mjs';
import { tempDir } from '../support/servers.mjs';

const SCRIPT = inRepo('scripts/csharp.sh');
const read = (path) => readFileSync(inRepo(path), 'utf8');

function run(program, args, input) {
  const options = { encoding: 'utf8', timeout: 600_000, input };
  const { status, stdout, stderr } = spawnSync(program, args, options);
  assert.equal(status, 0, stdout + stderr);
  return stdout;
}

before(() => run(SCRIPT, ['build', inRepo('tests/csharp')]));

test('the declarations have every function and constant of the header', () => {
  const header = read('include/playerthree.h');
  const declarations = read('examples/csharp/PlayerThree/Native.g.cs');
  const sorted = (text, pattern) => text.match(pattern).toSorted();
  assert.deepEqual(
    sorted(declarations, /(?<=EntryPoint = ")\w+/g),
    sorted(header, /(?<=^\w[^(\n]*\b)p3_\w+(?=\()/gm),
  );
  assert.deepEqual(
    sorted(declarations.replaceAll(' = ', ' '), /(?<=const \w+ )P3_\w+ -?\d+/g),
    sorted(header, /(?<=^#define )P3_\w+ -?\d+/gm),
  );
});

// Unity has Boehm's collector.
for (const runtime of ['dotnet', 'mono', 'mono-boehm']) {
  describe(runtime, () => {
    test('the structs are laid out as in C', () => {
      const claims = run(SCRIPT, [runtime, 'Tests', 'layouts']).match(/^.* == \d+$/gm);
      assert.ok(claims.includes('sizeof(p3_token) == 64') && claims.length > 200);
      const checks = claims.map((claim) => `_Static_assert(${claim}, "${claim}");`);
      const source = ['#include "playerthree.h"', ...checks].join('\n');
      run('cc', ['-fsyntax-only', `-I${inRepo('include')}`, '-xc', '-'], source);
    });

    test("the wrapper's tests pass, with collections forced", () => {
      const trapping = join(tempDir(), 'trapping.wasm');
      writeFileSync(trapping, wasm('', '(i32.load (i32.const -4))').code);
      assert.match(run(SCRIPT, [runtime, 'Tests', trapping, tempDir()]), /^passed$/m);
    });

    test('the policy beats the bot', () => {
      const printed = run(SCRIPT, [runtime, 'Beacon']);
      assert.match(printed, /^red Win, 20 to 13, at tick 104$/m);
      assert.match(printed, /"errors":0/);
    });
  });
}

test('an agent deploys a policy over MCP, and the match plays out', async (context) => {
  const game = spawn(SCRIPT, ['dotnet', 'Beacon', '--agent'], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  context.after(() => game.kill());
  const lines = createInterface({ input: game.stdout })[Symbol.asyncIterator]();
  const nextLine = async () => (await lines.next()).value;
  const [, url, token] = /(http:\S+) .*Bearer (\S+)"/.exec(await nextLine());
  const agent = await connect('2026', url, token);
  context.after(agent.close);
  const artifact = { runtime: 'js', code: read('examples/csharp/Beacon/policy.js') };
  const practice = await agent.call('practice_run', { opponent: 'default', ticks: 50, artifact });
  assert.equal(errorOf(practice), undefined, practice.content[0].text);
  assert.equal(errorOf(await agent.call('policy_deploy', artifact)), undefined);
  assert.match(await nextLine(), /^The match starts/);
  assert.match(await nextLine(), /^red (Win|Draw|Loss), [1-9]\d* to \d+/);
  assert.ok(JSON.parse(await nextLine()).calls > 10);
});
