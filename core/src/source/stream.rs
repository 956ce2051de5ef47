//! Input that cannot be parsed where it lies: read, inflated and decoded on a thread of its own, a block ahead.

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, SyncSender, channel, sync_channel};
use std::thread;
use std::time::Duration;

use super::compressed::Compression;
use super::decode::{Charset, Decoded};
use crate::Control;
use crate::spec::Encoding;

/// Room before a block's text for the unfinished row of the block before it.
pub(super) const HEADROOM: usize = 64 << 10;
const FIRST_BLOCK: usize = 64 << 10;

/// UTF-8 text in `buffer[HEADROOM..end]`.
pub(super) struct Block {
    pub buffer: Vec<u8>,
    pub end: usize,
    pub is_last: bool,
    pub charset: Charset,
}

pub(super) struct Stream {
    blocks: Receiver<io::Result<Block>>,
    /// Takes used buffers back, since fresh memory costs more than reading into it.
    pub recycler: Sender<Vec<u8>>,
}

impl Stream {
    pub fn start(
        input: impl BufRead + Send + 'static,
        stated: Option<Encoding>,
        block_bytes: usize,
    ) -> io::Result<Self> {
        let (sender, blocks) = sync_channel(1);
        let (recycler, used) = channel();
        let pump = Pump { sender, used, stated, block_bytes };
        thread::Builder::new().name("fastload-read".into()).spawn(move || {
            if let Err(error) = pump.run(input) {
                let _ = pump.sender.send(Err(error));
            }
        })?;
        Ok(Self { blocks, recycler })
    }

    /// Waits for the next block, or until the call is cancelled.
    pub fn next(&self, control: &Control) -> io::Result<Block> {
        loop {
            match self.blocks.recv_timeout(Duration::from_millis(50)) {
                Ok(block) => return block,
                Err(RecvTimeoutError::Timeout) if !control.is_cancelled() => {}
                Err(_) => return Err(io::Error::other("reading stopped early")),
            }
        }
    }
}

struct Pump {
    sender: SyncSender<io::Result<Block>>,
    used: Receiver<Vec<u8>>,
    stated: Option<Encoding>,
    block_bytes: usize,
}

impl Pump {
    fn run(&self, mut input: impl BufRead) -> io::Result<()> {
        let first = first_bytes(&mut input)?;
        let compression = Compression::of(&first);
        let mut input = Cursor::new(first).chain(input);
        match compression {
            Some(compression) => compression.inflate(input, |inflated| self.decode(&mut buffered(inflated))),
            None => self.decode(&mut input),
        }
    }

    fn decode(&self, mut input: &mut dyn BufRead) -> io::Result<()> {
        let first = first_bytes(&mut input)?;
        let charset = Charset::new(self.stated, &first);
        let mut input = first[charset.bom_len()..].chain(input);
        if charset.is_utf8() {
            self.send(&mut input, charset)
        } else {
            self.send(&mut Decoded::new(input, charset), charset)
        }
    }

    fn send(&self, text: &mut dyn Read, charset: Charset) -> io::Result<()> {
        let mut size = FIRST_BLOCK.min(self.block_bytes);
        loop {
            let mut buffer = self.used.try_recv().unwrap_or_default();
            if buffer.len() != HEADROOM + size {
                buffer = vec![0; HEADROOM + size];
            }
            let end = HEADROOM + fill(text, &mut buffer[HEADROOM..])?;
            let is_last = end < buffer.len();
            if self.sender.send(Ok(Block { buffer, end, is_last, charset })).is_err() || is_last {
                return Ok(());
            }
            size = (size * 4).min(self.block_bytes);
        }
    }
}

/// Larger reads pass the buffer by.
pub(super) fn buffered<R: Read>(input: R) -> BufReader<R> {
    BufReader::with_capacity(128 << 10, input)
}

/// Enough for any signature or byte order mark.
fn first_bytes(input: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut first = Vec::new();
    input.take(4).read_to_end(&mut first)?;
    Ok(first)
}

fn fill(input: &mut dyn Read, buffer: &mut [u8]) -> io::Result<usize> {
    let mut filled = 0;
    while filled < buffer.len() {
        match input.read(&mut buffer[filled..]) {
            Ok(0) => break,
            Ok(read) => filled += read,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(filled)
}
