//! Splits of typed rows.

use seqmill_arrow::{BatchWriter, ipc, parquet};
use seqmill_core::{MIB, Resources};

use crate::support::*;

#[test]
fn parquet_and_arrow_are_split_by_row_group_and_batch() {
    let (folder, mut rng) = (Folder::new(), fastrand::Rng::with_seed(1));
    let lines = (0..20_000)
        .map(|id| format!("{{\"id\":{id},\"noise\":\"{:x}{:x}\"}}\n", rng.u128(..), rng.u128(..)));
    let all = folder.read("a.json", lines.collect::<String>(), plain()).unwrap();
    let batches = folder.open("a.json", plain()).unwrap().batches().unwrap();
    let (schema, small) = (batches.schema().clone(), Resources::default().with_memory(MIB));
    let mut writers: [Box<dyn BatchWriter<Vec<u8>>>; 2] = [
        Box::new(parquet::Writer::new(Vec::new(), schema.clone(), None, None, &small).unwrap()),
        Box::new(ipc::Writer::new(Vec::new(), schema).unwrap()),
    ];
    for batch in batches.map(Result::unwrap) {
        writers.iter_mut().for_each(|writer| writer.write(batch.clone()).unwrap());
    }
    for (writer, name) in writers.into_iter().zip(["a.parquet", "a.arrow"]) {
        folder.put(name, writer.finish().unwrap());
        let dataset = folder.open(name, plain()).unwrap();
        let groups = dataset.groups(100_000).unwrap().into_iter();
        let splits = Vec::from_iter(groups.map(|group| rows(&dataset.with_files(group)).unwrap()));
        assert!(splits.iter().filter(|rows| !rows.is_empty()).count() > 1, "{name}");
        assert!(splits.concat() == all, "{name}");
    }
}
