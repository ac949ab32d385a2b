//! Which desk a command is about: the one that it names, else those in the settings.

use anyhow::{Context, Result, bail};
use vendors::client::Address;

use crate::cli::choices;
use crate::local_desk::LocalDesk;
use crate::settings::desk_kinds::Kind;
use crate::settings::{Settings, Sources, desks};

#[derive(clap::Args)]
pub struct Target {
    /// The kind of desk [default: as in the settings]
    #[arg(ignore_case = true, value_parser = choices::desk_kind())]
    vendor: Option<&'static Kind>,
    /// Its name, host or URL [default: as in the settings]
    address: Option<String>,
}

impl Target {
    /// One or more.
    pub fn desks(&self, sources: &mut Sources) -> Result<Vec<LocalDesk>> {
        if let Some((kind, typed)) = self.vendor.zip(self.address.as_ref()) {
            let address = kind.typed_address(typed)?;
            return Ok(vec![one_desk(kind, &address, sources)?]);
        }
        let mut sites = desks::sites(sources, &Settings::read(sources, false)?.http)?;
        sites.retain(|site| self.vendor.is_none_or(|kind| kind.vendor.name == site.kind.vendor.name));
        if sites.is_empty() {
            let vendor = self.vendor.map_or("zendesk", |kind| kind.vendor.name);
            bail!(
                "No such desk is set up. Run `helpdesk-mcp setup`, or add the desk's name, as in `{vendor} acme`"
            );
        }
        sites.into_iter().map(|site| LocalDesk::new(site, sources)).collect()
    }
}

/// Points `sources` at `address`. Secrets that they hold for another address are left behind.
pub fn one_desk(kind: &'static Kind, address: &Address, sources: &mut Sources) -> Result<LocalDesk> {
    let mut named = kind.address_settings.iter().filter_map(|setting| sources.get(setting));
    if named.any(|typed| (kind.address)(typed).ok().as_ref() != Some(address)) {
        sources.forget_desk(kind);
    }
    sources.force("the command", kind.address_settings.iter().map(|setting| (*setting, address.to_string())));
    let site = desks::Site::read(kind, sources, &Settings::read(sources, false)?.http)?;
    LocalDesk::new(site.context("The desk has no address")?, sources)
}
