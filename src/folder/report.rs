//! One process's report: a pass over its records for the files, and then the pages that link to them.

use std::borrow::Cow;

use serde_json::Value;

use super::{
    Options, Sink,
    html::{self, Paths},
    listing::{Listing, Place},
    raw::{Array, RawLines},
};
use crate::{
    analysis::export::Snag,
    api::{Answer, Block, Link, Page, Route, Target, View},
    engine::Engine,
    export::file_name,
    formats::{
        json::{self, Fields},
        trace::{Envelope, RecordText},
    },
    logs::Process,
    model::{Pass, RecordId},
};

const GRAPH_KINDS: &[&str] = &[
    "dynamo_output_graph",
    "optimize_ddp_split_graph",
    "compiled_autograd_graph",
    "aot_forward_graph",
    "aot_backward_graph",
    "aot_inference_graph",
    "aot_joint_graph",
    "inductor_pre_grad_graph",
    "inductor_post_grad_graph",
    "dynamo_cpp_guards_str",
];
const KERNEL_STACKS: &str = "inductor_provenance_tracking_kernel_stack_traces";
const FAILURES: &str = "failures_and_restarts.html";

/// What the comparison of ranks needs from a report.
#[derive(Default)]
pub struct Written {
    pub paths: Paths,
    pub listing: Listing,
}

/// A page, which is drawn once all the files that it may link to have their names.
enum Pending {
    Views(Vec<Route>),
    /// A record's payload, with numbered lines.
    Listing(RecordId, usize),
    Made(Page),
}

struct Report<'a> {
    engine: &'a Engine,
    process: Process<'a>,
    prefix: &'a str,
    options: &'a Options<'a>,
    sink: &'a mut dyn Sink,
    written: Written,
    pages: Vec<(String, Pending)>,
}

pub fn write(
    engine: &Engine,
    process: Process,
    prefix: &str,
    options: &Options,
    sink: &mut dyn Sink,
) -> Answer<Written> {
    let (logs, input) = (process.logs, process.trace.input);
    let mut report = Report { engine, process, prefix, options, sink, written: Written::default(), pages: Vec::new() };
    let (mut raw, mut events) = (RawLines::new(process.trace, options.year), Array::default());
    logs.each_record(input, |line, record| {
        // A damaged record is listed under the log's problems, and is in `raw.log`.
        let written = json::with_object(&record.envelope, |fields| {
            let envelope = Envelope::new(fields);
            let place =
                Place { id: envelope.compile_id().unwrap_or_default(), attempt: fields.get("attempt").number() };
            match envelope.kind {
                "str" => return Ok(()),
                "chromium_event" if json::with_object(&record.payload, |_| ()).is_ok() => events.push(&record.payload),
                "chromium_event" => {}
                _ => raw.add(&record.stamp, fields, report.record(line, place, &envelope, &record)?.as_deref()),
            }
            report.written.listing.group(place);
            Ok(())
        });
        written.unwrap_or(Ok(()))
    })?;
    if !options.export {
        report.put("compile_directory.json", format!("{:#}", report.written.listing.json()))?;
        for (name, contents) in [
            ("raw.jsonl", &raw.text as _),
            ("chromium_events.json", &events.finish() as _),
            ("raw.log", logs.text(input)),
        ] {
            report.sink.put(&format!("{prefix}{name}"), contents)?;
        }
    }
    report.plan_top_pages()?;
    report.draw_pages()?;
    Ok(report.written)
}

impl Report<'_> {
    fn put(&mut self, path: &str, contents: impl Into<Vec<u8>>) -> Answer<()> {
        self.sink.put(&format!("{}{path}", self.prefix), &contents.into())
    }

    /// Writes or plans a record's files. Returns the path of the one that holds its payload.
    fn record(&mut self, line: u32, place: Place, envelope: &Envelope, text: &RecordText) -> Answer<Option<String>> {
        let metadata = envelope.metadata.fields();
        let owner = self.process.logs.record_at(self.process.trace.input, line);
        let verbatim = self.verbatim_name(envelope.kind, &metadata);
        if let Some((stem, extension)) = verbatim {
            let contents = if extension == "json" { sorted_json(&text.payload) } else { text.payload.as_str().into() };
            let path = match &*stem {
                KERNEL_STACKS if extension == "json" => self.kernel_stacks(place, &text.payload),
                _ => self.written.listing.file(place, &stem, extension),
            };
            self.put(&path, contents.as_bytes())?;
            if stem == "vllm_compilation_config" {
                let again = self.written.listing.file(place, &stem, extension);
                self.put(&again, contents.as_bytes())?;
            }
            owner
                .into_iter()
                .for_each(|(process, id)| self.written.paths.insert(&process.record_route(id), path.clone()));
            return Ok(Some(path));
        }
        if let Some((process, id)) = owner {
            self.plan_page(place, envelope.kind, &metadata, process, id);
        }
        let checksum = envelope.context.get("has_payload").text().filter(|_| !text.payload.is_empty());
        let path = checksum.map(|checksum| format!("payloads/{}.txt", file_name(&checksum)));
        path.iter().try_for_each(|path| self.put(path, text.payload.as_bytes()))?;
        Ok(path)
    }

    /// The stem and extension, for a record whose payload is a file as it is.
    fn verbatim_name(&self, kind: &str, metadata: &Fields) -> Option<(String, &'static str)> {
        let name = metadata.get("name").display().unwrap_or_default();
        let is_vllm_graph = ["vllm_piecewise_split_graph", "vllm_subgraph_", "vllm_submod_"]
            .iter()
            .any(|start| name.starts_with(start));
        Some(match kind {
            _ if self.options.export => (kind == "exported_program").then(|| (kind.into(), "txt"))?,
            "artifact" => {
                (name.into(), if metadata.get("encoding").text().as_deref() == Some("json") { "json" } else { "txt" })
            }
            "graph_dump" if is_vllm_graph || !name.starts_with("vllm_") => (name.into(), "txt"),
            "optimize_ddp_split_child" => (format!("{kind}_{name}"), "txt"),
            "inductor_output_code" if self.options.plain_text => (output_code_stem(metadata), "txt"),
            _ => GRAPH_KINDS.contains(&kind).then(|| (kind.into(), "txt"))?,
        })
    }

    /// Takes two numbers: one for the JSON, and one for the readable page, under which both are listed.
    fn kernel_stacks(&mut self, place: Place, payload: &str) -> String {
        let listing = &mut self.written.listing;
        let path = listing.file(place, KERNEL_STACKS, "json");
        let page = json::with_object(payload, |kernels| {
            let mut page = Page::new("Kernel stack traces");
            for (kernel, stacks) in kernels.iter() {
                page.add(Block::Heading(kernel.into()));
                page.blocks.extend(
                    stacks
                        .items()
                        .into_iter()
                        .filter_map(|stack| Some(Block::Verbatim(stack.display()?.replace("\\n", "\n")))),
                );
            }
            page
        });
        let readable = page.ok().map(|page| (path.replace(".json", "_readable.html"), Pending::Made(page)));
        let number = readable.as_ref().map(|_| listing.take_number());
        if let Some(entry) = listing.group(place).last_mut() {
            (entry.number, entry.readable_url) = (
                number.unwrap_or(entry.number),
                Some(readable.as_ref().map(|(path, _)| path.clone()).unwrap_or_default()),
            );
        }
        self.pages.extend(readable);
        path
    }

    fn plan_page(&mut self, place: Place, kind: &str, metadata: &Fields, process: Process, id: RecordId) {
        let (listing, record) = (&mut self.written.listing, &process.trace.records[id]);
        let of_compile = |views: &[fn(String) -> View]| {
            let compile = process.trace.compile_of(id);
            compile.map_or(vec![process.record_route(id)], |compile| {
                views.iter().map(|view| process.route(view(compile.key()))).collect()
            })
        };
        let has_expression = || match Snag::of_kind(kind) {
            Some(Snag::Guard) => metadata.get("prefix").text().as_deref() == Some("eval"),
            _ => kind == "propagate_real_tensors_provenance",
        };
        let (path, pending) = match (kind, Pass::of_kind(kind)) {
            _ if self.options.export && has_expression() => (
                listing.file(place, "symbolic_guard_information", "html"),
                Pending::Views(vec![process.route(View::Expression(record.span.start.line))]),
            ),
            _ if self.options.export => return,
            (_, Some(Pass::Forward)) => (
                listing.file(place, kind, "html"),
                Pending::Views(of_compile(&[View::Compile, View::Metrics, View::Symbols])),
            ),
            (_, Some(Pass::Backward | Pass::AotBackward)) => {
                (listing.file(place, kind, "html"), Pending::Views(of_compile(&[View::Metrics])))
            }
            ("dynamo_guards", _) => (listing.file(place, kind, "html"), Pending::Views(of_compile(&[View::Guards]))),
            ("inductor_output_code", _) => {
                (listing.file(place, &output_code_stem(metadata), "html"), Pending::Listing(id, process.index))
            }
            ("dump_file", _) => {
                let name = format!("{}.html", file_name(&record.title().replace("<eval_with_key>.", "eval_with_key_")));
                (
                    listing.add(place, name.clone(), format!("dump_file/{name}")).url.clone(),
                    Pending::Listing(id, process.index),
                )
            }
            ("link", _) => {
                return listing
                    .add(place, record.title().into(), metadata.get("url").display().unwrap_or_default().into())
                    .is_link = true;
            }
            _ => return,
        };
        let own = process.record_route(id);
        let routes = if let Pending::Views(routes) = &pending { &routes[..] } else { &[] };
        routes.iter().chain([&own]).for_each(|route| self.written.paths.insert(route, path.clone()));
        self.pages.push((path, pending));
    }

    fn plan_top_pages(&mut self) -> Answer<()> {
        let route = |view| self.process.route(view);
        let (index, failures, vllm) = (route(View::Overview), route(View::Failures), route(View::Vllm));
        if self.options.export {
            self.written.paths.insert(&route(View::Export), "index.html".into());
            self.pages.push(("index.html".into(), Pending::Views(vec![route(View::Export)])));
            return Ok(());
        }
        let mut views = vec![View::Overview, View::Compiles, View::Stacks, View::Health];
        views.extend((!self.process.trace.loose_records.is_empty()).then_some(View::Records));
        let mut page = html::views(self.engine, &views.into_iter().map(route).collect::<Vec<_>>())?;
        let mut linked = [FAILURES, "chromium_events.json", "compile_directory.json", "raw.jsonl", "raw.log"]
            .map(String::from)
            .to_vec();
        if self.options.provenance {
            linked.extend(self.plan_provenance());
        }
        page.section("Files", Block::Links(linked.iter().map(|path| Link::new(path, Target::file(path))).collect()));
        page.add(self.written.listing.table());
        let index_path = if self.process.trace.is_vllm { "tlparse_index.html" } else { "index.html" };
        if self.process.trace.is_vllm {
            let mut summary = html::views(self.engine, &[vllm])?;
            summary.blocks.insert(0, Block::Links(vec![Link::new("All compiles and files", Target::file(index_path))]));
            self.pages.push(("index.html".into(), Pending::Made(summary)));
        }
        self.written.paths.insert(&index, index_path.into());
        self.written.paths.insert(&failures, FAILURES.into());
        self.pages
            .extend([(index_path.into(), Pending::Made(page)), (FAILURES.into(), Pending::Views(vec![failures]))]);
        Ok(())
    }

    /// A page for each id that links to its graphs, its code and the mapping between them. Returns their paths.
    fn plan_provenance(&mut self) -> Vec<String> {
        let before = self.pages.len();
        for (label, (place, entries)) in &self.written.listing.groups {
            let parts = [
                "pre_grad_graph",
                "post_grad_graph",
                "inductor_output_code",
                "inductor_aot_wrapper_code",
                "provenance_tracking",
            ];
            let related =
                entries.iter().filter(|entry| !entry.is_link && parts.iter().any(|part| entry.name.contains(part)));
            let mut page = Page::new(format!("Graphs and generated code of {label}"));
            page.add(Block::Links(related.map(|entry| Link::new(&entry.name, Target::file(&entry.url))).collect()));
            self.pages.push((format!("provenance_tracking_{}.html", place.directory()), Pending::Made(page)));
        }
        self.pages[before..].iter().map(|(path, _)| path.clone()).collect()
    }

    fn draw_pages(&mut self) -> Answer<()> {
        for (path, pending) in std::mem::take(&mut self.pages) {
            let page = match pending {
                Pending::Views(routes) => html::views(self.engine, &routes)?,
                Pending::Listing(id, process) => {
                    let process = self.process.logs.process(process).unwrap_or(self.process);
                    Page {
                        blocks: vec![Block::Listing(process.read(id)?.payload)],
                        ..Page::new(process.trace.records[id].title())
                    }
                }
                Pending::Made(page) => page,
            };
            self.put(&path, html::document(page, self.prefix, &path, &self.written.paths, self.options))?;
        }
        Ok(())
    }
}

fn output_code_stem(metadata: &Fields) -> String {
    let path = metadata.get("filename").text();
    let name = path
        .as_deref()
        .and_then(|path| path.rsplit('/').next())
        .map(|name| name.rsplit_once('.').map_or(name, |(stem, _)| stem));
    name.map_or("inductor_output_code".into(), |stem| format!("inductor_output_code_{stem}"))
}

/// Unchanged if it is not JSON.
fn sorted_json(payload: &str) -> Cow<'_, str> {
    serde_json::from_str::<Value>(payload).map_or(payload.into(), |mut value| {
        value.sort_all_objects();
        format!("{value:#}").into()
    })
}
