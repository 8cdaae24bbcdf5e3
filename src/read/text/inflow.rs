//! Where the bytes of a text come from. A pipe that is to be answered promptly is read by a thread of its own: on every
//! system, and through any decoder, that tells whether more has arrived without waiting for it.

use std::io::{self, Read};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::Duration;

use crate::read::source::{Stream, read_some};

const CHUNK_BYTES: usize = 64 << 10;
/// What gathers while one batch is predicted makes the next, so a full pipe gives batches of up to 8 MiB.
const WAITING_CHUNKS: usize = 128;

pub(super) enum Inflow {
    Steady(Stream),
    Watched(Receiver<io::Result<Vec<u8>>>),
}

/// Why reading stopped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stop {
    Filled,
    Paused,
    Ended,
}

impl Inflow {
    pub fn watched(mut stream: Stream) -> io::Result<Self> {
        let (sender, receiver) = sync_channel(WAITING_CHUNKS);
        let pass_on = move || {
            loop {
                let mut chunk = Vec::new();
                let read = read_some(&mut stream, CHUNK_BYTES, &mut chunk);
                let has_failed = read.is_err();
                if matches!(read, Ok(0)) || sender.send(read.map(|_| chunk)).is_err() || has_failed {
                    return;
                }
            }
        };
        std::thread::Builder::new().spawn(pass_on).map(|_| Self::Watched(receiver))
    }

    /// Adds to `bytes` until they are at least `length`. A watched pipe gets only so much `patience`, if any is given.
    pub fn fill(&mut self, bytes: &mut Vec<u8>, length: usize, patience: Option<Duration>) -> io::Result<Stop> {
        let wanted = length.saturating_sub(bytes.len());
        match self {
            Self::Steady(stream) => {
                bytes.reserve_exact(wanted);
                let read = stream.take(wanted as u64).read_to_end(bytes)?;
                Ok(if read < wanted { Stop::Ended } else { Stop::Filled })
            }
            Self::Watched(chunks) => {
                while bytes.len() < length {
                    match patience.map_or_else(|| Ok(chunks.recv()?), |patience| chunks.recv_timeout(patience)) {
                        Ok(chunk) => bytes.append(&mut chunk?),
                        Err(RecvTimeoutError::Timeout) => return Ok(Stop::Paused),
                        Err(RecvTimeoutError::Disconnected) => return Ok(Stop::Ended),
                    }
                }
                Ok(Stop::Filled)
            }
        }
    }
}
