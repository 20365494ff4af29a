// Makes the package that holds one platform's addon, ready for `npm pack` or `npm publish`.

import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { copyNotices, inPackage, readPackageJson, writePackageJson } from './package.mjs';
import { addonName, copyStripped, PLATFORMS } from './platforms.mjs';

const [target, library, dir] = process.argv.slice(2);
const platform = PLATFORMS.get(target);
if (platform === undefined || dir === undefined) {
  console.error(
    `usage: platform-package.mjs TARGET ADDON_LIBRARY OUT_DIR\nTARGET is one of:\n  ${[...PLATFORMS.keys()].join('\n  ')}`,
  );
  process.exit(2);
}

const [os, cpu, abi] = platform.split('-');
const { name, version, license, engines, repository } = readPackageJson();
mkdirSync(dir, { recursive: true });
copyStripped(library, platform, dir);
copyNotices(dir);
writeFileSync(
  join(dir, 'crates.NOTICE'),
  execFileSync('bash', [inPackage('../scripts/crate-notices.sh'), 'playerthree-node']),
);
writePackageJson(dir, {
  name: `${name}-${platform}`,
  version,
  description: `The native addon of ${name} for ${target}.`,
  license,
  repository,
  engines,
  os: [os],
  cpu: [cpu],
  libc: os === 'linux' ? [abi === 'gnu' ? 'glibc' : 'musl'] : undefined,
  main: addonName(platform),
  files: [addonName(platform), 'engine.NOTICE', 'bundler.NOTICE', 'crates.NOTICE'],
});
