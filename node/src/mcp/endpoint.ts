// One native MCP endpoint, and the requests that a game's own server passes to it.

import { Buffer } from 'node:buffer';
import { encode } from '../addon/encode.js';
import { translated } from '../addon/errors.js';
import { keepAlive } from '../events/keep-alive.js';
import { libraryOf } from '../library/library.js';
import { warn } from '../events/listeners.js';
import type { McpOptions } from './types.js';
import { native, type NativeEndpoint, type NativeUpload, type ResponseCallback } from '../addon/native.js';

type Headers = [name: string, value: string][];

export interface RequestHead {
  method: string;
  url: string;
  /** Names and values in turn. */
  rawHeaders: string[];
}

/** Gets one `head`, any `chunk`s and one `end`. */
export interface Sink {
  head(status: number, headers: Headers): void;
  chunk(bytes: Uint8Array): void;
  end(): void;
}

interface Description {
  surfaceHash: string;
  path: string;
  requestSeconds: number;
}

function deliverTo(sinks: Map<number, Sink>): ResponseCallback {
  return (exchange, head = null, chunk = null) => {
    const sink = sinks.get(exchange);
    if (head === null && chunk === null) sinks.delete(exchange);
    keepAlive(sinks, sinks.size > 0);
    try {
      if (head !== null) sink?.head(...(JSON.parse(head) as [number, Headers]));
      else if (chunk !== null) sink?.chunk(chunk);
      else sink?.end();
    } catch (thrown) {
      warn(thrown);
    }
  };
}

/** The body was not read, or not all of it, so the connection cannot be used again. */
function refuse(sink: Sink, status: number, headers: Headers = [], body: string = ''): void {
  sink.head(status, status === 204 ? headers : [...headers, ['connection', 'close']]);
  if (body !== '') sink.chunk(Buffer.from(body));
  sink.end();
}

export class Endpoint {
  readonly description: Description;
  readonly #native: NativeEndpoint;
  readonly #sinks = new Map<number, Sink>();
  readonly #detach: (() => void)[];
  readonly #onError: (error: unknown) => void;
  #exchanges = 0;

  constructor(host: object, { onConsent, onError = warn, ...options }: McpOptions) {
    const library = libraryOf(host);
    this.#native = translated(() => new native.Endpoint(library.native, encode(options), deliverTo(this.#sinks)));
    this.description = JSON.parse(this.#native.describe()) as Description;
    this.#onError = onError;
    this.#detach = [library.closeListeners.add(() => this.close()), library.consentListeners.add((consent) => onConsent?.(consent))];
  }

  listen(address: string | undefined, port: number): string {
    const url = translated(() => this.#native.listen(address, port));
    keepAlive(this, true);
    return url;
  }

  /** `signal` says that the client has gone. */
  async serve({ method, url, rawHeaders }: RequestHead, body: AsyncIterable<Uint8Array> | Iterable<Uint8Array>, sink: Sink, signal: AbortSignal): Promise<void> {
    try {
      const upload = this.#native.admit(method, url, rawHeaders);
      const bytes = typeof upload === 'string' ? upload : await this.#read(upload, body);
      if (typeof bytes === 'string') return refuse(sink, ...(JSON.parse(bytes) as [number, Headers, string]));
      const exchange = ++this.#exchanges;
      this.#sinks.set(exchange, sink);
      keepAlive(this.#sinks, true);
      const running = this.#native.handle(exchange, method, url, rawHeaders, bytes);
      // The sink holds the exchange, which would be cancelled if it were collected.
      Object.assign(sink, { running });
      if (signal.aborted) running.cancel();
      else signal.addEventListener('abort', () => running.cancel(), { once: true });
    } catch (thrown) {
      this.#onError(thrown);
      refuse(sink, 500);
    }
  }

  /** The body, or else its refusal. */
  async #read(upload: NativeUpload, body: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): Promise<Uint8Array | string> {
    let timer: NodeJS.Timeout | undefined;
    let isOver = false;
    const late = new Promise<undefined>((resolve) => (timer = setTimeout(resolve, 1000 * this.description.requestSeconds, undefined)));
    async function collect(): Promise<Uint8Array | string> {
      const chunks: Uint8Array[] = [];
      for await (const chunk of body) {
        const refusal = isOver ? '' : upload.charge(chunk.length);
        if (refusal !== null) return refusal;
        chunks.push(chunk);
      }
      return Buffer.concat(chunks);
    }
    try {
      return (await Promise.race([collect().catch(() => undefined), late])) ?? upload.incomplete()!;
    } finally {
      isOver = true;
      clearTimeout(timer);
      upload.end();
    }
  }

  close(): void {
    for (const detach of this.#detach) detach();
    this.#native.close();
    keepAlive(this, false);
  }
}
