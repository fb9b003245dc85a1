//! Gets files over HTTP: several at once, with retries, and each checked.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use embed_core::files;
use sha2::{Digest, Sha256};
use ureq::tls::{RootCerts, TlsConfig};

use crate::{Error, Event, Lab, Result};

const AT_ONCE: usize = 8;
/// Before the second try and before the third.
const PAUSES: [Duration; 2] = [Duration::from_millis(200), Duration::from_secs(1)];

pub struct Wanted {
    pub url: String,
    pub place: PathBuf,
    pub sha256: Option<&'static str>,
    pub n_bytes: Option<u64>,
}

/// A path as part of an address.
pub fn escaped(path: &str) -> String {
    const ESCAPED: &percent_encoding::AsciiSet =
        &percent_encoding::NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    percent_encoding::utf8_percent_encode(path, ESCAPED).to_string()
}

/// Of a file, or of a folder's files joined in order of name.
pub fn check_sum(path: &Path, expected: &str) -> Result<()> {
    let mut hasher = digest_io::IoWrapper(Sha256::new());
    for file in files::files_under(path)? {
        io::copy(&mut File::open(file)?, &mut hasher)?;
    }
    let found = format!("{:x}", base16ct::HexDisplay(&hasher.0.finalize()));
    ensure!(found == expected, "its checksum is {found}, not {expected}");
    Ok(())
}

pub struct Client<'a> {
    lab: &'a Lab,
    agent: ureq::Agent,
    pub mirror: Option<String>,
}

impl<'a> Client<'a> {
    pub fn new(lab: &'a Lab) -> Self {
        #[expect(
            deprecated,
            reason = "public, checksummed files need no post-quantum key exchange, and ring builds quickly"
        )]
        let crypto = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(crypto)
            .build();
        let patience = Some(Duration::from_secs(30));
        let config = ureq::Agent::config_builder()
            .tls_config(tls)
            .timeout_resolve(patience)
            .timeout_connect(patience)
            .timeout_per_read(patience);
        let mirror = std::env::var("EXP_MIRROR").ok().filter(|mirror| !mirror.is_empty());
        Self { lab, agent: config.build().new_agent(), mirror }
    }

    /// A mirror holds each file under its host and path, as `wget -x` saves it, or by its name alone.
    fn request(&self, url: &str) -> Result<ureq::http::Response<ureq::Body>, ureq::Error> {
        let Some(mirror) = &self.mirror else { return self.agent.get(url).call() };
        let get =
            |path: &str| self.agent.get(format!("{}/{path}", mirror.trim_end_matches('/'))).call();
        match get(url.split_once("://").map_or(url, |(_, rest)| rest)) {
            Err(ureq::Error::StatusCode(404)) => get(url.rsplit('/').next().unwrap_or(url)),
            reply => reply,
        }
    }

    fn try_once(&self, file: &Wanted, arrived: &dyn Fn(u64)) -> Result<()> {
        let reply = self.request(&file.url)?;
        let is_gzipped = reply
            .headers()
            .get("content-encoding")
            .is_some_and(|name| name == "gzip" || name == "x-gzip");
        let body = self.lab.cancellable(reply.into_body().into_reader());
        let mut bytes: Box<dyn Read> = if is_gzipped {
            Box::new(flate2::read::MultiGzDecoder::new(body))
        } else {
            Box::new(body)
        };
        files::write_atomically(&file.place, |out| {
            while let n_read @ 1.. = io::copy(&mut bytes.by_ref().take(1 << 16), out)? {
                arrived(n_read);
            }
            Ok(())
        })?;
        file.sha256.map_or(Ok(()), |sha256| check_sum(&file.place, sha256))
    }

    fn receive_one(&self, file: &Wanted, arrived: &dyn Fn(u64)) -> Result<()> {
        if file.sha256.is_some_and(|sha256| check_sum(&file.place, sha256).is_ok()) {
            arrived(file.n_bytes.unwrap_or(0));
            return Ok(());
        }
        let mut result = self.try_once(file, arrived);
        for pause in PAUSES {
            self.lab.check_cancelled()?;
            if result.is_err() {
                std::thread::sleep(pause);
                result = self.try_once(file, arrived);
            }
        }
        result.map_err(|error| error.within(&file.url))
    }

    /// Stops at the first file that cannot be had.
    pub fn receive(&self, wanted: &[Wanted]) -> Result<()> {
        let total: Option<u64> = wanted.iter().map(|file| file.n_bytes).sum();
        let (next, received) = (AtomicUsize::new(0), AtomicU64::new(0));
        let arrived = |n_bytes: u64| {
            // Retries may bring more than the total, and only the last event reaches it.
            let received = (received.fetch_add(n_bytes, Relaxed) + n_bytes)
                .min(total.map_or(u64::MAX, |total| total - 1));
            self.lab.tell(Event::Downloading { received, total });
        };
        let work = || -> Result<(), Error> {
            while let Some(file) = wanted.get(next.fetch_add(1, Relaxed)) {
                self.receive_one(file, &arrived)
                    .inspect_err(|_| next.store(wanted.len(), Relaxed))?;
            }
            Ok(())
        };
        let result = std::thread::scope(|scope| {
            let workers: Vec<_> =
                (0..AT_ONCE.min(wanted.len())).map(|_| scope.spawn(work)).collect();
            workers.into_iter().try_for_each(|worker| {
                worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
        });
        let received = received.into_inner();
        self.lab.tell(Event::Downloading { received, total: Some(received) });
        result
    }
}
