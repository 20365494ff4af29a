// The library's own stores, and the way to a game's.

import { describe, encode } from '../addon/encode.js';
import { PlayerThreeError, rethrow } from '../addon/errors.js';
import type { BuiltInStore, CustomStore, Store } from './types.js';
import { native, type NativeStore, type StoreCallback } from '../addon/native.js';

function text(value: string, name: string): string {
  if (typeof value !== 'string' || value === '') throw new PlayerThreeError('invalid', undefined, `${name} must be a string that is not empty`);
  return value;
}

/** Lasts as long as the process. One host uses it at a time, and a later one finds what that left. */
export function memoryStore(): BuiltInStore {
  return native.Store.memory() as BuiltInStore;
}

/** JSON files under `dir`, as the option `dataDir` lays them out. */
export function jsonStore(dir: string): BuiltInStore {
  return native.Store.json(text(dir, 'dir'), true) as BuiltInStore;
}

/** A PostgreSQL database, which any number of hosts may share. */
export function postgresStore(url: string): BuiltInStore {
  return native.Store.postgres(text(url, 'url')) as BuiltInStore;
}

/** Drops everything that any game has stored in the database at `url`, and creates the schema anew. */
export async function resetPostgres(url: string): Promise<void> {
  await native.resetPostgres(url).catch(rethrow);
}

/** JSON files in `dir` itself, for one of `commanderStore`, `poolStore` and `history.store`. */
function jsonSectionStore(dir: string): BuiltInStore {
  return native.Store.json(text(dir, 'dir'), false) as BuiltInStore;
}

export {
  memoryStore as memoryCommanderStore,
  memoryStore as memoryPoolStore,
  jsonSectionStore as jsonCommanderStore,
  jsonSectionStore as jsonPoolStore,
  jsonSectionStore as jsonHistoryStore,
};

function callbackTo(store: CustomStore): StoreCallback {
  for (const method of ['get', 'list', 'commit'] as const) {
    if (typeof store?.[method] !== 'function') throw new PlayerThreeError('invalid', undefined, `a store needs the method ${method}`);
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
    // The library has given up on a call that is still running, and which could overwrite whatever came next.
    if (isBusy) return answer.fail('an earlier call has not ended');
    isBusy = true;
    try {
      answer.give(encode((await methods[method](JSON.parse(args))) ?? null));
    } catch (thrown) {
      answer.fail(describe(thrown).toWellFormed());
    } finally {
      isBusy = false;
    }
  };
}

export function forAddon(store: Store | undefined): NativeStore | StoreCallback | undefined {
  return store === undefined || store instanceof native.Store ? store : callbackTo(store as CustomStore);
}
