//! State that components share: the route, the session, and answers from the workers.

mod answer;
mod fit;
mod highlight;
mod navigation;
mod place;

pub use answer::{use_answer, use_session, use_update};
pub use fit::use_tight_fit;
pub use highlight::use_tokens;
pub use navigation::{Navigation, use_navigation, use_navigation_at, use_navigation_root};
pub use place::{forget_places, use_place};

use gloo::events::{EventListener, EventListenerOptions};
use wasm_bindgen::JsCast;
use yew::prelude::*;

/// Listens on the window while the component lives, always with the latest `listener`.
#[hook]
pub fn use_window_event<E, F>(name: &'static str, listener: F)
where
    E: JsCast + 'static,
    F: Fn(&E) + 'static,
{
    let latest = use_mut_ref(|| None);
    latest.replace(Some(std::rc::Rc::new(listener)));
    use_effect_with((), move |()| {
        let options = EventListenerOptions::enable_prevent_default();
        let registered = EventListener::new_with_options(&gloo::utils::window(), name, options, move |event| {
            let listener = latest.borrow().clone();
            listener.into_iter().for_each(|listener| listener(event.unchecked_ref()));
        });
        move || drop(registered)
    });
}
