// A declaration does not make its decoder require a member, and some arguments are typed by an
// encoder or in TypeScript. This compiles what each decoder really takes against the type.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createPlayerThreeHost } from 'playerthree/host';
import { createMcpRequestHandler } from 'playerthree/mcp';
import { configure } from 'playerthree/policy';
import { arenaDefinition, arenaHost } from '../../../tests/support/arena.mjs';
import { assertCompiles } from '../support/compile.mjs';
import { definitionWithPool } from './definition.mjs';

const HELPERS = [
  'type RequiredIn<T> = { [K in keyof T]-?: {} extends Pick<T, K> ? never : K }[keyof T];',
  'type Member<T, K extends keyof T> = NonNullable<T[K]>;',
];
const OWNER = 'owner-one';
const SEAT = { team: 'red', role: 'captain' };
const ARTIFACT = { runtime: 'js', code: 'const think = () => [];' };
const ASSIGNMENT = { ...SEAT, owner: OWNER, kind: 'policy' };
const OBSERVERS = { allowOmniscient: true, public: false, minDelayMs: 0 };
const IDENTITY = {
  name: 'Ada',
  kind: 'policy',
  roles: ['captain'],
  isolation: { independentSessions: true },
};

/** Each row is a type, a value with only the required members, and a call that decodes it. */
async function shapes(context) {
  const { host, create } = arenaHost(context, definitionWithPool());
  const { commanders } = host;
  await host.ready;
  await commanders.ensure(OWNER);
  const { id } = await commanders.create(OWNER, IDENTITY);
  await commanders.deploy(OWNER, id, 'captain', ARTIFACT);
  const { policyId } = await commanders.publish(OWNER, id, 'captain');
  const match = create({ controllers: { red: { captain: 'agent' } }, observerPolicy: OBSERVERS });
  const seat = match.seat('red', 'captain');
  await seat.policyDeploy(ARTIFACT);

  const play = (options) => create(options).dispose();
  const assign = (more) => play({ assignments: [{ ...ASSIGNMENT, ...more }] });
  const open = (options) =>
    createPlayerThreeHost({ definition: arenaDefinition(), ...options }).dispose();
  const rename = (more) => commanders.rename(OWNER, id, { ...IDENTITY, ...more });
  const reserve = (reservation) => commanders.reserve(OWNER, id, 'captain', reservation);
  const watch = (grant) => match.observerFrames(grant);
  return [
    ['p3.CreateMatchOptions', {}, play],
    ['p3.Assignment', ASSIGNMENT, (assignment) => play({ assignments: [assignment] })],
    ["Member<p3.Assignment, 'commander'>", { id }, (commander) => assign({ commander })],
    [
      "Extract<p3.Assignment['policy'], { version: number }>",
      { version: 1 },
      (policy) => assign({ commander: { id }, policy }),
    ],
    [
      "Extract<p3.Assignment['policy'], { policyId: string }>",
      { policyId },
      (policy) => assign({ policy }),
    ],
    [
      "Member<p3.CreateMatchOptions, 'botSeats'>[number]",
      { ...SEAT, level: 'easy' },
      (botSeat) => play({ botSeats: [botSeat] }),
    ],
    [
      "Member<p3.CreateMatchOptions, 'persistent'>",
      { checkpointTicks: 10, checkpoints: 2 },
      (persistent) => play({ persistent }),
    ],
    ['p3.ObserverPolicy', OBSERVERS, (observerPolicy) => play({ observerPolicy })],
    [
      "Extract<p3.ObserverGrant, { kind: 'team' }>",
      { kind: 'team', team: 'red', delayMs: 0 },
      watch,
    ],
    [
      "Extract<p3.ObserverGrant, { kind: 'omniscient' }>",
      { kind: 'omniscient', teams: match.teams, delayMs: 0 },
      watch,
    ],
    [
      'p3.Mandate',
      { autonomy: 'autonomous', directive: { stance: 'calm' }, whenAbsent: 'hold' },
      (mandate) => match.setMandate('red', 'captain', mandate),
    ],
    ["p3.PolicyArtifact & Omit<p3.PolicyModules, 'code'>", ARTIFACT, seat.policyDeploy],
    ['p3.PracticeRequest', { opponent: 'easy', ticks: 1 }, seat.practice],
    ['p3.SequenceRequest', { steps: [] }, seat.sequence],
    [
      "p3.SequenceRequest['steps'][number]",
      { in: 1, intents: [] },
      (step) => seat.sequence({ steps: [step] }),
    ],
    ["Parameters<p3.SeatControl['wait']>[0]", { seconds: 0 }, seat.wait],
    ['p3.CommanderIdentity', IDENTITY, (identity) => commanders.rename(OWNER, id, identity)],
    ["p3.CommanderIdentity['isolation']", IDENTITY.isolation, (isolation) => rename({ isolation })],
    ["Member<p3.CommanderIdentity, 'metadata'>", {}, (metadata) => rename({ metadata })],
    ["Parameters<p3.Commanders['update']>[2]", {}, (patch) => commanders.update(OWNER, id, patch)],
    ['p3.Reservation', { team: 'red', start: { kind: 'host' } }, reserve],
    ['p3.LobbyStart', { kind: 'host' }, (start) => reserve({ team: 'red', start })],
    ["NonNullable<Parameters<p3.History['page']>[0]>", {}, (query) => host.history.page(query)],
    // The members that are left out below never reach the Rust as JSON.
    ["Omit<p3.StorageOptions, 'store' | 'commanderStore' | 'poolStore'>", {}, open],
    [
      "Omit<Exclude<p3.StorageOptions['history'], false | undefined>, 'store'>",
      {},
      (history) => open({ history }),
    ],
    [
      "Omit<mcp.McpListenOptions, 'address' | 'port' | 'onConsent' | 'onError'>",
      {},
      (options) => createMcpRequestHandler(host, options).close(),
    ],
    ['policy.Settings', {}, configure],
  ];
}

/** Why the call refuses `value`, or `undefined` if it takes it. A sequence says so in its result. */
async function refusal(call, value) {
  try {
    return (await call(value))?.expected;
  } catch (error) {
    return error.reason ?? error.message;
  }
}

/** A refusal of a stray member lists the right ones, in the words of `Arg::closed` or of serde. */
function membersIn(text) {
  const list = /\{ (.*?) \}|expected one of (.*?`)(?:$| at )/.exec(text);
  assert.ok(list, text);
  return (list[1] ?? list[2]).match(/\w+/g);
}

const union = (names) => names.map((name) => `'${name}'`).join(' | ') || 'never';

test('each type of argument has the members that the Rust decodes', async (context) => {
  const lines = [...HELPERS];
  for (const [type, least, call] of await shapes(context)) {
    assert.equal(await refusal(call, least), undefined, type);
    const required = Object.keys(least);
    for (const member of required) {
      assert.ok(await refusal(call, { ...least, [member]: undefined }), `${type} needs ${member}`);
    }
    const members = membersIn(await refusal(call, { ...least, stray: 1 }));
    lines.push(
      `proves<Same<keyof (${type}), ${union(members)}>>();`,
      `proves<Same<RequiredIn<${type}>, ${union(required)}>>();`,
    );
  }
  assertCompiles(context, lines);
});

test('a seat has the methods that the Rust decodes', (context) => {
  assertCompiles(context, ['proves<Same<keyof p3.SeatControl, core.Method>>();']);
});
