//! What `setup` writes into `settings.env`. None of it is secret.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::settings::desks::Site;
use crate::settings::{Sources, env_file};

/// The sign-in or the model may have needed these, and an MCP client does not pass on this shell's settings.
const CARRIED: [&str; 8] = [
    "HELPDESK_BROWSER",
    "HELPDESK_CA_FILE",
    "HELPDESK_KEYCHAIN",
    "HELPDESK_LOGIN_CALLBACK",
    "HELPDESK_REDACT_MODEL",
    "HELPDESK_REDACT_MODEL_DIR",
    "HELPDESK_REDACT_MODEL_DTYPE",
    "ZENDESK_SESSION_DIR",
];

pub struct SavedSettings {
    values: Vec<(&'static str, String)>,
    /// Settings of the file that no longer hold.
    retired: Vec<&'static str>,
}

impl SavedSettings {
    pub fn for_desk(site: &Site, sources: &Sources) -> Result<Self> {
        let (kind, address) = (site.kind, &site.access.address);
        let file = sources.saved_file()?;
        let old = if file.is_file() { env_file::read(&file)? } else { Vec::new() };
        let moves = old.iter().any(|(name, typed)| {
            kind.address_settings.contains(&name.as_str())
                && (kind.address)(typed).ok().as_ref() != Some(address)
        });
        // A token that somebody added to the file must not follow to another address.
        let retired = if moves { kind.connection_settings().collect() } else { Vec::new() };
        let mut saved = Self { values: Vec::new(), retired };
        kind.address_settings.iter().take(1).for_each(|name| saved.set(name, address.as_str()));
        let carried = CARRIED.iter().chain(kind.account_settings).copied();
        for name in carried.filter(|name| !sources.is_saved(name)) {
            sources.get(name).into_iter().for_each(|value| saved.set(name, &from_anywhere(name, value)));
        }
        Ok(saved)
    }

    pub fn set(&mut self, name: &'static str, value: &str) {
        self.values.retain(|(earlier, _)| *earlier != name);
        self.values.push((name, value.into()));
    }

    /// Also puts the values in force in `sources`. Returns the file.
    pub fn write(self, sources: &mut Sources) -> Result<PathBuf> {
        let file = sources.saved_file()?;
        env_file::update(&file, &self.values, &self.retired)?;
        sources.force("setup", self.values);
        Ok(file)
    }
}

/// A client starts the server in another folder, so a relative path is made absolute.
fn from_anywhere(name: &str, value: &str) -> String {
    let is_path = name.ends_with("_FILE") || name.ends_with("_DIR") || value.starts_with('.');
    let absolute = std::path::absolute(value).ok().filter(|_| is_path && !Path::new(value).starts_with("~"));
    absolute.map_or_else(|| value.into(), |path| path.display().to_string())
}
