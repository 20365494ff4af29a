// Where the package's files are, and what goes into every package made from them.

import { copyFileSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** @type {(path: string) => string} */
export const inPackage = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

export const NOTICES = [
  inPackage('../LICENSE'),
  inPackage('../core/src/sandbox/js/engine.NOTICE'),
  inPackage('../core/src/sandbox/bundler/bundler.NOTICE'),
];

/** @param {string} dir */
export function copyNotices(dir) {
  for (const notice of NOTICES) copyFileSync(notice, join(dir, basename(notice)));
}

/** @type {() => Record<string, any>} */
export const readPackageJson = () => JSON.parse(readFileSync(inPackage('package.json'), 'utf8'));

/**
 * By a rename, so that a program that starts meanwhile never reads half of it.
 * @param {string} dir
 * @param {object} fields
 */
export function writePackageJson(dir, fields) {
  const path = join(dir, 'package.json');
  writeFileSync(`${path}.new`, `${JSON.stringify(fields, null, 2)}\n`);
  renameSync(`${path}.new`, path);
}
