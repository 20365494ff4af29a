// Follows docs/tutorial.md from top to bottom, once in C and once in TypeScript.
//
// A block whose fence has `file=NAME` is added to the end of that file. A `console` block holds
// commands, each with all that it prints. `$ ./play    # or: node play.js` has one for each language.

import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { after, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { connect, errorOf } from '../support/mcp.mjs';
import { inRepo } from '../support/programs.mjs';

const PAGE = fs.readFileSync(inRepo('docs/tutorial.md'), 'utf8');
const LANGUAGES = ['C', 'TypeScript'];
// The callbacks have fixed signatures, and the page keeps them free of casts to void.
const C_WARNINGS = '-Wall -Wextra -Wpedantic -Werror -Wno-unused-parameter';
const ATTACH = /(http:\/\/127\.0\.0\.1:(\d+)\/mcp) --header "Authorization: Bearer (\S+)"$/;

const scratch = fs.mkdtempSync(join(tmpdir(), 'playerthree-'));
after(() => fs.rmSync(scratch, { recursive: true }));

/** The page without the sections for the other language. */
const pageFor = (language) =>
  PAGE.split(/^(?=#{2,3} )/m)
    .filter((part) => !part.startsWith('### In ') || part.startsWith(`### In ${language}\n`))
    .join('');

/** Each is `{file, code}` or `{command, output}`. */
function stepsFor(language) {
  const blocks = pageFor(language).matchAll(/([^\n]*)\n\n```(\w+)(?: file=(\S+))?\n(.*?)^```/gms);
  return [...blocks].flatMap(([, lineBefore, kind, file, code]) => {
    if (file) {
      assert.ok(lineBefore.includes(`\`${file}\``), `the reader is not told to save ${file}`);
      return [{ file, code }];
    }
    // The set-up builds the checkout and uses the registry, so `newProject` stands in for it.
    if (kind === 'sh') return [];
    assert.equal(kind, 'console', `a block has no file:\n${code}`);
    return [...code.matchAll(/^\$ (.*)\n((?:(?!\$ ).*\n)*)/gm)].map(([, line, output]) => {
      const choices = line.split(/ +# or: /);
      return { command: choices[LANGUAGES.indexOf(language)] ?? line, output };
    });
  });
}

function newProject(language) {
  const cwd = join(scratch, language);
  fs.mkdirSync(cwd);
  if (language === 'TypeScript') {
    fs.writeFileSync(join(cwd, 'package.json'), '{"type": "module"}');
    fs.symlinkSync(inRepo('node_modules'), join(cwd, 'node_modules'));
  }
  return { cwd, env: { ...process.env, P3: inRepo('') } };
}

function run(project, command, output) {
  const strict = command.replace(/^cc /, `cc ${C_WARNINGS} `);
  const { stdout, status } = spawnSync('sh', ['-c', `${strict} 2>&1`], {
    ...project,
    encoding: 'utf8',
    timeout: 120_000,
  });
  assert.equal(stdout, output, `${command} printed:\n${stdout}`);
  assert.equal(status, command.endsWith('typo.js') ? 1 : 0, command);
}

/** Uses the tools that the page lists, in its order, and wins with `code`. */
async function playAsAgent(url, token, code) {
  const agent = await connect('2026', url, token);
  const used = new Set();
  async function call(tool, args) {
    used.add(tool);
    const result = await agent.call(tool, args);
    assert.equal(errorOf(result), undefined, tool);
    return result.structuredContent;
  }

  try {
    assert.match(JSON.stringify(await call('game_briefing')), /Gain 10 steps of rope/);
    const artifact = { runtime: 'js', code };
    const practice = await call('practice_run', { opponent: 'steady', ticks: 100, artifact });
    assert.equal(practice.outcome, 'win');
    assert.equal((await call('policy_deploy', artifact)).version, 1);
    await call('game_ready');
    let waited;
    do waited = await call('game_wait', { seconds: 20 });
    while (waited.phase !== 'match' || waited.outcome === 'running');
    assert.deepEqual([waited.outcome, waited.report], ['win', 10]);
  } finally {
    await agent.close();
  }
  const listed = [...PAGE.matchAll(/^\| `((?:game|policy|practice)_\w+)` \|/gm)];
  assert.deepEqual(
    [...used],
    listed.map(([, tool]) => tool),
  );
}

async function serve(context, project, command, output) {
  const server = spawn('sh', ['-c', `exec ${command} 2>&1`], project);
  context.after(() => server.kill());
  const lines = createInterface({ input: server.stdout })[Symbol.asyncIterator]();
  const nextLine = async () => `${(await lines.next()).value}`;

  const attach = await nextLine();
  assert.match(attach, ATTACH);
  const [, url, port, token] = attach.match(ATTACH);
  await playAsAgent(url, token, fs.readFileSync(join(project.cwd, 'paced.js'), 'utf8'));
  const shown = attach.replace(token, 'TOKEN').replace(port, 'PORT');
  assert.equal(`${shown}\n${await nextLine()}\n`, output);
}

for (const language of LANGUAGES) {
  test(
    `the tutorial in ${language} prints what it shows`,
    { timeout: 300_000 },
    async (context) => {
      const project = newProject(language);
      let servers = 0;
      for (const { file, code, command, output } of stepsFor(language)) {
        if (file) {
          fs.appendFileSync(join(project.cwd, file), code);
        } else if (output.includes('Bearer TOKEN')) {
          await serve(context, project, command, output);
          servers++;
        } else {
          run(project, command, output);
        }
      }
      assert.equal(servers, 1);

      if (language === 'TypeScript') {
        const { manifest } = await import(pathToFileURL(join(project.cwd, 'manifest.js')));
        const { code } = stepsFor('C').find(({ file }) => file === 'manifest.json');
        assert.deepEqual(JSON.parse(JSON.stringify(manifest)), JSON.parse(code));
      }
    },
  );
}
