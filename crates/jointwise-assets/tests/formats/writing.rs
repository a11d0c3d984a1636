//! Files are written whole or not at all.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use jointwise_assets::Model;
use jointwise_assets::plumbing::{GLB, write_whole};

use crate::support::{Draft, alone, refused};

/// The folder holds `out.glb` with `content`, and nothing else.
fn assert_only(folder: &Path, content: &str) {
    assert_eq!(fs::read_to_string(folder.join("out.glb")).unwrap(), content);
    assert_eq!(folder.read_dir().unwrap().count(), 1);
}

#[test]
fn a_failed_write_leaves_the_earlier_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.glb");
    write_whole(&path, GLB, &[], |out| out.write_all(b"earlier")).unwrap();
    let full = write_whole(&path, GLB, &[], |out| {
        out.write_all(&[0; 1 << 20]).and(Err(io::Error::from(ErrorKind::StorageFull)))
    });
    refused(full, "out.glb: cannot write");
    refused(write_whole(folder.path().join("no/out.glb"), GLB, &[], |_| Ok(())), "cannot write");
    refused(write_whole(folder.path(), GLB, &[], |_| Ok(())), "cannot write");
    assert_only(folder.path(), "earlier");
}

#[test]
fn no_input_is_overwritten_under_any_name() {
    let (folder, draft) = (tempfile::tempdir().unwrap(), Draft::triangle());
    let path = |name: &str| folder.path().join(name);
    fs::write(path("a.gltf"), draft.text_with("a.bin")).unwrap();
    fs::write(path("a.bin"), &draft.buffer).unwrap();
    fs::write(path("scene.toml"), "").unwrap();
    fs::create_dir(path("sub")).unwrap();
    let mut builder = alone(&Model::open(path("a.gltf")).unwrap());
    builder.protect(path("scene.toml"));
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("a.bin", path("link.glb")).unwrap();
        refused(builder.save(path("link.glb")), "would overwrite the input");
    }
    for name in ["a.gltf", "a.bin", "sub/../scene.toml"] {
        refused(builder.save(path(name)), "would overwrite the input");
    }
    assert_eq!(fs::read(path("a.bin")).unwrap(), draft.buffer);
}

#[test]
fn a_file_of_another_kind_is_never_replaced_or_faked() {
    let (folder, builder) =
        (tempfile::tempdir().unwrap(), alone(&Draft::triangle().open().unwrap()));
    let path = |name: &str| folder.path().join(name);
    for name in ["hero.FBX", "notes", "page.html"] {
        fs::write(path(name), "theirs").unwrap();
        assert_eq!(
            builder.save(path(name)).unwrap_err().kind(),
            jointwise_assets::ErrorKind::Forbidden
        );
        assert_eq!(fs::read(path(name)).unwrap(), b"theirs");
    }
    refused(builder.save(path("new.gltf")), "would not be a `.gltf` file");
    assert_eq!(folder.path().read_dir().unwrap().count(), 3);
}

#[cfg(unix)]
#[test]
fn a_dangling_link_is_followed() {
    let folder = tempfile::tempdir().unwrap();
    let [link, file] = ["link.glb", "out.glb"].map(|name| folder.path().join(name));
    std::os::unix::fs::symlink("out.glb", &link).unwrap();
    write_whole(&link, GLB, &[], |out| out.write_all(b"new")).unwrap();
    assert!(link.is_symlink() && fs::read(file).unwrap() == b"new");
}
