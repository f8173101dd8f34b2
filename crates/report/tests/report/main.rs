//! What reports say, how large they grow, and how they behave in a browser.

mod browser;
mod content;
mod monitor;
mod pages;
mod panel_pages;
mod panels;
mod plate_pages;
mod worklist;
