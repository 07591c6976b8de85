//! What must be new in every handshake: the challenge, and the Session Epoch.

use wirefault_core::{Finding, Tally};

use super::Work;
use crate::mwp::frames::{integer, text};
use crate::mwp::oracle::base64url;
use crate::mwp::server::observation::Answer;

const ROUNDS: usize = 6;
/// A counter or a clock in milliseconds changes no more bytes than this over a few handshakes.
const MOST_BYTES_OF_A_COUNTER: usize = 3;
const FEWEST_SAFE_BYTES: usize = 8;

/// Each case runs several times, and ends with a `server_challenge` or a `server_accept`.
pub(super) fn freshness(work: Work) -> Tally {
    work.around(|runner| {
        let mut tally = Tally::default();
        for case in &work.cases {
            let (mut frames, mut own) = (Vec::new(), Tally::default());
            while frames.len() < ROUNDS && own.findings.is_empty() && own.unproven.is_empty() {
                let Some(result) = runner.run_case(case) else { return tally };
                own = result.tally;
                match result.observation.map(|seen| seen.answer) {
                    Some(Answer::Accepted(frame)) => frames.push(frame),
                    _ => break,
                }
            }
            let challenges: Vec<_> =
                frames.iter().filter_map(|frame| frame["challenge"].as_str()).collect();
            let epochs: Vec<_> =
                frames.iter().filter_map(|frame| integer(&frame["sessionEpoch"])).collect();
            let problem = predictable(&case.name, &challenges).or_else(|| {
                let summary =
                    format!("Handshakes in a row were issued the Session Epochs {epochs:?}.");
                (!epochs.is_sorted_by(|a, b| a < b))
                    .then(|| Finding::new(&case.name, summary, "the epoch does not rise"))
            });
            own.findings.extend(problem.map(|finding| {
                let shown: Vec<_> = frames.iter().map(|frame| text(&frame["challenge"])).collect();
                Finding { received: (!challenges.is_empty()).then(|| shown.join(" ")), ..finding }
                    .saving(case)
            }));
            tally.merge(own);
        }
        tally
    })
}

fn predictable(case: &str, challenges: &[&str]) -> Option<Finding> {
    if (1..challenges.len()).any(|index| challenges[..index].contains(&challenges[index])) {
        let summary = "The same challenge came twice, so a recorded answer to it opens a session.";
        return Some(Finding::new(case, summary, "a challenge repeats"));
    }
    let decode = |challenge: &&str| {
        base64url::decode(challenge).unwrap_or_else(|| challenge.as_bytes().into())
    };
    let decoded: Vec<_> = challenges.iter().map(decode).collect();
    let longest = decoded.iter().map(Vec::len).max().filter(|_| decoded.len() == ROUNDS)?;
    let varies =
        |index: &usize| decoded.iter().any(|bytes| bytes.get(*index) != decoded[0].get(*index));
    let varying = (0..longest).filter(varies).count();
    let summary =
        format!("Over {ROUNDS} handshakes, only {varying} of the challenge's bytes changed.");
    let finding = Finding::new(case, summary, "a challenge can be guessed");
    match varying {
        ..=MOST_BYTES_OF_A_COUNTER => Some(finding),
        _ => (varying < FEWEST_SAFE_BYTES).then(|| finding.warning()),
    }
}
