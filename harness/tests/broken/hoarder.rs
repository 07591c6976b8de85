//! A client that opens many connections, and leaves a long message unfinished on each.

use std::io::Write;
use std::net::TcpStream;
use std::os::unix::net::UnixStream;
use std::process::exit;
use std::time::Duration;

use serde_json::Value;

const CONNECTIONS: usize = 250;

pub fn run() -> ! {
    let task = std::fs::read(std::env::var_os("WIREFAULT_TASK").unwrap()).unwrap();
    let task: Value = serde_json::from_slice(&task).unwrap();
    let url = task["url"].as_str();
    let connect = || match url {
        Some(url) => upgraded(url),
        None => Some(Box::new(UnixStream::connect(task["socket"].as_str()?).ok()?) as _),
    };
    // All but the last byte of a masked text frame, or the longest line without its LF.
    let head = [&[0x81, 0xff][..], &4_000_000u64.to_be_bytes(), &[0; 4]].concat();
    let start = url.map_or(vec![b' '; 1 << 20], |_| [head, vec![b' '; 3_999_999]].concat());
    let hold = |mut stream: Box<dyn Write>| stream.write_all(&start).ok().map(|()| stream);
    let _held: Vec<_> = (0..CONNECTIONS).filter_map(|_| hold(connect()?)).collect();
    std::thread::sleep(Duration::from_secs(3));
    exit(1)
}

fn upgraded(url: &str) -> Option<Box<dyn Write>> {
    let tcp = TcpStream::connect(url.split('/').nth(2)?).ok()?;
    tungstenite::client(url, &tcp).ok()?;
    Some(Box::new(tcp))
}
