// What an MCP endpoint takes and gives.

import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Consent, EndpointOptions } from '../generated/types.js';

export type { Consent };

export interface McpOptions extends Omit<EndpointOptions, 'maxConnections' | 'idleSeconds'> {
  onConsent?(consent: Consent): void;
  /** For a request that the handler could not pass on. The default is a process warning. */
  onError?(error: unknown): void;
}

export interface McpListenOptions extends McpOptions, EndpointOptions {
  /** The default is any that is free. */
  port?: number;
  /** An IP address; the default is 127.0.0.1. Any other needs `allowedHosts`, and TLS in front. */
  address?: string;
}

/** Disposing the host closes it too. */
export interface McpListener extends Disposable {
  readonly url: string;
  readonly surfaceHash: string;
  close(): void;
}

/** Serves MCP whatever the request's path is. After a body parser, it reads `request.body`. */
export interface McpRequestHandler {
  (request: IncomingMessage, response: ServerResponse): void;
  fetch(request: Request): Promise<Response>;
  readonly surfaceHash: string;
  close(): void;
}
