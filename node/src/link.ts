// The way to one native match. It turns tickets into promises, polls when there is something to do,
// and hands on events with the match unlocked.

import type { Definition } from './bridge.js';
import { toError, type Failure } from './errors.js';
import type { FinalOutcome } from './game-types.js';
import type { Said, Trace } from './host-types.js';
import { Listeners } from './listeners.js';
import type { NativeMatch, NativeReply } from './native.js';

export type MatchEvent =
  | { event: 'view'; team: string; version: number }
  | { event: 'said'; team: string; said: Said }
  | { event: 'status'; team: string; role: string }
  | { event: 'end'; outcomes: Record<string, FinalOutcome>; ranks: Record<string, number> }
  | { event: 'trace'; trace: Trace };

type NativeEvent =
  | MatchEvent
  | { event: 'reply'; ticket: number; result?: unknown; error?: Failure }
  | { event: 'push'; stream: number; data: unknown }
  | { event: 'streamEnded'; stream: number };

export class Link {
  disposed = false;
  readonly #replies = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>();
  readonly #streams = new Map<number, Listeners<[any]>>();
  /** Only the newest watch on the background work goes on. */
  #watches = 0;
  #deadline: NodeJS.Timeout | undefined;
  /** A listener may call the match; what that causes comes after what is already due. */
  readonly #due: NativeEvent[] = [];
  #dispatching = false;

  constructor(
    readonly native: NativeMatch,
    private readonly definition: Definition,
    private readonly onEvent: (event: MatchEvent) => void,
  ) {}

  /** Calls the addon, and then the listeners. */
  call<T>(call: (match: NativeMatch) => T): T {
    try {
      return this.definition.call(() => call(this.native));
    } finally {
      this.#dispatch(this.native.takeEvents());
    }
  }

  /** As `call`, for one that answers at once in JSON. */
  read<T>(call: (match: NativeMatch) => NativeReply | null): T {
    const json = this.call(call);
    this.watchDeadline();
    return JSON.parse(String(json)) as T;
  }

  /** As `read`, for one that may answer later. `onResult` runs before any event that follows the result. */
  async ask<T>(call: (match: NativeMatch) => NativeReply, onResult?: (result: T) => void): Promise<T> {
    let later = false;
    const result = this.call((match): T | Promise<T> => {
      const reply = call(match);
      if (typeof reply === 'number') {
        later = true;
        return new Promise((resolve, reject) => this.#replies.set(reply, { resolve, reject }));
      }
      const parsed = JSON.parse(reply) as T;
      onResult?.(parsed);
      return parsed;
    });
    if (later) this.#watchWork();
    this.watchDeadline();
    return result;
  }

  listenToStream(stream: number, listener: (data: any) => void): void {
    const listeners = new Listeners<[any]>();
    listeners.add(listener);
    this.#streams.set(stream, listeners);
  }

  resolveWaits(): void {
    if (this.#replies.size > 0) this.call((match) => match.resolveWaits());
  }

  poll(): void {
    if (this.disposed) return;
    this.call((match) => match.poll());
    this.watchDeadline();
  }

  /** Polls when the match's next deadline on the wall clock has come. */
  watchDeadline(): void {
    clearTimeout(this.#deadline);
    const delay = this.disposed ? null : this.native.nextDeadline();
    this.#deadline = delay === null ? undefined : setTimeout(() => this.poll(), delay);
  }

  dispose(): void {
    const events = this.definition.call(() => this.native.dispose());
    this.disposed = true;
    this.watchDeadline();
    this.#dispatch(events);
  }

  #watchWork(): void {
    const watch = ++this.#watches;
    const progress = this.disposed ? null : this.native.progress();
    void progress?.then(() => {
      if (watch !== this.#watches) return;
      this.poll();
      this.#watchWork();
    });
  }

  #dispatch(events: string | null): void {
    if (events === null) return;
    for (const event of JSON.parse(events) as NativeEvent[]) this.#due.push(event);
    if (this.#dispatching) return;
    this.#dispatching = true;
    for (const event of this.#due) this.#deliver(event);
    this.#due.length = 0;
    this.#dispatching = false;
  }

  #deliver(event: NativeEvent): void {
    if (event.event === 'reply') {
      const waiting = this.#replies.get(event.ticket);
      this.#replies.delete(event.ticket);
      if (event.error === undefined) waiting?.resolve(event.result);
      else waiting?.reject(toError(event.error));
    } else if (event.event === 'push') {
      this.#streams.get(event.stream)?.emit(event.data);
    } else if (event.event === 'streamEnded') {
      this.#streams.delete(event.stream);
    } else {
      this.onEvent(event);
    }
  }
}
