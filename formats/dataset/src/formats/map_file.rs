//! MapFiles: writing them, and finding keys in them. Their `data` is read as a SequenceFile.

use seqmill_core::{Error, Record, RecordSink, Result};
use seqmill_schema::{Side, Type};
use seqmill_seqfile::{Header, mapfile};

use super::sequence::{header_options, source_of};
use crate::sink::{FileWriter, Takes};
use crate::{
    About, DataFile, Dataset, FileFormat, FileInput, Holds, Opened, OrderFor, OutputStream,
    WriteOptions, Writing, key_order,
};

pub(super) struct MapFile;

impl FileFormat for MapFile {
    fn about(&self) -> About {
        let (extensions, holds) = (&["map", "mapfile"], Holds::Records);
        About { name: "mapfile", description: "a MapFile", extensions, holds }
    }

    /// Reads the range of keys that was selected.
    fn open(&self, input: &FileInput<'_>) -> Result<Opened> {
        let (dataset, selection) = (input.dataset, &input.options().selection);
        input.heed(&["from", "to"]);
        let mut reader = dataset.open_map_file(input.file)?;
        let [from, to] = [&selection.from_key, &selection.to_key].map(|key| {
            key.as_ref().map(|key| dataset.encode_key(key, reader.header())).transpose()
        });
        reader.range(from?.as_deref(), to?.as_deref())?;
        Ok(Opened::of_records(source_of(input, reader.header())?, reader))
    }

    fn plan(&self, options: &mut WriteOptions) -> Result<Writing> {
        let (with_header, interval, crc) =
            (header_options(options)?, options.index_interval, options.crc);
        Ok(Writing::new(Takes::SortedRecords, move |file| {
            let (classes, metadata, order) = file.contents.records()?;
            let order =
                order.ok_or_else(|| Error::usage("a MapFile needs keys that have an order"))?;
            let [data, index] =
                [mapfile::DATA, mapfile::INDEX].map(|name| (file.create)(&format!("/{name}"), crc));
            let (options, with) = (with_header(metadata), file.resources);
            let writer = mapfile::Writer::new(
                data?,
                index?,
                classes,
                order.clone(),
                &options,
                interval,
                with,
            );
            Ok(Box::new(writer?))
        }))
    }
}

impl FileWriter for mapfile::Writer<Box<dyn OutputStream>> {
    fn write_record(&mut self, record: Record<'_>) -> Result<()> {
        self.write(record)
    }

    fn measure(&mut self) -> Result<u64> {
        self.sync()
    }

    fn close(self: Box<Self>) -> Result<()> {
        let (data, index) = self.finish()?;
        data.close().and_then(|()| index.close())
    }
}

impl Dataset {
    /// Opens the MapFile whose `data` one of the files is.
    pub fn open_map_file(&self, file: &DataFile) -> Result<mapfile::Reader> {
        let folder = mapfile::folder_of(&file.info.path).ok_or_else(|| {
            Error::invalid("not a MapFile, which is a folder that holds data and index")
                .in_file(&file.info.path)
                .with_hint("converting it to the format mapfile makes one")
        })?;
        self.heed(&["key_as"]);
        let (header, told) = (self.header(file)?, self.options.decoding.key.as_ref());
        let keys = (header.classes.key.as_str(), &header.metadata);
        let order = key_order(keys, told, OrderFor::MapFile, self.resources.limits)
            .map_err(|error| error.in_file(folder))?;
        mapfile::Reader::open_with(&self.storage, folder, Some(order), &self.resources)
    }

    /// Serializes a key of the file that has this header, given as the text that it prints as.
    pub fn encode_key(&self, text: &[u8], header: &Header) -> Result<Vec<u8>> {
        let class = &header.classes.key;
        let known = match &self.options.decoding.key {
            Some(told) => Some(told.clone()),
            None => Type::for_header(class, Side::Key, &header.metadata)?,
        };
        let known = known.map(|ty| ty.displayed().unwrap_or(ty));
        let mut key = Vec::new();
        known.unwrap_or_else(Type::raw).encode_text(text, &mut key).map_err(|error| {
            Error::usage(format_args!("the key is no {class}: {}", error.message()))
        })?;
        Ok(key)
    }
}
