//! FTP, plain or with TLS on both of its connections.

use std::io::{self, Read};
use std::net::{SocketAddr, TcpStream, ToSocketAddrs};
use std::sync::Arc;
use std::time::Duration;

use jiff::tz::Offset;
use suppaftp::types::FileType;
use suppaftp::{FtpError, FtpResult, Mode, RustlsConnector, RustlsFtpStream, Status};

use super::address::Address;
use super::{Consumer, Entry, Fault, Place, folders_above};
use crate::source::Stamp;
use crate::tls::{Trust, tls_config};

const PIECE_BYTES: u64 = 256 << 10;

pub(super) struct Ftp {
    stream: RustlsFtpStream,
    /// The folder that the login starts in, with no `/` at its end.
    home: String,
}

pub(super) fn connect(address: &Address) -> Result<Ftp, Fault> {
    let timeout = address.timeout;
    let mut control = Err(io::ErrorKind::AddrNotAvailable.into());
    for candidate in (address.host(), address.url.port().unwrap_or(21)).to_socket_addrs()? {
        control = control.or_else(|_| socket(candidate, timeout));
    }
    let control = control?;
    let host = control.peer_addr()?.ip();
    // Data connections go to the same host, whichever one the server names.
    let mut stream = RustlsFtpStream::connect_with_stream(control)?.passive_stream_builder(move |named| {
        socket(SocketAddr::new(host, named.port()), timeout).map_err(FtpError::ConnectionError)
    });
    if host.is_ipv6() {
        stream.set_mode(Mode::ExtendedPassive);
    }
    if address.url.scheme() == "ftps" {
        let config = tls_config(Trust::System).map_err(Fault::lasting)?;
        stream = stream.into_secure(RustlsConnector::from(Arc::new(config)), address.host())?;
    }
    let user = address.user().unwrap_or_else(|| "anonymous".to_owned());
    stream.login(&user, &address.password().unwrap_or_default()).map_err(|error| match error.into() {
        Fault::Lasting(reason) => Fault::Lasting(format!("the login of {user} failed: {reason}")),
        passing => passing,
    })?;
    stream.transfer_type(FileType::Binary)?;
    let home = stream.pwd()?.trim_end_matches('/').to_owned();
    Ok(Ftp { stream, home })
}

fn socket(address: SocketAddr, timeout: Duration) -> io::Result<TcpStream> {
    let socket = TcpStream::connect_timeout(&address, timeout)?;
    socket.set_read_timeout(Some(timeout))?;
    socket.set_write_timeout(Some(timeout))?;
    Ok(socket)
}

impl Ftp {
    /// Paths start at the login's folder, or after `//` at the root.
    fn on_server(&self, path: &str) -> String {
        if path.starts_with("//") { path[1..].to_owned() } else { format!("{}{path}", self.home) }
    }
}

impl Place for Ftp {
    fn stat(&mut self, path: &str) -> Result<Option<Stamp>, Fault> {
        if path.is_empty() {
            return Ok(None);
        }
        let path = self.on_server(path);
        let Some(size) = if_there(self.stream.size(&path))? else { return Ok(None) };
        let modified = if_there(self.stream.mdtm(&path))?.and_then(|time| Offset::UTC.to_timestamp(time).ok());
        Ok(Some(Stamp { size: Some(size as u64), modified, tag: None }))
    }

    /// Asks for names only: the other listings differ from server to server.
    fn list(&mut self, folder: &str) -> Result<Vec<Entry>, Fault> {
        self.stream.cwd(format!("{}/", self.on_server(folder)))?;
        let names = if_there(self.stream.nlst(None))?.unwrap_or_default();
        self.stream.transfer_type(FileType::Binary)?;
        Ok(names.into_iter().map(|name| Entry { name, stamp: None }).collect())
    }

    fn fetch(&mut self, path: &str, offset: u64, consume: Consumer) -> Result<(), Fault> {
        if offset > 0 {
            self.stream.resume_transfer(usize::try_from(offset).map_err(Fault::lasting)?)?;
        }
        let mut transfer = self.stream.retr_as_stream(self.on_server(path))?;
        loop {
            let mut piece = Vec::with_capacity(PIECE_BYTES as usize);
            let read = (&mut transfer).take(PIECE_BYTES).read_to_end(&mut piece);
            consume(piece.into())?;
            if read? == 0 {
                return Ok(transfer.finish()?);
            }
        }
    }

    fn rename(&mut self, from: &str, _: &Stamp, to: &str) -> Result<(), Fault> {
        let to = self.on_server(to);
        for folder in folders_above(&to) {
            // Most exist already. One that cannot be made fails the rename.
            self.stream.mkdir(folder).ok();
        }
        Ok(self.stream.rename(self.on_server(from), to)?)
    }
}

/// `None` where the server says that there is no such file. Some say so of an empty folder.
fn if_there<T>(answer: FtpResult<T>) -> FtpResult<Option<T>> {
    match answer {
        Err(FtpError::UnexpectedResponse(response))
            if matches!(response.status, Status::FileUnavailable | Status::RequestFileActionIgnored) =>
        {
            Ok(None)
        }
        answer => answer.map(Some),
    }
}

impl From<FtpError> for Fault {
    fn from(error: FtpError) -> Self {
        match error {
            FtpError::ConnectionError(error) => error.into(),
            FtpError::UnexpectedResponse(response) => {
                let reason = format!("the server answered {}", String::from_utf8_lossy(&response.body).trim());
                if response.status.code() < 500 { Self::Passing(reason) } else { Self::Lasting(reason) }
            }
            _ => Self::network(&error),
        }
    }
}
