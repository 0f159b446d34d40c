fn main() -> std::process::ExitCode {
    fang::main()
}
