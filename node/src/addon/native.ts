// The addon's exports. They are defined in `native/src`, from which their types are generated.

import type * as addon from '../generated/addon.js';
import { loadAddon } from './load.js';

// The typed layer has classes of the same names, so the addon's get a prefix.
export type {
  Endpoint as NativeEndpoint,
  Host as NativeHost,
  Instance as NativeInstance,
  Library as NativeLibrary,
  Manifest as NativeManifest,
  Match as NativeMatch,
  ReplayReader as NativeReplayReader,
  Schema as NativeSchema,
  Series as NativeSeries,
  SignalBoard as NativeSignalBoard,
  Store as NativeStore,
  Upload as NativeUpload,
  GameCallback,
  Reach,
  ResponseCallback,
  StoreCallback,
} from '../generated/addon.js';

export const native = loadAddon() as typeof addon;

/** An argument as JSON text. What JSON cannot hold becomes `null`, for the addon to refuse. */
export function json(value: unknown): string {
  return JSON.stringify(value) ?? 'null';
}
