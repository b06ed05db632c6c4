use std::sync::Arc;

use seqmill_arrow::array::types::Int32Type;
use seqmill_arrow::array::*;
use seqmill_arrow::arrow_schema::DataType;
use seqmill_arrow::arrow_select::concat::concat_batches;
use seqmill_arrow::{Field, plain_field, retype, slices};
use seqmill_core::Changes;

use crate::support::*;

#[test]
fn slices_are_full_keep_to_the_size_and_make_up_the_batch() {
    let batch = random_batch(&every_shape(), 300);
    let (_, whole) = slices(batch.clone(), usize::MAX).next().unwrap();
    for bytes in [0, 1000, 30_000] {
        let (parts, weights): (Vec<_>, Vec<_>) = slices(batch.clone(), bytes).unzip();
        assert_eq!(concat_batches(&batch.schema(), &parts).unwrap(), batch);
        assert_eq!(weights.iter().sum::<usize>(), whole);
        assert!(weights.windows(2).all(|pair| pair[0] + pair[1] > bytes));
        assert!(
            parts.iter().zip(weights).all(|(it, weight)| weight <= bytes || it.num_rows() == 1)
        );
    }
    assert_eq!(slices(batch.slice(0, 0), 100).count(), 0);
    assert_eq!(slices(batch.project(&[]).unwrap(), 0).next().unwrap().0.num_rows(), 300);
}

#[test]
fn what_rows_share_weighs_as_it_will_once_plain() {
    let long = "x".repeat(1000);
    let keys = Int32Array::from_iter((0..100).map(|row| (row % 3 > 0).then_some(row % 2)));
    let coded = DictionaryArray::new(keys, Arc::new(StringArray::from(vec!["", &long])));
    let item = Arc::new(Field::new("item", coded.data_type().clone(), true));
    let (starts, sizes) = (vec![1; 20].into(), vec![9; 20].into());
    let lists = (0..50).map(|_| Some([Some(1), None, Some(3)]));
    let decimals = Decimal32Array::from(vec![1; 50]).with_data_type(DataType::Decimal32(5, 0));
    for array in [
        Arc::new(coded.clone()) as ArrayRef,
        Arc::new(StringViewArray::from_iter([Some(&*long), None, Some("a")].repeat(9))),
        Arc::new(ListViewArray::new(item, starts, sizes, Arc::new(coded), None)),
        Arc::new(FixedSizeListArray::from_iter_primitive::<Int32Type, _, _>(lists, 3)),
        Arc::new(decimals),
    ] {
        let batch = one_column(array.slice(2, array.len() - 3));
        let field = batch.schema_ref().field(0);
        let plain = plain_field(field, MICROS).unwrap();
        let plain = retype(batch.column(0), field, &plain, MICROS, &mut Changes::default());
        let cuts =
            |batch| Vec::from_iter(slices(batch, 2500).map(|(it, size)| (it.num_rows(), size)));
        assert_eq!(cuts(batch.clone()), cuts(one_column(plain.unwrap())), "{field}");
    }
}
