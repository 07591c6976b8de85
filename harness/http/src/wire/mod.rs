//! Requests and answers as they travel.

mod answer;
mod client;
pub mod curl;
pub mod json;
mod request;
pub mod tls;

pub use answer::Answer;
pub use client::{Client, NoAnswer};
pub use request::{Header, Request, Shown};
