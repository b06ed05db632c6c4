//! A scan turned inside out, for callers that ask for one part at a time.

use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::thread;
use std::time::Duration;

use seqmill_core::{Cancel, Error, ErrorKind, Resources, Result};

use crate::{Dataset, Summary};

enum Message<T> {
    Part(T),
    End(Result<Summary>),
}

/// The parts of a scan that runs ahead on a thread of its own. Dropping it stops the reading.
pub struct Pulled<T> {
    messages: Option<Receiver<Message<T>>>,
    waiting: Option<Result<T>>,
    summary: Option<Summary>,
    cancel: Cancel,
}

impl Dataset {
    /// Starts `scan`, which is given this dataset and a function that takes each part. That function
    /// waits while the part before has not been asked for.
    pub fn pull<T: Send + 'static>(
        &self,
        scan: impl FnOnce(&Self, &dyn Fn(T) -> Result<()>) -> Result<Summary> + Send + 'static,
    ) -> Result<Pulled<T>> {
        let cancel = self.resources.cancel.child();
        let dataset =
            self.with_resources(Resources { cancel: cancel.clone(), ..self.resources.clone() });
        let (sender, messages) = sync_channel(1);
        thread::Builder::new().spawn(move || {
            let send = |message| {
                sender
                    .send(message)
                    .map_err(|_| Error::new(ErrorKind::Cancelled, "nobody reads on"))
            };
            drop(send(Message::End(scan(&dataset, &|part| send(Message::Part(part))))));
        })?;
        Ok(Pulled { messages: Some(messages), waiting: None, summary: None, cancel })
    }
}

impl<T> Pulled<T> {
    /// What was read, once the scan has ended well.
    pub fn summary(&self) -> Option<&Summary> {
        self.summary.as_ref()
    }

    /// Waits at most `patience`, and says whether [`next`](Iterator::next) would now answer at once.
    pub fn wait(&mut self, patience: Duration) -> bool {
        let Some(messages) = self.messages.as_ref().filter(|_| self.waiting.is_none()) else {
            return true;
        };
        let ended = match messages.recv_timeout(patience) {
            Err(RecvTimeoutError::Timeout) => return false,
            Ok(Message::Part(part)) => {
                self.waiting = Some(Ok(part));
                return true;
            }
            Ok(Message::End(outcome)) => outcome,
            Err(RecvTimeoutError::Disconnected) => {
                Err(Error::task("the thread that read the rows has died"))
            }
        };
        self.messages = None;
        self.waiting = ended.map(|summary| self.summary = Some(summary)).err().map(Err);
        true
    }
}

impl<T> Iterator for Pulled<T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Self::Item> {
        while !self.wait(Duration::MAX) {}
        self.waiting.take()
    }
}

impl<T> Drop for Pulled<T> {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}
