//! Speed, as ratios to starting `true` within one run: `cargo bench -- [part] [nodes…]`.

mod bench;
mod graph;
mod history;
mod interfaces;
mod mcp;
mod pages;

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let mut sizes: Vec<usize> = arguments.iter().filter_map(|argument| argument.parse().ok()).collect();
    if sizes.is_empty() {
        sizes = vec![100, 10_000];
    }
    let named: Vec<&String> = arguments.iter().filter(|argument| argument.parse::<usize>().is_err()).collect();
    let wanted = |part: &str| named.is_empty() || named.iter().any(|name| *name == part);
    if wanted("history") {
        history::measure();
    }
    if wanted("pages") {
        sizes.iter().copied().for_each(pages::measure);
    }
    if wanted("mcp") {
        sizes.iter().copied().for_each(mcp::measure);
    }
    if wanted("interfaces") {
        sizes.into_iter().for_each(interfaces::measure);
    }
}
