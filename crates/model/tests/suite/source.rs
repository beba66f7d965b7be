//! Decoding files, and showing positions in them.

use paraf_model::{Format, MAX_FILE_BYTES, Source};

fn source(text: &str) -> Source {
    Source::decode("a.bpmn", text.as_bytes()).unwrap()
}

#[test]
fn files_decode_as_they_were_saved() {
    let utf16 = |unit: fn(u16) -> [u8; 2]| "\u{feff}é€".encode_utf16().flat_map(unit).collect::<Vec<_>>();
    let cases: [&[u8]; 6] = [
        "é€".as_bytes(),
        "\u{feff}é€".as_bytes(),
        &utf16(u16::to_le_bytes),
        &utf16(u16::to_be_bytes),
        b"<?xml version='1.0' encoding = \"Windows-1252\"?>\xe9\x80",
        "<?xml version='1.0' encoding='UTF-16'?>é€".as_bytes(),
    ];
    for bytes in cases {
        assert_eq!(Source::decode("a", bytes).unwrap().text.rsplit('>').next(), Some("é€"));
    }
}

#[test]
fn what_cannot_be_decoded_names_its_cause() {
    let cases: [(&[u8], &str); 4] = [
        (b"a\ncaf\xe9", "a:2:4: the file has bytes that are not valid UTF-8"),
        (b"<?xml version='1.0' encoding='runes'?>", "a:1:1: the declared encoding `runes` is unknown"),
        (b"<\0a\0", "a:1:2: the file has NUL bytes"),
        (&vec![b' '; MAX_FILE_BYTES + 1], "a:1:1: the file is larger than the limit of 16 MiB"),
    ];
    for (bytes, expected) in cases {
        let found = Source::decode("a", bytes).unwrap_err().to_string();
        assert!(found.starts_with(expected), "{found}");
    }
}

#[test]
fn offsets_become_lines_and_columns() {
    for ending in ["\n", "\r\n", "\r"] {
        let line = "é".repeat(300) + ending;
        let source = source(&line.repeat(3));
        let position = |offset| {
            let diagnostic = source.error(offset, None, "");
            (diagnostic.line as usize, diagnostic.column as usize)
        };
        for (row, column) in (0..3).flat_map(|row| (0..=300).map(move |column| (row, column))) {
            assert_eq!(position(row * line.len() + column * 2), (row + 1, column + 1));
        }
        assert_eq!(position(usize::MAX), (4, 1));
    }
}

#[test]
fn a_rendered_diagnostic_points_at_its_place() {
    let source = source("one\r\ntwo three\r\n");
    let rendered = source.render(&source.warning(9, Some("x"), "look"));
    assert_eq!(rendered, "warning: x: look\n --> a.bpmn:2:5\n  |\n2 | two three\n  |     ^");
}

#[test]
fn rendering_stays_short_whatever_the_line() {
    for text in [String::new(), "é€ ".repeat(100_000)] {
        let source = source(&text);
        for offset in [0, 600, 300_000, text.len()] {
            let diagnostic = source.error(offset, None, "look");
            let rendered = source.render(&diagnostic);
            assert!(
                rendered.len() < 1000 && rendered.contains(&format!("a.bpmn:1:{}", diagnostic.column)),
                "{rendered}"
            );
        }
    }
}

#[test]
fn the_name_gives_the_format() {
    let (bpmn, approval) = (Some(Format::Bpmn), Some(Format::Approval));
    let names = ["a.BPMN", "a.bpmn20.xml", "a.yaml", "a.Yml", "a.json", "a.xml", "bpmn"];
    assert_eq!(names.map(Format::of), [bpmn, bpmn, approval, approval, approval, None, None]);
}
