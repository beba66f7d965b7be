//! Ed25519 keys, in the PEM forms that OpenSSL reads and writes.

use std::fmt;

use aws_lc_rs::signature::{ED25519, Ed25519KeyPair, KeyPair, UnparsedPublicKey};
use pem::Pem;
use serde::{Deserialize, Serialize};

/// What comes before the key's 32 bytes in its SubjectPublicKeyInfo (RFC 8410).
const KEY_INFO: [u8; 12] = [0x30, 0x2a, 0x30, 0x05, 0x06, 0x03, 0x2b, 0x65, 0x70, 0x03, 0x21, 0x00];

/// All that an auditor needs to check a signature. Hexadecimal in JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PublicKey(#[serde(with = "hex")] [u8; 32]);

pub(super) struct SigningKey(Ed25519KeyPair);

impl PublicKey {
    /// From PEM, or from 64 hexadecimal digits.
    pub fn parse(text: &str) -> Option<Self> {
        let bytes = match pem::parse(text) {
            Ok(pem) => pem.contents().strip_prefix(&KEY_INFO)?.to_vec(),
            Err(_) => hex::decode(text.trim()).ok()?,
        };
        bytes.try_into().ok().map(Self)
    }

    pub fn pem(&self) -> String {
        pem::encode(&Pem::new("PUBLIC KEY", [&KEY_INFO[..], &self.0].concat()))
    }

    pub(super) fn has_signed(&self, message: &[u8], signature: &[u8]) -> bool {
        UnparsedPublicKey::new(&ED25519, self.0).verify(message, signature).is_ok()
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl SigningKey {
    pub fn new_pem() -> String {
        let document = Ed25519KeyPair::generate().and_then(|pair| pair.to_pkcs8v1());
        pem::encode(&Pem::new("PRIVATE KEY", document.expect("the operating system gives random bytes").as_ref()))
    }

    pub fn parse(text: &str) -> Option<Self> {
        Ed25519KeyPair::from_pkcs8(pem::parse(text).ok()?.contents()).ok().map(Self)
    }

    pub fn public(&self) -> PublicKey {
        PublicKey(self.0.public_key().as_ref().try_into().expect("an Ed25519 key has 32 bytes"))
    }

    pub fn sign(&self, message: &[u8]) -> Vec<u8> {
        self.0.sign(message).as_ref().to_vec()
    }
}
