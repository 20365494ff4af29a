import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { test } from 'node:test';
import {
  createPlayerThreeHost,
  jsonCommanderStore,
  memoryCommanderStore,
  policyArtifactHash,
} from 'playerthree/host';
import { arenaDefinition } from '../../../tests/support/arena.mjs';
import { eventually, mapStore, mover, tempDir, withPool } from '../../../tests/support/servers.mjs';

const OWNER = 'owner-ann';
const ADA = {
  name: 'Ada',
  kind: 'agent',
  roles: ['captain'],
  isolation: { independentSessions: false },
};

function open(context, options) {
  const host = createPlayerThreeHost({ definition: arenaDefinition(), ...options });
  context.after(() => host.dispose());
  host.onTrace(() => {});
  return host;
}

async function enlist({ commanders }) {
  await commanders.ensure(OWNER);
  return (await commanders.create(OWNER, ADA)).id;
}

test('reads are busy until the store is loaded, and writes wait for it', async (context) => {
  assert.deepEqual(open(context, {}).commanders.owners(), []);
  const host = open(context, { store: mapStore() });
  assert.throws(() => host.commanders.owners(), { code: 'busy' });
  await enlist(host);
  assert.deepEqual(host.commanders.owners(), [OWNER]);
});

test('a memory store serves one host after another', async (context) => {
  const commanderStore = memoryCommanderStore();
  const first = open(context, { commanderStore });
  const id = await enlist(first);
  const token = first.commanders.token(OWNER, id);
  await assert.rejects(open(context, { commanderStore }).ready, { code: 'store_failed' });
  void first.dispose();
  const second = open(context, { commanderStore });
  await second.ready;
  assert.equal(second.agentSession(token).id, id);
  await assert.rejects(first.commanders.ensure(OWNER), { code: 'forbidden' });
});

test('a store for one part holds only that', async (context) => {
  const dir = tempDir();
  const host = open(context, { commanderStore: jsonCommanderStore(dir) });
  const id = await enlist(host);
  await host.commanders.deploy(OWNER, id, 'captain', mover(1));
  assert.deepEqual(readdirSync(dir).toSorted(), ['artifacts', 'commanders.json', 'lock', 'owners']);
  assert.equal(
    host.commanders.roster(OWNER)[0].policy.versions[0].artifactHash,
    policyArtifactHash(mover(1)),
  );
});

test('a deploy is acknowledged only after its commit, and the match goes on meanwhile', async (context) => {
  const store = mapStore();
  const host = open(context, { store });
  const id = await enlist(host);
  const match = host.createMatch({
    realtime: false,
    assignments: [{ team: 'red', role: 'captain', owner: OWNER, kind: 'agent', commander: { id } }],
  });
  await host.commanders.deploy(OWNER, id, 'captain', mover(5));
  const { commit } = store;
  let [release, result] = [undefined, undefined];
  store.commit = (writes) => new Promise((resolve) => (release = () => resolve(commit(writes))));
  const deployed = host.commanders
    .deploy(OWNER, id, 'captain', mover(6))
    .then((answer) => (result = answer));
  await eventually(() => release);
  await match.step(10);
  assert.deepEqual([result, match.report('red')], [undefined, 5]);
  store.commit = commit;
  release();
  await deployed;
  await match.step(2);
  assert.deepEqual([result.version, match.report('red')], [2, 6]);
});

test('a store that throws or answers wrongly fails the call, and is named', async (context) => {
  assert.throws(() => open(context, { store: { get() {} } }), {
    code: 'invalid',
    reason: 'a store needs the method list',
  });
  const store = mapStore();
  const host = open(context, { store });
  await host.ready;
  const faults = [
    [() => Promise.reject(new Error('out of paper')), /commit failed: .*out of paper/],
    [() => 'yes', /commit gave an answer that does not have the documented form/],
    [() => false, /changed before each of many attempts/],
  ];
  for (const [commit, reason] of faults) {
    store.commit = commit;
    await assert.rejects(host.commanders.ensure(OWNER), { code: 'store_failed', reason });
  }
  assert.equal(host.commanders.has(OWNER), false);
});

test('hosts share a store that reports its changes', async (context) => {
  const [inner, log] = [mapStore(), []];
  const store = {
    ...inner,
    commit: (writes) => inner.commit(writes) && log.push(...writes) > 0,
    changes: (cursor) => ({
      cursor: String(log.length),
      records:
        cursor &&
        log.slice(Number(cursor)).map(({ kind, key }) => inner.records.get(`${kind} ${key}`)),
    }),
  };
  const [one, two] = [open(context, { store }), open(context, { store })];
  const id = await enlist(one);
  const token = one.commanders.token(OWNER, id);
  await eventually(() => two.agentSession(token));
  await two.commanders.rotate(OWNER, id);
  await eventually(() => one.agentSession(token) === undefined);
});

test('disposing the host ends the calls in its lobby', async (context) => {
  const host = open(context, {});
  const { control } = host.agentSession(host.commanders.token(OWNER, await enlist(host)));
  const calls = Promise.allSettled([
    control.wait({ seconds: 60 }),
    control.practice({ opponent: 'easy', ticks: 100_000, artifact: mover(1) }),
  ]);
  await control.observe();
  await host.dispose();
  assert.deepEqual(
    (await calls).map(({ reason }) => reason.code),
    ['forbidden', 'forbidden'],
  );
});

const seatOf = (id) => ({
  team: 'red',
  role: 'captain',
  owner: OWNER,
  kind: 'agent',
  commander: { id },
});

/** Holds the store's next commit until the function that this gives is called. */
async function holdCommit(store, start) {
  const { commit } = store;
  let release;
  store.commit = (writes) => (
    (store.commit = commit),
    new Promise((resolve) => (release = () => resolve(commit(writes))))
  );
  const started = start();
  await eventually(() => release);
  return () => (release(), started);
}

test('a deploy that is being saved gets its real result, whatever becomes of its seat', async (context) => {
  const store = mapStore();
  const host = open(context, { store });
  const id = await enlist(host);
  const first = host.createMatch({ realtime: false, assignments: [seatOf(id)] });
  await host.commanders.flush();
  const finish = await holdCommit(store, () =>
    host.commanders.deploy(OWNER, id, 'captain', mover(5)),
  );
  first.dispose();
  const second = host.createMatch({ realtime: false, assignments: [seatOf(id)] });
  assert.equal((await finish()).version, 1);
  await eventually(() => second.status('red', 'captain').policyVersion === 1);
});

test('a policy drafted while the seat saves its own still gives way afterwards', async (context) => {
  const [store, definition] = [mapStore(), arenaDefinition()];
  withPool(definition.manifest);
  const host = open(context, { store, definition });
  const id = await enlist(host);
  await host.commanders.deploy(OWNER, id, 'captain', mover(1));
  const { policyId } = await host.commanders.publish(OWNER, id, 'captain');
  const match = host.createMatch({ realtime: false, assignments: [seatOf(id)] });
  await host.commanders.flush();
  const finish = await holdCommit(store, () =>
    host.commanders.deploy(OWNER, id, 'captain', mover(2)),
  );
  match.setController('red', 'captain', 'policy', { poolPolicy: policyId });
  await finish();
  const version = async () => (await match.seat('red', 'captain').policyStatus()).version;
  assert.deepEqual([await version(), match.status('red', 'captain').poolPolicy], [0, policyId]);
  match.setController('red', 'captain', 'agent');
  assert.equal(await version(), 2);
});

test('settings that change while the game is being created reach the seat', async (context) => {
  const definition = arenaDefinition();
  const { create } = definition;
  const host = open(context, { definition });
  const id = await enlist(host);
  definition.create = (setup) => {
    void host.commanders.update(OWNER, id, { scopes: [] });
    while (host.commanders.roster(OWNER)[0].scopes.length > 0);
    return create(setup);
  };
  assert.deepEqual(
    host.createMatch({ realtime: false, assignments: [seatOf(id)] }).status('red', 'captain')
      .scopes,
    [],
  );
});

test('after an outage, a seat gets its policy and the cache a write whose answer was lost', async (context) => {
  const store = mapStore();
  const host = open(context, { store });
  const id = await enlist(host);
  await host.commanders.deploy(OWNER, id, 'captain', mover(5));
  const [{ get, commit }, token] = [store, host.commanders.token(OWNER, id)];
  store.get = () => Promise.reject(new Error('down'));
  const match = host.createMatch({ realtime: false, assignments: [seatOf(id)] });
  await match.step();
  assert.equal(match.status('red', 'captain').policy.activationError, 'policy_failed');
  store.get = get;
  await eventually(() => match.status('red', 'captain').policyVersion === 1);
  await host.commanders.flush();

  store.commit = (writes) => (commit(writes), Promise.reject(new Error('cut off')));
  await assert.rejects(host.commanders.rotate(OWNER, id), { code: 'store_failed' });
  store.commit = commit;
  await eventually(() => host.agentSession(token) === undefined);
});

test('dispose says when the last writes are lost', async () => {
  const store = mapStore();
  const host = open({ after() {} }, { store });
  await host.ready;
  host.createMatch({ realtime: false });
  store.commit = () => Promise.reject(new Error('down'));
  await assert.rejects(host.dispose(), {
    code: 'store_failed',
    reason: /^1 writes are lost: .*down/,
  });
});
