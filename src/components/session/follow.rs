//! Keeps the open logs in step with a running job, until the user opens others.

use futures_channel::oneshot;
use js_sys::Date;

use super::{Following, Phase, Session};
use crate::{
    api::Answer,
    components::{browser, followed::Mirror, worker_link::Urgency},
    workers::protocol::{NamedFile, ToEngine},
};

const SHORTEST_PAUSE_MS: f64 = 1000.0;
/// Each update reads all of the logs again, so a large one is followed by a pause that is so many times as long.
const PAUSE_FACTOR: f64 = 4.0;
/// A file may vanish between the list and its download.
const MOST_FAILURES: u32 = 3;

impl Session {
    pub(super) async fn follow(self, mut mirror: Mirror) {
        let state = &self.0;
        let worker = state.restarts.get();
        let is_wanted = || state.restarts.get() == worker && !state.is_loading.get() && state.loads.get() == 0;
        let (mut updates, mut failures) = (0, 0);
        let show =
            |following| state.set_phase.emit(Phase::Ready { load: 0, refusal: None, following: Some(following) });
        state.set_phase.emit(Phase::Waiting);
        while is_wanted() {
            let started = Date::now();
            // What a dialog offers to share must stay what it has shown.
            let is_paused = browser::shows("dialog[open]");
            let update = if is_paused { Ok(None) } else { mirror.update().await };
            failures = if update.is_err() { failures + 1 } else { 0 };
            match update {
                _ if !is_wanted() => return,
                Err(why) if failures == MOST_FAILURES && updates == 0 => {
                    return state.set_phase.emit(Phase::Refused(why));
                }
                Err(_) if failures == MOST_FAILURES => return show(Following { updates, has_stopped: true }),
                Ok(Some(files)) if self.replace_with(&files).await && is_wanted() => {
                    updates += 1;
                    state.operators_sent.take();
                    state.held.replace(files.into_iter().map(|file| (0, file)).collect());
                    state.open.replace(state.held.borrow().clone());
                    show(Following { updates, has_stopped: false });
                }
                _ => {}
            }
            browser::sleep(SHORTEST_PAUSE_MS.max(PAUSE_FACTOR * (Date::now() - started))).await;
        }
    }

    /// Returns whether the files hold a log by now.
    async fn replace_with(&self, files: &[NamedFile]) -> bool {
        let (done, answer) = oneshot::channel();
        self.send(ToEngine::Follow(files.into()), Urgency::Background, |opened: Answer<()>| drop(done.send(opened)));
        answer.await.is_ok_and(|opened| opened.is_ok())
    }
}
