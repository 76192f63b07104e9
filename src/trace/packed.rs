//! A run of events in a few bytes each. A large log has tens of millions, and they are only ever read in turn.

use super::event::Event;
use super::time::Micros;
use postcard::ser_flavors::Flavor;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::marker::PhantomData;

/// Each instant and line is kept as the step from the one before, and every number in as few bytes as it needs.
#[derive(Clone)]
pub struct Packed<T>(Box<[u8]>, PhantomData<T>);

impl<T: Serialize + DeserializeOwned> Packed<T> {
    pub fn new(events: &[Event<T>]) -> Self {
        let mut bytes = Vec::with_capacity(16 * events.len());
        let (mut at, mut line): (Micros, u32) = (0, 0);
        for event in events {
            let step = (event.at.wrapping_sub(at), event.line.wrapping_sub(line) as i32, &event.what);
            // Neither writing to memory nor any event can fail.
            let _ = postcard::serialize_with_flavor(&step, ByteByByte(&mut bytes));
            (at, line) = (event.at, event.line);
        }
        // A copy leaves no gap behind it in the heap.
        Self(bytes.as_slice().into(), PhantomData)
    }

    pub fn iter(&self) -> impl Iterator<Item = Event<T>> + '_ {
        let (mut rest, mut at, mut line): (&[u8], Micros, u32) = (&self.0, 0, 0);
        std::iter::from_fn(move || {
            let ((later, further, what), after) = postcard::take_from_bytes::<(Micros, i32, T)>(rest).ok()?;
            (rest, at, line) = (after, at.wrapping_add(later), line.wrapping_add_signed(further));
            Some(Event { at, line, what })
        })
    }
}

/// A number has one or two, and in WebAssembly a copy of any length is a costly call.
struct ByteByByte<'a>(&'a mut Vec<u8>);

impl Flavor for ByteByByte<'_> {
    type Output = ();

    #[inline(always)]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.0.push(byte);
        Ok(())
    }

    fn finalize(self) -> postcard::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn gives_back_what_it_was_given(fields: Vec<(Micros, u32, Option<u64>)>) {
            let events: Vec<_> = fields.into_iter().map(|(at, line, what)| Event { at, line, what }).collect();
            prop_assert_eq!(Packed::new(&events).iter().collect::<Vec<_>>(), events);
        }
    }
}
