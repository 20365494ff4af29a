// `playerthree/postgres`: the store that many hosts share.

import { rethrow } from './errors.js';
import { native } from './native.js';

export { postgresStore } from './stores.js';

/** Drops everything that any game has stored in the database at `url`, and creates the schema anew. */
export async function resetPostgres(url: string): Promise<void> {
  await native.resetPostgres(url).catch(rethrow);
}
