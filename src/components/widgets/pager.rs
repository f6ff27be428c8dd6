//! Steps through a list that is longer than one answer.

use yew::prelude::*;

use crate::{
    api::{Arrangement, Window, units},
    components::hooks::use_navigation,
};

#[derive(PartialEq, Properties)]
pub struct Props {
    /// The list's name in the route.
    pub name: AttrValue,
    pub window: Window,
}

#[component]
pub fn Pager(Props { name, window }: &Props) -> Html {
    let navigation = use_navigation();
    let Window { page, page_size, shown, .. } = *window;
    if shown <= page_size || page_size == 0 {
        return Html::default();
    }
    let last = (shown - 1) / page_size;
    let button = |label: &str, to: usize| {
        let (navigation, name) = (navigation.clone(), name.clone());
        let onclick = move |_| {
            navigation.adjust(|route| Arrangement { page: to, ..Arrangement::read(&route, &name) }.write(route, &name))
        };
        html! { <button type="button" disabled={to == page} {onclick}>{label}</button> }
    };
    let [first_shown, last_shown, all] =
        [page * page_size + 1, shown.min((page + 1) * page_size), shown].map(|number| units::count(number as u64));
    html! {
        <div class="controls pager">
            {button("First", 0)}
            {button("Previous", page.saturating_sub(1))}
            <span class="figures">{format!("{first_shown} to {last_shown} of {all}")}</span>
            {button("Next", last.min(page + 1))}
            {button("Last", last)}
        </div>
    }
}
