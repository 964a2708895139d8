//! The threads on which requests, models and the browser run. They start on first use, so the first frame does not
//! wait for them.

use std::sync::LazyLock;

use tokio::runtime::{Builder, Runtime};

use crate::error::{Context, Result};

pub fn get() -> Result<&'static Runtime> {
    static RUNTIME: LazyLock<std::io::Result<Runtime>> =
        LazyLock::new(|| Builder::new_multi_thread().worker_threads(2).enable_all().build());
    RUNTIME.as_ref().map_err(ToString::to_string).context("cannot start background threads", "Try again.")
}
