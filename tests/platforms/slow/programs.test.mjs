// The C and C++ tests, the C example and the command, on another platform.

import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { test } from 'node:test';
import { connect, errorOf } from '../../support/mcp.mjs';
import { LINUX, PLATFORM } from '../../support/platforms.mjs';
import { inRepo } from '../../support/programs.mjs';
import { eventually, tempDir } from '../../support/servers.mjs';

function run(name, args = [], platform = PLATFORM) {
  const [program, ...first] = platform.command(name);
  const options = { cwd: inRepo(''), encoding: 'utf8', timeout: 600_000 };
  const { status, stdout, stderr } = spawnSync(program, [...first, ...args], options);
  assert.equal(status, 0, `${name}: ${stdout}${stderr}`);
  return stdout.replaceAll('\r\n', '\n');
}

const withoutTimes = (text) => text.replaceAll(/ *\d+\.\d+( us| s\b| {2}(?=\S+$))/gm, ' T$1');

test('the C tests', () => assert.match(run('api_test'), /^C: \d+ passed, 0 failed$/m));

test('the C++ tests', () => assert.match(run('cpp_test'), /^ok exceptions_stop_at_the_boundary$/m));

test('the example plays as on Linux', () => {
  const printed = withoutTimes(run('rush'));
  assert.match(printed, /^seed 1, checksum 36c85c91$/m);
  assert.equal(printed, withoutTimes(run('rush', [], LINUX)));
});

test('the example and the command take a path with spaces and accents', () => {
  const folder = join(tempDir(), 'Zoë Müller', '北の 砦');
  const [policy, manifest] = [join(folder, 'mon équipe.js'), join(folder, 'règles du jeu.json')];
  mkdirSync(folder, { recursive: true });
  copyFileSync(inRepo('examples/policies/gatherer.js'), policy);
  copyFileSync(inRepo('examples/c/manifest.json'), manifest);
  const series = (platform) =>
    withoutTimes(run('rush', ['--series', '--games', '4', platform.path(policy), 'bot'], platform));
  const ranking = (printed) => printed.slice(printed.indexOf('95% interval'));
  assert.match(series(PLATFORM), /mon équipe\.js against bot|bot against mon équipe\.js/);
  assert.equal(ranking(series(PLATFORM)), ranking(series(LINUX)));
  assert.match(run('playerthree', ['check', PLATFORM.path(manifest)]), /crystal-rush/);
});

test('an agent plays a whole match over MCP', { timeout: 300_000 }, async (context) => {
  const [program, ...first] = PLATFORM.command('rush');
  const game = spawn(program, [...first, '--agent', 'rookie'], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  context.after(() => game.kill('SIGKILL'));
  const printed = [];
  createInterface({ input: game.stdout }).on('line', (line) => printed.push(line));
  const [, url, token] = /(http:\S+) .*Bearer (\S+)"/.exec(await eventually(() => printed[0]));
  const agent = await connect('2026', url, token);
  context.after(agent.close);
  async function use(name, args) {
    const result = await agent.call(name, args);
    assert.equal(errorOf(result), undefined, result.content[0].text);
    return result.structuredContent;
  }

  const code = `let home: { x: number; y: number };
    export const init = (matchData) => void (home = matchData.home);
    export const think = (obs) => obs.units.filter((unit) => !unit.goal).map((unit, index) => {
      const { x, y } = unit.load > 0 ? home : (obs.crystals[index] ?? { x: 11 + index, y: 5 });
      return { kind: 'move', unit: unit.id, x, y };
    });`;
  const artifact = { runtime: 'js', code };
  assert.equal((await use('game_briefing')).game.id, 'crystal-rush');
  const practice = await use('practice_run', { opponent: 'rookie', ticks: 300, seed: 1, artifact });
  assert.ok(practice.report.score > 0);
  assert.equal((await use('policy_deploy', artifact)).version, 1);
  await use('game_ready');
  const { outcome, policy } = await eventually(async () => {
    const waited = await use('game_wait', { seconds: 30 });
    return waited.report && waited;
  }, 120_000);
  assert.ok(policy.calls > 10);
  assert.deepEqual([policy.errors, policy.timeouts], [0, 0]);
  await eventually(() => printed.some((line) => line.startsWith(`red  ${outcome}`)));
});
