//! The binary as a command in a script.

use std::process::{Command, Output};

use serde_json::Value;

use super::Desk;

#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        Self::ended(command.output().unwrap())
    }

    /// A signal gives the status -1.
    pub fn ended(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code().unwrap_or(-1),
            out: text(output.stdout),
            err: text(output.stderr),
        }
    }

    /// The body of a `call --json`.
    #[track_caller]
    pub fn body(&self) -> Value {
        let result: Value = serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("{self:?}"));
        result["structuredContent"].clone()
    }
}

impl Desk {
    pub fn run(&self, arguments: &[&str]) -> Ran {
        Ran::of(self.command().args(arguments))
    }

    /// Oldest first. Calls that changed nothing get there a moment later.
    pub fn journal(&self) -> Vec<Value> {
        let lines = self.run(&["journal", "--json", "--limit", "1000"]).out;
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}
