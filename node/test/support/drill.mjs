// The game that the host's tests play. `overrides` replaces members of its adapter.

import { readFileSync } from 'node:fs';
import { createPlayerThreeHost } from 'playerthree/host';

export const drillManifest = () =>
  JSON.parse(readFileSync(new URL('../../../tests/cases/manifest.json', import.meta.url), 'utf8'));

export function drill(context, overrides = {}, hostOptions = {}) {
  const manifest = drillManifest();
  const applied = [];
  const definition = {
    manifest,
    create: (setup) => ({
      manifest,
      setup,
      tick: 0,
      step() {
        this.tick++;
      },
      outcome(team) {
        return this.tick < 6 ? 'running' : team === 'red' ? 'win' : 'loss';
      },
      observe({ team }) {
        return this.view(team);
      },
      view(team) {
        return { tick: this.tick, team: manifest.teams.values.indexOf(team) };
      },
      apply(seat, intent, intentContext) {
        applied.push({ ...seat, ...intent, ...intentContext });
        return intent.x === 8 ? { ok: false, code: 'blocked' } : { ok: true };
      },
      matchData: ({ team }) => ({ map: team }),
      report: () => 2,
      events: () => [],
      setSeatInfo() {},
      ...overrides,
    }),
    createBot: () => ({ think: () => [] }),
  };
  const host = createPlayerThreeHost({ definition, teams: ['red', 'blue'], ...hostOptions });
  context.after(() => host.dispose());
  const traces = [];
  host.onTrace((trace) => traces.push(trace));
  const create = (options) =>
    host.createMatch({ realtime: false, controllers: { red: { captain: 'agent' } }, ...options });
  return { host, create, applied, traces };
}

export const js = (code) => ({ runtime: 'js', code });
