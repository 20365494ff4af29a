// A player on the command line: a policy's file, or a built-in bot.

import { readFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import type { PolicyArtifact } from 'playerthree/control';

export const bundled = (name: string): string =>
  fileURLToPath(new URL(`../../policies/${name}`, import.meta.url));

export const isBot = (player: string): boolean => ['bot', 'rookie'].includes(player);

export const levelOf = (player: string): 'rookie' | 'veteran' =>
  player === 'rookie' ? 'rookie' : 'veteran';

export async function readPolicy(path: string): Promise<PolicyArtifact> {
  return { runtime: path.endsWith('.wasm') ? 'wasm' : 'js', code: await readFile(path) };
}
