//! What the gate and a handler both know of a call about stored data: which names its token may use, and which it named.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use tonic::{Request, Status};

use crate::series::{Names, clipped_name};

/// The names that a token may use.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scope {
    pub series: Names,
    pub accounts: Names,
}

/// The series and the account that a request is about.
#[derive(Clone, Copy, Default)]
pub struct Named<'a> {
    pub series: Option<&'a str>,
    pub account: Option<&'a str>,
}

impl Scope {
    /// A refusal is the same whether or not the name exists.
    pub fn allow(&self, named: Named<'_>) -> Result<(), Status> {
        for (what, names, name) in [("series", &self.series, named.series), ("account", &self.accounts, named.account)]
        {
            if name.is_some_and(|name| !names.contains(name)) {
                return Err(Status::permission_denied(format!("the token may not use this {what}")));
            }
        }
        Ok(())
    }
}

#[derive(Default)]
struct Known {
    /// `None` while no token limits the call. A reload may change it.
    scope: Mutex<Option<Arc<Scope>>>,
    /// The first that the call named.
    series: OnceLock<String>,
    account: OnceLock<String>,
}

#[derive(Clone, Default)]
pub struct Caller(Arc<Known>);

impl Caller {
    pub fn of<T>(request: &Request<T>) -> Self {
        request.extensions().get::<Self>().cloned().unwrap_or_default()
    }

    fn lock(&self) -> MutexGuard<'_, Option<Arc<Scope>>> {
        self.0.scope.lock().expect("nothing panics under this lock")
    }

    /// Fails if the call has already named something outside `scope`.
    pub fn limit_to(&self, scope: Option<Arc<Scope>>) -> Result<(), Status> {
        *self.lock() = scope;
        self.may_use(Named { series: self.series(), account: self.0.account.get().map(String::as_str) })
    }

    pub fn may_use(&self, named: Named<'_>) -> Result<(), Status> {
        self.lock().as_ref().map_or(Ok(()), |scope| scope.allow(named))
    }

    /// [`Self::may_use`] that also remembers the names, for the log and for a reload.
    pub fn name(&self, named: Named<'_>) -> Result<(), Status> {
        for (known, name) in [(&self.0.series, named.series), (&self.0.account, named.account)] {
            name.into_iter().for_each(|name| _ = known.get_or_init(|| clipped_name(name).into()));
        }
        self.may_use(named)
    }

    /// Those of the series and the accounts with these prefixes that the call may see.
    pub fn sees(&self, series_prefix: &str, account_prefix: &str) -> Scope {
        let [series, accounts] = [series_prefix, account_prefix].map(Names::starting_with);
        match &*self.lock() {
            Some(scope) => Scope { series: series.and(&scope.series), accounts: accounts.and(&scope.accounts) },
            None => Scope { series, accounts },
        }
    }

    pub fn series(&self) -> Option<&str> {
        self.0.series.get().map(String::as_str)
    }
}
