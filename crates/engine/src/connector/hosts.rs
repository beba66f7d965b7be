//! The hosts that the `http-connector` may call.

use std::str::FromStr;

use paraf_kernel::{Code, Error};
use reqwest::Url;

/// `api.example.com`, `*.example.com`, `10.0.0.7:8443` or `[::1]:9000`.
///
/// `*.` stands for one label or more. Without a port, only the default port of the request's scheme is meant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AllowedHost {
    /// As a URL spells it once it is parsed.
    name: String,
    subdomains: bool,
    port: Option<u16>,
}

impl AllowedHost {
    /// The entry that admits a URL.
    pub fn entry_for(url: &str) -> Option<String> {
        Url::parse(url.trim()).ok().filter(Url::has_host).map(|url| super::wire::authority(&url))
    }

    pub(super) fn admits(&self, url: &Url) -> bool {
        let port_fits = self.port.map_or(url.port().is_none(), |port| url.port_or_known_default() == Some(port));
        let name_fits = match self.subdomains {
            true => url.domain().and_then(|domain| domain.strip_suffix(&self.name)).is_some_and(is_labels),
            false => url.host_str() == Some(&self.name),
        };
        matches!(url.scheme(), "http" | "https") && name_fits && port_fits
    }

    fn parse(text: &str) -> Option<Self> {
        let (subdomains, text) = text.strip_prefix("*.").map_or((false, text), |domain| (true, domain));
        let (name, port) = match text.rsplit_once(':').filter(|_| !text.ends_with(']')) {
            Some((name, port)) => (name, Some(port.parse().ok()?)),
            None => (text, None),
        };
        let is_bare =
            !name.contains(['*', '/', '\\', '@', '?', '#', ',']) && (name.ends_with(']') || !name.contains(':'));
        let url = Url::parse(&format!("http://{name}/")).ok().filter(|_| is_bare)?;
        let name = if subdomains { url.domain() } else { url.host_str() }?.to_owned();
        Some(Self { name, subdomains, port })
    }
}

fn is_labels(front: &str) -> bool {
    front.len() > 1 && front.ends_with('.')
}

impl FromStr for AllowedHost {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::parse(text.trim()).ok_or_else(|| {
            let forms = "api.example.com, api.example.com:8443 or *.example.com";
            Code::InvalidRequest.because(format!("an allowed host is written as {forms}, with no scheme, user or path"))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_admits_only_what_it_names() {
        let cases = [
            ("api.example.com", "https://API.example.com/a?b", true),
            ("API.example.com", "http://api.example.com:80", true),
            ("api.example.com", "https://api.example.com:8443", false),
            ("api.example.com", "https://api.example.com:80", false),
            ("api.example.com", "https://www.api.example.com", false),
            ("api.example.com", "https://api.example.com.other.test", false),
            ("api.example.com", "https://api.example.com@other.test", false),
            ("api.example.com", "https://other.test\\@api.example.com", false),
            ("api.example.com", "https://other.test#api.example.com", false),
            ("api.example.com", "ftp://api.example.com", false),
            ("api.example.com:443", "https://api.example.com", true),
            ("api.example.com:443", "http://api.example.com", false),
            ("*.example.com", "https://a.b.example.com", true),
            ("*.example.com", "https://example.com", false),
            ("*.example.com", "https://.example.com", false),
            ("*.example.com", "https://badexample.com", false),
            ("*.example.com:8443", "https://a.example.com:8443", true),
            ("bücher.example", "https://xn--bcher-kva.example", true),
            ("192.0.2.1:81", "http://192.0.2.1:81", true),
            ("192.0.2.1:81", "http://192.0.2.10:81", false),
            ("[2001:db8::1]", "http://[2001:DB8:0::1]", true),
            ("[2001:db8::1]:81", "http://[2001:db8::1]", false),
        ];
        for (host, url, admitted) in cases {
            assert_eq!(host.parse::<AllowedHost>().unwrap().admits(&url.parse().unwrap()), admitted, "{host} {url}");
        }
    }

    #[test]
    fn anything_but_a_host_is_refused() {
        for text in
            ["", "*", "*.", "a.*.b", "*.1.2.3.4", "https://a.b", "a.b/c", "u@a.b", "a:b", "a:1:2", "a:70000", "a,b"]
        {
            assert!(text.parse::<AllowedHost>().is_err(), "{text}");
        }
    }
}
