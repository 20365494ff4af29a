// Turns a policy's files, a bundle or a stock wasm module into an artifact of the Policy ABI.

import { Buffer } from 'node:buffer';
import { encodeOwn } from '../addon/encode.js';
import { translated } from '../addon/errors.js';
import { native } from '../addon/native.js';
import type { BuiltArtifact, PolicyFailure } from '../generated/types.js';
import type { PolicyLimits, SkillDef } from '../manifest/types.js';
import { type PolicySource, withTextCode } from './artifact.js';

export interface BuildOptions {
  /** The manifest's skills, whose files JS may include or import. */
  skills?: readonly SkillDef[] | undefined;
}

export type BuildResult =
  | (Omit<BuiltArtifact, 'code'> & {
      /** A script, or a wasm module's bytes. */
      code: string | Uint8Array;
    })
  | PolicyFailure;

/**
 * Builds off the event loop, as a deploy does. A fault of the policy is a result; it rejects only
 * for an argument of the wrong type or range.
 */
export async function buildPolicy(
  artifact: PolicySource,
  limits: PolicyLimits,
  { skills = [] }: BuildOptions = {},
): Promise<BuildResult> {
  const json = await translated(() =>
    native.buildPolicy(encodeOwn(withTextCode(artifact)), encodeOwn(limits), encodeOwn(skills)),
  );
  const result = JSON.parse(json) as BuiltArtifact | PolicyFailure;
  return result.ok && result.runtime === 'wasm'
    ? { ...result, code: Buffer.from(result.code, 'base64') }
    : result;
}
