// Runs each real client once, as the manual sets it up. Each gives what its model was shown.

import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { inRepo } from '../../support/programs.mjs';
import { tempDir } from '../../support/servers.mjs';
import { startModel } from './model.mjs';

assert.deepEqual(Object.keys(networkInterfaces()), ['lo'], 'run these with `make test-clients`');

const inFolder = (path) => inRepo(`tests/mcp/clients/${path}`);

/** The program has only `env`, and an empty home. */
async function run(home, program, words, env) {
  const options = { cwd: home, env: { HOME: home, ...env }, timeout: 90_000 };
  const running = promisify(execFile)(program, words, options);
  running.child.stdin.end();
  return (await running).stdout;
}

async function claudeCode(context, url, token, calls) {
  const [home, model] = [tempDir(), await startModel(context, calls)];
  const env = { ANTHROPIC_BASE_URL: model.url, ANTHROPIC_API_KEY: 'mock' };
  const claude = (...words) => run(home, inFolder('node_modules/.bin/claude'), words, env);
  await claude(
    'mcp',
    'add',
    '--transport',
    'http',
    'game',
    url,
    '--header',
    `Authorization: Bearer ${token}`,
  );
  await claude('-p', 'Play the game.', '--allowedTools', 'mcp__game');
  return model;
}

async function codex(context, url, token, calls) {
  const [home, model] = [tempDir(), await startModel(context, calls)];
  writeFileSync(
    join(home, 'config.toml'),
    `model = "mock"
    model_provider = "mock"
    [model_providers.mock]
    name = "mock"
    base_url = "${model.url}/v1"
    [mcp_servers.game]
    url = "${url}"
    bearer_token_env_var = "GAME_TOKEN"
    default_tools_approval_mode = "approve"
    `,
  );
  const words = [
    inFolder('node_modules/.bin/codex'),
    'exec',
    '--skip-git-repo-check',
    'Play the game.',
  ];
  await run(home, process.execPath, words, { CODEX_HOME: home, GAME_TOKEN: token });
  return model;
}

const pythonSdk = (mode) => async (_context, url, token, calls) => {
  const words = [inFolder('agent.py'), url, token, mode, JSON.stringify(calls)];
  const env = { PYTHONPATH: process.env.P3_PYTHON_SDK };
  return { results: JSON.parse(await run(tempDir(), process.env.P3_PYTHON, words, env)) };
};

export const WITH_MODELS = { 'Claude Code': claudeCode, Codex: codex };
export const AGENTS = {
  ...WITH_MODELS,
  'the Python SDK': pythonSdk('auto'),
  'the Python SDK, with initialize': pythonSdk('legacy'),
};
