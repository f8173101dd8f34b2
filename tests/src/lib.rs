//! End-to-end tests of the libraries and the program, in one binary.

#![cfg(test)]

mod adoption;
mod audit;
mod bad_input;
mod commands;
mod devices;
mod explain;
mod faults;
mod file_cases;
mod given;
mod import;
mod invariants;
mod journal;
mod laplace;
mod mixture;
mod model_file;
mod mutations;
mod new_site;
mod panels;
mod privacy;
mod promises;
mod quality;
mod real_data;
mod recipes;
mod report;
mod support;
mod table_cases;
mod taxonomy;
mod training;
mod tutorial;
mod worklist;
