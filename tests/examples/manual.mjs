// The code blocks of the manual.

import { readdirSync, readFileSync } from 'node:fs';
import { inRepo } from '../support/programs.mjs';

const PAGES = [
  'README.md',
  'node/README.md',
  ...readdirSync(inRepo('docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];

/** `line` is that of the opening fence. */
export const blocksOf = (page, markdown, language) =>
  [...markdown.matchAll(new RegExp(`^ *\`\`\`${language}\\n(.*?)^ *\`\`\``, 'gms'))].map(
    ({ 1: code, index }) => ({
      page,
      line: markdown.slice(0, index).split('\n').length,
      code,
    }),
  );

export const blocks = (language) =>
  PAGES.flatMap((page) => blocksOf(page, readFileSync(inRepo(page), 'utf8'), language));
