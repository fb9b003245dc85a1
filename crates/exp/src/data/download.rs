//! Fetches a data set once. Nothing appears under its name until its checksum has matched.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use embed_core::{Error, files};
use indicatif::{ProgressBar, ProgressStyle};
use sha2::{Digest, Sha256};
use ureq::tls::{RootCerts, TlsConfig};

pub struct Download {
    /// The download itself, or the file or folder of text files to take out of it.
    pub file: &'static str,
    pub url: &'static str,
    /// Of that file, or of the folder's files joined in order of name.
    pub sha256: &'static str,
}

impl Download {
    fn last_segment(&self) -> &str {
        self.url.rsplit('/').next().unwrap_or_default()
    }

    /// `EXP_MIRROR` names a server that holds the same files side by side.
    pub fn address(&self) -> String {
        std::env::var("EXP_MIRROR").map_or(self.url.to_owned(), |mirror| {
            format!("{}/{}", mirror.trim_end_matches('/'), self.last_segment())
        })
    }

    pub fn fetch(&self, address: &str, place: &Path) -> Result<()> {
        let folder = place.parent().unwrap_or(place);
        std::fs::create_dir_all(folder).map_err(Error::io(folder))?;
        let draft = tempfile::Builder::new()
            .prefix(".download-")
            .tempdir_in(folder)
            .map_err(Error::io(folder))?;
        let received = draft.path().join(self.last_segment());
        receive(address, &received)?;

        let wanted = if self.file.ends_with(self.last_segment()) {
            received
        } else {
            self.unpack(&received, draft.path())?
        };
        let mut hasher = Sha256::new();
        for file in files::files_under(&wanted)? {
            std::io::copy(&mut File::open(file)?, &mut hasher)?;
        }
        let found = format!("{:x}", hasher.finalize());
        ensure!(found == self.sha256, "its checksum is {found}, not {}", self.sha256);
        // Another run may have finished the same download meanwhile.
        std::fs::rename(&wanted, place)
            .or_else(|error| if place.exists() { Ok(()) } else { Err(error) })
            .map_err(Error::io(place))?;
        Ok(())
    }

    fn unpack(&self, archive: &Path, folder: &Path) -> Result<PathBuf> {
        let mut members = BTreeMap::new();
        files::for_each_member(archive, &mut |name, bytes| {
            let inside: PathBuf = name.iter().skip_while(|part| *part != self.file).collect();
            let is_wanted = inside == Path::new(self.file)
                || inside.extension().is_some_and(|end| end == "txt");
            if is_wanted && inside.iter().all(|part| part != "..") {
                bytes.read_to_end(members.entry(inside).or_default()).map_err(Error::io(name))?;
            }
            Ok(())
        })?;
        ensure!(!members.is_empty(), "the download does not hold {}", self.file);
        for (inside, bytes) in members {
            files::write_atomically(&folder.join(inside), |file| file.write_all(&bytes))?;
        }
        Ok(folder.join(self.file))
    }
}

fn receive(address: &str, path: &Path) -> Result<()> {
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
    eprintln!("Downloading {address}");
    let body = config.build().new_agent().get(address).call()?.into_body();
    let bar = body.content_length().map_or_else(ProgressBar::no_length, ProgressBar::new);
    let bar = bar
        .with_style(ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes} {eta} left")?);
    files::write_atomically(path, |file| {
        std::io::copy(&mut bar.wrap_read(body.into_reader()), file)
    })?;
    bar.finish_and_clear();
    Ok(())
}
