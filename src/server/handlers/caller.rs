//! How a handler tells its call's log line which series the call is about.

use std::sync::{Arc, OnceLock};

use tonic::Request;

use crate::series::clipped_name;

#[derive(Clone, Default)]
pub struct SeriesNote(Arc<OnceLock<String>>);

impl SeriesNote {
    pub fn of<T>(request: &Request<T>) -> Self {
        request.extensions().get::<Self>().cloned().unwrap_or_default()
    }

    /// Only the first name counts, and only as much of it as a name may have.
    pub fn set(&self, name: &str) {
        self.0.get_or_init(|| clipped_name(name).into());
    }

    pub fn get(&self) -> Option<&str> {
        self.0.get().map(String::as_str)
    }
}
