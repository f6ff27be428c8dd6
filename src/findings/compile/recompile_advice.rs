//! Chooses the remedy for a function's recompiles, by what changed and by how the code uses it.

use itertools::Itertools;

use super::{
    remedies::{Remedy, input_recompiles as inputs, number_recompiles as numbers},
    value_use::{self, Use},
};
use crate::{
    analysis::compile::recompiles::History,
    api::Finding,
    formats::pattern::{contains_any, is_word_char},
    model::{FailedGuard, Frame, Property, Trace, user_frame},
};

/// `guards` are those of the most frequent cause.
pub fn advise(finding: &mut Finding, trace: &Trace, history: &History, guards: &[&FailedGuard]) {
    let guard = guards[0];
    let variable = &*guard.subject.variable;
    if is_several_layers(history) {
        return inputs::SHARED_WRAPPER.advise(finding, trace, "");
    } else if let Some(site) = pinned_at(history, guard) {
        return inputs::PINNED_SIZE.advise(finding, trace, &format!("`{}:{}`", site.file_name(), site.line));
    }
    let Some(remedy) = remedy(history, guards) else {
        finding.advice =
            "Compare the guards of two compiles in the history to see what the function depends on.".into();
        return;
    };
    let is_in_library = guard.site.as_ref().or(history.function()).is_some_and(Frame::is_library)
        && history.function().is_some_and(Frame::is_library);
    let needs_an_edit = [
        numbers::INDEX,
        numbers::POSITION,
        numbers::LOOP_BOUND,
        numbers::BRANCH,
        numbers::MODULE_INTEGER,
        numbers::CARRIED,
    ]
    .iter()
    .any(|other| other.id == remedy.id);
    if is_in_library && needs_an_edit {
        return remedy.advise_from_outside(finding, trace, &numbers::IN_LIBRARY);
    }
    remedy.advise(finding, trace, variable);
    if is_in_library && remedy.advice.contains("{}") {
        finding.advice += " That name is the library's: apply this to the value that your code passes in.";
    } else if let Some(dimension) = guard.subject.dimension.filter(|_| remedy.id == inputs::SECOND_SIZE.id)
        && !history.function().is_some_and(Frame::is_library)
        && !guard.subject.is_temporary()
    {
        finding.advice += &format!(
            " `torch._dynamo.mark_dynamic({variable}, {dimension})` before the first call would save the recompile."
        );
    }
}

/// Adds the remedy for a further cause, unless it has none or needs nothing else.
pub fn advise_also(finding: &mut Finding, trace: &Trace, history: &History, guards: &[&FailedGuard]) {
    let mut further = Finding::default();
    advise(&mut further, trace, history, guards);
    if further.remedy.is_some() && !finding.advice.contains(&further.advice) {
        finding.advice += &format!(" That alone will not end it. {}", further.advice);
    }
}

/// Dynamo's own wrapper was compiled for two lines that call nothing of the same name.
fn is_several_layers(history: &History) -> bool {
    let lines = history.compiles.iter().filter_map(|compile| user_frame(compile.stack.as_ref()?)?.code.as_deref());
    let called = |line: &str| {
        let before_brackets = line.rsplit('(').skip(1);
        before_brackets.filter_map(|text| text.rsplit(|c| !is_word_char(c)).next()).map(String::from).collect_vec()
    };
    history.function().is_some_and(Frame::is_dynamo)
        && lines.map(called).tuple_windows().any(|(one, other)| !one.iter().any(|name| other.contains(name)))
}

fn pinned_at<'a>(history: &History<'a>, guard: &FailedGuard) -> Option<&'a Frame> {
    let pinned = history.compiles.iter().flat_map(|compile| &compile.specializations);
    pinned.filter(|pinned| pinned.subject == guard.subject).find_map(|pinned| pinned.size_pinned_at())
}

fn remedy(history: &History, guards: &[&FailedGuard]) -> Option<&'static Remedy> {
    let guard = guards[0];
    let variable = &guard.subject.variable;
    Some(match guard.subject.property {
        Property::Size if hints_at(guards, "force_parameter_static_shapes") => &inputs::PARAMETER_SIZE,
        Property::Size if history.is_switch_to_dynamic() && branches_on_size(guards) => &inputs::SIZE_CONDITION,
        Property::Size if history.is_switch_to_dynamic() => &inputs::SECOND_SIZE,
        Property::Size if guard.expected.is_none() => &inputs::SIZE_CONDITION,
        Property::Size => &inputs::SIZES,
        _ if guard.subject.is_temporary() => &numbers::CARRIED,
        Property::Value => of_value(history, guards),
        Property::Ndim => &inputs::NDIM,
        Property::Dtype => &inputs::DTYPE,
        Property::Device => &inputs::DEVICE,
        Property::Type => &inputs::TYPE,
        Property::Stride => &inputs::STRIDE,
        Property::RequiresGrad | Property::DispatchKeys => &inputs::AUTOGRAD_STATE,
        Property::GlobalState => &inputs::GLOBAL_STATE,
        Property::Length if variable.ends_with("kwargs") || variable.ends_with("kw") => &inputs::KEYS,
        Property::Length if is_growing(guards) => &inputs::GROWING_LIST,
        Property::Length | Property::Keys if is_filled_on_use(guards) => &inputs::FILLED,
        Property::Length => &inputs::LENGTH,
        Property::Keys => &inputs::KEYS,
        Property::Attribute => &inputs::ATTRIBUTE,
        Property::Identity => &inputs::IDENTITY,
        Property::Backend => &inputs::BACKEND,
        Property::Aliasing => &inputs::ALIASING,
        Property::Other => return None,
    })
}

fn of_value(history: &History, guards: &[&FailedGuard]) -> &'static Remedy {
    let variable = &guards[0].subject.variable;
    let old = guards.iter().find_map(|guard| guard.expected.as_deref());
    let is_integer = old.is_none_or(|old| old.parse::<i128>().is_ok());
    // Up to 2.6, a flag is checked by identity, and so has no value in the log either.
    let is_flag =
        matches!(old, Some("True" | "False" | "None" | "not None")) || guards[0].code.contains("check_obj_id");
    let is_on_module = hints_at(guards, "allow_unspec_int_on_nn_module");
    // A log without hints has only the name to go by.
    let is_static = is_on_module || variable.starts_with("self.") || !variable.contains(char::is_lowercase);
    match value_use::of(guards) {
        _ if is_flag => &numbers::FLAG,
        _ if old.is_some_and(|old| old.parse::<f64>().is_err()) => &numbers::LABEL,
        _ if variable.contains("param_groups") && variable.ends_with("['lr']") => &numbers::LEARNING_RATE,
        Use::Index if is_integer => &numbers::INDEX,
        Use::Position if is_integer => &numbers::POSITION,
        Use::LoopBound if is_integer => &numbers::LOOP_BOUND,
        Use::Branch | Use::LoopBound => &numbers::BRANCH,
        _ if history.is_switch_to_dynamic() => &numbers::SECOND_NUMBER,
        Use::Option if !is_integer => &numbers::CONSTANT,
        // A guard on arithmetic means that PyTorch tried the float as a tensor, and some operator refused.
        _ if !is_integer && guards.iter().any(|guard| guard.expected.is_none()) => &numbers::CONSTANT,
        _ if !is_integer => &numbers::FLOAT,
        _ if is_on_module || variable.starts_with("self.") => &numbers::MODULE_INTEGER,
        _ if is_static => &numbers::GLOBAL_INTEGER,
        _ if guards.len() == 1 && history.refused().is_none() => &numbers::SECOND_NUMBER,
        _ => &numbers::CONSTANT,
    }
}

fn branches_on_size(guards: &[&FailedGuard]) -> bool {
    let mut lines = guards.iter().filter_map(|guard| guard.site.as_ref()?.code.as_deref());
    value_use::of(guards) == Use::Branch && lines.any(|line| contains_any(line, &[".shape", ".size(", "len("]))
}

fn hints_at(guards: &[&FailedGuard], setting: &str) -> bool {
    guards.iter().filter_map(|guard| guard.hint.as_ref()).any(|hint| hint.contains(setting))
}

/// The function appends to the list, or the list is an object's and has been one longer each time.
fn is_growing(guards: &[&FailedGuard]) -> bool {
    let appends = guards.iter().filter_map(|guard| guard.used_in.as_ref()).any(|line| line.contains(".append("));
    let length = |guard: &FailedGuard| guard.expected.as_ref()?.parse::<u64>().ok();
    let grows = |pair: &[&FailedGuard]| length(pair[0]).is_some_and(|old| old.checked_add(1) == length(pair[1]));
    appends || guards.len() > 1 && guards[0].subject.variable.contains('.') && guards.windows(2).all(grows)
}

/// The container outlives the call or is stored into, and it lacked what it has now.
fn is_filled_on_use(guards: &[&FailedGuard]) -> bool {
    let guard = guards[0];
    let lacked = guard.expected.as_deref() == Some("0") || guard.code.starts_with("not ");
    let line = guard.used_in.as_deref().unwrap_or_default().replace(' ', "");
    let stores = line.contains("]=") && !line.contains("]==") || line.contains(".setdefault(");
    lacked && (stores || guard.subject.variable.starts_with("self.") || guard.code.contains("G['"))
}
