//! The command line.

mod accept;
mod args;
mod clean;
mod console;
mod doctor;
mod exit;
mod import;
mod init;
#[cfg(test)]
mod manual;
mod progress;
mod publish;
mod render;
mod run;
mod serve;
mod show;

use std::process::ExitCode;

use crate::credentials;
use args::Command;
use console::Console;
use exit::Exit;

/// Runs the `fang` command with the arguments of this process.
pub fn main() -> ExitCode {
    let exit = match args::parse(std::env::args_os().collect()) {
        Ok(command) => execute(&command),
        Err(usage) => {
            print_usage(&usage);
            if usage.use_stderr() {
                Exit::Unmeasured
            } else {
                Exit::Success
            }
        }
    };
    ExitCode::from(exit.code())
}

/// A complaint about an argument quotes it.
fn print_usage(usage: &clap::Error) {
    let text = usage.to_string();
    let masked = credentials::mask(&text);
    if usage.use_stderr() && masked != text {
        Console::default().log(&masked);
    } else {
        // If the stream is closed, nobody is left to tell.
        let _ = usage.print();
    }
}

fn execute(command: &Command) -> Exit {
    // Each command restyles the console once it has read the config.
    let mut console = Console::default();
    let result = match command {
        Command::Run(args) => run::run(args, &mut console),
        Command::List(args) => run::list(args, &mut console),
        Command::Show(args) => show::show(args, &mut console),
        Command::History(args) => show::history(args, &mut console),
        Command::Mcp(args) => serve::mcp(args),
        Command::Clean(args) => clean::clean(args, &console),
        Command::Report(args) => render::report(args, &mut console),
        Command::Merge(args) => render::merge(args, &mut console),
        Command::Import(args) => import::import(args, &mut console),
        Command::Completions { shell } => console
            .print(&args::completions(*shell))
            .map(|()| Exit::Success),
        Command::Accept(args) => accept::accept(args, &mut console),
        Command::Init(args) => init::init(args, &console),
        Command::Doctor(args) => doctor::doctor(args, &mut console),
    };
    result.unwrap_or_else(|error| {
        console.error(&error);
        Exit::Unmeasured
    })
}
