//! Scratch memory that threads borrow for one job and hand back. There are as many sets as jobs ever ran at once.

use std::sync::{Mutex, MutexGuard};

#[derive(Default)]
pub struct ScratchPool<T>(Mutex<Vec<T>>);

impl<T: Default> ScratchPool<T> {
    pub fn with<R>(&self, job: impl FnOnce(&mut T) -> R) -> R {
        let mut spare = lock(&self.0).pop().unwrap_or_default();
        let result = job(&mut spare);
        lock(&self.0).push(spare);
        result
    }
}

pub fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().expect("no thread panics while it holds a lock")
}
