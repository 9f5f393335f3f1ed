//! Lets long work go on without the interpreter, and stop at Ctrl-C.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
    thread,
    time::{Duration, Instant},
};

use profit_service::{
    Events, Solver, Ticks,
    internals::{
        feed_supervised,
        review::Supervisor,
        table::{Table, input::Jobs},
        while_wanted,
    },
};
use pyo3::{exceptions::PyInterruptedError, prelude::*};

use crate::spelling::refuse;

/// Looking for Ctrl-C needs the interpreter, which a busy thread gives up only every 5 ms.
const CHECK_INTERVAL: Duration = Duration::from_millis(100);

pub struct Patience {
    /// An event that is set once the answer no longer matters. Ctrl-C reaches only the main thread.
    abandoned: Option<Py<PyAny>>,
    checked: Instant,
}

impl Patience {
    pub fn new(abandoned: Option<Py<PyAny>>) -> Self {
        Self { abandoned, checked: Instant::now() }
    }

    fn check(&mut self) -> PyResult<()> {
        if self.checked.elapsed() < CHECK_INTERVAL {
            return Ok(());
        }
        let verdict = Python::attach(|py| match &self.abandoned {
            Some(event) if event.call_method0(py, "is_set")?.is_truthy(py)? => Err(PyInterruptedError::new_err(())),
            _ => py.check_signals(),
        });
        self.checked = Instant::now();
        verdict
    }

    /// Runs `work` under a supervisor that stops it at an interruption, which is then the error.
    pub fn supervise<T>(&mut self, work: impl FnOnce(&mut dyn Supervisor) -> T) -> PyResult<T> {
        let mut interruption = self.check();
        let result = work(&mut while_wanted(|| {
            interruption = std::mem::replace(&mut interruption, Ok(())).and_then(|()| self.check());
            interruption.is_ok()
        }));
        interruption.map(|()| result)
    }

    /// The outer error is an interruption, and the inner one the solver's refusal.
    pub fn try_feed(
        &mut self,
        solver: &mut Solver,
        ticks: &Ticks<'_>,
    ) -> PyResult<Result<Events, profit_service::Error>> {
        self.supervise(|supervisor| feed_supervised(solver, ticks, supervisor))
    }

    pub fn feed(&mut self, solver: &mut Solver, ticks: &Ticks<'_>) -> PyResult<Events> {
        self.try_feed(solver, ticks)?.map_err(refuse)
    }
}

/// Reads tables on another thread, since the readers' own threads cannot see Ctrl-C. `work` gets a function that makes
/// a table end early once it has been pressed.
pub fn read_patiently<T: Send>(work: impl FnOnce(&dyn Fn(Table) -> Table) -> T + Send) -> PyResult<T> {
    let is_stopped = Arc::new(AtomicBool::new(false));
    let stoppable = |table: Table| {
        let is_stopped = is_stopped.clone();
        let is_wanted = move |_: &_| !is_stopped.load(Ordering::Relaxed);
        let body = table.body;
        Table { body: Box::new(|wanted| Ok(Box::new(body(wanted)?.take_while(is_wanted)) as Jobs)), ..table }
    };
    let (sender, result) = mpsc::channel();
    thread::scope(|scope| {
        scope.spawn(move || drop(sender.send(work(&stoppable))));
        loop {
            match result.recv_timeout(CHECK_INTERVAL) {
                Ok(read) => return Ok(read),
                Err(mpsc::RecvTimeoutError::Disconnected) => return Err(PyInterruptedError::new_err(())),
                Err(_) => Python::attach(|py| py.check_signals())
                    .inspect_err(|_| is_stopped.store(true, Ordering::Relaxed))?,
            }
        }
    })
}
