// Times the build step, and what it takes to refuse a hostile source.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { buildPolicy } from 'playerthree/policy';
import { ROOMY } from '../support/limits.mjs';
import { inRepo } from '../support/programs.mjs';
import { isPicked, printHead, printRow, quantile, rounded, timed } from './timing/table.mjs';

const SAMPLES = 15;
const RULES = readFileSync(inRepo('examples/typescript/src/rules.ts'), 'utf8').replaceAll(
  /^import [^;]*;/gm,
  '',
);

/** Copies of the example's rules, which is TypeScript that was not written for this. */
function project(copies) {
  const files = Array.from({ length: copies }, (_, index) => [`${index}.ts`, RULES]);
  const imports = files
    .map(([path], index) => `import * as m${index} from './${path}';`)
    .join('\n');
  const main = `${imports}\nexport const think = () => [${files.map((_, index) => `m${index}`)}];`;
  return { ...Object.fromEntries(files), 'main.ts': main };
}

const ROWS = [
  { name: 'build, 2 files', modules: project(1) },
  { name: 'build, 11 files', modules: project(10) },
  { name: 'build, 64 files', modules: project(63) },
  {
    name: 'build, refusing 2 MB of brackets',
    modules: { 'main.ts': '['.repeat(2e6) },
    isRefused: true,
  },
  { name: 'build, refusing 30 MB', modules: { 'main.ts': ' '.repeat(3e7) }, isRefused: true },
].filter(isPicked);

if (ROWS.length > 0)
  printHead('The build step: milliseconds, the median', ['Source', 'KB', 'Node']);
for (const { name, modules, isRefused = false } of ROWS) {
  const times = [];
  while (times.length < SAMPLES) {
    const build = async () => {
      const { ok, error } = await buildPolicy({ runtime: 'js', modules, entry: 'main.ts' }, ROOMY);
      assert.equal(ok, !isRefused, error?.message);
    };
    times.push(await timed(build));
  }
  const bytes = Object.values(modules).join('').length;
  printRow([name, rounded(bytes / 1000), rounded(quantile(times, 0.5))]);
}
