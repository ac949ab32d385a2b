//! What clients are told about the tools. Accept a changed snapshot with `INSTA_UPDATE=always`.

use serde_json::{Value, json};
use simulator::Vendor;

use crate::harness::{Client, Desk, Era};

/// The default list with every effect allowed.
fn listed(vendors: &[Vendor]) -> Vec<Value> {
    let desks: Vec<Desk> = vendors.iter().copied().map(Desk::sample).collect();
    let mut command = desks[0].command();
    command.envs(desks.iter().flat_map(|desk| desk.sim.env()));
    Client::start(command, Era::Handshake, false).tools()
}

#[test]
fn each_definition_is_as_reviewed() {
    insta::with_settings!({snapshot_path => "../snapshots", prepend_module_to_snapshot => false, omit_expression => true}, {
        for tool in listed(&[Vendor::Zendesk]) {
            insta::assert_snapshot!(tool["name"].as_str().unwrap(), serde_json::to_string_pretty(&tool).unwrap());
        }
    });
}

#[test]
fn with_one_desk_no_tool_takes_desk() {
    for vendor in Vendor::ALL {
        let tools = listed(&[vendor]);
        assert!(tools.iter().all(|tool| tool["inputSchema"]["properties"].get("desk").is_none()));
    }
}

/// Each of these breaks some client: see the list in `crates/tools/src/schema.rs`.
fn check_portable(schema: &Value, place: &str) {
    let keys = schema.as_object().unwrap_or_else(|| panic!("{place} is a bare `{schema}`"));
    for banned in ["$ref", "$defs", "$schema", "const", "format", "oneOf", "allOf"] {
        assert!(!keys.contains_key(banned), "{place} has {banned}");
    }
    assert!(schema["type"].is_string() || schema["anyOf"].is_array(), "{place} needs one type");
    assert!(schema["type"] != "array" || keys.contains_key("items"), "{place} needs items");
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        check_portable(property, &format!("{place}.{name}"));
    }
    let inner = schema["anyOf"].as_array().into_iter().flatten().chain(keys.get("items"));
    inner.for_each(|inner| check_portable(inner, place));
}

#[test]
fn every_schema_suits_every_client() {
    for tool in listed(&Vendor::ALL) {
        let (name, schema) = (tool["name"].as_str().unwrap(), &tool["inputSchema"]);
        assert!("helpdesk-mcp".len() + name.len() <= 60, "{name} is too long for Cursor");
        assert!(schema["type"] == "object" && schema.get("anyOf").is_none(), "{name}");
        check_portable(schema, name);
        for hint in ["readOnlyHint", "destructiveHint", "idempotentHint"] {
            assert!(tool["annotations"][hint].is_boolean(), "{name} lacks {hint}");
        }
    }
}

#[test]
fn every_example_fits_its_tools_schema() {
    let mut examples = 0;
    for tool in listed(&Vendor::ALL) {
        let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
        let mut strict = tool["inputSchema"].clone();
        strict["additionalProperties"] = json!(false);
        compiler.add_resource("urn:tool", strict).unwrap();
        let schema = compiler.compile("urn:tool", &mut schemas).unwrap();
        for rest in tool["description"].as_str().unwrap().split("Example: ").skip(1) {
            let example: Value =
                serde_json::Deserializer::from_str(rest).into_iter().next().unwrap().unwrap();
            assert!(schemas.validate(&example, schema).is_ok(), "{}: {example}", tool["name"]);
            examples += 1;
        }
    }
    assert!(examples > 0);
}
