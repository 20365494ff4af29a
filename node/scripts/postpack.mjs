// Undoes `prepack.mjs`.

import { rmSync } from 'node:fs';
import { basename } from 'node:path';
import { currentPlatform } from '../dist/addon/platform.js';
import { inPackage, NOTICES, readPackageJson, writePackageJson } from './package.mjs';
import { addonName } from './platforms.mjs';

writePackageJson(inPackage('.'), { ...readPackageJson(), optionalDependencies: undefined });
for (const added of [...NOTICES, addonName(currentPlatform())])
  rmSync(inPackage(basename(added)), { force: true });
