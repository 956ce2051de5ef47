//! An input as UTF-8 text: a plain file is mapped whole, and all else comes a window at a time.

use std::fs::File;
use std::io::{self, BufRead, Write};
use std::sync::Arc;

use super::compressed::Compression;
use super::decode::Charset;
use super::digest::Digest;
use super::mapped::Mapping;
use super::stream::{Block, HEADROOM, Stream, buffered};
use super::window::{RELEASE_STEP, Storage, Window, WindowReader};
use super::{Content, Stamp};
use crate::spec::Encoding;
use crate::{Control, Error, Result};

pub(crate) struct Text {
    name: String,
    window: Window,
    /// What follows the window.
    rest: Option<Stream>,
    charset: Charset,
    digest: Digest,
    /// Whether the window holds the input's own bytes, which the digest has then yet to see.
    is_verbatim: bool,
    passed: usize,
    released: usize,
    file: Option<(File, Stamp)>,
    control: Control,
}

fn stamp(file: &File) -> io::Result<Stamp> {
    file.metadata().map(|metadata| Stamp::from(&metadata))
}

impl Text {
    /// `block_bytes` is asked for only if the input turns out to be a stream.
    pub fn open(
        name: &str,
        content: Content,
        stated: Option<Encoding>,
        digest: Digest,
        block_bytes: impl FnOnce() -> usize,
        control: &Control,
    ) -> Result<Self> {
        let failed = |error| unreadable(name, control, &error);
        let mut file = None;
        let whole = match &content {
            Content::File(opened) => {
                file = Some((opened.try_clone().map_err(failed)?, stamp(opened).map_err(failed)?));
                // Some file systems cannot map, and some give no size; both can still be read.
                Mapping::new(opened).ok().filter(|mapping| !mapping.bytes().is_empty()).map(Storage::Mapped)
            }
            Content::Memory(bytes) => Some(Storage::Shared(bytes.clone())),
            Content::Stream(_) | Content::Arrow(_) => None,
        };
        let whole = whole.map(Window::whole);
        let verbatim = whole
            .clone()
            .map(|window| (Charset::new(stated, &window), window))
            .filter(|(charset, window)| charset.is_utf8() && Compression::of(window).is_none());
        let is_verbatim = verbatim.is_some();
        let (charset, window, rest) = if let Some((charset, mut window)) = verbatim {
            digest.add(&window[..charset.bom_len()]);
            window.range.start = charset.bom_len();
            (charset, window, None)
        } else {
            let input: Box<dyn BufRead + Send> = match whole {
                Some(window) => Box::new(WindowReader::new(window, digest.clone())),
                None => Box::new(buffered(digest.of(content.into_reader()?))),
            };
            let stream = Stream::start(input, stated, block_bytes()).map_err(failed)?;
            let block = stream.next(control).map_err(failed)?;
            let (charset, is_last) = (block.charset, block.is_last);
            (charset, join(&[], block, &stream), (!is_last).then_some(stream))
        };
        let (name, control) = (name.to_owned(), control.clone());
        Ok(Self { name, window, rest, charset, digest, is_verbatim, passed: 0, released: 0, file, control })
    }

    pub fn window(&self) -> &Window {
        &self.window
    }

    /// Whether the window reaches the end of the input.
    pub fn is_whole(&self) -> bool {
        self.rest.is_none()
    }

    pub fn charset(&self) -> Charset {
        self.charset
    }

    /// Says that the reader has got to `position`, for good.
    pub fn pass(&mut self, position: usize) {
        if self.passed - self.released >= RELEASE_STEP {
            self.window.release(self.released..self.passed);
            self.released = self.passed;
        }
        if self.is_verbatim {
            self.digest.add(&self.window[self.passed..position]);
        }
        self.passed = position;
    }

    /// Moves the window to begin at `start`, and reads on until it holds more than `wanted` bytes.
    pub fn extend(&mut self, start: usize, wanted: usize) -> Result<()> {
        let Some(stream) = self.rest.take() else { return Ok(()) };
        let kept = &self.window[start..];
        let mut block = self.next_block(&stream)?;
        if kept.len() <= HEADROOM && kept.len() + block.end - HEADROOM > wanted {
            let is_last = block.is_last;
            self.replace_window(join(kept, block, &stream), (!is_last).then_some(stream));
            return Ok(());
        }
        let mut text = Vec::with_capacity(wanted.max(kept.len()) + block.end);
        text.extend_from_slice(kept);
        self.window = Window::whole(Storage::Shared(Arc::new([])));
        loop {
            text.extend_from_slice(&block.buffer[HEADROOM..block.end]);
            if block.is_last || text.len() > wanted {
                break;
            }
            block = self.next_block(&stream)?;
        }
        self.replace_window(Window::whole(Storage::Shared(Arc::new(text))), (!block.is_last).then_some(stream));
        Ok(())
    }

    /// Moves the window to begin at `start` and reach the end, by way of a temporary file that has no name.
    pub fn spool(&mut self, start: usize) -> Result<()> {
        let Some(stream) = self.rest.take() else { return Ok(()) };
        let failed =
            |error| Error::source(format!("cannot keep {} in a temporary file to look ahead: {error}", self.name));
        let mut copy = tempfile::tempfile().map_err(failed)?;
        copy.write_all(&self.window[start..]).map_err(failed)?;
        loop {
            let block = self.next_block(&stream)?;
            copy.write_all(&block.buffer[HEADROOM..block.end]).map_err(failed)?;
            if block.is_last {
                break;
            }
            let _ = stream.recycler.send(block.buffer);
        }
        let mapping = Mapping::new(&copy).map_err(failed)?;
        self.replace_window(Window::whole(Storage::Mapped(mapping)), None);
        Ok(())
    }

    /// Fails if the file has changed since it was opened: nothing read from it can then be trusted.
    pub fn verify(&self) -> Result<()> {
        if self.window.is_damaged()
            || self.file.as_ref().is_some_and(|(file, before)| stamp(file).ok().as_ref() != Some(before))
        {
            return Err(super::stamp::changed(&self.name));
        }
        Ok(())
    }

    fn next_block(&self, stream: &Stream) -> Result<Block> {
        self.control.proceed()?;
        stream.next(&self.control).map_err(|error| unreadable(&self.name, &self.control, &error))
    }

    fn replace_window(&mut self, window: Window, rest: Option<Stream>) {
        (self.window, self.rest, self.passed, self.released) = (window, rest, 0, 0);
    }
}

fn join(kept: &[u8], mut block: Block, stream: &Stream) -> Window {
    let start = HEADROOM - kept.len();
    block.buffer[start..HEADROOM].copy_from_slice(kept);
    Window { range: start..block.end, storage: Arc::new(Storage::Block(block.buffer, stream.recycler.clone())) }
}

fn unreadable(name: &str, control: &Control, error: &io::Error) -> Error {
    // What neither the system nor a download reports comes from a decompressor: the file itself is damaged.
    let is_damaged = error.raw_os_error().is_none() && error.kind() != io::ErrorKind::ConnectionAborted;
    let failure = || Error::unreadable(name, error).blaming_rows(is_damaged);
    control.proceed().err().unwrap_or_else(failure)
}
