//! A release is verified before it is used, and before it is written.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use tempfile::TempDir;

use crate::common::{Run, run, run_in, run_reference, wirefault};
use crate::{Test, files_below};

pub const TESTS: &[Test] = &[
    ("integrity::a_changed_byte_in_any_file_names_that_file", changed_bytes),
    ("integrity::missing_extra_and_converted_files_are_named", other_damage),
    ("integrity::fetch_downloads_a_release_that_verifies", fetch),
    ("integrity::fetch_writes_nothing_from_a_bad_mirror", fetch_from_bad_mirror),
];

const FOLDERS: [&str; 4] = ["schemas", "conformance", "cryptography", "admission"];

fn paths(release: &Path) -> Vec<String> {
    let files = FOLDERS.into_iter().flat_map(|folder| files_below(&release.join(folder)));
    let files = files.filter(|file| file.extension().is_some_and(|extension| extension != "md"));
    files.map(|file| file.strip_prefix(release).unwrap().to_str().unwrap().into()).collect()
}

fn copy_of(release: &Path) -> TempDir {
    let copy = tempfile::Builder::new().prefix("rélease ").tempdir().unwrap();
    for path in paths(release) {
        fs::create_dir_all(copy.path().join(&path).parent().unwrap()).unwrap();
        fs::write(copy.path().join(&path), fs::read(release.join(&path)).unwrap()).unwrap();
    }
    copy
}

fn verify(folder: &Path) -> Run {
    run(&["release", "verify", folder.to_str().unwrap()])
}

fn changed_bytes(release: &Path) {
    let copy = copy_of(release);
    verify(copy.path()).assert_exit(0);
    for path in paths(release) {
        let (file, original) = (copy.path().join(&path), fs::read(release.join(&path)).unwrap());
        let mut changed = original.clone();
        *changed.last_mut().unwrap() ^= b'\n' ^ b' ';
        fs::write(&file, changed).unwrap();
        verify(copy.path()).assert_exit(2).assert_says(&path);
        fs::write(&file, original).unwrap();
    }
}

fn other_damage(release: &Path) {
    let copy = copy_of(release);
    let refused = |says| {
        let run = run_reference("mwp-sdk", &["--release", copy.path().to_str().unwrap()], &[]);
        assert!(run.assert_exit(2).assert_says(says).report.is_null());
    };
    fs::write(copy.path().join("schemas/extra.schema.json"), "{}").unwrap();
    refused("extra.schema.json");
    fs::remove_file(copy.path().join("admission/records/valid/event.json")).unwrap();
    refused("records/valid/event.json");
    let schema = copy.path().join("schemas/error.schema.json");
    fs::write(&schema, fs::read_to_string(&schema).unwrap().replace('\n', "\r\n")).unwrap();
    refused("CRLF");
}

/// Runs `wirefault release fetch out` against a loopback mirror of `folder`.
fn fetch_from(folder: &Path) -> Run {
    fetch_into(TempDir::new().unwrap(), folder, &[])
}

fn fetch_into(user: TempDir, folder: &Path, options: &[&str]) -> Run {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, is_done) = (listener.local_addr().unwrap(), AtomicBool::new(false));
    let respond = |mut stream: TcpStream| {
        let head: Vec<_> = BufReader::new(&stream)
            .lines()
            .map_while(Result::ok)
            .take_while(|line| !line.is_empty())
            .collect();
        let path = head.first()?.split(' ').nth(1)?.strip_prefix("/mirror/")?;
        let (status, body) = fs::read(folder.join(path))
            .map_or(("404 Not Found", Vec::new()), |body| ("200 OK", body));
        write!(
            stream,
            "HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n",
            body.len()
        )
        .ok()?;
        stream.write_all(&body).ok()
    };
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for stream in
                listener.incoming().flatten().take_while(|_| !is_done.load(Ordering::SeqCst))
            {
                respond(stream);
            }
        });
        let arguments = ["release", "fetch", "out", "--from", &format!("http://{address}/mirror")];
        let run =
            run_in(user, wirefault().env("NO_PROXY", "127.0.0.1").args(arguments).args(options));
        is_done.store(true, Ordering::SeqCst);
        TcpStream::connect(address).unwrap();
        run
    })
}

fn fetch(release: &Path) {
    let run = fetch_from(release);
    let out = run.assert_exit(0).folder.path().join("out");
    assert_eq!(paths(&out), paths(release));
    verify(&out).assert_exit(0);

    let edited = out.join("cryptography/keys/registry-valid.json");
    fs::write(&edited, "mine").unwrap();
    let refused = fetch_into(run.folder, release, &[]);
    refused.assert_exit(2).assert_says("--force");
    assert_eq!(fs::read_to_string(&edited).unwrap(), "mine");
    fetch_into(refused.folder, release, &["--force"]).assert_exit(0);
}

fn fetch_from_bad_mirror(release: &Path) {
    let (copy, path) = (copy_of(release), "cryptography/keys/registry-valid.json");
    fs::write(copy.path().join(path), "{}").unwrap();
    let run = fetch_from(copy.path());
    assert!(!run.assert_exit(2).assert_says(path).folder.path().join("out").exists());
    fs::remove_file(copy.path().join(path)).unwrap();
    fetch_from(copy.path()).assert_exit(2).assert_says("404");
}
