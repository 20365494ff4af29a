// What a manifest tells agents, without a host: for a game's own tests, documentation and
// transports.

import { encode } from '../addon/encode.js';
import { translated } from '../addon/errors.js';
import { native } from '../addon/native.js';
import type { ToolDefinition } from '../generated/types.js';
import { recompile } from '../manifest/compiled.js';
import type { AnyManifest, RoleOf, SkillDef } from '../manifest/types.js';
import type { Briefing, TopicPage } from '../seat/types.js';

export type { ToolDefinition } from '../generated/types.js';

const guideOf = (
  manifest: AnyManifest,
): { surfaceHash: string; tools: ToolDefinition[]; skills: SkillDef[] } =>
  JSON.parse(native.describeGuide(recompile(manifest)));

function preview<T>(manifest: AnyManifest, request: object): T {
  const checked = recompile(manifest);
  return JSON.parse(translated(() => native.previewBriefing(checked, encode(request)))) as T;
}

/** The hash that agents pin. It covers all that is served, prose included. */
export const surfaceHash = (manifest: AnyManifest): string => guideOf(manifest).surfaceHash;

/** The MCP tools that the game's modes offer. */
export const toolSurface = (manifest: AnyManifest): ToolDefinition[] => guideOf(manifest).tools;

/** The game's own skills, and then the generated ones. */
export const servedSkills = (manifest: AnyManifest): SkillDef[] => guideOf(manifest).skills;

/**
 * The briefing that a commander with the default settings gets in the lobby. `role` defaults to the
 * first.
 */
export function buildBriefing<M extends AnyManifest>(
  manifest: M,
  seat: { role?: RoleOf<M> } = {},
): Briefing<M> {
  return preview(manifest, seat);
}

/**
 * Throws `invalid` for an unknown topic or page. The topic `types` has TypeScript declarations for
 * policies.
 */
export function topicPage(manifest: AnyManifest, topic: string, page: number = 1): TopicPage {
  return preview(manifest, { topic, page });
}
