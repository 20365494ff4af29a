// A host's commanders, pool and history: each method is one command of the core's library.

import type { Definition } from '../game/bindings.js';
import type { SeatControl } from '../seat/types.js';
import { encode } from '../addon/encode.js';
import { PlayerThreeError, rethrow, translated } from '../addon/errors.js';
import type { Trace } from '../events/trace.js';
import type * as types from './types.js';
import { Link } from '../events/dispatcher.js';
import { Listeners } from '../events/listeners.js';
import type { Consent } from './consent.js';
import { native, type NativeLibrary } from '../addon/native.js';
import type { Replay } from '../protocol/types.js';
import { parseInPieces } from '../protocol/replay-reader.js';
import { controlOver, withTextArtifact, withTextCode } from '../seat/calls.js';
import { forAddon } from './stores.js';

type LibraryEvent =
  | { event: 'said'; owner: string; said: types.CommanderSaid }
  | { event: 'status'; owner: string; id: string; role: string | null }
  | { event: 'consent'; consent: Consent }
  | { event: 'trace'; trace: Trace };

/** What a library needs of its host. */
export interface Patron {
  readonly host: object;
  readonly definition: Definition;
  trace(trace: Trace): void;
  pollMatch(id: string): void;
}

/** Results are written with nobody waiting for them, and must not be lost when the process ends by itself. */
const openLibraries = new Set<WeakRef<Library>>();
process.on('beforeExit', () => {
  for (const held of openLibraries) {
    if (held.deref() === undefined) openLibraries.delete(held);
    held.deref()?.finishWriting();
  }
});

/** The addon holds this for good, so it must not hold the library. */
function alarmFor(library: WeakRef<Library>): () => void {
  // Node may run a thousand alarms before it turns to anything else.
  return () => void setImmediate(() => library.deref()?.poll());
}

const librariesByHost = new WeakMap<object, Library>();

export function libraryOf(host: object): Library {
  const library = librariesByHost.get(host);
  if (library === undefined) throw new PlayerThreeError('invalid', undefined, 'the host must come from createPlayerThreeHost');
  return library;
}

export class Library {
  readonly consentListeners = new Listeners<[Consent]>();
  readonly closeListeners = new Listeners<[]>();
  readonly ready: Promise<void>;
  readonly #self = new WeakRef(this);
  readonly #patron: Patron;
  readonly #link: Link<NativeLibrary, LibraryEvent>;
  readonly #saidListeners = new Listeners<[string, types.CommanderSaid]>();
  readonly #statusListeners = new Listeners<[string, string, string | null]>();
  #hasGivenUp = false;
  readonly commanders: types.Commanders;

  constructor(patron: Patron, { store, commanderStore, poolStore, history, ...options }: types.StorageOptions) {
    const { store: historyStore, ...historyOptions } = history || {};
    const stores = [store, commanderStore, poolStore, historyStore].map(forAddon);
    const settings = encode({ ...options, history: typeof history === 'object' ? historyOptions : history });
    const opened = translated(() => new native.Library(patron.definition.host, settings, alarmFor(this.#self), ...stores));
    this.#patron = patron;
    this.#link = new Link(opened, patron.definition, (event) => this.#hear(event), () => this.poll());
    this.ready = this.#ask<null>('ready').then(() => {});
    // The failure is traced, and every call that needs the store repeats it.
    this.ready.catch(() => {});
    this.commanders = this.#commanders();
    openLibraries.add(this.#self);
    librariesByHost.set(patron.host, this);
  }

  get native(): NativeLibrary {
    return this.#link.native;
  }

  readonly pool: types.Pool = {
    list: (role) => this.#read('pool.list', { role }),
    entries: () => this.#read('pool.entries'),
    draft: async (role) => (await this.#ask<types.PoolEntry | null>('pool.draft', { role })) ?? undefined,
    setDisabled: (id, disabled) => this.#do('pool.setDisabled', { id, disabled }),
    unpublish: (id) => this.#do('pool.unpublish', { id }),
  };

  readonly history: types.History = {
    list: () => this.#read('history.list'),
    get: (id) => this.#read<types.PastMatch | null>('history.get', { id }) ?? undefined,
    page: (request) => this.#ask('history.page', request),
    find: async (id) => (await this.#ask<types.PastMatch | null>('history.find', { id })) ?? undefined,
    replay: (id) => this.#replay(id),
    delete: (id) => this.#ask('history.delete', { id }),
    flush: () => this.#do('flush'),
  };

  #commanders(): types.Commanders {
    return {
      ready: this.ready,
      flush: () => this.#do('flush'),
      owners: () => this.#read('commanders.owners'),
      has: (owner) => this.#read('commanders.has', { owner }),
      roster: (owner) => this.#read('commanders.roster', { owner }),
      ensure: (owner) => this.#ask('commanders.ensure', { owner }),
      remove: (owner) => this.#do('commanders.remove', { owner }),
      create: (owner, identity) => this.#ask('commanders.create', { owner, identity }),
      rename: (owner, id, identity) => this.#ask('commanders.rename', { owner, id, identity }),
      update: (owner, id, patch) => this.#ask('commanders.update', { owner, id, patch }),
      delete: (owner, id) => this.#do('commanders.delete', { owner, id }),
      token: (owner, id) => this.#read('commanders.token', { owner, id }),
      rotate: (owner, id) => this.#ask('commanders.rotate', { owner, id }),
      reserve: (owner, id, role, reservation) => void this.#read('commanders.reserve', { owner, id, role, reservation }),
      deploy: (owner, id, role, artifact) => this.#ask('commanders.deploy', { owner, id, role, artifact: withTextCode(artifact) }),
      rollback: (owner, id, role, version) => this.#ask('commanders.rollback', { owner, id, role, version }),
      source: (owner, id, version) => this.#ask('commanders.source', { owner, id, version }),
      revalidate: (owner, id) => this.#ask('commanders.revalidate', { owner, id }),
      publish: (owner, id, role) => this.#ask('commanders.publish', { owner, id, role }),
      policyStatus: (owner, id, role) => this.#ask('commanders.policyStatus', { owner, id, role }),
      practice: (owner, id, request) =>
        this.#ask('commanders.practice', { owner, id, role: request?.role, request: { ...withTextArtifact(request), role: undefined } }),
      resolveApproval: (owner, id, approvalId, approve) => this.#ask('commanders.resolveApproval', { owner, id, approvalId, approve }),
      tell: (owner, ids, text, ping) => void this.#read('commanders.tell', { owner, ids, text, ping }),
      chat: (owner) => this.#read('commanders.chat', { owner }),
      onSaid: (listener) => this.#saidListeners.add(listener),
      onStatus: (listener) => this.#statusListeners.add(listener),
    };
  }

  authenticate(token: string): types.CommanderPrincipal | undefined {
    return this.#read<types.CommanderPrincipal | null>('authenticate', { token }) ?? undefined;
  }

  controlFor(token: string, role: string): SeatControl {
    return controlOver((method, args) => this.#ask('call', { token, role, method, args }));
  }

  poll(): void {
    for (const id of this.native.takeDue()) this.#patron.pollMatch(id);
    this.#link.call((library) => library.poll(this.#patron.definition.bridge));
    this.#link.watchDeadline();
  }

  finishWriting(): void {
    // One more try, and no more if that fails, or the process would never end.
    if (this.native.isWriting() && !this.#hasGivenUp) this.#do('flush').catch(() => (this.#hasGivenUp = true));
  }

  /** Resolves once the last writes are durable and the stores are let go. Rejects if some were lost. */
  async close(): Promise<void> {
    openLibraries.delete(this.#self);
    this.#link.call((library) => library.closeLobby());
    this.closeListeners.emit();
    await this.#do('close');
  }

  async #replay(id: string): Promise<Replay | null> {
    if (typeof id !== 'string') throw new PlayerThreeError('invalid', undefined, 'the id must be a string');
    const reader = await this.native.readReplay(id).catch(rethrow);
    return reader ? parseInPieces(reader) : null;
  }

  #read<T>(name: string, args: object = {}): T {
    return this.#link.read((library) => library.command(name, encode(args)));
  }

  async #ask<T>(name: string, args: object = {}): Promise<T> {
    const result = await this.#link.ask<T>((library) => library.command(name, encode(args)));
    // What the write means for live seats has reached them by the time its caller goes on.
    this.poll();
    return result;
  }

  async #do(name: string, args: object = {}): Promise<void> {
    await this.#ask(name, args);
  }

  #hear(event: LibraryEvent): void {
    if (event.event === 'trace') this.#patron.trace(event.trace);
    else if (event.event === 'consent') this.consentListeners.emit(event.consent);
    else if (event.event === 'said') this.#saidListeners.emit(event.owner, event.said);
    else this.#statusListeners.emit(event.owner, event.id, event.role);
  }
}
