//! Seals Parquet pages: compresses each, and adds its checksum. The Parquet library writes no
//! checksums, and would compress on the thread that encodes the column.
//!
//! The library hands each page to a store, header first. Ours gives the pages out to be sealed, and
//! a [`Chunk`] of those corrects the sizes and offsets that the library recorded.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::mem::take;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::{Buf, Bytes};
use parquet::arrow::arrow_writer::{
    ArrowColumnWriter, ArrowRowGroupWriterFactory, PageKey, PageStore, PageStoreArgs,
    PageStoreFactory,
};
use parquet::basic::{self, Encoding, ZstdLevel};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::{ColumnChunkMetaData, OffsetIndexBuilder};
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::writer::{SerializedPageWriter, SerializedRowGroupWriter, TrackedWrite};

use crate::arguments::Compression;

/// In Thrift's compact form: the next field by number, which is an `i32`.
const NEXT_I32: u8 = 0x15;
/// How a header starts if its first field, the kind of page, says dictionary.
const DICTIONARY_HEADER: [u8; 2] = [NEXT_I32, 4];

/// The stores that the library has asked for, in the order of the columns.
#[derive(Debug, Default)]
pub struct Stores(Mutex<Vec<Store>>);

impl Stores {
    /// The writers of a row group's columns. `factory` must take its stores from `self`.
    pub fn writers(
        &self,
        factory: &ArrowRowGroupWriterFactory,
        group: usize,
    ) -> Result<Vec<ChunkWriter>> {
        let writers =
            factory.create_column_writers(group)?.into_iter().zip(take(&mut *lock(&self.0)));
        let writer =
            |(leaf, (values, store))| ChunkWriter { values, own_pages: Vec::new(), leaf, store };
        Ok(writers.enumerate().map(writer).collect())
    }
}

impl PageStoreFactory for Stores {
    fn create(&self, _: &PageStoreArgs) -> Result<Box<dyn PageStore>> {
        let store = Store::default();
        lock(&self.0).push(store.clone());
        Ok(Box::new(store))
    }
}

#[derive(Clone, Debug, Default)]
struct Store(Arc<Mutex<Pages>>);

#[derive(Debug, Default)]
struct Pages {
    /// The header of the page whose body comes next.
    header: Option<Bytes>,
    whole: Vec<(Bytes, Bytes)>,
}

impl Store {
    fn take_pages(&self, leaf: usize) -> impl Iterator<Item = RawPage> + use<> {
        let pages = take(&mut lock(&self.0).whole).into_iter();
        pages.map(move |(header, body)| RawPage { leaf, header, body })
    }

    /// Keeps `pages` instead, and describes all but their sizes and offsets.
    fn replace_pages(&mut self, pages: Vec<Page>, about: &mut ColumnCloseResult) -> Result<()> {
        *lock(&self.0) = Pages::default();
        let (mut index, mut rows) = (OffsetIndexBuilder::new(), 0);
        for page in pages {
            if page.is_data_page() {
                rows += i64::from(page.num_values());
                index.append_row_count(page.num_values().into());
                index.append_offset_and_size(0, 0);
            }
            let (len, mut whole) = (page.buffer().len(), TrackedWrite::new(Vec::new()));
            SerializedPageWriter::new(&mut whole).write_page(CompressedPage::new(page, len))?;
            let mut body = Bytes::from(whole.into_inner()?);
            self.put(body.split_to(body.len() - len))?;
            self.put(body)?;
        }
        about.metadata = ColumnChunkMetaData::builder(about.metadata.column_descr_ptr())
            .set_encodings(vec![Encoding::PLAIN, Encoding::RLE, Encoding::RLE_DICTIONARY])
            .set_num_values(rows)
            .build()?;
        (about.column_index, about.offset_index) = (None, Some(index.build()));
        about.rows_written = rows as u64;
        Ok(())
    }
}

impl PageStore for Store {
    fn put(&mut self, bytes: Bytes) -> Result<PageKey> {
        let pages = &mut *lock(&self.0);
        match pages.header.take() {
            None => pages.header = Some(bytes),
            Some(header) => pages.whole.push((header, bytes)),
        }
        Ok(PageKey::new(0))
    }

    fn take(&mut self, _: PageKey) -> Result<Bytes> {
        Err(unexpected())
    }
}

/// A page as the library made it.
pub struct RawPage {
    leaf: usize,
    header: Bytes,
    body: Bytes,
}

/// A page as it is stored.
pub struct SealedPage {
    /// The number of its column.
    pub leaf: usize,
    bytes: Bytes,
    uncompressed_len: usize,
}

impl RawPage {
    pub fn seal(self, compression: Compression) -> Result<SealedPage> {
        let Self { leaf, header, body } = self;
        let stored: Bytes = match compression {
            Compression::Snappy => snap::raw::Encoder::new().compress_vec(&body)?.into(),
            Compression::Zstd => {
                zstd::bulk::compress(&body, zstd::DEFAULT_COMPRESSION_LEVEL)?.into()
            }
            Compression::None => body.clone(),
        };
        let len = i32::try_from(stored.len())?;
        let header =
            sealed_header(&header, len, crc32fast::hash(&stored)).ok_or_else(unexpected)?;
        let uncompressed_len = header.len() + body.len();
        Ok(SealedPage { leaf, bytes: [&header, &*stored].concat().into(), uncompressed_len })
    }
}

/// Every header starts with three numbers, of which the last is the stored length. This replaces
/// that, and inserts field 4, the checksum.
fn sealed_header(header: &[u8], stored_len: i32, checksum: u32) -> Option<Vec<u8>> {
    fn skip_number(fields: &[u8]) -> Option<&[u8]> {
        let number = fields.strip_prefix(&[NEXT_I32])?;
        Some(&number[number.iter().position(|&byte| byte < 0x80)? + 1..])
    }
    let from_len = skip_number(skip_number(header)?)?;
    let mut sealed = header[..header.len() - from_len.len()].to_vec();
    for number in [stored_len, checksum.cast_signed()] {
        let zigzag = ((number << 1) ^ (number >> 31)).cast_unsigned();
        sealed.extend([NEXT_I32].into_iter().chain(varint(zigzag.into())));
    }
    // A field's high four bits are its distance from the one before, which is now one less.
    let (next_field, rest) = skip_number(from_len)?.split_first().filter(|(id, _)| **id >= 0x20)?;
    Some([&sealed, &[next_field - 0x10][..], rest].concat())
}

/// A number in groups of seven bits, the lowest first.
pub fn varint(mut number: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
    bytes
}

/// Writes one column of one row group.
pub struct ChunkWriter {
    pub values: ArrowColumnWriter,
    /// Uncompressed pages of a column that is not nested, in place of any from `values`.
    pub own_pages: Vec<Page>,
    leaf: usize,
    store: Store,
}

impl ChunkWriter {
    /// The pages that have filled up since the last call.
    pub fn take_pages(&self) -> impl Iterator<Item = RawPage> + use<> {
        self.store.take_pages(self.leaf)
    }

    /// Adds the last pages to `pages`, and describes the chunk.
    pub fn close(mut self, pages: &mut Vec<RawPage>) -> Result<ColumnCloseResult> {
        let mut about = self.values.close()?.close().clone();
        if !self.own_pages.is_empty() {
            self.store.replace_pages(self.own_pages, &mut about)?;
        }
        pages.extend(self.store.take_pages(self.leaf));
        Ok(about)
    }
}

/// The sealed pages of one column of one row group, which read as one run of bytes.
#[derive(Clone, Default)]
pub struct Chunk {
    pages: VecDeque<Bytes>,
    dictionary_len: usize,
    uncompressed_len: usize,
}

impl Chunk {
    pub fn add(&mut self, page: SealedPage) {
        self.uncompressed_len += page.uncompressed_len;
        // The dictionary is stored first, but complete only after the pages that use it.
        if page.bytes.starts_with(&DICTIONARY_HEADER) {
            self.dictionary_len = page.bytes.len();
            self.pages.push_front(page.bytes);
        } else {
            self.pages.push_back(page.bytes);
        }
    }

    /// Writes it as the next column of `group`. `about` describes its pages before their sealing.
    pub fn write(
        self,
        group: &mut SerializedRowGroupWriter<impl Write + Send>,
        mut about: ColumnCloseResult,
        compression: Compression,
    ) -> Result<()> {
        let codec = match compression {
            Compression::Snappy => basic::Compression::SNAPPY,
            Compression::Zstd => basic::Compression::ZSTD(ZstdLevel::default()),
            Compression::None => basic::Compression::UNCOMPRESSED,
        };
        let has_dictionary = self.dictionary_len > 0;
        about.bytes_written = self.len();
        about.metadata = (about.metadata.into_builder())
            .set_compression(codec)
            .set_total_compressed_size(self.len() as i64)
            .set_total_uncompressed_size(self.uncompressed_len as i64)
            .set_dictionary_page_offset(has_dictionary.then_some(0))
            .set_data_page_offset(self.dictionary_len as i64)
            .build()?;
        let locations = about.offset_index.iter_mut().flat_map(|index| &mut index.page_locations);
        let mut offset = self.dictionary_len;
        for (location, page) in locations.zip(self.pages.iter().skip(has_dictionary.into())) {
            (location.offset, location.compressed_page_size) = (offset as i64, page.len() as i32);
            offset += page.len();
        }
        group.append_column(&self, about)
    }
}

impl Length for Chunk {
    fn len(&self) -> u64 {
        self.pages.iter().map(|page| page.len() as u64).sum()
    }
}

/// The library copies a chunk from its start, and asks for nothing else.
impl ChunkReader for Chunk {
    type T = Self;

    fn get_read(&self, start: u64) -> Result<Self> {
        if start == 0 { Ok(self.clone()) } else { Err(unexpected()) }
    }

    fn get_bytes(&self, _: u64, _: usize) -> Result<Bytes> {
        Err(unexpected())
    }
}

impl Read for Chunk {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(page) = self.pages.front_mut() else { return Ok(0) };
        let count = page.reader().read(buffer)?;
        self.pages.pop_front_if(|page| page.is_empty());
        Ok(count)
    }
}

fn unexpected() -> ParquetError {
    ParquetError::General("the Parquet library stores its pages in an unknown way".into())
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
