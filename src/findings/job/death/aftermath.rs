//! Words what followed from a death: its victims, in the order in which they fell.

use indexmap::IndexMap;
use itertools::Itertools;

use crate::{
    analysis::job::end::{End, Part},
    api::units,
    model::output::Report,
    order::Ordered,
};

/// `culprits` are the ranks that the finding blames.
pub fn of(end: &End, culprits: &[u32]) -> String {
    let mut victims = end.victims();
    victims.retain(|rank| culprits.binary_search(rank).is_err());
    let root_cause =
        end.signs.iter().filter(|sign| sign.event.exit().is_some_and(|own| own.report == Report::RootCause));
    let misled = root_cause.filter_map(|sign| sign.event.who.rank).filter(|rank| victims.contains(rank)).collect_vec();

    let mut by_fate = IndexMap::<&str, Vec<u32>>::new();
    // A victim's own words say more than the signal that ended it.
    for sign in end.signs.iter().ordered_by_key(|sign| sign.part >= Part::Terminated) {
        let fate = match sign.part {
            Part::Waited => "timed out waiting",
            Part::PeerGone | Part::LostContact => "lost the connection",
            Part::Terminated => "had to be stopped",
            _ => continue,
        };
        let fallen = sign.ranks.iter().filter(|rank| victims.remove(rank)).collect_vec();
        fallen.into_iter().for_each(|rank| by_fate.entry(fate).or_default().push(*rank));
    }
    let named =
        |ranks: Vec<u32>| units::shortened(&units::ranks(&ranks.into_iter().ordered().dedup().collect_vec()), 80);
    let fates = by_fate.into_iter().map(|(fate, ranks)| format!("{} {fate}", named(ranks))).join("; then ");
    let restarts = end.restarts.len();
    let parts = [
        (!fates.is_empty()).then(|| format!("Victims: {fates}.")),
        (!misled.is_empty()).then(|| {
            let what = if misled.len() == 1 { "is a victim" } else { "are victims" };
            format!("torchrun's \"Root Cause\" names {}, which {what}.", named(misled))
        }),
        (restarts > 0).then(|| format!("The job was started {}.", units::plural(restarts + 1, "time"))),
    ];
    parts.into_iter().flatten().join(" ")
}
