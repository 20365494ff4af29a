// A history of any length, as the first release would have left it: summaries and replays, with no index.

import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inRepo } from '../support/programs.mjs';

const SAMPLE = inRepo('tests/cases/stores/files-1/history/arena');
const [NAME] = readdirSync(join(SAMPLE, 'records'));

/** Oldest first. The first seats go to three owners in turn. */
export function* oldMatches(count) {
  const [summary, session] = [
    JSON.parse(readFileSync(join(SAMPLE, 'records', NAME), 'utf8')),
    readFileSync(join(SAMPLE, NAME), 'utf8'),
  ];
  for (let number = 0; number < count; number++) {
    summary.summary.seats[0].owner = `owner-${number % 3}`;
    const id = `m_${number.toString(16).padStart(16, '0')}`;
    yield {
      id,
      summary: JSON.stringify({
        ...summary,
        sequence: number + 1,
        disposedAt: summary.disposedAt + Math.floor(number / 5),
      }),
      session,
    };
  }
}

/** Gives the ids, oldest first. */
export function writeOldHistory(dataDir, count) {
  const [dir, ids] = [join(dataDir, 'history/arena'), []];
  mkdirSync(join(dir, 'records'), { recursive: true });
  for (const { id, summary, session } of oldMatches(count)) {
    writeFileSync(join(dir, 'records', `${id}.json`), summary);
    writeFileSync(join(dir, `${id}.json`), session);
    ids.push(id);
  }
  return ids;
}
