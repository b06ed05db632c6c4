//! A digest of typed rows that does not depend on their order, and counts duplicates.

use std::fmt;
use std::ops::AddAssign;

use seqmill_arrow::array::Array;
use seqmill_arrow::array::cast::AsArray;
use seqmill_arrow::array::types::{self, ArrowPrimitiveType};
use seqmill_arrow::arrow_schema::{DataType, TimeUnit};
use seqmill_arrow::{Field, RecordBatch};
use seqmill_core::Result;
use seqmill_dataset::Dataset;
use seqmill_schema::{Group, Members, Scalar, Visitor};
use twox_hash::XxHash3_64;

/// How many rows there are, and the sum of their 64-bit hashes.
///
/// It reveals accidents; it is not made to withstand a forger. Manifests store it, so the hash of a
/// row must never change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct RowDigest {
    /// The number of rows.
    pub rows: u64,
    /// The sum of their hashes.
    pub sum: u128,
}

impl RowDigest {
    /// The digest of a batch's rows. The case of the columns' names makes no difference.
    pub fn of(batch: &RecordBatch) -> Result<Self> {
        let names = batch.schema_ref().fields().iter().map(|field| field.name().to_lowercase());
        Ok(Self::of_hashes(&row_hashes::<false>(batch, names)?))
    }

    pub fn of_hashes(hashes: &[u64]) -> Self {
        Self { rows: hashes.len() as u64, sum: hashes.iter().copied().map(u128::from).sum() }
    }

    /// The digest of a dataset's rows, without their partition values.
    pub fn of_dataset(dataset: &Dataset) -> Result<Self> {
        let mut total = Self::default();
        dataset.scan_batches(false, |_, batch| {
            batch.map_or(Ok(()), |batch| Self::of(&batch).map(|digest| total += digest))
        })?;
        Ok(total)
    }
}

impl AddAssign for RowDigest {
    fn add_assign(&mut self, other: Self) {
        self.rows += other.rows;
        self.sum = self.sum.wrapping_add(other.sum);
    }
}

impl fmt::Display for RowDigest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.sum)
    }
}

/// A hash of each row's values and these names of its columns. The order of the columns, the width
/// of an integer and the unit of a timestamp make no difference, nor with `ANY_SCALE` a number's trailing zeros.
pub fn row_hashes<const ANY_SCALE: bool>(
    batch: &RecordBatch,
    names: impl IntoIterator<Item = impl AsRef<[u8]>>,
) -> Result<Vec<u64>> {
    let mut hashes = vec![0; batch.num_rows()];
    for ((column, field), name) in
        batch.columns().iter().zip(batch.schema_ref().fields()).zip(names)
    {
        add_column::<ANY_SCALE>(&mut hashes, XxHash3_64::oneshot(name.as_ref()), column, field)?;
    }
    hashes.iter_mut().for_each(|hash| *hash = mix(0, *hash));
    Ok(hashes)
}

/// The common types take a loop of their own, which gives what visiting each value would.
fn add_column<const ANY_SCALE: bool>(
    hashes: &mut [u64],
    name: u64,
    column: &dyn Array,
    field: &Field,
) -> Result<()> {
    fn numbers<T: ArrowPrimitiveType>(
        hashes: &mut [u64],
        name: u64,
        column: &dyn Array,
        scalar: impl Fn(T::Native) -> Scalar<'static>,
    ) {
        add_values(hashes, name, column.as_primitive::<T>().iter().map(|value| value.map(&scalar)));
    }
    match *column.data_type() {
        DataType::Int8 => {
            numbers::<types::Int8Type>(hashes, name, column, |n| Scalar::Integer(n.into()))
        }
        DataType::Int16 => {
            numbers::<types::Int16Type>(hashes, name, column, |n| Scalar::Integer(n.into()))
        }
        DataType::Int32 => {
            numbers::<types::Int32Type>(hashes, name, column, |n| Scalar::Integer(n.into()))
        }
        DataType::Int64 => numbers::<types::Int64Type>(hashes, name, column, Scalar::Integer),
        DataType::Float32 if !ANY_SCALE => {
            numbers::<types::Float32Type>(hashes, name, column, Scalar::Float)
        }
        DataType::Float64 if !ANY_SCALE => {
            numbers::<types::Float64Type>(hashes, name, column, Scalar::Double)
        }
        DataType::Date32 => numbers::<types::Date32Type>(hashes, name, column, Scalar::Date),
        DataType::Decimal128(_, scale @ 0..) if !ANY_SCALE => {
            numbers::<types::Decimal128Type>(hashes, name, column, |unscaled| Scalar::Decimal {
                unscaled,
                scale: scale as u8,
            });
        }
        DataType::Timestamp(TimeUnit::Microsecond, _) => {
            numbers::<types::TimestampMicrosecondType>(hashes, name, column, |micros| {
                Scalar::Timestamp {
                    seconds: micros.div_euclid(1_000_000),
                    nanos: micros.rem_euclid(1_000_000) as u32 * 1000,
                }
            })
        }
        DataType::Boolean => add_values(
            hashes,
            name,
            column.as_boolean().iter().map(|value| value.map(Scalar::Boolean)),
        ),
        DataType::Utf8 if field.metadata().is_empty() => {
            add_values(
                hashes,
                name,
                column
                    .as_string::<i32>()
                    .iter()
                    .map(|text| text.map(|text| Scalar::Text(text.as_bytes()))),
            );
        }
        _ => {
            for (row, hash) in hashes.iter_mut().enumerate() {
                let mut value = Hasher::<ANY_SCALE>::default();
                seqmill_arrow::visit_value(column, field, row, &mut value)?;
                *hash = hash.wrapping_add(mix(name, value.latest));
            }
        }
    }
    Ok(())
}

#[inline]
fn add_values<'a>(hashes: &mut [u64], name: u64, values: impl Iterator<Item = Option<Scalar<'a>>>) {
    for (hash, value) in hashes.iter_mut().zip(values) {
        *hash = hash.wrapping_add(mix(name, hash_scalar(value.unwrap_or(Scalar::Null))));
    }
}

/// SplitMix64's finalizer. For one `state` no two values give the same result.
#[inline]
fn mix(state: u64, value: u64) -> u64 {
    let mut bits = (state.rotate_left(23) ^ value).wrapping_add(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

#[inline(always)]
fn hash_scalar(value: Scalar<'_>) -> u64 {
    let tagged = |kind: u64, bits: u64| mix(mix(0, kind), bits);
    let real = |number: f64| if number.is_nan() { u64::MAX } else { number.to_bits() };
    match value {
        Scalar::Null => tagged(1, 0),
        Scalar::Boolean(value) => tagged(2, value.into()),
        Scalar::Integer(number) => tagged(3, number as u64),
        Scalar::Float(number) => tagged(4, real(number.into())),
        Scalar::Double(number) => tagged(4, real(number)),
        Scalar::Text(text) => tagged(5, XxHash3_64::oneshot(text)),
        Scalar::Bytes(bytes) | Scalar::Hex(bytes) => tagged(6, XxHash3_64::oneshot(bytes)),
        Scalar::Decimal { unscaled, scale } => {
            mix(mix(tagged(7, scale.into()), (unscaled >> 64) as u64), unscaled as u64)
        }
        Scalar::Numeral(digits) => tagged(10, XxHash3_64::oneshot(digits.as_bytes())),
        Scalar::Date(days) => tagged(8, days as u64),
        Scalar::Timestamp { seconds, nanos } => mix(tagged(9, seconds as u64), nanos.into()),
    }
}

/// A number in the least scale that holds it, which may make it an integer.
fn without_zeros(value: Scalar<'_>) -> Scalar<'_> {
    let short = match value {
        Scalar::Numeral(digits) if digits.contains('.') && !digits.contains(['e', 'E']) => {
            let digits = digits.trim_end_matches('0').trim_end_matches('.');
            (digits.replace('.', "").parse().ok())
                .zip(u8::try_from(digits.split_once('.').map_or(0, |it| it.1.len())).ok())
                .ok_or(Scalar::Numeral(digits))
        }
        Scalar::Numeral(digits) => digits.parse().map(|it| (it, 0)).map_err(|_| value),
        Scalar::Decimal { unscaled, scale } => Ok((unscaled, scale)),
        Scalar::Float(number) => return without_zeros(Scalar::Double(number.into())),
        Scalar::Double(number)
            if (number as i128 as f64).to_bits() == number.to_bits() && number.abs() < 1e38 =>
        {
            Ok((number as i128, 0))
        }
        other => Err(other),
    };
    short.map_or_else(
        |other| other,
        |(mut unscaled, mut scale): (i128, u8)| {
            while scale > 0 && unscaled % 10 == 0 {
                (unscaled, scale) = (unscaled / 10, scale - 1);
            }
            let whole = i64::try_from(unscaled).ok().filter(|_| scale == 0);
            whole.map_or(Scalar::Decimal { unscaled, scale }, Scalar::Integer)
        },
    )
}

/// Hashes the members of one group.
#[derive(Default)]
struct Hasher<const ANY_SCALE: bool> {
    latest: u64,
    count: u64,
    /// Of all members in their order.
    chained: u64,
    /// Of the pairs of members in any order, as a map's entries are.
    summed: u64,
}

impl<const ANY_SCALE: bool> Hasher<ANY_SCALE> {
    fn add(&mut self, hash: u64) {
        self.count += 1;
        self.chained = mix(self.chained, hash);
        if self.count.is_multiple_of(2) {
            self.summed = self.summed.wrapping_add(mix(self.latest, hash));
        }
        self.latest = hash;
    }
}

impl<const ANY_SCALE: bool> Visitor for Hasher<ANY_SCALE> {
    fn scalar(&mut self, value: Scalar<'_>) -> Result<()> {
        self.add(hash_scalar(if ANY_SCALE { without_zeros(value) } else { value }));
        Ok(())
    }

    fn group(&mut self, group: Group<'_>, members: &mut Members<'_>) -> Result<()> {
        let mut inner = Self::default();
        members(&mut inner)?;
        self.add(match group {
            Group::List => mix(mix(0, 10), inner.chained),
            Group::Map => mix(mix(0, 11), inner.summed),
            Group::Struct => mix(mix(0, 12), inner.summed),
            Group::Tagged(tag) => mix(XxHash3_64::oneshot(tag.as_bytes()), inner.chained),
        });
        Ok(())
    }

    fn name(&mut self, name: &str) {
        self.add(XxHash3_64::oneshot(name.as_bytes()));
    }
}
