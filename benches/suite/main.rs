//! Every benchmark, with its answers checked. Prints the tables of `docs/performance.md`.
//!
//! `cargo bench` runs them all, and `cargo bench -- engine wire` only those sections.

mod amendments;
mod baselines;
mod books;
mod engine;
mod files;
mod generator;
mod live;
mod measure;
mod package;
mod peers;
mod record;
mod review;
mod rules;
mod scoring;
mod series;
mod shapes;
mod soak;
#[path = "../../tests/support/mod.rs"]
mod support;
mod wire;

const SECTIONS: [(&str, fn()); 18] = [
    ("engine", engine::run),
    ("peers", peers::run),
    ("python", package::run),
    ("rules", rules::run),
    ("scoring", scoring::run),
    ("avx2", engine::with_avx2),
    ("review", review::run),
    ("wire", wire::run),
    ("small", wire::small_messages),
    ("live", live::run),
    ("series", series::run),
    ("earlier", series::beside_an_earlier_build),
    ("record", record::run),
    ("amendments", amendments::run),
    ("books", books::run),
    ("soak", soak::run),
    ("files", files::run),
    ("fills", files::score_fills),
];

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if let [command, kind] = &arguments[..]
        && command == baselines::COMMAND
    {
        return baselines::serve(kind);
    }
    // `cargo test --all-targets` runs this binary too, unoptimised and without this flag.
    if !arguments.iter().any(|argument| argument == "--bench") {
        return;
    }
    let chosen: Vec<_> = arguments.iter().filter(|argument| !argument.starts_with('-')).collect();
    assert!(
        chosen.iter().all(|name| SECTIONS.iter().any(|(known, _)| known == name)),
        "sections: {:?}",
        SECTIONS.map(|section| section.0)
    );
    for (name, run) in SECTIONS.into_iter().filter(|(name, _)| chosen.is_empty() || chosen.iter().any(|c| c == name)) {
        if name == "engine" || cfg!(target_os = "linux") {
            run()
        } else {
            println!("\nThe {name} section needs Linux.")
        }
    }
}
