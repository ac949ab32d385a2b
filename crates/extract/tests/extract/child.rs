use std::path::Path;
use std::time::Duration;

use extract::{Child, Error, isolated};

use crate::samples::*;

fn child<'a>(program: &'a str, args: &'a [&'a str]) -> Child<'a> {
    Child { program: Path::new(program), args, time_limit: Duration::from_secs(600) }
}

async fn read(name: &str, bytes: &[u8]) -> Result<String, Error> {
    isolated(child(env!("CARGO_BIN_EXE_extract-text"), &["--child"]), name, None, bytes).await
}

#[tokio::test]
async fn the_child_returns_text_and_errors() {
    assert_eq!(read("a\n.pdf", &pdf(&[INVOICE])).await.unwrap(), "## Page 1\nInvoice 4411");
    assert_eq!(read("a.pdf", b"%PDF-").await, extract::text("a.pdf", None, b"%PDF-"));
    let larger_than_a_pipe = "line\n".repeat(100_000);
    assert_eq!(read("a.log", larger_than_a_pipe.as_bytes()).await.unwrap(), larger_than_a_pipe.trim_end());
}

#[tokio::test]
async fn endless_recursion_ends_only_the_child() {
    assert!(matches!(read("a.pdf", &pdf(&["/Loop Do"])).await, Err(Error::Damaged(_))));
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_memory_bomb_ends_only_the_child() {
    let cell = format!(
        r#"<table:table-cell table:number-columns-repeated="16000" office:value-type="string" office:string-value="{}"/>"#,
        "x".repeat(200_000)
    );
    let error = read("a.ods", &ods(&format!("<table:table-row>{cell}</table:table-row>"))).await.unwrap_err();
    assert_eq!(error.to_string(), "the file is past the limit of 1024 MB of memory to read it");
}

#[cfg(unix)]
#[tokio::test]
async fn a_hung_child_is_given_up() {
    let hung =
        Child { time_limit: Duration::from_millis(50), ..child("/bin/sh", &["-c", "while :; do :; done"]) };
    let outcome = isolated(hung, "a.pdf", None, b"").await;
    assert_eq!(outcome, Err(Error::PastLimit("0.05 seconds to read it".to_owned())));
}

#[cfg(unix)]
#[tokio::test]
async fn the_child_has_no_environment() {
    let script = r#"printf '{"Ok":"%s"}' "$CARGO_PKG_NAME$HOME""#;
    assert_eq!(isolated(child("/bin/sh", &["-c", script]), "a.pdf", None, b"").await.unwrap(), "");
}

#[tokio::test]
async fn only_risky_formats_need_the_program() {
    let missing = || child("no-such-folder/program", &[]);
    assert_eq!(isolated(missing(), "a.txt", None, b"hello").await.unwrap(), "hello");
    assert!(matches!(isolated(missing(), "a.pdf", None, b"").await, Err(Error::Reader(_))));
}
