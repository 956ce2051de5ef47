//! One connection, and the statements and transaction on it.

use encoding_rs::Encoding;
use tiberius::error::Error as DriverError;
use tiberius::{ColumnData, ToSql};

use super::login::{self, Client};
use super::{cells, types};
use crate::db::database::hook_ends_transaction;
use crate::db::net::{Runtime, STATEMENT_LOCK_TIMEOUT};
use crate::db::{Address, Dialect, Row, Value};
use crate::{Control, Error, Result};

/// A server's defaults, or a hook, could leave a failed statement's transaction open, hide counts or cut text silently.
const OPTIONS: &str = "SET XACT_ABORT ON; SET NOCOUNT OFF; SET ANSI_WARNINGS ON; SET ARITHABORT ON";

const SERVER: &str = "SELECT @@VERSION,
    CAST(COLLATIONPROPERTY(CAST(DATABASEPROPERTYEX(DB_NAME(), 'Collation') AS nvarchar(128)), 'CodePage') AS int),
    CAST(COLLATIONPROPERTY(CAST(SERVERPROPERTY('Collation') AS nvarchar(128)), 'CodePage') AS int)";

/// Babelfish's number for an error that has none in SQL Server.
const BABELFISH_OTHER: u32 = 33_557_097;

/// What differs between servers.
#[derive(Clone, Copy, Default)]
pub(super) struct Server {
    /// Babelfish for PostgreSQL, which speaks TDS and most of T-SQL.
    pub is_babelfish: bool,
    /// The code page of the database and of its temporary tables, if they have the same.
    pub code_page: Option<&'static Encoding>,
}

pub(super) struct Session {
    pub server: Server,
    /// `None` once the connection can no longer be trusted. Closing it rolls back.
    client: Option<Client>,
    runtime: Runtime,
    transaction: Transaction,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Transaction {
    None,
    Open,
    /// The server may have rolled back, after which each statement would commit by itself.
    Failed,
}

impl Session {
    pub fn connect(address: &Address, control: &Control) -> Result<Self> {
        let runtime = Runtime::new(control)?;
        let client = Some(runtime.wait(login::connect(address))??);
        let mut session = Self { server: Server::default(), client, runtime, transaction: Transaction::None };
        let setup = format!("{OPTIONS}; SET IMPLICIT_TRANSACTIONS OFF; {}; {SERVER}", lock_timeout());
        let [version, database, temporary] = session.row(&setup, &[])?;
        session.server = Server {
            is_babelfish: version.text().is_some_and(|version| version.contains("Babelfish")),
            code_page: database.int().filter(|_| database == temporary).and_then(types::code_page),
        };
        Ok(session)
    }

    /// Lends the client to work that leaves it out of step with the server if it fails.
    pub fn lend<T>(&mut self, work: impl FnOnce(&mut Client, &Runtime) -> Result<T>) -> Result<T> {
        if self.transaction == Transaction::Failed {
            return Err(Error::target("SQL Server has ended the transaction, after an earlier error"));
        }
        let client = self.client.as_mut().ok_or_else(|| Error::target("the connection to SQL Server is closed"))?;
        work(client, &self.runtime).inspect_err(|_| self.client = None)
    }

    /// Sends one request. The connection outlives a refusal, but its transaction does not.
    fn request<T>(&mut self, send: impl AsyncFnOnce(&mut Client) -> tiberius::Result<T>) -> Result<T> {
        let answer = self.lend(|client, runtime| match runtime.wait(send(client))? {
            Err(error) if error.code().is_none() => Err(failure(error)),
            answer => Ok(answer),
        })?;
        if answer.is_err() && self.transaction == Transaction::Open {
            self.transaction = Transaction::Failed;
        }
        answer.map_err(failure)
    }

    /// The rows of all results. SQL without parameters goes as a batch, so its temporary tables and options last.
    pub fn query(&mut self, sql: &str, params: &[Value]) -> Result<Vec<Row>> {
        let params: Vec<_> = params.iter().map(cells::parameter).collect();
        let results = self.request(async |client| {
            if params.is_empty() {
                return client.simple_query(sql).await?.into_results().await;
            }
            let (sql, params) = bind(sql, &params);
            client.query(sql, &params).await?.into_results().await
        })?;
        results.into_iter().flatten().map(|row| row.into_iter().map(cells::value).collect()).collect()
    }

    /// The one row of a query.
    pub fn row<const N: usize>(&mut self, sql: &str, params: &[Value]) -> Result<[Value; N]> {
        self.rows(sql, params)?.pop().ok_or_else(unexpected)
    }

    pub fn rows<const N: usize>(&mut self, sql: &str, params: &[Value]) -> Result<Vec<[Value; N]>> {
        self.query(sql, params)?.into_iter().map(|row| row.try_into().map_err(|_| unexpected())).collect()
    }

    /// Runs SQL, and counts the rows of its last statement, leaving out those of triggers.
    pub fn execute(&mut self, sql: &str) -> Result<u64> {
        self.request(async |client| client.simple_query(sql).await?.into_results().await)?;
        let [rows, depth] = self.row(&format!("SELECT ROWCOUNT_BIG(), @@TRANCOUNT; {OPTIONS}"), &[])?;
        if self.transaction == Transaction::Open && depth != Value::Int(2) {
            self.transaction = Transaction::Failed;
            return Err(hook_ends_transaction());
        }
        rows.int().map(i64::cast_unsigned).ok_or_else(unexpected)
    }

    /// Runs one statement in which every `?` is a parameter, and counts its rows.
    pub fn execute_with(&mut self, sql: &str, params: &[Option<ColumnData<'_>>]) -> Result<u64> {
        let (sql, params) = bind(sql, params);
        Ok(self.request(async |client| client.execute(sql, &params).await)?.total())
    }

    /// Does work on a heap whose bulk lock other connections of the same load hold until the input ends.
    ///
    /// The driver starts each copy with `SELECT TOP 0`, whose intent lock would wait for them, or deadlock with them
    /// on a second copy. Reading uncommitted takes none. Any other wait for them lasts as long as the load does.
    pub fn beside_bulk_locks<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.server.is_babelfish {
            return work(self);
        }
        self.query("SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED; SET LOCK_TIMEOUT -1", &[])?;
        let done = work(self)?;
        self.query(&format!("SET TRANSACTION ISOLATION LEVEL READ COMMITTED; {}", lock_timeout()), &[]).map(|_| done)
    }

    /// Begins twice over, so that a stray COMMIT in a hook commits nothing.
    pub fn begin(&mut self) -> Result<()> {
        self.query("BEGIN TRANSACTION; BEGIN TRANSACTION", &[])?;
        self.transaction = Transaction::Open;
        Ok(())
    }

    pub fn commit(&mut self) -> Result<()> {
        self.lend(|client, runtime| {
            let commit = async { client.simple_query("COMMIT; COMMIT").await?.into_results().await };
            runtime.finish(commit).map_err(failure)
        })?;
        self.transaction = Transaction::None;
        Ok(())
    }

    pub fn rollback(&mut self) -> Result<()> {
        self.transaction = Transaction::None;
        if self.client.is_some() {
            self.query("IF @@TRANCOUNT > 0 ROLLBACK TRANSACTION", &[])?;
        }
        Ok(())
    }
}

fn lock_timeout() -> String {
    format!("SET LOCK_TIMEOUT {}", STATEMENT_LOCK_TIMEOUT.as_millis())
}

/// Numbers each `?`. A NULL is written out, since the driver would give it no type, or one that does not convert.
fn bind<'a>(sql: &str, params: &'a [Option<ColumnData<'_>>]) -> (String, Vec<&'a dyn ToSql>) {
    let marks = params.iter().map(|param| if param.is_some() { "?" } else { "NULL" }).chain([""]);
    let sql: String = sql.split('?').zip(marks).flat_map(<[&str; 2]>::from).collect();
    (Dialect::SqlServer.number_params(&sql), params.iter().flatten().map(|param| param as &dyn ToSql).collect())
}

pub(super) fn unexpected() -> Error {
    Error::target("SQL Server's answer has an unexpected form")
}

/// Both the server's words and the driver's can quote cells, so they go in the detail.
pub(super) fn failure(error: DriverError) -> Error {
    match error {
        DriverError::Server(refusal) => {
            let (cause, blames_rows) = match refusal.code() {
                511 | 1701 => ("a row is wider than its 8,060 bytes", true),
                515 => ("a column does not take NULL", true),
                547 => ("a CHECK or FOREIGN KEY constraint is violated", true),
                1505 | 2601 | 2627 => ("a unique key is repeated", true),
                1944 | 1946 => ("a key is longer than its 900 bytes", true),
                2628 | 8152 => ("a value is too long for its column", true),
                9400..=9465 => ("a value is not well-formed XML", true),
                3609 | 50_000..BABELFISH_OTHER => ("a trigger or a hook raised an error", true),
                229 | 230 | 262 | 1088 | 2760 | 15151 => ("a permission is missing, or a table or schema is", false),
                1105 | 9002 => ("the database or its log is full", false),
                1205 => ("the load was chosen to end a deadlock", false),
                1222 => ("another session held a lock for too long", false),
                1702 => ("a table has at most 1,024 columns", false),
                _ => ("a statement failed", false),
            };
            let message = format!("SQL Server error {}: {cause}", refusal.code());
            Error::target(message).with_detail(refusal.message()).blaming_rows(blames_rows)
        }
        DriverError::Io { message, .. } => Error::target(format!("the connection to SQL Server was lost: {message}")),
        other => Error::target("the exchange with SQL Server failed").with_detail(other.to_string()),
    }
}
