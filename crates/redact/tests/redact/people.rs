//! People known from the records, and values found in one text of a result.

use redact::{Kind, Known, Level, Policy};

use crate::{assert_hides_knowing, redact, redact_all};

fn customer(name: &str) -> Known {
    Known::default().person(name).clone()
}

#[test]
fn a_name_is_hidden_however_it_is_written() {
    assert_hides_knowing(
        &customer("Zénaïde Brömmel"),
        Kind::PersonName,
        &[
            "«Zénaïde Brömmel»",
            "«ZENAIDE» and «brommel» and «Broemmel»",
            "«Ze\u{301}naïde»'s order, «Brömmels» Konto",
            "«Brömmel, Zénaïde»",
            "invoice_«zenaide_brommel»_2025.pdf",
            "«ScanZenaideBrommel».pdf, «zbrommel» and «brommel84»",
            "https://example.com/search?q=«Z%C3%A9na%C3%AFde%20Br%C3%B6mmel»&page=2",
            "https://example.com/search?q=«zenaide+brommel»",
            "«Bröm\u{200B}mel»",
        ],
    );
}

#[test]
fn a_name_is_hidden_in_its_cases() {
    assert_hides_knowing(
        &customer("Zbyszek Wrzosek"),
        Kind::PersonName,
        &["dla «Zbyszka Wrzoska» i ze «Zbyszkiem»"],
    );
}

#[test]
fn a_name_that_is_a_word_is_hidden_only_as_a_name() {
    assert_hides_knowing(
        &customer("Will May"),
        Kind::PersonName,
        &[
            "Will you send it in May? It may be that we will, by 3 May.",
            "«Will» rang, so ask «Will» or Mr «May».",
            "«will may» wrote",
            "thanks «will»!",
            "«Will»",
        ],
    );
}

#[test]
fn a_name_is_hidden_in_scripts_without_spaces() {
    assert_hides_knowing(&customer("山田 太郎"), Kind::PersonName, &["私は«山田太郎»です。«山田»様"]);
}

#[test]
fn a_known_number_is_hidden_in_any_grouping() {
    let known = Known::default().value(Kind::PhoneNumber, "+49 171 5550123").clone();
    assert_hides_knowing(
        &known,
        Kind::PhoneNumber,
        &["see «1715550123»", "see «171.555.01.23»", "see 1715550124"],
    );
}

#[test]
fn short_and_long_known_values_are_hidden_without_eating_other_text() {
    let note = (0..60).map(|n| format!("remark{n}")).collect::<Vec<_>>().join(" ");
    let known = Known::default().value(Kind::PersonalData, "12").value(Kind::PersonalData, &note).clone();
    assert_hides_knowing(&known, Kind::PersonalData, &["«12»", "12 boxes", &format!("Note: «{note}».")]);
}

#[test]
fn an_address_given_as_a_name_does_not_hide_its_words() {
    let known = customer("orders@brightwell.example");
    assert_hides_knowing(&known, Kind::EmailAddress, &["Brightwell wrote from «orders@brightwell.example»"]);
}

#[test]
fn staff_and_companies_stay_unless_strict_but_never_their_contact_details() {
    let known = Known::default().staff("Katarzyna Wrona").company("Anna Blum Design").clone();
    let text = "Hi Katarzyna, Anna Blum Design wants Katarzyna Wrona at katarzyna.wrona@example.org";
    assert_eq!(
        redact(&Policy::default(), &known, text),
        "Hi Katarzyna, Anna Blum Design wants Katarzyna Wrona at [EMAIL_ADDRESS]"
    );
    assert_eq!(
        redact(&Policy::new(Level::Strict), &known, text),
        "Hi [PERSON_NAME], [ORGANIZATION_NAME] wants [PERSON_NAME] at [EMAIL_ADDRESS]"
    );
}

#[test]
fn a_name_shared_with_staff_is_hidden() {
    let staff = Known::default().staff("Katarzyna Wrona").clone();
    assert_hides_knowing(&staff, Kind::PersonName, &["«Katarzyna Mazur» wrote to Katarzyna Wrona"]);
    assert_hides_knowing(
        staff.clone().person("Katarzyna Wrona"),
        Kind::PersonName,
        &["by «Katarzyna Wrona»"],
    );
    assert_hides_knowing(
        staff.clone().person("Katarzyna Mazur"),
        Kind::PersonName,
        &["«Katarzyna» and Katarzyna Wrona"],
    );
}

#[test]
fn a_company_named_after_a_customer_does_not_give_the_name_away() {
    let known = customer("Zénaïde Brömmel").company("Zénaïde Brömmel Consulting").clone();
    assert_hides_knowing(&known, Kind::PersonName, &["«Zénaïde Brömmel» Consulting"]);
}

#[test]
fn what_one_text_gives_away_is_hidden_in_all() {
    let texts = [
        "oyelaran tried Tr0ub4dor and X1234567",
        "Dear Mr Oyelaran, password: Tr0ub4dor",
        "passport X1234567",
    ];
    let redacted = redact_all(&Policy::default(), &Known::default(), &texts.map(Into::into));
    assert_eq!(redacted[0], "[PERSON_NAME] tried [AUTH_SECRET] and [PERSON_IDENTIFIER]");
}

#[test]
fn a_mailbox_gives_its_owners_name_away() {
    let text = "Oyelaran uses harriet.oyelaran@example.org";
    assert_eq!(redact(&Policy::default(), &Known::default(), text), "[PERSON_NAME] uses [EMAIL_ADDRESS]");
}

#[test]
fn a_colleagues_mailbox_and_login_do_not_hide_the_name() {
    let mut known = Known::default();
    known
        .value(Kind::EmailAddress, "katarzyna.wrona@example.org")
        .value(Kind::AccountIdentifier, "katarzyna.wrona");
    known.staff("Katarzyna Wrona");
    assert_hides_knowing(
        &known,
        Kind::EmailAddress,
        &["Katarzyna Wrona", "Katarzyna rang from «katarzyna.wrona@example.org»"],
    );
}

#[test]
fn a_name_and_the_address_after_it_stay_two_values() {
    let redacted = redact(&Policy::default(), &customer("Ann Brömmel"), "Ann Brömmel <ann.brommel@x.org>");
    assert_eq!(redacted, "[PERSON_NAME] <[EMAIL_ADDRESS]>");
}

#[test]
fn html_entities_do_not_disguise_a_name() {
    let examples = ["<p>«Br&ouml;mmel» &amp; co</p>", "«Br&#246;mmel&nbsp;Z&eacute;na&iuml;de» & more; so"];
    assert_hides_knowing(&customer("Zénaïde Brömmel"), Kind::PersonName, &examples);
}

#[test]
fn an_echo_is_hidden_however_ordinary_and_inside_words_only_if_asked() {
    let knowing = |inside_words| Known::default().verbatim(Kind::PersonName, "Will", inside_words).clone();
    assert_hides_knowing(&knowing(false), Kind::PersonName, &["«Will» you ask? Willing hands will."]);
    assert_hides_knowing(&knowing(true), Kind::PersonName, &["x«Will»lle"]);
}

#[test]
fn a_logs_colour_codes_do_not_run_into_a_name() {
    let mut known = Known::default();
    known.person("Oyelaran Fashola");
    let coloured = ["\x1b[1;32m«Oyelaran»\x1b[0m", "\x1b[m\x1b[K«Fashola»", r"\u001b[32m«Fashola»\u001b[0m"];
    assert_hides_knowing(&known, Kind::PersonName, &coloured);
}

#[test]
fn a_name_with_garbled_accents_is_still_known() {
    let mut known = Known::default();
    known.person("Žofia Größler").person("Michał Skellefteå");
    let garbled = ["ask «GrÃ¶ÃŸler» ÿ", "ask «Å½ofia»", "ask «MichaÅ‚».", "ask “«SKELLEFTEÅ»”"];
    assert_hides_knowing(&known, Kind::PersonName, &garbled);
}
