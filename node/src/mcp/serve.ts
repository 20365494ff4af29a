// The ways to serve an MCP endpoint: on the library's own listener, or on the game's server.

import { Buffer } from 'node:buffer';
import type { EventEmitter } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { Endpoint, type Sink } from './endpoint.js';
import { PlayerThreeError } from '../addon/errors.js';
import type { PlayerThreeHost } from '../host/types.js';
import type { AnyManifest } from '../manifest/types.js';
import type { McpListener, McpListenOptions, McpOptions, McpRequestHandler } from './types.js';

/** Listens on a thread of the library's own, by default on 127.0.0.1. */
export function listenMcp<M extends AnyManifest>(host: PlayerThreeHost<M>, { address, port = 0, ...options }: McpListenOptions = {}): McpListener {
  if (!Number.isInteger(port) || port < 0 || port > 65535) throw new PlayerThreeError('invalid', undefined, 'port must be a whole number from 0 to 65535');
  const endpoint = new Endpoint(host, options);
  const close = (): void => endpoint.close();
  try {
    return { url: endpoint.listen(address, port), surfaceHash: endpoint.description.surfaceHash, close, [Symbol.dispose]: close };
  } catch (error) {
    close();
    throw error;
  }
}

function bodyOf(request: IncomingMessage & { body?: unknown }): AsyncIterable<Uint8Array> | Uint8Array[] {
  // Leaving the loop early must not destroy the socket, on which the refusal goes out.
  if (!request.readableEnded) return request.iterator({ destroyOnReturn: false });
  const { body = '' } = request;
  return [body instanceof Uint8Array ? body : Buffer.from(typeof body === 'string' ? body : JSON.stringify(body))];
}

function serveNode(endpoint: Endpoint, request: IncomingMessage, response: ServerResponse): void {
  const gone = new AbortController();
  response.once('close', () => response.writableEnded || gone.abort());
  const sink: Sink = {
    head: (status, headers) => void response.writeHead(status, headers.flat()),
    chunk: (bytes) => void response.write(bytes),
    end: () => void response.end(),
  };
  void endpoint.serve({ method: request.method ?? '', url: request.url ?? '', rawHeaders: request.rawHeaders }, bodyOf(request), sink, gone.signal);
}

function serveFetch(endpoint: Endpoint, request: Request): Promise<Response> {
  const gone = new AbortController();
  if (request.signal.aborted) gone.abort();
  request.signal.addEventListener('abort', () => gone.abort(), { once: true });
  let out: ReadableStreamDefaultController<Uint8Array> | undefined;
  const cancel = (): void => ((out = undefined), gone.abort());
  const stream = new ReadableStream<Uint8Array>({ start: (controller) => void (out = controller), cancel });
  return new Promise((resolve) => {
    const sink: Sink = {
      head: (status, headers) => resolve(new Response(status === 204 ? null : stream, { status, headers })),
      chunk: (bytes) => out?.enqueue(bytes),
      end: () => out?.close(),
    };
    void endpoint.serve({ method: request.method, url: request.url, rawHeaders: [...request.headers].flat() }, request.body ?? [], sink, gone.signal);
  });
}

function handlerOf(endpoint: Endpoint): McpRequestHandler {
  return Object.assign((request: IncomingMessage, response: ServerResponse) => serveNode(endpoint, request, response), {
    fetch: (request: Request) => serveFetch(endpoint, request),
    surfaceHash: endpoint.description.surfaceHash,
    close: () => endpoint.close(),
  });
}

/** For a route of the game's own server or framework. */
export function createMcpRequestHandler<M extends AnyManifest>(host: PlayerThreeHost<M>, options: McpOptions = {}): McpRequestHandler {
  return handlerOf(new Endpoint(host, options));
}

/** Serves `options.path` on the game's own HTTP server, whose listeners get every other request. */
export function mountMcp<M extends AnyManifest>(
  server: EventEmitter,
  host: PlayerThreeHost<M>,
  options: McpOptions = {},
): { handler: McpRequestHandler; close(): void } {
  const endpoint = new Endpoint(host, options);
  const [handler, emit] = [handlerOf(endpoint), server.emit];
  let isMounted = true;
  // A listener could not keep the request from listeners that are added later.
  server.emit = function (event, ...args) {
    const [request, response] = args as [IncomingMessage, ServerResponse];
    if (!isMounted || event !== 'request' || request.url?.split('?')[0] !== endpoint.description.path) return emit.call(this, event, ...args);
    handler(request, response);
    return true;
  };
  return { handler, close: () => ((isMounted = false), handler.close()) };
}
