//! Questions to the catalog. A table is given as its quoted name, and a query's `?` is its only parameter.

/// A domain is followed down to its base type, and lends its modifier, NOT NULL and default on the way.
pub(super) const COLUMNS: &str = "
    WITH RECURSIVE walk AS (
        SELECT attrelid, attnum, atttypid AS type, atttypmod AS modifier, attnotnull AS required, atthasdef AS filled
        FROM pg_attribute WHERE attrelid = to_regclass(?) AND attnum > 0 AND NOT attisdropped
        UNION ALL
        SELECT attrelid, attnum, typbasetype, typtypmod, required OR typnotnull, filled OR typdefault IS NOT NULL
        FROM walk JOIN pg_type t ON t.oid = type AND typtype = 'd'
    )
    SELECT attname,
        format_type(type, modifier) || coalesce(' COLLATE ' || nullif(attcollation, 0)::regcollation::text, ''),
        CASE WHEN typnamespace = 'pg_catalog'::regnamespace THEN typname END,
        modifier, required, filled, attidentity <> '', attgenerated <> '',
        (SELECT json_agg(enumlabel)::text FROM pg_enum WHERE enumtypid = type),
        typname = 'money' AND '1.25'::text::money::numeric <> 1.25,
        getdatabaseencoding()
    FROM walk JOIN pg_attribute USING (attrelid, attnum) JOIN pg_type t ON t.oid = type AND typtype <> 'd'
    ORDER BY attnum";

pub(super) const IS_TABLE: &str = "SELECT relkind IN ('r', 'p') FROM pg_class WHERE oid = to_regclass(?)";

/// The exact name wins over its lower case, which is what the server makes of a name written without quotes.
pub(super) const RESOLVE: &str = "
    WITH asked AS (SELECT ?::text AS schema, ?::text AS name),
    place AS (
        SELECT nspname FROM pg_namespace, asked WHERE nspname IN (schema, lower(schema))
        ORDER BY nspname = schema DESC LIMIT 1
    ),
    found AS (
        SELECT nspname, relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace, asked
        WHERE relname IN (name, lower(name))
            AND CASE WHEN schema IS NULL THEN pg_table_is_visible(c.oid) ELSE nspname = (TABLE place) END
        ORDER BY relname = name DESC LIMIT 1
    )
    SELECT coalesce(nspname, (TABLE place), schema, current_schema()), coalesce(relname, name)
    FROM asked LEFT JOIN found ON true";

pub(super) const TABLES: &str = "
    SELECT tablename FROM pg_tables WHERE schemaname = coalesce(?, current_schema()) AND starts_with(tablename, ?)";

pub(super) const DEPENDENTS: &str = "
    WITH own AS (SELECT * FROM pg_class WHERE oid = to_regclass(?))
    SELECT CASE rulename WHEN '_RETURN' THEN 'view ' || ev_class::regclass ELSE 'rule ' || rulename END
        FROM own, pg_depend JOIN pg_rewrite r ON r.oid = objid AND classid = 'pg_rewrite'::regclass
        WHERE refobjid = own.oid
    UNION SELECT 'foreign key ' || conname FROM own, pg_constraint
        WHERE contype = 'f' AND own.oid IN (conrelid, confrelid)
    UNION SELECT 'trigger ' || tgname FROM own, pg_trigger WHERE tgrelid = own.oid AND NOT tgisinternal
    UNION SELECT 'row policy ' || polname FROM own, pg_policy WHERE polrelid = own.oid
    UNION SELECT 'row security' FROM own WHERE relrowsecurity
    UNION SELECT 'parent table ' || inhparent::regclass FROM own, pg_inherits WHERE inhrelid = own.oid
    UNION SELECT 'partition ' || inhrelid::regclass FROM own, pg_inherits WHERE inhparent = own.oid
    UNION SELECT 'publication ' || pubname FROM own, pg_publication_rel JOIN pg_publication p ON p.oid = prpubid
        WHERE prrelid = own.oid
    ORDER BY 1";

/// A delete also reaches the tables that inherit from this one. Its partitions are part of it.
pub(super) const CASCADES: &str = "
    WITH own AS (SELECT * FROM pg_class WHERE oid = to_regclass(?)),
    reached AS (
        SELECT conrelid AS oid FROM own, pg_constraint
            WHERE confdeltype IN ('c', 'n', 'd')
                AND (confrelid = own.oid OR confrelid IN (SELECT relid FROM pg_partition_tree(own.oid)))
        UNION SELECT inhrelid FROM own, pg_inherits WHERE inhparent = own.oid AND relkind = 'r'
    )
    SELECT nspname, relname FROM reached JOIN pg_class USING (oid) JOIN pg_namespace n ON n.oid = relnamespace
    ORDER BY 1, 2";

/// The statements that give a new table the rights and the owner of an old one, and no right besides.
pub(super) const COPY_GRANTS: &str = "
    WITH old AS (SELECT * FROM pg_class WHERE oid = to_regclass(?)),
    fresh AS (SELECT *, oid::regclass AS name FROM pg_class WHERE oid = to_regclass(?)),
    roles AS (SELECT oid, quote_ident(rolname) AS role FROM pg_roles UNION ALL SELECT 0, 'PUBLIC'),
    rights AS (
        SELECT '' AS part, acl.* FROM old, aclexplode(coalesce(relacl, acldefault('r', relowner))) acl
        UNION ALL
        SELECT format('(%I)', attname), acl.* FROM old, fresh, pg_attribute, aclexplode(attacl) acl
        WHERE attrelid = old.oid AND attname IN (SELECT attname FROM pg_attribute WHERE attrelid = fresh.oid)
    )
    SELECT format('REVOKE ALL ON %s FROM %s', name, role), 1 AS step
        FROM fresh, aclexplode(relacl) JOIN roles ON roles.oid = grantee WHERE grantee <> relowner
    UNION ALL
    SELECT format('GRANT %s %s ON %s TO %s', privilege_type, part, name, role)
            || CASE WHEN is_grantable THEN ' WITH GRANT OPTION' ELSE '' END, 2
        FROM fresh, rights JOIN roles ON roles.oid = grantee
    UNION ALL
    SELECT format('ALTER TABLE %s OWNER TO %s', name, role), 3 FROM fresh, old JOIN roles ON roles.oid = old.relowner
        WHERE current_setting('is_superuser')::boolean OR pg_has_role(old.relowner, 'MEMBER')
            AND has_schema_privilege(old.relowner, old.relnamespace, 'CREATE')
    ORDER BY step";

/// The statement that names a renamed table's primary key after it, if that name is free.
pub(super) const NAME_KEY: &str = "
    SELECT format('ALTER INDEX %s RENAME TO %I', indexrelid::regclass, wanted)
    FROM pg_index JOIN pg_class own ON own.oid = indrelid, LATERAL (SELECT (relname || '_pkey')::name AS wanted) name
    WHERE own.oid = to_regclass(?) AND indisprimary
        AND NOT EXISTS (SELECT FROM pg_class WHERE relnamespace = own.relnamespace AND relname = wanted)";
