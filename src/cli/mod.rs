//! The `profit` command.

mod books;
mod client;
mod compare;
mod feed;
mod file;
mod fills;
mod health;
mod input;
mod interruption;
mod job;
mod outputs;
mod place;
mod reading;
mod review;
mod rules;
mod series;
mod serve;
mod solve;
mod spelling;
mod vary;
mod watch;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use clap::{CommandFactory, Parser, Subcommand};

use crate::report::{is_broken_pipe, stderr::tell};

const EXAMPLES: &str = "Examples:
  profit solve --prices 3,2,6,5,0,3 --max-trades 2
  profit solve prices.csv --fee-rate 0.001 --chart best.svg
  profit review prices.csv --fills trades.csv --report review.html
  tail -n +1 -f ticks.csv | profit watch --fee 0.02
  profit serve";

/// The most that anyone could have made from a series of prices, and the trades that make it
#[derive(Parser)]
#[command(name = "profit", version, after_help = EXAMPLES, max_term_width = 110)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the gRPC server
    Serve(serve::Serve),
    /// Find the best profit in a file or a list of prices
    Solve(solve::Solve),
    /// Say whether your own trading was skill, and what would have helped
    Review(review::Review),
    /// Say whether the best of several variants of a strategy is luck
    Compare(compare::Compare),
    /// Follow a feed: show the running profit, and each trade as it settles
    Watch(watch::Watch),
    /// Store, solve, follow, correct and export a server's series
    Series(series::Series),
    /// Record a desk's executions on a server, and score them live
    Books(books::Books),
    /// Ask a server whether it is serving; exit 0 if it is
    Health(health::Health),
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// Runs the command in the process's arguments: 0 for success, 1 for a failure and 2 for bad usage.
pub fn run() -> ExitCode {
    let result = match Arguments::parse().command {
        Command::Serve(serve) => serve.run(),
        Command::Solve(solve) => solve.run(),
        Command::Review(review) => review.run(),
        Command::Compare(compare) => compare.run(),
        Command::Watch(watch) => watch.run(),
        Command::Series(series) => series.run(),
        Command::Books(books) => books.run(),
        Command::Health(health) => health.run(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "profit", &mut script);
            io::stdout().write_all(&script).map_err(Into::into)
        }
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        // The reader of our output has all that it wanted.
        Err(error) if is_broken_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            tell(format_args!("error: {}", spelling::describe(&error)));
            ExitCode::FAILURE
        }
    }
}
