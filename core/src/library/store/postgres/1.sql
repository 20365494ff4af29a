-- One row. `epoch` changes with a reset, which tells running hosts to read everything again.
CREATE TABLE playerthree_schema (
  version integer NOT NULL,
  epoch uuid NOT NULL DEFAULT gen_random_uuid()
);
INSERT INTO playerthree_schema (version) VALUES (0);

CREATE TABLE playerthree_records (
  game text COLLATE "C" NOT NULL,
  kind text COLLATE "C" NOT NULL,
  key text COLLATE "C" NOT NULL,
  -- JSON. A deleted record that hosts cache stays for a while as NULL, so that they hear of it.
  value text,
  -- For records that hosts cache: the transaction that last wrote it.
  changed_by xid8,
  changed_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (game, kind, key)
);
CREATE INDEX playerthree_changes ON playerthree_records (game, changed_by) WHERE changed_by IS NOT NULL;
CREATE INDEX playerthree_deleted ON playerthree_records (changed_at) WHERE value IS NULL;

-- A commit is one statement, so that a host that stalls in the middle of one holds no lock.
CREATE FUNCTION playerthree_commit(
  schema_version integer, game_id text, kinds text[], keys text[], new_values text[],
  is_listed boolean[], is_checked boolean[], expected text[]
) RETURNS void LANGUAGE plpgsql AS $$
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
