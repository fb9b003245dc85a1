//! fastText's .bin: versions 11 and 12, and the older layout that has no magic number.

use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use embed_core::{Architecture, Error, Loss, Result, Words};

use super::Cursor;
use crate::matrix::{Bytes, Matrix};
use crate::model::ZERO_ROW;
use crate::{Model, Ngrams, Origin, Segmenter};

const MAGIC: i32 = 793_712_314;
const VERSION: i32 = 12;
const MAX_EXPORT_BYTES: u64 = 200_000_000_000;

const HS: i32 = 1;
const NS: i32 = 2;
const SOFTMAX: i32 = 3;
const ONE_VS_ALL: i32 = 4;
const CBOW: i32 = 1;
const SKIP_GRAM: i32 = 2;
const SUPERVISED: i32 = 3;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Arguments {
    dim: i32,
    window: i32,
    epochs: i32,
    min_count: i32,
    negatives: i32,
    word_ngrams: i32,
    loss: i32,
    model: i32,
    buckets: i32,
    minn: i32,
    maxn: i32,
    rate_updates: i32,
    subsample: f64,
}

/// The older layout begins with two small numbers, as no text does.
pub fn is_start(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC.to_le_bytes()) || matches!(bytes, [_, _, 0, 0, _, _, 0, 0, ..])
}

impl Cursor<'_> {
    fn matrix(&mut self, dim: usize) -> Result<(usize, Range<usize>)> {
        let [n_rows, n_columns]: [u64; 2] = self.take()?;
        if n_columns != dim as u64 {
            return Err(self.damaged("a matrix is not as wide as the header says"));
        }
        Ok((n_rows as usize, self.skip(n_rows, 4 * dim)?))
    }

    /// The words with their counts. Labels follow them, and are passed over.
    fn dictionary(&mut self, n_entries: u32, n_words: u32) -> Result<(Words, Vec<u64>)> {
        let (mut words, mut counts) = (Words::default(), Vec::new());
        for entry in 0..n_entries {
            let len = self.bytes[self.at..]
                .iter()
                .position(|&byte| byte == 0)
                .map_or(u64::MAX, |len| len as u64 + 1);
            let (word, count, _kind) =
                (self.skip(len, 1)?, self.take::<u64>()?, self.take::<u8>()?);
            if entry < n_words {
                words.insert(&self.bytes[word.start..word.end - 1]);
                counts.push(count);
            }
        }
        if words.is_empty() || words.len() != n_words as usize {
            return Err(self.damaged("its words are missing or repeated"));
        }
        Ok((words, counts))
    }
}

pub fn read(name: &Path, bytes: &Bytes) -> Result<Model> {
    let mut file = Cursor { name, bytes: (**bytes).as_ref(), at: 0 };
    let refuse = |problem: &str| Err(Error::in_file(name, problem));
    let version = file
        .bytes
        .starts_with(&MAGIC.to_le_bytes())
        .then(|| file.take::<[i32; 2]>())
        .transpose()?
        .map(|[_, version]| version);
    if let Some(version) = version.filter(|version| !(11..=VERSION).contains(version)) {
        return refuse(&format!(
            "this is a fastText file of version {version}, and only 11 and 12 are known; export its .vec instead"
        ));
    }
    let arguments: Arguments = file.take()?;
    // floret puts its mode and its number of hashes where fastText has its last two arguments.
    if (1..=2).contains(&arguments.rate_updates)
        && (1..=4).contains(&(arguments.subsample.to_bits() as u32))
    {
        return refuse(
            "this is a floret model, which hashes differently from fastText; export its words as .vec instead",
        );
    }
    if arguments.dim <= 0
        || !(CBOW..=SUPERVISED).contains(&arguments.model)
        || arguments.buckets < 0
    {
        return refuse(
            "this is not a model in any format that we read: ours, fastText .bin, .vec, GloVe or word2vec binary",
        );
    }
    let ([n_entries, n_words, _labels], tokens): ([u32; 3], u64) = (file.take()?, file.take()?);
    let n_pruned: i64 = if version.is_some() { file.take()? } else { -1 };
    let (words, counts) = file.dictionary(n_entries, n_words)?;
    file.skip(n_pruned.max(0) as u64, 8)?;
    if (version.is_some() && file.take::<u8>()? != 0) || n_pruned >= 0 {
        return refuse(
            "this is a quantised fastText model (.ftz), whose rows are compressed; use the .bin that it was made from",
        );
    }
    let dim = arguments.dim as usize;
    let (n_inputs, input) = file.matrix(dim)?;
    file.skip(version.is_some().into(), 1)?;
    let (n_outputs, output) = file.matrix(dim)?;
    if n_inputs != words.len() + arguments.buckets as usize {
        return Err(file.damaged("its input rows are not its words plus its buckets"));
    }

    let is_supervised = arguments.model == SUPERVISED;
    let mut model = Model {
        counts,
        is_supervised,
        ..Model::of_rows(words, Matrix::in_file(bytes, input, dim)?)?
    };
    // Supervised files of version 11 name an n-gram range that they never used.
    if arguments.maxn > 0 && !(is_supervised && version == Some(11)) {
        model.inputs.segmenter = Ngrams::new(
            arguments.minn.max(1) as u32,
            (arguments.maxn as u32).min(127),
            arguments.buckets as u32,
        )
        .ok()
        .map(Segmenter::Ngrams);
        model.bucket_rows.rest_from = model.ngrams().map(|_| n_words);
    }
    if !is_supervised {
        model.origin = Some(origin(&arguments, tokens));
        // The nodes of hierarchical softmax belong to the tree of the tool that trained them.
        if arguments.loss == NS
            && n_outputs == model.words.len()
            && file.bytes[output.clone()].iter().any(|&byte| byte != 0)
        {
            model.output = Arc::new(Matrix::in_file(bytes, output, dim)?);
            model.output_rows = (0..n_words).collect();
        }
    }
    Ok(model)
}

fn origin(arguments: &Arguments, tokens: u64) -> Origin {
    let whole = |value: i32| value.max(0) as usize;
    Origin {
        architecture: if arguments.model == CBOW {
            Architecture::Cbow
        } else {
            Architecture::SkipGram
        },
        loss: if arguments.loss == HS { Loss::Hs } else { Loss::Ns },
        window: whole(arguments.window),
        negatives: whole(arguments.negatives),
        epochs: whole(arguments.epochs),
        min_count: whole(arguments.min_count) as u64,
        subsample: Some(arguments.subsample)
            .filter(|threshold| threshold.is_finite())
            .unwrap_or(0.0),
        tokens: tokens.min(i64::MAX as u64),
        position_weights: false,
        foreign_loss: match arguments.loss {
            SOFTMAX => Some("softmax".into()),
            ONE_VS_ALL => Some("ova".into()),
            _ => None,
        },
    }
}

/// fastText's number for an architecture, if it has one.
fn model_code(architecture: Architecture) -> Option<i32> {
    match architecture {
        Architecture::SkipGram => Some(SKIP_GRAM),
        Architecture::Cbow => Some(CBOW),
        Architecture::Dbow | Architecture::Dm => None,
    }
}

/// Of two losses the file names the one whose rows it holds.
fn loss_code(loss: Loss) -> i32 {
    match loss {
        Loss::Ns | Loss::Both => NS,
        Loss::Hs => HS,
    }
}

/// What the model has that fastText has no way to say.
fn inexpressible(model: &Model) -> Option<String> {
    if model.documents.is_some() {
        return Some("paragraph vectors".into());
    }
    if let Some(origin) = model.origin() {
        if model_code(origin.architecture).is_none() {
            return Some(format!("the architecture {:?}", origin.architecture));
        }
        if origin.position_weights {
            return Some("position weights".into());
        }
    }
    if model.is_compressed() {
        return Some("compressed rows".into());
    }
    if !model.has_word_rows() {
        return Some("words without a row of their own".into());
    }
    let is_fasttexts = |ngrams: &Ngrams| ngrams.listed_lengths().is_none() && ngrams.is_hashed();
    if let Some(segmenter) = model.segmenter()
        && !segmenter.ngrams().is_some_and(is_fasttexts)
    {
        return Some(format!("{segmenter:?}"));
    }
    let word = model.words.iter().find(|word| word.contains(&0))?;
    Some(format!("the word {word:?}, which has a NUL"))
}

pub fn check_fits(model: &Model, path: &Path) -> crate::Result<()> {
    let path = path.to_owned();
    if let Some(what) = inexpressible(model) {
        return Err(crate::Error::NotFasttext { path, what });
    }
    let (buckets, dim) =
        (u64::from(model.ngrams().map_or(0, Ngrams::n_buckets)), model.dim() as u64);
    let n_rows = 2 * model.words.len() as u64 + buckets;
    if n_rows > i32::MAX as u64 || 4 * n_rows * dim > MAX_EXPORT_BYTES {
        let gigabytes = 4 * n_rows * dim / 1_000_000_000;
        return Err(crate::Error::FasttextTooLarge { path, buckets, dim, gigabytes });
    }
    Ok(())
}

pub fn write(model: &Model, out: &mut dyn Write) -> io::Result<()> {
    let (n_words, dim, ngrams) = (model.words.len(), model.dim(), model.ngrams());
    let n_buckets = ngrams.map_or(0, Ngrams::n_buckets);
    let origin = model.origin();
    // Output rows that a start supplied stay, whatever loss trained the model last.
    let is_hs =
        model.output_rows.is_empty() && origin.is_some_and(|origin| loss_code(origin.loss) == HS);
    let known = |field: fn(&Origin) -> usize| {
        origin.map_or(5, |origin| field(origin).try_into().unwrap_or(i32::MAX))
    };
    let arguments = Arguments {
        dim: dim as i32,
        window: known(|origin| origin.window),
        epochs: known(|origin| origin.epochs),
        min_count: known(|origin| origin.min_count as usize),
        // gensim would turn negative sampling on beside hierarchical softmax.
        negatives: if is_hs { 0 } else { known(|origin| origin.negatives) },
        word_ngrams: 1,
        loss: if is_hs { HS } else { NS },
        model: origin.and_then(|origin| model_code(origin.architecture)).unwrap_or(SKIP_GRAM),
        buckets: n_buckets as i32,
        minn: ngrams.map_or(0, |ngrams| *ngrams.lengths().start() as i32),
        maxn: ngrams.map_or(0, |ngrams| *ngrams.lengths().end() as i32),
        rate_updates: 100,
        // fastText keeps every word at 1, and none at 0.
        subsample: origin
            .map(|origin| origin.subsample)
            .filter(|&threshold| threshold > 0.0)
            .unwrap_or(1.0),
    };
    out.write_all(bytemuck::bytes_of(&[MAGIC, VERSION]))?;
    out.write_all(bytemuck::bytes_of(&arguments))?;
    out.write_all(bytemuck::bytes_of(&[n_words as i32, n_words as i32, 0]))?;
    out.write_all(bytemuck::bytes_of(&[
        origin.map_or(n_words as i64, |origin| origin.tokens as i64),
        -1,
    ]))?;
    for (id, word) in model.words.iter().enumerate() {
        let count = model.counts.get(id).map_or(1, |&count| count.max(1));
        out.write_all(&[word, &[0][..], &count.to_le_bytes(), &[0]].concat())?;
    }

    let mut put_matrix = |n_rows: usize, fill: &dyn Fn(usize, &mut [f32])| {
        out.write_all(&[&[0][..], bytemuck::bytes_of(&[n_rows as u64, dim as u64])].concat())?;
        let mut values = vec![0.0; dim];
        (0..n_rows).try_for_each(|row| {
            values.fill(0.0);
            fill(row, &mut values);
            out.write_all(bytemuck::cast_slice(&values))
        })
    };
    put_matrix(n_words + n_buckets as usize, &|row, values| match row
        .checked_sub(n_words)
        .map(|bucket| bucket as u32)
    {
        None => model.inputs.matrix.add_to(model.word_rows[row], values),
        Some(bucket) => model.inputs.add_bucket(bucket, model.bucket_rows.get(bucket), values),
    })?;
    put_matrix(n_words, &|row, values| {
        if let Some(&row) = model.output_rows.get(row).filter(|&&row| row != ZERO_ROW) {
            model.output.add_to(row, values);
        } else if let Some(node) = model.node_rows.clone().nth(row).filter(|_| is_hs) {
            // fastText labels a node with the code bit, and we with its opposite.
            values.iter_mut().zip(model.output.row(node)).for_each(|(value, ours)| *value = -ours);
        }
    })
}
