// A studio's identity provider on loopback, and a player who signs in there with the official client.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { exportJWK, generateKeyPair } from 'jose';
import Provider from 'oidc-provider';
import { connect } from '../support/mcp.mjs';

export const SCOPE = 'play';
/** Nothing listens there: the sign-in ends when the provider sends the player to it. */
const CALLBACK = 'http://127.0.0.1/callback';

/** Clients register themselves, and get JWTs for the resource that they name. */
export async function startProvider() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const { privateKey } = await generateKeyPair('RS256', { extractable: true });
  const provider = new Provider(issuer, {
    jwks: { keys: [{ ...(await exportJWK(privateKey)), kid: 'first' }] },
    scopes: ['openid', 'offline_access', SCOPE],
    features: {
      registration: { enabled: true },
      resourceIndicators: {
        enabled: true,
        getResourceServerInfo: (_context, audience) => ({
          scope: SCOPE,
          audience,
          accessTokenFormat: 'jwt',
        }),
      },
    },
  });
  server.on('request', provider.callback());
  const keys = await (await fetch(`${issuer}/jwks`)).json();
  return { issuer, keys, privateKey, stop: () => server.close().closeAllConnections() };
}

/** Goes through the provider's pages as a browser does, and gives the query that it ends with. */
async function signInAt(start, login) {
  const cookies = new Map();
  let [url, body] = [start, undefined];
  while (!url.href.startsWith(CALLBACK)) {
    assert.equal(url.origin, start.origin);
    const headers = { cookie: [...cookies.values()].join('; ') };
    const response = await fetch(url, {
      method: body ? 'POST' : 'GET',
      body,
      headers,
      redirect: 'manual',
    });
    for (const [cookie] of response.headers.getSetCookie().map((each) => each.split(';')))
      cookies.set(cookie.split('=')[0], cookie);
    const [page, location] = [await response.text(), response.headers.get('location')];
    const [, prompt] = /name="prompt" value="(\w+)"/.exec(page) ?? [];
    assert.ok(location ?? prompt, page);
    url = new URL(location ?? url, url);
    body = prompt && new URLSearchParams({ prompt, login, password: 'any' });
  }
  return url.searchParams;
}

/** The client knows only `url`. It is refused, finds the provider, registers, and has the player sign in. */
export async function connectAs(era, url, login) {
  const kept = {};
  const authProvider = {
    redirectUrl: CALLBACK,
    clientMetadata: { redirect_uris: [CALLBACK], token_endpoint_auth_method: 'none' },
    redirectToAuthorization: (start) => void (kept.start = start),
  };
  for (const name of ['ClientInformation', 'Tokens', 'CodeVerifier', 'DiscoveryState']) {
    authProvider[`save${name}`] = (value) => void (kept[name] = value);
    authProvider[name[0].toLowerCase() + name.slice(1)] = () => kept[name];
  }
  let refused;
  await assert.rejects(
    connect(era, url, undefined, { authProvider, onTransport: (made) => (refused = made) }),
  );
  const query = await signInAt(kept.start, login);
  await refused.finishAuth(era === '2025' ? query.get('code') : query);
  return connect(era, url, undefined, { authProvider });
}
