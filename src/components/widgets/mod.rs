//! One widget for each kind of block. There is one table, one code view and one stack view for the whole app.

mod bars;
mod cell;
mod code;
mod code_line;
mod code_row;
mod controls;
mod dialog;
mod diff;
mod export;
mod finding;
mod inspector;
mod jump;
mod page;
mod pager;
mod path;
mod picture;
mod prose;
mod search;
mod stack;
mod table;
mod timeline;

pub use controls::Controls;
pub use dialog::Dialog;
pub use export::CopyButton;
pub use jump::JumpDialog;
pub use page::{PageView, Preview, tabs};
pub use table::TableView;
