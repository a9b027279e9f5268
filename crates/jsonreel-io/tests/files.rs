//! Listing, opening and replacing real files.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use jsonreel_io::{
    FileFormat, Opened, Output, PartitionValues, Partitions, StoredFile, Waiting, check_name, list,
    open, would_overwrite,
};
use tempfile::tempdir;

fn stored(path: &Path) -> StoredFile {
    let Opened::File(file) = open(path).unwrap() else { panic!("not an ordinary file") };
    file
}

fn read(file: &StoredFile) -> io::Result<String> {
    io::read_to_string(file.reader(0)?)
}

fn replace(path: &Path, text: &str) {
    let mut output = Output::create(path).unwrap();
    output.write_all(text.as_bytes()).unwrap();
    output.commit().unwrap();
}

#[test]
fn a_file_that_shrinks_or_is_rewritten_is_an_error() {
    let folder = tempdir().unwrap();
    let (path, old) = (folder.path().join("log"), "old\n".repeat(5_000));
    for new in ["", "old\n", &"new\n".repeat(5_000), &"new\n".repeat(9_000)] {
        fs::write(&path, &old).unwrap();
        let file = stored(&path);
        let mut midway = file.reader(0).unwrap();
        midway.read_exact(&mut [0; 4]).unwrap();
        // Past a tick of the clock that stamps files.
        std::thread::sleep(std::time::Duration::from_millis(20));
        fs::write(&path, new).unwrap();
        assert!(io::read_to_string(midway).is_err());
        assert!(read(&file).unwrap_err().to_string().contains("while it was being read"));
    }
}

#[test]
fn a_file_that_grows_is_read_as_it_was() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("log");
    fs::write(&path, "one\n").unwrap();
    let file = stored(&path);
    File::options().append(true).open(&path).unwrap().write_all(b"tw").unwrap();
    assert_eq!(read(&file).unwrap(), "one\n");
    assert_eq!(io::read_to_string(file.reader(2).unwrap()).unwrap(), "e\n");
}

#[cfg(unix)]
#[test]
fn a_replaced_file_gives_its_own_bytes_or_an_error() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("log");
    fs::write(&path, "old").unwrap();
    let files: Vec<_> = (0..2_000).map(|_| stored(&path)).collect();
    assert!(files.iter().all(|file| read(file).unwrap() == "old"));
    replace(&path, "new");
    let texts: Vec<_> = files.iter().flat_map(read).collect();
    assert!((1..100).contains(&texts.len()) && texts.iter().all(|text| text == "old"));
}

#[cfg(unix)]
#[test]
fn a_non_blocking_pipe_gives_all_its_bytes() {
    let (mut writer, reader) = std::os::unix::net::UnixStream::pair().unwrap();
    reader.set_nonblocking(true).unwrap();
    std::thread::spawn(move || {
        for _ in 0..5 {
            std::thread::sleep(std::time::Duration::from_millis(5));
            writer.write_all(b"{}\n").unwrap();
        }
    });
    assert_eq!(io::read_to_string(Waiting(reader)).unwrap(), "{}\n".repeat(5));
}

#[test]
fn a_folder_with_no_files_or_with_a_log_is_refused() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("_SUCCESS"), "").unwrap();
    assert!(list(&[folder.path()]).unwrap_err().to_string().contains("has no files"));
    fs::write(folder.path().join("part-0.json"), "{}").unwrap();
    assert_eq!(list(&[folder.path()]).unwrap(), [folder.path().join("part-0.json")]);
    fs::create_dir(folder.path().join("_delta_log")).unwrap();
    assert!(list(&[folder.path()]).unwrap_err().to_string().contains("_delta_log"));
}

#[test]
fn a_folder_value_is_an_integer_only_if_nothing_is_bent() {
    let values = |value: &str| {
        let path = format!("gone=1/../k={value}/file=2.json");
        let partitions = Partitions::of([Some(Path::new(&path))]).unwrap();
        let [column] = partitions.columns() else { panic!("{partitions:?}") };
        column.values.clone()
    };
    assert_eq!(values("-12"), PartitionValues::Integers(vec![Some(-12)]));
    for text in ["007", "+7", "-0", "1.0", "9223372036854775808", "", "100%", "%ff", "a=b"] {
        assert_eq!(values(text), PartitionValues::Texts(vec![Some(text.into())]));
    }
    assert_eq!(values("10%3A00"), PartitionValues::Texts(vec![Some("10:00".into())]));
}

#[test]
fn an_extension_is_honoured_or_refused() {
    let suits_json = |name: &str| check_name(Path::new(name), FileFormat::Json).is_ok();
    for name in [
        "a.json",
        "a.JSONL.GZ",
        "a.zst",
        "a.json.xz",
        "a.json.bz2",
        "a.txt",
        "a",
        "a.geojson",
        "app.log.1",
    ] {
        assert!(suits_json(name), "{name}");
    }
    for name in ["a.jsonl.lz4", "a.tar.xz", "a.CSV", "a.csv.gz", "a.xlsx", "a.pq", "a.gz.gz"] {
        assert!(!suits_json(name), "{name}");
    }
}

#[cfg(unix)]
#[test]
fn a_link_is_written_through_even_before_its_file_exists() {
    let folder = tempdir().unwrap();
    let (link, file) = (folder.path().join("link"), folder.path().join("file"));
    std::os::unix::fs::symlink("file", &link).unwrap();
    assert!(would_overwrite(&link, &file) && !would_overwrite(&link, folder.path()));
    replace(&link, "new");
    assert!(link.is_symlink());
    assert_eq!(fs::read_to_string(file).unwrap(), "new");
}

#[cfg(target_os = "linux")]
#[test]
fn a_replaced_file_has_the_same_access_list_or_none() {
    use rustix::fs::{XattrFlags, getxattr, setxattr};
    // Tag, permissions and id: the owner, one named user, the group, the mask and the others.
    let entries = [(1_u16, 6_u16, !0_u32), (2, 4, 4242), (4, 0, !0), (16, 4, !0), (32, 0, !0)];
    let mut acl = 2_u32.to_le_bytes().to_vec();
    for (tag, permissions, id) in entries {
        acl.extend(
            [&tag.to_le_bytes()[..], &permissions.to_le_bytes(), &id.to_le_bytes()].concat(),
        );
    }
    let folder = tempdir().unwrap();
    let (listed, plain) = (folder.path().join("listed"), folder.path().join("plain"));
    replace(&listed, "old");
    replace(&plain, "old");
    if setxattr(&listed, "system.posix_acl_access", &acl, XattrFlags::empty()).is_err() {
        return println!("skipped: this file system has no access lists");
    }
    let acl_after_replacing = |path: &Path| {
        replace(path, "new");
        let mut found = [0; 256];
        getxattr(path, "system.posix_acl_access", &mut found).ok().map(|len| found[..len].to_vec())
    };
    assert_eq!(acl_after_replacing(&listed), Some(acl.clone()));
    setxattr(folder.path(), "system.posix_acl_default", &acl, XattrFlags::empty()).unwrap();
    assert_eq!(acl_after_replacing(&plain), None);
}
