//! What a server answered.

use std::time::{Duration, SystemTime};

use super::json;

/// Far more than a report shows, so that a secret that this cuts in two is never in view.
const SHOWN_BYTES: usize = 32 * 1024;
/// Headers that say nothing of an error.
const ROUTINE: [&str; 7] =
    ["connection", "content-length", "date", "keep-alive", "server", "transfer-encoding", "vary"];

#[derive(Debug, Clone, Default)]
pub struct Answer {
    pub status: u16,
    pub reason: String,
    /// In their order, with names in lower case.
    pub headers: Vec<(String, String)>,
    /// Decompressed.
    pub body: Vec<u8>,
    pub took: Duration,
}

impl Answer {
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub fn is_error(&self) -> bool {
        self.status >= 400
    }

    pub fn is_refusal(&self) -> bool {
        (400..500).contains(&self.status)
    }

    /// Whether it says "not now" of any request, and so nothing of this one.
    pub fn asks_to_wait(&self) -> bool {
        self.status == 429 || self.status == 503 && self.header("retry-after").is_some()
    }

    /// Several lines of one header count as one list.
    pub fn header(&self, name: &str) -> Option<String> {
        let lines = self.headers.iter().filter(|(own, _)| own == name);
        lines.map(|(_, value)| value.clone()).reduce(|all, next| format!("{all}, {next}"))
    }

    /// In lower case, and without parameters.
    pub fn media_type(&self) -> Option<String> {
        Some(self.header("content-type")?.split(';').next()?.trim().to_ascii_lowercase())
    }

    /// The text or number at `pointer`.
    pub fn code(&self, pointer: &str) -> Option<String> {
        let value = json::pointer(json::parse(&self.body)?, pointer)?;
        json::string(value).or_else(|| value.get().parse::<i64>().ok().map(|code| code.to_string()))
    }

    /// `None` if it has no `Retry-After`, or one that is malformed.
    pub fn retry_after(&self) -> Option<Duration> {
        let value = self.header("retry-after")?;
        if !value.is_empty() && value.bytes().all(|byte| byte.is_ascii_digit()) {
            return Some(Duration::from_secs(value.parse().unwrap_or(u32::MAX).into()));
        }
        // By the server's own clock if it shows it. A date drops the fraction of its second.
        let now = self.header("date").and_then(|date| httpdate::parse_http_date(&date).ok());
        let then = httpdate::parse_http_date(&value).ok()? + Duration::from_secs(1);
        Some(then.duration_since(now.unwrap_or_else(SystemTime::now)).unwrap_or_default())
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body[..self.body.len().min(SHOWN_BYTES)]).trim().into()
    }
}

/// On one line: the status, the headers that matter, and the body.
impl Answer {
    /// What was no HTTP answer has no status, and says so in its reason.
    fn status_line(&self) -> String {
        match self.status {
            0 => self.reason.clone(),
            status => format!("{status} {}", self.reason),
        }
    }
}

impl std::fmt::Display for Answer {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let telling = self.headers.iter().filter(|(name, _)| !ROUTINE.contains(&name.as_str()));
        let headers: Vec<_> = telling.map(|(name, value)| format!("{name}: {value}")).collect();
        let parts = [self.status_line(), self.text(), headers.join(" | ")];
        let present: Vec<_> =
            parts.iter().map(|part| part.trim()).filter(|part| !part.is_empty()).collect();
        formatter.write_str(&present.join(" | "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_whole_seconds_or_a_date_by_the_servers_clock() {
        let wait = |value: &str| {
            let date = ("date".into(), "Sun, 06 Nov 1994 08:49:37 GMT".into());
            let headers = vec![date, ("retry-after".into(), value.into())];
            Answer { headers, ..Answer::default() }.retry_after().map(|wait| wait.as_secs())
        };
        assert_eq!(wait("2"), Some(2));
        assert_eq!(wait("Sun, 06 Nov 1994 08:49:40 GMT"), Some(4));
        assert_eq!(wait("Sun, 06 Nov 1994 08:00:00 GMT"), Some(0));
        for malformed in ["", "1.5", "-1", "+1", "2s", "1994-11-06T08:49:40Z"] {
            assert_eq!(wait(malformed), None, "{malformed}");
        }
    }
}
