//! Working time.

use std::time::Duration;

use paraf_engine::Time;
use paraf_engine::catalog::{Calendar, Timetable};
use paraf_engine::model::{Source, yaml};

const OFFICE: &str =
    "{ zone: Asia/Jakarta, hours: { mon-fri: [09:00-12:00, 13:00-18:00] }, holidays: [2027-03-10, 2027-03-11] }";
const AMSTERDAM: &str = "{ zone: Europe/Amsterdam, hours: { mon-fri: [09:00-17:00] }, holidays: [2027-03-29] }";
const ALWAYS: &str = "{ zone: Europe/Amsterdam, hours: { mon-sun: [00:00-24:00] } }";
const NIGHTS: &str = "{ zone: Europe/Amsterdam, hours: { sun: [01:00-02:30, 03:00-04:00] } }";
const WEEKENDS: &str = "{ zone: UTC, hours: { sat-mon: [09:00-13:00, 10:00-11:00], sun: [12:00-15:00] } }";

fn calendar(text: &str) -> Calendar {
    yaml::read::<Timetable>(&Source::decode("calendar", text.as_bytes()).unwrap()).unwrap().into()
}

fn time(text: &str) -> Time {
    text.parse().unwrap()
}

#[test]
fn work_ends_at_the_earliest_instant_and_counts_back_the_same() {
    for (timetable, start, hours, end) in [
        (OFFICE, "2027-03-01T09:00+07:00", 8, "2027-03-01T18:00+07:00"),
        (OFFICE, "2027-03-01T09:00+07:00", 3, "2027-03-01T12:00+07:00"),
        (OFFICE, "2027-03-01T12:30+07:00", 1, "2027-03-01T14:00+07:00"),
        (OFFICE, "2027-03-06T10:00+07:00", 0, "2027-03-06T10:00+07:00"),
        (OFFICE, "2027-03-06T10:00+07:00", 8, "2027-03-08T18:00+07:00"),
        (OFFICE, "2027-03-09T16:00+07:00", 8, "2027-03-12T16:00+07:00"),
        (AMSTERDAM, "2027-03-26T15:00+01:00", 8, "2027-03-30T15:00+02:00"),
        (ALWAYS, "2027-03-28T00:00+01:00", 23, "2027-03-29T00:00+02:00"),
        (ALWAYS, "2027-10-31T00:00+02:00", 25, "2027-11-01T00:00+01:00"),
        (NIGHTS, "2027-03-28T00:00+01:00", 2, "2027-03-28T04:00+02:00"),
        (NIGHTS, "2027-03-28T00:00+01:00", 3, "2027-04-04T02:00+02:00"),
        (WEEKENDS, "2027-03-02T00:00Z", 14, "2027-03-08T13:00Z"),
    ] {
        let (calendar, work) = (calendar(timetable), Duration::from_hours(hours));
        assert_eq!(calendar.after(time(start), work), Some(time(end)), "{hours} hours from {start}");
        assert_eq!(calendar.between(time(start), time(end)), work, "from {start} to {end}");
        assert_eq!(calendar.between(time(end), time(start)), Duration::ZERO);
    }
    assert_eq!(calendar(OFFICE).after(time("2027-03-01T00:00Z"), Duration::MAX), None);
    assert_eq!(
        [OFFICE, ALWAYS, WEEKENDS].map(|text| calendar(text).day_length()),
        [8, 24, 6].map(Duration::from_hours)
    );
}
