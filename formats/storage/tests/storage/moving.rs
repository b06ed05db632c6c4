use seqmill_storage::{Faults, Storage};

use crate::support::{Place, assert_fails};

#[test]
fn a_move_makes_its_folders_and_replaces_nothing() {
    let (place, storage) = (Place::with(&["a/one", "a/.one.crc", "a/two"]), Storage::default());
    storage.move_file(&place.at("a/one"), &place.at("b/c/one")).unwrap();
    assert_fails(storage.move_file(&place.at("a/two"), &place.at("b/c/one")), "already exists");
    assert_eq!(std::fs::read(place.at("b/c/one")).unwrap(), b"a/one");
    assert!(place.at("a/two").exists() && !place.at("a/.one.crc").exists());
}

#[test]
fn a_failed_move_leaves_the_file_in_one_place() {
    let failures = Faults::each(|faults| {
        let place = Place::with(&["a/one"]);
        let moved = Storage::default()
            .with_faults(faults)
            .move_file(&place.at("a/one"), &place.at("b/one"));
        assert_eq!(moved.is_err(), faults.has_fired());
        assert_ne!(place.at("a/one").exists(), place.at("b/one").exists());
    });
    assert!(failures >= 4);
}

#[test]
fn a_folder_with_a_hidden_name_is_not_empty() {
    let place = Place::with(&["empty/", "full/.hidden"]);
    for name in ["empty", "full", "absent"] {
        Storage::default().remove_if_empty(&place.at(name)).unwrap();
    }
    assert!(!place.at("empty").exists() && place.at("full/.hidden").exists());
}
