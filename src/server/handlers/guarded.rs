//! The one form in which a handler gets a request about stored data, or one with a list of messages.
//!
//! `build.rs` makes this the request type of those RPCs. So none compiles until it has a [`Rule`] here, and no handler
//! reaches its request before the names in it have been checked against the caller's token.

use bytes::{Buf, BufMut};
use prost::{
    DecodeError, Message,
    encoding::{self, DecodeContext, WireType},
};
use tonic::{Request, Status};

use super::caller::{Caller, Named};
use crate::{model::MAX_EXECUTIONS_A_REQUEST, review::MAX_WHAT_IFS, wire::pb};

pub trait Rule {
    /// The number of its field that lists messages, and the most items that this may have. An empty item is two bytes
    /// on the wire and a hundred in memory, so the list must be bounded while it is decoded.
    const LIST: Option<(u32, usize)> = None;

    fn named(&self) -> Named<'_>;
}

macro_rules! rules {
    ($($message:ident $(lists($tag:expr, $most:expr))? { $($role:ident: $field:ident),* })+) => {$(
        impl Rule for pb::$message {
            $(const LIST: Option<(u32, usize)> = Some(($tag, $most));)?

            #[allow(clippy::needless_update, reason = "only some requests name both")]
            fn named(&self) -> Named<'_> {
                Named { $($role: Some(&self.$field),)* ..Named::default() }
            }
        }
    )+};
}

rules! {
    ReviewTradingRequest lists(4, MAX_WHAT_IFS) {}

    CreateSeriesRequest { series: name }
    AppendTicksRequest { series: name }
    StreamTicksRequest { series: name }
    GetSeriesRequest { series: name }
    DeleteSeriesRequest { series: name }
    WatchSeriesRequest { series: name }
    SolveSeriesRequest { series: name }
    ReadTicksRequest { series: name }
    AmendTicksRequest { series: name }
    ReplaceTicksRequest { series: name }
    TrimSeriesRequest { series: name }

    SetBookRequest { series: series, account: account }
    ListExecutionsRequest { series: series, account: account }
    ReviewBookRequest lists(5, MAX_WHAT_IFS) { series: series, account: account }
    DeleteBookRequest { series: series, account: account }

    // These read only what `Caller::sees` gives.
    ListSeriesRequest {}
    ScoreBooksRequest {}

    // Each execution is allowed or refused by itself.
    RecordExecutionsRequest lists(1, MAX_EXECUTIONS_A_REQUEST) {}
    Execution { series: series, account: account }
}

#[derive(Default)]
pub struct Guarded<M> {
    /// Its list has at most one item more than the limit, which is enough for the handler to refuse it.
    message: M,
    item_count: usize,
}

impl<M: Rule> Guarded<M> {
    /// The message, and whether the caller may use its names. It is for a stream that goes on after a refusal.
    pub fn with_verdict(self, caller: &Caller) -> (Result<(), Status>, M) {
        (caller.name(self.message.named()), self.message)
    }

    pub fn open(self, caller: &Caller) -> Result<M, Status> {
        let (verdict, message) = self.with_verdict(caller);
        verdict.map(|()| message)
    }
}

/// The message of a call that has only one.
pub fn open<M: Rule>(request: Request<Guarded<M>>) -> Result<M, Status> {
    let caller = Caller::of(&request);
    request.into_inner().open(&caller)
}

impl<M: Message + Rule> Message for Guarded<M> {
    fn encode_raw(&self, buf: &mut impl BufMut) {
        self.message.encode_raw(buf);
    }

    fn encoded_len(&self) -> usize {
        self.message.encoded_len()
    }

    fn merge_field(
        &mut self,
        tag: u32,
        wire_type: WireType,
        buf: &mut impl Buf,
        context: DecodeContext,
    ) -> Result<(), DecodeError> {
        if let Some((_, most)) = M::LIST.filter(|list| list.0 == tag) {
            self.item_count += 1;
            if self.item_count > most + 1 {
                return encoding::skip_field(wire_type, tag, buf, context);
            }
        }
        self.message.merge_field(tag, wire_type, buf, context)
    }

    fn clear(&mut self) {
        self.message.clear();
        self.item_count = 0;
    }
}
