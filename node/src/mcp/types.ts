// What an MCP endpoint takes and gives.

import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Consent, EndpointOptions, OAuthSettings } from '../generated/types.js';

export type { Consent };

/** An identity provider's public keys: the document at its `jwks_uri`. */
export type JsonWebKeySet = OAuthSettings['keys'];

type SubjectsCommander = { owner: string; id: string } | null | undefined;

export interface OAuthOptions extends OAuthSettings {
  /**
   * The commander that a signed-in player's agent plays; without one, it is refused. It has 5 seconds,
   * and is asked again once a minute while the agent calls.
   */
  commanderOf(
    subject: string,
    claims: Record<string, unknown>,
  ): SubjectsCommander | Promise<SubjectsCommander>;
}

/** What both kinds of endpoint have for `oauth`. */
export interface OAuthControls {
  /** After an error, the old keys stay. */
  setKeys(keys: JsonWebKeySet): void;
  /** Replaces the last answer of `commanderOf` at once, until that is asked again. */
  setCommander(subject: string, commander: SubjectsCommander): void;
}

export interface McpOptions extends Omit<
  EndpointOptions,
  'maxConnections' | 'idleSeconds' | 'oauth'
> {
  /** With it, players can also sign in with the game's identity provider. */
  oauth?: OAuthOptions;
  onConsent?(consent: Consent): void;
  /** For a request that the handler could not pass on, and a failure of `commanderOf`. The default is a process warning. */
  onError?(error: unknown): void;
}

export interface McpListenOptions extends McpOptions, Omit<EndpointOptions, 'oauth'> {
  /** The default is any that is free. */
  port?: number;
  /** An IP address; the default is 127.0.0.1. Any other needs `allowedHosts`, and TLS in front. */
  address?: string;
}

/** Disposing the host closes it too. */
export interface McpListener extends OAuthControls, Disposable {
  readonly url: string;
  readonly surfaceHash: string;
  close(): void;
}

/** Serves MCP whatever the request's path is. After a body parser, it reads `request.body`. */
export interface McpRequestHandler extends OAuthControls {
  (request: IncomingMessage, response: ServerResponse): void;
  fetch(request: Request): Promise<Response>;
  readonly surfaceHash: string;
  close(): void;
}
