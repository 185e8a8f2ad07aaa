//! Checks the pages' headers before polars reads them. It makes room for whatever the page of a list
//! claims, and a failed allocation cannot be caught. Its public API does not show pages.

use std::io::Cursor;

use polars::prelude::PolarsResult;
use polars_parquet::parquet::page::CompressedPage;
use polars_parquet::read::{ColumnChunkMetadata, PageReader};

/// Whether the pages of `chunk` claim no more values than its row group has.
pub(super) fn counts_fit(
    file: &[u8],
    chunk: &ColumnChunkMetadata,
    rows: usize,
) -> PolarsResult<bool> {
    let range = chunk.byte_range();
    let Some(bytes) = file.get(range.start as usize..range.end as usize) else { return Ok(false) };
    let is_a_list = chunk.descriptor().descriptor.max_rep_level > 0;
    // A negative count leaves room for none.
    let mut left = if is_a_list { chunk.num_values().try_into().unwrap_or(0) } else { rows };
    for page in PageReader::new(Cursor::new(bytes.to_vec().into()), chunk, Vec::new(), usize::MAX) {
        if let CompressedPage::Data(page) = page? {
            let Some(rest) = left.checked_sub(page.num_values()) else { return Ok(false) };
            left = rest;
        }
    }
    Ok(true)
}
