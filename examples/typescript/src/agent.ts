// Opens red's seat to an LLM agent over MCP, for one match after another.

import type { Assignment, PlayerThreeHost } from 'playerthree/host';
import { listenMcp, mountMcp } from 'playerthree/mcp';
import type { Manifest } from './manifest.js';
import type { Site } from './server.js';

const owner = 'local-player';

/** With a page, the endpoint shares its server. */
function openEndpoint(host: PlayerThreeHost<Manifest>, where: Site | number): string {
  if (typeof where === 'number') return listenMcp(host, { port: where }).url;
  mountMcp(where.server, host, { path: '/mcp' });
  return `${where.url}mcp`;
}

/**
 * Prints the line that attaches an MCP client. The function that it gives waits until the agent
 * says that it is ready, and gives its seat. The agent is a commander, which keeps its policies
 * between matches.
 */
export async function openToAgent(
  host: PlayerThreeHost<Manifest>,
  where: Site | number,
): Promise<() => Promise<Assignment<Manifest>>> {
  const { commanders } = host;
  await commanders.ensure(owner);
  const { id } = await commanders.create(owner, {
    name: 'Red',
    kind: 'agent',
    roles: ['captain'],
    isolation: { independentSessions: false },
  });
  const url = openEndpoint(host, where);
  console.log(
    `claude mcp add --transport http crystal-rush ${url} --header "Authorization: Bearer ${commanders.token(owner, id)}"`,
  );

  return async () => {
    commanders.reserve(owner, id, 'captain', { team: 'red', start: { kind: 'ready' } });
    await new Promise<void>((resolve) => {
      const stop = commanders.onStatus(() => {
        if (!commanders.roster(owner)[0].reservations[0].ready) return;
        stop();
        resolve();
      });
    });
    return { team: 'red', role: 'captain', owner, kind: 'agent', commander: { id } };
  };
}
