//! A network's file: safetensors, with one entry of metadata. docs/networks.md describes it.

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use super::Network;
use super::weights::Weights;
use crate::runtime::error::quote;
use crate::{Error, Result, Rules};

/// The library writes several entries in a random order, and equal networks should be equal files.
const KEY: &str = "awale";
const FORMAT: &str = "awale-network";
const FORMAT_VERSION: u64 = 1;

fn corrupt(cause: impl ToString) -> Error {
    Error::CorruptData(cause.to_string())
}

impl Network {
    /// From named tensors, each with its shape and its little-endian `f32`s.
    pub(crate) fn from_tensors(
        rules: Rules,
        tensors: &[(String, Vec<usize>, &[u8])],
    ) -> Result<Self> {
        let find = |name: &str| tensors.iter().find(|tensor| tensor.0 == name);
        let width = |index| find(&format!("layers.{index}.weight"))?.1.last().copied();
        let hidden: Vec<usize> = (0..tensors.len()).map_while(width).collect();
        let mut weights = Weights::zeros(rules.row_len(), &hidden)?;
        let wanted = weights.tensors();
        if let Some(extra) = tensors.iter().find(|t| wanted.iter().all(|(name, _)| *name != t.0)) {
            return Err(Error::Argument(format!("a network has no tensor {}", quote(&extra.0))));
        }
        for ((name, shape), matrix) in wanted.iter().zip(weights.matrices_mut()) {
            let wrong = || Error::Argument(format!("{name} must have the shape {shape:?}"));
            let (_, _, bytes) = find(name).filter(|tensor| tensor.1 == *shape).ok_or_else(wrong)?;
            for (value, bytes) in matrix.values_mut().zip(bytes.as_chunks().0) {
                *value = f32::from_le_bytes(*bytes);
            }
        }
        Self::new(rules, weights)
    }

    /// Its file. `training` is any text about how it was made.
    pub fn to_bytes(&self, training: &str) -> Vec<u8> {
        let (rules, bytes) = (self.rules().to_string(), self.weights().bytes());
        let header = json!({
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "rules": rules,
            "training": training,
            "checksum": self.checksum(&rules, training),
        });
        let views =
            self.weights().tensors().into_iter().zip(&bytes).map(|((name, shape), bytes)| {
                (name, TensorView::new(Dtype::F32, shape, bytes).expect("the bytes fit the shape"))
            });
        let metadata = [(KEY.into(), header.to_string())].into();
        safetensors::serialize(views, Some(metadata)).expect("the tensors are sound")
    }

    /// Reads what [`Self::to_bytes`] wrote, with the text about its training.
    pub fn from_bytes(bytes: &[u8]) -> Result<(Self, String)> {
        let unreadable = |cause| corrupt(format!("it is damaged, or not safetensors ({cause})"));
        let (_, metadata) = SafeTensors::read_metadata(bytes).map_err(unreadable)?;
        let entry = metadata.metadata().as_ref().and_then(|entries| entries.get(KEY));
        let header: Value = entry.and_then(|text| text.parse().ok()).unwrap_or_default();
        if header["format"] != FORMAT {
            return Err(corrupt("it is a safetensors file, but no network that awale saved"));
        }
        if header["format_version"] != FORMAT_VERSION {
            return Err(corrupt(format!(
                "it has format version {}, and this release reads version {FORMAT_VERSION}: \
                 upgrade awale",
                quote(&header["format_version"].to_string()).trim_matches('"')
            )));
        }
        let text = |name| header[name].as_str().ok_or_else(|| corrupt(format!("it has no {name}")));
        let file = SafeTensors::deserialize(bytes).map_err(unreadable)?;
        let mut tensors = Vec::new();
        for (name, view) in file.tensors() {
            if view.dtype() != Dtype::F32 {
                return Err(corrupt(format!("its tensor {} is not float32", quote(&name))));
            }
            tensors.push((name, view.shape().to_vec(), view.data()));
        }
        let (rules, training) = (text("rules")?, text("training")?);
        let network =
            rules.parse().and_then(|rules| Self::from_tensors(rules, &tensors)).map_err(corrupt)?;
        if text("checksum")? != network.checksum(rules, training) {
            return Err(corrupt("it is damaged: its checksum does not match"));
        }
        Ok((network, training.into()))
    }

    fn checksum(&self, rules: &str, training: &str) -> String {
        format!("{:016x}", xxh3_64(format!("{:016x} {rules} {training}", self.digest()).as_bytes()))
    }
}
