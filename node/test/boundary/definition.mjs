import { arenaDefinition } from '../../../tests/support/arena.mjs';

/** The arena, with a pool to publish to. */
export function definitionWithPool() {
  const definition = arenaDefinition();
  definition.manifest.control.pool = { maxPublishedPerPrincipal: 2 };
  return definition;
}
