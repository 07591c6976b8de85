//! Ed25519 as MWP-SDV-003, 005 and 006 define it, which is neither of ed25519-dalek's two rules.

use std::cell::RefCell;

use curve25519_dalek::Scalar;
use curve25519_dalek::edwards::CompressedEdwardsY;
use ed25519_dalek::{Signature, Signer, SigningKey, Verifier, VerifyingKey};

thread_local! {
    /// The key, message and result of the latest [`sign`].
    static LAST_SIGNED: RefCell<Option<(VerifyingKey, Vec<u8>, Signature)>> = const { RefCell::new(None) };
}

/// Most cases are verified right after they are signed, which [`holds`] then need not compute.
pub(crate) fn sign(key: &SigningKey, message: &[u8]) -> Signature {
    let signature = key.sign(message);
    LAST_SIGNED.set(Some((key.verifying_key(), message.into(), signature)));
    signature
}

/// A canonical point of prime order that is not the identity.
pub(crate) fn public_key(bytes: &[u8]) -> Result<VerifyingKey, &'static str> {
    let encoded =
        CompressedEdwardsY::from_slice(bytes).map_err(|_| "the public key is not 32 bytes")?;
    // The subgroup check costs as much as a verification, and case after case brings the same keys.
    thread_local!(static RECENT: RefCell<Vec<VerifyingKey>> = RefCell::default());
    RECENT.with_borrow_mut(|recent| {
        if let Some(key) = recent.iter().find(|key| key.as_bytes() == bytes) {
            return Ok(*key);
        }
        let point = encoded
            .decompress_nist_full()
            .ok_or("the public key is not a canonical point of prime order")?;
        recent.truncate(15);
        recent.insert(0, point.into());
        Ok(recent[0])
    })
}

/// A canonical `R` in the prime-order subgroup, the identity included, and `S` below the order.
pub(crate) fn signature(bytes: &[u8]) -> Result<Signature, &'static str> {
    let signature = Signature::from_slice(bytes).map_err(|_| "the signature is not 64 bytes")?;
    let r = CompressedEdwardsY(*signature.r_bytes())
        .decompress_rfc8032()
        .ok_or("R is not a canonical point")?;
    if !r.is_torsion_free() {
        return Err("R is outside the prime-order subgroup");
    }
    has_canonical_s(&signature).then_some(signature).ok_or("S is not below the group order")
}

/// [`signature`] without its costly rules on `R`, which are met wherever [`holds`] is true: `R` is
/// then the canonical encoding of `[S]B - [k]A`, and both `B` and `A` are of prime order.
pub(crate) fn signature_with_any_r(bytes: &[u8]) -> Option<Signature> {
    Signature::from_slice(bytes).ok().filter(has_canonical_s)
}

fn has_canonical_s(signature: &Signature) -> bool {
    Scalar::from_canonical_bytes(*signature.s_bytes()).is_some().into()
}

/// The verification equation, for a key and a signature that passed the functions above.
pub(crate) fn holds(key: &VerifyingKey, message: &[u8], signature: &Signature) -> bool {
    let is_ours =
        |last: &(_, Vec<_>, _)| (&last.0, &last.1[..], &last.2) == (key, message, signature);
    LAST_SIGNED.with_borrow(|last| last.as_ref().is_some_and(is_ours))
        || key.verify(message, signature).is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_was_just_signed_holds_only_for_that_key_message_and_signature() {
        let [key, other] = [1, 2].map(|seed| SigningKey::from_bytes(&[seed; 32]));
        let (earlier, signature) = (sign(&key, b"earlier"), sign(&key, b"message"));
        assert!(holds(&key.verifying_key(), b"message", &signature));
        assert!(holds(&key.verifying_key(), b"earlier", &earlier));
        assert!(!holds(&other.verifying_key(), b"message", &signature));
        assert!(!holds(&key.verifying_key(), b"massage", &signature));
        assert!(!holds(&key.verifying_key(), b"message", &earlier));
    }
}
