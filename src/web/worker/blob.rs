//! A browser's file as a [`Source`], a slice at a time, so that it is never in memory whole.
//!
//! A slice can be read at any time, but the worker then stands still. A stream is filled while the worker parses, and
//! has to be waited for. So the stream is used wherever there is a chance to wait.

use super::stream::Stream;
use crate::input::Source;
use js_sys::Uint8Array;
use std::cell::RefCell;
use std::future::poll_fn;
use std::io::{self, Read, Seek, SeekFrom};
use std::rc::Rc;
use std::task::{Context, Poll, Waker};
use wasm_bindgen::JsValue;
use web_sys::{Blob, File, FileReaderSync};

/// Each slice has a cost of its own, so the longer a file is read in turn, the larger they get, up to this.
const LARGEST_SLICE_BYTES: u32 = 4 << 20;

struct State {
    blob: Blob,
    position: u64,
    /// What has been fetched from `position` on. It lies outside WebAssembly's memory.
    ahead: Option<Uint8Array>,
    last_slice: u32,
    /// It goes on after `ahead`.
    stream: Option<Stream>,
    can_stream: bool,
}

struct Reader(Rc<RefCell<State>>);

pub fn source(file: File) -> Source {
    let (name, can_stream) = (file.name(), file.size() > LARGEST_SLICE_BYTES.into());
    let state = Rc::new(RefCell::new(State {
        blob: file.into(),
        position: 0,
        ahead: None,
        last_slice: 0,
        stream: None,
        can_stream,
    }));
    Source::new(name, Reader(state.clone())).fetching_ahead(Box::new(move || {
        let is_due = state.borrow().can_stream && state.borrow().ahead.is_none();
        let state = state.clone();
        is_due.then(|| {
            Box::pin(async move {
                // Slices still work in a browser without such streams, and they report any trouble with the file.
                if stream_more(&state).await.is_err() {
                    let mut state = state.borrow_mut();
                    (state.can_stream, state.stream) = (false, None);
                }
            }) as _
        })
    }))
}

async fn stream_more(state: &RefCell<State>) -> Result<(), JsValue> {
    let turn = state.borrow_mut().stream()?.turn_of_browser();
    turn.await?;
    let part = poll_fn(|context| state.borrow_mut().stream()?.poll_part(context)).await?;
    state.borrow_mut().ahead = part;
    Ok(())
}

impl State {
    fn stream(&mut self) -> Result<&mut Stream, JsValue> {
        let open = || Stream::open(&self.blob.slice_with_f64(self.position as f64)?);
        let stream = self.stream.take().map_or_else(open, Ok)?;
        Ok(self.stream.insert(stream))
    }

    /// A line can go on in the next part, which is mostly there already.
    fn streamed_by_now(&mut self) -> Option<Uint8Array> {
        match self.stream.as_mut()?.poll_part(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(Ok(part)) => part,
            _ => None,
        }
    }

    fn slice(&mut self, wanted: usize) -> Result<Uint8Array, JsValue> {
        self.stream = None;
        self.last_slice = (4 * self.last_slice).max(wanted as u32).min(LARGEST_SLICE_BYTES);
        let start = self.position as f64;
        let slice = self.blob.slice_with_f64_and_f64(start, start + f64::from(self.last_slice))?;
        Ok(Uint8Array::new(&FileReaderSync::new()?.read_as_array_buffer(&slice)?.into()))
    }
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let refused =
            |_| io::Error::other("the browser refuses; it may be a folder, or have changed since it was chosen");
        let mut state = self.0.borrow_mut();
        let at_hand = state.ahead.take().or_else(|| state.streamed_by_now());
        let bytes = at_hand.map_or_else(|| state.slice(buffer.len()), Ok).map_err(refused)?;
        let (length, count) = (bytes.length(), buffer.len().min(bytes.length() as usize));
        bytes.subarray(0, count as u32).copy_to(&mut buffer[..count]);
        state.ahead = ((count as u32) < length).then(|| bytes.subarray(count as u32, length));
        state.position += count as u64;
        Ok(count)
    }
}

impl Seek for Reader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let mut state = self.0.borrow_mut();
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(by) => state.position.checked_add_signed(by),
            SeekFrom::End(by) => (state.blob.size() as u64).checked_add_signed(by),
        };
        (state.position, state.ahead, state.last_slice) = (position.ok_or(io::ErrorKind::InvalidInput)?, None, 0);
        state.stream = None;
        Ok(state.position)
    }
}
