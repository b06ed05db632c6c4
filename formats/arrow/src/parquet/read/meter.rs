//! Watches what a batch is about to take, as arrow-rs asks for its pages.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parquet::column::page::Page;
use parquet::schema::types::ColumnDescPtr;
use seqmill_core::{Limits, Result};

use super::demand::Scale;

/// What the leaves of a row group share, while it is read in batches of one size.
#[derive(Default)]
pub(super) struct Meter {
    /// The rows before this one are skipped.
    pub first_row: u64,
    pub batch_rows: u64,
    allowance: u64,
    /// A page's demand up to this is not worth a closer look.
    negligible: u64,
    /// The demand of the pages that are being read.
    open: AtomicU64,
    /// The demand of all pages that the batch at hand has been in.
    spent: AtomicU64,
}

impl Meter {
    pub fn new(first_row: u64, batch_rows: u64, allowance: u64, negligible: u64) -> Self {
        Self { first_row, batch_rows, allowance, negligible, ..Self::default() }
    }

    pub fn start_batch(&self) {
        self.spent.store(self.open.load(Relaxed), Relaxed);
    }

    /// Whether the batch at hand must be given up for smaller ones.
    pub fn is_overdrawn(&self) -> bool {
        self.spent.load(Relaxed) > self.allowance && self.batch_rows > 1
    }

    /// The rows that would take about `size`, going by the last batch.
    pub fn fitting_rows(&self, size: u64) -> u64 {
        (self.batch_rows * size / self.spent.load(Relaxed).max(1)).max(1)
    }
}

/// Charges the pages of one leaf to a meter.
pub(super) struct Tap {
    pub meter: Arc<Meter>,
    scale: Scale,
    /// The rows of the pages so far, counted until the meter's first row.
    pub rows_passed: u64,
    open: u64,
}

impl Tap {
    /// Gives `None` if the leaf takes the same in each row.
    pub fn new(meter: &Arc<Meter>, column: ColumnDescPtr) -> Option<Self> {
        Some(Self { meter: Arc::clone(meter), scale: Scale::new(column)?, rows_passed: 0, open: 0 })
    }

    pub fn charge(&mut self, page: &Page, limits: &Limits) -> Result<()> {
        let meter = &*self.meter;
        if page.is_dictionary_page() {
            self.scale.set_dictionary(page.buffer());
            return Ok(());
        }
        if self.rows_passed < meter.first_row {
            self.rows_passed += self.scale.rows(page);
            if self.rows_passed <= meter.first_row {
                return Ok(());
            }
        }
        let demand = self.scale.demand(page, meter.batch_rows, meter.negligible);
        if meter.batch_rows == 1 {
            limits.check_record("a Parquet row", demand)?;
        }
        // This keeps the sums from overflowing.
        let demand = demand.min(u32::MAX.into());
        meter.spent.fetch_add(demand, Relaxed);
        meter.open.fetch_add(demand, Relaxed);
        meter.open.fetch_sub(std::mem::replace(&mut self.open, demand), Relaxed);
        Ok(())
    }
}
