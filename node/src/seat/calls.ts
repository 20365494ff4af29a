// Builds a `SeatControl`, each of whose methods is one seat call of the core.

import { withTextCode } from '../sandbox/artifact.js';
import type { PolicySource, SampleOption, SeatControl } from './types.js';

/** Applies `withTextCode` to a request's artifact, if it has one. */
export function withTextArtifact<Request extends { artifact?: PolicySource }>(
  request: Request,
): Request {
  return request?.artifact === undefined
    ? request
    : { ...request, artifact: withTextCode(request.artifact) };
}

/** `send` makes one seat call, by its name. */
export function createSeatControl(
  send: (method: keyof SeatControl, args?: unknown) => Promise<unknown>,
): SeatControl {
  const ask = send as <T>(method: keyof SeatControl, args?: unknown) => Promise<T>;
  return {
    briefing: ((topic?: string, page?: number, options?: SampleOption) =>
      ask('briefing', { topic, page, sample: options?.sample })) as SeatControl['briefing'],
    skill: (name, path, offset) => ask('skill', { name, path, offset }),
    observe: (since, detail, options) => ask('observe', { since, detail, sample: options?.sample }),
    act: (intents) => ask('act', { intents }),
    sequence: (request) => ask('sequence', request),
    wait: (request) => ask('wait', request),
    ready: () => ask('ready'),
    policyDeploy: (artifact) => ask('policyDeploy', withTextCode(artifact)),
    policyStatus: () => ask('policyStatus'),
    policyRollback: (version) => ask('policyRollback', { version }),
    practice: (request: { artifact?: PolicySource }) =>
      ask<never>('practice', withTextArtifact(request)),
    review: (request) => ask('review', request),
    publish: () => ask('publish'),
    ladder: (request) => ask('ladder', request),
    withdraw: (policyId) => ask('withdraw', { policyId }),
    say: (text) => ask('say', { text }),
  };
}
