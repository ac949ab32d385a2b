use crate::read;
use crate::samples::*;

#[test]
fn text_reads_the_same_however_it_was_saved() {
    let saved = "Name;Straße;Preis\r\nJürgen Müller;Königsallee 4;12,50 €\r\n";
    let utf16 =
        |order: fn(u16) -> [u8; 2]| format!("\u{feff}{saved}").encode_utf16().flat_map(order).collect();
    let windows = encoding_rs::WINDOWS_1252.encode(saved).0.into_owned();
    for bytes in [
        saved.into(),
        format!("\u{feff}{saved}").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        windows,
    ] {
        let text = extract::text("EXPORT.CSV", Some("application/vnd.ms-excel"), &bytes).unwrap();
        assert_eq!(text, "Name;Straße;Preis\nJürgen Müller;Königsallee 4;12,50 €");
    }
}

#[test]
fn windows_code_pages_are_told_apart() {
    for (encoding, text) in [
        (encoding_rs::WINDOWS_1252, "Renée paid £120 on Monday"),
        (encoding_rs::GBK, "您好，仓库的打印机在更新之后无法使用，请尽快联系我们。"),
        (encoding_rs::SHIFT_JIS, "倉庫のプリンターが更新後に動かなくなりました。"),
        (encoding_rs::WINDOWS_1251, "Здравствуйте, принтер на складе не работает после обновления."),
        (
            encoding_rs::WINDOWS_1250,
            "Dzień dobry, drukarka przestała działać. Proszę o pomoc. Łukasz Wiśniewski",
        ),
    ] {
        assert_eq!(read("a.txt", encoding.encode(text).0).unwrap(), text);
    }
}

#[test]
fn a_log_that_is_cut_off_or_damaged_far_down_is_still_utf8() {
    assert_eq!(read("a.log", b"M\xc3\xbcller, M\xc3").unwrap(), "Müller, M\u{fffd}");
    let long = "Müller\n".repeat(10_000);
    assert_eq!(read("a.log", [long.as_bytes(), b"\xff"].concat()).unwrap(), long + "\u{fffd}");
}

#[test]
fn logs_lose_their_colours() {
    assert_eq!(read("app.log.1", "\x1b[31mERROR\x1b[0m disk full\n").unwrap(), "ERROR disk full");
    assert_eq!(read("empty.txt", "").unwrap(), "");
}

#[test]
fn json_escapes_cannot_hide_a_name() {
    let json = r#"{"a":"M\u00fcller\u0040a.example \ud83d\ude00","b":"C:\\u00fc \u0022\n","c":1.10}"#;
    assert_eq!(
        read("a.json", json).unwrap(),
        r#"{"a":"Müller@a.example 😀","b":"C:\\u00fc \u0022\n","c":1.10}"#
    );
}

#[test]
fn html_is_read_under_any_name() {
    for name in ["page.htm", "report.xls", "download"] {
        assert_eq!(read(name, "<table><tr><td>a<td>b<td hidden>c</table>").unwrap(), "a | b");
    }
}

#[test]
fn mail_comes_with_its_attachments() {
    assert_eq!(
        read("a.eml", MAIL).unwrap(),
        "From: Jürgen <j@a.example>\nTo: help@b.example\nDate: 2026-05-04T09:12:00+02:00\nSubject: Jam\n\nIt jams.\n\n\
         ## Attachment: a.log\nE42 Tür\n\n## Attachment: unnamed\nSubject: Earlier\n\nIt worked."
    );
}

#[test]
fn mail_reads_the_same_with_any_line_ends() {
    for end in ["\n", "\r"] {
        assert_eq!(read("a.eml", MAIL.replace("\r\n", end)).unwrap(), read("a.eml", MAIL).unwrap());
    }
}

#[test]
fn pdf_pages_are_read_or_accounted_for() {
    let text = read("scan.bin", pdf(&[INVOICE, "", "BT /Missing 1 Tf (a) Tj ET"])).unwrap();
    assert!(text.starts_with("## Page 1\nInvoice 4411\n\n## Page 2\n[No text"), "{text}");
    assert!(text.contains("## Page 3\n[Not read"), "{text}");
}

#[test]
fn word_leaves_out_hidden_and_deleted_text() {
    let run = |format: &str, text: &str| format!("<w:r><w:rPr>{format}</w:rPr><w:t>{text}</w:t></w:r>");
    let hidden = [
        "<w:vanish/>",
        r#"<w:rStyle w:val="Ghost"/>"#,
        r#"<w:sz w:val="2"/>"#,
        r#"<w:color w:val="FFFFFF"/>"#,
    ];
    let cell = |text| format!("<w:tc><w:p>{}</w:p></w:tc>", run(r#"<w:color w:val="FFFFFF"/>"#, text));
    let body = format!(
        "<w:p>{}{}<w:del>{}</w:del>{}</w:p><w:tbl><w:tr>{}{}</w:tr></w:tbl>",
        run("", "R&amp;D "),
        hidden.map(|format| run(format, "secret")).concat(),
        run("", "old"),
        run(r#"<w:vanish w:val="0"/>"#, "caf&#233;"),
        cell("Item"),
        cell("Qty"),
    );
    assert_eq!(read("a.docx", docx(&body)).unwrap(), "R&D café\nItem | Qty\n\n## footer\nDraft");
}

#[test]
fn excel_shows_dates_as_dates_and_survives_a_far_cell() {
    let rows = r#"<row r="1"><c r="A1" t="inlineStr"><is><t>Holt, Mira</t></is></c><c r="B1" s="1"><v>46146</v></c>
        <c r="C1" s="2"><v>46146.5</v></c><c r="D1" s="3"><v>1.5</v></c><c r="E1"><v>0.30000000000000004</v></c></row>
        <row r="1048576"><c r="XFD1048576"><v>4915112345678</v></c></row>"#;
    assert_eq!(
        read("a.xlsx", xlsx(rows)).unwrap(),
        "## Sheet: Orders\n\"Holt, Mira\",2026-05-04,2026-05-04 12:00:00,36:00:00,0.3\n,,,,,4915112345678\n\n\
         ## Sheet: Old\n[Not read: the sheet is hidden]"
    );
}

#[test]
fn a_formula_is_shown_only_where_it_has_no_result() {
    let rows = r#"<row r="1"><c r="A1"><f>1+2</f><v></v></c><c r="B1"><f>2+2</f><v>4</v></c>
        <c r="C1" t="str"><f>IF(B1,"",1)</f><v></v></c></row>"#;
    assert!(read("a.xlsx", xlsx(rows)).unwrap().contains("\n=1+2,4\n"));
}

#[test]
fn open_document_sheets_are_read() {
    let row = r#"<table:table-row><table:table-cell office:value-type="date" office:date-value="2026-05-04"/><table:table-cell office:value-type="float" office:value="7"/></table:table-row>"#;
    assert_eq!(read("a.ods", ods(row)).unwrap(), "## Sheet: Orders\n2026-05-04,7");
}

#[test]
fn one_bad_zip_member_spoils_no_other() {
    let inner = zip(&[("b.txt", "deep")]);
    let members: [(&str, &[u8]); 4] =
        [("logs/a\n.log", b"E42"), ("__MACOSX/._a", b"\0"), ("a.pdf", b"%PDF-"), ("in.zip", &inner)];
    assert_eq!(
        read("a.zip", zip(&members)).unwrap(),
        "## logs/a .log\nE42\n\n## a.pdf\n[Not read: the file is damaged: it is not a valid PDF]\n\n## in.zip\n## b.txt\ndeep"
    );
}
