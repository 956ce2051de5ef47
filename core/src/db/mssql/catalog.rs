//! What the catalog says of a table.

use super::SQL;
use super::session::{Session, unexpected};
use super::types::SqlType;
use crate::db::database::not_a_table;
use crate::db::{Generated, Table, TableColumn, TableName, Value};
use crate::{Error, Result};

const NAME_UNITS: usize = 128;

pub(super) fn resolve(session: &mut Session, table: &TableName) -> Result<TableName> {
    if table.schema.iter().chain([&table.name]).any(|part| part.encode_utf16().count() > NAME_UNITS) {
        return Err(Error::spec(format!("table {table} has a name longer than SQL Server's {NAME_UNITS} characters")));
    }
    if table.name.starts_with('#') {
        return Err(Error::spec(format!("table {table} would be temporary, and vanish with its rows; drop the #")));
    }
    let sql = "DECLARE @id int = OBJECT_ID(?); SELECT OBJECT_SCHEMA_NAME(@id), OBJECT_NAME(@id), SCHEMA_NAME()";
    let [schema, name, default_schema] = session.row(sql, &quoted(table))?;
    let schema = schema.text().or(table.schema.as_deref()).or(default_schema.text());
    Ok(TableName { schema: schema.map(String::from), name: name.text().unwrap_or(&table.name).into() })
}

pub(super) fn describe(session: &mut Session, table: &TableName) -> Result<Option<Table>> {
    let sql = "SELECT OBJECT_ID(?), OBJECTPROPERTY(OBJECT_ID(?), 'IsUserTable')";
    match session.row(sql, &[quoted(table), quoted(table)].concat())? {
        [Value::Null, _] => return Ok(None),
        [_, Value::Int(0)] => return Err(not_a_table(table)),
        _ => {}
    }
    let sql = "SELECT name, TYPE_NAME(system_type_id), max_length, [precision], scale, collation_name,
            CAST(COLLATIONPROPERTY(collation_name, 'CodePage') AS int), is_ansi_padded,
            is_nullable, default_object_id, is_identity, is_computed, generated_always_type
        FROM sys.columns WHERE object_id = OBJECT_ID(?) ORDER BY column_id";
    let columns = session.rows(sql, &quoted(table))?.into_iter().map(|row| {
        let [
            name,
            kind,
            bytes,
            precision,
            scale,
            collation,
            page,
            padded,
            nullable,
            default,
            identity,
            computed,
            always,
        ] = row;
        let sql_type = SqlType {
            name: kind.text().unwrap_or("a CLR type"),
            bytes: bytes.int()?.try_into().ok(),
            precision: precision.int()?.try_into().ok()?,
            scale: scale.int()?.try_into().ok()?,
            collation: collation.text(),
            code_page: page.int(),
            is_ansi_padded: padded.is_true() || session.server.is_babelfish,
        };
        // `timestamp` is the catalog's name for `rowversion`.
        let is_computed = computed.is_true() || always.is_true() || sql_type.name == "timestamp";
        Some(TableColumn {
            name: name.text()?.into(),
            declared: sql_type.declared(),
            capacity: sql_type.capacity(session.server),
            nullable: nullable.is_true(),
            has_default: default.is_true(),
            generated: is_computed.then_some(Generated::Computed).or(identity.is_true().then_some(Generated::Identity)),
        })
    });
    Ok(Some(Table { columns: columns.collect::<Option<_>>().ok_or_else(unexpected)? }))
}

pub(super) fn tables(session: &mut Session, schema: Option<&str>, prefix: &str) -> Result<Vec<String>> {
    // Without NOLOCK, this would wait for every transaction that has created or dropped a table.
    let sql = "SELECT name FROM sys.tables WITH (NOLOCK)
        WHERE schema_id = SCHEMA_ID(COALESCE(NULLIF(?, ''), SCHEMA_NAME())) AND CHARINDEX(?, name) = 1";
    let names = session.rows(sql, &[schema.unwrap_or("").into(), prefix.into()])?;
    names.iter().map(|[name]| name.text().map(String::from).ok_or_else(unexpected)).collect()
}

pub(super) fn dependents(session: &mut Session, table: &TableName) -> Result<Vec<String>> {
    require_whole_catalog(session, &format!("the views and grants that replacing {table} would affect"))?;
    let views_and_policies = if session.server.is_babelfish {
        "SELECT DISTINCT N'view', OBJECT_NAME(CAST(r.ev_class AS int))
        FROM pg_catalog.pg_depend d JOIN pg_catalog.pg_rewrite r ON r.oid = d.objid WHERE d.refobjid = @id"
    } else {
        "SELECT N'view', v.name FROM sys.dm_sql_referencing_entities(@table, 'OBJECT') r
        JOIN sys.views v ON v.object_id = r.referencing_id;
        SELECT DISTINCT N'row policy', OBJECT_NAME(object_id) FROM sys.security_predicates WHERE target_object_id = @id"
    };
    let sql = format!(
        "DECLARE @table nvarchar(517) = ?; DECLARE @id int = OBJECT_ID(@table);
        SELECT N'foreign key', name FROM sys.foreign_keys WHERE @id IN (parent_object_id, referenced_object_id);
        SELECT N'trigger', name FROM sys.triggers WHERE parent_id = @id;
        {views_and_policies}"
    );
    let found = session.rows(&sql, &quoted(table))?;
    let in_words = |[kind, name]: &[Value; 2]| Some(format!("{} {}", kind.text()?, name.text()?));
    found.iter().map(in_words).collect::<Option<_>>().ok_or_else(unexpected)
}

pub(super) fn cascades(session: &mut Session, table: &TableName) -> Result<Vec<TableName>> {
    let [is_referenced] = session.row("SELECT OBJECTPROPERTY(OBJECT_ID(?), 'TableHasForeignRef')", &quoted(table))?;
    if is_referenced.is_true() {
        require_whole_catalog(session, &format!("whether the foreign keys to {table} cascade"))?;
    }
    let sql = "SELECT DISTINCT SCHEMA_NAME(schema_id), OBJECT_NAME(parent_object_id) FROM sys.foreign_keys
        WHERE referenced_object_id = OBJECT_ID(?) AND delete_referential_action <> 0 AND is_disabled = 0";
    Ok(session.rows::<2>(sql, &quoted(table))?.iter().map(|row| TableName::from_row(row)).collect())
}

/// Whether an index has `IGNORE_DUP_KEY`, under which an insert succeeds without some of its rows.
pub(super) fn drops_repeated_keys(session: &mut Session, table: &TableName) -> Result<bool> {
    let sql = "SELECT 1 FROM sys.indexes WHERE object_id = OBJECT_ID(?) AND ignore_dup_key = 1";
    Ok(!session.query(sql, &quoted(table))?.is_empty())
}

/// The statements that give `heir` the permissions set on `table`, and on the columns that both have.
pub(super) fn permissions(session: &mut Session, table: &TableName, heir: &TableName) -> Result<Vec<String>> {
    let query = if session.server.is_babelfish {
        "SELECT IIF(CAST(p.is_grantable AS int) = 1, 'W', 'G'), p.privilege_type,
            IIF(p.grantee = 0, 'public', USER_NAME(CAST(p.grantee AS int))), NULL
        FROM pg_catalog.pg_class c CROSS APPLY pg_catalog.aclexplode(c.relacl) p
        WHERE c.oid = @id AND p.grantee <> c.relowner AND p.privilege_type NOT IN ('TRUNCATE', 'TRIGGER')"
    } else {
        // A column's permission is an exception to the table's, and so comes after it.
        "SELECT state, permission_name, USER_NAME(grantee_principal_id), COL_NAME(@id, minor_id)
        FROM sys.database_permissions WHERE class = 1 AND major_id = @id
        AND (minor_id = 0 OR COLUMNPROPERTY(@heir, COL_NAME(@id, minor_id), 'ColumnId') IS NOT NULL) ORDER BY minor_id"
    };
    let sql = format!("DECLARE @id int = OBJECT_ID(?), @heir int = OBJECT_ID(?); {query}");
    let statement = |[state, permission, grantee, column]: &[Value; 4]| {
        let column = column.text().map(|name| format!(" ({})", SQL.quote(name))).unwrap_or_default();
        let (permission, grantee) = (permission.text()?, SQL.quote(grantee.text()?));
        let what = format!("{permission} ON {}{column} TO {grantee}", SQL.table(heir));
        Some(match state.text()?.trim() {
            "G" => format!("GRANT {what}"),
            "W" => format!("GRANT {what} WITH GRANT OPTION"),
            "D" => format!("DENY {what}"),
            _ => format!("REVOKE {what} CASCADE"),
        })
    };
    let found = session.rows(&sql, &[quoted(table), quoted(heir)].concat())?;
    found.iter().map(statement).collect::<Option<_>>().ok_or_else(unexpected)
}

/// The catalog silently leaves out what the login has no permission on.
fn require_whole_catalog(session: &mut Session, to_see: &str) -> Result<()> {
    let sql = "SELECT HAS_PERMS_BY_NAME(QUOTENAME(DB_NAME()), 'DATABASE', 'VIEW DEFINITION')";
    if session.server.is_babelfish || session.row(sql, &[])? == [Value::Int(1)] {
        return Ok(());
    }
    Err(Error::target(format!("the login needs VIEW DEFINITION on the database, to see {to_see}")))
}

fn quoted(table: &TableName) -> [Value; 1] {
    [SQL.table(table).into()]
}
