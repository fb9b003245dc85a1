use std::process::ExitCode;

fn main() -> ExitCode {
    let program = std::env::current_exe().unwrap_or("exp".into());
    exp::command::main(std::env::args_os().collect(), &program).into()
}
