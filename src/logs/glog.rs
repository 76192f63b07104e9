//! The frame of a glog line: `I1027 00:41:36.338513  1166 master.cpp:3831] message`.

use crate::trace::time::{HOUR, MINUTE, Micros, SECOND};

/// From the severity letter to the end of the microseconds.
const STAMP_BYTES: usize = 21;
const FIRST_COLON: usize = 8;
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
    parse_at_start(line).or_else(|| {
        memchr::memchr_iter(b':', line).find_map(|colon| parse_at_start(&line[colon.checked_sub(FIRST_COLON)?..]))
    })
}

fn parse_at_start(line: &[u8]) -> Option<Stamped<'_>> {
    let (stamp, rest) = line.split_first_chunk::<STAMP_BYTES>()?;
    if !matches!(stamp[0], b'I' | b'W' | b'E' | b'F') || [stamp[5], stamp[8], stamp[11], stamp[14]] != *b" ::." {
        return None;
    }
    let field =
        |start: usize, digits: usize, most: i64| number(&stamp[start..start + digits]).filter(|value| *value <= most);
    let time_of_day =
        field(6, 2, 23)? * HOUR + field(9, 2, 59)? * MINUTE + field(12, 2, 60)? * SECOND + field(15, 6, SECOND)?;

    let bracket = memchr::memchr(b']', &rest[..rest.len().min(LONGEST_PLACE_BYTES)])?;
    let place = &rest[..place_end(&rest[..bracket])?];
    // Whatever is not ASCII here is a no-break space, which a web page leaves for the padding.
    let writer = place.rsplit(|byte| *byte == b' ' || !byte.is_ascii()).next()?;
    let message = rest[bracket + 1..].trim_ascii_start();
    Some(Stamped { month: field(1, 2, 12)? as u8, day: field(3, 2, 31)? as u8, time_of_day, writer, message })
}

fn place_end(place: &[u8]) -> Option<usize> {
    place.iter().rposition(|byte| !byte.is_ascii_digit()).filter(|colon| place[*colon] == b':')
}

fn number(digits: &[u8]) -> Option<i64> {
    digits.iter().try_fold(0, |value, digit| digit.is_ascii_digit().then(|| value * 10 + i64::from(digit - b'0')))
}

/// Year, month and day of `Log file created at: 2016/02/29 08:44:10`.
pub fn header_date(line: &[u8]) -> Option<(i16, u8, u8)> {
    const LEAD: &[u8] = b"Log file created at: ";
    let date = line[memchr::memmem::find(line, LEAD)? + LEAD.len()..].first_chunk::<10>()?;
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
