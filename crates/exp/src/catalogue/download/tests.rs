use std::io::{BufRead, BufReader, Write};
use std::sync::{Arc, Mutex};

use super::*;
use crate::Lab;

const SHA256_OF_ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

fn reply(headers: &str, body: &[u8]) -> Vec<u8> {
    let head = format!(
        "HTTP/1.1 200 OK\r\nConnection: close\r\n{headers}Content-Length: {}\r\n\r\n",
        body.len()
    );
    [head.as_bytes(), body].concat()
}

fn status(code: u16) -> Vec<u8> {
    format!("HTTP/1.1 {code} No\r\nConnection: close\r\nContent-Length: 0\r\n\r\n").into()
}

/// Fetches into `data` from a mirror on loopback, whose replies `answer` gives from a path and
/// the number of times that it was asked for before. Returns the paths that were asked for.
fn fetch(
    download: &Download,
    name: &str,
    data: &Path,
    answer: impl Fn(&str, usize) -> Vec<u8> + Send + 'static,
) -> (Result<()>, Vec<String>) {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let (lab, asked) = (Lab::default(), Arc::new(Mutex::new(Vec::<String>::new())));
    let (mut client, log) = (Client::new(&lab), asked.clone());
    client.mirror = Some(format!("http://{}", listener.local_addr().unwrap()));
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines: Vec<String> = BufReader::new(&stream)
                .lines()
                .map(Result::unwrap)
                .take_while(|line| !line.is_empty())
                .collect();
            let path = lines[0].split(' ').nth(1).unwrap();
            let n_before = log.lock().unwrap().iter().filter(|known| *known == path).count();
            log.lock().unwrap().push(path.into());
            stream.write_all(&answer(path, n_before)).unwrap();
        }
    });
    let result = download.fetch(name, data, &client);
    (result, asked.lock().unwrap().clone())
}

#[test]
fn only_a_whole_and_right_download_is_kept() {
    let download = Download::Single(Single { url: "https://host/set.tsv", sha256: SHA256_OF_ABC });
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(b"abc").unwrap();
    let cut_short = reply("", b"abcd").split_last().unwrap().1.to_vec();
    let replies = [
        (reply("", b"abc"), true),
        (reply("Content-Encoding: gzip\r\n", &gzip.finish().unwrap()), true),
        (reply("", b"abd"), false),
        (cut_short, false),
    ];
    std::thread::scope(|scope| {
        for (reply, is_kept) in replies {
            let download = &download;
            scope.spawn(move || {
                let data = tempfile::tempdir().unwrap();
                let (result, _) =
                    fetch(download, "set.tsv", data.path(), move |_, _| reply.clone());
                assert_eq!(
                    (result.is_ok(), data.path().join("set.tsv").exists()),
                    (is_kept, is_kept)
                );
            });
        }
    });
}

#[test]
fn a_folder_is_taken_out_of_an_archive_that_the_mirror_has_by_name() {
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
    let (archive, data) = (archive.into_inner().unwrap(), tempfile::tempdir().unwrap());
    let download = Download::Single(Single { url: "https://host/all.tar", sha256: SHA256_OF_ABC });
    let answer =
        move |path: &str, _| if path == "/all.tar" { reply("", &archive) } else { status(404) };
    fetch(&download, "SET", data.path(), answer).0.unwrap();
    assert_eq!(std::fs::read(data.path().join("SET/1/y.txt")).unwrap(), b"ab");
}

#[test]
fn several_files_are_retried_and_a_failed_download_goes_on_from_what_it_has() {
    let listing =
        format!("https://host/at\n{SHA256_OF_ABC} 3 A/é f\n{SHA256_OF_ABC} 3 B/é f\n").leak();
    let (download, data) =
        (Download::Folder("set", Listed::new(listing)), tempfile::tempdir().unwrap());
    let flaky = |path: &str, n_before| {
        if path.contains("/A/") && n_before > 0 { reply("", b"abc") } else { status(503) }
    };
    assert!(
        fetch(&download, "*", data.path(), flaky).0.is_err() && !data.path().join("set").exists()
    );

    let (result, asked) = fetch(&download, "*", data.path(), |_, _| reply("", b"abc"));
    assert!(result.is_ok() && asked == ["/host/at/B/%C3%A9%20f"], "{asked:?}");
    assert_eq!(std::fs::read(data.path().join("set/A/é f")).unwrap(), b"abc");
    assert_eq!(data.path().read_dir().unwrap().count(), 1);
}

#[test]
fn the_wikipedia_recipe_gives_its_known_answer() {
    let article = "<doc id=\"1\">\nTitle\n\nA &lt;b&gt;Cafe\u{301}&lt;/b&gt; x_1 formula_2 hy\u{ad}phen, 2½.\n</doc>\n";
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, article.repeat(3)).unwrap();
    let made = Recipe::Wikipedia { n_lines: 2 }.make(&[file.path().into()]).unwrap();
    assert_eq!(String::from_utf8(made).unwrap(), "a café x 1 hyphen 2½\n".repeat(2));
}
