//! Runs the real binary and calls it with stock generated code. Shared with the benchmarks.

// Each test and benchmark binary uses its own part of this.
#![allow(dead_code)]

pub mod postgres;

use std::{
    fs::{self, File},
    io::{Read, Write},
    path::{Path, PathBuf},
    process::{Child, Command, ExitStatus, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

use pb::{
    book_service_client::BookServiceClient, profit_service_client::ProfitServiceClient,
    series_service_client::SeriesServiceClient,
};
use tempfile::TempDir;
use tonic::transport::{Channel, Endpoint};

pub mod pb {
    tonic::include_proto!("profit.v1");
}

/// Far longer than anything takes, so that reaching it means a hang.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// The binary, without settings from the developer's shell. `BENCH_BINARY` names another build to measure instead.
pub fn profit() -> Command {
    let mut command = Command::new(std::env::var_os("BENCH_BINARY").unwrap_or(env!("CARGO_BIN_EXE_profit").into()));
    for (name, _) in
        std::env::vars().filter(|(name, _)| name.starts_with("PROFIT_") || name.starts_with("PG") || name == "RUST_LOG")
    {
        command.env_remove(name);
    }
    command
}

#[derive(Debug)]
pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn of(command: &mut Command, stdin: &[u8]) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (mut pipe, stdin) = (child.stdin.take().unwrap(), stdin.to_vec());
        std::thread::spawn(move || pipe.write_all(&stdin));
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    /// The JSON lines of a run that succeeded.
    #[track_caller]
    pub fn json(&self) -> Vec<serde_json::Value> {
        assert_eq!(self.code, 0, "{}", self.stderr);
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[track_caller]
    pub fn assert_fails_naming(&self, words: &[&str]) {
        let error = self.stderr.lines().last().unwrap_or_default();
        assert!(
            self.code == 1 && self.stdout.is_empty() && words.iter().all(|word| error.contains(word)),
            "{words:?}: {self:?}"
        );
    }
}

/// Runs `profit` with arguments that are separated by blanks.
pub fn run(arguments: &str, stdin: impl AsRef<[u8]>) -> Output {
    run_in(".", arguments, stdin)
}

pub fn run_in(folder: impl AsRef<Path>, arguments: &str, stdin: impl AsRef<[u8]>) -> Output {
    Output::of(profit().current_dir(folder).args(arguments.split_whitespace()), stdin.as_ref())
}

/// Runs it in a new folder that holds `files`.
pub fn with_files(files: &[(&str, &str)], arguments: &str) -> (Output, TempDir) {
    let folder = TempDir::new().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    (run_in(&folder, arguments, ""), folder)
}

/// A plain list of prices.
pub fn lines(prices: &[i64]) -> String {
    prices.iter().map(|price| format!("{price}\n")).collect()
}

/// Blocks until `probe` gives something.
#[track_caller]
pub fn wait_for<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(value) = probe() {
            return value;
        }
        assert!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
        sleep(Duration::from_millis(5));
    }
}

/// A client with windows large enough that its own unread streams do not hold each other up.
pub fn endpoint(url: String) -> Endpoint {
    Endpoint::from_shared(url).unwrap().initial_connection_window_size(1 << 30)
}

/// `profit serve` on a free loopback port, in a folder of its own. Killed when dropped.
pub struct Server {
    pub address: String,
    pub folder: TempDir,
    command: Command,
    child: Child,
}

impl Server {
    /// `arguments` are separated by blanks.
    pub fn start(arguments: &str) -> Self {
        Self::start_with(arguments, &[])
    }

    pub fn start_with(arguments: &str, variables: &[(&str, &str)]) -> Self {
        Self::start_as(profit(), arguments, variables)
    }

    /// Another build.
    pub fn start_other(binary: &std::ffi::OsStr, arguments: &str) -> Self {
        Self::start_as(Command::new(binary), arguments, &[])
    }

    /// Started by a line of shell that ends by running `exec "$@"`, or the like.
    pub fn start_under(script: &str, arguments: &str) -> Self {
        let mut shell = Command::new("sh");
        shell.args(["-c", script, "sh"]).arg(profit().get_program());
        Self::start_as(shell, arguments, &[])
    }

    fn start_as(mut command: Command, arguments: &str, variables: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        command
            .args(["serve", "--listen", "127.0.0.1:0", "--metrics-listen", "127.0.0.1:0"])
            .args(arguments.split_whitespace());
        command.current_dir(&folder).envs(variables.iter().copied());
        let (child, address) = launch(&mut command, folder.path());
        Self { address, folder, command, child }
    }

    /// SIGKILL, then a new process in the same folder. It has another port.
    pub fn restart(&mut self) {
        self.kill();
        (self.child, self.address) = launch(&mut self.command, self.folder.path());
    }

    /// [`Self::restart`] with one more variable.
    pub fn restart_with(&mut self, name: &str, value: &str) {
        self.command.env(name, value);
        self.restart();
    }

    pub fn kill(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn wait(&mut self) -> ExitStatus {
        wait_for("the server to exit", || self.child.try_wait().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.path("log")).unwrap()
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// A new connection.
    pub fn channel(&self) -> Channel {
        endpoint(self.url()).connect_lazy()
    }

    pub fn profit(&self) -> ProfitServiceClient<Channel> {
        ProfitServiceClient::new(self.channel())
    }

    pub fn series(&self) -> SeriesServiceClient<Channel> {
        SeriesServiceClient::new(self.channel())
    }

    pub fn books(&self) -> BookServiceClient<Channel> {
        BookServiceClient::new(self.channel())
    }

    pub fn metrics(&self) -> String {
        let address = logged_address(&self.log(), "serving metrics").unwrap();
        String::from_utf8(http_1(&address, b"GET /metrics HTTP/1.1\r\nHost: test\r\n\r\n")).unwrap()
    }

    /// The value on the line that begins with `name`. A counter with labels has no line until it first counts.
    fn find_metric(&self, name: &str) -> Option<f64> {
        self.metrics().lines().find_map(|line| line.strip_prefix(name)?.trim().parse().ok())
    }

    #[track_caller]
    pub fn metric(&self, name: &str) -> f64 {
        self.find_metric(name).expect(name)
    }

    #[track_caller]
    pub fn wait_for_metric(&self, name: &str, test: impl Fn(f64) -> bool) {
        wait_for(name, || self.find_metric(name).filter(|&value| test(value)));
    }

    #[track_caller]
    pub fn wait_for_log(&self, words: &str) {
        wait_for(words, || self.log().contains(words).then_some(()));
    }

    /// Until the health of `SeriesService` is, or is not, `SERVING`.
    #[track_caller]
    pub fn wait_for_store(&self, is_up: bool) {
        let ask = || run(&format!("health --service profit.v1.SeriesService --server {}", self.address), "");
        wait_for("the store's health", || ((ask().code == 0) == is_up).then_some(()));
        self.wait_for_metric("profit_store_up", |up| up == f64::from(is_up));
    }

    /// The flags for solving in process, and on this server.
    pub fn places(&self) -> [String; 2] {
        [String::new(), format!("--server {}", self.address)]
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}

fn launch(command: &mut Command, folder: &Path) -> (Child, String) {
    let log = folder.join("log");
    let mut child = command.stderr(File::create(&log).unwrap()).spawn().unwrap();
    let address = wait_for("the server to listen", || {
        let text = fs::read_to_string(&log).unwrap();
        assert!(child.try_wait().unwrap().is_none(), "the server exited: {text}");
        logged_address(&text, "store")
    });
    (child, address)
}

fn logged_address(log: &str, marker: &str) -> Option<String> {
    let line = log
        .split_inclusive('\n')
        .find(|line| line.contains(marker) && line.contains("127.0.0.1:") && line.ends_with('\n'))?;
    Some(line[line.find("127.0.0.1:")?..].split([' ', '"', '\n']).next()?.into())
}

/// Sends one request and reads until the server closes.
pub fn http_1(address: &str, request: &[u8]) -> Vec<u8> {
    let (mut socket, mut response) = (std::net::TcpStream::connect(address).unwrap(), Vec::new());
    socket.set_read_timeout(Some(PATIENCE)).unwrap();
    socket.write_all(request).unwrap();
    let _ = socket.read_to_end(&mut response);
    response
}

/// Signals a process that the caller started.
pub fn signal(process_id: u32, name: &str) {
    assert!(Command::new("sh").args(["-c", &format!("kill -s {name} {process_id}")]).status().unwrap().success());
}

pub fn prices(prices: impl IntoIterator<Item = i64>) -> Option<pb::Ticks> {
    Some(pb::Ticks { prices: prices.into_iter().map(|price| price as f64).collect(), ..Default::default() })
}

/// Steps are uniform in -5..=5.
pub fn walk(seed: u64, length: usize) -> Vec<i64> {
    let (mut random, mut price) = (fastrand::Rng::with_seed(seed), 1_000_000);
    let step = |_| {
        price += random.i64(-5..=5);
        price
    };
    (0..length).map(step).collect()
}

/// The textbook answer with a fee and no cap.
pub fn best_with_fee(prices: &[i64], fee: i64) -> i64 {
    let (mut hold, mut release) = (i64::MIN / 2, 0);
    for &price in prices {
        release = release.max(hold + price - fee);
        hold = hold.max(release - price);
    }
    release
}

pub fn fee(fee: &str) -> Option<pb::Rules> {
    Some(pb::Rules { fee: fee.into(), ..Default::default() })
}

pub const TRADES: Option<pb::Include> =
    Some(pb::Include { trades: true, frontier: false, curves: false, periods: None });

/// A request stream that stays open until its sender is dropped.
pub fn open_stream<T>() -> (tokio::sync::mpsc::Sender<T>, tokio_stream::wrappers::ReceiverStream<T>) {
    let (sender, receiver) = tokio::sync::mpsc::channel(4);
    (sender, receiver.into())
}

/// Every response, and how the stream ended.
pub async fn drain<T>(mut responses: tonic::Streaming<T>) -> (Vec<T>, Result<(), tonic::Status>) {
    let mut all = Vec::new();
    loop {
        match tokio::time::timeout(PATIENCE, responses.message()).await.expect("the stream hangs") {
            Ok(Some(response)) => all.push(response),
            ending => return (all, ending.map(drop)),
        }
    }
}

#[track_caller]
pub fn assert_refused<T>(result: Result<T, tonic::Status>, code: tonic::Code, words: &[&str]) {
    let Err(status) = result else { panic!("accepted; expected {code:?} naming {words:?}") };
    assert!(
        status.code() == code && words.iter().all(|word| status.message().contains(word)),
        "{code:?} {words:?}: {status}"
    );
}

/// The server answers a small call correctly.
pub async fn assert_serves(client: &mut ProfitServiceClient<Channel>) {
    let request = pb::MaxProfitRequest { rules: fee("2"), include: None, ticks: prices([1, 3, 2, 8, 4, 9]) };
    assert_eq!(client.max_profit(request).await.unwrap().into_inner().solution.unwrap().profit, "8");
}

/// `VmRSS` is what a process holds now, and `VmHWM` the most that it has held. `None` except on Linux.
pub fn memory_mib(process_id: u32, field: &str) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{process_id}/status")).ok()?;
    let kib: f64 = status.lines().find_map(|line| line.strip_prefix(field))?.split_whitespace().nth(1)?.parse().ok()?;
    Some(kib / 1024.0)
}

/// A trade on every tick in both directions, and a period of one second for each.
pub fn zigzag(indices: std::ops::Range<u64>) -> Option<pb::Ticks> {
    let times = indices.clone().map(|index| (1_700_000_000 + index as i64) * 1_000_000_000).collect();
    Some(pb::Ticks { times, ..prices(indices.map(|index| 100 + index as i64 % 2))? })
}

pub fn every_second() -> Option<pb::Calendar> {
    Some(pb::Calendar { every: "1s".into(), ..Default::default() })
}

pub fn either_direction() -> Option<pb::Rules> {
    Some(pb::Rules { direction: pb::Direction::Both.into(), ..Default::default() })
}

pub fn with_token<T>(token: &str, message: T) -> tonic::Request<T> {
    let mut request = tonic::Request::new(message);
    request.metadata_mut().insert("authorization", format!("Bearer {token}").parse().unwrap());
    request
}

pub fn execution(account: &str, series: &str, id: &str, time: i64, quantity: i64, price: i64) -> pb::Execution {
    let [quantity, price] = [quantity, price].map(|number| number.to_string());
    pb::Execution { time: Some(time), quantity, price, busted: false, ..bust(account, series, id, 0) }
}

pub fn bust(account: &str, series: &str, id: &str, version: u64) -> pb::Execution {
    let [account, series, id] = [account, series, id].map(String::from);
    pb::Execution { account, series, id, version, busted: true, ..Default::default() }
}

/// A window without an end.
pub fn from_time(start: i64) -> Option<pb::Window> {
    Some(pb::Window { start_time: Some(start), ..Default::default() })
}

/// The last piece of the next round, with the books of all its pieces.
pub async fn next_round(
    pieces: &mut tonic::Streaming<pb::ScoreBooksResponse>,
) -> tonic::Result<pb::ScoreBooksResponse> {
    let mut books = Vec::new();
    loop {
        let next = tokio::time::timeout(PATIENCE, pieces.message()).await.expect("no round came")?;
        let mut piece = next.expect("the call ended within a round");
        books.append(&mut piece.books);
        if piece.complete {
            return Ok(pb::ScoreBooksResponse { books, ..piece });
        }
    }
}
