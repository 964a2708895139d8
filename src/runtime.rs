//! The threads on which requests, models and the browser run. They start on first use, so the first frame does not
//! wait for them.

use std::pin::{Pin, pin};
use std::sync::LazyLock;

use tokio::runtime::Builder;
use tokio::task::JoinHandle;

use crate::error::{Context, Result};

pub struct Runtime(tokio::runtime::Runtime);

pub fn get() -> Result<&'static Runtime> {
    static RUNTIME: LazyLock<std::io::Result<Runtime>> =
        LazyLock::new(|| Builder::new_multi_thread().worker_threads(2).enable_all().build().map(Runtime));
    RUNTIME.as_ref().map_err(ToString::to_string).context("cannot start background threads", "Try again.")
}

impl Runtime {
    pub fn spawn<T: Send + 'static>(&self, work: impl Future<Output = T> + Send + 'static) -> JoinHandle<T> {
        self.0.spawn(work)
    }

    /// tokio's scheduler is compiled anew for each type of future that it blocks on, so it is given only one type.
    pub fn block_on<T>(&self, work: impl Future<Output = T>) -> T {
        let mut output = None;
        {
            let work: Pin<&mut dyn Future<Output = ()>> = pin!(async { output = Some(work.await) });
            self.0.block_on(work);
        }
        output.expect("the work has ended")
    }
}
