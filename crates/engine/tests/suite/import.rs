//! Directory files as people save them.

use paraf_engine::File;
use paraf_engine::import::{DecimalMark, Import, Reading};
use serde_json::{Value, json};

const CLEAN: &str = "user,name,active,groups,role,scope,limit
zoë,\"Müller, Zoë\",true,buyers,finance,NL01,1250.50 EUR
zoë,,,audit,requester,,
007,Bond,false,,,,
";

fn read_with(name: &str, content: impl AsRef<[u8]>, reading: &Reading) -> Result<Value, String> {
    let import = Import::read(&[File::new(name, content.as_ref())], reading);
    import.map(|import| json!(import.directory)).map_err(|error| error.diagnostics[0].to_string())
}

fn read(name: &str, content: impl AsRef<[u8]>) -> Result<Value, String> {
    read_with(name, content, &Reading::default())
}

#[track_caller]
fn assert_gives(found: Result<Value, String>, pointer: &str, expected: Result<Value, &str>) {
    match (found, expected) {
        (Ok(found), Ok(expected)) => assert_eq!(found.pointer(pointer), Some(&expected)),
        (Err(fault), Err(cause)) => assert!(fault.contains(cause), "expected {cause:?} in {fault:?}"),
        (found, expected) => panic!("expected {expected:?}, found {found:?}"),
    }
}

#[test]
fn a_sheet_reads_the_same_however_it_was_saved() {
    let clean = read("a.csv", CLEAN).unwrap();
    let roles = json!([{ "role": "finance", "scope": "NL01", "limit": "1250.50 EUR" }, { "role": "requester" }]);
    let mut zoe = json!({ "id": "zoë", "kind": null, "active": true, "name": "Müller, Zoë", "groups": ["buyers", "audit"], "roles": roles });
    zoe["unstatedBounds"] = json!({ "finance": ["commodity"], "requester": ["commodity"] });
    assert_eq!((&clean["users"][0], &clean["users"][1]["id"]), (&zoe, &json!("007")));

    let german = "sep=;\r\nUsers, March;;;;;;;\r\n\r\nUser ID;NAME;Active;Groups;Role;Scope;Limit;Currency;\r\n\
        zoë;Müller, Zoë;WAHR;buyers;finance;NL01;1.250,50;eur;\r\n;;;;;;;;\r\n zoë ;;;audit;requester;;;;\r\n=\"007\";Bond;No;;;;;;\r\n";
    let utf16 = format!("\u{feff}{}", german.replace(';', "\t")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let windows = german.chars().map(|character| character as u8).collect();
    for saved in
        [format!("\u{feff}{CLEAN}").into_bytes(), CLEAN.replace('\n', "\r").into(), german.into(), utf16, windows]
    {
        assert_eq!(read("a.CSV", saved).as_ref(), Ok(&clean));
    }
}

#[test]
fn amounts_are_read_exactly_or_refused() {
    use DecimalMark::{Comma, Point};
    for (cell, decimal, expected) in [
        ("1,234,567.89 EUR", None, Ok("1234567.89 EUR")),
        ("1.234.567 idr", None, Ok("1234567 IDR")),
        ("1\u{a0}234,5 €", None, Ok("1234.5 EUR")),
        ("CHF 1'000.00", None, Ok("1000.00 CHF")),
        ("1,00,000 INR", None, Ok("100000 INR")),
        ("0,125 KWD", None, Ok("0.125 KWD")),
        ("1.234 EUR", Some(Comma), Ok("1234 EUR")),
        ("1.234 EUR", Some(Point), Ok("1.234 EUR")),
        ("1.234 EUR", None, Err("a.csv:2:1: limit: '1.234 EUR' may be 1.234 or 1234")),
        ("50,000 EUR", None, Err("may be 50000 or 50.000")),
        ("12.50 EUR", Some(Comma), Err("decimal mark")),
        ("1,23,4 EUR", None, Err("not a number")),
        ("1.23457E+11 IDR", None, Err("lost digits")),
        ("5 Mio", None, Err("not a currency")),
        ("5k EUR", None, Err("not a currency")),
        ("(500) EUR", None, Err("not an amount")),
        ("$500", None, Err("not a currency")),
        ("500", None, Err("needs a currency")),
        ("#N/A", None, Err("a spreadsheet's error")),
    ] {
        let reading = Reading { decimal, ..Reading::default() };
        let found = read_with("a.csv", format!("user;role;limit\nann;finance;{cell}"), &reading);
        assert_gives(found, "/users/0/roles/0/limit", expected.map(Value::from));
    }
}

#[test]
fn dates_are_read_or_refused() {
    for (cell, expected) in [
        ("2027-03-04 00:00:00", Ok("2027-03-04")),
        ("4.3.2027", Ok("2027-03-04")),
        ("31/03/2027", Ok("2027-03-31")),
        ("3/31/2027", Ok("2027-03-31")),
        ("1/1/2027", Ok("2027-01-01")),
        ("4 March 2027", Ok("2027-03-04")),
        ("04/03/2027", Err("may be 2027-03-04 or 2027-04-03")),
        ("04.03.27", Err("not a date")),
        ("46450", Err("not a date")),
    ] {
        let found = read("a.csv", format!("From;To;Rate;Since\nEUR;USD;1,0850;{cell}"));
        assert_gives(found, "/rates/0/since", expected.map(Value::from));
    }
}

#[test]
fn a_fault_is_named_with_its_line() {
    for (name, content, cause) in [
        ("a.csv", "", "a.csv:1:1: the file is empty"),
        ("a.csv", "ann,bob\n", "no row of headings"),
        ("a.csv", "Title\r\n\r\nuser,name\r\n", "a.csv:3:1: there are headings, and no rows"),
        ("a.csv", "user,role,limt\nann,finance,5 EUR", "no column 'limt'"),
        ("a.csv", "id,name\nNL01,Holland", "do not tell users from units"),
        ("a.csv", "user,role,Roles\nann,a,b", "'Roles' is there twice"),
        ("a.csv", "user,role,limit\r\nann,a,\r\n\r\nbob,finance", "a.csv:4:1: the row ends before the column 'limit'"),
        ("a.csv", "user,name\nann,Lee, Ann", "'Ann' is under no heading"),
        ("a.csv", "user,role\nann,a\n,b", "a.csv:3:1: user: it must be filled in"),
        ("a.csv", "user,manager\nann,bob\nann,cy", "a.csv:3:1: user/ann: an earlier row or file gives another"),
        ("a.csv", "user,role,limit,currency\nann,finance,,EUR", "a currency and no limit"),
        ("a.csv", "user,limit\nann,5 EUR", "needs a role"),
        ("a.csv", "user,substitute\nann,", "an absence needs both the columns"),
        ("a.yaml", "users:\n  - id: ann\n  - id: ann\n", "a.yaml:3:5: user/ann: it is listed twice"),
        ("a.csv", "unit,parameter: cap\nA,5\nTotal,5", "a.csv:3:1: unit: 'Total' is taken for a row of totals"),
        ("a.csv", "unit,parameter: cap\nA,5\nB,\nC,n/a", "a.csv:4:1: cap: the column mixes"),
        ("a.csv", "UNIT,PARAMETER: CAP\nA,5", "keeps its case"),
        ("a.yaml", "", "the file is empty"),
        ("a.xlsx", "PK", "save a workbook as CSV"),
        ("a.ics", "BEGIN:VCALENDAR\nBEGIN:VEVENT\n", "cut short"),
        ("a.ics", &"BEGIN:A\n".repeat(100_000), "nested too deeply"),
    ] {
        assert_gives(read(name, content), "", Err(cause));
    }
}

#[test]
fn units_take_parameters_of_each_type() {
    let found =
        read("a.csv", "Unit;Parameter: cap;parameter: code;parameter: strict;parameter: old\nNL01;2.500,75;007;TRUE;");
    assert_gives(
        found,
        "/units/0/parameters",
        Ok(json!({ "cap": 2500.75, "code": "007", "old": null, "strict": true })),
    );
}

#[test]
fn events_give_their_days() {
    let moved = "UID:k\nDTSTART:20270427\nRRULE:FREQ=YEARLY;COUNT=2\nEND:VEVENT\nBEGIN:VEVENT\nUID:k\nRECURRENCE-ID:20280427\nDTSTART:20280426";
    for (event, expected) in [
        ("DTSTART;VALUE=DATE:20270310\nDTEND;VALUE=DATE:20270312", Ok(json!(["2027-03-10", "2027-03-11"]))),
        ("DTSTART;VALUE=DATE:20270310\nDTEND;VALUE=DATE:20270310", Ok(json!(["2027-03-10"]))),
        ("DTSTART:20271231T000000\nDURATION:P2D", Ok(json!(["2027-12-31", "2028-01-01"]))),
        (
            "DTSTART:20271125\nRRULE:FREQ=YEARLY;BYMONTH=11;\n BYDAY=4TH;COUNT=2",
            Ok(json!(["2027-11-25", "2028-11-23"])),
        ),
        (
            "DTSTART:20270101\nRRULE:FREQ=YEARLY;UNTIL=20290101\nEXDATE:20280101",
            Ok(json!(["2027-01-01", "2029-01-01"])),
        ),
        ("DTSTART:20981225\nRRULE:FREQ=YEARLY", Ok(json!(["2098-12-25", "2099-12-25"]))),
        ("DTSTART:20270101\nRRULE:FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30", Err("no day ever meets")),
        (moved, Ok(json!(["2027-04-27", "2028-04-26"]))),
        ("DTSTART:20270310\nSTATUS:CANCELLED", Ok(json!([]))),
        ("SUMMARY:Drinks\nDTSTART:20270310T160000Z", Err("nl.ics:2:1: 'Drinks' has a time of day")),
        ("DTSTART:20270310\nRRULE:FREQ=WEEKLY", Err("must recur yearly")),
        ("DTSTART:20270310\nDTEND:99990101", Err("past 20000 days")),
    ] {
        let file = format!("BEGIN:VCALENDAR\nBEGIN:VEVENT\n{event}\nEND:VEVENT\nEND:VCALENDAR\n");
        for line_end in ["\n", "\r\n", "\r"] {
            assert_gives(read("nl.ics", file.replace('\n', line_end)), "/calendars/nl/moreHolidays", expected.clone());
        }
    }
}
