//! A finished model within a size.

use std::path::Path;

use crate::guard::check_apart;
use crate::{Format, LoadedModel, Result};

pub(crate) fn to_bytes(megabytes: f64) -> u64 {
    (megabytes * 1e6) as u64
}

impl LoadedModel {
    /// A model whose file takes at most so many millions of bytes.
    pub fn compress(&self, megabytes: f64) -> Result<Self> {
        ensure!(
            megabytes.is_finite() && megabytes > 0.0,
            "a compressed model needs a size above 0 megabytes"
        );
        let small = Self::from(self.compressed(to_bytes(megabytes))?);
        Ok(small.protecting(self.inputs.clone()))
    }

    /// The same, written to `file`.
    pub fn compress_into(&self, file: &Path, megabytes: f64) -> Result<Self> {
        check_apart(file, self.inputs.iter().map(|input| input.as_path()))?;
        let is_foreign = Format::of_name(file).is_ok_and(|format| format != Format::Model)
            && file.extension().is_some();
        ensure!(
            !is_foreign,
            "only our own format holds a compressed model; end the name in .model"
        );
        let small = self.compress(megabytes)?;
        small.save(file)?;
        Ok(small)
    }
}
