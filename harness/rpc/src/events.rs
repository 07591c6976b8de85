//! Reads a stream of server-sent events, as its bytes arrive.

use std::time::Duration;

#[derive(Default)]
pub struct Events {
    /// How many bytes have been taken.
    offset: usize,
    /// How far the search for the end of the next line has come.
    searched: usize,
    data: Vec<u8>,
    is_of_another_type: bool,
    pub last_id: Option<String>,
    /// How long to wait before resuming.
    pub retry: Duration,
}

impl Events {
    /// The data of each message that `stream` completes. Each call's `stream` starts with that of the last.
    pub fn take(&mut self, stream: &[u8]) -> Vec<Vec<u8>> {
        let mut complete = Vec::new();
        while let Some(length) =
            stream[self.searched..].iter().position(|byte| b"\r\n".contains(byte))
        {
            let (line, end) =
                (&stream[self.offset..self.searched + length], self.searched + length);
            let ends_a_crlf = line.is_empty() && stream[..=end].ends_with(b"\r\n");
            let line = if self.offset == 0 {
                line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line)
            } else {
                line
            };
            (self.offset, self.searched) = (end + 1, end + 1);
            let (name, value) =
                line.split_at(line.iter().position(|byte| *byte == b':').unwrap_or(line.len()));
            let value =
                value.get(1..).map_or(value, |value| value.strip_prefix(b" ").unwrap_or(value));
            match name {
                b"data" => self.data.extend([value, b"\n"].concat()),
                b"event" => self.is_of_another_type = !matches!(value, b"message" | b""),
                b"id" => self.last_id = Some(String::from_utf8_lossy(value).into()),
                b"retry" => {
                    self.retry =
                        Duration::from_millis(String::from_utf8_lossy(value).parse().unwrap_or(0))
                }
                _ if line.is_empty() && !ends_a_crlf => {
                    let (data, is_other) = (
                        std::mem::take(&mut self.data),
                        std::mem::take(&mut self.is_of_another_type),
                    );
                    // An empty one only primes the client to resume.
                    complete.extend((!is_other && !data.trim_ascii().is_empty()).then_some(data));
                }
                _ => {}
            }
        }
        self.searched = stream.len();
        complete
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_are_the_same_however_the_stream_is_cut_and_its_lines_end() {
        let stream = ": hello\nid: 7\nretry: 5\ndata:\n\nevent: ping\ndata: x\n\nevent: message\ndata: {\ndata:}\n\ndata: cut";
        for end in ["\n", "\r\n", "\r"] {
            let (stream, mut events) = (stream.replace('\n', end).into_bytes(), Events::default());
            let found: Vec<_> =
                (0..=stream.len()).flat_map(|length| events.take(&stream[..length])).collect();
            assert_eq!(found, [b"{\n}\n"]);
            assert_eq!((events.last_id.as_deref(), events.retry.as_millis()), (Some("7"), 5));
        }
    }
}
