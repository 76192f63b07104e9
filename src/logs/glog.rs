//! The frame of a glog line: `I1027 00:41:36.338513  1166 master.cpp:3831] message`.

use crate::trace::time::{HOUR, MINUTE, Micros, SECOND};

/// Where a stamp's first colon is, after a space and after a no-break space.
const FIRST_COLON: [usize; 2] = [8, 9];
const NO_BREAK_SPACE: &[u8] = "\u{a0}".as_bytes();
/// Thread id, file and line number are never longer than this.
const LONGEST_PLACE_BYTES: usize = 120;

#[derive(Debug, PartialEq)]
pub struct Stamped<'a> {
    pub month: u8,
    pub day: u8,
    pub time_of_day: Micros,
    /// The source file that wrote the line.
    pub writer: &'a [u8],
    pub message: &'a [u8],
}

/// Finds the stamp anywhere in the line, so that a prefix does no harm.
pub fn parse(line: &[u8]) -> Option<Stamped<'_>> {
    let mut starts =
        memchr::memchr_iter(b':', line).flat_map(|colon| FIRST_COLON.map(|place| colon.saturating_sub(place)));
    parse_at_start(line).or_else(|| starts.find_map(|start| parse_at_start(&line[start..])))
}

fn parse_at_start(line: &[u8]) -> Option<Stamped<'_>> {
    let (date, rest) = line.split_first_chunk::<5>()?;
    let (clock, rest) = rest.strip_prefix(b" ").or(rest.strip_prefix(NO_BREAK_SPACE))?.split_first_chunk::<15>()?;
    if !matches!(date[0], b'I' | b'W' | b'E' | b'F') || [clock[2], clock[5], clock[8]] != *b"::." {
        return None;
    }
    let field = |digits: &[u8], most: i64| number(digits).filter(|value| *value <= most);
    let (hour, minute, second) = (field(&clock[..2], 23)?, field(&clock[3..5], 59)?, field(&clock[6..8], 60)?);
    let time_of_day = hour * HOUR + minute * MINUTE + second * SECOND + number(&clock[9..])?;

    let bracket = memchr::memchr(b']', &rest[..rest.len().min(LONGEST_PLACE_BYTES)])?;
    let place = &rest[..place_end(&rest[..bracket])?];
    // Whatever is not ASCII here is a no-break space, which a web page leaves for the padding.
    let writer = place.rsplit(|byte| *byte == b' ' || !byte.is_ascii()).next()?;
    let message = rest[bracket + 1..].trim_ascii_start();
    Some(Stamped {
        month: field(&date[1..3], 12)? as u8,
        day: field(&date[3..], 31)? as u8,
        time_of_day,
        writer,
        message,
    })
}

fn place_end(place: &[u8]) -> Option<usize> {
    place.iter().rposition(|byte| !byte.is_ascii_digit()).filter(|colon| place[*colon] == b':')
}

fn number(digits: &[u8]) -> Option<i64> {
    digits.iter().try_fold(0, |value, digit| digit.is_ascii_digit().then(|| value * 10 + i64::from(digit - b'0')))
}

/// Year, month and day of `Log file created at: 2016/02/29 08:44:10`.
pub fn header_date(line: &[u8]) -> Option<(i16, u8, u8)> {
    const LEAD: &[u8] = b"created at:";
    let after = &line[memchr::memmem::find(line, LEAD)? + LEAD.len()..];
    let date = after[after.iter().position(u8::is_ascii_digit)?..].first_chunk::<10>()?;
    Some((number(&date[..4])? as i16, number(&date[5..7])? as u8, number(&date[8..])? as u8))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stamp_is_found_behind_a_prefix_and_before_a_no_break_space() {
        let wanted =
            Stamped { month: 10, day: 27, time_of_day: 2_496_338_513, writer: b"master.cpp", message: b"Hello" };
        let line = "I1027 00:41:36.338513 \u{a0}1166 master.cpp:3831] Hello";
        assert_eq!(parse(line.as_bytes()).as_ref(), Some(&wanted));
        assert_eq!(parse(format!("Jun  4 01:39:37 host mesos-master[1146]: {line}").as_bytes()), Some(wanted));
    }

    #[test]
    fn an_impossible_clock_is_no_stamp() {
        assert_eq!(parse(b"I1027 25:41:36.338513 1166 master.cpp:3831] Hello"), None);
    }
}
