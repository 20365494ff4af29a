// Writes src/generated/ from the addon's Rust. With `--check`, it fails if a file there is stale.

import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { generateTypeDef } from '@napi-rs/cli';
import { format } from 'oxfmt';
import { inPackage } from './package.mjs';

const HEADER = '// Generated from node/native by `make node-types`. Do not edit.\n\n';

/** Builds as `make rust` does, so nothing is compiled twice. Returns where the results are. */
function buildAddon() {
  const flags = [
    '--release',
    '--workspace',
    '--locked',
    '--message-format=json-render-diagnostics',
  ];
  const { status, stdout } = spawnSync('cargo', ['build', ...flags], {
    cwd: inPackage('..'),
    encoding: 'utf8',
    maxBuffer: Infinity,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  if (status !== 0) throw new Error('cargo could not build the addon');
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
const files = { 'addon.ts': await declarations(typeDefDir), ...constantFiles(library) };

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
