//! A PostgreSQL cluster of one's own, from the programs in `POSTGRES_BIN`.

use std::{
    fs,
    os::unix::{fs::PermissionsExt, process::CommandExt},
    path::PathBuf,
    process::{Child, Command},
};

use tempfile::TempDir;

pub const PASSWORD: &str = "s3cret-of-the-tests";
/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65534;

pub struct Postgres {
    pub folder: TempDir,
    pub port: u16,
}

impl Postgres {
    pub fn start() -> Self {
        let port = free_port();
        let cluster = Self { folder: TempDir::new().unwrap(), port };
        fs::set_permissions(&cluster.folder, fs::Permissions::from_mode(0o777)).unwrap();
        cluster.write("password", PASSWORD);
        cluster.run("initdb", "-D data -U profit -A scram-sha-256 --pwfile password --no-sync");
        cluster.configure(&format!("port = {port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''"));
        cluster.resume();
        cluster
    }

    pub fn url(&self) -> String {
        format!("postgres://profit:{PASSWORD}@127.0.0.1:{}/postgres", self.port)
    }

    /// A file in the cluster's folder that only the database's user can read.
    pub fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.folder.path().join(name);
        fs::write(&path, text).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
        std::os::unix::fs::chown(&path, other_user(), None).unwrap();
        path
    }

    /// Takes effect at the next start.
    pub fn configure(&self, lines: &str) {
        let file = self.folder.path().join("data/postgresql.conf");
        fs::write(&file, fs::read_to_string(&file).unwrap() + lines + "\n").unwrap();
    }

    /// Stops as in a crash, so that the next start recovers from the log.
    pub fn crash(&self) {
        self.run("pg_ctl", "-D data -m immediate stop");
    }

    pub fn resume(&self) {
        self.run("pg_ctl", "-D data -l log start");
    }

    pub async fn client(&self) -> tokio_postgres::Client {
        let (client, connection) = tokio_postgres::connect(&self.url(), tokio_postgres::NoTls).await.unwrap();
        tokio::spawn(connection);
        client
    }

    /// Changes a setting while it runs.
    pub async fn reload_with(&self, setting: &str, value: &str) {
        let client = self.client().await;
        client.batch_execute(&format!("ALTER SYSTEM SET {setting} = '{value}'")).await.unwrap();
        client.batch_execute("SELECT pg_reload_conf()").await.unwrap();
        while client.query_one(&format!("SHOW {setting}"), &[]).await.unwrap().get::<_, &str>(0) != value {}
    }

    /// Restarts it with TLS on, and with these rules of access.
    pub fn encrypt(&self, (certificate, key): &(String, String), access: &str) {
        self.write("data/server.crt", certificate);
        self.write("data/server.key", key);
        self.write("data/pg_hba.conf", access);
        self.configure("ssl = on");
        self.crash();
        self.resume();
    }

    /// Starts PgBouncer before it, in session mode. It takes TLS if the cluster has a certificate.
    pub fn pooler(&self) -> Pooler {
        let port = free_port();
        let tls = match self.folder.path().join("data/server.crt").exists() {
            true => {
                "client_tls_sslmode = require\nclient_tls_cert_file = data/server.crt\nclient_tls_key_file = data/server.key"
            }
            false => "",
        };
        self.write("users", &format!("\"profit\" \"{PASSWORD}\""));
        let settings = format!(
            "[databases]\n* = host=127.0.0.1 port={}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n\
             unix_socket_dir =\nauth_type = scram-sha-256\nauth_file = users\n{tls}\n",
            self.port
        );
        let mut command = Command::new("pgbouncer");
        command.arg("--quiet").arg(self.write("pgbouncer.ini", &settings)).current_dir(&self.folder);
        other_user().map(|user| command.uid(user).gid(user));
        let pooler = Pooler {
            process: command.spawn().unwrap(),
            url: self.url().replace(&format!(":{}/", self.port), &format!(":{port}/")),
        };
        super::wait_for("PgBouncer", || std::net::TcpStream::connect(("127.0.0.1", port)).ok());
        pooler
    }

    fn command(&self, program: &str, arguments: &str) -> Command {
        let folder =
            std::env::var_os("POSTGRES_BIN").expect("set POSTGRES_BIN to the folder that holds initdb and pg_ctl");
        let mut command = Command::new(PathBuf::from(folder).join(program));
        command.args(arguments.split(' ')).current_dir(&self.folder);
        other_user().map(|user| command.uid(user).gid(user));
        command
    }

    fn run(&self, program: &str, arguments: &str) {
        let output = self.command(program, arguments).output().unwrap();
        assert!(output.status.success(), "{output:?}\n{:?}", fs::read_to_string(self.folder.path().join("log")));
    }
}

fn other_user() -> Option<u32> {
    rustix::process::geteuid().is_root().then_some(NOBODY)
}

impl Drop for Postgres {
    fn drop(&mut self) {
        let _ = self.command("pg_ctl", "-D data -m immediate stop").output();
    }
}

fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

pub struct Pooler {
    process: Child,
    pub url: String,
}

impl Drop for Pooler {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
