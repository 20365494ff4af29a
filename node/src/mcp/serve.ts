// The ways to serve an MCP endpoint: on the library's own listener, or on the game's server.

import { Buffer } from 'node:buffer';
import type { EventEmitter } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { PlayerThreeError } from '../addon/errors.js';
import type { PlayerThreeHost } from '../host/types.js';
import type { AnyManifest } from '../manifest/types.js';
import { Endpoint, type ResponseWriter } from './endpoint.js';
import type { McpListener, McpListenOptions, McpOptions, McpRequestHandler } from './types.js';

/** Listens on a thread of the library's own, by default on 127.0.0.1. */
export function listenMcp<M extends AnyManifest>(
  host: PlayerThreeHost<M>,
  { address, port = 0, ...options }: McpListenOptions = {},
): McpListener {
  if (!Number.isInteger(port) || port < 0 || port > 65535)
    throw new PlayerThreeError('invalid', undefined, 'port must be a whole number from 0 to 65535');
  const endpoint = new Endpoint(host, options);
  const close = (): void => endpoint.close();
  try {
    return {
      ...endpoint.controls,
      url: endpoint.listen(address, port),
      surfaceHash: endpoint.description.surfaceHash,
      close,
      [Symbol.dispose]: close,
    };
  } catch (error) {
    close();
    throw error;
  }
}

function bodyOf(
  request: IncomingMessage & { body?: unknown },
): AsyncIterable<Uint8Array> | Uint8Array[] {
  // Leaving the loop early must not destroy the socket, on which the refusal goes out.
  if (!request.readableEnded) return request.iterator({ destroyOnReturn: false });
  // A framework's body parser has read the stream, and left its result here.
  const { body = '' } = request;
  if (body instanceof Uint8Array) return [body];
  return [Buffer.from(typeof body === 'string' ? body : JSON.stringify(body))];
}

function serveNode(endpoint: Endpoint, request: IncomingMessage, response: ServerResponse): void {
  const gone = new AbortController();
  response.once('close', () => {
    if (!response.writableEnded) gone.abort();
  });
  const writer: ResponseWriter = {
    head: (status, headers) => void response.writeHead(status, headers.flat()),
    chunk: (bytes) => void response.write(bytes),
    end: () => void response.end(),
  };
  void endpoint.serve(
    { method: request.method ?? '', url: request.url ?? '', rawHeaders: request.rawHeaders },
    bodyOf(request),
    writer,
    gone.signal,
  );
}

function serveFetch(endpoint: Endpoint, request: Request): Promise<Response> {
  const gone = new AbortController();
  if (request.signal.aborted) gone.abort();
  request.signal.addEventListener('abort', () => gone.abort(), { once: true });
  let out: ReadableStreamDefaultController<Uint8Array> | undefined;
  const stream = new ReadableStream<Uint8Array>({
    start(controller) {
      out = controller;
    },
    cancel() {
      out = undefined;
      gone.abort();
    },
  });
  return new Promise((resolve) => {
    const writer: ResponseWriter = {
      head: (status, headers) =>
        resolve(new Response(status === 204 ? null : stream, { status, headers })),
      chunk: (bytes) => out?.enqueue(bytes),
      end: () => out?.close(),
    };
    void endpoint.serve(
      { method: request.method, url: request.url, rawHeaders: [...request.headers].flat() },
      request.body ?? [],
      writer,
      gone.signal,
    );
  });
}

function handlerOf(endpoint: Endpoint): McpRequestHandler {
  return Object.assign(
    (request: IncomingMessage, response: ServerResponse) => serveNode(endpoint, request, response),
    {
      ...endpoint.controls,
      fetch: (request: Request) => serveFetch(endpoint, request),
      surfaceHash: endpoint.description.surfaceHash,
      close: () => endpoint.close(),
    },
  );
}

/** For a route of the game's own server or framework. */
export function createMcpRequestHandler<M extends AnyManifest>(
  host: PlayerThreeHost<M>,
  options: McpOptions = {},
): McpRequestHandler {
  return handlerOf(new Endpoint(host, options));
}

/** Serves `options.path` and OAuth's metadata on the game's own HTTP server, whose listeners get every other request. */
export function mountMcp<M extends AnyManifest>(
  server: EventEmitter,
  host: PlayerThreeHost<M>,
  options: McpOptions = {},
): { handler: McpRequestHandler; close(): void } {
  const endpoint = new Endpoint(host, options);
  const handler = handlerOf(endpoint);
  const emit = server.emit;
  let isMounted = true;
  // `emit` is replaced because a listener could not hide the request from the server's other
  // listeners.
  server.emit = function (event, ...args) {
    const [request, response] = args as [IncomingMessage, ServerResponse];
    const isOurs = isMounted && event === 'request' && endpoint.serves(request.url ?? '');
    if (!isOurs) return emit.call(this, event, ...args);
    handler(request, response);
    return true;
  };
  const close = (): void => {
    isMounted = false;
    handler.close();
  };
  return { handler, close };
}
