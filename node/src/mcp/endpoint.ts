// One native MCP endpoint, and the requests that a game's own server passes to it.

import { Buffer } from 'node:buffer';
import { encode } from '../addon/encode.js';
import { PlayerThreeError, translated } from '../addon/errors.js';
import {
  native,
  type NativeEndpoint,
  type NativeUpload,
  type ResponseCallback,
} from '../addon/native.js';
import { keepAlive } from '../events/keep-alive.js';
import { warn } from '../events/listeners.js';
import type { SignIn } from '../generated/types.js';
import { libraryOf } from '../library/library.js';
import type { McpOptions, OAuthControls, OAuthOptions } from './types.js';

type Headers = [name: string, value: string][];

export interface RequestHead {
  method: string;
  url: string;
  /** Names and values in turn. */
  rawHeaders: string[];
}

/** Writes one response. It gets one `head`, any number of `chunk`s and one `end`. */
export interface ResponseWriter {
  head(status: number, headers: Headers): void;
  chunk(bytes: Uint8Array): void;
  end(): void;
}

interface Description {
  surfaceHash: string;
  requestSeconds: number;
}

/** Passes each part of a response to the writer of its exchange. */
function deliverTo(writers: Map<number, ResponseWriter>): ResponseCallback {
  return (exchange, head = null, chunk = null) => {
    const writer = writers.get(exchange);
    if (head === null && chunk === null) writers.delete(exchange);
    keepAlive(writers, writers.size > 0);
    try {
      if (head !== null) writer?.head(...(JSON.parse(head) as [number, Headers]));
      else if (chunk !== null) writer?.chunk(chunk);
      else writer?.end();
    } catch (thrown) {
      warn(thrown);
    }
  };
}

/** Answers a request whose body was not read in full, which means closing its connection. */
function refuse(
  writer: ResponseWriter,
  status: number,
  headers: Headers = [],
  body: string = '',
): void {
  writer.head(status, status === 204 ? headers : [...headers, ['connection', 'close']]);
  if (body !== '') writer.chunk(Buffer.from(body));
  writer.end();
}

export class Endpoint {
  readonly description: Description;
  readonly #native: NativeEndpoint;
  readonly #writers = new Map<number, ResponseWriter>();
  readonly #removeListeners: (() => void)[];
  readonly #onError: (error: unknown) => void;
  #lastExchange = 0;

  constructor(host: object, { onConsent, onError = warn, ...options }: McpOptions) {
    const library = libraryOf(host);
    const { oauth } = options;
    if (oauth && typeof oauth.commanderOf !== 'function')
      throw new PlayerThreeError('invalid', undefined, 'oauth.commanderOf must be a function');
    this.#native = translated(
      () => new native.Endpoint(library.native, encode(options), deliverTo(this.#writers)),
    );
    this.description = JSON.parse(this.#native.describe()) as Description;
    this.#onError = onError;
    this.#removeListeners = [
      library.closeListeners.add(() => this.close()),
      library.consentListeners.add((consent) => onConsent?.(consent)),
      library.signInListeners.add((signIn) => {
        const isOwn = signIn.resource === oauth?.resource && signIn.issuer === oauth.issuer;
        if (isOwn) this.#answer(oauth, signIn).catch(onError);
      }),
    ];
  }

  readonly controls: OAuthControls = {
    setKeys: (keys) => translated(() => this.#native.setKeys(encode(keys))),
    setCommander: (subject, commander) =>
      translated(() => this.#native.setCommander(subject, encode(commander ?? null))),
  };

  async #answer(oauth: OAuthOptions, { subject, claims }: SignIn): Promise<void> {
    this.controls.setCommander(subject, await oauth.commanderOf(subject, claims));
  }

  serves(url: string): boolean {
    return this.#native.serves(url.split('?')[0]);
  }

  listen(address: string | undefined, port: number): string {
    const url = translated(() => this.#native.listen(address, port));
    keepAlive(this, true);
    return url;
  }

  /** Answers one request. `signal` is aborted when the client has gone. */
  async serve(
    { method, url, rawHeaders }: RequestHead,
    body: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
    writer: ResponseWriter,
    signal: AbortSignal,
  ): Promise<void> {
    try {
      const upload = this.#native.admit(method, url, rawHeaders);
      const bytes = typeof upload === 'string' ? upload : await this.#readBody(upload, body);
      if (typeof bytes === 'string')
        return refuse(writer, ...(JSON.parse(bytes) as [number, Headers, string]));
      const exchange = ++this.#lastExchange;
      this.#writers.set(exchange, writer);
      keepAlive(this.#writers, true);
      const running = this.#native.handle(exchange, method, url, rawHeaders, bytes);
      // The writer holds the exchange, which would be cancelled if it were collected.
      Object.assign(writer, { running });
      if (signal.aborted) running.cancel();
      else signal.addEventListener('abort', () => running.cancel(), { once: true });
    } catch (thrown) {
      this.#onError(thrown);
      refuse(writer, 500);
    }
  }

  /** The bytes of the body, or a refusal as JSON if it is too large, too slow or cut off. */
  async #readBody(
    upload: NativeUpload,
    body: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  ): Promise<Uint8Array | string> {
    let timer: NodeJS.Timeout | undefined;
    let isOver = false;
    const timedOut = new Promise<undefined>((resolve) => {
      timer = setTimeout(resolve, 1000 * this.description.requestSeconds, undefined);
    });
    async function collect(): Promise<Uint8Array | string | undefined> {
      const chunks: Uint8Array[] = [];
      for await (const chunk of body) {
        // After a timeout the request has been refused, so the rest is not read.
        if (isOver) return undefined;
        const refusal = upload.charge(chunk.length);
        if (refusal !== null) return refusal;
        chunks.push(chunk);
      }
      return Buffer.concat(chunks);
    }
    try {
      const collected = await Promise.race([collect().catch(() => undefined), timedOut]);
      return collected ?? upload.incomplete()!;
    } finally {
      isOver = true;
      clearTimeout(timer);
      upload.end();
    }
  }

  close(): void {
    for (const remove of this.#removeListeners) remove();
    this.#native.close();
    keepAlive(this, false);
  }
}
