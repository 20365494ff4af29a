// The way to a native match or library. It turns tickets into promises, polls when a deadline has come,
// and hands on events with the native side unlocked.

import type { Definition } from '../game/bindings.js';
import { toError, type Failure } from '../addon/errors.js';
import { keepAlive } from './keep-alive.js';
import { Listeners } from './listeners.js';

/** A result as JSON, or the ticket of a result that will come as an event. */
type NativeReply = string | number;

/** What the addon's match and library have in common. */
interface NativeSource {
  nextDeadline(): number | null;
  /** Without this method, there is background work while any call awaits its reply. */
  hasBackgroundWork?(): boolean;
  takeEvents(): string | null;
}

type OwnEvent =
  | { event: 'reply'; ticket: number; result?: unknown; error?: Failure }
  | { event: 'push'; stream: number; data: unknown }
  | { event: 'streamEnded'; stream: number };

export class Link<Native extends NativeSource, Event> {
  disposed = false;
  readonly #replies = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>();
  readonly #streams = new Map<number, Listeners<[any]>>();
  #deadline: NodeJS.Timeout | undefined;
  /** A listener may call back in; what that causes comes after what is already due. */
  readonly #due: (Event | OwnEvent)[] = [];
  #dispatching = false;

  constructor(
    readonly native: Native,
    private readonly definition: Definition,
    private readonly onEvent: (event: Event) => void,
    private readonly onDeadline: () => void,
  ) {}

  /** Calls the addon, and then the listeners. */
  call<T>(call: (native: Native) => T): T {
    try {
      return this.definition.call(() => call(this.native));
    } finally {
      this.dispatch(this.native.takeEvents());
    }
  }

  /** As `call`, for one that answers at once in JSON. */
  read<T>(call: (native: Native) => NativeReply | null): T {
    const json = this.call(call);
    this.watchDeadline();
    return JSON.parse(String(json)) as T;
  }

  /** As `read`, for one that may answer later. `onResult` runs before any event that follows the result. */
  async ask<T>(call: (native: Native) => NativeReply, onResult?: (result: T) => void): Promise<T> {
    const result = this.call((native): T | Promise<T> => {
      const reply = call(native);
      if (typeof reply === 'number') return new Promise((resolve, reject) => this.#replies.set(reply, { resolve, reject }));
      const parsed = JSON.parse(reply) as T;
      onResult?.(parsed);
      return parsed;
    });
    this.watchDeadline();
    return result;
  }

  listenToStream(stream: number, listener: (data: any) => void): void {
    const listeners = new Listeners<[any]>();
    listeners.add(listener);
    this.#streams.set(stream, listeners);
  }

  /** Also keeps the process alive while another thread works on something. */
  watchDeadline(): void {
    clearTimeout(this.#deadline);
    const delay = this.disposed ? null : this.native.nextDeadline();
    this.#deadline = delay === null ? undefined : setTimeout(this.onDeadline, delay);
    keepAlive(this, this.native.hasBackgroundWork?.() ?? this.#replies.size > 0);
  }

  dispatch(events: string | null): void {
    if (events === null) return;
    for (const event of JSON.parse(events) as (Event | OwnEvent)[]) this.#due.push(event);
    if (this.#dispatching) return;
    this.#dispatching = true;
    for (const event of this.#due) this.#deliver(event as OwnEvent);
    this.#due.length = 0;
    this.#dispatching = false;
  }

  #deliver(event: OwnEvent): void {
    if (event.event === 'reply') {
      const waiting = this.#replies.get(event.ticket);
      this.#replies.delete(event.ticket);
      if (event.error === undefined) waiting?.resolve(event.result);
      else waiting?.reject(toError(event.error));
      if (this.#replies.size === 0) this.watchDeadline();
    } else if (event.event === 'push') {
      this.#streams.get(event.stream)?.emit(event.data);
    } else if (event.event === 'streamEnded') {
      this.#streams.delete(event.stream);
    } else {
      this.onEvent(event as Event);
    }
  }
}
