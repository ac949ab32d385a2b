//! Text files: logs, CSV, JSON and the like.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;

use crate::Error;

/// From the first letter outside ASCII. The detector would take seconds over a large file.
const JUDGED_BYTES: usize = 64 << 10;
const SAMPLE_CHARS: usize = 4096;

pub fn read(bytes: &[u8]) -> Result<String, Error> {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let judged = bytes.get(..Encoding::ascii_valid_up_to(bytes) + JUDGED_BYTES).unwrap_or(bytes);
    // Not as the last bytes: a log may be cut off inside a letter.
    detector.feed(judged, false);
    // A byte order mark overrides the guess.
    let (text, ..) = detector.guess(None, Utf8Detection::Allow).decode(bytes);
    let sample = || text.chars().take(SAMPLE_CHARS);
    let controls = sample().filter(|c| c.is_ascii_control() && !c.is_whitespace() && *c != '\x1b').count();
    if controls > 1 && controls * 20 > sample().count() {
        return Err(Error::Unsupported("binary data, or UTF-16 without a byte order mark".to_owned()));
    }
    Ok(text.into_owned())
}

/// Spells out `\u00fc` and its kind, so that a reader and redaction both see "Müller". All else is
/// left as written: parsing would change long numbers and refuse a file that is cut off.
pub fn unescape_json(json: &str) -> String {
    let mut out = String::with_capacity(json.len());
    let mut rest = json;
    while let Some((before, after)) = rest.split_once('\\') {
        out.push_str(before);
        if let Some((c, after)) = escaped_char(after) {
            out.push(c);
            rest = after;
        } else {
            let mut chars = after.chars();
            out.push('\\');
            out.extend(chars.next());
            rest = chars.as_str();
        }
    }
    out + rest
}

/// The character that follows a backslash, unless JSON needs it escaped, and the text after it.
fn escaped_char(text: &str) -> Option<(char, &str)> {
    // One escape, or the two of a surrogate pair.
    [5, 11].into_iter().filter(|_| text.starts_with('u')).find_map(|length| {
        let (escape, after) = text.split_at_checked(length)?;
        let c: char = serde_json::from_str(&format!("\"\\{escape}\"")).ok()?;
        (!c.is_control() && c != '"' && c != '\\').then_some((c, after))
    })
}
