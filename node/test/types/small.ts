// Compiled, never run: the members that a manifest leaves out have the types of their defaults.

import { createPlayerThreeHost } from 'playerthree/host';
import { defineManifest } from 'playerthree/manifest';
import type * as p3 from 'playerthree/manifest';
import { loadPolicy } from 'playerthree/policy';
import { t } from 'playerthree/schema';
import { proves, type Same } from './same.js';

const written = {
  id: 'cards',
  teams: t.enum(['north', 'south']),
  intents: { play: { params: { card: t.int(1, 13) } }, pass: {} },
  observation: t.obj({ hand: t.ints(13, 1, 13) }),
};
const manifest = defineManifest({
  ...written,
  control: { turns: { secondsPerMove: 60 }, policy: { runtimes: ['js'] }, practice: {} },
});
type Cards = typeof manifest;

proves<Same<p3.RoleOf<Cards>, 'player'>>();
proves<Same<p3.OpponentOf<Cards>, 'default'>>();
proves<Same<p3.GameErrorOf<Cards>, 'illegal'>>();
proves<Same<p3.ViewOf<Cards>, {}>>();
proves<Same<p3.ReportOf<Cards>, {}>>();
proves<Same<p3.EventOf<Cards>, never>>();
proves<Same<p3.MandateOf<Cards>['directive'], {}>>();
proves<Same<p3.WhenAbsentOf<Cards>, 'policy' | 'bot' | 'hold'>>();
proves<Same<p3.IntentOf<Cards>, { kind: 'play'; card: number } | { kind: 'pass' }>>();
proves<Same<Cards['tickRate'], number>>();

export const loaded = loadPolicy('js', '', manifest.control.policy);
declare const definition: p3.GameDefinition<Cards>;
export const host = createPlayerThreeHost({ definition });
export const anyDefinition: p3.GameDefinition = definition;

const bare = defineManifest({ ...written, tickRate: 10 });
proves<Same<typeof bare.control.intents.burst, number>>();
// @ts-expect-error: the game offers no policies
export const absent = bare.control.policy;

const empty = defineManifest({ ...written, errors: t.enum([]), opponents: t.enum([]) });
proves<Same<p3.GameErrorOf<typeof empty>, never>>();
proves<Same<p3.OpponentOf<typeof empty>, 'default'>>();

const extended = defineManifest({ ...manifest, roles: t.enum(['dealer']), view: t.bool() });
proves<Same<p3.RoleOf<typeof extended>, 'dealer'>>();
proves<Same<p3.ViewOf<typeof extended>, boolean>>();

// Code that serves every game keeps its manifest's type.
export const checked = <M extends p3.AnyManifest>(given: M): M => defineManifest(given);
declare const unchecked: p3.WrittenManifest;
export const completed: p3.AnyManifest = defineManifest(unchecked);

// A manifest read from JSON stays untyped.
const parsed = defineManifest(JSON.parse('{}'));
proves<Same<typeof parsed, any>>();

// @ts-expect-error: a limit has the wrong type
defineManifest({ ...written, control: { turns: { secondsPerMove: '60' } } });
// @ts-expect-error: the observation is required
defineManifest({ id: 'cards', teams: written.teams, intents: written.intents });
