//! Keeps the browser reading a file some megabytes ahead of the parser.
//!
//! Chromium by itself keeps 2 MB ready, which the parser uses up in a few milliseconds. Whenever one of its threads is
//! held up for longer, the worker would stand still.

use js_sys::{Array, Function, Object, Promise, Reflect, Uint8Array};
use std::collections::VecDeque;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, MessageChannel, ReadableStreamByobReader};

/// Half of what Chromium keeps ready, so that it reads on while one is parsed.
const PART_BYTES: u32 = 1 << 20;
/// More are no faster.
const PARTS_AHEAD: usize = 8;

pub struct Stream {
    reader: ReadableStreamByobReader,
    /// In the order of the file, each with the number of bytes that it asks for.
    reads: VecDeque<(JsFuture, u32)>,
    /// No read asks for more than the file has, so none waits for the stream to close.
    unasked: u64,
    /// The part that was given out last. Its memory is filled again.
    lent: Option<Uint8Array>,
    turns: MessageChannel,
}

impl Stream {
    /// It fails in a browser that cannot stream a file into given memory.
    pub fn open(blob: &Blob) -> Result<Self, JsValue> {
        let (reader, turns) = (ReadableStreamByobReader::new(&blob.stream())?, MessageChannel::new()?);
        Ok(Self { reader, reads: VecDeque::new(), unasked: blob.size() as u64, lent: None, turns })
    }

    /// The browser fills parts only between the worker's tasks. This ends one, sooner than a timer could.
    pub fn turn_of_browser(&self) -> JsFuture {
        JsFuture::from(Promise::new(&mut |go_on, _| {
            self.turns.port1().set_onmessage(Some(&go_on));
            // A null can always be posted.
            let _ = self.turns.port2().post_message(&JsValue::NULL);
        }))
    }

    /// The next part, or `None` at the end. The one before must be done with.
    pub fn poll_part(&mut self, context: &mut Context<'_>) -> Poll<Result<Option<Uint8Array>, JsValue>> {
        while self.reads.len() < PARTS_AHEAD && self.unasked > 0 {
            self.ask()?;
        }
        let Some((read, asked)) = self.reads.front_mut() else { return Poll::Ready(Ok(None)) };
        let (result, asked) = (ready!(Pin::new(read).poll(context)), *asked);
        self.reads.pop_front();
        let part: Uint8Array = Reflect::get(&result?, &"value".into())?.dyn_into()?;
        // Older browsers give what they have, however much is asked for.
        self.unasked += u64::from(asked.saturating_sub(part.length()));
        self.lent = Some(part).filter(|part| part.length() > 0);
        Poll::Ready(Ok(self.lent.clone()))
    }

    fn ask(&mut self) -> Result<(), JsValue> {
        let length = self.unasked.min(PART_BYTES.into()) as u32;
        let memory = self.lent.take().unwrap_or_else(|| Uint8Array::new_with_length(PART_BYTES)).buffer();
        let room = Uint8Array::new_with_byte_offset_and_length(&memory, 0, length);
        // web-sys has no `read` with options.
        let (read, options): (Function, _) = (Reflect::get(&self.reader, &"read".into())?.dyn_into()?, Object::new());
        Reflect::set(&options, &"min".into(), &length.into())?;
        let filled: Promise = read.call2(&self.reader, &room, &options)?.dyn_into()?;
        self.reads.push_back((filled.into(), length));
        self.unasked -= u64::from(length);
        Ok(())
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // A stream that has failed refuses to be cancelled, which is no news.
        let _ = Promise::all_settled(&Array::of1(&self.reader.cancel()));
        self.turns.port1().close();
    }
}
