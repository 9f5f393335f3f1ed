//! What the gate must know of each RPC. Only these names become metric labels.

use super::handlers::SMALL_MESSAGE_BYTES;

/// The access that a call takes. Each level includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Needs {
    Nothing,
    Read,
    /// To create a series, or add to one or to a book.
    Append,
    /// To remove or replace what is stored.
    Write,
}

/// How a shutdown reaches a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// It is left to finish.
    Unary,
    /// Its input ends with an error, and it answers what it had read.
    ClientStreams,
    /// Its output is ended.
    ServerStreams,
}

/// Health needs no credentials, and reflection echoes each request, so neither may bring much.
pub const MAX_STANDARD_MESSAGE_BYTES: usize = 4096;

#[derive(Clone, Copy, Debug)]
pub struct Method {
    path: &'static str,
    pub name: &'static str,
    pub kind: Kind,
    pub needs: Needs,
}

const fn method(path: &'static str, name: &'static str, kind: Kind, needs: Needs) -> Method {
    Method { path, name, kind, needs }
}

pub const METHODS: &[Method] = {
    use Kind::*;
    use Needs::*;
    &[
        method("/profit.v1.ProfitService/MaxProfit", "MaxProfit", Unary, Read),
        method("/profit.v1.ProfitService/StreamMaxProfit", "StreamMaxProfit", ClientStreams, Read),
        method("/profit.v1.ProfitService/WatchMaxProfit", "WatchMaxProfit", ClientStreams, Read),
        method("/profit.v1.ProfitService/LabelTicks", "LabelTicks", ClientStreams, Read),
        method("/profit.v1.ProfitService/ReviewTrading", "ReviewTrading", ClientStreams, Read),
        method("/profit.v1.SeriesService/CreateSeries", "CreateSeries", Unary, Append),
        method("/profit.v1.SeriesService/AppendTicks", "AppendTicks", Unary, Append),
        method("/profit.v1.SeriesService/StreamTicks", "StreamTicks", ClientStreams, Append),
        method("/profit.v1.SeriesService/GetSeries", "GetSeries", Unary, Read),
        method("/profit.v1.SeriesService/DeleteSeries", "DeleteSeries", Unary, Write),
        method("/profit.v1.SeriesService/ListSeries", "ListSeries", Unary, Read),
        method("/profit.v1.SeriesService/WatchSeries", "WatchSeries", ServerStreams, Read),
        method("/profit.v1.SeriesService/SolveSeries", "SolveSeries", ServerStreams, Read),
        method("/profit.v1.SeriesService/ReadTicks", "ReadTicks", ServerStreams, Read),
        method("/profit.v1.SeriesService/AmendTicks", "AmendTicks", Unary, Write),
        method("/profit.v1.SeriesService/ReplaceTicks", "ReplaceTicks", Unary, Write),
        method("/profit.v1.SeriesService/TrimSeries", "TrimSeries", Unary, Write),
        method("/profit.v1.BookService/RecordExecutions", "RecordExecutions", Unary, Append),
        method("/profit.v1.BookService/SetBook", "SetBook", Unary, Write),
        method("/profit.v1.BookService/ListExecutions", "ListExecutions", ServerStreams, Read),
        method("/profit.v1.BookService/ScoreBooks", "ScoreBooks", ServerStreams, Read),
        method("/profit.v1.BookService/ReviewBook", "ReviewBook", ServerStreams, Read),
        method("/profit.v1.BookService/DeleteBook", "DeleteBook", Unary, Write),
        method("/grpc.health.v1.Health/Check", "HealthCheck", Unary, Nothing),
        method("/grpc.health.v1.Health/Watch", "HealthWatch", ServerStreams, Nothing),
        method("/grpc.reflection.v1.ServerReflection/ServerReflectionInfo", "Reflection", ServerStreams, Read),
        method("/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo", "Reflection", ServerStreams, Read),
        // An RPC that is missing from this table is open only to tokens that may do everything.
        method("", "Unknown", Unary, Write),
    ]
};

impl Method {
    pub fn of(path: &str) -> &'static Self {
        METHODS.iter().find(|method| method.path == path || method.path.is_empty()).expect("the last matches any")
    }

    /// Whether it is one of gRPC's own: health or reflection.
    pub fn is_standard(&self) -> bool {
        self.path.starts_with("/grpc.")
    }

    pub fn is_reflection(&self) -> bool {
        self.path.starts_with("/grpc.reflection.")
    }

    pub fn is_about_stored_data(&self) -> bool {
        self.path.starts_with("/profit.v1.") && !self.path.starts_with("/profit.v1.ProfitService/")
    }

    /// The smallest message after which its handler may leave the input unread for a while.
    pub fn pauses_from_bytes(&self) -> usize {
        match self.kind {
            Kind::ClientStreams => SMALL_MESSAGE_BYTES,
            _ if self.is_reflection() => 0,
            _ => usize::MAX,
        }
    }
}
