//! Gives arrow-rs the pages of a row group, after checking the lengths that it would trust.

use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use parquet::arrow::arrow_reader::RowGroups;
use parquet::column::page::{Page, PageIterator, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::serialized_reader::SerializedPageReader;
use seqmill_core::{Error, Limits, Result};
use seqmill_storage::InputFile;

use super::meter::{Meter, Tap};
use crate::parquet::thrift::page_size;

/// The part of a file that holds pages.
pub(super) struct Source {
    pub file: InputFile,
    pub end: u64,
    pub limits: Limits,
    /// Our own error, of which arrow-rs would keep only the text.
    pub failure: Mutex<Option<Error>>,
}

impl Source {
    fn keep(&self, error: Error) -> ParquetError {
        let text = error.to_string();
        self.failure.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(error);
        ParquetError::General(text)
    }

    /// The cause behind an error that came out of arrow-rs.
    pub fn cause_of(&self, error: Error) -> Error {
        self.failure.lock().unwrap_or_else(PoisonError::into_inner).take().unwrap_or(error)
    }
}

/// One column of one row group.
struct Chunk {
    source: Arc<Source>,
    decoded_size: u64,
}

impl Length for Chunk {
    fn len(&self) -> u64 {
        self.source.end
    }
}

impl ChunkReader for Chunk {
    type T = Header;

    fn get_read(&self, offset: u64) -> ParquetResult<Header> {
        Ok(Header {
            source: self.source.clone(),
            chunk_size: self.decoded_size,
            offset,
            bytes: None,
        })
    }

    fn get_bytes(&self, offset: u64, length: usize) -> ParquetResult<Bytes> {
        let read = || {
            self.source.limits.check_record("a Parquet page", length as u64)?;
            let mut bytes = vec![0; length];
            self.source.file.read_exact_at(&mut bytes, offset).map(|()| bytes.into())
        };
        read().map_err(|error| self.source.keep(error.at_offset(offset)))
    }
}

/// Reads the header of a page. arrow-rs also asks for one where it then reads nothing.
struct Header {
    source: Arc<Source>,
    chunk_size: u64,
    offset: u64,
    bytes: Option<io::Chain<Cursor<Vec<u8>>, InputFile>>,
}

impl Header {
    fn read_checked(&mut self, buffer: &mut [u8]) -> Result<usize> {
        if let Some(bytes) = &mut self.bytes {
            return Ok(bytes.read(buffer)?);
        }
        let (mut file, mut start) = (self.source.file.try_clone()?, Vec::new());
        file.seek(SeekFrom::Start(self.offset))?;
        file.by_ref().take(16).read_to_end(&mut start)?;
        let size = page_size(&start)?;
        if size > self.chunk_size {
            return Err(Error::damaged("a Parquet page claims to be larger than its column"));
        }
        self.source.limits.check_record("a Parquet page", size)?;
        Ok(self.bytes.insert(Cursor::new(start).chain(file)).read(buffer)?)
    }
}

impl Read for Header {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.read_checked(buffer);
        count.map_err(|error| io::Error::other(self.source.keep(error.at_offset(self.offset))))
    }
}

/// One row group.
pub(super) struct Group {
    pub source: Arc<Source>,
    pub metadata: ParquetMetaData,
    pub meter: Arc<Meter>,
}

impl Group {
    pub fn details(&self) -> &RowGroupMetaData {
        self.metadata.row_group(0)
    }

    pub fn rows(&self) -> u64 {
        self.details().num_rows() as u64
    }

    /// The offset that decides which split reads the group. It is in the file, so that one does.
    pub fn middle(&self) -> Result<u64> {
        let columns = self.details().columns();
        let start = columns.first().map_or(0, |first| {
            first.data_page_offset().min(first.dictionary_page_offset().unwrap_or(i64::MAX))
        });
        let size: i128 = columns.iter().map(|column| i128::from(column.compressed_size())).sum();
        let middle = u64::try_from(i128::from(start) + size / 2).ok();
        middle.filter(|&middle| middle <= self.source.end).ok_or_else(outside)
    }

    pub fn pages(&self, leaf: usize, tap: Option<Tap>) -> ParquetResult<Box<dyn PageReader>> {
        let column = self.details().column(leaf);
        let (start, length) = column.byte_range();
        if start.saturating_add(length) > self.source.end || column.file_path().is_some() {
            return Err(self.source.keep(outside()));
        }
        let chunk =
            Chunk { source: self.source.clone(), decoded_size: column.uncompressed_size() as u64 };
        let pages = SerializedPageReader::new(Arc::new(chunk), column, self.num_rows(), None)?;
        Ok(Box::new(Pages { pages, source: self.source.clone(), tap }))
    }
}

fn outside() -> Error {
    Error::damaged("a column lies outside the Parquet file")
}

impl RowGroups for Group {
    fn num_rows(&self) -> usize {
        self.rows() as usize
    }

    fn column_chunks(&self, leaf: usize) -> ParquetResult<Box<dyn PageIterator>> {
        let tap = Tap::new(&self.meter, self.details().column(leaf).column_descr_ptr());
        Ok(Box::new(OneChunk(Some(self.pages(leaf, tap)?))))
    }

    fn row_groups(&self) -> Box<dyn Iterator<Item = &RowGroupMetaData> + '_> {
        Box::new(self.metadata.row_groups().iter())
    }

    fn metadata(&self) -> &ParquetMetaData {
        &self.metadata
    }
}

struct OneChunk(Option<Box<dyn PageReader>>);

impl Iterator for OneChunk {
    type Item = ParquetResult<Box<dyn PageReader>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.take().map(Ok)
    }
}

impl PageIterator for OneChunk {}

/// Refuses a dictionary that claims more values than it has bits, and a page that overdraws the meter.
struct Pages {
    pages: SerializedPageReader<Chunk>,
    source: Arc<Source>,
    tap: Option<Tap>,
}

impl PageReader for Pages {
    fn get_next_page(&mut self) -> ParquetResult<Option<Page>> {
        let Some(page) = self.pages.get_next_page()? else { return Ok(None) };
        if page.is_dictionary_page() && page.num_values() as usize > 8 * page.buffer().len() {
            return Err(ParquetError::General(
                "a dictionary claims more values than it holds".into(),
            ));
        }
        if let Some(tap) = &mut self.tap {
            tap.charge(&page, &self.source.limits).map_err(|error| self.source.keep(error))?;
            if tap.meter.is_overdrawn() {
                // Nothing else stops arrow-rs. The meter tells its caller why.
                return Err(ParquetError::General("the batch is too large".into()));
            }
        }
        Ok(Some(page))
    }

    fn peek_next_page(&mut self) -> ParquetResult<Option<PageMetadata>> {
        self.pages.peek_next_page()
    }

    fn skip_next_page(&mut self) -> ParquetResult<()> {
        if let (Some(tap), Some(page)) = (&mut self.tap, self.pages.peek_next_page()?) {
            let rows = page.num_rows.or(page.num_levels).unwrap_or(0);
            tap.rows_passed = tap.rows_passed.saturating_add(rows as u64);
        }
        self.pages.skip_next_page()
    }

    fn at_record_boundary(&mut self) -> ParquetResult<bool> {
        self.pages.at_record_boundary()
    }
}

impl Iterator for Pages {
    type Item = ParquetResult<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}
