//! `profit._native`: takes columns and paths to the table layer, and gives events back as columns.
//!
//! `_native.pyi` has the types.

mod answer;
mod arrow;
mod books;
mod clock;
mod column;
mod curve;
mod keywords;
#[allow(unsafe_code, reason = "memory that Python owns cannot be borrowed without it")]
mod lending;
mod patience;
mod question;
mod reading;
mod review;
mod source;
mod spelling;
mod stream;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        answer::empty_table,
        arrow::ArrowColumn,
        books::{ask_for_rules, book, book_review, encode_what_ifs},
        curve::Curve,
        question::Question,
        reading::{Reading, chart},
        review::{Accounts, compare},
        stream::Stream,
    };
}
