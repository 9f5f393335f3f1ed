//! Why the database failed.

/// By what can be done about it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StoreError {
    /// A retry may help.
    #[error("the store is unavailable: {0}; retrying is safe")]
    Unavailable(String),
    /// The disk needs space.
    #[error("the store's disk is full: {0}; free some space, then retry")]
    Full(String),
    /// Stored bytes are not what was written.
    #[error("the store is damaged: {0}; restore it from a backup")]
    Damaged(String),
    /// An operator has to act: a setting or a right is wrong, or it belongs to a newer release or another program.
    #[error("the store cannot be used: {0}")]
    Unusable(String),
}
