fn main() -> std::process::ExitCode {
    // SAFETY: no other thread exists yet to read these settings.
    unsafe {
        // Git does not hash each object that it reads either, and it costs a tenth of an analysis.
        git2::opts::strict_hash_verification(false);
        // Every page that is read stays in memory for as long as its part of the pack is mapped.
        _ = git2::opts::set_mwindow_size(512 << 10);
        _ = git2::opts::set_mwindow_mapped_limit(2 << 20);
    }
    quorate::cli::main()
}
