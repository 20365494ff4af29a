// Writes src/generated/ from the Rust. With `--check`, it fails if a file there is stale.

import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { generateTypeDef } from '@napi-rs/cli';
import { format } from 'oxfmt';
import { coreTypeFiles } from './core-types.mjs';
import { inPackage } from './package.mjs';

const HEADER = '// Generated from the Rust by `make node-types`. Do not edit.\n\n';

/** Runs with the Makefile's flags, so that nothing is compiled twice. Returns what it printed. */
function cargo(command, args, env = {}) {
  const flags = ['--release', '--workspace', '--locked'];
  const { status, stdout } = spawnSync('cargo', [command, ...flags, ...args], {
    cwd: inPackage('..'),
    env: { ...process.env, ...env },
    encoding: 'utf8',
    maxBuffer: Infinity,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  if (status !== 0) throw new Error(`cargo ${command} failed\n${command === 'test' ? stdout : ''}`);
  return stdout;
}

/** Returns where the results are. */
function buildAddon() {
  const stdout = cargo('build', ['--message-format=json-render-diagnostics']);
  const messages = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
    .filter((message) => message.package_id?.includes('#playerthree-node@'));
  return {
    typeDefDir: messages.find((message) => message.reason === 'build-script-executed').out_dir,
    library: messages.find((message) => message.target?.kind.includes('cdylib')).filenames[0],
  };
}

async function declarations(typeDefDir) {
  const { dts } = await generateTypeDef({ typeDefDir, cwd: inPackage('.'), noDtsHeader: true });
  return `// A browser page has no @types/node to declare this.\ntype Buffer = Uint8Array;\n\n${dts}`;
}

/** What ts-rs derives from core's types. Only core's unit tests have ts-rs. */
function coreDeclarations() {
  const directory = mkdtempSync(join(tmpdir(), 'playerthree-'));
  const path = join(directory, 'types.json');
  try {
    // With `--lib`, cargo would also compile the bindings as tests.
    cargo('test', ['--tests', 'node_types'], { P3_WRITE_NODE_TYPES: path });
    return JSON.parse(readFileSync(path, 'utf8'));
  } finally {
    rmSync(directory, { recursive: true });
  }
}

/** The text of each file of constants, by its name. */
function constantFiles(library) {
  const addon = { exports: {} };
  process.dlopen(addon, library);
  const files = {};
  for (const [file, constants] of Object.entries(JSON.parse(addon.exports.sharedConstants()))) {
    files[file] = constants.map(constantSource).join('\n');
  }
  return files;
}

function constantSource({ name, doc, value }) {
  const assertion = typeof value === 'object' ? ' as const' : '';
  return `/** ${doc} */\nexport const ${name} = ${JSON.stringify(value)}${assertion};\n`;
}

const { typeDefDir, library } = buildAddon();
const files = {
  'addon.ts': await declarations(typeDefDir),
  ...constantFiles(library),
  ...coreTypeFiles(coreDeclarations()),
};

for (const [name, source] of Object.entries(files)) {
  const path = inPackage(`src/generated/${name}`);
  const { code, errors } = await format(name, HEADER + source, { singleQuote: true });
  if (errors.length > 0) throw new Error(`${name} is not valid TypeScript: ${errors[0].message}`);
  if (!process.argv.includes('--check')) {
    writeFileSync(path, code);
  } else if (!existsSync(path) || readFileSync(path, 'utf8') !== code) {
    console.error(`node/src/generated/${name} is stale: run \`make node-types\``);
    process.exitCode = 1;
  }
}
