// A seeded mix of agent calls, seat changes and ticks. All that a team makes carries its mark: its name
// in chat and logs, and its position as the x of a signal.

import { ROLES, TEAMS } from '../support/arena.mjs';
import { random } from '../support/random.mjs';

export const POLICY = {
  runtime: 'js',
  code: `let home;
    function init({ team }) { home = team; }
    function think({ tick, team, signals }) {
      log(home, team, tick);
      if (tick % 14 === 12) throw new Error(team);
      const [asked] = signals.inbox;
      return [asked ? { kind: 'signal_update', id: asked.id, update: 'done' } : { kind: 'hold' }].slice(Math.random() < 0.3);
    }`,
};

/** Plays `count` actions. Gives each with its answer and `reader`, the team that gets that answer. */
export async function interleave(player, seed, count) {
  const { below, pick, several } = random(seed);
  const [principals, transcript] = [new Map(), []];

  for (let index = 0; index < count; index++) {
    const seat = { team: pick(TEAMS), role: pick(['captain', ...ROLES]) };
    const { team, role } = seat;
    const key = `${team} ${role}`;
    const intent = () =>
      pick([
        { kind: 'hold' },
        { kind: 'move', x: below(9) },
        { kind: 'move', x: 7 },
        { kind: 'move', x: 'far' },
        {
          kind: 'signal',
          signal: { kind: 'scan', x: TEAMS.indexOf(team), to: pick([...ROLES, 'team']) },
        },
        { kind: 'signal', signal: { kind: 'scan', x: TEAMS.indexOf(team), to: 'team' } },
        {
          kind: 'signal_update',
          id: `sg_${1 + below(3)}`,
          update: pick(['ack', 'decline', 'done', 'fail', 'cancel']),
        },
      ]);
    const [method, args] = pick([
      ['observe', { since: below(3) }],
      ['observe', {}],
      ['act', { intents: several(3, intent) }],
      ['act', { intents: several(3, intent) }],
      [
        'sequence',
        {
          steps: several(2, (_, step) => ({ in: 1 + 3 * step, intents: [intent()] })),
          cancelOn: ['hit'],
        },
      ],
      ['wait', { seconds: 1 }],
      ['policyDeploy', POLICY],
      ['policyStatus', {}],
      ['policyRollback', { version: 1 }],
      ['say', { text: `${team} says` }],
    ]);
    const mandate = {
      autonomy: pick(['autonomous', 'autonomous', 'supervised']),
      directive: { stance: 'bold' },
      whenAbsent: pick(['policy', 'bot', 'hold']),
    };
    const controller = pick(['agent', 'agent', 'agent', 'policy', 'human', 'bot', 'none']);

    async function connect() {
      const minted = await player.command('mintSeatToken', seat);
      if (minted.error) return minted;
      principals.set(key, (await player.authenticate(minted.result)).result);
      return { result: null };
    }
    async function asAgent() {
      if (!principals.has(key)) await connect();
      const answer = await player.call(principals.get(key), team, role, method, args);
      if (answer.error === 'bad_token') principals.delete(key);
      return answer;
    }
    async function approve() {
      const { result } = await player.command('status', seat);
      return player.command('resolveApproval', {
        ...seat,
        id: result.policy?.approval?.id ?? 'ap_0',
        approve: below(3) > 0,
      });
    }
    const trespass = () =>
      player.call(principals.get(key), TEAMS[(TEAMS.indexOf(team) + 1) % 3], role, 'observe', {});

    const actions = [
      [24, 'step', () => player.step()],
      [3, 'pass', () => player.pass(pick([300, 2000, 31_000]))],
      [36, method, asAgent, team],
      [8, method, () => player.call(undefined, team, role, method, args), team],
      [2, 'trespass', principals.has(key) ? trespass : connect, team],
      [
        3,
        'message',
        () =>
          player.message(
            { kind: 'team', team },
            { op: 'call', seq: index, role, method: 'observe' },
          ),
        team,
      ],
      [6, 'setController', () => player.command('setController', { ...seat, controller })],
      [
        2,
        'assign',
        () => player.command('assign', { ...seat, owner: `${team}'s owner`, kind: controller }),
      ],
      [3, 'setMandate', () => player.command('setMandate', { ...seat, mandate })],
      [
        1,
        'setScopes',
        () =>
          player.command('setScopes', {
            ...seat,
            scopes: pick([['act'], ['act', 'policy', 'say']]),
          }),
      ],
      [1, 'revokeSeat', () => player.command('revokeSeat', seat)],
      [2, 'resolveApproval', approve, team],
      [
        4,
        'tell',
        () => player.command('tell', { team, roles: pick(['all', [role]]), text: `to ${team}` }),
      ],
      [1, 'subscribeView', () => player.command('subscribeView', { team })],
      [3, 'viewMessages', () => player.command('viewMessages', { team, after: below(3) }), team],
      [Number(index > 0.8 * count), 'forfeit', () => player.command('forfeit', { team })],
    ];
    const [, name, act, reader] = pick(actions.flatMap((action) => Array(action[0]).fill(action)));
    transcript.push({ index, name, seat, reader, ...(await act()) });
  }
  return transcript;
}
