// The built-in stores, and the adapter through which the addon calls a game's own.

import { describe, encode } from '../addon/encode.js';
import { PlayerThreeError, rethrow } from '../addon/errors.js';
import { native, type NativeStore, type StoreCallback } from '../addon/native.js';
import type { BuiltInStore, CustomStore, Store } from './types.js';

function nonEmpty(value: string, name: string): string {
  if (typeof value !== 'string' || value === '')
    throw new PlayerThreeError('invalid', undefined, `${name} must be a string that is not empty`);
  return value;
}

/** A store in memory. One host uses it at a time, and a later host finds the earlier one's data. */
export function memoryStore(): BuiltInStore {
  return native.Store.memory() as BuiltInStore;
}

/** JSON files under `dir`, as the option `dataDir` lays them out. */
export function jsonStore(dir: string): BuiltInStore {
  return native.Store.json(nonEmpty(dir, 'dir'), true) as BuiltInStore;
}

/** A PostgreSQL database, which any number of hosts may share. */
export function postgresStore(url: string): BuiltInStore {
  return native.Store.postgres(nonEmpty(url, 'url')) as BuiltInStore;
}

/**
 * Drops everything that any game has stored in the database at `url`, and creates the schema anew.
 */
export async function resetPostgres(url: string): Promise<void> {
  await native.resetPostgres(url).catch(rethrow);
}

/** JSON files in `dir` itself, for one of `commanderStore`, `poolStore` and `history.store`. */
function jsonSectionStore(dir: string): BuiltInStore {
  return native.Store.json(nonEmpty(dir, 'dir'), false) as BuiltInStore;
}

export {
  memoryStore as memoryCommanderStore,
  memoryStore as memoryPoolStore,
  jsonSectionStore as jsonCommanderStore,
  jsonSectionStore as jsonPoolStore,
  jsonSectionStore as jsonHistoryStore,
};

function callbackFor(store: CustomStore): StoreCallback {
  for (const method of ['get', 'list', 'commit'] as const) {
    if (typeof store?.[method] !== 'function')
      throw new PlayerThreeError('invalid', undefined, `a store needs the method ${method}`);
  }
  const methods: Record<string, (args: any) => unknown> = {
    open: async ({ game, kinds }) => void (await store.open?.(game, kinds)),
    get: ({ kind, key }) => store.get(kind, key),
    list: ({ kind }) => store.list(kind),
    commit: ({ writes }) => store.commit(writes),
    changes: ({ cursor }) => store.changes?.(cursor),
  };
  let isBusy = false;
  return async (method, args, answer) => {
    // Calls overlap only if the library timed out on an earlier one. That one could still
    // overwrite what this one writes.
    if (isBusy) return answer.fail('an earlier call has not ended');
    isBusy = true;
    try {
      const result = await methods[method](JSON.parse(args));
      answer.give(encode(result ?? null));
    } catch (thrown) {
      answer.fail(describe(thrown).toWellFormed());
    } finally {
      isBusy = false;
    }
  };
}

export function toNativeStore(store: Store | undefined): NativeStore | StoreCallback | undefined {
  if (store === undefined || store instanceof native.Store) return store;
  return callbackFor(store as CustomStore);
}
