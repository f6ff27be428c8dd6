//! The ways in which files come in: pickers, drops and pastes.

use js_sys::{Array, Promise, Reflect};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{
    ClipboardEvent, DataTransfer, File, FileList, FileSystemDirectoryEntry, FileSystemEntry, FileSystemFileEntry,
    HtmlInputElement,
};
use yew::prelude::*;

use crate::{
    api::{Route, View},
    components::{
        browser,
        hooks::{use_session, use_window_event},
        session::Session,
    },
    known_files::is_needless,
    workers::protocol::NamedFile,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Intent {
    /// Keeps the route, so that a link, or a reload, leads to the same view of the same file.
    First,
    Replace,
    Add,
    Compare,
}

fn take(session: &Session, intent: Intent, mut files: Vec<NamedFile>) {
    let is_needless = is_needless(&Vec::from_iter(files.iter().map(|file| file.name.clone())));
    files.retain(|file| !is_needless(&file.name));
    // Browsers list a folder in no set order, and the numbers in links depend on it.
    files.sort_by(|a, b| a.name.cmp(&b.name));
    match intent {
        _ if files.is_empty() => {}
        Intent::First if !matches!(browser::route().view, View::Snapshot(_)) => session.open(files),
        Intent::Add => session.add(files),
        Intent::Compare => {
            // A link to a comparison waits for its second run.
            if browser::route().view != View::Compare || browser::route().text(Route::FINGERPRINT).is_empty() {
                browser::go_to(&Route::from(View::Compare).to_string());
            }
            session.add_for_comparison(files);
        }
        Intent::First | Intent::Replace => {
            // The session notes the present view, to return to it if these files do not open.
            session.open(files);
            browser::go_to("#/");
        }
    }
}

fn listed(files: Option<FileList>) -> Vec<NamedFile> {
    let named = |file: File| {
        let path = Reflect::get(&file, &"webkitRelativePath".into()).ok().and_then(|path| path.as_string());
        NamedFile::new(path.filter(|path| !path.is_empty()).unwrap_or_else(|| file.name()), file.into())
    };
    files.iter().flat_map(|files| (0..files.length()).filter_map(|index| files.get(index))).map(named).collect()
}

#[derive(PartialEq, Properties)]
pub struct PickerProps {
    pub label: AttrValue,
    pub intent: Intent,
    #[prop_or_default]
    pub folder: bool,
    #[prop_or_default]
    pub primary: bool,
    #[prop_or_default]
    pub test_id: Option<AttrValue>,
}

#[component]
pub fn Picker(props: &PickerProps) -> Html {
    let (session, intent) = (use_session(), props.intent);
    let waiting = session.clone();
    let onclick = move |_| waiting.expect_files();
    let onchange = move |event: Event| {
        let input: HtmlInputElement = event.target_unchecked_into();
        let files = listed(input.files());
        // Otherwise picking the same file again would not count as a change.
        input.set_value("");
        take(&session, intent, files);
    };
    html! {
        <label class={classes!("button", props.primary.then_some("primary"))}>
            {&props.label}
            <input class="unseen" type="file" multiple=true webkitdirectory={props.folder}
                data-testid={props.test_id.clone()} {onclick} {onchange} />
        </label>
    }
}

#[derive(PartialEq, Properties)]
pub struct DropProps {
    pub has_logs: bool,
}

/// Takes drops and pastes anywhere in the window. Holding Shift adds to what is open.
#[component]
pub fn DropTarget(&DropProps { has_logs }: &DropProps) -> Html {
    let session = use_session();
    let is_over = use_state_eq(|| false);
    let intent = move |adding: bool| match (has_logs, adding) {
        (false, _) => Intent::First,
        (true, false) => Intent::Replace,
        (true, true) => Intent::Add,
    };
    let carries_files =
        |event: &DragEvent| event.data_transfer().filter(|transfer| transfer.types().includes(&"Files".into(), 0));
    let (set_over, waiting) = (is_over.setter(), session.clone());
    use_window_event("dragover", move |event: &DragEvent| {
        if carries_files(event).is_some() {
            event.prevent_default();
            set_over.set(true);
            waiting.expect_files();
        }
    });
    let set_over = is_over.setter();
    use_window_event("dragleave", move |event: &DragEvent| {
        set_over.set(event.related_target().is_some() && carries_files(event).is_some())
    });
    let (set_over, dropped_on) = (is_over.setter(), session.clone());
    use_window_event("drop", move |event: &DragEvent| {
        set_over.set(false);
        let Some(transfer) = carries_files(event) else { return };
        event.prevent_default();
        // The transfer is emptied when this handler returns.
        let (entries, plain) = (entries(&transfer), listed(transfer.files()));
        let (session, intent) = (dropped_on.clone(), intent(event.shift_key()));
        spawn_local(
            async move { take(&session, intent, if entries.is_empty() { plain } else { walk(entries).await }) },
        );
    });
    use_window_event("paste", move |event: &ClipboardEvent| {
        if let Some(transfer) = event.clipboard_data().filter(|_| !super::keys::is_typing(event)) {
            let text = transfer.get_data("text/plain").ok().filter(|text| !text.trim().is_empty());
            // A link from a viewer that has no public address is only its fragment.
            let link = text.as_deref().map(str::trim).filter(|text| !text.contains(char::is_whitespace));
            if let Some(fragment) = link.and_then(|link| Some(&link[link.find("#/")?..])) {
                return browser::go_to(fragment);
            }
            let text = text
                .map(|text| NamedFile::new("pasted text", gloo::file::Blob::new(format!("{text}\n").as_str()).into()));
            let files = Some(listed(transfer.files())).filter(|files| !files.is_empty());
            // A stray paste must not throw away a log that took long to open.
            take(&session, intent(true), files.unwrap_or_else(|| text.into_iter().collect()));
        }
    });
    html! {
        if *is_over {
            <div class="drop-overlay">
                {if has_logs { "Drop to open. Hold Shift to add to what is open." } else { "Drop to open" }}
            </div>
        }
    }
}

fn entries(transfer: &DataTransfer) -> Vec<FileSystemEntry> {
    let items = transfer.items();
    (0..items.length()).filter_map(|index| items.get(index)?.webkit_get_as_entry().ok()?).collect()
}

/// Every file in and below `entries`. One that cannot be opened becomes an empty file, which Log health lists.
async fn walk(mut entries: Vec<FileSystemEntry>) -> Vec<NamedFile> {
    let mut files = Vec::new();
    while let Some(entry) = entries.pop() {
        let before = entries.len();
        let mut blob = None;
        if entry.is_directory() {
            let reader = entry.unchecked_ref::<FileSystemDirectoryEntry>().create_reader();
            let next_batch = || {
                JsFuture::from(Promise::new(&mut |done, failed| {
                    drop(reader.read_entries_with_callback_and_callback(&done, &failed))
                }))
            };
            while let Some(batch) =
                next_batch().await.ok().map(|batch| Array::from(&batch)).filter(|batch| batch.length() > 0)
            {
                entries.extend(batch.iter().map(JsCast::unchecked_into));
            }
        } else {
            let file = Promise::new(&mut |done, failed| {
                entry.unchecked_ref::<FileSystemFileEntry>().file_with_callback_and_callback(&done, &failed)
            });
            blob = JsFuture::from(file).await.ok().map(JsCast::unchecked_into);
        }
        if entries.len() == before {
            let blob = blob.unwrap_or_else(|| gloo::file::Blob::new("").into());
            files.push(NamedFile::new(entry.full_path().trim_start_matches('/'), blob));
        }
    }
    files
}
