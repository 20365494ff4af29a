// Options for a host's storage. Each call makes a store of its own.

import { cpSync, readFileSync } from 'node:fs';
import { inRepo } from '../support/programs.mjs';
import { tempDir } from '../support/servers.mjs';

/** Makers of empty stores, of each kind that outlives its host. */
export const durableStores = (postgres) => ({
  files: () => ({ dataDir: tempDir() }),
  postgres: () => ({ databaseUrl: postgres.createDatabase().url }),
  callbacks: () => ({ ownStore: true }),
});

export const allStores = (postgres) => ({ memory: () => ({}), ...durableStores(postgres) });

/** Makers of copies of what the first release wrote. */
export const releasedStores = (postgres) => ({
  'JSON files'() {
    const dataDir = tempDir();
    cpSync(inRepo('tests/cases/stores/files-1'), dataDir, { recursive: true });
    return { dataDir };
  },
  PostgreSQL() {
    const { url, sql } = postgres.createDatabase();
    sql(readFileSync(inRepo('tests/cases/stores/postgres-1.sql'), 'utf8'));
    return { databaseUrl: url };
  },
});
