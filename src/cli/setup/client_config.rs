//! Adds the server to a client's configuration file. The rest stays as it is: comments, order, line ends.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;

use super::clients::Server;
use crate::settings::names;

/// Claude Code keeps its history in the same file.
const MOST_MEGABYTES: u64 = 64;
/// JSON with comments. What no client reads is not ours to guess at.
const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Returns the settings that an existing entry keeps.
pub fn add(file: &Path, section: &str, server: &Server) -> Result<Vec<String>> {
    // A link into somebody's dotfiles stays a link.
    let file = file.canonicalize().unwrap_or_else(|_| file.into());
    let old = signin::files::read_text(&file, MOST_MEGABYTES)?.unwrap_or_default();
    let (new, kept) = edited(&old, section, server)?;
    let permissions = file.metadata().ok().map(|file| file.permissions());
    if permissions.as_ref().is_some_and(|permissions| permissions.readonly()) {
        bail!("it is read-only");
    }
    if new != old {
        signin::files::replace(&file, new.as_bytes(), permissions)?;
    }
    Ok(kept)
}

fn edited(text: &str, section: &str, server: &Server) -> Result<(String, Vec<String>)> {
    let root = CstRootNode::parse(text, &SYNTAX).map_err(|error| anyhow!("it is not valid JSON: {error}"))?;
    let top = root.object_value_or_create().context("it is not a JSON object")?;
    let entry = object(&object(&top, section)?, &server.name)?;
    let old = entry.to_serde_value().unwrap_or_default();
    let is_ours = |command: &str| {
        command.rsplit(['/', '\\']).next().is_some_and(|name| name.starts_with(env!("CARGO_BIN_NAME")))
    };
    if !entry.properties().is_empty() && !old.get("command").and_then(Value::as_str).is_some_and(is_ours) {
        bail!("it has another server called \"{}\". Choose a name with --name", server.name);
    }
    set(&entry, "command", server.command.as_str().into());
    let old_arguments =
        old.get("args").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
    let old_arguments: Vec<_> = old_arguments.collect();
    let arguments = without_demo(&old_arguments);
    if arguments != old_arguments || old.get("args").is_none() {
        set(&entry, "args", arguments.into());
    }
    set(&object(&entry, "env")?, "HELPDESK_HOME", server.home.as_str().into());
    let variables = old.get("env").and_then(Value::as_object).into_iter().flat_map(|env| env.keys());
    let kept = variables.filter(|name| *name != "HELPDESK_HOME" && names::is_known(name));
    Ok((root.to_string(), kept.cloned().collect()))
}

/// An entry that was added for the sample desk would go on serving that.
fn without_demo<'a>(arguments: &[&'a str]) -> Vec<&'a str> {
    let before = std::iter::once(&"").chain(arguments);
    let is_demo = |before: &str, argument: &str| {
        argument.starts_with("--demo")
            || (before == "--demo" && crate::cli::vendor_called(argument).is_some())
    };
    before
        .zip(arguments)
        .filter(|(before, argument)| !is_demo(before, argument))
        .map(|(_, argument)| *argument)
        .collect()
}

fn object(parent: &CstObject, name: &str) -> Result<CstObject> {
    // We would change the first, and the client reads the last.
    if parent.properties().iter().filter(|each| each.decoded_name().as_deref() == Some(name)).count() > 1 {
        bail!("it has \"{name}\" twice");
    }
    parent.object_value_or_create(name).with_context(|| format!("its \"{name}\" is not an object"))
}

fn set(object: &CstObject, name: &str, value: CstInputValue) {
    match object.get(name) {
        Some(property) => property.set_value(value),
        None => drop(object.append(name, value)),
    }
}
