//! Animation frames, and whether anyone can see them.

use gloo::render::request_animation_frame;
use js_sys::Array;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{Element, IntersectionObserver, IntersectionObserverEntry};
use yew::prelude::*;

/// After the tab has been in the background, play goes on from where it was.
const LONGEST_FRAME_MS: f64 = 250.0;

/// While `is_playing`, tells `on_frame` at each frame how many milliseconds have passed since the last.
#[hook]
pub fn use_frames(is_playing: bool, on_frame: Callback<f64>) {
    let latest = use_mut_ref(Callback::noop);
    // Its number and its time. A browser with a coarse clock gives two frames the same time.
    let last_frame = use_state(|| None::<(u64, f64)>);
    *latest.borrow_mut() = on_frame;
    let setter = last_frame.setter();
    use_effect_with((is_playing, *last_frame), move |&(is_playing, last)| {
        if !is_playing && last.is_some() {
            setter.set(None);
        }
        let frame = is_playing.then(|| {
            request_animation_frame(move |now_ms| {
                let on_frame = latest.borrow().clone();
                let (number, last_ms) = last.unwrap_or((0, now_ms));
                on_frame.emit((now_ms - last_ms).min(LONGEST_FRAME_MS));
                setter.set(Some((number + 1, now_ms)));
            })
        });
        move || drop(frame)
    });
}

#[hook]
pub fn use_is_on_screen(node: &NodeRef) -> bool {
    let is_on_screen = use_state_eq(|| true);
    let setter = is_on_screen.setter();
    use_effect_with(node.clone(), move |node| {
        let on_change = Closure::<dyn Fn(Array)>::new(move |entries: Array| {
            setter.set(entries.at(-1).unchecked_into::<IntersectionObserverEntry>().is_intersecting())
        });
        let observer = IntersectionObserver::new(on_change.as_ref().unchecked_ref()).ok();
        observer.iter().zip(node.cast::<Element>()).for_each(|(observer, element)| observer.observe(&element));
        move || {
            observer.iter().for_each(IntersectionObserver::disconnect);
            drop(on_change);
        }
    });
    *is_on_screen
}
