//! Fetches a data set once. Nothing appears under its name until its checksum has matched.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use embed_core::{Error, files};
use sha2::{Digest, Sha256};
use ureq::tls::{RootCerts, TlsConfig};

use crate::{Event, Lab, Result};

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

    pub fn fetch(&self, address: &str, place: &Path, lab: &Lab) -> Result<()> {
        let folder = place.parent().unwrap_or(place);
        std::fs::create_dir_all(folder).map_err(Error::io(folder))?;
        let draft = tempfile::Builder::new()
            .prefix(".download-")
            .tempdir_in(folder)
            .map_err(Error::io(folder))?;
        let received = draft.path().join(self.last_segment());
        receive(address, &received, lab)?;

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

fn receive(address: &str, path: &Path, lab: &Lab) -> Result<()> {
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
    lab.notice(format!("Downloading {address}"));
    let body = config.build().new_agent().get(address).call()?.into_body();
    let total = body.content_length();
    let (mut bytes, mut received) = (lab.cancellable(body.into_reader()), 0);
    let written = files::write_atomically(path, |file| {
        while let n_read @ 1.. = std::io::copy(&mut bytes.by_ref().take(1 << 16), file)? {
            received += n_read;
            lab.tell(Event::Downloading { received, total });
        }
        Ok(())
    });
    lab.tell(Event::Downloading { received, total: Some(received) });
    lab.check_cancelled()?;
    Ok(written?)
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};

    use super::*;

    const SHA256_OF_ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

    /// Serves `body` once on loopback, claiming `extra` more bytes than it sends.
    fn fetch(download: &Download, body: Vec<u8>, extra: usize) -> (Result<()>, tempfile::TempDir) {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("http://{}/file", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            let (mut stream, _) = listener.accept().unwrap();
            BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
            write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", body.len() + extra)
                .and(stream.write_all(&body))
                .unwrap();
        });
        let folder = tempfile::tempdir().unwrap();
        (download.fetch(&address, &folder.path().join(download.file), &Lab::default()), folder)
    }

    #[test]
    fn only_a_whole_and_right_download_is_kept() {
        let download = Download { file: "set.tsv", url: "/set.tsv", sha256: SHA256_OF_ABC };
        for (body, extra, is_kept) in [("abc", 0, true), ("abd", 0, false), ("abc", 1, false)] {
            let (result, folder) = fetch(&download, body.into(), extra);
            assert_eq!(
                (result.is_ok(), folder.path().read_dir().unwrap().count()),
                (is_kept, usize::from(is_kept))
            );
        }
    }

    #[test]
    fn a_folder_is_taken_out_of_an_archive() {
        let mut archive = tar::Builder::new(Vec::new());
        for (name, text) in [
            ("top/SET/2/x.txt", "c"),
            ("top/SET/1/y.txt", "ab"),
            ("top/SET/meta.json", "{}"),
            ("top/README.txt", "no"),
        ] {
            let mut header = tar::Header::new_gnu();
            header.set_size(text.len() as u64);
            archive.append_data(&mut header, name, text.as_bytes()).unwrap();
        }
        let (result, folder) = fetch(
            &Download { file: "SET", url: "/all.tar", sha256: SHA256_OF_ABC },
            archive.into_inner().unwrap(),
            0,
        );
        result.unwrap();
        assert_eq!(std::fs::read(folder.path().join("SET/1/y.txt")).unwrap(), b"ab");
    }
}
