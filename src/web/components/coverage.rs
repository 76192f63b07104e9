//! How much of the log was understood, and what it cannot show.

use super::details::facts;
use crate::text::thousands;
use crate::trace::Subject;
use crate::web::controls::Controls;
use crate::web::hooks::use_answer;
use crate::web::protocol::{Describe, Example, Summary};
use std::rc::Rc;
use yew::prelude::*;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub summary: Rc<Summary>,
    pub controls: Controls,
}

#[component]
pub fn Coverage(Props { summary, controls }: &Props) -> Html {
    let master = use_answer(&controls.engine, Some(Describe { subject: Subject::Cluster }));
    let lines = &summary.lines;
    let counts = [(lines.used, "understood"), (lines.ignored, "ignored"), (lines.malformed, "malformed")];
    html! {
        <div class="coverage" tabindex="0" role="group" aria-label="Coverage of the log">
            <section>
                <h2>{"What this log cannot show"}</h2>
                <ul class="blind-spots">
                    for spot in &summary.blind_spots { <li>{&spot.summary}{" "}<span class="remedy">{&spot.remedy}</span></li> }
                    <li>{"No master's log says what a framework wants, or why it declines. "}<span class="remedy">{"Read the scheduler's own log."}</span></li>
                </ul>
                <h2>{"The master"}</h2>
                if let Some(master) = master { {facts(&master.facts, controls)} }
            </section>
            <section>
                <h2>{"Lines"}</h2>
                <ul class="line-counts">{for counts.map(|(count, what)| html! { <li><strong>{thousands(count)}</strong>{" "}{what}</li> })}</ul>
                {examples("Malformed: a known message that could not be read", &lines.malformed_examples)}
                {examples("Ignored: nothing in them is needed", &lines.ignored_examples)}
            </section>
        </div>
    }
}

fn examples(heading: &'static str, examples: &[Example]) -> Html {
    let example = |Example { caption, number, text }: &Example| {
        html! { <li><span class="remedy">{format!("{caption} · line {}", thousands(*number))}</span><code>{text}</code></li> }
    };
    html! { if !examples.is_empty() { <h3>{heading}</h3><ul class="examples">{for examples.iter().map(example)}</ul> } }
}
