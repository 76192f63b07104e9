//! Draws a sample where nobody sees it, while the first screen waits.
//!
//! A browser compiles each function, and finds each font, when it is first used. The user's first log would wait for that.

use super::workspace::Workspace;
use crate::web::loader::{Action, Loader, Log};
use wasm_bindgen::JsCast;
use web_sys::{Element, ShadowRootInit, ShadowRootMode};
use yew::prelude::*;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub sample: Log,
    pub loader: UseReducerDispatcher<Loader>,
}

#[component]
pub fn Rehearsal(Props { sample, loader }: &Props) -> Html {
    let (host, stage) = (use_node_ref(), use_state(|| None::<Element>));
    use_effect_with((host.clone(), stage.setter()), |(host, stage)| stage.set(host.cast().and_then(stage_in)));
    let on_drawn = use_callback(loader.clone(), |(), loader| loader.dispatch(Action::SampleDrawn));
    let workspace = html! { <Workspace log={sample.clone()} is_shown=false {on_drawn} on_try={Callback::noop()} /> };
    html! {
        <>
            <div ref={host} class="rehearsal" />
            if let Some(stage) = &*stage { {create_portal(workspace, stage.clone())} }
        </>
    }
}

/// A closed shadow root, so that no search of the document finds the sample. It has the page's styles.
fn stage_in(host: Element) -> Option<Element> {
    let root = host.attach_shadow(&ShadowRootInit::new(ShadowRootMode::Closed)).ok()?;
    let styles = gloo::utils::document().query_selector_all("style").ok()?;
    for place in 0..styles.length() {
        root.append_child(&styles.get(place)?.clone_node_with_deep(true).ok()?).ok()?;
    }
    Some(root.append_child(&gloo::utils::document().create_element("main").ok()?.into()).ok()?.unchecked_into())
}
