//! Reading within a size limit, and writing that never leaves half a file.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use crate::Diagnostic;

/// Reads a whole file, and refuses one of more than `most_bytes` without reading the rest.
pub fn read_bytes(path: &Path, most_bytes: u64) -> Result<Vec<u8>, Diagnostic> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(most_bytes + 1).read_to_end(&mut bytes));
    if let Err(cause) = read {
        return Err(Diagnostic::error(format!("cannot read the file: {cause}"))
            .in_file(path.display())
            .remedy("check the path, and that it is a file that you may read"));
    }
    if bytes.len() as u64 > most_bytes {
        return Err(Diagnostic::error(format!("the file is over the limit of {most_bytes} bytes"))
            .in_file(path.display())
            .remedy("check that this is the right file, or split it"));
    }
    Ok(bytes)
}

/// Replaces the file at `path` with `bytes`, or leaves it as it was.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<(), Diagnostic> {
    replace(path, bytes).map_err(|cause| unwritable(path, cause))
}

/// The error for a write to `path` that failed. It never names the draft.
pub fn unwritable(path: &Path, cause: io::Error) -> Diagnostic {
    let cause = match cause.kind() {
        io::ErrorKind::NotFound => "its folder does not exist".to_owned(),
        kind => kind.to_string(),
    };
    Diagnostic::error(format!("cannot write the file: {cause}"))
        .in_file(path.display())
        .remedy("check that the folder exists, has room and may be written to")
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        // Renaming over a device or a pipe would remove it.
        return fs::write(path, bytes);
    }
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = target.parent().ok_or(io::ErrorKind::IsADirectory)?;
    let mut draft = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
    if let Some(metadata) = existing {
        draft.as_file().set_permissions(metadata.permissions())?;
    }
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    draft.persist(target)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_replaces_the_file_and_leaves_no_draft() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out.txt");
        write_atomically(&path, b"first").unwrap();
        write_atomically(&path, b"second").unwrap();
        assert_eq!(read_bytes(&path, 6).unwrap(), b"second");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn a_file_past_the_limit_is_refused() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "123456").unwrap();
        assert!(read_bytes(file.path(), 5).unwrap_err().message().contains("limit of 5 bytes"));
    }
}
