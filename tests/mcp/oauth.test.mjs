// The endpoint as an OAuth resource server.

import assert from 'node:assert/strict';
import { createPublicKey } from 'node:crypto';
import { after, describe, test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from 'jose';
import { listenMcp } from 'playerthree/mcp';
import { ERAS, raw, rpc } from '../support/mcp.mjs';
import { freePort } from '../support/postgres.mjs';
import { BINDINGS, mover } from '../support/servers.mjs';
import { connectAs, SCOPE, startProvider } from './identity-provider.mjs';
import { servedArena } from './served.mjs';

const { issuer, keys, privateKey, stop } = await startProvider();
after(stop);

const LIST = rpc('tools/list');
const METADATA = '/.well-known/oauth-protected-resource';
const inSeconds = (seconds) => Math.floor(Date.now() / 1000) + seconds;
const claimsFor = (aud, more) => ({
  iss: issuer,
  aud,
  sub: 'ann',
  scope: SCOPE,
  exp: inSeconds(600),
  ...more,
});
const sign = (claims, key = privateKey, header = { alg: 'RS256', kid: 'first' }) =>
  new SignJWT(claims).setProtectedHeader(header).sign(key);

/** Each player gets a commander when they first sign in, unless their name is `banned`. */
async function served(context, start) {
  const [server, port, asked, commanders] = [await start(context).open(), await freePort(), [], {}];
  async function commanderOf(subject, claims) {
    asked.push([subject, claims.iss]);
    return subject === 'banned'
      ? null
      : (commanders[subject] ??= await server.enlist(`player-${subject}`));
  }
  const resource = `http://127.0.0.1:${port}/mcp`;
  const url = await server.listen({
    port,
    oauth: { resource, issuer, keys, scopes: [SCOPE], commanderOf },
  });
  server.keepPolling();
  const statusFor = async (token) => (await raw(url, await token, LIST)).status;
  return { server, url, asked, commanders, statusFor };
}

for (const [binding, start] of Object.entries(BINDINGS)) {
  describe(binding, { concurrency: 4 }, () => {
    for (const era of ERAS) {
      test(`a player signs in with the ${era} client, whose agent then plays their commander`, async (context) => {
        const { server, url, asked, commanders } = await served(context, start);
        const agent = await connectAs(era, url, 'ann');
        context.after(agent.close);
        assert.equal((await agent.call('policy_deploy', mover(4))).structuredContent.version, 1);
        const match = await server.createMatch({ assignments: [commanders.ann.seat('red')] });
        await agent.call('game_act', { intents: [{ kind: 'move', x: 6 }] });
        assert.equal(await match.command('report', { team: 'red' }), 6);
        assert.deepEqual(asked, [['ann', issuer]]);
      });
    }

    test('a wrong, expired or unsigned token is refused, and the game never hears of it', async (context) => {
      const { url, asked } = await served(context, start);
      const good = claimsFor(url);
      const [head, , signature] = (await sign(good)).split('.');
      const [, forged] = (await sign({ ...good, sub: 'eve' })).split('.');
      const publicKey = createPublicKey({ key: keys.keys[0], format: 'jwk' }).export({
        type: 'spki',
        format: 'pem',
      });
      const refused = [
        [sign({ ...good, iss: `${issuer}/other` }), /issuer/],
        [sign({ ...good, aud: 'https://other.example/mcp' }), /audience/],
        [sign({ ...good, exp: inSeconds(-1) }), /expired/],
        [sign({ ...good, exp: inSeconds(-600) }), /expired/],
        [sign({ ...good, nbf: inSeconds(300) }), /not valid yet/],
        ...['iss', 'aud', 'exp', 'sub'].map((name) => [
          sign({ ...good, [name]: undefined }),
          /lacks a valid/,
        ]),
        [sign({ ...good, cnf: { jkt: 'a' } }), /bound/],
        [sign(good, (await generateKeyPair('RS256')).privateKey), /keys/],
        [sign(good, Buffer.from(publicKey), { alg: 'HS256', kid: 'first' }), /keys/],
        [`${head}.${forged}.${signature}`, /keys/],
        [`${head}.${forged}.`, /keys/],
        [new UnsecuredJWT(good).encode(), /not a JWT/],
        ['opaque', /valid agent token/],
      ];
      const challenge = `Bearer realm="playerthree", resource_metadata="${new URL(`${METADATA}/mcp`, url)}", scope="play"`;
      for (const [token, cause] of refused) {
        const { status, headers, json } = await raw(url, await token, LIST);
        assert.deepEqual(
          [status, headers['www-authenticate']],
          [401, `${challenge}, error="invalid_token"`],
        );
        assert.match(json.error.message, cause);
      }
      assert.equal((await raw(url, undefined, LIST)).headers['www-authenticate'], challenge);
      const { status, headers } = await raw(url, await sign({ ...good, scope: 'player' }), LIST);
      assert.deepEqual(
        [status, headers['www-authenticate']],
        [403, `${challenge}, error="insufficient_scope"`],
      );
      assert.deepEqual(asked, []);
    });

    test('a token that has been served still expires', async (context) => {
      const { url, statusFor } = await served(context, start);
      const exp = inSeconds(3);
      const token = await sign(
        claimsFor([url, 'another'], { exp, scope: undefined, scp: [SCOPE] }),
      );
      assert.equal(await statusFor(token), 200);
      await setTimeout(1000 * exp - Date.now() + 20);
      assert.equal(await statusFor(token), 401);
    });

    test('the game replaces the keys, and keeps the old ones after a mistake', async (context) => {
      const { server, url, statusFor } = await served(context, start);
      const old = await sign(claimsFor(url));
      for (const faulty of [
        {},
        { keys: [] },
        {
          keys: [
            { kty: 'oct', k: 'c2VjcmV0' },
            { kty: 'OKP', crv: 'Ed25519', x: 'AA' },
          ],
        },
      ])
        await assert.rejects(server.setKeys(faulty), { code: 'invalid', reason: /^keys: / });
      assert.equal(await statusFor(old), 200);
      for (const alg of ['ES256', 'ES384', 'EdDSA', 'PS256']) {
        const pair = await generateKeyPair(alg);
        await server.setKeys({ keys: [{ kty: 'new' }, await exportJWK(pair.publicKey)] });
        const fresh = sign(claimsFor(url), pair.privateKey, { alg });
        assert.deepEqual([await statusFor(old), await statusFor(fresh)], [401, 200], alg);
      }
    });

    test('the game decides who plays, and its own tokens go on working', async (context) => {
      const { server, url, commanders, statusFor } = await served(context, start);
      const [ann, banned] = ['ann', 'banned'].map((sub) => sign(claimsFor(url, { sub })));
      assert.deepEqual([await statusFor(ann), await statusFor(banned)], [200, 403]);
      const { owner, id, token, ask } = commanders.ann;
      assert.equal(await statusFor(token), 200);
      await ask('rotate');
      assert.deepEqual([await statusFor(ann), await statusFor(token)], [200, 401]);
      await server.setCommander('ann', null);
      assert.equal(await statusFor(ann), 403);
      await assert.rejects(server.setCommander('ann', { owner, id: 'nobody' }), {
        code: 'invalid',
      });
      await server.setCommander('ann', { owner, id });
      assert.equal(await statusFor(ann), 200);
      await ask('delete');
      delete commanders.ann;
      assert.deepEqual([await statusFor(ann), await statusFor(ann)], [403, 200]);
    });

    test('a bad setting is refused by name', async (context) => {
      const server = await start(context).open();
      const good = { resource: 'https://game.example/mcp', issuer, keys, commanderOf: () => null };
      for (const [name, value] of [
        ['resource', 'http://game.example/mcp'],
        ['resource', 'https://game.example/a"b'],
        ['issuer', undefined],
        ['scopes', ['two words']],
        ['keys', []],
      ])
        await assert.rejects(server.listen({ oauth: { ...good, [name]: value } }), {
          code: 'invalid',
          reason: RegExp(name),
        });
    });
  });
}

test('a flood of forged tokens is not checked, and known ones play on', async (context) => {
  const { server, url, statusFor } = await served(context, BINDINGS.Node);
  const [own, other] = [await generateKeyPair('ES384'), await generateKeyPair('ES384')];
  await server.setKeys({ keys: Array(4).fill(await exportJWK(own.publicKey)) });
  const [known, forged] = [own, other].map((pair) =>
    sign(claimsFor(url), pair.privateKey, { alg: 'ES384' }),
  );
  assert.equal(await statusFor(known), 200);
  const statuses = await Promise.all(Array.from({ length: 200 }, () => statusFor(forged)));
  assert.deepEqual([[...new Set(statuses)].sort(), await statusFor(known)], [[401, 503], 200]);
});

test("an endpoint is not asked about another issuer's subjects", async (context) => {
  const { server, url, statusFor } = await served(context, BINDINGS.Node);
  const asked = [];
  const commanderOf = (subject) => void asked.push(subject);
  listenMcp(server.host, {
    oauth: { resource: url, issuer: 'https://id.example', keys, commanderOf },
  });
  assert.deepEqual([await statusFor(sign(claimsFor(url))), asked], [200, []]);
});

describe("on a game's own server, behind a proxy", { concurrency: 2 }, () => {
  const resource = 'https://game.example/games/arena';
  const mounted = (context, commanderOf, onError) =>
    servedArena(context, {
      mount: true,
      options: { onError, oauth: { resource, issuer, keys, commanderOf } },
    });

  test('the metadata needs no token', async (context) => {
    const { url } = await mounted(context, () => null);
    const get = (path) =>
      raw(new URL(path, url), undefined, { method: 'GET', headers: { host: 'game.example' } });
    for (const path of [METADATA, `${METADATA}/games/arena`])
      assert.deepEqual((await get(path)).json, {
        resource,
        resource_name: 'Arena',
        authorization_servers: [issuer],
        bearer_methods_supported: ['header'],
      });
    assert.equal((await get(`${METADATA}/other`)).text, 'the game');
  });

  test('if the game fails to answer, the client is told to try again', async (context) => {
    const [failure, errors] = [new Error('no database'), []];
    const { url } = await mounted(
      context,
      () => Promise.reject(failure),
      (error) => errors.push(error),
    );
    const { status, headers } = await raw(url, await sign(claimsFor(resource)), LIST);
    assert.deepEqual([status, headers['retry-after'], errors], [503, '1', [failure]]);
  });
});
