// As `tests/c/bench/bench_mcp.c`, in Node.

import { createInterface } from 'node:readline';
import { setTimeout } from 'node:timers/promises';
import { createPlayerThreeHost } from 'playerthree/host';
import { listenMcp } from 'playerthree/mcp';
import { arenaDefinition } from '../../support/arena.mjs';

let [host, clockMs] = [undefined, 0];

function open({ manifest, settings, matches, seats }) {
  host = createPlayerThreeHost({
    definition: { ...arenaDefinition(), manifest: JSON.parse(manifest) },
  });
  host.setTime(clockMs);
  const created = Array.from({ length: matches }, () =>
    host.createMatch({ ...settings, realtime: false }),
  );
  return {
    url: listenMcp(host).url,
    tokens: created.flatMap((match) =>
      seats.map(({ team, role }) => match.mintSeatToken(team, role)),
    ),
  };
}

async function play({ frames, frameMs, clockSpeed }) {
  const times = [];
  while (times.length < frames) {
    const began = performance.now();
    await Promise.all(host.matches().map((match) => match.step()));
    times.push(1000 * (performance.now() - began));
    // The allowance of 20 calls must be refilled more often than a frame.
    for (let slices = clockSpeed > 1 ? 10 : 1, slice = 1; slice <= slices; slice++) {
      const sliceBegan = slice === 1 ? began : performance.now();
      await setTimeout(began + (slice * frameMs) / slices - performance.now());
      host.setTime((clockMs += clockSpeed * (performance.now() - sliceBegan)));
    }
  }
  return { frames: times };
}

for await (const line of createInterface({ input: process.stdin }))
  console.log(JSON.stringify(await (host ? play : open)(JSON.parse(line))));
await host.dispose();
