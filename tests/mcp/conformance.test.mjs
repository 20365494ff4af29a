// Runs the official MCP conformance suite. Every scenario in it must be classified here.

import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readFile, readdir, rm } from 'node:fs/promises';
import { createServer, request } from 'node:http';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { test } from 'node:test';
import { REVISION } from '../support/mcp.mjs';
import { servedArena } from './served.mjs';

const BOTH_ERAS = [
  'tools-list',
  'resources-list',
  'server-sse-multiple-streams',
  'dns-rebinding-protection',
];

/** The scenarios that apply, by the arguments that select them. Extensions belong to no revision. */
const RUNS = [
  {
    args: ['--spec-version', '2025-11-25'],
    applies: [...BOTH_ERAS, 'server-initialize', 'server-session-lifecycle', 'ping'],
  },
  {
    args: ['--spec-version', REVISION],
    applies: [
      ...BOTH_ERAS,
      'server-stateless',
      'caching',
      'http-header-validation',
      'sep-2164-resource-not-found',
    ],
  },
  { args: [], applies: ['sep-2640-skills-enumeration', 'sep-2640-skills-manifest'] },
];

/** The checks within those scenarios that do not pass, and why. */
const EXCUSED = {
  'sep-2575-server-rejects-undeclared-capability':
    'calls the suite’s own tool test_missing_capability',
  'sep-2575-missing-capability-http-400': 'calls the suite’s own tool test_missing_capability',
  'sep-2549-prompts-list-caching-hints': 'the server declares no prompts',
  'sep-2164-data-uri': 'a SHOULD that we decline: errors do not repeat the URI that a client sent',
};

const prefixed = (prefix, names) => names.split(' ').map((name) => `${prefix}-${name}`);

const DOES_NOT_APPLY = {
  'calls a tool that only the suite’s own server has': [
    ...prefixed('tools-call', 'simple-text image audio embedded-resource mixed-content error'),
    ...prefixed('tools-call', 'with-logging with-progress sampling elicitation'),
    ...prefixed('elicitation', 'sep1034-defaults sep1330-enums'),
    ...prefixed(
      'input-required-result',
      'basic-elicitation basic-sampling basic-list-roots request-state',
    ),
    ...prefixed(
      'input-required-result',
      'multiple-input-requests multi-round missing-input-response result-type',
    ),
    ...prefixed(
      'input-required-result',
      'non-tool-request unsupported-methods tampered-state capability-check',
    ),
    ...prefixed('input-required-result', 'ignore-extra-params validate-input'),
    'json-schema-2020-12',
    'server-sse-polling',
  ],
  'reads a resource that only the suite’s own server has': [
    ...prefixed('resources', 'read-text read-binary templates-read'),
  ],
  'no tool has an x-mcp-header parameter': ['http-custom-header-server-validation'],
  'needs an optional capability that the server does not declare': [
    'logging-set-level',
    'completion-complete',
    'sep-2640-skills-directory',
    ...prefixed('resources', 'subscribe unsubscribe'),
    ...prefixed('prompts', 'list get-simple get-with-args get-embedded-resource get-with-image'),
    ...prefixed(
      'tasks',
      'lifecycle capability-negotiation wire-fields request-state-removal mrtr-input',
    ),
    ...prefixed(
      'tasks',
      'request-headers dispatch-and-envelope status-notifications required-task-error',
    ),
    'tasks-mrtr-composition',
  ],
};

const SUITE = createRequire(import.meta.url).resolve(
  '@modelcontextprotocol/conformance/dist/index.js',
);

// The suite imports `globSync`, which Node 20 lacks, though testing a server never calls it.
const asModule = (code) => `data:text/javascript,${encodeURIComponent(code)}`;
const FS_WITH_GLOB = asModule('export * from "node:fs"; export const globSync = undefined;');
const HOOKS = asModule(`export const resolve = (name, context, next) => next(
  name === 'fs' && context.parentURL.endsWith('conformance/dist/index.js') ? ${JSON.stringify(FS_WITH_GLOB)} : name);`);
const PRELOAD = asModule(
  `import { register } from 'node:module'; register(${JSON.stringify(HOOKS)});`,
);

/** What the suite prints. Its exit status also counts scenarios that do not apply, so it says nothing. */
const runSuite = (...args) =>
  new Promise((resolve) => {
    execFile(process.execPath, ['--import', PRELOAD, SUITE, ...args], (_, stdout, stderr) =>
      resolve(stdout + stderr),
    );
  });

/** The URL of an arena behind a proxy that adds the token, which the suite cannot send. */
async function signedInArena(t, mount) {
  const proxy = createServer().listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  t.after(() => proxy.close().closeAllConnections());
  const origin = `http://127.0.0.1:${proxy.address().port}`;
  const arena = await servedArena(t, { mount, options: { allowedOrigins: [origin] } });
  let { token } = arena;
  proxy.on('request', (incoming, outgoing) => {
    const headers = [...incoming.rawHeaders, 'authorization', `Bearer ${token}`];
    const forwarded = request(arena.url, { method: incoming.method, headers }, async (response) => {
      // DELETE ends a seat token. The ended session is 404 with a new token, and 401 with its own.
      if (incoming.method === 'DELETE') token = await arena.match.mintSeatToken('red', 'captain');
      pipeline(response, outgoing.writeHead(response.statusCode, response.headers), () => {});
    });
    incoming.pipe(forwarded.on('error', () => outgoing.destroy()));
  });
  return `${origin}/mcp`;
}

test('every scenario is classified', async () => {
  const listing = await runSuite('list', '--server');
  const listed = [...listing.matchAll(/^\s+- (\S+)/gm)].map(([, name]) => name);
  const applying = new Set(RUNS.flatMap(({ applies }) => applies));
  assert.deepEqual(
    listed.sort(),
    [...applying, ...Object.values(DOES_NOT_APPLY).flat()].sort(),
    listing,
  );
});

for (const mount of [false, true]) {
  for (const { args, applies } of RUNS) {
    test(`${mount ? 'mounted' : 'listener'}: ${args[1] ?? 'extensions'}`, async (t) => {
      const results = await mkdtemp(join(tmpdir(), 'p3-conformance-'));
      t.after(() => rm(results, { recursive: true }));
      const url = await signedInArena(t, mount);
      const output = await runSuite(
        'server',
        '--url',
        url,
        '--suite',
        'all',
        '--output-dir',
        results,
        ...args,
      );
      const folders = await readdir(results);
      for (const scenario of applies) {
        await t.test(scenario, async () => {
          const folder = folders.find((name) =>
            new RegExp(`^server-${scenario}-\\d{4}-`).test(name),
          );
          assert.ok(folder, output);
          const checks = JSON.parse(await readFile(join(results, folder, 'checks.json'), 'utf8'));
          const faults = checks.filter(
            ({ id, status }) => ['FAILURE', 'WARNING'].includes(status) && !EXCUSED[id],
          );
          assert.deepEqual(faults, []);
          assert.ok(checks.some(({ status }) => status === 'SUCCESS'));
        });
      }
    });
  }
}
