//! Gzip, Zstandard and zip input, known by its first bytes so that streams work too.

use std::io::{self, BufRead, BufReader, Read, Seek};

use flate2::bufread::MultiGzDecoder;
use zip::ZipArchive;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Compression {
    Gzip,
    Zstd,
    Zip,
}

impl Compression {
    pub fn of(first_bytes: &[u8]) -> Option<Self> {
        match first_bytes {
            [0x1F, 0x8B, ..] => Some(Self::Gzip),
            // Parallel compressors begin with a skippable frame.
            [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => Some(Self::Zstd),
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Some(Self::Zip),
            _ => None,
        }
    }

    /// Hands the inflated content to `consume`.
    pub fn inflate(
        self,
        mut input: impl BufRead,
        consume: impl FnOnce(&mut dyn Read) -> io::Result<()>,
    ) -> io::Result<()> {
        match self {
            Self::Gzip => consume(&mut MultiGzDecoder::new(input)),
            Self::Zstd => consume(&mut zstd::Decoder::with_buffer(input)?),
            Self::Zip => {
                // A zip file's table of contents is at its end.
                let mut copy = tempfile::tempfile()?;
                io::copy(&mut input, &mut copy)?;
                let mut archive = ZipArchive::new(BufReader::with_capacity(128 << 10, copy))?;
                let index = only_file(&archive)?;
                consume(&mut archive.by_index(index)?)
            }
        }
    }
}

fn only_file(archive: &ZipArchive<impl Read + Seek>) -> io::Result<usize> {
    let is_content =
        |name: &[u8]| !(name.ends_with(b"/") || name.starts_with(b"__MACOSX/") || name.ends_with(b".DS_Store"));
    let files: Vec<_> = archive.file_names_raw().enumerate().filter(|(_, name)| is_content(name)).collect();
    match files[..] {
        [(index, _)] => Ok(index),
        _ => Err(io::Error::new(
            io::ErrorKind::InvalidData,
            format!(
                "the zip archive holds {} files, not one; unpack it, or state `format` if it is a workbook",
                files.len()
            ),
        )),
    }
}
