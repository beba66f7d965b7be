//! TLS to PostgreSQL.

use paraf_testkit::{Postgres, Server, sql};

use crate::program::{Folder, assert_says, binary, exits_with};

#[test]
fn the_server_is_checked_as_the_url_says() {
    let (postgres, folder) = (Postgres::start_with_tls(), Folder::with(&[]));
    let by_address = postgres.new_database();
    let by_name = by_address.replace("127.0.0.1", "localhost");
    let [authority, other, certificate, key] = ["authority.crt", "other.crt", "client.crt", "client.key"]
        .map(|name| postgres.file(name).display().to_string());
    sql(&format!("{by_address}?sslmode=require"), "CREATE ROLE certified SUPERUSER LOGIN");
    let certified = by_name.replace("postgres@", "certified@");
    for (url, refusal) in [
        (format!("{by_name}?sslrootcert={authority}"), None),
        (format!("{by_address}?sslmode=verify-ca&sslrootcert={authority}"), None),
        (format!("{by_address}?sslmode=require"), None),
        (format!("{certified}?sslrootcert={authority}&sslcert={certificate}&sslkey={key}"), None),
        (format!("{certified}?sslrootcert={authority}"), Some("client certificate")),
        (format!("{by_address}?sslmode=verify-full&sslrootcert={authority}"), Some("not valid for name")),
        (format!("{by_address}?sslmode=verify-ca&sslrootcert={other}"), Some("UnknownIssuer")),
        (format!("{by_name}?sslmode=verify-full"), Some("sslrootcert names the authority")),
        (format!("{by_name}?sslmode=disable"), Some("no encryption")),
        (format!("{by_name}?sslrootcert=missing.pem"), Some("missing.pem")),
        (format!("{by_name}?sslmode=always"), Some("sslmode is")),
    ] {
        match refusal {
            None => drop(crate::office::admin(&Server::start(binary(), &url, &[])).get("/engine-rest/task").ok()),
            Some(cause) => {
                let mut serve = folder.paraf(&["serve", "--listen", "127.0.0.1:0", "--database", &url]);
                assert_says(&exits_with(1, &mut serve), &[cause]);
            }
        }
    }
}
