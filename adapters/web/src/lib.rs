//! The pages that show a graph in a browser.
