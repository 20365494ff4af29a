// Where the C programs run: here, or under Wine or qemu if tests/platforms/run.sh says so.

import { fileURLToPath } from 'node:url';

const inTarget = (path) => fileURLToPath(new URL(`../../target/${path}`, import.meta.url));

/** `command` starts one of the Makefile's programs, and `path` spells a path for it. */
const PLATFORMS = {
  linux: { command: (name) => [inTarget(`c/${name}`)], path: (path) => path },
  windows: {
    command: (name) => ['wine', inTarget(`cross/windows/${name}.exe`)],
    path: (path) => `Z:${path.replaceAll('/', '\\')}`,
  },
  arm64: {
    command: (name) => [
      'qemu-aarch64',
      '-cpu',
      'neoverse-n1',
      '-L',
      '/usr/aarch64-linux-gnu',
      '-E',
      `LD_LIBRARY_PATH=${inTarget('cross/arm64')}`,
      inTarget(`cross/arm64/${name}`),
    ],
    path: (path) => path,
  },
};

const named = (name) => ({ name, ...PLATFORMS[name] });

export const LINUX = named('linux');
export const OTHER_PLATFORMS = process.env.P3_PLATFORMS?.split(',').map(named) ?? [];
export const PLATFORM = OTHER_PLATFORMS[0] ?? LINUX;
