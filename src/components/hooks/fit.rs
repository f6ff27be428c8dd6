//! Sets a table more tightly where it would not fit its frame. A style sheet cannot tell that.

use web_sys::Element;
use yew::prelude::*;

use super::use_window_event;

const TIGHT: &str = "data-tight";

/// Returns the reference to give to the frame. With other `columns`, the table is first tried at its ease again.
#[hook]
pub fn use_tight_fit(columns: Vec<String>) -> NodeRef {
    let frame = use_node_ref();
    let [on_columns, on_render, on_resize] = [(); 3].map(|()| frame.clone());
    use_effect_with(columns, move |_| loosen(&on_columns));
    use_effect(move || tighten(&on_render));
    use_window_event("resize", move |_: &Event| {
        loosen(&on_resize);
        tighten(&on_resize);
    });
    frame
}

fn loosen(frame: &NodeRef) {
    let _ = frame.cast::<Element>().map(|frame| frame.remove_attribute(TIGHT));
}

fn tighten(frame: &NodeRef) {
    let too_narrow = frame.cast::<Element>().filter(|frame| frame.scroll_width() > frame.client_width());
    let _ = too_narrow.map(|frame| frame.set_attribute(TIGHT, ""));
}
