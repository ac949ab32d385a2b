//! The configurations and calls of the servers that we replace, started as `docs/switching.md` says.

mod freshservice;
mod tokenless;
mod zammad;
mod zendesk_admin;

use std::process::Command;

use serde_json::Value;

use crate::harness::{Client, Desk, Era, binary};

/// The new side of the configuration in a server's section.
fn configuration(server: &str) -> Value {
    let section = include_str!("../../../docs/switching.md").split_once(&format!("## {server}\n")).unwrap().1;
    let lines = section.lines().skip_while(|line| *line != "```diff").skip(1);
    let kept = lines.take_while(|line| *line != "```").filter(|line| !line.starts_with('-'));
    serde_json::from_str(&kept.map(|line| &line[1..]).collect::<String>()).unwrap()
}

/// That configuration with the sample desk's address and credentials, and without the model's download.
fn switched(server: &str, desk: &Desk) -> Command {
    let (configuration, home) = (configuration(server), desk.home.path());
    assert_eq!(configuration["command"], "helpdesk-mcp");
    let mut command = binary(home);
    command.env("HELPDESK_REDACT_MODEL", "none");
    for argument in configuration["args"].as_array().unwrap() {
        command
            .arg(argument.as_str().unwrap().replace(&format!("/path/to/{server}"), home.to_str().unwrap()));
    }
    let sample = desk.sim.env();
    for (name, value) in configuration["env"].as_object().into_iter().flatten() {
        let of_sample = sample.iter().find(|(known, _)| *known == name.replace("SUBDOMAIN", "URL"));
        command.env(name, of_sample.map_or(value.as_str().unwrap(), |(_, value)| value));
    }
    command
}

fn connect(mut command: Command, flags: &[&str], settings: &[(&str, &str)]) -> Client {
    command.args(flags).envs(settings.iter().copied());
    Client::start(command, Era::Handshake, false)
}
