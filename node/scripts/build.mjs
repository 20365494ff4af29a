// Compiles src/ into dist/: CommonJS for Node, an ES entry over it for each subpath, and ES modules
// for bundlers.

import { spawnSync } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, join } from 'node:path';
import { inPackage, readPackageJson, writePackageJson } from './package.mjs';

const typescript = createRequire(import.meta.url).resolve('typescript/package.json');

rmSync(inPackage('dist'), { recursive: true, force: true });
for (const project of ['tsconfig.json', 'tsconfig.module.json']) {
  const { status } = spawnSync(
    process.execPath,
    [join(dirname(typescript), 'bin/tsc'), '-p', inPackage(project)],
    { stdio: 'inherit' },
  );
  if (status !== 0) process.exit(1);
}

// `import` and `require` reach the same code, so each class exists once.
for (const entry of Object.values(readPackageJson().exports).filter(
  (conditions) => conditions.import,
)) {
  const reexport = `export * from './${basename(entry.default)}';\n`;
  writeFileSync(inPackage(entry.import), reexport);
  // A page has no @types/node to declare `Disposable`.
  writeFileSync(
    inPackage(entry.types.import),
    `/// <reference lib="esnext.disposable" />\n${reexport}`,
  );
}

writePackageJson(inPackage('dist/module'), { type: 'module' });
// The bundle may be in either format.
writeFileSync(
  inPackage('dist/module/addon/location.js'),
  "export const runningFile = typeof __filename === 'string' ? __filename : import.meta.url;\n",
);
