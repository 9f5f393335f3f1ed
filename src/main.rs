//! The `profit` binary.

fn main() -> std::process::ExitCode {
    profit_service::run()
}
