//! Every table and tree. The engine does the arranging; this only records the user's wishes in the route.

use std::rc::Rc;

use gloo::timers::callback::Timeout;
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::{
    cell::{cell, tone_class},
    export::ExportButton,
    pager::Pager,
    prose::prose,
};
use crate::{
    api::{Arrangement, Export, Row, Sort, Style, Table, units},
    components::hooks::{use_navigation, use_tight_fit},
};

/// More would keep the browser from drawing the first, or from answering input, for too long.
const ROWS_AT_ONCE: usize = 25;

type Change = Box<dyn FnOnce(&mut Arrangement)>;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub table: Rc<Table>,
}

#[component]
pub fn TableView(Props { table }: &Props) -> Html {
    // A table that no engine has arranged has all its rows, and nobody to sort them.
    let is_static = table.window.page_size == 0;
    let navigation = use_navigation();
    let arrangement = Arrangement::read(&navigation.route, &table.name);
    let arrange = use_callback(table.name.clone(), move |change: Change, name| {
        navigation.adjust(|route| {
            let mut arrangement = Arrangement::read(&route, name);
            change(&mut arrangement);
            arrangement.write(route, name)
        });
    });
    let batches = use_state_eq(|| if is_static { usize::MAX } else { 1 });
    let is_growing = *batches < table.rows.len().div_ceil(ROWS_AT_ONCE);
    use_effect_with((batches.clone(), is_growing), |(batches, is_growing)| {
        let batches = batches.clone();
        let next = is_growing.then(|| Timeout::new(20, move || batches.set(*batches + 1)));
        move || drop(next)
    });
    let frame = use_tight_fit(table.columns.clone());
    if table.window.total == 0 && table.rows.is_empty() {
        return html! { <p class="muted">{prose(&table.when_empty)}</p> };
    }
    let is_numeric = |column: usize| {
        let mut filled =
            table.rows.iter().map(|row| &row.cells[column]).filter(|cell| !cell.text.is_empty()).peekable();
        filled.peek().is_some() && filled.all(|cell| cell.style == Style::Number)
    };
    let numeric: Rc<[bool]> = (0..table.columns.len()).map(is_numeric).collect();
    let firsts = (0..table.rows.len()).step_by(ROWS_AT_ONCE).take(*batches);
    let sort = (!is_static).then_some(&arrange);
    let titles = table.columns.iter().enumerate();
    let headers = titles.map(|(column, title)| {
        let sorted = arrangement.sort.filter(|sort| sort.column_among(&table.columns) == Some(column));
        header(column, title, numeric[column], sorted.map(|sort| sort.is_descending), sort)
    });
    let rows = |first: usize| {
        html! { <Rows table={table.clone()} {first} numeric={numeric.clone()} arrange={arrange.clone()} /> }
    };
    html! {
        <div class="table" data-table={table.name.clone()} aria-busy={is_growing.then_some("true")}>
            {(!is_static).then(|| toolbar(table, &arrangement, &arrange))}
            <div class="table-scroll" ref={frame} tabindex="0" role="group" aria-label={table.name.clone()}>
                <table>
                    <thead><tr>{for headers}</tr></thead>
                    <tbody>{for firsts.map(rows)}</tbody>
                </table>
            </div>
            if table.rows.is_empty() {
                <p class="muted">{"No row matches the filter."}</p>
            }
            <Pager name={table.name.clone()} window={table.window} />
        </div>
    }
}

fn toolbar(table: &Table, arrangement: &Arrangement, arrange: &Callback<Change>) -> Html {
    let oninput = arrange.reform(|event: InputEvent| -> Change {
        let filter = event.target_unchecked_into::<HtmlInputElement>().value();
        Box::new(|arrangement| (arrangement.filter, arrangement.page, arrangement.toggled) = (filter, 0, Vec::new()))
    });
    let close_all = |closed| {
        arrange.reform(move |_| -> Change {
            Box::new(move |tree| (tree.closed, tree.toggled) = (Some(closed), Vec::new()))
        })
    };
    let of_all = units::plural(table.window.total, "row");
    let count = if arrangement.filter.is_empty() {
        of_all
    } else {
        format!("{} of {of_all}", units::count(table.window.shown as u64))
    };
    let export = Export::Csv(table.name.clone());
    html! {
        <div class="toolbar">
            <input type="search" placeholder="Filter" aria-label={format!("Filter {}", table.name)}
                value={arrangement.filter.clone()} {oninput} />
            <span class="figures">{count}</span>
            if table.is_tree {
                <button type="button" onclick={close_all(false)}>{"Open all"}</button>
                <button type="button" onclick={close_all(true)}>{"Close all"}</button>
            }
            <ExportButton label="Copy CSV" export={export.clone()} />
            <ExportButton label="Save CSV" {export} file_name={format!("{}.csv", table.name)} />
        </div>
    }
}

/// A click sorts, a second reverses, and a third restores the log's order. Numbers start with the largest.
fn header(
    column: usize,
    title: &str,
    is_numeric: bool,
    descending: Option<bool>,
    arrange: Option<&Callback<Change>>,
) -> Html {
    let class = classes!(is_numeric.then_some("number"));
    let Some(arrange) = arrange else { return html! { <th scope="col" {class}><span>{title}</span></th> } };
    let next = descending.map_or(Some(is_numeric), |descending| (descending == is_numeric).then_some(!descending));
    let next = next.map(|is_descending| Sort::by(column, title, is_descending));
    let onclick = arrange
        .reform(move |_| -> Change { Box::new(move |arrangement| (arrangement.sort, arrangement.page) = (next, 0)) });
    let order = descending.map(|descending| if descending { "descending" } else { "ascending" });
    html! { <th scope="col" {class} aria-sort={order}><button type="button" {onclick}>{title}</button></th> }
}

#[derive(Properties)]
struct RowsProps {
    table: Rc<Table>,
    first: usize,
    numeric: Rc<[bool]>,
    arrange: Callback<Change>,
}

impl PartialEq for RowsProps {
    fn eq(&self, other: &Self) -> bool {
        self.rows() == other.rows() && self.numeric == other.numeric && self.arrange == other.arrange
    }
}

impl RowsProps {
    fn rows(&self) -> &[Row] {
        &self.table.rows[self.first..self.table.rows.len().min(self.first + ROWS_AT_ONCE)]
    }
}

#[component]
fn Rows(props: &RowsProps) -> Html {
    props.rows().iter().map(|each| row(each, props.table.is_tree, &props.numeric, &props.arrange)).collect()
}

fn row(row: &Row, is_tree: bool, numeric: &[bool], arrange: &Callback<Change>) -> Html {
    let twisty = row.fold.map(|(index, is_open)| {
        let toggle = move |tree: &mut Arrangement| match tree.toggled.iter().position(|&toggled| toggled == index) {
            Some(at) => drop(tree.toggled.remove(at)),
            None => tree.toggled.push(index),
        };
        let onclick = arrange.reform(move |_| -> Change { Box::new(toggle) });
        html! {
            <button type="button" class="twisty" aria-label="Open or close"
                aria-expanded={is_open.to_string()} {onclick} />
        }
    });
    let cells = row.cells.iter().zip(numeric).enumerate().map(|(column, (each, is_numeric))| match column {
        0 if is_tree => {
            let style = format!("--depth:{}", row.depth.min(24));
            html! { <td><div class="branch" {style}>{twisty.clone()}{cell(each)}</div></td> }
        }
        _ => html! { <td class={classes!(is_numeric.then_some("number"))}>{cell(each)}</td> },
    });
    html! { <tr class={classes!(tone_class(row.tone).map(|_| "odd"))}>{for cells}</tr> }
}
