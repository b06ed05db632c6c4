//! What other systems store in Hadoop's files, and guesses at classes whose code is lost.
//!
//! Each decoder is a cargo feature. Its types join the table of [`seqmill_schema::Type`] in any
//! program that names this crate, if only by `use seqmill_payloads as _`.
#![forbid(unsafe_code)]
// What several decoders share is unused in a build without them.
#![cfg_attr(not(feature = "decoders"), allow(dead_code))]

#[cfg(feature = "avro")]
mod avro;
#[cfg(feature = "java")]
mod graph;
mod guess;
#[cfg(feature = "hbase")]
mod hbase;
#[cfg(feature = "java")]
mod java;
#[cfg(feature = "mahout")]
mod mahout;
#[cfg(feature = "msgpack")]
mod msgpack;
#[cfg(feature = "nutch")]
mod nutch;
#[cfg(feature = "pickle")]
mod pickle;
#[cfg(feature = "protobuf")]
mod protobuf;
#[cfg(feature = "sqoop")]
mod sqoop;
mod suggest;
mod table;
#[cfg(feature = "thrift")]
mod thrift;
mod times;
mod unfolding;
mod visit;
mod wire;

pub use guess::{Alternative, Guess};
#[cfg(feature = "protobuf")]
pub use protobuf::Protos;
#[cfg(feature = "sqoop")]
pub use sqoop::sqoop_class;
pub use suggest::Suggestion;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
