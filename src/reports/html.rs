//! One page that holds the results as data, and draws them with a script. It loads nothing.

use super::json::ResultsFile;
use crate::model::Report;

pub(crate) fn render(report: &Report) -> serde_json::Result<String> {
    // Without `<`, nothing in a name or a message can end the script element.
    let data = serde_json::to_string(&ResultsFile::new(report))?.replace('<', r"\u003c");
    let page = include_str!("html/page.html")
        .replace("/*STYLE*/", include_str!("html/page.css"))
        .replace("/*SCRIPT*/", include_str!("html/page.js"))
        .replace("CONCLUSION", super::terminal::conclusion_word(report));
    Ok(page.replace("\"DATA\"", &data))
}
