// A host's commanders, pool, ladder and history: each method is one command of the core's library.

import { encode } from '../addon/encode.js';
import { PlayerThreeError, rethrow, translated } from '../addon/errors.js';
import { native, type NativeLibrary } from '../addon/native.js';
import { Dispatcher } from '../events/dispatcher.js';
import { Listeners } from '../events/listeners.js';
import type { Trace } from '../events/trace.js';
import type { BoundDefinition } from '../game/bindings.js';
import type { CoreEvent } from '../generated/game-types.js';
import type { Consent, SignIn } from '../generated/types.js';
import { parseInPieces } from '../protocol/replay-reader.js';
import type { Replay } from '../protocol/types.js';
import { withTextCode, type PolicySource } from '../sandbox/artifact.js';
import { createSeatControl, withTextArtifact } from '../seat/calls.js';
import type { SeatControl } from '../seat/types.js';
import { toNativeStore } from './stores.js';
import type * as types from './types.js';

type LibraryEvent = Extract<
  CoreEvent,
  { owner: string } | { event: 'consent' | 'signIn' | 'trace' }
>;

/** What a library needs of its host. */
export interface LibraryContext {
  readonly host: object;
  readonly definition: BoundDefinition;
  trace(trace: Trace): void;
  pollMatch(id: string): void;
}

// Match results are written with nobody waiting for them. They must not be lost when the process
// runs out of other work and ends.
const openLibraries = new Set<WeakRef<Library>>();
process.on('beforeExit', () => {
  for (const reference of openLibraries) {
    const library = reference.deref();
    if (library === undefined) openLibraries.delete(reference);
    else library.finishWriting();
  }
});

/** The addon never frees this callback, so a strong reference would leak the library. */
function pollerFor(library: WeakRef<Library>): () => void {
  // Node may run a thousand such callbacks in a row. `setImmediate` lets other work in between.
  return () => void setImmediate(() => library.deref()?.poll());
}

const librariesByHost = new WeakMap<object, Library>();

export function libraryOf(host: object): Library {
  const library = librariesByHost.get(host);
  if (library === undefined)
    throw new PlayerThreeError(
      'invalid',
      undefined,
      'the host must come from createPlayerThreeHost',
    );
  return library;
}

export class Library {
  readonly consentListeners = new Listeners<[Consent]>();
  readonly signInListeners = new Listeners<[SignIn]>();
  readonly closeListeners = new Listeners<[]>();
  readonly ready: Promise<void>;
  readonly #self = new WeakRef(this);
  readonly #context: LibraryContext;
  readonly #dispatcher: Dispatcher<NativeLibrary, LibraryEvent>;
  readonly #saidListeners = new Listeners<[string, types.CommanderSaid]>();
  readonly #statusListeners = new Listeners<[string, string, string | null]>();
  #exitFlushFailed = false;
  readonly commanders: types.Commanders;

  constructor(
    context: LibraryContext,
    { store, commanderStore, poolStore, history, ...options }: types.StorageOptions,
  ) {
    const { store: historyStore, ...historyOptions } = history || {};
    const stores = [store, commanderStore, poolStore, historyStore].map(toNativeStore);
    const settings = encode({
      ...options,
      history: typeof history === 'object' ? historyOptions : history,
    });
    const opened = translated(
      () => new native.Library(context.definition.host, settings, pollerFor(this.#self), ...stores),
    );
    this.#context = context;
    this.#dispatcher = new Dispatcher(
      opened,
      context.definition,
      (event) => this.#handleEvent(event),
      () => this.poll(),
    );
    this.ready = this.#commandAsync<null>('ready').then(() => {});
    // Nobody has to await `ready`: a failure is traced, and every call that needs the store repeats
    // it.
    this.ready.catch(() => {});
    this.commanders = this.#commanders();
    openLibraries.add(this.#self);
    librariesByHost.set(context.host, this);
  }

  get native(): NativeLibrary {
    return this.#dispatcher.native;
  }

  get definition(): BoundDefinition {
    return this.#context.definition;
  }

  readonly ladder: types.Ladder = {
    start: async (options) => {
      await this.ready;
      await this.#commandAsyncVoid('ladder.start', options);
    },
    stop: () => this.#commandAsyncVoid('ladder.stop'),
    activity: () => this.#command('ladder.activity'),
    leaderboard: (request) => this.#command('ladder.leaderboard', request),
    entry: (id) => this.#command('ladder.entry', { id }),
    matches: (id, request) => this.#commandAsync('ladder.matches', { ...request, id }),
  };

  readonly pool: types.Pool = {
    list: (role) => this.#command('pool.list', { role }),
    entries: () => this.#command('pool.entries'),
    draft: async (role) =>
      (await this.#commandAsync<types.PoolEntry | null>('pool.draft', { role })) ?? undefined,
    setDisabled: (id, disabled) => this.#commandAsyncVoid('pool.setDisabled', { id, disabled }),
    unpublish: (id) => this.#commandAsyncVoid('pool.unpublish', { id }),
  };

  readonly history: types.History = {
    list: () => this.#command('history.list'),
    get: (id) => this.#command<types.PastMatch | null>('history.get', { id }) ?? undefined,
    page: (request) => this.#commandAsync('history.page', request),
    find: async (id) =>
      (await this.#commandAsync<types.PastMatch | null>('history.find', { id })) ?? undefined,
    replay: (id) => this.#replay(id),
    delete: (id) => this.#commandAsync('history.delete', { id }),
    flush: () => this.#commandAsyncVoid('flush'),
  };

  #commanders(): types.Commanders {
    return {
      ready: this.ready,
      flush: () => this.#commandAsyncVoid('flush'),
      owners: () => this.#command('commanders.owners'),
      has: (owner) => this.#command('commanders.has', { owner }),
      roster: (owner) => this.#command('commanders.roster', { owner }),
      ensure: (owner) => this.#commandAsync('commanders.ensure', { owner }),
      remove: (owner) => this.#commandAsyncVoid('commanders.remove', { owner }),
      create: (owner, identity) => this.#commandAsync('commanders.create', { owner, identity }),
      rename: (owner, id, identity) =>
        this.#commandAsync('commanders.rename', { owner, id, identity }),
      update: (owner, id, patch) => this.#commandAsync('commanders.update', { owner, id, patch }),
      delete: (owner, id) => this.#commandAsyncVoid('commanders.delete', { owner, id }),
      token: (owner, id) => this.#command('commanders.token', { owner, id }),
      rotate: (owner, id) => this.#commandAsync('commanders.rotate', { owner, id }),
      reserve: (owner, id, role, reservation) =>
        void this.#command('commanders.reserve', { owner, id, role, reservation }),
      deploy: (owner, id, role, artifact) =>
        this.#commandAsync('commanders.deploy', {
          owner,
          id,
          role,
          artifact: withTextCode(artifact),
        }),
      rollback: (owner, id, role, version) =>
        this.#commandAsync('commanders.rollback', { owner, id, role, version }),
      source: (owner, id, version) =>
        this.#commandAsync('commanders.source', { owner, id, version }),
      revalidate: (owner, id) => this.#commandAsync('commanders.revalidate', { owner, id }),
      publish: (owner, id, role) => this.#commandAsync('commanders.publish', { owner, id, role }),
      policyStatus: (owner, id, role) =>
        this.#commandAsync('commanders.policyStatus', { owner, id, role }),
      practice: (owner: string, id: string, request: { role: string; artifact?: PolicySource }) =>
        this.#commandAsync<never>('commanders.practice', {
          owner,
          id,
          role: request?.role,
          request: { ...withTextArtifact(request), role: undefined },
        }),
      review: (owner, id, request) =>
        this.#commandAsync('commanders.review', {
          owner,
          id,
          role: request?.role,
          request: { ...request, role: undefined },
        }),
      resolveApproval: (owner, id, approvalId, approve) =>
        this.#commandAsync('commanders.resolveApproval', { owner, id, approvalId, approve }),
      tell: (owner, ids, text, ping) =>
        void this.#command('commanders.tell', { owner, ids, text, ping }),
      chat: (owner) => this.#command('commanders.chat', { owner }),
      onSaid: (listener) => this.#saidListeners.add(listener),
      onStatus: (listener) => this.#statusListeners.add(listener),
    };
  }

  authenticate(token: string): types.CommanderPrincipal | undefined {
    return this.#command<types.CommanderPrincipal | null>('authenticate', { token }) ?? undefined;
  }

  controlFor(token: string, role: string): SeatControl {
    return createSeatControl((method, args) =>
      this.#commandAsync('call', { token, role, method, args }),
    );
  }

  poll(): void {
    for (const id of this.native.takeDue()) this.#context.pollMatch(id);
    this.#dispatcher.call((library) => library.poll(this.#context.definition.callback));
    this.#dispatcher.watchDeadline();
  }

  /**
   * Flushes before the process exits. It does not try again after a failure, which would never end.
   */
  finishWriting(): void {
    if (!this.native.isWriting() || this.#exitFlushFailed) return;
    this.#commandAsyncVoid('flush').catch(() => {
      this.#exitFlushFailed = true;
    });
  }

  /**
   * Resolves once the last writes are durable and the stores are closed. Rejects if some were lost.
   */
  async close(): Promise<void> {
    openLibraries.delete(this.#self);
    this.#dispatcher.call((library) => library.closeLobby());
    this.closeListeners.emit();
    await this.#commandAsyncVoid('close');
  }

  async #replay(id: string): Promise<Replay | null> {
    if (typeof id !== 'string')
      throw new PlayerThreeError('invalid', undefined, 'the id must be a string');
    const reader = await this.native.readReplay(id).catch(rethrow);
    return reader ? parseInPieces(reader) : null;
  }

  #command<T>(name: string, args: object = {}): T {
    return this.#dispatcher.callJson((library) => library.command(name, encode(args)));
  }

  async #commandAsync<T>(name: string, args: object = {}): Promise<T> {
    const result = await this.#dispatcher.callAsync<T>((library) =>
      library.command(name, encode(args)),
    );
    // A write can affect live seats. Polling now lets the caller see that effect at once.
    this.poll();
    return result;
  }

  async #commandAsyncVoid(name: string, args: object = {}): Promise<void> {
    await this.#commandAsync(name, args);
  }

  #handleEvent(event: LibraryEvent): void {
    switch (event.event) {
      case 'trace':
        return this.#context.trace(event.trace);
      case 'consent':
        return this.consentListeners.emit(event.consent);
      case 'signIn':
        return this.signInListeners.emit(event);
      case 'said':
        return this.#saidListeners.emit(event.owner, event.said);
      case 'status':
        return this.#statusListeners.emit(event.owner, event.id, event.role);
    }
  }
}
