//! Generates the gRPC code and the reflection descriptor, with no system `protoc`.

#[cfg(not(feature = "messages"))]
fn main() {}

#[cfg(feature = "messages")]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    use std::{env, fs, path::PathBuf};

    println!("cargo:rerun-if-changed=proto");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let mut compiler = protox::Compiler::new(["proto"])?;
    compiler.include_source_info(true).include_imports(true);
    compiler.open_files(["profit", "series", "book"].map(|name| format!("profit/v1/{name}_service.proto")))?;
    fs::write(out.join("descriptor.bin"), compiler.encode_file_descriptor_set())?;

    // `profit.v1.rs` is what any user would generate. Tests, benchmarks and examples call with it.
    tonic_prost_build::configure().compile_fds(compiler.file_descriptor_set())?;

    let tuned = out.join("tuned");
    fs::create_dir_all(&tuned)?;
    tonic_prost_build::configure()
        .out_dir(tuned)
        .build_server(false)
        .build_client(cfg!(feature = "service"))
        .extern_path(".profit.v1.Ticks", "crate::wire::ticks::WireTicks")
        .compile_fds(compiler.file_descriptor_set())?;

    // Every response of the server has the one type that charges it to the memory budget.
    let server = out.join("server");
    fs::create_dir_all(&server)?;
    let schema = compiler.file_descriptor_set();
    let mut builder =
        tonic_prost_build::configure().out_dir(server).build_client(false).extern_path(".profit.v1", "crate::wire::pb");
    for method in schema.file.iter().flat_map(|file| &file.service).flat_map(|service| &service.method) {
        builder = builder.extern_path(method.output_type(), "crate::server::handlers::Encoded");
    }
    // The names in a request about stored data must be checked, and a list of messages must be bounded as it is decoded.
    for file in &schema.file {
        let is_about_stored_data = file.service.iter().any(|service| service.name() != "ProfitService");
        for message in file.message_type.iter().filter(|message| message.name().ends_with("Request")) {
            let mut fields = message.field.iter();
            let has_list =
                fields.any(|field| field.label().as_str_name() == "LABEL_REPEATED" && field.type_name.is_some());
            if is_about_stored_data || has_list {
                let wrapped = format!("crate::server::handlers::Guarded<crate::wire::pb::{}>", message.name());
                builder = builder.extern_path(format!(".profit.v1.{}", message.name()), wrapped);
            }
        }
    }
    builder.compile_fds(schema)?;
    Ok(())
}
