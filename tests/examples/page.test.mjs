// The TypeScript example's `--serve`. The page's script runs against a stand-in for the browser.

import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdtempSync, rmSync } from 'node:fs';
import { get } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { test } from 'node:test';
import { runInNewContext } from 'node:vm';
import { patch } from 'playerthree/delta';
import { createPlayerThreeHost } from 'playerthree/host';
import { definition } from '../../examples/typescript/dist/game.js';
import { connect } from '../support/mcp.mjs';
import { inRepo } from '../support/programs.mjs';

const EXAMPLE = inRepo('examples/typescript/dist/main.js');
const TIMEOUT = { timeout: 120_000 };

/** Gives the page's URL, and the lines printed before it. */
async function serve(context, ...args) {
  const game = spawn(process.execPath, [EXAMPLE, '--serve', ...args], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  context.after(() => game.kill());
  const printed = [];
  for await (const line of createInterface({ input: game.stdout })) {
    const url = line.match(/^watch at (http:\/\/127\.0\.0\.1:\d+\/)$/)?.[1];
    if (url) return { url, printed };
    printed.push(line);
  }
  assert.fail(`the example ended after printing: ${printed}`);
}

async function* messagesFrom(url) {
  const [response] = await once(get(`${url}events`), 'response');
  try {
    for await (const line of createInterface({ input: response }))
      if (line) yield JSON.parse(line.slice('data: '.length));
  } finally {
    response.destroy();
  }
}

/** Runs the served script where there is no `require`, `process` or addon. Its elements take text and nothing else. */
async function openPage(url) {
  const [html, script] = await Promise.all(
    [url, `${url}main.js`].map(async (file) => (await fetch(file)).text()),
  );
  const pen = new Proxy({}, { get: () => () => {} });
  const elements = Object.fromEntries(
    [...html.matchAll(/ id="(.+?)"/g)].map(([, id]) => [id, Object.seal({ textContent: '' })]),
  );
  Object.assign(elements, { board: { getContext: () => pen }, eyes: { value: 'both' } });
  const stream = {};
  runInNewContext(script, {
    document: { getElementById: (id) => elements[id] },
    EventSource: function () {
      return stream;
    },
    requestAnimationFrame: (draw) => draw(),
    cancelAnimationFrame() {},
  });
  return {
    receive: (message) => stream.onmessage({ data: JSON.stringify(message) }),
    text: (id) => elements[id].textContent,
  };
}

/** Both teams' views at each tick of a match between veterans. */
async function playHere(seed) {
  const host = createPlayerThreeHost({ definition });
  const match = host.createMatch({
    seed,
    realtime: false,
    botLevel: { red: 'veteran', blue: 'veteran' },
  });
  const views = [];
  for (; ; await match.step()) {
    views.push({ red: match.view('red'), blue: match.view('blue') });
    if (match.over) break;
  }
  const winner = match.teams.find((team) => match.outcome(team) === 'win');
  await host.dispose();
  return { views, winner };
}

test("the stream rebuilds the match's views, whenever a page opens", TIMEOUT, async (context) => {
  const { views, winner } = await playHere(3);
  const { url } = await serve(context, '--seed', '3', 'bot', 'bot');

  async function watch(onTick = () => {}) {
    const [page, rebuilt] = [await openPage(url), {}];
    let deltas = 0;
    for await (const message of messagesFrom(url)) {
      page.receive(message);
      if (message.op === 'end') break;
      if (message.op !== 'view') continue;
      const view = (rebuilt[message.team] =
        message.view ?? patch(rebuilt[message.team], message.delta));
      assert.deepEqual(view, views[view.tick][message.team]);
      if (message.delta) deltas++;
      onTick(view.tick);
    }
    const last = views.at(-1);
    assert.deepEqual(rebuilt, last);
    assert.deepEqual(['red-score', 'blue-score', 'status'].map(page.text), [
      `${last.red.score}`,
      `${last.blue.score}`,
      `Seed 3 · ${winner} wins`,
    ]);
    return deltas;
  }

  let late;
  assert.ok((await watch((tick) => tick >= 40 && (late ??= watch()))) > 0);
  assert.ok((await late) > 0);
  assert.equal(await watch(), 0, 'a page opened between matches gets the last state whole');
});

test(
  "an agent plays through the page's port, and a player's name stays text",
  TIMEOUT,
  async (context) => {
    const scratch = mkdtempSync(join(tmpdir(), 'playerthree-'));
    context.after(() => rmSync(scratch, { recursive: true }));
    const name = '<b>bold &amp; brave.js';
    copyFileSync(inRepo('examples/policies/gatherer.js'), join(scratch, name));
    const { url, printed } = await serve(context, '--agent', join(scratch, name));
    const [, endpoint, token] = printed[0].match(
      / (http:\S+) --header "Authorization: Bearer (\S+)"$/,
    );
    assert.equal(endpoint, `${url}mcp`);
    const [page, agent] = [await openPage(url), await connect('2026', endpoint, token)];
    context.after(agent.close);

    await agent.call('game_ready');
    for await (const message of messagesFrom(url)) {
      page.receive(message);
      if (message.delta) break;
    }
    assert.deepEqual(['red-player', 'blue-player'].map(page.text), ['agent', name]);
  },
);

test('the server has only its own files, under its own name', TIMEOUT, async (context) => {
  const { url } = await serve(context, 'bot', 'bot');
  const statusOf = async (path, headers) =>
    (await once(get(url + path, { headers, agent: false }), 'response'))[0].resume().statusCode;
  assert.deepEqual(
    [
      await statusOf('style.css'),
      await statusOf('server.js'),
      await statusOf('events', { host: 'other.example' }),
    ],
    [200, 404, 403],
  );
});

test('a faulty player ends the program, although it was serving', () => {
  const { status, stderr } = spawnSync(process.execPath, [EXAMPLE, '--serve', 'absent.js'], {
    encoding: 'utf8',
    ...TIMEOUT,
  });
  assert.equal(status, 1);
  assert.match(stderr, /absent\.js/);
});
