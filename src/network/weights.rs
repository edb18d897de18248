//! A network's weights in floating point, as they are learnt and stored.

use xxhash_rust::xxh3::Xxh3;

use super::inputs::{self, STAGES};
use crate::{Error, Result};

/// Rows are padded with zeros to whole blocks of this many units.
pub(crate) const BLOCK: usize = 32;
pub(crate) const MOST_LAYERS: usize = 4;
pub(crate) const WIDEST_LAYER: usize = 1024;
/// Hidden units are clipped to between 0 and this.
pub(crate) const CLIP: f32 = 8.0;

/// A stage's outputs, in order. The logits of the moves follow them.
pub(crate) mod head {
    /// What the seeds on the board are worth to the mover.
    pub const WORTH: usize = 0;
    /// The value is `tanh(OFFSET + (1 + SLOPE) * score / VALUE_SEEDS)`.
    pub const OFFSET: usize = 1;
    pub const SLOPE: usize = 2;
    pub const LOGITS: usize = 3;
    pub const VALUE_SEEDS: f32 = 8.0;
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, align(64))]
pub(crate) struct Block<T>(pub [T; BLOCK]);

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Matrix<T> {
    pub rows: usize,
    pub columns: usize,
    pub blocks: Vec<Block<T>>,
}

impl<T: Copy + Default> Matrix<T> {
    pub fn zeros(rows: usize, columns: usize) -> Self {
        Self { rows, columns, blocks: vec![Block::default(); rows * columns.div_ceil(BLOCK)] }
    }

    /// The blocks in a row.
    #[inline(always)]
    pub fn stride(&self) -> usize {
        self.columns.div_ceil(BLOCK)
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[Block<T>] {
        &self.blocks[row * self.stride()..][..self.stride()]
    }

    /// Row after row, without the padding.
    pub fn values(&self) -> impl Iterator<Item = T> {
        (0..self.rows).flat_map(|row| self.row(row).iter().flat_map(|b| b.0).take(self.columns))
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        let (stride, columns) = (self.stride(), self.columns);
        let rows = self.blocks.chunks_exact_mut(stride);
        rows.flat_map(move |row| row.iter_mut().flat_map(|block| &mut block.0).take(columns))
    }

    pub fn map<U>(&self, convert: impl Fn(T) -> U) -> Matrix<U> {
        let blocks = self.blocks.iter().map(|block| Block(block.0.map(&convert))).collect();
        Matrix { rows: self.rows, columns: self.columns, blocks }
    }
}

/// A row of weights for each output, and one row of biases.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Dense {
    pub weight: Matrix<f32>,
    pub bias: Matrix<f32>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Weights {
    /// A row for each input.
    pub embedding: Matrix<f32>,
    /// The other hidden layers, and last the outputs of every stage.
    pub layers: Vec<Dense>,
}

impl Weights {
    pub fn zeros(pits: usize, hidden: &[usize]) -> Result<Self> {
        if !(1..=MOST_LAYERS).contains(&hidden.len())
            || !hidden.iter().all(|width| (1..=WIDEST_LAYER).contains(width))
        {
            return Err(Error::Argument(format!(
                "a network has 1 to {MOST_LAYERS} hidden layers of 1 to {WIDEST_LAYER} units"
            )));
        }
        let outputs = hidden[1..].iter().copied().chain([STAGES * (head::LOGITS + pits)]);
        let dense = |(&inputs, outputs)| Dense {
            weight: Matrix::zeros(outputs, inputs),
            bias: Matrix::zeros(1, outputs),
        };
        let embedding = Matrix::zeros(inputs::count(pits), hidden[0]);
        Ok(Self { embedding, layers: hidden.iter().zip(outputs).map(dense).collect() })
    }

    pub fn hidden(&self) -> Vec<usize> {
        self.layers.iter().map(|layer| layer.weight.columns).collect()
    }

    pub fn matrices(&self) -> impl Iterator<Item = &Matrix<f32>> {
        let layers = self.layers.iter().flat_map(|layer| [&layer.weight, &layer.bias]);
        [&self.embedding].into_iter().chain(layers)
    }

    pub fn matrices_mut(&mut self) -> impl Iterator<Item = &mut Matrix<f32>> {
        let layers = self.layers.iter_mut().flat_map(|layer| [&mut layer.weight, &mut layer.bias]);
        [&mut self.embedding].into_iter().chain(layers)
    }

    /// The name and shape of each matrix, as PyTorch's `state_dict` has them.
    pub fn tensors(&self) -> Vec<(String, Vec<usize>)> {
        let shape = |matrix: &Matrix<f32>| vec![matrix.rows, matrix.columns];
        let layers = self.layers.iter().enumerate().flat_map(|(index, layer)| {
            let name = |part| format!("layers.{index}.{part}");
            [(name("weight"), shape(&layer.weight)), (name("bias"), vec![layer.weight.rows])]
        });
        [("embedding.weight".into(), shape(&self.embedding))].into_iter().chain(layers).collect()
    }

    /// Each matrix in little-endian bytes.
    pub fn bytes(&self) -> Vec<Vec<u8>> {
        self.matrices().map(|matrix| matrix.values().flat_map(f32::to_le_bytes).collect()).collect()
    }

    pub fn digest(&self) -> u64 {
        let mut hash = Xxh3::new();
        self.bytes().iter().for_each(|bytes| hash.update(bytes));
        hash.digest()
    }
}
