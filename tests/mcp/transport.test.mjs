// The MCP endpoint as clients meet it: through its own listener, and mounted on a game's server.

import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createConnection } from 'node:net';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { ERAS, REVISION, begin, connect, errorOf, raw, responseTo, rpc } from '../support/mcp.mjs';
import { eventually, serverInC } from '../support/servers.mjs';
import { servedArena } from './served.mjs';

const SURFACE_HASH = 'dev.playerthree/surfaceHash';
const MIB = 1 << 20;
const MARKER = 'zqxmarker';
const PROMPTLY = { timeout: 30_000 };
const LIST = rpc('tools/list');
const callOf = (name, args, rest) => rpc('tools/call', { name, arguments: args, ...rest });
const withHeaders = (request, headers) => ({
  ...request,
  headers: { ...request.headers, ...headers },
});
const legacy = (method, params) => ({ body: { jsonrpc: '2.0', id: 1, method, params } });
const INITIALIZE = legacy('initialize', {
  protocolVersion: '2025-11-25',
  capabilities: {},
  clientInfo: { name: 'raw', version: '1' },
});

/** Slowly enough to stay within a token's rate. */
async function until(condition) {
  for (let tries = 0; !(await condition()); tries++) {
    assert.ok(tries < 50, `never happened: ${condition}`);
    await sleep(100);
  }
}

async function joined(t, era, { url, token }, options) {
  const agent = await connect(era, url, token, options);
  t.after(() => agent.close());
  return agent;
}

/** Resolves once a wait has reported progress. The arena does not tick, so it never ends by itself. */
function openWait(agent, options) {
  return new Promise((resolve, reject) => {
    const result = agent.call(
      'game_wait',
      { seconds: 60 },
      { ...options, onprogress: () => resolve({ result }) },
    );
    result.then((early) => reject(new Error(`the wait ended: ${JSON.stringify(early)}`)), reject);
  });
}

/** A TCP connection that has sent `text` and discards what it gets. */
async function socketTo(t, url, text = '') {
  const { hostname, port } = new URL(url);
  const socket = createConnection(port, hostname).on('error', () => {});
  t.after(() => socket.destroy());
  const closed = new Promise((resolve) => socket.on('close', resolve));
  await once(socket, 'connect');
  socket.resume().write(text);
  return { socket, closed };
}

/** A request as it goes over a connection that is kept open. */
function onTheWire(token, { headers, body }) {
  const json = JSON.stringify(body);
  return (
    `POST /mcp HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer ${token}\r\ncontent-type: application/json\r\n` +
    `accept: application/json, text/event-stream\r\nmcp-protocol-version: ${REVISION}\r\n` +
    `mcp-method: ${headers['mcp-method']}\r\ncontent-length: ${json.length}\r\n\r\n${json}`
  );
}

async function statusOn(socket, request) {
  socket.write(request);
  for (;;) {
    const [, status] = /HTTP\/1\.1 (\d{3}) /.exec(await once(socket, 'data')) ?? [];
    if (status) return Number(status);
  }
}

function clientTests(era, mount) {
  test('a client finds the server, its tools and their results', PROMPTLY, async (t) => {
    const agent = await joined(t, era, await servedArena(t, { mount }));
    assert.equal(agent.client.getServerVersion().name, 'playerthree-arena');
    assert.match(agent.client.getInstructions(), /game_briefing first/);
    assert.equal(agent.transport.sessionId !== undefined, era === '2025');

    const { tools, _meta } = await agent.client.listTools();
    const observe = tools.find(({ name }) => name === 'game_observe');
    assert.equal(observe.annotations.readOnlyHint, true);
    assert.equal(observe.outputSchema.type, 'object');
    assert.ok(_meta[SURFACE_HASH]);

    const result = await agent.call('game_observe');
    assert.ok(result.structuredContent.observation);
    assert.deepEqual(result.structuredContent, JSON.parse(result.content[0].text));
    assert.equal(result._meta[SURFACE_HASH], _meta[SURFACE_HASH]);
    assert.equal(errorOf(await agent.call('game_wait', { seconds: 'soon' })), 'invalid');
    assert.equal(errorOf(await agent.call('no_such_tool')), 'bad_message');
  });

  test('every skill file is listed, and matches its digest and size', PROMPTLY, async (t) => {
    const agent = await joined(t, era, await servedArena(t, { mount }));
    const { skills } = await agent.ask('skills/list');
    const reference = skills.find(({ frontmatter }) => frontmatter.name === 'arena-reference');
    assert.equal(reference.uri, 'skill://arena/arena-reference/SKILL.md');
    assert.deepEqual((await agent.ask('skills/get', { uri: reference.uri })).skill, reference);

    const files = skills.flatMap(({ resources }) => resources);
    const { resources } = await agent.client.listResources();
    assert.deepEqual(
      resources.map(({ uri }) => uri),
      files.map(({ uri }) => uri),
    );
    for (const { uri, digest, size } of files) {
      const [{ text }] = (await agent.client.readResource({ uri })).contents;
      assert.equal(`sha256:${createHash('sha256').update(text).digest('hex')}`, digest);
      assert.equal(Buffer.byteLength(text), size);
    }
  });

  test(
    'a wait reports progress, and ends with bad_token when the seat is revoked',
    PROMPTLY,
    async (t) => {
      const arena = await servedArena(t, { mount });
      const { result } = await openWait(await joined(t, era, arena));
      await arena.match.revokeSeat('red', 'captain');
      assert.equal(errorOf(await result), 'bad_token');
      assert.equal((await raw(arena.url, arena.token, LIST)).status, 401);
    },
  );

  test(
    'a wait that is cancelled, or whose client leaves, makes room for another',
    PROMPTLY,
    async (t) => {
      const arena = await servedArena(t, { mount });
      const [agent, leaver] = [await joined(t, era, arena), await joined(t, era, arena)];
      const probe = async () => errorOf(await agent.call('game_wait', { seconds: 0 })) ?? 'room';
      const probeFinds = (outcome) => until(async () => (await probe()) === outcome);
      const [streamed, silent] = [new AbortController(), new AbortController()];
      await Promise.all([openWait(agent, { signal: streamed.signal }), openWait(leaver)]);
      assert.equal(await probe(), 'busy');
      await leaver.close();
      await probeFinds('room');

      const unanswered = assert.rejects(
        agent.call('game_wait', { seconds: 60 }, { signal: silent.signal }),
      );
      // The probe is a wait too, and must not take the place first.
      await sleep(300);
      await probeFinds('busy');
      silent.abort();
      await unanswered;
      await probeFinds('room');

      await openWait(agent);
      streamed.abort();
      await probeFinds('room');
    },
  );

  test(
    'a client with forms is asked until the player allows, and then no more',
    PROMPTLY,
    async (t) => {
      const answers = [
        () => ({ action: 'decline' }),
        () => ({ action: 'accept', content: { allow: false } }),
        () => ({ action: 'accept', content: { allow: true } }),
      ];
      const asked = [];
      const onElicit = (question) => answers[asked.push(question) - 1]();
      const agent = await joined(t, era, await servedArena(t, { mount }), { onElicit });
      assert.equal(errorOf(await agent.call('no_such_tool')), 'bad_message');
      assert.equal(asked.length, 0);
      assert.equal(errorOf(await agent.call('game_observe')), 'consent_declined');
      assert.equal(errorOf(await agent.call('game_observe')), 'consent_declined');
      assert.ok((await agent.call('game_observe')).structuredContent.observation);
      assert.ok((await agent.call('game_observe')).structuredContent.observation);
      assert.equal(asked.length, 3);
      assert.equal(asked[0].requestedSchema.properties.allow.type, 'boolean');
    },
  );
}

function sessionTests(mount) {
  test('a 2025-era seat must name its session, and may begin another', PROMPTLY, async (t) => {
    const { url, token } = await servedArena(t, { mount });
    const ping = (id) => raw(url, token, withHeaders(legacy('ping'), { 'mcp-session-id': id }));
    for (let connections = 0; connections < 2; connections++) {
      const { headers } = await raw(url, token, INITIALIZE);
      assert.deepEqual((await ping(headers['mcp-session-id'])).json.result, {});
    }
    assert.equal((await ping(undefined)).status, 400);
    assert.equal((await ping('another')).status, 404);
  });

  test('DELETE leaves the seat and its token as they are', PROMPTLY, async (t) => {
    const { url, token } = await servedArena(t, { mount });
    const end = (id) => raw(url, token, { method: 'DELETE', headers: { 'mcp-session-id': id } });
    const { headers } = await raw(url, token, INITIALIZE);
    assert.equal((await end('another')).status, 404);
    assert.equal((await end(headers['mcp-session-id'])).status, 204);
    assert.equal((await raw(url, token, callOf('game_observe', {}))).json.result.isError, false);
  });

  test(
    'a question to a 2025-era client ends when it fails or the seat is revoked',
    PROMPTLY,
    async (t) => {
      const arena = await servedArena(t, { mount, options: { consent: 'require' } });
      const failing = await joined(t, '2025', arena, {
        onElicit: () => Promise.reject(new Error('no screen')),
      });
      assert.equal(errorOf(await failing.call('game_observe')), 'consent_required');
      const onElicit = async () => {
        await arena.match.revokeSeat('red', 'captain');
        return new Promise(() => {});
      };
      const silent = await joined(t, '2025', arena, { onElicit });
      assert.equal(errorOf(await silent.call('game_observe')), 'bad_token');
    },
  );

  test('a slash at the end and any Accept that allows JSON will do', PROMPTLY, async (t) => {
    const { url, token } = await servedArena(t, { mount });
    assert.equal((await raw(`${url}/`, token, LIST)).status, 200);
    for (const accept of ['*/*', 'application/json', 'Application/*;q=0.5, text/html', undefined])
      assert.ok((await raw(url, token, withHeaders(LIST, { accept }))).json.result.tools, accept);
  });

  test('a client that takes only JSON gets no question and no progress', PROMPTLY, async (t) => {
    const { url, token } = await servedArena(t, { mount });
    const capabilities = { elicitation: { form: {} } };
    const { headers } = await raw(
      url,
      token,
      legacy('initialize', { ...INITIALIZE.body.params, capabilities }),
    );
    const wait = legacy('tools/call', {
      name: 'game_wait',
      arguments: { seconds: 1.2 },
      _meta: { progressToken: 1 },
    });
    const own = { accept: 'application/json', 'mcp-session-id': headers['mcp-session-id'] };
    assert.equal((await raw(url, token, withHeaders(wait, own))).json.result.isError, false);
  });

  test(
    'quick calls get plain JSON, and static results say how long they keep',
    PROMPTLY,
    async (t) => {
      const { url, token } = await servedArena(t, { mount });
      const observed = await raw(
        url,
        token,
        callOf('game_observe', {}, { _meta: { progressToken: 1 } }),
      );
      assert.equal(observed.json.result.isError, false);
      assert.equal(observed.headers['mcp-session-id'], undefined);
      for (const method of ['server/discover', 'tools/list', 'skills/list', 'resources/list']) {
        const { ttlMs, cacheScope } = (await raw(url, token, rpc(method))).json.result;
        assert.deepEqual(
          { method, ttlMs, cacheScope },
          { method, ttlMs: 3_600_000, cacheScope: 'private' },
        );
      }
    },
  );
}

function refusalTests(mount) {
  test('a bad token or length is refused before the body is sent', PROMPTLY, async (t) => {
    const { url, token } = await servedArena(t, { mount });
    const headOnly = (headers) => {
      const request = begin(url, undefined, { headers: { 'content-length': 100, ...headers } });
      request.flushHeaders();
      return responseTo(request);
    };
    for (const authorization of [
      undefined,
      'Bearer',
      `Bearer ${'a'.repeat(32)}`,
      `Basic ${token}`,
      token,
    ]) {
      const { status, headers, json } = await headOnly({ authorization });
      assert.deepEqual([status, json.error.code], [401, -32001]);
      assert.equal(headers['www-authenticate'], 'Bearer realm="playerthree"');
    }
    assert.equal(
      (await headOnly({ authorization: `bearer ${token}`, 'content-length': MIB + 1 })).status,
      413,
    );
  });

  test('only loopback and listed hosts are served', PROMPTLY, async (t) => {
    const allowedHosts = ['game.example', 'tls.example:8443'];
    const { url, token } = await servedArena(t, { mount, options: { allowedHosts } });
    const as = (host) => raw(url, token, withHeaders(LIST, { host }));
    for (const host of [
      'localhost:1',
      '127.0.0.1',
      '[::1]:80',
      'GAME.example:9',
      'tls.example:8443',
    ]) {
      assert.equal((await as(host)).status, 200, host);
    }
    for (const host of [
      'other.example',
      'localhost.other.example',
      'other.example@localhost',
      'tls.example',
    ]) {
      const { status, text } = await as(host);
      assert.equal(status, 403, host);
      assert.match(text, /allowedHosts/);
    }
  });

  test('only listed origins are served, and they get CORS', PROMPTLY, async (t) => {
    const origin = 'https://play.example';
    const closed = await servedArena(t, { mount });
    assert.equal(
      (await raw(closed.url, closed.token, withHeaders(LIST, { origin: 'http://localhost' })))
        .status,
      403,
    );

    const { url, token } = await servedArena(t, {
      mount,
      options: { allowedOrigins: ['https://Play.example:443/'] },
    });
    for (const other of ['null', 'http://play.example', 'https://play.example:8443']) {
      const { status, headers } = await raw(url, token, withHeaders(LIST, { origin: other }));
      assert.deepEqual([status, headers['access-control-allow-origin']], [403, undefined]);
    }
    const preflight = await raw(url, undefined, { method: 'OPTIONS', headers: { origin } });
    assert.match(preflight.headers['access-control-allow-headers'], /authorization.*mcp-name/);
    const served = await raw(url, token, withHeaders(INITIALIZE, { origin }));
    assert.match(served.headers['access-control-expose-headers'], /mcp-session-id/);
    const refused = await raw(url, undefined, withHeaders(LIST, { origin }));
    assert.deepEqual(
      [preflight, served, refused].map(({ status, headers }) => [
        status,
        headers['access-control-allow-origin'],
      ]),
      [204, 200, 401].map((status) => [status, origin]),
    );
  });

  test('a malformed or oversized request gets its own status', PROMPTLY, async (t) => {
    const { url, token } = await servedArena(t, { mount });
    const padded = (bytes) => ({ ...LIST, body: JSON.stringify(LIST.body).padEnd(bytes) });
    const nested = (depth) => JSON.parse('['.repeat(depth) + ']'.repeat(depth));
    const cases = {
      'largest body': [200, padded(MIB)],
      'larger body': [413, padded(MIB + 1)],
      'larger body in chunks': [
        413,
        withHeaders(padded(MIB + 1), { 'transfer-encoding': 'chunked' }),
      ],
      'large arguments': [200, callOf('game_observe', { pad: 'x'.repeat(MIB / 2) })],
      'large envelope': [413, rpc('tools/list', { pad: 'x'.repeat(MIB / 2) })],
      'large headers': [431, withHeaders(LIST, { pad: 'x'.repeat(17_000) })],
      'lone surrogate in arguments': [200, callOf('game_observe', { pad: '\ud800' })],
      'deep envelope': [200, rpc('tools/list', { pad: nested(120) })],
      'too deep': [400, callOf('game_observe', { pad: nested(200) })],
      'no body': [400, { ...LIST, body: '' }],
      'not JSON': [400, { ...LIST, body: '{"jsonrpc":' }],
      'not a message': [400, { ...LIST, body: { hello: 1 } }],
      batch: [400, { ...LIST, body: [LIST.body] }],
      'inexact id': [400, { ...LIST, body: { ...LIST.body, id: 2 ** 60 } }],
      'two tokens': [
        400,
        withHeaders(LIST, { authorization: [`Bearer ${token}`, 'Bearer other'] }),
      ],
      'unknown method': [404, rpc('games/list')],
      GET: [405, { method: 'GET' }],
      accept: [406, withHeaders(LIST, { accept: 'text/html' })],
      'content type': [415, withHeaders(LIST, { 'content-type': 'text/plain' })],
    };
    for (const [name, [status, request]] of Object.entries(cases)) {
      assert.equal((await raw(url, token, request)).status, status, name);
    }
  });

  test('no error repeats what the client sent', PROMPTLY, async (t) => {
    const { url, token } = await servedArena(t, { mount });
    const session = {
      'mcp-session-id': (await raw(url, token, INITIALIZE)).headers['mcp-session-id'],
    };
    const calls = [
      ['resources/read', { uri: `skill://${MARKER}` }],
      ['skills/get', { uri: MARKER }],
      ['skills/get', { uri: `skill://arena/${MARKER}/SKILL.md` }],
      ['tools/list', { cursor: MARKER }],
      ['tools/call', { name: MARKER }],
      ['tools/call', { name: 'game_observe', arguments: MARKER }],
      ['tools/call', { name: 'game_observe', arguments: `"${MARKER}"` }],
      ['tools/call', { name: 'game_observe', inputResponses: MARKER }],
      ['prompts/get', { name: MARKER }],
    ];
    const headers = [
      'mcp-method',
      'mcp-name',
      'host',
      'origin',
      'accept',
      'content-type',
      'authorization',
    ];
    const requests = [
      ...calls.flatMap(([method, params]) => [
        rpc(method, params),
        withHeaders(legacy(method, params), session),
      ]),
      ...headers.map((name) => withHeaders(callOf('game_observe', {}), { [name]: MARKER })),
      withHeaders(legacy('ping'), { 'mcp-session-id': MARKER }),
      rpc('tools/list', { _meta: { 'io.modelcontextprotocol/clientCapabilities': MARKER } }),
      legacy('initialize', { ...INITIALIZE.body.params, capabilities: MARKER }),
      { body: MARKER },
      { ...LIST, body: { ...LIST.body, jsonrpc: MARKER } },
      { ...LIST, body: { ...LIST.body, params: MARKER } },
    ];
    for (const request of requests) {
      const response = await raw(url, token, request);
      const seen = JSON.stringify({ request, response });
      assert.ok(response.json.error ?? response.json.result.isError, seen);
      assert.ok(!JSON.stringify(response).includes(MARKER), seen);
    }
  });

  test('a token has only so many requests open', PROMPTLY, async (t) => {
    const arena = await servedArena(t, { mount, options: { maxRequestsPerToken: 2 } });
    const agent = await joined(t, '2026', arena);
    const status = async () => (await raw(arena.url, arena.token, LIST)).status;
    await Promise.all([openWait(agent), openWait(agent)]);
    assert.equal(await status(), 429);
    await agent.close();
    await until(async () => (await status()) === 200);
  });

  test(
    'bodies that are still arriving count against the token, however it is spelt',
    PROMPTLY,
    async (t) => {
      const { url, token } = await servedArena(t, { mount, options: { maxRequestsPerToken: 2 } });
      for (const tabs of ['\t', '\t\t'])
        await socketTo(t, url, onTheWire(tabs + token, LIST).slice(0, -1));
      await until(async () => (await raw(url, token, LIST)).status === 429);
      assert.match((await raw(url, token, LIST)).json.error.message, /too many requests/);
    },
  );

  test('a bad option is refused by name', PROMPTLY, async (t) => {
    const bad = {
      allowedOrigins: ['*'],
      allowedHosts: ['https://game.example'],
      maxConnections: 0,
      idleSeconds: -1,
      path: 'mcp',
      consent: 'maybe',
    };
    for (const [name, value] of Object.entries(bad)) {
      await assert.rejects(servedArena(t, { mount, options: { [name]: value } }), {
        code: 'invalid',
        reason: new RegExp(name),
      });
    }
  });
}

for (const mount of [false, true]) {
  describe(mount ? 'mounted' : 'listener', { concurrency: 4 }, () => {
    for (const era of ERAS)
      describe(`${era} client`, { concurrency: 2 }, () => clientTests(era, mount));
    describe('sessions', () => sessionTests(mount));
    describe('refusals', () => refusalTests(mount));
  });
}

describe('the listener’s connections', { concurrency: 4 }, () => {
  test('it serves only its path, on loopback', PROMPTLY, async (t) => {
    const { url, token } = await servedArena(t, { options: { path: '/agents' } });
    assert.match(url, /^http:\/\/127\.0\.0\.1:\d+\/agents$/);
    assert.equal((await raw(`${url}?query`, token, LIST)).status, 200);
    assert.equal((await raw(new URL('/mcp', url), token, LIST)).status, 404);
  });

  test(
    'one that shows no valid token in time is closed, however busy it looks',
    PROMPTLY,
    async (t) => {
      const { url } = await servedArena(t, { options: { requestSeconds: 0.3 } });
      const silent = await socketTo(t, url);
      const slow = await socketTo(t, url, 'POST /mcp HTTP/1.1\r\n');
      const refused = await socketTo(t, url);
      const drip = setInterval(() => {
        slow.socket.write('a');
        refused.socket.write('GET /mcp HTTP/1.1\r\nhost: localhost\r\n\r\n');
      }, 50);
      t.after(() => clearInterval(drip));
      await Promise.all([silent.closed, slow.closed, refused.closed]);
    },
  );

  test('a slow body gets 408', PROMPTLY, async (t) => {
    const { url, token } = await servedArena(t, { options: { requestSeconds: 0.5 } });
    const { socket, closed } = await socketTo(t, url);
    assert.equal(await statusOn(socket, onTheWire(token, LIST).slice(0, -1)), 408);
    await closed;
  });

  test('an idle one is closed, but not one with a call under way', PROMPTLY, async (t) => {
    const arena = await servedArena(t, { options: { idleSeconds: 0.3 } });
    const waiting = raw(arena.url, arena.token, callOf('game_wait', { seconds: 60 }));
    const { socket, closed } = await socketTo(t, arena.url);
    assert.equal(await statusOn(socket, onTheWire(arena.token, LIST)), 200);
    await closed;
    await sleep(300);
    await arena.match.revokeSeat('red', 'captain');
    assert.equal(errorOf((await waiting).json.result), 'bad_token');
  });

  test('one that asks without reading is closed', PROMPTLY, async (t) => {
    const { url, token } = await servedArena(t, { options: { idleSeconds: 0.3 } });
    const { socket, closed } = await socketTo(t, url);
    socket.pause();
    // Only a write finds out that the other end has gone.
    const asking = setInterval(() => socket.write(onTheWire(token, LIST).repeat(50)), 20);
    t.after(() => clearInterval(asking));
    await closed;
    assert.equal((await raw(url, token, LIST)).status, 200);
  });

  test('strangers make way for agents, and displace none', PROMPTLY, async (t) => {
    const { url, token } = await servedArena(t, {
      options: { maxConnections: 4, requestSeconds: 60 },
    });
    const { socket } = await socketTo(t, url);
    const discover = onTheWire(token, rpc('server/discover'));
    assert.equal(await statusOn(socket, discover), 200);
    const strangers = [];
    while (strangers.length < 20) strangers.push(await socketTo(t, url));
    await Promise.all(strangers.slice(0, -3).map(({ closed }) => closed));
    assert.equal((await raw(url, token, LIST)).status, 200);
    assert.equal(await statusOn(socket, discover), 200);
  });

  test(
    'agents share the places, and are told when to retry if all are busy',
    PROMPTLY,
    async (t) => {
      const { url, token } = await servedArena(t, { options: { maxConnections: 1 } });
      const discover = onTheWire(token, rpc('server/discover'));
      const sockets = [await socketTo(t, url), await socketTo(t, url)];
      for (const { socket } of [...sockets, ...sockets])
        assert.equal(await statusOn(socket, discover), 200);
      const waiting = await joined(t, '2026', { url, token });
      await openWait(waiting);
      const { status, headers } = await raw(url, token, LIST);
      assert.deepEqual([status, headers['retry-after']], [503, '1']);
      await waiting.close();
      await until(async () => (await raw(url, token, LIST)).status === 200);
    },
  );
});

test('a C game that never polls is warned once that an agent is waiting', async (context) => {
  const server = await serverInC(context).open();
  const [ada, url] = [await server.enlist('owner-Ann'), await server.listen()];
  const answers = Promise.all(
    [1, 2].map(() =>
      raw(url, ada.token, rpc('tools/call', { name: 'game_observe', arguments: {} })),
    ),
  );
  const warnings = () => server.heard.filter(({ trace }) => trace?.code === 'not_polled');
  await sleep(3400);
  await eventually(async () => (await server.poll(), warnings().length > 0), 2000);
  assert.deepEqual(
    [(await answers).map(({ status }) => status), warnings().length],
    [[200, 200], 1],
  );
});
