-- A table that a publication covers can be updated only if it has a key.
ALTER TABLE playerthree_schema ADD PRIMARY KEY (epoch);

-- The records hold the key of all tokens, and default privileges may have opened them to other roles.
DO $$
DECLARE
  granted record;
BEGIN
  FOR granted IN
    SELECT DISTINCT pg_class.oid::regclass AS relation,
      CASE WHEN grantee = 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS role_name
    FROM pg_class, aclexplode(relacl)
    WHERE pg_class.oid IN ('playerthree_schema'::regclass, 'playerthree_records'::regclass) AND grantee <> relowner
  LOOP
    EXECUTE format('REVOKE ALL ON %s FROM %s CASCADE', granted.relation, granted.role_name);
  END LOOP;
END
$$;
