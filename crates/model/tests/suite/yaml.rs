//! YAML and JSON files: their values, their faults and the lines of both.

use paraf_model::{Diagnostic, Source, yaml};
use serde::Deserialize;
use serde_json::Value;

fn source(text: &str) -> Source {
    Source::decode("file.yaml", text.as_bytes()).unwrap()
}

#[track_caller]
fn check_fault(fault: Diagnostic, line: u32, message: &str) {
    assert!(fault.line == line && fault.message.contains(message), "expected {line}: {message}, found {fault}");
}

#[test]
fn values() {
    let cases = [
        ("[10000000.0000000001, 5.00, 0.1]", "[10000000.0000000001,5.00,0.1]"),
        ("123456789012345678901234567890123456789012", "123456789012345678901234567890123456789012"),
        ("[+1, -.5, 5., 1e+3, 0x1F, 0o17, 0]", "[1,-0.5,5,1e+3,31,15,0]"),
        ("[no, on, 2027-03-10, 007, 09:00, 1_000]", r#"["no","on","2027-03-10","007","09:00","1_000"]"#),
        ("[.inf, ., 1e, e5, 1.2.3, 70%, 0x]", r#"[".inf",".","1e","e5","1.2.3","70%","0x"]"#),
        ("[true, FALSE, ~, null, '5', \"true\", !!str 5]", r#"[true,false,null,null,"5","true","5"]"#),
        ("a:\nb: ''\n100: x\nc: |\n  5\n", r#"{"a":null,"b":"","100":"x","c":"5\n"}"#),
        ("a: &x [1]\nb: *x", r#"{"a":[1],"b":[1]}"#),
        ("\u{feff}---\r\na: 1 # note\r\n---\r\n", r#"{"a":1}"#),
        ("{\n\t\"a\":\t[\n\t\t1,\n\t\t{\"b\":2}\n\t]\n}\n", r#"{"a":[1,{"b":2}]}"#),
        (r#"{"a":"\ud83d\ude00\/"}"#, r#"{"a":"😀/"}"#),
    ];
    for (text, json) in cases {
        assert_eq!(yaml::parse(&source(text)).unwrap().value().to_string(), json, "{text}");
    }
}

#[test]
fn faults() {
    let doubling: String = (1..40).map(|n| format!("a{n}: &a{n} [*a{m}, *a{m}], ", m = n - 1)).collect();
    let deepening: String = (1..80).map(|n| format!("a{n}: &a{n} [*a{}], ", n - 1)).collect();
    let cases = [
        ("", 1, "the file is empty"),
        ("# only a note\n", 1, "the file is empty"),
        ("é: 1\nb: 2\né: 3", 3, "the key `é` is given twice"),
        ("{\"a\": 1,\n\"a\": 2}", 2, "given twice"),
        ("a: 1\n---\nb: 2", 3, "a second document"),
        ("a:\n\tb: 1", 2, "tab"),
        ("a: 1\nb:\u{a0}2\nc: 3", 2, "no-break space"),
        ("a: 1\nb: c: d", 2, "not valid YAML or JSON"),
        ("a: 1\nguard: !document.urgent", 2, "put text that starts with ! in quotes"),
        ("a: 1\nguard: ! document.urgent", 2, "put text that starts with ! in quotes"),
        ("a: &a {b: 1}\nc:\n  <<: *a", 3, "no merge key"),
        ("[a]: 1", 1, "plain text as a key"),
        ("a:\u{a0}1\nb: 2", 2, "no-break space"),
        ("a: *b", 1, "anchor"),
        ("a: &a [*a]", 1, "its own anchor"),
        (&"[".repeat(100_000), 1, "nested more than 64 deep"),
        (&"- ".repeat(100_000), 1, "nested more than 64 deep"),
        (&format!("{{a0: &a0 x, {deepening}}}"), 1, "nested more than 64 deep"),
        (&format!("{{a0: &a0 x, {doubling}}}"), 1, "aliases expand to more than"),
        (&format!("[&a {}, {}]", "x".repeat(100_000), "*a, ".repeat(1000)), 1, "aliases expand to more than"),
    ];
    for (text, line, message) in cases {
        check_fault(yaml::parse(&source(text)).unwrap_err(), line, message);
    }
}

#[test]
fn a_pointer_finds_its_value_or_the_nearest_one() {
    let text = "é: ü\na/b:\n  - one\n  - { '0': two }\n";
    let yaml = yaml::parse(&source(text)).unwrap();
    for (pointer, start) in
        [("", "é"), ("/a~1b", "a/b"), ("/a~1b/0", "one"), ("/a~1b/1/0", "'0'"), ("/a~1b/7/x", "a/b")]
    {
        assert!(text[yaml.offset(pointer)..].starts_with(start), "{pointer}");
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct User {
    id: String,
    level: Option<u8>,
    limit: Option<Value>,
}

#[test]
fn typed_reading_names_the_field_and_its_line() {
    let cases = [
        ("- id: a\n- id: b\n  levle: 1", 3, "[1].levle: unknown field `levle`"),
        ("- id: a\n- level: 1", 2, "[1]: missing field `id`"),
        ("- id: a\n  level: high", 2, "[0].level: invalid type: string \"high\""),
        ("- id: a\n  level: -1", 2, "expected a whole number in range, found -1"),
        ("- level: 1\n  id: 100", 2, "put 100 in quotes"),
    ];
    for (text, line, message) in cases {
        check_fault(yaml::read::<Vec<User>>(&source(text)).unwrap_err(), line, message);
    }
}

#[test]
fn typed_reading_of_a_large_file_keeps_every_digit() {
    let text: String =
        (0..10_000).map(|n| format!("- {{ id: u{n}, level: 2, limit: {n}.00000000000000010 }}\n")).collect();
    let last = yaml::read::<Vec<User>>(&source(&text)).unwrap().pop().unwrap();
    assert_eq!((last.id.as_str(), last.level), ("u9999", Some(2)));
    assert_eq!(last.limit.unwrap().to_string(), "9999.00000000000000010");
}
