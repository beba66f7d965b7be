//! What lives outside the database: the key, and a copy of the latest checkpoint.

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use paraf_kernel::{Code, Error};
use tempfile::NamedTempFile;

use super::keys::SigningKey;
use super::{PublicKey, Signed};

#[derive(Clone, Debug)]
pub struct SealFiles {
    /// The private key. Replicas must have the same one.
    pub key: PathBuf,
    pub public_key: PathBuf,
    pub checkpoint: PathBuf,
}

/// What a database is verified against. Without either, less can be checked.
#[derive(Clone, Debug, Default)]
pub struct Anchor {
    pub key: Option<PublicKey>,
    pub copy: Option<Signed>,
}

impl SealFiles {
    pub fn in_folder(folder: &Path) -> Self {
        let [key, public_key, checkpoint] = ["key.pem", "public.pem", "checkpoint.json"].map(|name| folder.join(name));
        Self { key, public_key, checkpoint }
    }

    /// From those of the files that exist. It does not read the private key.
    pub fn anchor(&self) -> Result<Anchor, Error> {
        Ok(Anchor { key: self.public()?, copy: self.copy()? })
    }

    pub fn public(&self) -> Result<Option<PublicKey>, Error> {
        read(&self.public_key, "an Ed25519 public key in PEM form", PublicKey::parse)
    }

    pub fn copy(&self) -> Result<Option<Signed>, Error> {
        let parse = |text: &str| serde_json::from_str(text).ok().filter(|copy: &Signed| copy.claimed().is_some());
        read(&self.checkpoint, "a checkpoint", parse)
    }

    /// Copies those that exist here and not there, and gives their new paths.
    pub fn copy_to<'o>(&self, other: &'o Self) -> Result<Vec<&'o Path>, Error> {
        let pairs =
            [(&self.key, &other.key), (&self.public_key, &other.public_key), (&self.checkpoint, &other.checkpoint)];
        let copy = |(from, to): (&PathBuf, &'o PathBuf)| {
            replace(to, &fs::read_to_string(from).map_err(|error| failed("read", from, error))?).map(|()| to.as_path())
        };
        pairs.into_iter().filter(|(from, to)| from.exists() && !to.exists()).map(copy).collect()
    }

    pub(super) fn keep(&self, copy: &Signed) -> Result<(), Error> {
        replace(&self.checkpoint, &serde_json::to_string(copy).expect("a checkpoint is plain JSON"))
    }

    pub(super) fn signing_key(&self) -> Result<Option<SigningKey>, Error> {
        read(&self.key, "an Ed25519 private key in PEM form", SigningKey::parse)
    }

    /// Of replicas that make it at once, all end up with the same.
    pub(super) fn make_key(&self) -> Result<(), Error> {
        match write(&self.key, &SigningKey::new_pem(), |file| file.persist_noclobber(&self.key)) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists && self.key.exists() => Ok(()),
            written => written.map_err(|error| failed("write", &self.key, error)),
        }
    }

    pub(super) fn publish(&self, key: PublicKey) -> Result<(), Error> {
        replace(&self.public_key, &key.pem())
    }
}

fn read<T>(path: &Path, what: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>, Error> {
    let misshapen = || Code::InvalidRequest.because(format!("{} is not {what}", path.display()));
    match fs::read(path) {
        Ok(bytes) => {
            parse(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}')).map(Some).ok_or_else(misshapen)
        }
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(failed("read", path, error)),
    }
}

fn replace(path: &Path, text: &str) -> Result<(), Error> {
    write(path, text, |file| file.persist(path)).map_err(|error| failed("write", path, error))
}

/// The file appears whole or not at all, and only its owner may read it.
fn write(
    path: &Path,
    text: &str,
    persist: impl FnOnce(NamedTempFile) -> Result<File, tempfile::PersistError>,
) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().unwrap_or(&path);
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    persist(file)?;
    #[cfg(unix)]
    File::open(folder)?.sync_all()?;
    Ok(())
}

fn failed(verb: &str, path: &Path, error: io::Error) -> Error {
    Code::Internal.because(format!("cannot {verb} {}: {error}", path.display()))
}
