//! `profit books`.

mod export;
mod record;
mod review;
mod score;
mod window;

use clap::Subcommand;

use super::{
    client::{Link, Target, block_on, connect, explain},
    rules::RuleFlags,
    series::get_series,
};
use crate::{
    model::Terms,
    wire::{
        pb::{self, book_service_client::BookServiceClient, series_service_client::SeriesServiceClient},
        rules::decode_terms,
    },
};

const EXAMPLES: &str = "Examples:
  profit books record fills.csv --account alice
  profit books score --follow
  profit books score --from 2025-03 --to 2025-03 --account-prefix desk1/
  profit books review --account alice --series ES --period 1w
  profit books set --account alice --series ES --currency USD --fee 2.5";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Books {
    #[command(subcommand)]
    command: Command,
    /// Print JSON, one object a line; export always writes CSV
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    target: Target,
}

#[derive(Subcommand)]
enum Command {
    /// Store a table of fills as executions; run it again on a grown export to add what is new
    Record(Box<record::Record>),
    /// Score books against perfect play, by default over today
    Score(Box<score::Score>),
    /// Say whether one book's trading was skill, and what would have helped
    Review(Box<review::Review>),
    /// Write one book's executions as CSV that record reads back
    Export(Box<export::Export>),
    /// Give a book its currency and its own rules, in place of all that it had
    Set(Box<Set>),
    /// Remove a book and its executions
    Delete(BookName),
}

#[derive(clap::Args)]
struct BookName {
    /// The book's account
    #[arg(long, value_name = "NAME")]
    account: String,
    /// The book's series
    #[arg(long, value_name = "NAME")]
    series: String,
}

#[derive(clap::Args)]
struct Set {
    #[command(flatten)]
    book: BookName,
    /// Such as USD; totals never add up different currencies
    #[arg(long, default_value = "", hide_default_value = true)]
    currency: String,
    #[command(flatten)]
    rules: RuleFlags,
}

struct Clients {
    books: BookServiceClient<Link>,
    series: SeriesServiceClient<Link>,
}

impl Books {
    pub fn run(self) -> anyhow::Result<()> {
        block_on(async {
            let Target { server, options } = &self.target;
            let clients = &mut Clients {
                books: connect!(BookServiceClient, options, server),
                series: connect!(SeriesServiceClient, options, server),
            };
            match self.command {
                Command::Record(record) => record.run(clients, self.json).await,
                Command::Score(score) => score.run(clients, self.json).await,
                Command::Review(review) => review.run(clients, self.json).await,
                Command::Export(export) => export.run(clients).await,
                Command::Set(set) => set.run(clients).await,
                Command::Delete(BookName { account, series }) => clients
                    .books
                    .delete_book(pb::DeleteBookRequest { account, series })
                    .await
                    .map(drop)
                    .map_err(explain),
            }
        })
    }
}

impl Set {
    /// A rule that is given takes the place of that one of the series' own.
    async fn run(self, clients: &mut Clients) -> anyhow::Result<()> {
        let Self { book: BookName { account, series }, currency, rules } = self;
        let base: Terms = decode_terms(&get_series(&mut clients.series, &series).await?.rules.unwrap_or_default())?;
        let own = Some(rules.over(&base)).filter(|terms| *terms != base).map(Terms::check).transpose()?;
        let request = pb::SetBookRequest { account, series, rules: own.as_ref().map(Into::into), currency };
        clients.books.set_book(request).await.map(drop).map_err(explain)
    }
}
