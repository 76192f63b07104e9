//! What heads the page: warnings about the input, findings, and the main thing that the log cannot show.

use super::parts::{Icon, icon, inferred_badge, link_button};
use crate::diagnose::Finding;
use crate::text::counted;
use crate::trace::Subject;
use crate::web::controls::Controls;
use crate::web::protocol::{LineScope, Summary};
use crate::web::state::{Action, Tab};
use std::rc::Rc;
use yew::prelude::*;

const SHOWN_AT_FIRST: usize = 2;
const SHOWN_ON_REQUEST: usize = 20;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub summary: Rc<Summary>,
    pub controls: Controls,
}

#[component]
pub fn Findings(Props { summary, controls }: &Props) -> Html {
    let shown = use_state(|| SHOWN_AT_FIRST);
    let hidden = summary.findings.len().saturating_sub(*shown);
    let show_more = Callback::from({
        let shown = shown.clone();
        move |_| shown.set(*shown + SHOWN_ON_REQUEST)
    });
    html! {
        <ul class="findings">
            for warning in &summary.warnings {
                <li class="finding warning">{icon(Icon::Warning)}<p>{warning}</p></li>
            }
            {for summary.findings.iter().take(*shown).map(|found| finding(found, controls))}
            if hidden > 0 { <li class="finding plain">{link_button(counted(hidden, "more finding"), show_more)}</li> }
            if let Some(spot) = summary.blind_spots.iter().find(|spot| spot.is_major) {
                <li class="finding plain">
                    {icon(Icon::Info)}
                    <p>{format!("{} {} · ", spot.summary, spot.remedy)}{link_button("What this log cannot show", controls.sends(|| Action::Open(Tab::Coverage)))}</p>
                </li>
            }
        </ul>
    }
}

fn finding(finding: &Finding, controls: &Controls) -> Html {
    let (span, tenant, lines) = (finding.span, finding.tenant, finding.lines.clone());
    let show = controls.on(move |controls, _| {
        controls.send(Action::Fit(span));
        let middle = span.start + span.length() / 2;
        controls.send(tenant.map_or(Action::SetCursor(middle), |tenant| Action::Mark(Subject::Tenant(tenant), middle)));
    });
    html! {
        <li class="finding note">
            {icon(Icon::Clock)}
            <p>{&finding.summary}{" "} if finding.inferred { {inferred_badge()} }</p>
            <span class="actions">
                <button type="button" onclick={show}>{"Show"}</button>
                <button type="button" onclick={controls.sends(move || Action::ShowLines(LineScope::Numbered(lines.clone())))}>{"Lines"}</button>
            </span>
        </li>
    }
}
