//! `seqdump` and `seqmill`, run as users run them.
#![cfg(test)]

mod cat;
mod convert;
mod examples;
mod formats;
mod guess;
mod manuals;
mod meaning;
mod migrate;
mod pack;
mod pages;
mod partitions;
mod payloads;
mod released;
mod repair;
mod repair_many;
mod seqdump;
mod sort;
mod splits;
mod streaming;
mod support;
mod typed_keys;
mod wordcount;
