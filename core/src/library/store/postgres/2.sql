DO $$
DECLARE
  ours regclass[] := ARRAY['playerthree_schema', 'playerthree_records'];
  granted record;
BEGIN
  -- A table that a publication covers can be updated only if it has a key. An operator may have added one.
  IF NOT EXISTS (SELECT FROM pg_index WHERE indrelid = 'playerthree_schema'::regclass AND indisprimary) THEN
    ALTER TABLE playerthree_schema ADD PRIMARY KEY (epoch);
  END IF;

  -- The records hold the key of all tokens, and default privileges may have opened them to other roles.
  FOR granted IN
    SELECT DISTINCT attrelid::regclass AS relation,
      CASE WHEN grantee = 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS role_name
    FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid, aclexplode(relacl || attacl)
    WHERE attrelid::regclass = ANY (ours) AND grantee <> relowner
  LOOP
    EXECUTE format('REVOKE ALL ON %s FROM %s CASCADE', granted.relation, granted.role_name);
  END LOOP;
END
$$;
