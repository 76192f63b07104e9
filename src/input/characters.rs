//! One line's bytes as plain text: Latin-1 decoded, and colours and what cannot be seen removed.

use super::repairs::Repair;
use std::borrow::Cow;

const ESCAPE: &str = "\x1b";
/// How rsyslog, `cat -v`, `less` and others spell the escape character.
const SPELLED_ESCAPES: [&str; 9] = ["#033", "\\u001b", "^[", "ESC", "\\033", "\\x1b", "\\e", "\u{fffd}", "\u{241b}"];
/// A colour code has a few short numbers.
const LONGEST_CODE: usize = 24;

/// `bytes` as text, if they are ASCII without NUL or an escape character.
pub fn as_plain(bytes: &[u8]) -> Option<&str> {
    // The compiler tests the bytes of a chunk at once, since there is no early way out.
    let has_odd = |bytes: &[u8]| bytes.iter().fold(false, |has, byte| has | (*byte as i8 <= 0) | (*byte == 0x1b));
    let (chunks, rest) = bytes.as_chunks::<128>();
    let is_odd = has_odd(rest) || chunks.iter().any(|chunk| has_odd(chunk));
    (!is_odd).then(|| simdutf8::basic::from_utf8(bytes).ok())?
}

/// `has_spelled_colours` also removes colour codes whose escape character was spelled out or lost.
pub fn plain<'a>(bytes: &'a [u8], has_spelled_colours: bool, note: &mut impl FnMut(Repair)) -> Cow<'a, str> {
    if let Some(text) = as_plain(bytes).filter(|_| !has_spelled_colours) {
        return Cow::Borrowed(text);
    }
    let mut text = match str::from_utf8(bytes) {
        Ok(text) => text.to_owned(),
        Err(_) => {
            note(Repair::Latin1);
            let chunks = bytes.utf8_chunks();
            chunks
                .flat_map(|chunk| chunk.valid().chars().chain(chunk.invalid().iter().copied().map(char::from)))
                .collect()
        }
    };
    let replaced: [(&[char], _, _); 3] = [
        (&['\0'], "", Repair::NulBytes),
        (&['\u{feff}', '\u{200b}', '\u{ad}'], "", Repair::Invisible),
        (&['\u{a0}', '\u{202f}', '\u{2007}'], " ", Repair::NoBreakSpaces),
    ];
    for (characters, with, repair) in replaced {
        if text.contains(characters) {
            note(repair);
            text = text.replace(characters, with);
        }
    }
    if let Some(uncoloured) = without_colours(&text, has_spelled_colours) {
        note(Repair::Colours);
        text = uncoloured;
    }
    Cow::Owned(text)
}

/// Whether `sample` has the code that ends a colour, and no true escape character before it.
pub fn shows_spelled_colours(sample: &str) -> bool {
    let resets = ["[0m", "[m\x20", "[0;39m", "[39m", "[00m"].iter().flat_map(|reset| sample.match_indices(reset));
    resets.into_iter().any(|(at, _)| !sample[..at].ends_with(ESCAPE))
}

/// `None` if there are none.
fn without_colours(text: &str, has_spelled: bool) -> Option<String> {
    let (mut kept, mut done) = (String::new(), 0);
    for (at, _) in text.match_indices('[') {
        let Some(before) = text.get(done..at) else { continue };
        let after = &text.as_bytes()[at + 1..];
        let numbers =
            after.iter().take(LONGEST_CODE).take_while(|byte| byte.is_ascii_digit() || **byte == b';').count();
        let mut escapes = [ESCAPE].into_iter().chain(SPELLED_ESCAPES.into_iter().filter(|_| has_spelled));
        let kept_before = match (after.get(numbers), escapes.find_map(|escape| before.strip_suffix(escape))) {
            (Some(b'm' | b'K'), Some(before)) => before,
            // Not `[5mins]`.
            (Some(b'm'), None) if has_spelled && numbers > 0 && !after[numbers..].starts_with(b"min") => before,
            _ => continue,
        };
        kept.push_str(kept_before);
        done = at + numbers + 2;
    }
    (done > 0).then(|| kept + &text[done..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colours_go_however_they_are_spelled() {
        for escape in ["\x1b", "#033", "^[", ""] {
            let line = format!("{escape}[34mINFO {escape}[0;39m wait [5mins] on [31000-32000]");
            let text = plain(line.as_bytes(), shows_spelled_colours(&line), &mut |_| {});
            assert_eq!(text, "INFO  wait [5mins] on [31000-32000]");
        }
    }

    #[test]
    fn latin_1_can_stand_beside_utf_8() {
        assert_eq!(plain(b"caf\xe9\xa0\xc3\xa4", false, &mut |_| {}), "café ä");
    }
}
