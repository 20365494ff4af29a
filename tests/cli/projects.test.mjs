// `playerthree new` and `build`, and `try` on files that need building.

import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, test } from 'node:test';
import { build, modules } from '../support/building.mjs';
import { inRepo } from '../support/programs.mjs';
import { tempDir } from '../support/servers.mjs';

const ARENA = inRepo('tests/cases/arena.json');
const OBSERVATION = { tick: 3, team: 'red', x: 0, events: [], signals: { inbox: [], sent: [] } };
const COMMANDS = {
  cargo: [inRepo('target/release/playerthree')],
  npm: [process.execPath, inRepo('node/bin/playerthree.js')],
};
const FILES = {
  'main.ts': `import { search } from '../lib/search.js';\nexport const think = (obs: any) => [search(obs.steps)];`,
  '../lib/search.ts': `export function search(steps: number) {\n  for (let i = steps.valueOf(); i > 0; i--);\n  return 1;\n}`,
};

for (const [source, [program, ...first]] of Object.entries(COMMANDS))
  describe(`from ${source}`, () => {
    function project(files = {}) {
      const cwd = tempDir();
      for (const [path, text] of Object.entries(files)) {
        mkdirSync(dirname(join(cwd, 'src', path)), { recursive: true });
        writeFileSync(join(cwd, 'src', path), text);
      }
      return {
        cwd,
        run: (...args) => spawnSync(program, [...first, ...args], { cwd, encoding: 'utf8' }),
      };
    }

    for (const manifest of [ARENA, inRepo('examples/cards/manifest.json')])
      test(`new writes a bot that type-checks and builds, and overwrites nothing: ${manifest.slice(-19)}`, () => {
        const { cwd, run } = project();
        assert.equal(run('new', manifest).status, 0);
        execFileSync(inRepo('node_modules/.bin/tsc'), ['-p', 'bot'], { cwd });
        assert.equal(run('build', 'bot/main.ts', '-m', manifest).status, 0);
        const again = run('new', manifest);
        assert.deepEqual(
          [again.status, again.stderr],
          [2, 'playerthree: bot/main.ts exists already, so nothing was written\n'],
        );
      });

    test('the new bot sends a valid intent of its role', () => {
      const { run } = project({
        'seen.json': JSON.stringify(OBSERVATION),
        'data.json': '{"team":"red"}',
      });
      run('new', ARENA, 'scout', '--role', 'scout');
      const tried = run(
        'try',
        'scout/main.ts',
        'src/seen.json',
        '-m',
        ARENA,
        '--role',
        'scout',
        '--match-data',
        'src/data.json',
        '--json',
      );
      assert.deepEqual(JSON.parse(tried.stdout).calls[0].acks, [{ ok: true }]);
    });

    test('build reads imports from disk, and gives the bytes of a deploy', async () => {
      const { cwd, run } = project(FILES);
      const result = JSON.parse(run('build', 'src/main.ts', '--json').stdout);
      const { code, sourceMap } = await build(modules(FILES));
      assert.deepEqual(
        [readFileSync(join(cwd, result.file)), readFileSync(join(cwd, result.sourceMap), 'utf8')],
        [code, sourceMap],
      );
      assert.equal(run('build', 'src/main.ts', '-o', 'src/../src/main.ts').status, 2);
      const lacking = project({ 'main.ts': FILES['main.ts'] }).run('build', 'src/main.ts');
      assert.equal(lacking.status, 1);
      assert.match(
        lacking.stdout,
        /^src\/main\.ts: compile: cannot find '\.\.\/lib\/search\.js'.*\(main\.ts:1:24\)\n$/,
      );
    });

    test('try shows stacks and a profile in those files', () => {
      const { run } = project({ ...FILES, 'bad.json': '{}', 'slow.json': '{"steps":1e6}' });
      assert.match(
        run('try', 'src/main.ts', 'src/bad.json').stdout,
        /\n {4}at search \(\.\.\/lib\/search\.ts:2:22\)\n {4}at think \(main\.ts:2:37\)\n$/,
      );
      const { stdout } = run('try', 'src/main.ts', 'src/bad.json', 'src/slow.json', '--profile');
      assert.match(
        stdout,
        /slowest: src\/slow\.json.*\n.*self ms.*\n.* search \(\.\.\/lib\/search\.ts:1:8\)\n/,
      );
    });
  });
