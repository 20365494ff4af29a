// Adds what only a packed package has. `postpack.mjs` takes it away again.

import { existsSync } from 'node:fs';
import { copyNotices, inPackage, readPackageJson, writePackageJson } from './package.mjs';
import { copyStripped, PLATFORMS } from './platforms.mjs';

if (!existsSync(inPackage('dist/index.mjs'))) await import('./build.mjs');
copyNotices(inPackage('.'));

const fields = readPackageJson();
let optionalDependencies;
if (existsSync(inPackage('playerthree.node'))) {
  // A tarball from a built checkout carries its addon, and names no platform package. An
  // unpublished one would be left out of the user's lock file, and `npm ci` refuses such a lock
  // file.
  const { currentPlatform } = await import('../dist/addon/platform.js');
  copyStripped(inPackage('playerthree.node'), currentPlatform(), inPackage('.'));
} else {
  // A release's main package gets its addon from a platform package. The list is added only here,
  // or `npm ci` would fail in a checkout too.
  optionalDependencies = Object.fromEntries(
    [...PLATFORMS.values()].map((platform) => [`${fields.name}-${platform}`, fields.version]),
  );
}
writePackageJson(inPackage('.'), { ...fields, optionalDependencies });
