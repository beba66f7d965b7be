//! When timers fire, in Amsterdam. Its clocks change on 2027-03-28 and 2027-10-31.

use jiff::tz::TimeZone;
use paraf_expr::Time;
use paraf_model::timer::TimerKind::{self, Cycle, Date, Duration};
use paraf_model::timer::{RetryCycle, Schedule};

const NOW: &str = "01-31T12:00";

fn amsterdam() -> TimeZone {
    TimeZone::get("Europe/Amsterdam").unwrap()
}

/// A time of 2027 in UTC, from its month on.
fn at(time: &str) -> Time {
    format!("2027-{time}Z").parse().unwrap()
}

fn start(kind: TimerKind, text: &str, now: &str) -> Schedule {
    Schedule::start(kind, text, at(now), &amsterdam()).unwrap()
}

#[test]
fn occurrences() {
    // Up to three, each fired on time. Fewer mean that the timer is used up.
    let cases: &[(TimerKind, &str, &str, &[&str])] = &[
        (Date, "2027-07-01T09:00:00", NOW, &["07-01T07:00"]),
        (Date, " 2027-07-01T09:00:00Z\n", NOW, &["07-01T09:00"]),
        (Date, "2027-07-01T09:00:00.250+0500", NOW, &["07-01T04:00:00.250"]),
        (Date, "2027-07-01T09:00[Asia/Tokyo]", NOW, &["07-01T00:00"]),
        (Date, "2027-01-02", NOW, &["01-01T23:00"]),
        (Date, "PT1H", NOW, &["01-31T13:00"]),
        (Duration, "PT0S", NOW, &[NOW]),
        (Duration, "PT1.5S", NOW, &["01-31T12:00:01.500"]),
        (Duration, "P1W", NOW, &["02-07T12:00"]),
        (Duration, "P1MT1H", NOW, &["02-28T13:00"]),
        (Duration, "P1D", "03-27T12:00", &["03-28T11:00"]),
        (Duration, "PT24H", "03-27T12:00", &["03-28T12:00"]),
        (Duration, "R3/PT1H", NOW, &["01-31T13:00"]),
        (Cycle, "R2/PT10M", NOW, &["01-31T12:10", "01-31T12:20"]),
        (Cycle, "R2/PT0S", NOW, &[NOW, NOW]),
        (Cycle, "R/P1M", NOW, &["02-28T12:00", "03-31T11:00", "04-30T11:00"]),
        (Cycle, "R1/2027-02-01T00:00Z/PT1H", NOW, &["02-01T00:00", "02-01T01:00"]),
        (Cycle, "R1/2027-02-01T00:00Z/2027-02-01T02:00Z", NOW, &["02-01T00:00", "02-01T02:00"]),
        (Cycle, "R1/PT1H/2027-02-01T00:00Z", NOW, &["01-31T23:00", "02-01T00:00"]),
        (Cycle, "R/PT1H/2027-01-31T13:30Z", NOW, &["01-31T12:30", "01-31T13:30"]),
        (Cycle, "R3/2027-01-31T09:30Z/PT1H", NOW, &["01-31T12:30"]),
        (Cycle, "R/0001-01-01T00:00:00.5Z/PT1S", NOW, &["01-31T12:00:00.5", "01-31T12:00:01.5", "01-31T12:00:02.5"]),
        (Cycle, "R/2020-01-01T02:30/P1D", "03-26T12:00", &["03-27T01:30", "03-28T01:30", "03-29T00:30"]),
        (Cycle, "R/2020-01-01T02:30/P1D", "10-29T12:00", &["10-30T00:30", "10-31T00:30", "11-01T01:30"]),
        (Cycle, "0 30 2 * * ?", "03-26T12:00", &["03-27T01:30", "03-28T01:00", "03-29T00:30"]),
        (Cycle, "0 30 2 * * ?", "10-29T12:00", &["10-30T00:30", "10-31T00:30", "11-01T01:30"]),
        (Cycle, "0 30 2,14 * * ?", "10-30T23:00", &["10-31T00:30", "10-31T13:30", "11-01T01:30"]),
        (Cycle, "0 0/20 * 1/1 * ? *", "01-31T12:00:00.250", &["01-31T12:20", "01-31T12:40", "01-31T13:00"]),
        (Cycle, "0 0 9 ? 2 2#1 2027", NOW, &["02-01T08:00"]),
        (Cycle, "0 0 9 ? * FRI", NOW, &["02-05T08:00", "02-12T08:00", "02-19T08:00"]),
        (Cycle, "0 0 9 L * ?", NOW, &["02-28T08:00", "03-31T07:00", "04-30T07:00"]),
    ];
    for &(kind, text, now, expected) in cases {
        let schedules =
            std::iter::successors(Some(start(kind, text, now)), |fired| fired.next(fired.due, &amsterdam()));
        let found: Vec<_> = schedules.take(3).map(|schedule| schedule.due.to_string()).collect();
        assert_eq!(found, expected.iter().map(|time| at(time).to_string()).collect::<Vec<_>>(), "{text}");
    }
}

#[test]
fn firing_late_or_early_keeps_the_grid() {
    let cases = [
        ("R/PT10M", "06-01T00:05", Some("06-01T00:10")),
        ("R3/PT10M", "01-31T12:25", Some("01-31T12:30")),
        ("R3/PT10M", "01-31T12:35", None),
        ("R1/PT10M", "01-31T12:01", Some("01-31T12:10")),
        ("0 0 * * * ?", "06-01T00:05", Some("06-01T01:00")),
        ("0 30 2 31 10 ? 2027", "10-31T01:10", None),
    ];
    for (text, fired, expected) in cases {
        let next = start(Cycle, text, NOW).next(at(fired), &amsterdam());
        assert_eq!(next.map(|schedule| schedule.due), expected.map(at), "{text} fired at {fired}");
    }
}

#[test]
fn faulty_timers() {
    let cases = [
        (Date, "2027-02-30", "not an ISO 8601 date"),
        (Date, "2027-02-01T09:00Zulu", "not an ISO 8601 date"),
        (Duration, "", "not an ISO 8601 duration"),
        (Duration, "10m", "not an ISO 8601 duration"),
        (Duration, "-PT1H", "not an ISO 8601 duration"),
        (Duration, "P9000Y", "no occurrence"),
        (Duration, &"P".repeat(2000), "at most 1024 bytes"),
        (Cycle, "PT1H", "not a cycle"),
        (Cycle, "R-1/PT1H", "not a cycle"),
        (Cycle, "R/2027-02-02/2027-02-01", "not a cycle"),
        (Cycle, "R/PT0S", "without a pause"),
        (Cycle, "R/PT0.0001S", "without a pause"),
        (Cycle, "R0/PT1H", "no occurrence"),
        (Cycle, "R2/2020-01-01/P1D", "no occurrence"),
        (Cycle, "0 0 0 30 2 ?", "no occurrence"),
        (Cycle, "0 9 * * 1", "not a cron text"),
    ];
    for (kind, text, expected) in cases {
        let error = Schedule::start(kind, text, at(NOW), &amsterdam()).expect_err(text).to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn retry_cycles() {
    // The minutes of each wait, from the first failure on.
    let cases: [(&str, &[u64]); 4] =
        [("R3/PT5M", &[5, 5]), ("R1/PT5M", &[]), ("P1D", &[1440]), ("PT5M, PT20M,PT1H", &[5, 20, 60])];
    for (text, expected) in cases {
        let cycle = RetryCycle::parse(text).unwrap();
        let waits: Vec<_> = (1..cycle.attempts()).rev().map(|left| cycle.wait(left).as_secs() / 60).collect();
        assert_eq!(waits, expected, "{text}");
    }
    let list = RetryCycle::parse("PT1S,PT2S").unwrap();
    assert_eq!([0, 100].map(|left| list.wait(left).as_secs()), [2, 1]);
    for text in ["", "R2/10s", "Rx/PT5M", "PT5M,,PT1M"] {
        assert!(RetryCycle::parse(text).is_err(), "{text}");
    }
}
