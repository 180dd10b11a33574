//! The `fieldsmith` command.

fn main() -> std::process::ExitCode {
    fieldsmith::command_line(std::env::args_os()).into()
}
