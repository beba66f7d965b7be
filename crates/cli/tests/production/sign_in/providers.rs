//! People and services at a real OpenID provider.

use jsonwebtoken::{EncodingKey, Header};
use paraf_testkit::{IdentityProvider, eventually};

use super::*;

/// Nothing calls it: the tests take a callback's path to a replica themselves.
const PUBLIC_URL: &str = "http://paraf.test";
const BEGIN: &str = "/api/v1/session/oidc?provider=corp&next=/tasks%3Fmine";
const CONFIGURATION: &str = r#"
public-url = "http://paraf.test"

[sign-in.providers.corp]
issuer = "ISSUER"
client-id = "paraf"
client-secret = "paraf +secret"
user-claim = "preferred_username"
audience = "urn:paraf"
services = { billing = "billing-service", brief = "billing-service", personal = "requester" }
groups.checkers = { roles = [{ role = "checker" }], groups = ["finance"] }
groups.auditors = { roles = [{ role = "auditor", scope = "EU" }] }

[sign-in.providers.acme]
issuer = "ISSUER"
tenant = "acme"
client-id = "paraf"
client-secret = "paraf +secret"
"#;

struct Site {
    pair: Pair,
    provider: IdentityProvider,
    office: Office,
    database: Database,
}

impl Site {
    /// The servers start while the provider is down.
    fn start(backend: Backend) -> Self {
        let callbacks = ["corp", "acme"].map(|name| format!("{PUBLIC_URL}/api/v1/session/oidc/{name}/callback"));
        let (mut provider, database) = (IdentityProvider::stopped(callbacks.into()), Database::new(backend));
        let folder = Folder::with(&[("paraf.toml", &CONFIGURATION.replace("ISSUER", &provider.issuer()))]);
        let pair = Pair::start(&database, &["--config", folder.path("paraf.toml").to_str().unwrap()]);
        let (office, admin) = (Office::set_up(&pair.0[0]), admin(&pair.0[0]));
        merge(&admin, json!({ "units": [{ "id": "EU" }], "users": [{ "id": "billing-service", "kind": "service" }] }))
            .ok();
        provider.resume();
        Self { pair, provider, office, database }
    }

    /// Gives the browser at the other replica, and the callback that it is sent to.
    fn depart(&self, begin: &str, subject: &str, claims: Value) -> (Client, String) {
        let begun = Client::anonymous(self.pair.both()[0].url()).get(begin);
        let callback = self.provider.log_in(begun.header("location").expect(&begun.text), subject, claims);
        (browser(self.pair.both()[1], &begun), callback.strip_prefix(PUBLIC_URL).unwrap().to_owned())
    }

    fn arrive(&self, subject: &str, user: &str, groups: &[&str]) -> Reply {
        let claims = json!({ "preferred_username": user, "name": "A Name", "groups": groups });
        let (browser, callback) = self.depart(BEGIN, subject, claims);
        browser.get(&callback)
    }

    fn service(&self, client: &str, audience: &str) -> String {
        let tokens = self.provider.tokens(client, &format!("grant_type=client_credentials&resource={audience}"));
        tokens["access_token"].as_str().unwrap().to_owned()
    }
}

#[test]
fn people_are_provisioned_and_kept_in_line() {
    let site = Site::start(Backend::Postgres);
    let (here, admin) = (site.pair.both()[0], admin(site.pair.both()[0]));
    let holdings = |arrival: &Reply| {
        let me = browser(here, arrival).get(ME).ok();
        let roles = me["roles"].as_array().unwrap().iter().map(|grant| json!([grant["role"], grant["scope"]]));
        json!([me["id"], Value::from_iter(roles), me["groups"]])
    };
    let first = site.arrive("s-1", "ann", &["checkers", "auditors", "unmapped"]);
    assert_eq!((first.status, first.header("location")), (303, Some("/tasks?mine")), "{}", first.text);
    assert_eq!(holdings(&first), json!(["ann", [["auditor", "EU"], ["checker", null]], ["finance"]]));
    assert_eq!(evidence_of(&app(&browser(here, &first)), &site.office, here), "session:oidc");
    let trail = catalog_trail(&admin);
    assert_eq!(trail.last().unwrap()["events"][1]["type"], "user.provisioned");
    assert_eq!(site.arrive("s-1", "ann", &["auditors", "checkers"]).status, 303);
    assert_eq!(catalog_trail(&admin), trail);
    assert_eq!(holdings(&site.arrive("s-1", "renamed", &["auditors"])), json!(["ann", [["auditor", "EU"]], []]));
    assert_eq!(holdings(&first)[2], json!([]));

    // The directory gave this user the role that the group gives too.
    assert_eq!(holdings(&site.arrive("s-2", "checker-2", &["checkers"]))[2], json!(["finance"]));
    assert_eq!(holdings(&site.arrive("s-2", "checker-2", &[])), json!(["checker-2", [["checker", null]], []]));

    merge_users(&admin, json!([{ "id": "checker-2", "active": false }]));
    for (subject, user) in
        [("s-2", "checker-2"), ("s-2", "new"), ("s-3", "ann"), ("s-3", "admin"), ("s-3", "billing-service")]
    {
        let refused = site.arrive(subject, user, &["checkers"]);
        assert_eq!((refused.status, refused.cookies().count()), (403, 0), "{subject} as {user}");
    }

    admin.post("/api/v1/tenants", json!({ "id": "acme", "adminPassword": PASSWORD })).ok();
    let (visitor, callback) =
        site.depart("/api/v1/session/oidc?provider=acme", "s-1", json!({ "groups": ["checkers"] }));
    let session = browser(here, &visitor.get(&callback)).get(SESSION).ok();
    let user = &session["user"];
    assert_eq!(
        json!([user["tenant"], user["id"], user["roles"], session["providers"][1]["id"]]),
        json!(["acme", "s-1", [], "corp"])
    );

    let [(own, callback), (other, others)] =
        [(); 2].map(|()| site.depart(BEGIN, "s-1", json!({ "preferred_username": "ann" })));
    let state = |callback: &str| callback.split("state=").nth(1).unwrap()[..64].to_owned();
    let (nobody, injected) = (Client::anonymous(here.url()), others.replace(&state(&others), &state(&callback)));
    let wrong = [
        nobody.get(&callback),
        other.get(&callback),
        own.get(&callback.replace("/corp/", "/acme/")),
        own.get(&injected),
    ];
    assert_eq!(wrong.map(|reply| reply.status), [401; 4]);
    assert_eq!([own.get(&callback).status, own.get(&callback).status], [303, 401]);
    for next in ["//paraf.test", "/%5Cparaf.test", "/%09/paraf.test", "http://paraf.test"] {
        assert_eq!(nobody.get(&format!("/api/v1/session/oidc?provider=corp&next={next}")).status, 400, "{next}");
    }
    office::assert_consistent(&site.database);
}

#[test]
fn what_the_id_token_leaves_out_is_asked_for_and_never_taken_to_be_empty() {
    let site = Site::start(Backend::Sqlite);
    let here = site.pair.both()[0];
    let arrive = |claims| {
        let (browser, callback) = site.depart(BEGIN, "s-1", claims);
        browser.get(&callback)
    };
    let first = arrive(json!({ "userinfo": { "preferred_username": "ann", "groups": ["checkers"] } }));
    assert_eq!(first.status, 303, "{}", first.text);
    let elsewhere = json!({ "far": { "endpoint": site.provider.issuer() } });
    for (mut claims, status) in [
        (json!({ "userinfo": "fails" }), 503),
        (json!({ "userinfo": "fails", "groups": ["checkers"] }), 303),
        (json!({ "userinfo": { "groups": [] }, "groups": ["checkers"] }), 303),
        (json!({ "_claim_names": { "groups": "far" }, "_claim_sources": elsewhere }), 401),
    ] {
        claims["preferred_username"] = "ann".into();
        assert_eq!(arrive(claims.clone()).status, status, "{claims}");
        let me = browser(here, &first).get(ME).ok();
        assert_eq!(json!([me["id"], me["groups"]]), json!(["ann", ["finance"]]), "{claims}");
    }
}

#[test]
fn services_sign_in_through_rotation_and_outage() {
    let mut site = Site::start(Backend::Sqlite);
    let url = site.pair.both()[0].url().to_owned();
    let me = |token: &str| Client::bearer(&url, token).get(ME);
    let token = site.service("billing", "urn:paraf");
    assert_eq!(me(&token).ok()["id"], "billing-service");
    let own_tokens = "/api/v1/users/billing-service/tokens";
    assert_eq!(Client::bearer(&url, &token).post(own_tokens, json!({ "label": "lasting" })).status, 403);

    // An ID token with the very audience and subject that a service's token has.
    let back = format!("redirect_uri={PUBLIC_URL}/api/v1/session/oidc/corp/callback");
    let callback = site.provider.log_in(
        &format!("/auth?client_id=urn:paraf&response_type=code&scope=openid&{back}"),
        "billing",
        json!({}),
    );
    let code = callback.split(['?', '&']).find(|pair| pair.starts_with("code=")).unwrap();
    let tokens = site.provider.tokens("urn%3Aparaf", &format!("grant_type=authorization_code&{code}&{back}"));
    assert!(me(tokens["id_token"].as_str().unwrap()).text.contains("it is an ID token"));

    let claims: Value = jsonwebtoken::dangerous::insecure_decode_claims(&token).unwrap();
    let symmetric =
        jsonwebtoken::encode(&Header::default(), &claims, &EncodingKey::from_secret(&[7; 32]).unwrap()).unwrap();
    let unmapped = site.service("unmapped", "urn:paraf");
    let resigned = format!("{}.{}", token.rsplit_once('.').unwrap().0, unmapped.rsplit_once('.').unwrap().1);
    let unsigned = format!("eyJhbGciOiJub25lIn0.{}.", token.split('.').nth(1).unwrap());
    let others = [site.service("billing", "urn:other"), site.service("personal", "urn:paraf")];
    for (n, refused) in [symmetric, unmapped, resigned, unsigned].iter().chain(&others).enumerate() {
        assert_eq!(me(refused).status, 401, "token {n}");
    }
    let brief = site.service("brief", "urn:paraf");
    eventually("the token expires", || me(&brief).text.contains("it has expired").then_some(()));

    site.provider.kill();
    me(&token).ok();
    let (database, folder) = (
        Database::new(Backend::Sqlite),
        Folder::with(&[("paraf.toml", &CONFIGURATION.replace("ISSUER", &site.provider.issuer()))]),
    );
    let late = Server::start(binary(), database.location(), &["--config", folder.path("paraf.toml").to_str().unwrap()]);
    let statuses =
        [Client::anonymous(late.url()).get(BEGIN), Client::bearer(late.url(), &token).get(ME), admin(&late).get(ME)];
    assert_eq!(statuses.map(|reply| reply.status), [503, 503, 200]);
    assert_eq!(late.stderr().matches("cannot read the keys").count(), 1);

    site.provider.resume();
    let rotated = site.service("billing", "urn:paraf");
    eventually("the new key is fetched", || (me(&rotated).status == 200).then_some(()));
    assert_eq!(me(&token).status, 401);
}
