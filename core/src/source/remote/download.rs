//! A remote file as a reader. A thread fetches ahead of it, and resumes where a connection broke.

use std::io::{self, Read};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread;

use bytes::{Buf, Bytes};

use super::{Fault, Place, RemoteFile};

/// Pieces fetched ahead. No protocol's pieces exceed half a MiB.
const READ_AHEAD: usize = 64;
/// Attempts that brought this much were getting somewhere, and earn a fresh set of retries.
const HEADWAY: u64 = 1 << 20;

enum Piece {
    Bytes(Bytes),
    /// All has come, from the file that was found.
    End,
    Failed(Fault),
}

pub(super) struct Download {
    pieces: Receiver<Piece>,
    current: Piece,
}

pub(super) fn start(file: RemoteFile) -> io::Result<Download> {
    let (sender, pieces) = sync_channel(READ_AHEAD);
    thread::Builder::new().name("fastload-download".to_owned()).spawn(move || {
        let last = fetch_all(&file, &sender).map_or_else(Piece::Failed, |()| Piece::End);
        sender.send(last).ok();
    })?;
    Ok(Download { pieces, current: Piece::Bytes(Bytes::new()) })
}

fn fetch_all(file: &RemoteFile, sender: &SyncSender<Piece>) -> Result<(), Fault> {
    let mut offset = 0;
    loop {
        let start = offset;
        match file.server.ask(|place| fetch_rest(place, file, &mut offset, sender)) {
            Ok(()) => return file.confirm(),
            Err(Fault::Passing(_)) if offset - start >= HEADWAY => {}
            Err(fault) => return Err(fault),
        }
    }
}

fn fetch_rest(
    place: &mut dyn Place,
    file: &RemoteFile,
    offset: &mut u64,
    sender: &SyncSender<Piece>,
) -> Result<(), Fault> {
    let RemoteFile { path, stamp, .. } = file;
    if *offset > 0 {
        if stamp.tag.is_none() && stamp.modified.is_none() {
            return Err(Fault::lasting("the connection broke, and the server names no version to resume from"));
        }
        if place.stat(path)?.as_ref() != Some(stamp) {
            return Err(Fault::Changed);
        }
    }
    if stamp.size != Some(*offset) {
        place.fetch(path, *offset, &mut |bytes| {
            *offset += bytes.len() as u64;
            sender.send(Piece::Bytes(bytes)).map_err(|_| Fault::lasting("the reader has gone"))
        })?;
    }
    match stamp.size {
        Some(size) if *offset < size => Err(Fault::Passing("the server sent only a part of the file".to_owned())),
        Some(size) if *offset > size => Err(Fault::Changed),
        _ => Ok(()),
    }
}

impl Read for Download {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match &mut self.current {
                Piece::Bytes(bytes) if bytes.is_empty() => {
                    self.current = self.pieces.recv().map_err(io::Error::other)?
                }
                Piece::Bytes(bytes) => return bytes.reader().read(buffer),
                Piece::End => return Ok(0),
                Piece::Failed(fault) => {
                    return Err(io::Error::new(io::ErrorKind::ConnectionAborted, fault.to_string()));
                }
            }
        }
    }
}
