//! Short scripts that stand for master logs.

/// Each line is seconds after 10:00:00, `m` for the master or `h` for the allocator, and the message.
pub fn log(script: &str) -> String {
    let line = |line: &str| {
        let [seconds, writer, message] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let micros = (seconds.parse::<f64>().unwrap() * 1e6).round() as u64;
        let (minute, second, fraction) = (micros / 60_000_000, micros / 1_000_000 % 60, micros % 1_000_000);
        let file = if writer == "h" { "hierarchical.cpp" } else { "master.cpp" };
        format!("I0102 10:{minute:02}:{second:02}.{fraction:06}  1234 {file}:100] {message}\n")
    };
    script.lines().map(str::trim).filter(|line| !line.is_empty()).map(line).collect()
}
