//! Other encodings to UTF-8, and back for the rejects file.
//!
//! A byte that is not valid in its encoding becomes three that are not valid in UTF-8 either. Its row is then
//! invalid, and the byte can still be restored.

use std::io::{self, BufRead, Read};

use encoding_rs::{Decoder, DecoderResult, UTF_8, UTF_16BE, UTF_16LE};

use crate::spec::Encoding;

const BAD_BYTE: u8 = 0xFF;
/// No decoder reports a fault further back than this.
const HISTORY: usize = 8;

/// The encoding that a file turned out to have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Charset {
    encoding: &'static encoding_rs::Encoding,
    bom_len: usize,
    pub ascii_only: bool,
}

impl Charset {
    pub fn new(stated: Option<Encoding>, first_bytes: &[u8]) -> Self {
        let (encoding, bom_len) = encoding_rs::Encoding::for_bom(first_bytes).unwrap_or(match stated {
            Some(Encoding::Standard(encoding)) => (encoding, 0),
            Some(Encoding::Ascii) | None => (UTF_8, 0),
        });
        Self { encoding, bom_len, ascii_only: bom_len == 0 && stated == Some(Encoding::Ascii) }
    }

    pub fn name(self) -> &'static str {
        if self.ascii_only { "ASCII" } else { self.encoding.name() }
    }

    pub(super) fn is_utf8(self) -> bool {
        self.encoding == UTF_8
    }

    pub(super) fn bom_len(self) -> usize {
        self.bom_len
    }

    /// The byte order mark that the file began with, if any.
    pub fn bom(self) -> Vec<u8> {
        if self.bom_len == 0 { Vec::new() } else { self.restore("\u{FEFF}".as_bytes()) }
    }

    /// The file's own bytes for a piece of its decoded text.
    pub fn restore(self, decoded: &[u8]) -> Vec<u8> {
        if self.is_utf8() {
            return decoded.to_vec();
        }
        let mut bytes = Vec::with_capacity(decoded.len());
        for (index, mut part) in decoded.split(|&byte| byte == BAD_BYTE).enumerate() {
            if let (1.., [high, low, rest @ ..]) = (index, part) {
                bytes.push(high << 4 | low & 0xF);
                part = rest;
            }
            let text = String::from_utf8_lossy(part);
            // The WHATWG defines no UTF-16 encoder.
            if self.encoding == UTF_16LE {
                bytes.extend(text.encode_utf16().flat_map(u16::to_le_bytes));
            } else if self.encoding == UTF_16BE {
                bytes.extend(text.encode_utf16().flat_map(u16::to_be_bytes));
            } else {
                bytes.extend_from_slice(&self.encoding.encode(&text).0);
            }
        }
        bytes
    }
}

/// Reads another encoding as UTF-8.
pub(super) struct Decoded<R> {
    input: R,
    decoder: Decoder,
    /// The last bytes that the decoder took.
    history: Vec<u8>,
    /// Output for which the caller had no room.
    waiting: Vec<u8>,
    finished: bool,
}

impl<R: BufRead> Decoded<R> {
    pub fn new(input: R, charset: Charset) -> Self {
        let decoder = charset.encoding.new_decoder_without_bom_handling();
        Self { input, decoder, history: Vec::new(), waiting: Vec::new(), finished: false }
    }

    /// Returns the bytes written, which may be none though more will come.
    fn decode(&mut self, output: &mut [u8]) -> io::Result<usize> {
        let input = self.input.fill_buf()?;
        let last = input.is_empty();
        let (result, read, written) = self.decoder.decode_to_utf8_without_replacement(input, output, last);
        self.history.drain(..self.history.len().saturating_sub(HISTORY));
        self.history.extend_from_slice(&input[read.saturating_sub(HISTORY)..read]);
        self.input.consume(read);
        match result {
            DecoderResult::InputEmpty => self.finished = last,
            DecoderResult::OutputFull => {}
            DecoderResult::Malformed(length, read_since) => {
                let end = self.history.len().saturating_sub(read_since.into());
                let bad = &self.history[end.saturating_sub(length.into())..end];
                self.waiting.extend(bad.iter().flat_map(|byte| [BAD_BYTE, 0x80 | byte >> 4, 0x80 | byte & 0xF]));
            }
        }
        Ok(written)
    }
}

impl<R: BufRead> Read for Decoded<R> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        let mut spare = [0; 8];
        while self.waiting.is_empty() && !self.finished {
            // The decoder makes no progress without room for a whole character.
            if output.len() < spare.len() {
                let written = self.decode(&mut spare)?;
                self.waiting.splice(..0, spare[..written].iter().copied());
            } else if let written @ 1.. = self.decode(output)? {
                return Ok(written);
            }
        }
        let written = self.waiting.as_slice().read(output)?;
        self.waiting.drain(..written);
        Ok(written)
    }
}

#[cfg(test)]
mod tests {
    use std::io::BufReader;

    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn any_bytes_are_restored(
            bytes in prop::collection::vec(prop::sample::select(&[0, b'a', 0xD8, 0xDC, 0xAA, 0xFF]), 0..40),
            label in prop::sample::select(&["utf-16le", "utf-16be", "windows-1252", "windows-1253"]),
            buffer in 1..9usize,
        ) {
            let encoding = encoding_rs::Encoding::for_label(label.as_bytes()).unwrap();
            let charset = Charset::new(Some(Encoding::Standard(encoding)), b"");
            let mut decoded = Vec::new();
            Decoded::new(BufReader::with_capacity(buffer, &bytes[..]), charset).read_to_end(&mut decoded).unwrap();
            let expected = encoding.decode_without_bom_handling_and_without_replacement(&bytes);
            prop_assert_eq!(str::from_utf8(&decoded).ok(), expected.as_deref());
            prop_assert_eq!(charset.restore(&decoded), bytes);
        }
    }
}
