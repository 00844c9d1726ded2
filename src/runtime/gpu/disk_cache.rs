//! Driver pipelines kept between runs, one file each, in the user's cache folder.
//!
//! A file is a CRC-32 followed by the driver's data, and is renamed into place whole, so processes may share the
//! folder. Its name only has to be a good guess: the driver matches the data to the shader, and wgpu to the driver.
//! Whatever goes wrong here costs time and nothing else.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::SystemTime;

use super::{Gpu, PipelineSource};
use crate::runtime::{platform, trusted};

const MAX_BYTES: u64 = 256 << 20;
/// A process looks at the folder's size on its first write, and again after writing this much.
const PRUNE_INTERVAL: u64 = MAX_BYTES / 16;
/// Less than this is only headers: the driver keeps nothing that is worth a file.
const LEAST_USEFUL_BYTES: usize = 512;
const EXTENSION: &str = "pipeline";

impl Gpu {
    pub(super) fn through_disk_cache<T>(
        &self,
        source: &PipelineSource,
        compile: impl FnOnce(Option<&wgpu::PipelineCache>) -> T,
    ) -> T {
        let Some(path) = self.cache_path(source) else { return compile(None) };
        let saved = load(&path);
        let cache = trusted::pipeline_cache(&self.raw, saved.as_deref());
        let compiled = compile(Some(&cache));
        let is_news =
            |data: &Vec<u8>| data.len() >= LEAST_USEFUL_BYTES && Some(data.len()) != saved.as_ref().map(Vec::len);
        if let Some(Err(error)) = cache.get_data().filter(is_news).map(|data| save(&path, &data)) {
            log::info!("cannot write {}: {error}", path.display());
        }
        compiled
    }

    fn cache_path(&self, source: &PipelineSource) -> Option<PathBuf> {
        // lavapipe compiles when it first runs a pipeline, and puts nothing in the cache.
        if !self.raw.features().contains(wgpu::Features::PIPELINE_CACHE) || self.device.is_software() {
            return None;
        }
        let folder = match platform::setting("WGCL_CACHE") {
            Some(setting) if setting == "off" => return None,
            Some(folder) => PathBuf::from(folder),
            None => dirs::cache_dir()?.join("wgcl"),
        };
        let mut hasher = DefaultHasher::new();
        (self.device.name(), self.device.driver(), source.wgsl, source.entry_point, source.trust).hash(&mut hasher);
        source.overrides.iter().for_each(|(name, value)| (name, value.to_bits()).hash(&mut hasher));
        Some(folder.join(format!("{:016x}.{EXTENSION}", hasher.finish())))
    }
}

fn load(path: &Path) -> Option<Vec<u8>> {
    let file = fs::read(path).ok()?;
    let (checksum, data) = file.split_first_chunk()?;
    if u32::from_le_bytes(*checksum) != crc32fast::hash(data) {
        return None;
    }
    // Pruning goes by this time, so it spares the files in use.
    let _ = fs::File::options().write(true).open(path).and_then(|file| file.set_modified(SystemTime::now()));
    Some(data.to_vec())
}

fn save(path: &Path, data: &[u8]) -> io::Result<()> {
    static WRITTEN: AtomicU64 = AtomicU64::new(PRUNE_INTERVAL);
    let folder = path.parent().ok_or(io::ErrorKind::NotFound)?;
    fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new().suffix(&format!(".{EXTENSION}")).tempfile_in(folder)?;
    file.write_all(&crc32fast::hash(data).to_le_bytes())?;
    file.write_all(data)?;
    file.persist(path)?;
    if WRITTEN.fetch_add(data.len() as u64, Relaxed) >= PRUNE_INTERVAL {
        WRITTEN.store(0, Relaxed);
        prune(folder, MAX_BYTES - PRUNE_INTERVAL)?;
    }
    Ok(())
}

/// Deletes the least recently used of our files until the rest fit in `limit` bytes.
fn prune(folder: &Path, limit: u64) -> io::Result<()> {
    let describe = |path: PathBuf| {
        let metadata = path.metadata().ok().filter(|_| path.extension().is_some_and(|found| found == EXTENSION))?;
        Some((std::cmp::Reverse(metadata.modified().ok()?), metadata.len(), path))
    };
    let mut files: Vec<_> = fs::read_dir(folder)?.filter_map(|entry| describe(entry.ok()?.path())).collect();
    files.sort();
    let mut total = 0;
    for (_, bytes, path) in files {
        total += bytes;
        if total > limit {
            // Another process may have got there first.
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_file_loads_only_while_it_is_whole() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/a.pipeline");
        save(&path, b"machine code").unwrap();
        assert_eq!(load(&path).unwrap(), b"machine code");

        let whole = fs::read(&path).unwrap();
        for at in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[at] ^= 1;
            for damaged in [&flipped[..], &whole[..at]] {
                fs::write(&path, damaged).unwrap();
                assert_eq!(load(&path), None);
            }
        }
    }

    #[test]
    fn pruning_keeps_the_newest_files_and_strangers() {
        let folder = tempfile::tempdir().unwrap();
        for (age, name) in [(1, "new.pipeline"), (2, "used.pipeline"), (3, "old.pipeline"), (4, "notes.txt")] {
            let mut file = fs::File::create(folder.path().join(name)).unwrap();
            file.write_all(&[0; 100]).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(age)).unwrap();
        }
        prune(folder.path(), 250).unwrap();
        let mut left: Vec<_> = fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().file_name()).collect();
        left.sort();
        assert_eq!(left, ["new.pipeline", "notes.txt", "used.pipeline"]);
    }
}
