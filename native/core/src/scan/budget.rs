use crate::Control;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// The one deadline that admits every read.
pub struct Budget<'a> {
    ends: Option<Instant>,
    control: &'a Control,
    exceeded: AtomicBool,
}

impl<'a> Budget<'a> {
    pub fn new(allowed: Duration, control: &'a Control) -> Self {
        Self { ends: Instant::now().checked_add(allowed), control, exceeded: AtomicBool::new(false) }
    }

    /// A refusal is remembered, so work that stops here need not report why.
    pub fn admits(&self) -> bool {
        let over = self.control.is_cancelled() || self.ends.is_some_and(|ends| Instant::now() >= ends);
        if over {
            self.exceeded.store(true, Relaxed);
        }
        !over
    }

    pub fn was_exceeded(&self) -> bool {
        self.exceeded.load(Relaxed)
    }
}
