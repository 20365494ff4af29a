// Finds the native addon. No name here is a literal `require`, so bundlers leave the search to run
// time.

import { createRequire } from 'node:module';
import { runningFile } from './location.js';
import { currentPlatform } from './platform.js';

function resolveFrom(file: string, request: string): string | undefined {
  try {
    return createRequire(file).resolve(request);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'MODULE_NOT_FOUND') return undefined;
    throw error;
  }
}

function findAddon(platform: string): string | undefined {
  const name = `playerthree.${platform}.node`;
  // Under pnpm, only the package itself can see its optional dependencies.
  const inPackage = resolveFrom(runningFile, 'playerthree/package.json') ?? runningFile;
  const besideBundle = resolveFrom(runningFile, `./${name}`);
  return (
    besideBundle ??
    // A checkout's own build comes before any copy that was packed from it.
    resolveFrom(inPackage, './playerthree.node') ??
    resolveFrom(inPackage, `playerthree/${name}`) ??
    resolveFrom(inPackage, `playerthree-${platform}`)
  );
}

/**
 * The addon's exports. Throws an error that names the platform if there is none for it, or it does
 * not load.
 */
export function loadAddon(): unknown {
  const platform = currentPlatform();
  const path = findAddon(platform);
  if (path === undefined) {
    throw new Error(
      `playerthree has no native addon for ${platform}. It comes in the optional dependency playerthree-${platform}: ` +
        `install again on this platform, without --omit=optional. A bundle needs playerthree.${platform}.node beside it. ` +
        'A tarball from npm pack serves only the platform that made it. ' +
        'On a platform that has no such package, install from the git repository, which builds the addon.',
    );
  }
  try {
    return createRequire(runningFile)(path);
  } catch (cause) {
    throw new Error(
      `playerthree could not load its native addon on ${platform}: ${(cause as Error).message}`,
      { cause },
    );
  }
}
