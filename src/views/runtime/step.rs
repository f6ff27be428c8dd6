//! One step of a profile on the timeline.

use super::{chosen, route, split, steps, switcher};
use crate::{
    analysis::runtime::{seconds, timeline},
    api::{Answer, Block, Control, Link, Page, Timeline, Tone, Tracks, View, units},
    views::Scope,
};

pub fn page(scope: Scope, &index: &usize) -> Answer<Page> {
    let profile = chosen(scope)?;
    if let Some(digested) = scope.logs.inputs[profile.input].digested.as_ref().filter(|_| profile.tracks.is_empty()) {
        return Err(digested.not_held());
    }
    let index = index.min(profile.steps.len().saturating_sub(1));
    let step = profile.steps.get(index).ok_or("This profile has no step.")?;
    let name = if profile.marks_steps() { units::capitalised(&steps::name(step)) } else { "The whole profile".into() };
    let mut page = Page::new(format!("{name}: {}", units::duration(seconds(step.split.total()))));
    let option = |(index, step)| Link::new(steps::name(step), route(profile, View::Step(index)));
    let options = profile.steps.iter().enumerate().map(option).collect();
    let of_steps = (profile.steps.len() > 1).then(|| Control::Select { label: "Step".into(), options, chosen: index });
    page.add(Block::Controls(switcher(scope, profile, View::Step(index)).into_iter().chain(of_steps).collect()));
    page.add(split(profile, step.split.parts().map(seconds)));
    page.add(Block::Timeline(Timeline {
        tracks: Tracks::Step { input: profile.input, step: index },
        duration: (seconds(step.split.total()) * 1e6).max(1.0),
        rows: timeline::tracks(profile, step).iter().map(|(_, rows)| rows.len() as u32).sum(),
    }));
    page.note(
        Tone::Muted,
        "This shows the outer calls of the first tracks. For all of them, and for the events' arguments, open the same \
        file in Perfetto.",
    );
    Ok(page)
}
