//! The framings of lz4, snappy and lzf that Spark writes. They are Java libraries' own, and no crate reads them.

use super::archive::bytes;
use std::io::{self, BufRead, Cursor, ErrorKind, Read};
use twox_hash::XxHash32;

pub const LZ4_MARK: &[u8; 8] = b"LZ4Block";
pub const SNAPPY_MARK: &[u8; 8] = b"\x82SNAPPY\0";
/// Spark's blocks have 32 KB, and lz4-java allows this much.
const LARGEST_BLOCK: usize = 32 << 20;

/// Reads one block, and unpacks it into the empty buffer that it is given.
pub type Codec = fn(&mut dyn BufRead, &mut Vec<u8>) -> io::Result<()>;

pub struct Blocks<R> {
    packed: R,
    codec: Codec,
    block: Cursor<Vec<u8>>,
    /// A reader may ask again after a failure, and must not get what follows a bad block.
    failure: Option<ErrorKind>,
}

impl<R: BufRead> Blocks<R> {
    pub fn new(packed: R, codec: Codec) -> Self {
        Self { packed, codec, block: Cursor::default(), failure: None }
    }
}

impl<R: BufRead> Read for Blocks<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.failure.map_or(Ok(()), Err)?;
        while self.block.fill_buf()?.is_empty() && !self.packed.fill_buf()?.is_empty() {
            self.block.set_position(0);
            self.block.get_mut().clear();
            (self.codec)(&mut self.packed, self.block.get_mut()).inspect_err(|why| self.failure = Some(why.kind()))?;
        }
        self.block.read(buffer)
    }
}

fn damaged() -> io::Error {
    io::Error::new(ErrorKind::InvalidData, "a block cannot be unpacked")
}

fn room_for(length: usize) -> io::Result<Vec<u8>> {
    if length > LARGEST_BLOCK { Err(damaged()) } else { Ok(vec![0; length]) }
}

fn take(stream: &mut dyn BufRead, length: usize) -> io::Result<Vec<u8>> {
    let mut taken = room_for(length)?;
    stream.read_exact(&mut taken).map(|()| taken)
}

pub fn lz4(stream: &mut dyn BufRead, plain: &mut Vec<u8>) -> io::Result<()> {
    const SEED: u32 = 0x9747_b28c;
    let (mark, [method]) = (bytes::<8>(stream)?, bytes(stream)?);
    let mut number = || bytes(stream).map(u32::from_le_bytes);
    let (packed_length, plain_length, checksum) = (number()?, number()? as usize, number()?);
    if mark != *LZ4_MARK {
        return Err(damaged());
    }
    let packed = take(stream, packed_length as usize)?;
    if method >> 4 == 1 {
        *plain = packed;
    } else {
        *plain = room_for(plain_length)?;
        lz4_flex::block::decompress_into(&packed, plain).or(Err(damaged()))?;
    }
    // lz4-java keeps 28 bits of it.
    let is_sound = plain.is_empty() || XxHash32::oneshot(SEED, plain) & 0x0fff_ffff == checksum;
    is_sound.then_some(()).ok_or_else(damaged)
}

pub fn snappy(stream: &mut dyn BufRead, plain: &mut Vec<u8>) -> io::Result<()> {
    let length = bytes::<4>(stream)?;
    if SNAPPY_MARK.starts_with(&length) {
        return bytes::<12>(stream).map(drop);
    }
    let packed = take(stream, u32::from_be_bytes(length) as usize)?;
    *plain = room_for(snap::raw::decompress_len(&packed).or(Err(damaged()))?)?;
    snap::raw::Decoder::new().decompress(&packed, plain).map(drop).or(Err(damaged()))
}

pub fn lzf(stream: &mut dyn BufRead, plain: &mut Vec<u8>) -> io::Result<()> {
    let [b'Z', b'V', is_packed @ (0 | 1), high, low] = bytes(stream)? else { return Err(damaged()) };
    let length = usize::from(u16::from_be_bytes([high, low]));
    if is_packed == 0 {
        return take(stream, length).map(|stored| *plain = stored);
    }
    let plain_length = usize::from(u16::from_be_bytes(bytes(stream)?));
    unpack_lzf(&take(stream, length)?, plain).filter(|()| plain.len() == plain_length).ok_or_else(damaged)
}

/// Each step is a run of up to 32 bytes as they are, or a copy of earlier ones.
fn unpack_lzf(mut packed: &[u8], plain: &mut Vec<u8>) -> Option<()> {
    while let Some(&control) = packed.split_off_first() {
        let (length, low_bits) = (usize::from(control >> 5), usize::from(control & 31));
        if length == 0 {
            plain.extend(packed.split_off(..=low_bits)?);
            continue;
        }
        let length = 2 + length + if length == 7 { usize::from(*packed.split_off_first()?) } else { 0 };
        let start = plain.len().checked_sub((low_bits << 8) + usize::from(*packed.split_off_first()?) + 1)?;
        (start..start + length).for_each(|place| plain.push(plain[place]));
    }
    Some(())
}
