//! Generates the gRPC code and the reflection descriptor, with no system `protoc`.

#[cfg(not(feature = "service"))]
fn main() {}

#[cfg(feature = "service")]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    use std::{env, fs, path::PathBuf};

    println!("cargo:rerun-if-changed=proto");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let mut compiler = protox::Compiler::new(["proto"])?;
    compiler.include_source_info(true).include_imports(true);
    compiler.open_files(["profit/v1/profit_service.proto", "profit/v1/series_service.proto"])?;
    fs::write(out.join("descriptor.bin"), compiler.encode_file_descriptor_set())?;

    // `profit.v1.rs` is what any user would generate. Tests, benchmarks and examples call with it.
    tonic_prost_build::configure().compile_fds(compiler.file_descriptor_set())?;

    let tuned = out.join("tuned");
    fs::create_dir_all(&tuned)?;
    tonic_prost_build::configure()
        .out_dir(tuned)
        .extern_path(".profit.v1.Ticks", "crate::wire::ticks::WireTicks")
        .compile_fds(compiler.file_descriptor_set())?;
    Ok(())
}
