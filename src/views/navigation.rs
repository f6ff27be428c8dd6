//! The tabs beside every page. Only what these logs have is offered.

use super::{Scope, dispatch};
use crate::{
    api::{Link, Tab, View},
    model::{Trace, nccl::Job},
};

/// An offer says whether the logs have anything for a view.
#[derive(Clone, Copy, Default)]
pub struct Offer {
    has_content: bool,
    /// The tab shows this number beside its label.
    count: Option<u64>,
}

impl Offer {
    pub fn always(_: Scope) -> Self {
        Self::when(true)
    }

    pub fn when(has_content: bool) -> Self {
        Self { has_content, count: None }
    }

    pub fn counted(count: usize) -> Self {
        Self { has_content: count > 0, count: Some(count as u64) }
    }

    /// Offers nothing where the run has no trace.
    pub fn of_trace(scope: Scope, offer: impl FnOnce(&Trace) -> Self) -> Self {
        scope.process.map(|process| offer(process.trace)).unwrap_or_default()
    }

    /// Offers nothing where the run has no NCCL lines.
    pub fn of_job(scope: Scope, offer: impl FnOnce(&Job) -> Self) -> Self {
        scope.run.job.as_ref().map(offer).unwrap_or_default()
    }
}

/// What each view offers for one process of one run. On a large log, that takes longer to learn than most pages do.
pub struct Offers {
    place: (usize, Option<usize>),
    all: Vec<(View, &'static str, Offer)>,
}

impl Offers {
    /// Keeps the `earlier` ones if they are of the same place.
    pub fn of(scope: Scope, earlier: Option<Self>) -> Self {
        let place = (scope.run_index(), scope.process.map(|process| process.index));
        earlier.filter(|own| own.place == place).unwrap_or_else(|| Self { place, all: dispatch::tabs(scope) })
    }
}

/// The current view keeps its tab even where it has nothing to show.
pub fn tabs(scope: Scope, offers: &Offers) -> Vec<Tab> {
    // A list that is narrowed to one compile is a page of that compile. A report about one is not.
    let is_of_one_compile = !scope.route.text("compile").is_empty() && scope.route.view != View::Report;
    let section = if is_of_one_compile { View::Compiles } else { dispatch::section_of(&scope.route.view) };
    let offered = offers.all.iter().filter(|(view, _, offer)| offer.has_content || *view == section).cloned();
    let tab = |(view, label, offer): (View, &str, Offer)| Tab {
        is_current: view == section,
        link: Link::new(label, scope.route_to(view)),
        count: offer.count,
    };
    offered.map(tab).collect()
}
