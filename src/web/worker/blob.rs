//! A browser `Blob` as `Read + Seek`, a slice at a time, so that a file is never in memory whole.

use js_sys::Uint8Array;
use std::io::{self, Read, Seek, SeekFrom};
use wasm_bindgen::JsValue;
use web_sys::{Blob, FileReaderSync};

pub struct Reader {
    blob: Blob,
    position: u64,
}

impl Reader {
    pub fn new(blob: Blob) -> Self {
        Self { blob, position: 0 }
    }

    fn slice(&self, length: usize) -> Result<Uint8Array, JsValue> {
        let start = self.position as f64;
        let slice = self.blob.slice_with_f64_and_f64(start, start + length as f64)?;
        Ok(Uint8Array::new(&FileReaderSync::new()?.read_as_array_buffer(&slice)?.into()))
    }
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let refused =
            |_| io::Error::other("the browser refuses; it may be a folder, or have changed since it was chosen");
        let bytes = self.slice(buffer.len()).map_err(refused)?;
        let count = bytes.length() as usize;
        bytes.copy_to(&mut buffer[..count]);
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Reader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(by) => self.position.checked_add_signed(by),
            SeekFrom::End(by) => (self.blob.size() as u64).checked_add_signed(by),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
