// What an author sends as a policy.

import { Buffer } from 'node:buffer';
import type * as core from '../generated/types.js';

/** A policy in one piece. */
export interface PolicyArtifact extends Pick<core.PolicyArtifact, 'runtime' | 'include'> {
  /** One JS or TypeScript file; or a wasm module, as bytes or in base64. */
  code: string | Uint8Array;
}

/** A JS policy in several files. It needs `modules` and `entry`, or else a `base`. */
export interface PolicyModules extends Omit<core.PolicyArtifact, 'runtime' | 'code'> {
  runtime: 'js';
  code?: undefined;
}

export type PolicySource = PolicyArtifact | PolicyModules;

/** Turns code that is given as bytes into text, so that JSON can hold it. Wasm becomes base64. */
export function withTextCode(artifact: PolicySource): PolicySource {
  if (artifact?.code === undefined || !(artifact.code instanceof Uint8Array)) return artifact;
  const bytes = Buffer.from(artifact.code.buffer, artifact.code.byteOffset, artifact.code.length);
  return { ...artifact, code: bytes.toString(artifact.runtime === 'wasm' ? 'base64' : 'utf8') };
}
