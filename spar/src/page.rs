//! One HTML file that stands alone: it loads nothing, and says so to the browser.

use std::path::{Path, PathBuf};

use maud::{DOCTYPE, Markup, PreEscaped, Render, html};
use serde_json::json;

use crate::machine::with_home;
use crate::{Machine, Reply, Result, refuse, text};

const NOTHING_IS_LOADED: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

pub struct Page<'a> {
    pub title: &'a str,
    pub styles: &'a [&'static str],
    pub script: Option<&'static str>,
    pub body: Markup,
}

impl Page<'_> {
    pub fn into_html(self) -> String {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta http-equiv="Content-Security-Policy" content=(NOTHING_IS_LOADED);
                    title { (Text(self.title)) }
                    style { @for style in self.styles { (PreEscaped(style)) } }
                }
                body {
                    (self.body)
                    @if let Some(script) = self.script { script { (PreEscaped(script)) } }
                }
            }
        };
        page.into_string() + "\n"
    }
}

/// A user's text. Beyond being escaped, it loses the characters that would hide it or turn it round.
pub struct Text<'a>(pub &'a str);

impl Render for Text<'_> {
    fn render_to(&self, buffer: &mut String) {
        text::printable(self.0).render_to(buffer);
    }
}

/// Where a page goes.
#[derive(clap::Args)]
pub struct Destination {
    /// Write it to this file, and not into spar's home
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Do not open it in a browser
    #[arg(long)]
    no_open: bool,
}

impl Destination {
    /// `usual` is the page's place in the home. Only `setup` makes the home, so until then it is a temporary folder.
    pub fn deliver(&self, machine: &Machine, usual: &Path, html: &str) -> Result<Reply> {
        let file = match &self.out {
            Some(out) => machine.cwd.join(with_home(out)),
            None if machine.home.is_dir() => machine.home.join(usual),
            None => tempfile::Builder::new().prefix("spar-").tempdir()?.keep().join(usual),
        };
        if file.is_dir() || file.as_os_str().as_encoded_bytes().ends_with(b"/") {
            refuse!("{} is a folder; give --out the name of a file", file.display());
        }
        machine.write_private(&file, html)?;
        // The path is printed either way, which is all that a machine with no browser needs.
        if !self.no_open {
            let _ = open::that_detached(&file);
        }
        Ok(Reply::new(file.to_string_lossy(), json!({"path": file.to_string_lossy()})))
    }
}
