// The platforms that have a prebuilt addon, and how its file is made.

import { spawnSync } from 'node:child_process';
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';

/** From Rust's name for a target to napi-rs's. */
export const PLATFORMS = new Map([
  ['x86_64-unknown-linux-gnu', 'linux-x64-gnu'],
  ['aarch64-unknown-linux-gnu', 'linux-arm64-gnu'],
  ['x86_64-unknown-linux-musl', 'linux-x64-musl'],
  ['aarch64-unknown-linux-musl', 'linux-arm64-musl'],
  ['x86_64-apple-darwin', 'darwin-x64'],
  ['aarch64-apple-darwin', 'darwin-arm64'],
  ['x86_64-pc-windows-msvc', 'win32-x64-msvc'],
]);

/** @type {(platform: string) => string} */
export const addonName = (platform) => `playerthree.${platform}.node`;

/**
 * @param {string} library
 * @param {string} platform
 * @param {string} dir
 */
export function copyStripped(library, platform, dir) {
  const addon = join(dir, addonName(platform));
  copyFileSync(library, addon);
  // MSVC keeps symbols in a file of their own.
  if (platform.startsWith('win32')) return;
  const { status } = spawnSync('strip', [
    platform.startsWith('darwin') ? '-x' : '--strip-unneeded',
    addon,
  ]);
  if (status !== 0) console.warn(`${addon} keeps its symbols: no strip on PATH could read it`);
}
