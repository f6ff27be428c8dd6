//! The stretch of time that the timeline shows.

use crate::api::Route;

const KEY: &str = "timeline.view";
const SHORTEST_MICROSECONDS: f64 = 10.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewport {
    pub start: f64,
    pub end: f64,
    /// Of the whole timeline, which the viewport stays inside.
    duration: f64,
}

impl Viewport {
    pub fn read(route: &Route, duration: f64) -> Self {
        let whole = Self { start: 0.0, end: duration, duration };
        let number = |text: &str| text.parse::<u64>().ok().map(|number| number as f64);
        let stored = route.text(KEY).split_once('-').and_then(|(start, end)| number(start).zip(number(end)));
        stored.map_or(whole, |(start, end)| whole.showing(start, end - start))
    }

    pub fn write(self, route: Route) -> Route {
        route.with(
            KEY,
            if self.span() < self.duration { format!("{:.0}-{:.0}", self.start, self.end) } else { String::new() },
        )
    }

    pub fn span(self) -> f64 {
        self.end - self.start
    }

    pub fn showing(self, start: f64, span: f64) -> Self {
        let span = span.max(SHORTEST_MICROSECONDS).min(self.duration);
        let start = start.min(self.duration - span).max(0.0);
        Self { start, end: start + span, ..self }
    }

    pub fn around(self, start: f64, end: f64) -> Self {
        let margin = (end - start).max(100.0) / 4.0;
        self.showing(start - margin, end - start + 2.0 * margin)
    }

    /// Keeps the moment at `share` of the width where it is.
    pub fn zoomed(self, factor: f64, share: f64) -> Self {
        let span = (self.span() * factor).max(SHORTEST_MICROSECONDS);
        self.showing(self.start + share * (self.span() - span), span)
    }

    pub fn panned(self, share: f64) -> Self {
        self.showing(self.start + share * self.span(), self.span())
    }

    /// Where `time` is, as a share of the width.
    pub fn share(self, time: f64) -> f64 {
        (time - self.start) / self.span()
    }
}
