//! The route, which lives in the URL fragment. Links change it by themselves; controls go through [`Navigation`].

use std::rc::Rc;

use wasm_bindgen::UnwrapThrowExt;
use yew::prelude::*;

use super::use_window_event;
use crate::{api::Route, components::browser};

#[derive(Clone, PartialEq)]
pub struct Navigation {
    pub route: Rc<Route>,
    set: UseStateSetter<Rc<Route>>,
}

impl Navigation {
    /// Changes the current view in place, so that Back leaves the view instead of undoing each keystroke.
    pub fn adjust(&self, change: impl FnOnce(Route) -> Route) {
        let route = change(browser::route());
        browser::replace_route(&route);
        self.set.set(route.into());
    }
}

#[hook]
pub fn use_navigation_root() -> Navigation {
    let navigation = use_navigation_at(browser::route);
    let set = navigation.set.clone();
    use_window_event("hashchange", move |_: &Event| set.set(browser::route().into()));
    navigation
}

#[hook]
pub fn use_navigation_at(first: fn() -> Route) -> Navigation {
    let route = use_state_eq(|| Rc::new(first()));
    Navigation { route: (*route).clone(), set: route.setter() }
}

#[hook]
pub fn use_navigation() -> Navigation {
    use_context().expect_throw("the app provides the navigation")
}
