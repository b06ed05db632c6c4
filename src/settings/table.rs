//! The one table that maps Hadoop's property names onto typed settings.

use std::time::Duration;

use seqmill_codec::Codec;
use seqmill_core::{ByteSize, Error, MIB, Result};
use seqmill_seqfile::Layout;

use super::Settings;
use super::values::{
    boolean, is_yarn, layout, not_empty, number, one_byte, positive, positive_size, size_or_unset,
};

struct Property {
    name: &'static str,
    old_names: &'static [&'static str],
    /// A property that must be true for this one to count.
    switch: Option<&'static str>,
    apply: fn(&mut Settings, &str) -> Result<()>,
}

/// `"name" ["old name", ..] if SWITCH => |settings, value| effect;`
macro_rules! properties {
    ($($name:literal [$($old:literal),*] $(if $switch:ident)? => |$settings:ident, $value:ident| $effect:expr;)*) => {
        &[$(Property {
            name: $name,
            old_names: &[$($old),*],
            switch: properties!(@switch $($switch)?),
            apply: |$settings, $value| {
                $effect;
                Ok(())
            },
        }),*]
    };
    (@switch) => { None };
    (@switch $switch:ident) => { Some($switch) };
}

const COMPRESS_SPILLS: &str = "mapreduce.map.output.compress";
const COMPRESS_OUTPUT: &str = "mapreduce.output.fileoutputformat.compress";

/// What a property is about. Few operations act on all of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Topic {
    /// Which files a folder stands for.
    Listing,
    /// How files are cut into splits.
    Splits,
    /// How text is cut into lines.
    Lines,
    /// The KeyValue and NLine input formats.
    OtherInputs,
    /// How the sorter spills and merges.
    Sorter,
    /// A job's tasks.
    Tasks,
    /// How output is written.
    Output,
    /// What only a Streaming job acts on.
    Streaming,
}

impl Topic {
    /// The topic of a property that seqmill knows, by its old or new name.
    pub fn of(name: &str) -> Option<Self> {
        let has = |rows: &[Property]| rows.iter().any(|property| property.name == new_name(name));
        TABLE.iter().find(|(_, rows)| has(rows)).map(|&(topic, _)| topic)
    }
}

/// Applied in this order, so a switch comes before what it turns on.
const TABLE: &[(Topic, &[Property])] = &[
    (Topic::Listing, LISTING),
    (Topic::Splits, SPLITS),
    (Topic::Lines, LINES),
    (Topic::OtherInputs, OTHER_INPUTS),
    (Topic::Sorter, SORTER),
    (Topic::Tasks, TASKS),
    (Topic::Output, OUTPUT),
    (Topic::Streaming, STREAMING),
];

const SPLITS: &[Property] = properties! {
    "dfs.blocksize" ["dfs.block.size"] => |to, value| to.plan.block_size = Some(positive_size(value)?);
    "mapreduce.input.fileinputformat.split.minsize" ["mapred.min.split.size"]
        => |to, value| to.plan.min_size = size_or_unset(value)?;
    "mapreduce.input.fileinputformat.split.maxsize" ["mapred.max.split.size"]
        => |to, value| to.plan.max_size = size_or_unset(value)?;
    "mapreduce.input.fileinputformat.split.minsize.per.node" ["mapred.min.split.size.per.node"]
        => |to, value| to.plan.min_size_per_node = size_or_unset(value)?;
    "mapreduce.input.fileinputformat.split.minsize.per.rack" ["mapred.min.split.size.per.rack"]
        => |to, value| to.plan.min_size_per_rack = size_or_unset(value)?;
};

const LISTING: &[Property] = properties! {
    "mapreduce.input.fileinputformat.input.dir.recursive" ["mapred.input.dir.recursive"]
        => |to, value| to.list.recursive = boolean(value)?;
    "mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs" []
        => |to, value| to.list.ignore_subfolders = boolean(value)?;
};

const LINES: &[Property] = properties! {
    "textinputformat.record.delimiter" []
        => |to, value| to.text.delimiter = Some(not_empty(value)?.to_vec());
    "mapreduce.input.linerecordreader.line.maxlength" ["mapred.linerecordreader.maxlength"]
        => |to, value| to.text.max_line_length = Some(positive(value)?);
};

const OTHER_INPUTS: &[Property] = properties! {
    "mapreduce.input.keyvaluelinerecordreader.key.value.separator" ["key.value.separator.in.input.line"]
        => |to, value| to.key_value_separator = one_byte(value)?;
    "mapreduce.input.lineinputformat.linespermap" ["mapred.line.input.format.linespermap"]
        => |to, value| to.lines_per_map = positive(value)?;
};

const SORTER: &[Property] = properties! {
    "mapreduce.task.io.sort.mb" ["io.sort.mb"]
        => |to, value| to.sort.buffer = Some(positive::<usize>(value)?.saturating_mul(MIB));
    "mapreduce.map.sort.spill.percent" ["io.sort.spill.percent"]
        => |to, value| to.sort.spill_fraction = number(value)?;
    "mapreduce.task.io.sort.factor" ["io.sort.factor"] => |to, value| to.sort.fan_in = Some(number(value)?);
    "mapreduce.map.output.compress" ["mapred.compress.map.output"]
        => |to, value| to.sort.codec = boolean(value)?.then_some(Codec::Deflate);
    "mapreduce.map.output.compress.codec" ["mapred.map.output.compression.codec"] if COMPRESS_SPILLS
        => |to, value| to.sort.codec = Codec::parse(value.trim())?;
};

const TASKS: &[Property] = properties! {
    "mapreduce.job.reduces" ["mapred.reduce.tasks"] => |to, value| to.reducers = Some(number(value)?);
    "mapreduce.totalorderpartitioner.path" ["total.order.partitioner.path"]
        => |to, value| to.partition_file = Some(value.into());
    "mapreduce.map.maxattempts" ["mapred.map.max.attempts"] => |to, value| to.map_attempts = positive(value)?;
    "mapreduce.reduce.maxattempts" ["mapred.reduce.max.attempts"]
        => |to, value| to.reduce_attempts = positive(value)?;
    "mapreduce.task.timeout" ["mapred.task.timeout"]
        => |to, value| to.streaming.task_timeout = Some(Duration::from_millis(number(value)?)).filter(|time| !time.is_zero());
    "mapreduce.framework.name" []
        => |to, value| to.yarn = is_yarn(value)?.then(|| to.yarn.take().unwrap_or_default());
    "seqmill.job.salt" [] => |to, value| to.salt = boolean(value)?;
};

const OUTPUT: &[Property] = properties! {
    "mapreduce.output.fileoutputformat.compress" ["mapred.output.compress"] => |to, value| {
        let on = boolean(value)?;
        to.compression.codec = Some(on.then_some(Codec::Deflate));
        to.compression.layout = on.then_some(Layout::Record);
    };
    "mapreduce.output.fileoutputformat.compress.codec" ["mapred.output.compression.codec"] if COMPRESS_OUTPUT
        => |to, value| to.compression.codec = Some(Codec::parse(value.trim())?);
    "mapreduce.output.fileoutputformat.compress.type" ["mapred.output.compression.type"] if COMPRESS_OUTPUT
        => |to, value| to.compression.set_layout(layout(value)?);
    "mapreduce.output.textoutputformat.separator" ["mapred.textoutputformat.separator"]
        => |to, value| to.output_separator = value.into();
    "seqmill.output.allow.separators" [] => |to, value| to.allow_separators = boolean(value)?;
    "io.seqfile.compress.blocksize" []
        => |to, value| to.compression.block_size = Some(ByteSize(positive_size(value)?).as_usize());
    "io.map.index.interval" [] => |to, value| to.index_interval = positive(value)?;
};

const STREAMING: &[Property] = properties! {
    "mapreduce.job.maps" ["mapred.map.tasks"] => |to, value| to.streaming.maps = number(value)?;
    "stream.map.input" [] => |to, value| to.streaming.map.input = value.parse()?;
    "stream.map.output" [] => |to, value| to.streaming.map.output = value.parse()?;
    "stream.reduce.input" [] => |to, value| to.streaming.reduce.input = value.parse()?;
    "stream.reduce.output" [] => |to, value| to.streaming.reduce.output = value.parse()?;
    "stream.map.input.ignoreKey" [] => |to, value| to.streaming.ignore_key = Some(boolean(value)?);
    "stream.map.input.field.separator" [] => |to, value| to.streaming.map.input_separator = value.into();
    "stream.reduce.input.field.separator" [] => |to, value| to.streaming.reduce.input_separator = value.into();
    "stream.map.output.field.separator" []
        => |to, value| to.streaming.map.output_separator = not_empty(value)?.into();
    "stream.reduce.output.field.separator" []
        => |to, value| to.streaming.reduce.output_separator = not_empty(value)?.into();
    "stream.num.map.output.key.fields" [] => |to, value| to.streaming.map.key_fields = positive(value)?;
    "stream.num.reduce.output.key.fields" [] => |to, value| to.streaming.reduce.key_fields = positive(value)?;
    "stream.non.zero.exit.is.failure" [] => |to, value| to.streaming.fails_on_exit_status = boolean(value)?;
    "stream.stderr.reporter.prefix" [] => |to, value| to.streaming.reporter_prefix = value.into();

    "mapred.partitioner.class" [] => |to, value| to.streaming.partitioner = Some(value.into());
    "mapreduce.partition.keypartitioner.options" ["mapred.text.key.partitioner.options"]
        => |to, value| to.streaming.partitioner_options = value.into();
    "num.key.fields.for.partition" [] => |to, value| {
        let fields = Some(number::<u16>(value)?).filter(|&fields| fields > 0);
        to.streaming.partitioner_options = fields.map(|last| format!("-k1,{last}")).unwrap_or_default();
    };
    "mapreduce.job.output.key.comparator.class" ["mapred.output.key.comparator.class"]
        => |to, value| to.streaming.comparator = Some(value.into());
    "mapreduce.partition.keycomparator.options" ["mapred.text.key.comparator.options"]
        => |to, value| to.streaming.comparator_options = value.into();
    "mapreduce.map.output.key.field.separator" ["map.output.key.field.separator"]
        => |to, value| to.streaming.key_field_separator = not_empty(value)?.into();
};

fn rows() -> impl Iterator<Item = &'static Property> {
    TABLE.iter().flat_map(|&(_, rows)| rows)
}

fn find(name: &str) -> Option<&'static Property> {
    rows().find(|property| property.name == name || property.old_names.contains(&name))
}

fn new_name(name: &str) -> &str {
    find(name).map_or(name, |property| property.name)
}

/// Each old name, with its new one.
pub(super) fn old_names() -> impl Iterator<Item = (&'static str, &'static str)> {
    rows().flat_map(|row| row.old_names.iter().map(|&old| (old, row.name)))
}

/// Acts on the properties that were just `given`, and gives back those that have no effect.
pub(super) fn apply(settings: &mut Settings, mut given: Vec<String>) -> Result<Vec<String>> {
    let properties = settings.properties.clone();
    let is_given = |name: &str| given.iter().any(|given| new_name(given) == name);
    let is_on = |switch| properties.get(switch).is_some_and(|on| boolean(on).unwrap_or(false));
    for property in rows() {
        if let Some(value) = properties.get(property.name)
            && (is_given(property.name) || property.switch.is_some_and(is_given))
            && property.switch.is_none_or(is_on)
        {
            (property.apply)(settings, value)
                .map_err(|error| Error::usage(error.message()).context(property.name))?;
        }
    }
    let has_effect =
        |name: &str| find(name).is_some_and(|property| property.switch.is_none_or(is_on));
    given.retain(|name| !has_effect(name) || Topic::of(name) == Some(Topic::Streaming));
    Ok(given)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_old_and_a_new_name_are_one_setting_and_the_last_wins() {
        let mut settings = Settings::default();
        let given = [("mapreduce.task.io.sort.mb", "1"), ("io.sort.mb", " 7 "), ("mine", "x")];
        assert_eq!(settings.set_properties(given).unwrap(), ["mine"]);
        assert_eq!(settings.sort.buffer, Some(7 * MIB));
        assert_eq!(settings.properties.get("mine"), Some("x"));
    }

    #[test]
    fn a_codec_counts_only_once_compression_is_on() {
        let (mut settings, codec) = (Settings::default(), "mapreduce.map.output.compress.codec");
        assert_eq!(settings.set_properties([(codec, "lz4")]).unwrap(), [codec]);
        assert_eq!(settings.sort.codec, None);
        settings.set_properties([(COMPRESS_SPILLS, "TRUE")]).unwrap();
        assert_eq!(settings.sort.codec, Some(Codec::Lz4));
    }

    #[test]
    fn a_bad_value_names_its_property() {
        let error = Settings::default().set_properties([("io.sort.mb", "lots")]).unwrap_err();
        assert!(error.message().starts_with("mapreduce.task.io.sort.mb: expected a whole number"));
    }

    #[test]
    fn the_manual_lists_every_property() {
        let manual = include_str!("../../docs/properties.md");
        for name in rows().flat_map(|row| row.old_names.iter().chain([&row.name])) {
            assert!(manual.contains(&format!("`{name}`")), "{name}");
        }
    }
}
