//! What jerga's HTTP clients have in common.

use std::time::{Duration, SystemTime};

use ureq::http::HeaderMap;
use ureq::tls::{RootCerts, TlsConfig};

/// TLS that trusts what the system trusts.
pub fn tls() -> TlsConfig {
    #[expect(deprecated, reason = "it lacks only post-quantum key exchange, and the other provider is slow to build")]
    let provider = rustls::crypto::ring::default_provider();
    TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(provider.into())
        .build()
}

/// How long a reply asks its client to wait. `Retry-After` is a number of seconds, or a date.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let value = headers.get("retry-after")?.to_str().ok()?;
    let until = || Some(httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
    value.parse().ok().map(Duration::from_secs).or_else(until)
}
