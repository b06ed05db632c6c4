//! Verifying on a cluster.

use seqmill_core::{Error, ErrorKind, MIB, Result};
use seqmill_seqfile::{Protection, Verdict};
use seqmill_split::Chunk;
use serde::{Deserialize, Serialize};

use super::{Dump, Finding};
use crate::Settings;
use crate::job::{Task, Work, run_units};
use crate::pieces::{Piece, select};

/// A task takes whole files until they have this many bytes.
const TASK_SIZE: u64 = 256 * MIB as u64;
const PROTECTIONS: [Protection; 4] =
    [Protection::None, Protection::Values, Protection::Format, Protection::Sidecar];

#[derive(Serialize, Deserialize)]
enum Receipt {
    Sound { records: u64, protection: usize },
    Faulty { is_damaged: bool, message: String, offset: Option<u64> },
}

struct Verifier<'a>(&'a Dump);

impl Work for Verifier<'_> {
    type Unit = Vec<Piece>;
    type Receipt = Vec<Receipt>;

    fn plan(&self, _: &Settings) -> Result<Vec<Vec<Piece>>> {
        let (mut units, mut filled) = (Vec::<Vec<Piece>>::new(), TASK_SIZE);
        for file in self.0.dataset.files() {
            if filled >= TASK_SIZE {
                units.push(Vec::new());
                filled = 0;
            }
            units.last_mut().into_iter().for_each(|unit| unit.push(Piece::of(file)));
            filled += file.info.length;
        }
        Ok(units)
    }

    fn run(&self, pieces: &Vec<Piece>, task: &Task) -> Result<Vec<Receipt>> {
        let mut receipts = Vec::new();
        Dump::of(select(&self.0.dataset, pieces, task.resources())?).verify(|finding| {
            receipts.push(match finding.outcome {
                Ok(Verdict { records, protection }) => {
                    Receipt::Sound { records, protection: protection as usize }
                }
                Err(error) => Receipt::Faulty {
                    is_damaged: error.kind() == ErrorKind::Damaged,
                    message: error.message().into(),
                    offset: error.offset(),
                },
            });
            Ok(())
        })?;
        Ok(receipts)
    }

    fn reads(&self, pieces: &Vec<Piece>) -> Vec<Chunk> {
        pieces.iter().map(Piece::chunk).collect()
    }
}

impl Dump {
    /// Like [`verify`](Self::verify), as a map-only job on the cluster that `settings` name.
    pub fn verify_on_cluster(
        &self,
        settings: &Settings,
        mut each: impl FnMut(Finding<'_>) -> Result<()>,
    ) -> Result<bool> {
        let (receipts, mut are_sound) = (run_units(&Verifier(self), settings)?.0, true);
        for (file, receipt) in self.dataset.files().iter().zip(receipts.into_iter().flatten()) {
            let outcome = match receipt {
                Receipt::Sound { records, protection } => {
                    Ok(Verdict { records, protection: PROTECTIONS[protection] })
                }
                Receipt::Faulty { is_damaged, message, offset } => {
                    let error =
                        if is_damaged { Error::damaged(message) } else { Error::invalid(message) };
                    Err(offset.into_iter().fold(error, Error::at_offset).in_file(&file.info.path))
                }
            };
            are_sound &= outcome.is_ok();
            each(Finding::of(file, outcome))?;
        }
        Ok(are_sound)
    }
}
