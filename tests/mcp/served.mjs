// The arena behind an MCP endpoint, on the real clock.

import { once } from 'node:events';
import { createServer } from 'node:http';
import { createPlayerThreeHost } from 'playerthree/host';
import { listenMcp, mountMcp } from 'playerthree/mcp';
import { arenaDefinition } from '../support/arena.mjs';

/** With `mount`, it is served through Node's own HTTP server. The match does not tick by itself. */
export async function servedArena(
  context,
  { mount = false, options = {}, definition = arenaDefinition() } = {},
) {
  const host = createPlayerThreeHost({ definition });
  context.after(() => host.dispose());
  const match = host.createMatch({
    seed: 7,
    realtime: false,
    controllers: { red: { captain: 'agent' } },
  });
  const served = { host, match, token: match.mintSeatToken('red', 'captain') };
  if (!mount) return { ...served, url: listenMcp(host, options).url };

  const server = createServer((_, response) => response.end('the game'));
  const mounted = mountMcp(server, host, options);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  context.after(() => server.close().closeAllConnections());
  return {
    ...served,
    mounted,
    url: `http://127.0.0.1:${server.address().port}${options.path ?? '/mcp'}`,
  };
}
