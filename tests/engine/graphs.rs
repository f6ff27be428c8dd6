//! The drawing of a graph: how it folds, what its colours say, and how it goes with its texts.

use itertools::Itertools;
use serde_json::{Value, json};
use tlview::Viewer;

use crate::logs::{TraceWriter, assert_shows, fixture_path, open, open_all, unpacked};

/// The graph is at `#/graph/1`.
pub fn open_graph(text: &str) -> Viewer {
    open(TraceWriter::new(7, "10:00:00").with_payload("dynamo_output_graph", "{}", text).text)
}

pub fn stage(viewer: &mut Viewer, fragment: &str) -> Value {
    let screen = viewer.ask(json!({ "Show": { "route": Viewer::route(fragment), "revision": 0 } })).unwrap();
    let mut blocks = screen["page"]["blocks"].as_array().unwrap().iter();
    blocks.find_map(|block| block.get("Stage")).unwrap_or_else(|| panic!("{fragment} has no drawing")).clone()
}

fn recorded(name: &str) -> Viewer {
    open(unpacked(&fixture_path(&format!("memory/{name}.log.gz"))))
}

fn marks(stage: &Value) -> &[Value] {
    stage["picture"]["marks"].as_array().unwrap()
}

fn words(mark: &Value) -> Option<&str> {
    mark["figure"]["Text"]["text"].as_str()
}

/// Lists each box or frame as its colour and its words, with the route that a click on it leads to.
fn boxes(stage: &Value) -> Vec<(String, &str)> {
    let linked = marks(stage).iter().enumerate().filter_map(|(index, mark)| Some((index, mark["target"].as_str()?)));
    let described = linked.map(|(index, route)| {
        let words = marks(stage)[index + 1..].iter().map_while(words).join(" | ");
        (format!("{} {words}", marks(stage)[index]["ink"].to_string().replace(['"', '{', '}'], "")), route)
    });
    described.collect()
}

fn outline(viewer: &mut Viewer, fragment: &str) -> String {
    boxes(&stage(viewer, fragment)).into_iter().map(|(words, _)| words).join("\n")
}

fn click(viewer: &mut Viewer, fragment: &str, text: &str) -> String {
    let stage = stage(viewer, fragment);
    let found = boxes(&stage).into_iter().find(|(words, _)| words.contains(text));
    found.unwrap_or_else(|| panic!("{fragment} has no {text}:\n{}", outline(viewer, fragment))).1.into()
}

fn press(viewer: &mut Viewer, fragment: &str, key: &str) -> String {
    let stage = stage(viewer, fragment);
    stage["keys"].as_array().unwrap().iter().find(|pair| pair[0] == key).unwrap()[1].as_str().unwrap().into()
}

/// Returns the text of each marked line of a pane.
fn marked(viewer: &mut Viewer, fragment: &str, key: &str) -> Vec<String> {
    let stage = stage(viewer, fragment);
    let pane = stage["panes"].as_array().unwrap().iter().find(|pane| pane["key"] == key).unwrap();
    let line = |number: &Value| {
        let ask = json!({ "text": pane["code"]["text"], "first_row": number.as_u64().unwrap() - 1, "rows": 1 });
        viewer.ask(json!({ "ReadLines": ask })).unwrap()["lines"][0]["text"].as_str().unwrap().trim().to_owned()
    };
    pane["marked"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn gpt2_opens_with_its_layers_shown_once_and_unfolds_in_place() {
    let mut viewer = recorded("gpt2");
    let outlines = ["#/graph/380", "#/graph/4969"].map(|folded| {
        let unfolded = click(&mut viewer, folded, "h × 12");
        format!("{}\n\n{}", outline(&mut viewer, folded), outline(&mut viewer, &unfolded))
    });
    insta::assert_snapshot!(outlines.join("\n\n"));
}

#[test]
fn the_menu_tells_the_backward_graph_from_its_namesake() {
    let ask = json!({ "Show": { "route": Viewer::route("#/graph/369"), "revision": 0 } });
    let screen = recorded("written").ask(ask).unwrap().to_string();
    assert_shows(&screen, r#""7: inductor_post_grad_graph""#);
    assert_shows(&screen, r#""8: inductor_post_grad_graph, backward""#);
}

#[test]
fn a_higher_order_operator_holds_its_subgraphs() {
    let mut viewer = recorded("nested");
    let outline = outline(&mut viewer, "#/graph/509?all=1");
    let frames = outline.lines().filter_map(|line| line.strip_prefix("Clear ▾ ")).join(", ");
    assert_shows(&frames, "cond, cond_true_0, cond_false_0");
    assert_shows(&frames, "wrap_body_0");
    assert_shows(&outline, "Node sin | f32[s77, 16]");
}

#[test]
fn a_selection_in_any_pane_is_marked_in_the_others() {
    let mut viewer = recorded("written");
    let of_source = "#/graph/369?at=source-18";
    assert!(marked(&mut viewer, of_source, "graph").iter().any(|line| line.contains("aten.exp.")));
    let of_box = click(&mut viewer, of_source, "Node exp");
    assert_eq!(marked(&mut viewer, &of_box, "source"), ["weights = torch.softmax(scores, -1)"]);
    assert_eq!(marked(&mut viewer, &of_box, "graph").len(), 1);
    let call = marked(&mut viewer, &of_box, "code").pop().unwrap();
    assert!(call.starts_with("cpp_fused__softmax_"), "{call}");

    let line = stage(&mut viewer, &of_box)["panes"][2]["marked"].as_array().unwrap().last().unwrap().clone();
    let of_code = marked(&mut viewer, &format!("#/graph/369?at=code-{line}"), "graph").join("\n");
    assert!(
        of_code.contains("aten.exp.") && of_code.contains("aten.amax.") && !of_code.contains("bmm.default"),
        "{of_code}"
    );
}

#[test]
fn the_keys_step_through_what_is_found_and_fold_it_again() {
    let mut viewer = recorded("gpt2");
    assert_shows(&viewer.page("#/graph/380?q=SCALED_dot"), "Found in 12 nodes.");
    let first = press(&mut viewer, "#/graph/380?q=SCALED_dot", "n");
    let second = press(&mut viewer, &first, "n");
    assert!(!outline(&mut viewer, &first).contains("▾ [1]") && outline(&mut viewer, &second).contains("▾ [1]"));
    assert!(marked(&mut viewer, &second, "graph")[0].contains("scaled_dot_product_attention"));
    let back = press(&mut viewer, &second, "p");
    assert_eq!(marked(&mut viewer, &back, "graph"), marked(&mut viewer, &first, "graph"));

    let folded = press(&mut viewer, &second, "Backspace");
    let unfolded = press(&mut viewer, &folded, "Enter");
    let [second, folded, unfolded] = [second, folded, unfolded].map(|route| outline(&mut viewer, &route));
    assert!(folded.len() < second.len() && unfolded == second);
}

const DIAMOND: &str = "def forward(self, x, y):\n  a = torch.sin(x)\n  b = torch.cos(y)\n  c = torch.add(a, 1)\n  \
    d = torch.mul(c, b)\n  return (d,)";

#[test]
fn only_what_feeds_a_node_or_what_it_feeds_can_be_shown() {
    let mut viewer = open_graph(DIAMOND);
    let selected = click(&mut viewer, "#/graph/1", "add");
    let links = viewer.links(&selected);
    let mut only =
        |key: &str| outline(&mut viewer, links.iter().find(|link| link.contains(key)).unwrap()).replace('\n', ", ");
    assert_eq!(only("feeds="), "Input x, Node sin, Node add");
    assert_eq!(only("fed="), "Node add, Node mul, Input return");
}

#[test]
fn a_comparison_marks_what_was_added_removed_and_changed() {
    let after = DIAMOND.replace("torch.cos(y)", "torch.relu(y)").replace("(a, 1)", "(a, 2)");
    let log = TraceWriter::new(7, "10:00:00");
    let log = [DIAMOND, &after].into_iter().fold(log, |log, text| log.with_payload("dynamo_output_graph", "{}", text));
    let mut viewer = open(log.text);
    let drawing = viewer.links("#/diff?a=0-1&b=0-8").into_iter().find(|link| link.starts_with("#/graph")).unwrap();
    assert_shows(&viewer.page(&drawing), "1 added, 1 changed and 1 removed.");
    assert_shows(&outline(&mut viewer, &drawing), "Node sin Input y Good relu | added Warning add | changed Node mul");
    assert_shows(&outline(&mut viewer, "#/graph/1?a=0-1&b=0-8"), "Error cos | removed Warning add | changed Node mul");
}

#[test]
fn boxes_are_coloured_by_kernel_by_saved_bytes_and_by_run_time() {
    let mut viewer = recorded("wide");
    let [kernels, saved] =
        ["kernel", "saved"].map(|colour| outline(&mut viewer, &format!("#/graph/115?all=1&colour={colour}")));
    let files =
        ["profile.json.gz", "trace.log.gz"].map(|name| unpacked(&fixture_path(&format!("profile/training/{name}"))));
    let mut viewer = open_all(&[("profile.json", &files[0]), ("trace.log", &files[1])]);
    insta::assert_snapshot!([kernels, saved, outline(&mut viewer, "#/graph/120?colour=time")].join("\n\n"));
}

#[test]
fn a_saved_drawing_holds_log_text_as_text() {
    let mut viewer =
        open_graph("def forward(x):\n  # File: /m.py:1 in forward, code: <script>&\u{1}\n  a = f(x)\n  b = a < 1");
    let file =
        viewer.ask(json!({ "Extract": { "route": Viewer::route("#/graph/1?all=1"), "export": "Svg" } })).unwrap();
    let file = String::from_utf8(serde_json::from_value(file).unwrap()).unwrap();
    assert!(
        file.starts_with("<svg ") && file.contains(">▾ &lt;script&gt;&amp;</text>") && file.contains(">&lt;</text>"),
        "{file}"
    );
}

#[test]
fn a_huge_graph_stays_folded_and_any_route_draws_something() {
    let nodes = (1..4000).map(|index| format!("  n{index} = op{}(n{})\n", index * index % 1009, index - 1)).join("");
    let mut viewer = open_graph(&format!("def forward(n0):\n{nodes}"));
    assert!(outline(&mut viewer, "#/graph/1").lines().count() < 70);
    assert_shows(&viewer.page("#/graph/1?all=1"), "3,999 operators. Unfolding stops at 1,500 boxes.");
    for query in ["at=box-99999999", "at=code-1", "open=0-99999999&shut=x", "feeds=99999999", "file=7&colour=time"] {
        assert!(!outline(&mut viewer, &format!("#/graph/1?{query}")).is_empty(), "{query}");
    }
}
