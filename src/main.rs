fn main() -> std::process::ExitCode {
    // SAFETY: no other thread exists yet to read this setting.
    // Git does not hash each object that it reads either, and it costs a tenth of an analysis.
    unsafe { git2::opts::strict_hash_verification(false) };
    quorate::cli::main()
}
