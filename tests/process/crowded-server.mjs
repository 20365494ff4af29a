// A game server for tests/process/capacity.test.mjs, through the binding that its argument names. It answers each
// line of JSON, whose `action` is one of those below.

import { createInterface } from 'node:readline';
import { BINDINGS, eventually } from '../support/servers.mjs';

const RED = { team: 'red', role: 'captain' };
const edit = (manifest) =>
  Object.assign(manifest.control.policy, {
    memoryBytes: 1 << 30,
    msPerCall: 1000,
    hz: manifest.tickRate,
  });
let close;
const server = await BINDINGS[process.argv[2]]({ after: (callback) => (close = callback) }).open({
  edit,
});
const [matches, commanders] = [[], []];

const actions = {
  /** Starts a match in which the owner's policy is loaded for red. */
  async start({ owner, code }) {
    const commander = await server.enlist(owner, { kind: 'policy' });
    await commander.ask('deploy', { role: 'captain', artifact: { runtime: 'js', code } });
    const match = await server.createMatch({
      realtime: false,
      assignments: [commander.seat('red')],
    });
    await eventually(async () => {
      await server.poll();
      return (await match.command('status', RED)).policy?.calls === 0;
    });
    commanders.push(commander);
    return matches.push(match) - 1;
  },
  deploy: ({ match, code }) =>
    commanders[match].ask('deploy', { role: 'captain', artifact: { runtime: 'js', code } }),
  /** Gives the policy's stats. */
  async step({ match, ticks }) {
    await matches[match].step(ticks);
    return (await matches[match].command('status', RED)).policy;
  },
  /** Gives the reasons for which the loss does not count. */
  async lose({ match }) {
    await matches[match].command('forfeit', { team: 'red' });
    const { uncounted = [] } = await matches[match].command('info');
    return uncounted.map(({ reason }) => reason);
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  process.stdout.write(`${JSON.stringify(await actions[request.action](request))}\n`);
}
await close();
