//! The empty page: what to drop, how to record it, and examples.

use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use super::intake::{Intent, Picker};
use crate::{
    api::Route,
    components::{
        hooks::{use_navigation, use_session},
        site,
    },
    workers::protocol::NamedFile,
};

struct Kind {
    title: &'static str,
    answers: &'static str,
    command: &'static str,
    example: &'static str,
    /// Copied into the site by `index.html`.
    example_files: &'static [&'static str],
}

const KINDS: [Kind; 6] = [
    Kind {
        title: "A job that died",
        answers: "What failed first, on which rank and line, and whether it was the code, the install or the machine.",
        command: "torchrun … train.py > job.log 2>&1",
        example: "Example: one rank raised",
        example_files: &["job.log.gz"],
    },
    Kind {
        title: "A job that hung",
        answers: "Which rank the others wait for, and on which line, from the flight recorders' dumps.",
        command: "TORCH_NCCL_TRACE_BUFFER_SIZE=2000 TORCH_NCCL_DUMP_ON_TIMEOUT=1 torchrun …",
        example: "Example: one rank never came",
        example_files: &["trace_0", "trace_1", "trace_2", "trace_3"],
    },
    Kind {
        title: "torch.compile and torch.export",
        answers: "Why it failed, where the graph breaks, why it recompiles, and where the time goes.",
        command: "TORCH_TRACE=/tmp/trace python train.py",
        example: "Example: breaks and recompiles",
        example_files: &["tour.log.gz"],
    },
    Kind {
        title: "A profile, with its trace",
        answers: "Which line of your code is slow when it runs, and why the GPU waits.",
        command: "TORCH_TRACE=/tmp/trace INDUCTOR_PROVENANCE=1 \\\n\
            TORCHINDUCTOR_CPP_ENABLE_KERNEL_PROFILE=1 python train.py\n\
            with torch.profiler.profile() as p: step()\n\
            p.export_chrome_trace(\"/tmp/trace/profile.json\")",
        example: "Example: a profiled training step",
        example_files: &["profile.json.gz", "trace.log.gz"],
    },
    Kind {
        title: "A GPU that ran out of memory",
        answers: "Which lines held the memory, and whether it leaked or was fragmented.",
        command: "torch.cuda.memory._record_memory_history()\n\
            try: train()\n\
            finally: torch.cuda.memory._dump_snapshot(\"memory.pickle\")",
        example: "Example: a leak (simulated)",
        example_files: &["leak_until_full.pickle.gz"],
    },
    Kind {
        title: "RCCL and NCCL",
        answers: "Why the job hung, whether the fast network is in use, and what differs between ranks.",
        command: "NCCL_DEBUG=INFO torchrun … > job.log 2>&1",
        example: "Example: two hosts of RCCL (synthetic)",
        example_files: &["all-sections.log"],
    },
];

/// The error is the name of a file that is missing.
async fn fetch(names: &[&'static str]) -> Result<Vec<NamedFile>, &'static str> {
    let mut files = Vec::new();
    for &name in names {
        files.push(NamedFile::new(name, site::file(&format!("examples/{name}")).await.ok_or(name)?));
    }
    Ok(files)
}

#[derive(PartialEq, Properties)]
pub struct Props {
    /// Why the last files could not be opened.
    #[prop_or_default]
    pub refusal: Option<String>,
}

#[component]
pub fn Start(Props { refusal }: &Props) -> Html {
    let session = use_session();
    let is_view_link = !use_navigation().route.text(Route::FINGERPRINT).is_empty();
    let missing_example = use_state(|| None::<String>);
    let card = |kind: &'static Kind| {
        let (session, missing_example) = (session.clone(), missing_example.clone());
        let open = move |_| {
            let (session, missing_example) = (session.clone(), missing_example.clone());
            spawn_local(async move {
                match fetch(kind.example_files).await {
                    Ok(files) => session.open(files),
                    Err(name) => missing_example.set(Some(format!("{name} could not be fetched from this site."))),
                }
            });
        };
        html! {
            <section class="kind">
                <h2>{kind.title}</h2>
                <p>{kind.answers}</p>
                <pre>{kind.command}</pre>
                <button type="button" onclick={open}>{kind.example}</button>
            </section>
        }
    };
    html! {
        <main class="start">
            if let Some(message) = refusal.as_ref().or(missing_example.as_ref()) {
                <div class="note error" role="alert"><span class="lines">{message}</span></div>
            }
            <div class="drop-zone">
                if is_view_link {
                    <h1>{"Drop the log that this link was made from"}</h1>
                    <p>{"The link holds no part of it. With the same files, you land where the sender was."}</p>
                } else {
                    <h1>{"Drop a log to see what is wrong"}</h1>
                }
                <p>{"Files, a folder, an archive (gzip, zstd, xz, bzip2, zip, tar), or pasted text."}</p>
                <div class="controls">
                    <Picker label="Choose files" intent={Intent::First} primary=true />
                    <Picker label="Choose a folder" intent={Intent::First} folder=true test_id="open-folder" />
                </div>
                <p class="muted">{"Nothing is uploaded: the log is read here, in your browser."}</p>
            </div>
            <div class="kinds">{for KINDS.iter().map(card)}</div>
            <p class="muted">
                {"It also opens "}<code>{"TORCH_LOGS"}</code>{" text, ONNX reports and shared files. "}
                {"If the logs are on many nodes, run "}<code>{"tlview digest LOGS -o NODE.tlview"}</code>
                {" on each, and drop the digests."}
            </p>
        </main>
    }
}
