//! A SQLite store that cannot be written: it says so, goes on reading, and can be emptied.

use std::{
    fs,
    io::{BufRead, BufReader},
    os::unix::fs::PermissionsExt,
    process::{Command, Stdio},
};

use tempfile::TempDir;
use tonic::Code;
use tonic_types::StatusExt;

use crate::{
    calls::{append, create, delete, get, read, trim},
    support::{PATIENCE, Server, prices, signal},
};

const BATCH_TICKS: u64 = 20_000;

async fn append_a_batch(server: &Server, name: &str) -> tonic::Result<()> {
    let offset = get(server, name).await?.tick_count;
    append(server, name, offset, prices(0..BATCH_TICKS as i64)).await.map(drop)
}

/// Appends to both series until the disk is full, and returns how many ticks the first then has.
async fn fill(server: &Server) -> u64 {
    for name in ["a", "b"].into_iter().cycle().take(1000) {
        if let Err(status) = append_a_batch(server, name).await {
            assert!(status.code() == Code::ResourceExhausted && status.get_details_retry_info().is_some(), "{status}");
            server.wait_for_store(false);
            return get(server, "a").await.unwrap().tick_count;
        }
    }
    panic!("the disk never filled");
}

/// Blocks are removed in the background, so there is room a moment later.
async fn resume(server: &Server) {
    tokio::time::timeout(PATIENCE, async { while append_a_batch(server, "a").await.is_err() {} }).await.unwrap();
    server.wait_for_store(true);
}

/// `crowd_out` takes whatever room is left on the disk.
async fn fill_and_empty(mut server: Server, crowd_out: impl Fn()) {
    for name in ["a", "b"] {
        create(&server, name, None).await.unwrap();
    }
    let count = fill(&server).await;
    for stop in ["KILL", "TERM"] {
        signal(server.id(), stop);
        assert_eq!(server.wait().success(), stop == "TERM", "{}", server.log());
        crowd_out();
        server.restart();
        assert_eq!(read(&server, "a").await.unwrap().prices.len() as u64, count);
    }
    trim(&server, "a", count - 1).await.unwrap();
    resume(&server).await;
    fill(&server).await;
    delete(&server, "b").await;
    resume(&server).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_limit_on_the_size_of_files_is_a_full_disk() {
    fill_and_empty(Server::start_under(r#"ulimit -f 8000; exec "$@""#, ""), || {}).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a mount namespace"]
async fn a_full_disk_can_be_read_and_emptied() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().display();
    // This process keeps the small disk mounted until its input is closed.
    let mount = format!("mount -t tmpfs -o size=12m disk {path} && echo mounted && read -r _");
    let mut keeper = Command::new("unshare");
    keeper.args(["--map-root-user", "--mount", "sh", "-c", &mount]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut keeper = keeper.spawn().unwrap();
    BufReader::new(keeper.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let enter = format!(r#"exec nsenter --target {} --user --mount --preserve-credentials "$@""#, keeper.id());
    let filler = format!("/proc/{}/root{path}/filler", keeper.id());
    let crowd_out = || {
        let mut file = fs::File::options().create(true).append(true).open(&filler).unwrap();
        std::io::copy(&mut std::io::repeat(0), &mut file).unwrap_err();
    };
    fill_and_empty(Server::start_under(&enter, &format!("--store {path}/profit.db")), crowd_out).await;
    keeper.wait().unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_store_that_cannot_be_made_or_is_locked_is_not_serving() {
    let folder = TempDir::new().unwrap();
    let server = Server::start(&format!("--store {}/profit.db", folder.path().display()));
    server.wait_for_store(true);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
    fs::remove_dir(&folder).unwrap();
    server.wait_for_store(false);

    fs::create_dir(&folder).unwrap();
    create(&server, "a", None).await.unwrap();
    for file in fs::read_dir(&folder).unwrap() {
        assert_eq!(file.unwrap().metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
    server.wait_for_store(true);
    let other = rusqlite::Connection::open(folder.path().join("profit.db")).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    server.wait_for_store(false);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_stop_that_cannot_leave_one_whole_file_fails() {
    let mut server = Server::start("");
    create(&server, "a", None).await.unwrap();
    let other = rusqlite::Connection::open(server.path("profit.db")).unwrap();
    other.execute_batch("BEGIN; SELECT * FROM series").unwrap();
    append(&server, "a", 0, prices([1, 2])).await.unwrap();
    signal(server.id(), "TERM");
    assert!(server.wait().code() == Some(1) && server.log().contains("-wal"), "{}", server.log());
    server.restart();
    assert_eq!(get(&server, "a").await.unwrap().profit, "1");
}
