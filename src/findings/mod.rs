use crate::{
    api::Finding,
    logs::{Logs, Run},
};
pub fn of_run(_: &Logs, _: &Run) -> Vec<Finding> {
    Vec::new()
}
pub const KINDS: &[&str] = &[];
