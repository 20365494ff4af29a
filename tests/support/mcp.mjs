// Reaches an MCP endpoint with the official clients, or with plain HTTP.

import { once } from 'node:events';
import { request as httpRequest } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import * as current from '@modelcontextprotocol/client';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ElicitRequestSchema, ResultSchema } from '@modelcontextprotocol/sdk/types.js';

export const REVISION = '2026-07-28';
const CLIENT_INFO = { name: 'playerthree-tests', version: '1.0.0' };

const SDKS = {
  2025: {
    Client,
    Transport: StreamableHTTPClientTransport,
    elicitation: ElicitRequestSchema,
    callTool: (client, params, options) => client.callTool(params, undefined, options),
  },
  2026: {
    Client: current.Client,
    Transport: current.StreamableHTTPClientTransport,
    settings: { versionNegotiation: { mode: { pin: REVISION } } },
    elicitation: 'elicitation/create',
    callTool: (client, params, options) => client.callTool(params, options),
  },
};

/** `2025` is the 1.x client, which begins with `initialize`; `2026` is the 2.x client, stateless. */
export const ERAS = Object.keys(SDKS);

/**
 * Connects an official client. With `onElicit`, it declares that it can show forms. With `authProvider`, it uses
 * OAuth in place of `token`, and `onTransport` gets what finishes a sign-in.
 * `call(name, args, {signal, onprogress})` gives a tool's result, and `ask(method, params)` any other.
 */
export async function connect(era, url, token, { onElicit, authProvider, onTransport } = {}) {
  const sdk = SDKS[era];
  const capabilities = onElicit ? { elicitation: { form: {} } } : {};
  const client = new sdk.Client(CLIENT_INFO, { capabilities, ...sdk.settings });
  if (onElicit) client.setRequestHandler(sdk.elicitation, ({ params }) => onElicit(params));
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  const transport = new sdk.Transport(
    new URL(url),
    authProvider ? { authProvider } : { requestInit },
  );
  onTransport?.(transport);
  await client.connect(transport);
  return {
    client,
    transport,
    call: (name, args = {}, options) => sdk.callTool(client, { name, arguments: args }, options),
    ask: (method, params = {}) => client.request({ method, params }, ResultSchema),
    close: () => client.close(),
  };
}

/** The code of a tool's error result; undefined for a success. */
export const errorOf = (result) =>
  result.isError ? JSON.parse(result.content[0].text).error : undefined;

/** The `headers` and `body` of a well-formed request of the current revision, for `raw`. */
export function rpc(method, params = {}) {
  const meta = {
    'io.modelcontextprotocol/protocolVersion': REVISION,
    'io.modelcontextprotocol/clientInfo': CLIENT_INFO,
    'io.modelcontextprotocol/clientCapabilities': {},
    ...params._meta,
  };
  return {
    headers: {
      'mcp-protocol-version': REVISION,
      'mcp-method': method,
      'mcp-name': params.name ?? params.uri,
    },
    body: { jsonrpc: '2.0', id: 1, method, params: { ...params, _meta: meta } },
  };
}

/** Begins a request on a connection of its own. A header set to undefined is left out. */
export function begin(url, token, { method = 'POST', headers } = {}) {
  const all = {
    accept: 'application/json, text/event-stream',
    'content-type': 'application/json',
    authorization: token && `Bearer ${token}`,
    ...headers,
  };
  const sent = Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
  const request = httpRequest(url, { method, headers: sent, agent: false });
  // A server may hang up on the rest of a body that it has refused.
  return request.on('error', () => {});
}

/** The whole response to a request from `begin`. */
export async function responseTo(request) {
  const [response] = await once(request, 'response');
  const text = await readText(response);
  request.destroy();
  const isJson = response.headers['content-type'] === 'application/json';
  return {
    status: response.statusCode,
    headers: response.headers,
    text,
    json: isJson ? JSON.parse(text) : undefined,
  };
}

/** Sends one request, exactly as given. A `body` that is not a string goes as JSON. */
export function raw(url, token, { body, ...head } = {}) {
  return responseTo(
    begin(url, token, head).end(typeof body === 'object' ? JSON.stringify(body) : body),
  );
}
