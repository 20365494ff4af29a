// Compiles what a played match really gives against the types. As literals, the values may have no
// member that their type lacks.

import { test } from 'node:test';
import { buildBriefing } from 'playerthree';
import { toolSurface } from 'playerthree/mcp';
import { loadPolicy } from 'playerthree/policy';
import { arenaHost, arenaManifest } from '../../../tests/support/arena.mjs';
import { assertCompiles } from '../support/compile.mjs';
import { definitionWithPool } from './definition.mjs';

const RED = ['red', 'captain'];
const OWNER = 'owner-one';
const js = (code) => ({ runtime: 'js', code });
/** It passes its probe, and later sends intents that are refused. */
const MOVER = js("const think = ({ tick }) => [{ kind: 'move', x: tick === 0 ? 7 : 99 }];");

/** `keep` takes a type and a value of it, or a promise of one, and gives the value. */
function samples() {
  const lines = [];
  const keep = async (type, promised) => {
    const value = await promised;
    lines.push(`const sample${lines.length}: ${type} = ${JSON.stringify(value)};`);
    return value;
  };
  return { lines, keep };
}

test("a match's results fit their types", async (context) => {
  const { lines, keep } = samples();
  const { host, create, traces, pass } = arenaHost(context, definitionWithPool());
  const match = create({
    assignments: [{ team: 'red', role: 'captain', owner: OWNER, kind: 'agent' }],
    alliances: { north: ['red'], south: ['blue', 'green'] },
    observerPolicy: { allowOmniscient: true, public: false, minDelayMs: 0 },
    readySeconds: 60,
  });
  const token = match.mintSeatToken(...RED);
  const agent = host.seatControl(token);
  match.onView('red', () => {});
  match.onSaid((_, said) => keep('p3.Said', said));
  await keep('p3.ReadyCheck | null', match.readyCheck());
  await keep('p3.LobbyState', agent.observe());
  match.skipReadyCheck();

  const { skills } = await keep('p3.Briefing', agent.briefing());
  await keep('p3.TopicPage', agent.briefing('types'));
  await keep('p3.SkillPage', agent.skill(skills[0].name, 'SKILL.md'));
  await keep('p3.DeployResult', agent.policyDeploy(js('(')));
  await keep('p3.PolicyStatus | null', agent.policyStatus());
  await keep('p3.DeployResult', agent.policyDeploy(MOVER));
  await keep('p3.PublishResult', agent.publish());
  await keep('p3.PracticeResult', agent.practice({ opponent: 'easy', ticks: 4 }));
  await keep(
    'p3.PracticeResult',
    agent.practice({ opponent: 'easy', ticks: 4, artifact: js('(') }),
  );
  const intents = [1, 8, 99].map((x) => ({ kind: 'move', x }));
  await keep('p3.Ack[]', agent.act(intents));
  for (const steps of [[], [{ in: 1, intents }], [{ in: 999, intents }]])
    await keep('p3.SequenceResult', agent.sequence({ steps }));
  await keep("Awaited<ReturnType<p3.SeatControl['say']>>", agent.say('Hello.'));
  await keep("Awaited<ReturnType<p3.SeatControl['ready']>>", agent.ready());
  await match.step(4);
  await keep('p3.ViewMessage[]', [...match.viewMessages('red'), ...match.viewMessages('red', 1)]);
  match.tell('red', 'all', 'Go.', { x: 1 });
  await keep('p3.WaitResult', agent.wait({ seconds: 0 }));
  await keep('p3.Observed', agent.observe());

  const { principal } = host.authenticate(token);
  await keep('p3.Principal', principal);
  for (const method of ['observe', 'fly']) {
    const message = { op: 'call', seq: 1, role: 'captain', method };
    await keep('p3.ResultMessage', match.handleMessage(principal, message));
  }
  const grant = { kind: 'omniscient', teams: match.teams, delayMs: 0 };
  const observer = match.mintObserverToken(grant, { owner: 'owner-two' });
  await keep('p3.Principal', host.authenticate(observer).principal);

  const mandate = { autonomy: 'supervised', directive: { stance: 'calm' }, whenAbsent: 'pause' };
  match.setMandate(...RED, mandate);
  await keep('p3.DeployResult', agent.policyDeploy(MOVER));
  pass(600_000);
  await match.step(1).catch(() => {});
  await keep('p3.Paused', match.paused());
  await keep('p3.SeatStatus', match.status(...RED));
  await keep('p3.SeatRow[]', match.seats());
  match.end('draw');
  await keep('p3.ObserverFrame[]', match.observerFrames(grant));
  await keep('p3.Replay', match.replay());
  await keep('p3.Trace[]', traces);
  match.dispose();
  await host.history.flush();
  await keep("Awaited<ReturnType<p3.History['page']>>", host.history.page());
  assertCompiles(context, lines);
});

test("a commander's results fit their types", async (context) => {
  const { lines, keep } = samples();
  const { host, create } = arenaHost(context, definitionWithPool());
  const { commanders } = host;
  await commanders.ensure(OWNER);
  const isolation = { independentSessions: true };
  const identity = { name: 'Ada', kind: 'agent', roles: ['captain'], isolation };
  const { id } = await keep('p3.CommanderStatus', commanders.create(OWNER, identity));
  const { control } = host.agentSession(commanders.token(OWNER, id));
  await control.policyDeploy(MOVER);
  await control.practice({ opponent: 'easy', ticks: 4 });
  await commanders.publish(OWNER, id, 'captain');
  await control.say('Hello.');
  commanders.tell(OWNER, 'all', 'Go.');
  const match = create({
    assignments: [{ team: 'red', role: 'captain', owner: OWNER, kind: 'agent', commander: { id } }],
  });
  await match.step(2);
  await keep('p3.CommanderStatus[]', commanders.roster(OWNER));
  match.end('draw');
  match.dispose();
  await commanders.flush();
  const { previousMatch } = await keep('p3.LobbyState', control.observe());
  await keep('p3.Receipt', previousMatch);
  await keep('p3.ChatEntry[]', commanders.chat(OWNER));
  await keep('p3.StoredSource', commanders.source(OWNER, id, 1));
  await keep("ReturnType<p3.Pool['entries']>", host.pool.entries());
  await keep('p3.PastMatch', host.history.find(match.id));
  assertCompiles(context, lines);
});

test('the results that need no host fit their types', async (context) => {
  const { lines, keep } = samples();
  const manifest = arenaManifest();
  await keep('p3.Briefing', buildBriefing(manifest));
  await keep('mcp.ToolDefinition[]', toolSurface(manifest));
  const code = 'const think = (observation) => [observation.x];';
  const { instance } = await loadPolicy('js', code, manifest.control.policy, { fuel: 1e7 });
  context.after(() => instance.dispose());
  for (const observation of [{ x: 1 }, null])
    await keep('policy.PolicyCallOutcome', instance.call(observation));
  assertCompiles(context, lines);
});
