-- A dump of schema version 1, with the records of files-1.
CREATE FUNCTION public.playerthree_commit(schema_version integer, game_id text, kinds text[], keys text[], new_values text[], is_listed boolean[], is_checked boolean[], expected text[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF (SELECT version FROM playerthree_schema) <> schema_version THEN
    RAISE 'the schema was migrated while this host was running; upgrade the host';
  END IF;
  IF current_setting('synchronous_commit') = 'off' THEN
    PERFORM set_config('synchronous_commit', 'on', true);
  END IF;
  FOR i IN 1 .. cardinality(kinds) LOOP
    IF is_checked[i] AND expected[i] IS NOT NULL THEN
      UPDATE playerthree_records
      SET value = new_values[i], changed_by = CASE WHEN is_listed[i] THEN pg_current_xact_id() END, changed_at = now()
      WHERE game = game_id AND kind = kinds[i] AND key = keys[i] AND value = expected[i];
    ELSE
      INSERT INTO playerthree_records AS held (game, kind, key, value, changed_by)
      VALUES (game_id, kinds[i], keys[i], new_values[i], CASE WHEN is_listed[i] THEN pg_current_xact_id() END)
      ON CONFLICT (game, kind, key) DO UPDATE
      SET value = excluded.value, changed_by = excluded.changed_by, changed_at = now()
      WHERE NOT is_checked[i] OR held.value IS NULL;
    END IF;
    IF NOT FOUND THEN
      RAISE serialization_failure;
    END IF;
    IF new_values[i] IS NULL AND NOT is_listed[i] THEN
      DELETE FROM playerthree_records WHERE game = game_id AND kind = kinds[i] AND key = keys[i];
    END IF;
  END LOOP;
END
$$;
CREATE TABLE public.playerthree_records (
    game text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    value text,
    changed_by xid8,
    changed_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.playerthree_schema (
    version integer NOT NULL,
    epoch uuid DEFAULT gen_random_uuid() NOT NULL
);
INSERT INTO public.playerthree_records VALUES ('arena', 'key', 'commanders', '{"format":1,"key":"uhtUPTYf_kvD6kSQ1i2Or5tQeCIuS3Me0fDCtJ8n7eo"}', NULL, '2027-01-02 07:27:42.373843+00');
INSERT INTO public.playerthree_records VALUES ('arena', 'replay', 'm_fa5259dcfa2c30fb', '{"format":"playerthree.session","version":1,"record":{"id":"m_fa5259dcfa2c30fb","game":"arena","disposedAt":1798761600000,"replayBytes":1135,"gameVersion":"1","seed":7,"ticks":3,"teams":["red","blue"],"outcomes":{"red":"win","blue":"loss"},"ranks":{"red":1,"blue":2},"createdAt":1798761600000,"over":true,"sameOwnerOpposed":false,"seats":[{"team":"red","role":"captain","controller":"agent","owner":"owner-Ann","commander":{"id":"dbadbdd8-704f-4258-a459-e9004adb847e"},"policyVersion":2},{"team":"red","role":"scout","controller":"bot"},{"team":"red","role":"medic","controller":"bot"},{"team":"blue","role":"captain","controller":"policy","policyVersion":0,"poolPolicy":"pol_268207871"},{"team":"blue","role":"scout","controller":"bot"},{"team":"blue","role":"medic","controller":"bot"}]},"replay":{"format":"playerthree.replay","version":2,"game":"arena","gameVersion":"1","seed":7,"ticks":3,"teams":["red","blue"],"entries":[[0,"red","captain","seat","agent",{"autonomy":"autonomous","directive":{"stance":"bold"},"whenAbsent":"policy"}],[0,"red","scout","seat","bot",{"autonomy":"autonomous","directive":{"stance":"calm"},"whenAbsent":"policy"}],[0,"red","medic","seat","bot",{"autonomy":"autonomous","directive":{"stance":"calm"},"whenAbsent":"policy"}],[0,"blue","captain","seat","policy",{"autonomy":"autonomous","directive":{"stance":"calm"},"whenAbsent":"policy"}],[0,"blue","scout","seat","bot",{"autonomy":"autonomous","directive":{"stance":"calm"},"whenAbsent":"policy"}],[0,"blue","medic","seat","bot",{"autonomy":"autonomous","directive":{"stance":"calm"},"whenAbsent":"policy"}],[0,"red","captain","intent",{"kind":"move","x":4},"policy"],[0,"blue","captain","intent",{"kind":"move","x":5},"policy"],[2,"red","captain","intent",{"kind":"move","x":4},"policy"],[2,"blue","captain","intent",{"kind":"move","x":5},"policy"],[3,"blue","captain","forfeit"]],"outcomes":{"red":"win","blue":"loss"},"ranks":{"red":1,"blue":2}}}', NULL, '2027-01-02 07:27:42.403932+00');
INSERT INTO public.playerthree_records VALUES ('arena', 'poolArtifact', 'pol_268207871', '{"runtime":"js","code":"function think() { return [{ kind: ''move'', x: 5 }]; }","surfaceHash":"5edb38a7ba8ddb896bdedd797c00d5e9f7981f2f21ef5c87ea4faf678bd3314d","artifactHash":"94573908a3b6d21474f642ae39dced205e8cb5b72f2a1985ae67703976f9cba6"}', NULL, '2027-01-02 07:27:42.43051+00');
INSERT INTO public.playerthree_records VALUES ('arena', 'owner', 'owner-Ann', '{"format":1,"owner":"owner-Ann","createdAt":1798761600000,"commanders":[{"id":"dbadbdd8-704f-4258-a459-e9004adb847e","identity":{"name":"Sample bot é","kind":"agent","roles":["captain","scout","medic"],"isolation":{"independentSessions":false},"metadata":{"model":"sample"}},"settings":{"scopes":["act","policy","practice","publish","say"],"mandate":{"autonomy":"autonomous","directive":{"stance":"bold"},"whenAbsent":"policy"},"botLevel":"hard"},"gen":1,"versions":[{"version":1,"role":"captain","runtime":"js","surfaceHash":"5edb38a7ba8ddb896bdedd797c00d5e9f7981f2f21ef5c87ea4faf678bd3314d","artifactHash":"94573908a3b6d21474f642ae39dced205e8cb5b72f2a1985ae67703976f9cba6","bytes":53,"createdAt":1798761600000},{"version":2,"role":"captain","runtime":"wasm","surfaceHash":"5edb38a7ba8ddb896bdedd797c00d5e9f7981f2f21ef5c87ea4faf678bd3314d","artifactHash":"6e385ad4c4615869316ab8cd10080dc9f68475607385a2f977287e88f4dcb91c","bytes":114,"createdAt":1798761600000},{"version":3,"role":null,"runtime":"js","surfaceHash":"5edb38a7ba8ddb896bdedd797c00d5e9f7981f2f21ef5c87ea4faf678bd3314d","artifactHash":"63a1b5ca58629a2cf3f9cb1df354cabd254b7020afd62afeeec1e9b7fda74557","bytes":23,"createdAt":1798761600000}],"nextVersion":4,"activeByRole":{"captain":2},"record":{"wins":1,"losses":0,"draws":0},"results":{"captain":{"match":"m_fa5259dcfa2c30fb","team":"red","role":"captain","tick":3,"outcome":"win","disposition":"final","at":1798761600000}},"pendingMatches":{},"lastPractice":{"at":1798761600000,"role":"captain","opponent":"easy","allies":"easy","ticks":4,"seed":1,"version":2,"outcome":"running","report":4},"lastSeenAt":1798761600000}]}', '734', '2027-01-02 07:27:42.456597+00');
INSERT INTO public.playerthree_records VALUES ('arena', 'match', 'm_fa5259dcfa2c30fb', '{"format":1,"disposedAt":1798761600000,"sequence":1,"replayBytes":1135,"summary":{"gameVersion":"1","seed":7,"ticks":3,"teams":["red","blue"],"outcomes":{"red":"win","blue":"loss"},"ranks":{"red":1,"blue":2},"createdAt":1798761600000,"over":true,"sameOwnerOpposed":false,"seats":[{"team":"red","role":"captain","controller":"agent","owner":"owner-Ann","commander":{"id":"dbadbdd8-704f-4258-a459-e9004adb847e"},"policyVersion":2},{"team":"red","role":"scout","controller":"bot"},{"team":"red","role":"medic","controller":"bot"},{"team":"blue","role":"captain","controller":"policy","policyVersion":0,"poolPolicy":"pol_268207871"},{"team":"blue","role":"scout","controller":"bot"},{"team":"blue","role":"medic","controller":"bot"}]}}', '735', '2027-01-02 07:27:42.483378+00');
INSERT INTO public.playerthree_records VALUES ('arena', 'publisher', '0ab833681fcdbd1bb4d8d8c12dae843d', '{"format":1,"owner":"commander:owner-Ann","entries":[{"id":"pol_268207871","role":"captain","runtime":"js","surfaceHash":"5edb38a7ba8ddb896bdedd797c00d5e9f7981f2f21ef5c87ea4faf678bd3314d","artifactHash":"94573908a3b6d21474f642ae39dced205e8cb5b72f2a1985ae67703976f9cba6","record":{"wins":0,"losses":1,"draws":0},"createdAt":1798761600000,"drafts":1,"disabled":false}],"counted":[2032374307450591,393946307147546]}', '736', '2027-01-02 07:27:42.509154+00');
INSERT INTO public.playerthree_records VALUES ('arena', 'artifact', 'owner-Ann/dbadbdd8-704f-4258-a459-e9004adb847e/1', '{"runtime":"js","code":"function think() { return [{ kind: ''move'', x: 5 }]; }","surfaceHash":"5edb38a7ba8ddb896bdedd797c00d5e9f7981f2f21ef5c87ea4faf678bd3314d","artifactHash":"94573908a3b6d21474f642ae39dced205e8cb5b72f2a1985ae67703976f9cba6"}', NULL, '2027-01-02 07:27:42.536053+00');
INSERT INTO public.playerthree_records VALUES ('arena', 'artifact', 'owner-Ann/dbadbdd8-704f-4258-a459-e9004adb847e/2', '{"runtime":"wasm","code":"AGFzbQEAAAABDAJgAX8Bf2ACf38BfgMDAgABBQQBAQEBBxoDBm1lbW9yeQIABWFsbG9jAAAFdGhpbmsAAQoMAgUAQYAICwQAQhcLCyUBAEEACx9beyJraW5kIjoibW92ZSIsIngiOjR9XSAgICAgICAw","surfaceHash":"5edb38a7ba8ddb896bdedd797c00d5e9f7981f2f21ef5c87ea4faf678bd3314d","artifactHash":"6e385ad4c4615869316ab8cd10080dc9f68475607385a2f977287e88f4dcb91c"}', NULL, '2027-01-02 07:27:42.566159+00');
INSERT INTO public.playerthree_records VALUES ('arena', 'artifact', 'owner-Ann/dbadbdd8-704f-4258-a459-e9004adb847e/3', '{"runtime":"js","code":"const think = () => [];","surfaceHash":"5edb38a7ba8ddb896bdedd797c00d5e9f7981f2f21ef5c87ea4faf678bd3314d","artifactHash":"63a1b5ca58629a2cf3f9cb1df354cabd254b7020afd62afeeec1e9b7fda74557"}', NULL, '2027-01-02 07:27:42.593279+00');
INSERT INTO public.playerthree_schema VALUES (1, 'a474a22a-e941-482e-9a42-176c4cbcb205');
ALTER TABLE ONLY public.playerthree_records
    ADD CONSTRAINT playerthree_records_pkey PRIMARY KEY (game, kind, key);
CREATE INDEX playerthree_changes ON public.playerthree_records USING btree (game, changed_by) WHERE (changed_by IS NOT NULL);
CREATE INDEX playerthree_deleted ON public.playerthree_records USING btree (changed_at) WHERE (value IS NULL);
