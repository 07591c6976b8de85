//! Signatures that a lax verifier accepts, and a few that a too-strict one refuses.

use curve25519_dalek::constants::EIGHT_TORSION;
use curve25519_dalek::{EdwardsPoint, Scalar};
use ed25519_dalek::SigningKey;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256, Sha512};
use wirefault_core::json::Json;

use crate::mwp::oracle::{base64url, ed25519};

/// How the signature departs from the usual one. Where it can, the equation still holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Forgery {
    /// Valid: R is the identity.
    IdentityR,
    /// Valid: the nonce is not the one that RFC 8032 derives.
    OtherNonce,
    FlippedBit,
    NegatedR,
    NegatedS,
    ZeroS,
    /// S is L - 1.
    LargestS,
    /// R is the identity and S is 0, which every message satisfies under a small-order key.
    IdentityRZeroS,
    /// Ed25519ph.
    Prehashed,
    /// Ed25519ctx.
    Context,
    SPlusL,
    SEqualsL,
    SHighBit,
    OrderTwoR,
    OrderFourR,
    SmallOrderR,
    MixedOrderR,
    OffCurveR,
    /// The identity, with y written as p + 1.
    NoncanonicalR,
    /// The identity, with the sign bit set.
    NegativeZeroR,
    AllZero,
    AllOnes,
    Short,
    Long,
    OnlyR,
    PadBits,
    /// A length that no base64url text has.
    DanglingCharacter,
    StandardAlphabet,
    Hex,
}

/// What is signed in place of the signing bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum SignedBytes {
    /// Only `signature.value` is omitted, as in the revision that MWP-SDV-019 describes.
    NextRevision,
    EmptySignatureValue,
    NullSignature,
    /// Members called `signature` are omitted at every depth.
    NoNestedSignatures,
    /// The content as it is sent, with its members in descending order.
    Uncanonical,
    TrailingNewline,
    Sha256,
    Nothing,
}

/// `envelope` is the signature without its value.
pub(super) fn message(content: &Json, envelope: &Json, over: Option<SignedBytes>) -> Vec<u8> {
    let with = |mut object: Json, name: &str, value: Json| {
        if let Json::Object(members) = &mut object {
            members.push((name.into(), value));
        }
        object
    };
    let signed_as = |signature| with(content.clone(), "signature", signature).to_lenient_jcs();
    match over {
        None => content.to_lenient_jcs(),
        Some(SignedBytes::NextRevision) => signed_as(envelope.clone()),
        Some(SignedBytes::EmptySignatureValue) => {
            signed_as(with(envelope.clone(), "value", "".into()))
        }
        Some(SignedBytes::NullSignature) => signed_as(Json::Null),
        Some(SignedBytes::NoNestedSignatures) => strip_signatures(content).to_lenient_jcs(),
        Some(SignedBytes::Uncanonical) => {
            let mut content = content.clone();
            if let Json::Object(members) = &mut content {
                members.sort_by_cached_key(|(name, _)| std::cmp::Reverse(name.units()));
            }
            content.to_bytes()
        }
        Some(SignedBytes::TrailingNewline) => [content.to_lenient_jcs(), vec![b'\n']].concat(),
        Some(SignedBytes::Sha256) => Sha256::digest(content.to_lenient_jcs()).to_vec(),
        Some(SignedBytes::Nothing) => Vec::new(),
    }
}

fn strip_signatures(value: &Json) -> Json {
    match value {
        Json::Array(items) => Json::Array(items.iter().map(strip_signatures).collect()),
        Json::Object(members) => Json::Object(
            members
                .iter()
                .filter(|(name, _)| name.as_str() != Some("signature"))
                .map(|(name, value)| (name.clone(), strip_signatures(value)))
                .collect(),
        ),
        _ => value.clone(),
    }
}

type Half = [u8; 32];

/// The text of `signature.value`.
pub(super) fn signature(key: &SigningKey, message: &[u8], forgery: Option<Forgery>) -> String {
    let honest = ed25519::sign(key, message);
    let (r, s) = (*honest.r_bytes(), *honest.s_bytes());
    let text = base64url::encode(honest.to_bytes());
    let Some(forgery) = forgery else { return text };

    let identity = encode(EIGHT_TORSION[0]);
    let nonce = hash_to_scalar(&[&key.to_bytes(), message]);
    let with_r = |r: Half| solve(key, b"", message, r, Scalar::ZERO);
    let with_nonce = |domain: &[u8], message: &[u8], nonce: Scalar| {
        solve(key, domain, message, encode(EdwardsPoint::mul_base(&nonce)), nonce)
    };
    let largest = (-Scalar::ONE).to_bytes();
    let order = add(largest, Scalar::ONE.to_bytes());
    let halves = match forgery {
        Forgery::IdentityR => with_r(identity),
        Forgery::OtherNonce => with_nonce(b"", message, nonce),
        Forgery::FlippedBit => [r, flip(s, 0)],
        Forgery::NegatedR => [flip(r, 255), s],
        Forgery::NegatedS => [r, (-Scalar::from_bytes_mod_order(s)).to_bytes()],
        Forgery::ZeroS => [r, [0; 32]],
        Forgery::LargestS => [r, largest],
        Forgery::IdentityRZeroS => [identity, [0; 32]],
        Forgery::Prehashed => {
            with_nonce(&[DOMAIN, b"\x01\x00"].concat(), &Sha512::digest(message), nonce)
        }
        Forgery::Context => with_nonce(&[DOMAIN, b"\x00\x03mwp"].concat(), message, nonce),
        Forgery::SPlusL => [r, add(s, order)],
        Forgery::SEqualsL => [r, order],
        Forgery::SHighBit => [r, flip(s, 255)],
        Forgery::OrderTwoR => with_r(encode(EIGHT_TORSION[4])),
        Forgery::OrderFourR => with_r(encode(EIGHT_TORSION[2])),
        Forgery::SmallOrderR => with_r(encode(EIGHT_TORSION[1])),
        Forgery::MixedOrderR => solve(
            key,
            b"",
            message,
            encode(EdwardsPoint::mul_base(&nonce) + EIGHT_TORSION[1]),
            nonce,
        ),
        // No point has y = 2.
        Forgery::OffCurveR => with_r(Scalar::from(2u8).to_bytes()),
        Forgery::NoncanonicalR => with_r(flip(flip(flip([0xff; 32], 0), 4), 255)),
        Forgery::NegativeZeroR => with_r(flip(identity, 255)),
        Forgery::AllZero => [[0; 32]; 2],
        Forgery::AllOnes => [[0xff; 32]; 2],
        Forgery::Short => return base64url::encode(&honest.to_bytes()[..63]),
        Forgery::Long => return base64url::encode([&r[..], &s, &[0]].concat()),
        Forgery::OnlyR => return base64url::encode(r),
        // The last character is one of A, Q, g and w, so the next in ASCII sets an unused bit.
        Forgery::PadBits => {
            return format!("{}{}", &text[..85], char::from(text.as_bytes()[85] + 1));
        }
        Forgery::DanglingCharacter => return format!("{text}AAA"),
        Forgery::StandardAlphabet => {
            return (0u32..)
                .map(|step| {
                    base64url::encode(with_nonce(b"", message, nonce + Scalar::from(step)).concat())
                })
                .find(|text| text.contains(['-', '_']))
                .expect("most signatures hold one of the two characters")
                .replace('-', "+")
                .replace('_', "/");
        }
        Forgery::Hex => return hex::encode(honest.to_bytes()),
    };
    base64url::encode(halves.concat())
}

/// The prefix of RFC 8032's `dom2`.
const DOMAIN: &[u8] = b"SigEd25519 no Ed25519 collisions";

/// Completes `r` with the S that a signer who knows `nonce` would compute.
fn solve(key: &SigningKey, domain: &[u8], message: &[u8], r: Half, nonce: Scalar) -> [Half; 2] {
    let challenge = hash_to_scalar(&[domain, &r, key.verifying_key().as_bytes(), message]);
    [r, (nonce + challenge * key.to_scalar()).to_bytes()]
}

fn hash_to_scalar(parts: &[&[u8]]) -> Scalar {
    Scalar::from_bytes_mod_order_wide(&Sha512::digest(parts.concat()).into())
}

fn encode(point: EdwardsPoint) -> Half {
    point.compress().to_bytes()
}

fn flip(mut bytes: Half, bit: usize) -> Half {
    bytes[bit / 8] ^= 1 << (bit % 8);
    bytes
}

/// Little-endian addition without reduction.
fn add(left: Half, right: Half) -> Half {
    let mut sum = 0u16;
    std::array::from_fn(|index| {
        sum = (sum >> 8) + u16::from(left[index]) + u16::from(right[index]);
        sum as u8
    })
}
