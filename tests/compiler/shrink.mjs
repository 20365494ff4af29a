// Drops lines from a generated program for as long as it still differs from the interpreter.
//
// Usage: node tests/compiler/shrink.mjs FILE MODE, which writes FILE.small.js. A seed may stand for the file.

import { readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { compare } from './comparison.mjs';
import { crashOf, run } from './engine.mjs';
import { RUN_OPTIONS, programOf } from './programs.mjs';

/** A loop that has lost a line may never end. */
const OPTIONS = { ...RUN_OPTIONS, timeoutMs: 3000 };

const [program, mode] = process.argv.slice(2);
if (mode === undefined) throw new Error('usage: shrink.mjs FILE|SEED MODE');
const isSeed = /^\d+$/.test(program);
const output = `${isSeed ? join(tmpdir(), program) : program.replace(/\.js$/, '')}.small.js`;

async function compared(lines) {
  const source = lines.join('\n');
  const expected = await run(source, OPTIONS);
  if (crashOf(expected) || expected.steps[0].status === 'compile') return {};
  return compare(expected, await run(source, { ...OPTIONS, mode: Number(mode) }));
}

const indentOf = (line) => line.length - line.trimStart().length;

/** The program without the statement at `first`, and if that is a block, also with its body alone. */
function reductions(lines, first) {
  if (lines[first].trimStart().startsWith('}')) return [];
  if (!lines[first].endsWith('{')) return [lines.toSpliced(first, 1)];
  const isOutside = (line, at) => at > first && indentOf(line) <= indentOf(lines[first]);
  const bodyEnd = lines.findIndex(isOutside);
  const last = lines.findIndex((line, at) => isOutside(line, at) && !line.endsWith('{'));
  if (last < 0) return [];
  const body = lines.slice(first + 1, bodyEnd).map((line) => line.slice(2));
  return [[], body].map((kept) => lines.toSpliced(first, last + 1 - first, ...kept));
}

let lines = (isSeed ? programOf(Number(program)) : readFileSync(program, 'utf8')).split('\n');
let found = await compared(lines);
const kind = found.difference ? 'difference' : 'heapDifference';
if (!found[kind]) throw new Error(`the program does the same in mode ${mode}`);

for (let before = Infinity; lines.length < before;) {
  before = lines.length;
  // Later lines use earlier ones, so they must go first.
  for (let first = lines.length - 1; first >= 0; first--) {
    for (const candidate of reductions(lines, first)) {
      const result = await compared(candidate);
      if (!result[kind]) continue;
      [lines, found] = [candidate, result];
      break;
    }
  }
  writeFileSync(output, lines.join('\n'));
}
console.log(`${lines.join('\n')}\n\n${found[kind]}\n\nSaved as ${output}`);
