use std::sync::Arc;

use ::parquet::arrow::ArrowWriter;
use ::parquet::arrow::arrow_writer::ArrowWriterOptions;
use ::parquet::file::properties::WriterProperties;
use fastrand::Rng;
use seqmill_arrow::arrow_select::concat::concat_batches;
use seqmill_arrow::{
    ArrayRef, BatchReader, BatchWriter, ColumnBuilder, Field, RecordBatch, Schema, TimestampUnit,
    field, parquet, visit_value,
};
use seqmill_codec::Codec;
use seqmill_core::{Resources, Result};
use seqmill_schema::{Group, Json, Scalar, Shape, Visitor};
use seqmill_storage::{InputFile, Storage};

pub const MICROS: TimestampUnit = TimestampUnit::Micros;
pub const EXACT: TimestampUnit = TimestampUnit::Exact;

pub fn every_shape() -> Vec<Shape> {
    let decimal = |precision, scale| Shape::Decimal { precision, scale };
    let pair = Shape::Struct(vec![("x".into(), Shape::Integer(32)), ("y".into(), Shape::Any)]);
    let mut shapes = vec![Shape::Null, Shape::Boolean, Shape::Float, Shape::Double, Shape::Text];
    shapes.extend([Shape::Bytes, Shape::Date, Shape::Timestamp, Shape::Any, pair.clone()]);
    shapes.extend([8, 16, 32, 64].map(Shape::Integer));
    shapes.extend([decimal(5, 2), decimal(18, 0), decimal(20, 4), decimal(38, 10)]);
    shapes.push(Shape::List(Shape::List(pair.into()).into()));
    shapes.push(Shape::Map(Shape::Text.into(), Shape::List(Shape::Text.into()).into()));
    shapes
}

/// Gives a random value that is not null, though its parts may be.
pub fn random_value(shape: &Shape, rng: &mut Rng, out: &mut dyn Visitor) -> Result<()> {
    let pieces = ["a", "é", "\"", ",", ";", "\t", "\n", "\r", " ", "|", "sep=", "\u{feff}"];
    let text: String = (0..rng.usize(..4)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
    match shape {
        Shape::Null => out.scalar(Scalar::Null),
        Shape::Boolean => out.scalar(Scalar::Boolean(rng.bool())),
        Shape::Integer(bits) => out.scalar(Scalar::Integer(rng.i64(..) >> (64 - bits))),
        Shape::Float => out.scalar(Scalar::Float(rng.f32())),
        Shape::Double => out.scalar(Scalar::Double(rng.f64())),
        Shape::Text => out.scalar(Scalar::Text(text.as_bytes())),
        Shape::Bytes => out.scalar(Scalar::Bytes(&rng.u64(..).to_le_bytes()[rng.usize(..=8)..])),
        &Shape::Decimal { precision, scale } => {
            let bound = 10_i128.pow(precision.into());
            out.scalar(Scalar::Decimal { unscaled: rng.i128(1 - bound..bound), scale })
        }
        Shape::Date => out.scalar(Scalar::Date(rng.i32(-700_000..2_900_000))),
        Shape::Timestamp => {
            let (seconds, micros) = (rng.i64(-1 << 35..1 << 37), rng.u32(..1_000_000));
            out.scalar(Scalar::Timestamp { seconds, nanos: 1000 * micros })
        }
        Shape::Any => {
            let map = Shape::Map(Shape::Text.into(), Shape::Integer(64).into());
            let shapes = [Shape::Text, Shape::Double, Shape::List(Shape::Boolean.into()), map];
            random_value(&shapes[rng.usize(..4)], rng, out)
        }
        Shape::List(item) => out.group(Group::List, &mut |inner| {
            (0..rng.usize(..3)).try_for_each(|_| value_or_null(item, rng, inner))
        }),
        Shape::Map(key, value) => out.group(Group::Map, &mut |inner| {
            (0..rng.usize(..3)).try_for_each(|_| {
                random_value(key, rng, inner)?;
                value_or_null(value, rng, inner)
            })
        }),
        Shape::Struct(members) => out.group(Group::Struct, &mut |inner| {
            members.iter().try_for_each(|(name, shape)| {
                inner.name(name);
                value_or_null(shape, rng, inner)
            })
        }),
    }
}

pub fn value_or_null(shape: &Shape, rng: &mut Rng, out: &mut dyn Visitor) -> Result<()> {
    if rng.u8(..5) == 0 { out.scalar(Scalar::Null) } else { random_value(shape, rng, out) }
}

/// Random rows, in batches of the sizes that `size` gives. Long runs of rows have no null.
pub fn random_batches(
    shapes: &[Shape],
    rows: usize,
    mut size: impl FnMut() -> usize,
) -> Vec<RecordBatch> {
    let fields = shapes.iter().zip(0..).map(|(shape, i)| field(&format!("c{i}"), shape, MICROS));
    let schema = Arc::new(Schema::new(fields.collect::<Vec<_>>()));
    let mut builders: Vec<_> =
        shapes.iter().map(|shape| ColumnBuilder::new(shape, MICROS)).collect();
    let (mut rng, mut batches, mut done) = (Rng::with_seed(1), Vec::new(), 0);
    while done < rows {
        let count = size().min(rows - done);
        for row in done..done + count {
            let fill = if row % 20_000 < 300 { value_or_null } else { random_value };
            for (shape, builder) in shapes.iter().zip(&mut builders) {
                fill(shape, &mut rng, builder).unwrap();
            }
        }
        let columns = builders.iter_mut().map(|builder| builder.finish(count).unwrap());
        batches.push(RecordBatch::try_new(schema.clone(), columns.collect()).unwrap());
        done += count;
    }
    batches
}

pub fn random_batch(shapes: &[Shape], rows: usize) -> RecordBatch {
    random_batches(shapes, rows, || rows).remove(0)
}

pub fn one_column(array: ArrayRef) -> RecordBatch {
    RecordBatch::try_from_iter_with_nullable([("c", array, true)]).unwrap()
}

/// The values of a column, as a JSON array.
pub fn json(array: &ArrayRef, field: &Field) -> String {
    let mut text = Vec::new();
    let mut rows = |out: &mut dyn Visitor| {
        (0..array.len()).try_for_each(|row| visit_value(array, field, row, out))
    };
    Json::new(&mut text).group(Group::List, &mut rows).unwrap();
    String::from_utf8(text).unwrap()
}

pub fn columns_as_json(batch: &RecordBatch) -> Vec<String> {
    let columns = batch.columns().iter().zip(batch.schema_ref().fields());
    columns.map(|(array, field)| json(array, field)).collect()
}

pub fn write_all(writer: impl BatchWriter<Vec<u8>>, batches: &[RecordBatch]) -> Vec<u8> {
    let mut writer = Box::new(writer);
    batches.iter().for_each(|batch| writer.write(batch.clone()).unwrap());
    writer.finish().unwrap()
}

pub fn read_all(mut reader: impl BatchReader) -> Result<RecordBatch> {
    let batches: Vec<_> =
        std::iter::from_fn(|| reader.next_batch().transpose()).collect::<Result<_>>()?;
    Ok(concat_batches(&reader.schema(), &batches).unwrap())
}

pub fn to_parquet(batches: &[RecordBatch], codec: Option<Codec>, resources: &Resources) -> Vec<u8> {
    let writer = parquet::Writer::new(Vec::new(), batches[0].schema(), codec, None, resources);
    write_all(writer.unwrap(), batches)
}

/// A Parquet file that has no Arrow schema but what the `properties` hold.
pub fn written_by_arrow_rs(batch: &RecordBatch, properties: WriterProperties) -> Vec<u8> {
    let options =
        ArrowWriterOptions::new().with_properties(properties).with_skip_arrow_metadata(true);
    let mut writer =
        ArrowWriter::try_new_with_options(Vec::new(), batch.schema(), options).unwrap();
    writer.write(batch).unwrap();
    writer.into_inner().unwrap()
}

/// Bytes in a file that lasts as long as this does.
pub struct Saved(tempfile::NamedTempFile);

impl Saved {
    pub fn new(bytes: &[u8]) -> Self {
        let file = tempfile::Builder::new().prefix("rows").tempfile().unwrap();
        std::fs::write(file.path(), bytes).unwrap();
        Self(file)
    }

    pub fn input(&self) -> InputFile {
        Storage::default().open(self.0.path()).unwrap()
    }

    pub fn open(
        &self,
        columns: Option<&[String]>,
        resources: &Resources,
    ) -> Result<parquet::Reader> {
        parquet::Reader::open(self.input(), columns, resources)
    }
}

pub fn from_parquet(bytes: &[u8]) -> Result<RecordBatch> {
    read_all(Saved::new(bytes).open(None, &Resources::default())?)
}
