// A seat's controls: each is one call of the core's dispatcher.

import { Buffer } from 'node:buffer';
import type { PolicyArtifact, SeatControl } from './types.js';

/** An artifact as JSON can hold it. */
export function withTextCode(artifact: PolicyArtifact): PolicyArtifact {
  if (!(artifact?.code instanceof Uint8Array)) return artifact;
  const bytes = Buffer.from(artifact.code.buffer, artifact.code.byteOffset, artifact.code.length);
  return { ...artifact, code: bytes.toString(artifact.runtime === 'wasm' ? 'base64' : 'utf8') };
}

export function withTextArtifact<Request extends { artifact?: PolicyArtifact }>(request: Request): Request {
  return request?.artifact === undefined ? request : { ...request, artifact: withTextCode(request.artifact) };
}

/** `send` makes one call of the dispatcher. */
export function controlOver(send: (method: keyof SeatControl, args?: unknown) => Promise<unknown>): SeatControl {
  const ask = send as <T>(method: keyof SeatControl, args?: unknown) => Promise<T>;
  return {
    briefing: ((topic?: string, page?: number) => ask('briefing', { topic, page })) as SeatControl['briefing'],
    skill: (name, path, offset) => ask('skill', { name, path, offset }),
    observe: (since, detail) => ask('observe', { since, detail }),
    act: (intents) => ask('act', { intents }),
    sequence: (request) => ask('sequence', request),
    wait: (request) => ask('wait', request),
    ready: () => ask('ready'),
    policyDeploy: (artifact) => ask('policyDeploy', withTextCode(artifact)),
    policyStatus: () => ask('policyStatus'),
    policyRollback: (version) => ask('policyRollback', { version }),
    practice: (request) => ask('practice', withTextArtifact(request)),
    publish: () => ask('publish'),
    say: (text) => ask('say', { text }),
  };
}
