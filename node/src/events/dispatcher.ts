// Makes the calls on a native match or library, and delivers the replies and events that follow.
// Listeners run only after the native call has returned, so they may call anything.

import { toError } from '../addon/errors.js';
import type { BoundDefinition } from '../game/bindings.js';
import type { CoreEvent } from '../generated/game-types.js';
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

/** The events that a dispatcher handles itself. It passes all others to its `onEvent`. */
type TransportEvent = Extract<CoreEvent, { event: 'reply' | 'push' | 'streamEnded' }>;

interface PendingReply {
  resolve(result: unknown): void;
  reject(error: Error): void;
}

export class Dispatcher<Native extends NativeSource, Event> {
  disposed = false;
  readonly #replies = new Map<number, PendingReply>();
  readonly #streams = new Map<number, Listeners<[any]>>();
  #deadline: NodeJS.Timeout | undefined;
  /** Events wait here, so that those which a listener's own calls cause come after earlier ones. */
  readonly #queue: (Event | TransportEvent)[] = [];
  #dispatching = false;

  constructor(
    readonly native: Native,
    private readonly definition: BoundDefinition,
    private readonly onEvent: (event: Event) => void,
    private readonly onDeadline: () => void,
    private readonly afterCall?: () => void,
  ) {}

  /** Calls the addon, and then delivers the events that are waiting. */
  call<T>(call: (native: Native) => T): T {
    try {
      return this.definition.call(() => call(this.native));
    } finally {
      this.dispatch(this.native.takeEvents());
      this.afterCall?.();
    }
  }

  /** Makes a call that answers at once, and parses its JSON. */
  callJson<T>(call: (native: Native) => NativeReply | null): T {
    const json = this.call(call);
    this.watchDeadline();
    return JSON.parse(String(json)) as T;
  }

  /**
   * Makes a call that may answer later. If it answers at once, `onResult` runs before any event
   * that follows the result.
   */
  async callAsync<T>(
    call: (native: Native) => NativeReply,
    onResult?: (result: T) => void,
  ): Promise<T> {
    const result = this.call((native): T | Promise<T> => {
      const reply = call(native);
      if (typeof reply === 'number')
        return new Promise((resolve, reject) => this.#replies.set(reply, { resolve, reject }));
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

  /** Sets the timer for the next deadline, and keeps the process alive during background work. */
  watchDeadline(): void {
    clearTimeout(this.#deadline);
    const delay = this.disposed ? null : this.native.nextDeadline();
    this.#deadline = delay === null ? undefined : setTimeout(this.onDeadline, delay);
    keepAlive(this, this.native.hasBackgroundWork?.() ?? this.#replies.size > 0);
  }

  dispatch(events: string | null): void {
    if (events === null) return;
    for (const event of JSON.parse(events) as (Event | TransportEvent)[]) this.#queue.push(event);
    if (this.#dispatching) return;
    this.#dispatching = true;
    for (const event of this.#queue) this.#deliver(event as TransportEvent);
    this.#queue.length = 0;
    this.#dispatching = false;
  }

  #deliver(event: TransportEvent): void {
    if (event.event === 'reply') {
      const waiting = this.#replies.get(event.ticket);
      this.#replies.delete(event.ticket);
      if ('error' in event) waiting?.reject(toError(event.error));
      else waiting?.resolve(event.result);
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
