//! Mahout's vectors, matrices and clusters.

mod vector;

use std::sync::LazyLock;

use seqmill_core::{Printable, Result};
use seqmill_schema::extension::{Entry, Reader, unknown};
use seqmill_schema::{Group, Input, Scalar, Shape, Type, Visitor};
use seqmill_writable::Framing;

/// The fields of a DistanceMeasureCluster, and then `$more`.
macro_rules! cluster {
    ($more:literal) => {
        concat!(
            "measure:utf,id:int,observations:long,total_observations:long,",
            "center:vector,radius:vector,s0:double,s1:vector,s2:vector",
            $more
        )
    };
}

const KLUSTER: &str = "org.apache.mahout.clustering.kmeans.Kluster";
const SOFT_CLUSTER: &str = "org.apache.mahout.clustering.fuzzykmeans.SoftCluster";
const CANOPY: &str = "org.apache.mahout.clustering.canopy.Canopy";
const MEASURED_CLUSTER: &str = "org.apache.mahout.clustering.iterator.DistanceMeasureCluster";

#[rustfmt::skip]
pub(super) fn entries() -> Vec<Entry> {
    let matrix = Reader { read: read_matrix, shape: matrix_shape };
    let cluster = Reader { read: read_cluster, shape: || CLUSTERS[0].shape() };
    vec![
        Entry::reader("vector", "org.apache.mahout.math.VectorWritable", vector::READER),
        Entry::reader("mahoutmatrix", "org.apache.mahout.math.MatrixWritable", matrix),
        Entry::reader("cluster", "org.apache.mahout.clustering.iterator.ClusterWritable", cluster),
        Entry::expression("kluster", KLUSTER, cluster!(",converged:boolean")),
        Entry::expression("softcluster", SOFT_CLUSTER, "kluster"),
        Entry::expression("canopy", CANOPY, cluster!("")),
        Entry::expression("centroid", "org.apache.mahout.clustering.streaming.mapreduce.CentroidWritable",
            "index:int,weight:double,vector:vector"),
        Entry::expression("weightedvector", "org.apache.mahout.clustering.classify.WeightedVectorWritable",
            "vector:vector,weight:double"),
        Entry::expression("weightedpropertyvector", "org.apache.mahout.clustering.classify.WeightedPropertyVectorWritable",
            "vector:vector,weight:double,properties:map<utf,utf>"),
        Entry::expression("multilabelvector", "org.apache.mahout.math.MultiLabelVectorWritable",
            "vector:vector,labels:array<int>"),
        Entry::expression("stringtuple", "org.apache.mahout.common.StringTuple", "array<text>"),
        Entry::expression("intpair", "org.apache.mahout.common.IntPairWritable", "first:int,second:int"),
        Entry::expression("mahoutint", "org.apache.mahout.math.VarIntWritable", "zigzag"),
        Entry::expression("mahoutlong", "org.apache.mahout.math.VarLongWritable", "zigzag"),
    ]
}

/// A ClusterWritable with and without the flag that k-means adds. Both have the same fields.
static CLUSTERS: LazyLock<[Type; 2]> = LazyLock::new(|| {
    let layouts = [cluster!(",converged:boolean"), cluster!(",converged:null")];
    layouts.map(|fields| format!("class:utf,{fields}").parse().expect("the tests read clusters"))
});

fn read_cluster(input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
    match input.clone().name(Framing::U16)? {
        KLUSTER | SOFT_CLUSTER => CLUSTERS[0].read(input, visitor),
        CANOPY | MEASURED_CLUSTER => CLUSTERS[1].read(input, visitor),
        class => Err(unknown(format_args!("the class {}", Printable::new(class)))),
    }
}

fn matrix_shape() -> Shape {
    let row = Shape::fields([("row", Shape::Integer(32)), ("vector", vector::shape())]);
    let labels = Shape::map(Shape::Text, Shape::Integer(32));
    Shape::fields([
        ("rows", Shape::Integer(32)),
        ("columns", Shape::Integer(32)),
        ("vectors", Shape::list(row)),
        ("column_labels", labels.clone()),
        ("row_labels", labels),
    ])
}

fn read_matrix(input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
    const DENSE: i32 = 1;
    const HAS_LABELS: i32 = 4;
    const SPARSE_ROWS: i32 = 8;
    let (flags, rows, columns) = (input.int()?, input.int()?, input.int()?);
    if flags >> 4 != 0 {
        return Err(unknown(format_args!("a matrix with the flags {flags:#x}")));
    }
    let (vector_flags, has_all_rows) = (input.byte()?, flags & (DENSE | SPARSE_ROWS) != 0);
    let count = if has_all_rows { input.count(rows.into())? } else { input.int_count()? };
    input.group(Group::Struct, visitor, |input, fields| {
        fields.field("rows", Scalar::Integer(rows.into()))?;
        fields.field("columns", Scalar::Integer(columns.into()))?;
        fields.name("vectors");
        let mut row = -1;
        input.items(Group::List, count, fields, |input, vectors| {
            row = if has_all_rows { row + 1 } else { input.int()?.into() };
            input.group(Group::Struct, vectors, |input, fields| {
                fields.field("row", Scalar::Integer(row))?;
                fields.name("vector");
                vector::read_contents(vector_flags, columns.into(), input, fields)
            })
        })?;
        ["column_labels", "row_labels"].into_iter().try_for_each(|name| {
            fields.name(name);
            let count = if flags & HAS_LABELS == 0 { 0 } else { input.int_count()? };
            input.items(Group::Map, count, fields, |input, labels| {
                labels.scalar(Scalar::Text(&input.utf()?))?;
                labels.scalar(Scalar::Integer(input.int()?.into()))
            })
        })
    })
}
