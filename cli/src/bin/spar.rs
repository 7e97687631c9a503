use spor_workspace::{Readers, replace_file};

fn main() -> std::process::ExitCode {
    spor_spar::main(spor_spar::Shared {
        redact: spor_engine::redact::redact,
        replace_file: |file, text, private| {
            replace_file(file, text, if private { Readers::Owner } else { Readers::Everyone })
                .map_err(std::io::Error::other)
        },
        glob_matches: spor_projections::glob::matches,
    })
}
