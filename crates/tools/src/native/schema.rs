//! An operation's arguments as a JSON schema.

use desk::native::{Argument, Kind, Operation};
use serde_json::{Map, Value, json};

use super::request::takes_words;
use crate::tool::Arguments;
use crate::view::merged;

pub fn of(operation: &Operation) -> Arguments {
    let properties: Map<String, Value> = operation
        .arguments
        .iter()
        .map(|argument| (argument.name.clone(), property(operation, argument)))
        .collect();
    let required: Vec<&String> = operation
        .arguments
        .iter()
        .filter(|argument| argument.required)
        .map(|argument| &argument.name)
        .collect();
    let mut schema =
        Map::from_iter([("type".into(), "object".into()), ("properties".into(), properties.into())]);
    schema.extend((!required.is_empty()).then(|| ("required".into(), json!(required))));
    schema
}

fn property(operation: &Operation, argument: &Argument) -> Value {
    let is_number = matches!(argument.kind, Kind::Integer { .. });
    let codes = if is_number { operation.codes(&argument.name) } else { Vec::new() };
    let shape = if is_number && takes_words(operation, &argument.name) {
        number_or_text()
    } else {
        shape(&argument.kind)
    };
    let codes = codes.iter().map(|(code, label)| format!("{code} {label}")).collect::<Vec<_>>().join(", ");
    let form = match argument.kind {
        Kind::Html | Kind::Note => "HTML or plain text",
        Kind::Time => "A date or time",
        Kind::Date => "A date",
        Kind::Body => "Fields by API name; null empties one",
        _ => "",
    };
    let hint = operation.hint(&argument.name);
    let default = argument.default.as_ref().map(|default| format!("default {default}")).unwrap_or_default();
    let parts = [&codes, hint.unwrap_or(form), &default];
    match parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("; ") {
        description if description.is_empty() => shape,
        description => merged([shape, json!({"description": description})]),
    }
}

fn shape(kind: &Kind) -> Value {
    match kind {
        Kind::Integer { least, most } => {
            let bounds = [("minimum", least), ("maximum", most)];
            let bounds = bounds.into_iter().filter_map(|(name, bound)| Some(json!({name: (*bound)?})));
            merged([json!({"type": "integer"})].into_iter().chain(bounds))
        }
        Kind::Number => json!({"type": "number"}),
        Kind::Boolean => json!({"type": "boolean"}),
        Kind::Id | Kind::Ticket | Kind::TicketNumber => number_or_text(),
        Kind::Object | Kind::Body => json!({"type": "object"}),
        Kind::Choice(choices) => json!({"type": "string", "enum": choices}),
        Kind::List(each) => json!({"type": "array", "items": shape(each)}),
        Kind::Text | Kind::Html | Kind::Note | Kind::Query | Kind::File => json!({"type": "string"}),
        Kind::Time | Kind::Date | Kind::Duration => json!({"type": "string"}),
    }
}

fn number_or_text() -> Value {
    json!({"anyOf": [{"type": "integer"}, {"type": "string"}]})
}
