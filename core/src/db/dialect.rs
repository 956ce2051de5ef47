//! The spelling of SQL.

use super::{TableColumn, TableName};

/// A kind of database.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    Sqlite,
    Postgres,
    MySql,
    SqlServer,
}

impl Dialect {
    /// Whether CREATE, DROP and RENAME commit the open transaction.
    pub fn ddl_commits(self) -> bool {
        self == Self::MySql
    }

    pub fn quote(self, name: &str) -> String {
        match self {
            Self::Sqlite | Self::Postgres => format!("\"{}\"", name.replace('"', "\"\"")),
            Self::MySql => format!("`{}`", name.replace('`', "``")),
            Self::SqlServer => format!("[{}]", name.replace(']', "]]")),
        }
    }

    /// A table's quoted name.
    pub fn table(self, table: &TableName) -> String {
        match &table.schema {
            Some(schema) => format!("{}.{}", self.quote(schema), self.quote(&table.name)),
            None => self.quote(&table.name),
        }
    }

    /// Quoted names with commas between.
    pub fn list(self, names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
        names.into_iter().map(|name| self.quote(name.as_ref())).collect::<Vec<_>>().join(", ")
    }

    /// Turns each `?` into the driver's own placeholder.
    pub fn number_params(self, sql: &str) -> String {
        let prefix = match self {
            Self::Postgres => "$",
            Self::SqlServer => "@P",
            Self::Sqlite | Self::MySql => return sql.to_owned(),
        };
        let number = |(index, part): (usize, &str)| match index {
            0 => part.to_owned(),
            _ => format!("{prefix}{index}{part}"),
        };
        sql.split('?').enumerate().map(number).collect()
    }

    /// A query for the first rows of `SELECT {rest}`.
    pub fn select_first(self, rows: u64, rest: &str) -> String {
        match self {
            Self::SqlServer => format!("SELECT TOP ({rows}) {rest}"),
            _ => format!("SELECT {rest} LIMIT {rows}"),
        }
    }

    /// The server's clock, as the type of a `timestamptz` column.
    pub fn now(self) -> &'static str {
        match self {
            Self::Sqlite => "strftime('%Y-%m-%d %H:%M:%f+00:00', 'now')",
            Self::Postgres => "clock_timestamp()",
            Self::MySql => "UTC_TIMESTAMP(6)",
            Self::SqlServer => "SYSDATETIMEOFFSET()",
        }
    }

    pub fn create_table(self, table: &TableName, columns: &[TableColumn], key: &[String]) -> String {
        let engine = if self == Self::MySql { " ENGINE=InnoDB DEFAULT CHARSET=utf8mb4" } else { "" };
        let key = if key.is_empty() { String::new() } else { format!(", PRIMARY KEY ({})", self.list(key)) };
        format!("CREATE TABLE {} ({}{key}){engine}", self.table(table), self.definitions(columns))
    }

    /// The name of a table that only this connection sees, and that ends with it.
    pub fn temporary(self, name: &str) -> TableName {
        TableName::bare(&if self == Self::SqlServer { format!("#{name}") } else { name.to_owned() })
    }

    pub fn create_temporary(self, table: &TableName, columns: &[TableColumn]) -> String {
        let temporary = if self == Self::SqlServer { "" } else { "TEMPORARY " };
        format!("CREATE {temporary}TABLE {} ({})", self.table(table), self.definitions(columns))
    }

    fn definitions(self, columns: &[TableColumn]) -> String {
        let define = |column: &TableColumn| {
            let null = if column.nullable { "NULL" } else { "NOT NULL" };
            format!("{} {} {null}", self.quote(&column.name), column.declared)
        };
        columns.iter().map(define).collect::<Vec<_>>().join(", ")
    }
}
