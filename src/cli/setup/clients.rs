//! The MCP clients that `setup` knows, and where each keeps its servers.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::builder::TypedValueParser;
use serde_json::json;

use super::client_config;
use crate::cli::{choices, print, questions};

pub struct Client {
    name: &'static str,
    title: &'static str,
    /// The key that holds the servers.
    section: &'static str,
    /// The user's own configuration, for every project. `None` only prints the snippet.
    file: Option<fn() -> Option<PathBuf>>,
}

const USUAL_SECTION: &str = "mcpServers";

static CLIENTS: [Client; 5] = [
    Client {
        name: "claude-code",
        title: "Claude Code",
        section: USUAL_SECTION,
        file: Some(|| {
            let folder = std::env::var_os("CLAUDE_CONFIG_DIR").filter(|folder| !folder.is_empty());
            Some(folder.map(PathBuf::from).or_else(std::env::home_dir)?.join(".claude.json"))
        }),
    },
    Client {
        name: "claude-desktop",
        title: "Claude Desktop",
        section: USUAL_SECTION,
        file: Some(|| Some(dirs::config_dir()?.join("Claude").join("claude_desktop_config.json"))),
    },
    Client {
        name: "cursor",
        title: "Cursor",
        section: USUAL_SECTION,
        file: Some(|| Some(std::env::home_dir()?.join(".cursor").join("mcp.json"))),
    },
    Client {
        name: "vscode",
        title: "VS Code",
        section: "servers",
        file: Some(|| Some(dirs::config_dir()?.join("Code").join("User").join("mcp.json"))),
    },
    Client { name: "print", title: "Another: show the snippet", section: USUAL_SECTION, file: None },
];

pub fn parser() -> impl TypedValueParser<Value = &'static Client> {
    choices::one_of(&CLIENTS, |client| client.name)
}

pub async fn ask() -> Result<&'static Client> {
    let clients: Vec<_> = CLIENTS.iter().map(|client| (client, client.name, client.title)).collect();
    questions::choice("--client", "Which assistant should get the server?", &clients, Some("print")).await
}

impl Client {
    pub fn register(&self, server: &Server, named_file: Option<&Path>) -> Result<()> {
        let Some(usual_file) = self.file else { return server.print_snippet(Some(self)) };
        let file = named_file.map(Into::into).or_else(usual_file).context("Give --client-config")?;
        let untouched = || format!("{} is left as it was", file.display());
        let overriding = client_config::add(&file, self.section, server).with_context(untouched)?;
        print(format!("\nAdded \"{}\" to {}. Restart {}.", server.name, file.display(), self.title))?;
        if !overriding.is_empty() {
            print(format!(
                "That entry still sets {}, which wins over the saved settings.",
                overriding.join(", ")
            ))?;
        }
        Ok(())
    }
}

/// This program, as a client starts it.
pub struct Server {
    pub name: String,
    pub command: String,
    pub arguments: Vec<String>,
    /// Always named, since a client passes on few of the variables that decide the usual folder.
    pub home: String,
}

impl Server {
    pub fn new(name: &str, home: &Path, arguments: &[&str]) -> Result<Self> {
        let text =
            |path: PathBuf| path.into_os_string().into_string().ok().context("A path is not valid Unicode");
        let program = std::env::current_exe()?;
        // A package manager's link stays the same over upgrades, and the file behind it does not.
        let is_this = |link: &PathBuf| link.canonicalize().ok() == program.canonicalize().ok();
        let link =
            which::which(env!("CARGO_BIN_NAME")).ok().filter(|link| link.is_absolute()).filter(is_this);
        Ok(Self {
            name: name.into(),
            command: text(link.unwrap_or(program))?,
            arguments: arguments.iter().map(ToString::to_string).collect(),
            home: text(std::path::absolute(home)?)?,
        })
    }

    pub fn print_snippet(&self, client: Option<&Client>) -> Result<()> {
        let entry =
            json!({"command": self.command, "args": self.arguments, "env": {"HELPDESK_HOME": self.home}});
        let section = client.map_or(USUAL_SECTION, |client| client.section);
        print(format!(
            "\nAdd this to your assistant's MCP configuration:\n\n{:#}",
            json!({section: {&self.name: entry}})
        ))
    }
}
