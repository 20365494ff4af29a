// Adds what only a packed package has. `postpack.mjs` takes it away again.

import { existsSync } from 'node:fs';
import { copyNotices, inPackage, readPackageJson, writePackageJson } from './package.mjs';
import { copyStripped, PLATFORMS } from './platforms.mjs';

if (!existsSync(inPackage('dist/index.mjs'))) await import('./build.mjs');
copyNotices(inPackage('.'));

// A tarball from a built checkout runs by itself. A release packs one with no addon in it.
if (existsSync(inPackage('playerthree.node'))) {
  const { currentPlatform } = await import('../dist/platform.js');
  copyStripped(inPackage('playerthree.node'), currentPlatform(), inPackage('.'));
}

// Not committed, or `npm ci` in a checkout would ask the registry for versions that are not published yet.
const fields = readPackageJson();
const binaries = [...PLATFORMS.values()].map((platform) => [`${fields.name}-${platform}`, fields.version]);
writePackageJson(inPackage('.'), { ...fields, optionalDependencies: Object.fromEntries(binaries) });
