// Lays a game's manifest over its defaults, and keeps the two apart. It needs no addon.

import type { AnyManifest } from './types.js';
import type { WrittenManifest } from './written.js';

type Members = Record<string, any>;

/**
 * `manifest` itself if it leaves nothing out, and otherwise a copy with the members of `defaults`
 * that it lacks. Those are not enumerable, so that the copy's JSON still says which members the
 * game wrote.
 */
export function withDefaults(manifest: WrittenManifest, defaults: Members): AnyManifest {
  // Spreading drops the defaults that an earlier call added.
  const complete: Members = { ...manifest };
  if (complete.opponents?.values.length === 0) delete complete.opponents;
  if (complete.control !== undefined)
    complete.control = withLimits(complete.control, defaults.control);

  const absent = Object.keys(defaults).filter((name) => complete[name] === undefined);
  if (absent.length === 0 && complete.control === manifest.control) return manifest as AnyManifest;
  for (const name of absent) {
    const isControl = name === 'control';
    addDefault(complete, name, isControl ? withLimits({}, defaults.control) : defaults[name]);
  }
  return complete as AnyManifest;
}

/** The limits are enumerable, since games spread them and pass them to `loadPolicy`. */
function withLimits(control: Members, defaults: Members): Members {
  let complete = control;
  for (const [mode, limits] of Object.entries<Members>(defaults)) {
    const written = control[mode] ?? (mode === 'intents' ? {} : undefined);
    if (typeof written !== 'object' || mode.startsWith('x-') || mode === '$schema') continue;
    const absent = Object.entries(limits).filter(([name]) => written[name] === undefined);
    if (absent.length > 0)
      complete = { ...complete, [mode]: { ...written, ...Object.fromEntries(absent) } };
  }
  return complete;
}

/** Assigning the member declares it. An edit inside the default would be lost, so it throws. */
function addDefault(manifest: Members, name: string, value: unknown): void {
  const frozen: unknown = JSON.parse(JSON.stringify(value), (_, part) => Object.freeze(part));
  Object.defineProperty(manifest, name, {
    configurable: true,
    enumerable: false,
    get: () => frozen,
    set(written: unknown) {
      delete manifest[name];
      manifest[name] = written;
    },
  });
}
