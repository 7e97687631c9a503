//! Whichever bit of the views flips, a lookup or a scan gives what was stored or reports damage.

use std::time::Duration;

use spor_journal::{Journal, Store};
use spor_projections::tables::Table;
use spor_projections::{Error, Result, Views, ViewsWriter, guarded, views_path};

const LONG: Table<String> = Table::new("long");
const SHORT: Table<String> = Table::new("short");
const UNUSED: Table<String> = Table::new("unused");
const KEYS: usize = 60;

fn key(number: usize) -> String {
    format!("key-{}-{}", number / 10, number % 10)
}

/// `None` if the views would be rebuilt as of another version.
fn answers(store: &Store) -> Result<Option<Vec<Option<String>>>> {
    guarded(|| {
        let Some(views) = Views::open(store, Duration::ZERO)? else { return Ok(None) };
        let mut answers = Vec::new();
        for table in [&LONG, &SHORT, &UNUSED] {
            for number in 0..=KEYS {
                answers.push(views.get(table, key(number))?);
            }
            answers.push(Some(views.values(table, "key-3")?.collect::<Result<_>>()?));
        }
        Ok(Some(answers))
    })
}

#[test]
fn no_flipped_bit_changes_or_hides_a_value() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::at(folder.path());
    {
        let lock = store.lock(Duration::ZERO).unwrap();
        let journal = Journal::open(&lock).unwrap();
        let mut views = ViewsWriter::open(&lock, &journal.snapshot().unwrap()).unwrap();
        // The padding makes a branch page, and is of a byte that the flips pass over.
        (0..KEYS).for_each(|number| views.put(&LONG, key(number), &format!("{number}{}", "\0".repeat(150))));
        views.put(&SHORT, key(31), &"only".to_owned());
        views.commit().unwrap();
    }
    let (stored, file) = (answers(&store).unwrap(), std::fs::read(views_path(&store)).unwrap());
    let used =
        (0..file.len()).filter(|at| file[at.saturating_sub(1)..=*at].iter().any(|byte| ![0, 255].contains(byte)));
    let stride = if std::env::var_os("SPOR_TEST_EVERY_FAULT").is_some() { 1 } else { 23 };
    let (mut noticed, mut misled, mut missed) = (0, 0, Vec::new());
    for at in used.step_by(stride) {
        let mut damaged = file.clone();
        damaged[at] ^= 1 << (at % 8);
        std::fs::write(views_path(&store), damaged).unwrap();
        match answers(&store) {
            Ok(None) | Err(Error::ViewsDamaged(_)) => noticed += 1,
            Ok(read) if read == stored => {}
            // A pointer that now leads to another sound page shows only in the checksums of the pages.
            Ok(_) if Views::check_pages(&store, None).is_err() => misled += 1,
            read => missed.push((at, file[at], read.err())),
        }
    }
    assert!(noticed > 100 * misled && missed.is_empty(), "{noticed} noticed, {misled} misled, {missed:?}");
}
