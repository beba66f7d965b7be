//! Sessions that begin with a password.

use super::*;

paraf_testkit::on_both_databases!(a_session_works_everywhere_until_it_is_ended);

fn a_session_works_everywhere_until_it_is_ended(database: Database) {
    let pair = Pair::start(&database, &[]);
    let [here, there] = pair.both();
    let (office, admin, user) = (Office::set_up(here), admin(here), "checker-1");
    set_password(&admin, user, PASSWORD).ok();
    let nobody = Client::anonymous(here.url());
    assert_eq!(nobody.get(SESSION).ok(), json!({ "user": null, "expiresAt": null, "providers": [] }));
    assert_eq!(nobody.post(SESSION, json!({ "login": user, "password": PASSWORD })).status, 403);
    for refused in [log_in(here, user, "wrong"), app(&nobody).get(ME), app(&nobody).get("/engine-rest/task")] {
        assert_eq!((refused.status, refused.header("www-authenticate")), (401, None));
    }

    let (before, opened) = (catalog_trail(&admin), log_in(here, user, PASSWORD));
    assert_eq!((&opened.ok()["user"]["id"], catalog_trail(&admin)), (&json!(user), before));
    assert!(opened.header("set-cookie").unwrap().ends_with("; HttpOnly; SameSite=Lax; Path=/; Max-Age=43200"));
    let elsewhere = browser(there, &opened);
    assert_eq!(elsewhere.get(SESSION).ok(), opened.json());
    elsewhere.get("/engine-rest/task").ok();
    let (tokens, label) = (format!("/api/v1/users/{user}/tokens"), json!({ "label": "own" }));
    let from_afar = app(&elsewhere).with_header("Sec-Fetch-Site", "cross-site");
    assert_eq!([&elsewhere, &from_afar, &app(&elsewhere)].map(|it| it.post(&tokens, &label).status), [403, 403, 201]);
    assert_eq!(evidence_of(&app(&elsewhere), &office, here), "session:password");

    let endings: [&dyn Fn(&Client); 3] = [
        &|own| assert_eq!(app(own).delete(SESSION).status, 204),
        &|own| assert_eq!(set_password(&app(own), user, PASSWORD).status, 204),
        &|_| {
            [false, true].into_iter().for_each(|active| merge_users(&admin, json!([{ "id": user, "active": active }])))
        },
    ];
    for end in endings {
        let opened = log_in(here, user, PASSWORD);
        browser(there, &opened).get(ME).ok();
        end(&browser(here, &opened));
        assert_eq!(browser(there, &opened).get(ME).status, 401);
        assert_eq!(browser(there, &opened).get(SESSION).ok()["user"], Value::Null);
    }
    merge_users(&admin, json!([{ "id": user, "active": false }]));
    assert_eq!(log_in(there, user, PASSWORD).status, 401);
    office::assert_consistent(&database);
}

#[test]
fn a_cookie_is_bound_to_tls_and_its_session_runs_out() {
    let database = Database::new(Backend::Sqlite);
    let args = ["--public-url", "https://paraf.example.com", "--session-life", "3"];
    let server = Server::start(binary(), database.location(), &args);
    let opened = log_in(&server, "admin", paraf_testkit::ADMIN_PASSWORD);
    let cookie = opened.header("set-cookie").unwrap();
    assert!(cookie.starts_with("__Host-paraf_session=") && cookie.contains("; Secure"), "{cookie}");
    browser(&server, &opened).get(ME).ok();
    paraf_testkit::eventually("the session ends", || (browser(&server, &opened).get(ME).status == 401).then_some(()));
}
