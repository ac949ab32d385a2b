//! A model's spans as input.

use redact::{Kind, Known, Level, ModelSpan, Policy, Text};

use crate::redact_all;

fn tagged(policy: &Policy, known: &Known, text: &str, found: &[(&str, &str)]) -> String {
    let span = |(part, label): &(&str, &str)| {
        let start = text.find(part).unwrap();
        ModelSpan { range: start..start + part.len(), label: (*label).into() }
    };
    let model: Vec<ModelSpan> = found.iter().map(span).collect();
    redact_all(policy, known, &[Text { text, model: &model }]).remove(0)
}

#[test]
fn the_level_decides_which_labels_are_hidden() {
    let text = "Oyelaran of Brightwell in Leeds paid £12 for Fooberry";
    let found = [
        ("Oyelaran", "PER"),
        ("Brightwell", "ORG"),
        ("Leeds", "LOC"),
        ("£12", "FINANCIAL_AMOUNT"),
        ("Fooberry", "MISC"),
    ];
    assert_eq!(
        tagged(&Policy::default(), &Known::default(), text, &found),
        "[PERSON_NAME] of Brightwell in Leeds paid £12 for Fooberry"
    );
    assert_eq!(
        tagged(&Policy::new(Level::Strict), &Known::default(), text, &found),
        "[PERSON_NAME] of [ORGANIZATION_NAME] in [LOCATION] paid £12 for [PROPER_NAME]"
    );
}

#[test]
fn every_kind_is_its_own_label_and_an_unknown_label_is_hidden() {
    for &kind in Kind::ALL {
        assert_eq!(Kind::from_model_label(kind.label()), kind);
    }
    let redacted = tagged(&Policy::default(), &Known::default(), "size 44 feet", &[("44", "SHOE_SIZE")]);
    assert_eq!(redacted, "size [PERSONAL_DATA] feet");
}

#[test]
fn spans_grow_to_whole_words_shed_greetings_and_repeat() {
    let text = "%C3%A9. Bonjour Oyelaran, oyelaran";
    let redacted = tagged(&Policy::default(), &Known::default(), text, &[("Bonjour Oyel", "PER")]);
    assert_eq!(redacted, "%C3%A9. Bonjour [PERSON_NAME], [PERSON_NAME]");
}

#[test]
fn staff_found_by_the_model_stay() {
    let known = Known::default().staff("Tunde Oyelaran").clone();
    let text = "Tunde Oyelaran and Adeyemi met Tunde";
    let found = [("Tunde Oyelaran", "PER"), ("Adeyemi", "PER"), ("met Tunde", "PER")];
    assert_eq!(
        tagged(&Policy::default(), &known, text, &found),
        "Tunde Oyelaran and [PERSON_NAME] met Tunde"
    );
}

#[test]
fn an_order_number_or_error_code_is_no_name_of_a_thing_or_firm() {
    let found = [("E12", "MISC"), ("LC", "ORG"), ("Forte 3", "ORG")];
    assert_eq!(
        tagged(&Policy::new(Level::Strict), &Known::default(), "E12 on order LC-20877, a Forte 3", &found),
        "E12 on order LC-20877, a [ORGANIZATION_NAME]"
    );
}
