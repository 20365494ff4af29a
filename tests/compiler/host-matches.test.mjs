// A bot that gets hot, in matches, practice and reviews.

import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { BINDINGS, mover, serverInNode, tempDir } from '../support/servers.mjs';
import { FUEL, watchForCode } from './hot-policies.mjs';

const SEARCH = `export function search(steps: number, unit: { x: number }) {
  let sum = 0;
  for (let i = 0; i < steps; i++) sum = (sum + i * unit.x) % 1009;
  return sum;
}`;
const LOST_AT = 180;
const TICKS = 200;
const mainOf = (steps) => `import { search } from './search';
export function think({ tick }: { tick: number }) {
  const sum = search(${steps}, tick === ${LOST_AT} ? null : { x: tick });
  log(sum);
  return [{ kind: 'move', x: sum % 7 }];
}`;
const botOf = (steps) => ({
  runtime: 'js',
  modules: { 'main.ts': mainOf(steps), 'search.ts': SEARCH },
  entry: 'main.ts',
});
const RUN = { opponent: 'easy', ticks: TICKS, seed: 5 };
const WINDOW = { from: LOST_AT - 4, to: LOST_AT + 4 };
const edit = ({ control }) => (control.policy.msPerCall = 1000);

function assertReview({ rows }, steps) {
  const sumAt = (tick) => (((steps * (steps - 1)) / 2) * tick) % 1009;
  assert.deepEqual(
    rows.map(({ tick, logs, errors }) => [tick, logs ?? errors[0].stack]),
    [-4, -2, 0, 2, 4].map((offset) => [
      LOST_AT + offset,
      offset === 0
        ? ['search (search.ts:3:57)', 'think (main.ts:3:15)']
        : [`${sumAt(LOST_AT + offset)}`],
    ]),
  );
}

async function playMatch(server, ada) {
  const bob = await server.enlist('owner-bob');
  await bob.agent('policyDeploy', mover(3));
  const match = await server.createMatch({ assignments: [ada.seat('red'), bob.seat('blue')] });
  await match.step(TICKS);
  await match.command('forfeit', { team: 'blue' });
  return ada.ask('review', { role: 'captain', request: { run: match.id, ...WINDOW } });
}

for (const [binding, start] of Object.entries(BINDINGS)) {
  describe(binding, () => {
    test("practice, its profile, a match and their reviews name the author's lines", async (context) => {
      const steps = 50_000;
      const server = await start(context).open({ edit, dataDir: tempDir() });
      const ada = await server.enlist('owner-ada');
      await ada.agent('policyDeploy', botOf(steps));
      const hasCode = watchForCode(server.process?.pid);
      for (let runs = 0; !hasCode(); runs++) {
        assert.ok(runs < 100, 'no code was compiled');
        await ada.agent('practice', RUN);
      }
      const { profile } = await ada.agent('practice', { ...RUN, ticks: 600, profile: true });
      const [worst] = profile.functions;
      assert.deepEqual([worst.name, worst.at], ['search', 'search.ts:1:8']);
      assert.ok(profile.functions.find(({ name }) => name === 'think').totalMs >= worst.selfMs);
      assertReview(await ada.agent('review', WINDOW), steps);
      assertReview(await playMatch(server, ada), steps);
    });
  });
}

test('with fuel, practice costs the same with a profile, and a match switches too', async (context) => {
  const steps = 20_000;
  const server = await serverInNode(context).open({ edit, fuel: FUEL, dataDir: tempDir() });
  const ada = await server.enlist('owner-ada');
  await ada.agent('policyDeploy', botOf(steps));
  const hasCode = watchForCode();
  assertReview(await playMatch(server, ada), steps);
  assert.ok(hasCode());
  const plain = await ada.agent('practice', RUN);
  const profiled = await ada.agent('practice', { ...RUN, profile: true });
  assert.ok(plain.policy.maxFuel > steps);
  assert.deepEqual(
    [profiled.policy.maxFuel, profiled.report],
    [plain.policy.maxFuel, plain.report],
  );
  assertReview(await ada.agent('review', WINDOW), steps);
});
