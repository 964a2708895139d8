//! Open libgit2 handles on one repository. Each serves one thread at a time.

use std::sync::Mutex;

use crate::locking::locked;

/// libgit2 keeps up to 16 MB for each pack of the earlier versions from which it rebuilt files, and lets go of them only
/// when every handle is closed. Reading many files gains little from them, so all are closed after this much.
const BYTES_BETWEEN_CLOSINGS: usize = 512 << 10;

#[derive(Default)]
pub struct Handles(Mutex<State>);

#[derive(Default)]
struct State {
    idle: Vec<git2::Repository>,
    in_use: usize,
    bytes_read: usize,
}

impl Handles {
    /// Calls `read` with an idle handle, or with one from `open`.
    pub fn lend<T>(
        &self,
        open: impl FnOnce() -> Result<git2::Repository, git2::Error>,
        read: impl FnOnce(&git2::Repository) -> Result<T, git2::Error>,
    ) -> Result<T, git2::Error> {
        let idle = locked(&self.0).idle.pop();
        let handle = idle.map_or_else(open, Ok)?;
        locked(&self.0).in_use += 1;
        let result = read(&handle);
        let mut state = locked(&self.0);
        state.idle.push(handle);
        state.in_use -= 1;
        if state.in_use == 0 && state.bytes_read > BYTES_BETWEEN_CLOSINGS {
            *state = State::default();
        }
        result
    }

    pub fn note_read(&self, bytes: usize) {
        locked(&self.0).bytes_read += bytes;
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn a_handle_is_reused_until_much_has_been_read() {
        let folder = tempfile::tempdir().unwrap();
        git2::Repository::init_bare(folder.path()).unwrap();
        let handles = Handles::default();
        let openings = Cell::new(0);
        let openings_after_reading = |bytes| {
            let open = || {
                openings.set(openings.get() + 1);
                git2::Repository::open_bare(folder.path())
            };
            handles.note_read(bytes);
            handles.lend(open, |_| Ok(())).unwrap();
            openings.get()
        };
        assert_eq!([1, 1, BYTES_BETWEEN_CLOSINGS, 1, 1].map(openings_after_reading), [1, 1, 1, 2, 2]);
    }
}
