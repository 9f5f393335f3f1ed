//! What the gate must know of each RPC. Only these names become metric labels.

/// The access that a call takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Needs {
    Nothing,
    Read,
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

#[derive(Clone, Copy, Debug)]
pub struct Method {
    pub name: &'static str,
    pub kind: Kind,
    pub needs: Needs,
}

impl Method {
    pub fn of(path: &str) -> Self {
        use {Kind::*, Needs::*};
        let (name, kind, needs) = match path {
            "/profit.v1.ProfitService/MaxProfit" => ("MaxProfit", Unary, Read),
            "/profit.v1.ProfitService/StreamMaxProfit" => ("StreamMaxProfit", ClientStreams, Read),
            "/profit.v1.ProfitService/WatchMaxProfit" => ("WatchMaxProfit", ClientStreams, Read),
            "/profit.v1.SeriesService/CreateSeries" => ("CreateSeries", Unary, Write),
            "/profit.v1.SeriesService/AppendTicks" => ("AppendTicks", Unary, Write),
            "/profit.v1.SeriesService/StreamTicks" => ("StreamTicks", ClientStreams, Write),
            "/profit.v1.SeriesService/GetSeries" => ("GetSeries", Unary, Read),
            "/profit.v1.SeriesService/DeleteSeries" => ("DeleteSeries", Unary, Write),
            "/profit.v1.SeriesService/ListSeries" => ("ListSeries", Unary, Read),
            "/profit.v1.SeriesService/WatchSeries" => ("WatchSeries", ServerStreams, Read),
            "/profit.v1.SeriesService/SolveSeries" => ("SolveSeries", ServerStreams, Read),
            "/grpc.health.v1.Health/Check" => ("HealthCheck", Unary, Nothing),
            "/grpc.health.v1.Health/Watch" => ("HealthWatch", ServerStreams, Nothing),
            "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo"
            | "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo" => ("Reflection", ServerStreams, Read),
            // An RPC that is missing from this table is closed to read-only tokens.
            _ => ("Unknown", Unary, Write),
        };
        Self { name, kind, needs }
    }
}
