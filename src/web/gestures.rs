//! Tells clicks, drags and pinches apart, for mouse, pen and touch alike.

use crate::view::draw::Point;
use wasm_bindgen::JsCast;
use web_sys::{Element, MouseEvent, PointerEvent};

/// A hand is never quite still.
const CLICK_SLACK: f32 = 4.0;

pub enum Gesture {
    Hover(Point),
    Leave,
    Press(Point),
    Click(Point),
    /// `by` is the movement along x since the last one.
    Drag {
        from: f32,
        to: f32,
        by: f32,
    },
    /// `factor` is above 1 when the fingers close.
    Pinch {
        middle: f32,
        factor: f32,
    },
}

#[derive(Default)]
pub struct Tracker {
    /// Each pointer that is down, and its latest x.
    pointers: Vec<(i32, f32)>,
    start: f32,
    has_moved: bool,
}

/// Where `event` is, from the corner of `element`.
pub fn position(event: &MouseEvent, element: &Element) -> Point {
    let corner = element.get_bounding_client_rect();
    ((f64::from(event.client_x()) - corner.left()) as f32, (f64::from(event.client_y()) - corner.top()) as f32)
}

impl Tracker {
    pub fn follow(&mut self, event: &PointerEvent) -> Option<Gesture> {
        let element: Element = event.target()?.dyn_into().ok()?;
        let (id, point) = (event.pointer_id(), position(event, &element));
        let place = self.pointers.iter().position(|(known, _)| *known == id);
        match (event.type_().as_str(), place) {
            ("pointerdown", None) if event.button() == 0 => {
                // So that a drag goes on outside the element.
                let _ = element.set_pointer_capture(id);
                self.pointers.push((id, point.0));
                (self.start, self.has_moved) = (point.0, self.pointers.len() > 1);
                Some(Gesture::Press(point))
            }
            ("pointermove", None) => Some(Gesture::Hover(point)),
            ("pointermove", Some(place)) => self.moved(place, point.0),
            ("pointerup" | "pointercancel", Some(place)) => {
                self.pointers.remove(place);
                (event.type_() == "pointerup" && !self.has_moved).then_some(Gesture::Click(point))
            }
            ("pointerleave", _) => Some(Gesture::Leave),
            _ => None,
        }
    }

    fn moved(&mut self, place: usize, x: f32) -> Option<Gesture> {
        self.has_moved |= (x - self.start).abs() > CLICK_SLACK;
        if !self.has_moved {
            return None;
        }
        let before = std::mem::replace(&mut self.pointers[place].1, x);
        let other = self.pointers.iter().enumerate().find(|(other, _)| *other != place).map(|(_, (_, x))| *x);
        Some(match other {
            Some(other) => {
                let apart = |x: f32| (x - other).abs().max(CLICK_SLACK * 4.0);
                Gesture::Pinch { middle: (x + other) / 2.0, factor: apart(before) / apart(x) }
            }
            None => Gesture::Drag { from: self.start, to: x, by: x - before },
        })
    }
}
