//! Any bytes as a table. Nothing may panic in training, scoring or prediction, and the size of the blocks may not show.

#![no_main]

use rforest::internals::dataset::{Batches, Roles, describe, load, load_like};
use rforest::internals::read::{ReadOptions, Source};
use rforest::internals::table::Case;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let sources = [Source::from_bytes("data", bytes)];
    let case = [None, None, Some(Case::Fold), Some(Case::Keep)][bytes.len() % 4];
    let whole = ReadOptions { case, ..ReadOptions::default() };
    let Ok(description) = describe(&sources, &whole) else { return };
    let roles = Roles::of_target(&description.columns.last().expect("a table has a column").name);

    let in_blocks = ReadOptions { block_bytes: Some(1 + bytes.len() % 23), ..whole.clone() };
    let loaded = load(&sources, &whole, &roles).ok();
    let fingerprint = loaded.as_ref().map(|loaded| loaded.fingerprint.clone());
    assert_eq!(load(&sources, &in_blocks, &roles).ok().map(|loaded| loaded.fingerprint), fingerprint);
    let Some(loaded) = loaded else { return };
    assert_eq!(loaded.schema.validate(), Ok(()));

    // The model's names are evidence of their own, so the layout may rightly be judged otherwise now.
    if let Ok(again) = load_like(&sources[0], &whole, &loaded.schema) {
        assert_eq!(again.dataset.features.len(), loaded.dataset.features.len());
    }
    if let Ok(mut batches) = Batches::open(&sources[0], &in_blocks, &loaded.schema, &roles.targets) {
        while let Ok(Some(batch)) = batches.next_batch() {
            assert!(batch.kept.iter().all(|cells| cells.len() == batch.features.rows()));
        }
        batches.notes().iter().for_each(|note| assert!(!note.to_string().is_empty()));
    }
});
