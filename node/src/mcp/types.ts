// What an MCP endpoint takes and gives.

import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Consent } from '../generated/types.js';

export type { Consent };

export interface McpOptions {
  /** The default is `/mcp`. */
  path?: string;
  /**
   * The web pages that may call, such as `https://play.example`. By default any request with an
   * `Origin` is refused.
   */
  allowedOrigins?: readonly string[];
  /**
   * The `Host` values accepted besides loopback: `game.example` on any port, or
   * `game.example:8443`.
   */
  allowedHosts?: readonly string[];
  /** The default is 32. */
  maxRequestsPerToken?: number;
  /** How long a request has to send its body. The default is 10. */
  requestSeconds?: number;
  onConsent?(consent: Consent): void;
  /** For a request that the handler could not pass on. The default is a process warning. */
  onError?(error: unknown): void;
}

export interface McpListenOptions extends McpOptions {
  /** The default is any that is free. */
  port?: number;
  /** An IP address; the default is 127.0.0.1. Any other needs `allowedHosts`, and TLS in front. */
  address?: string;
  /** The default is 512. */
  maxConnections?: number;
  /** How long a connection may rest between requests. The default is 60. */
  idleSeconds?: number;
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
