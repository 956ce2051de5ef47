//! A server's refusal, in words that are safe to log.

use crate::Error;

/// SQLSTATE codes and classes; the first that matches wins.
const CAUSES: &[(&str, &str)] = &[
    ("08", "the connection failed"),
    ("0A", "it does not support what was asked"),
    ("22", "a value does not suit its column"),
    ("23502", "a column that needs a value got none"),
    ("23503", "a foreign key would be broken"),
    ("23505", "a unique key would repeat"),
    ("23", "a constraint would be broken"),
    ("25006", "it is read-only"),
    ("2B", "other objects depend on the table"),
    ("3F", "the schema does not exist"),
    ("40", "it conflicted with another transaction"),
    ("42501", "permission denied"),
    ("42", "a statement is wrong, or not permitted"),
    ("45", "a trigger or procedure raised an error"),
    ("53", "it is out of space, memory or connections"),
    ("54", "one of its limits was passed"),
    ("55P03", "another session held a lock for too long"),
    ("57", "it cancelled the statement, or is shutting down"),
    ("P0", "a trigger or function raised an error"),
];

/// The classes in which the rows are at fault, and not the moment.
const ROW_FAULTS: [&str; 8] = ["21", "22", "23", "27", "44", "45", "54", "P0"];

/// The server's own words can quote cells, so the message is made from the SQLSTATE alone.
pub(in crate::db) fn refusal(server: &str, sqlstate: &str, words: String) -> Error {
    let cause = CAUSES.iter().find(|(class, _)| sqlstate.starts_with(class));
    let cause = cause.map_or(String::new(), |(_, cause)| format!(": {cause}"));
    let blames_rows = ROW_FAULTS.iter().any(|class| sqlstate.starts_with(class));
    Error::target(format!("{server} refused{cause} (SQLSTATE {sqlstate})")).with_detail(words).blaming_rows(blames_rows)
}
