//! A tokenised corpus as a file, with its ids Huffman-coded to about their entropy.
//!
//! The file is a series of frames, each a length and its sealed content: first the words,
//! their counts, the labels and how they were read, then the ids in parts that decode side by side.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::Path;

use rayon::prelude::*;

use super::stream::StreamWriter;
use super::{BOUNDARY, Corpus, Labels, TextSettings};
use crate::{BitArray, Error, HuffmanCodec, Result, Words, files};

const MAGIC: &[u8; 16] = b"subword tokens 4";
const FRAME_IDS: u64 = 1 << 18;
const FRAMES_IN_MEMORY: usize = 8;

fn put(file: &mut dyn Write, content: &[u8]) -> io::Result<()> {
    file.write_all(&(content.len() as u64).to_le_bytes())?;
    files::write_sealed(file, |file| file.write_all(content)).map(drop)
}

/// Memory grows only as bytes arrive.
fn take<T: bytemuck::Pod>(file: &mut impl Read) -> Option<Vec<T>> {
    let (mut len, mut sealed) = ([0u8; 8], Vec::new());
    file.read_exact(&mut len[..]).ok()?;
    let sealed_len = u64::from_le_bytes(len).checked_add(files::SEAL_BYTES as u64)?;
    file.take(sealed_len).read_to_end(&mut sealed).ok()?;
    files::unseal(&sealed).map(|(content, _)| bytemuck::pod_collect_to_vec(content))
}

/// Neither words nor labels hold a line end.
pub(super) fn joined(words: &Words) -> Vec<u8> {
    let mut bytes = Vec::new();
    for word in words.iter() {
        bytes.extend_from_slice(word);
        bytes.push(b'\n');
    }
    bytes
}

fn take_words(file: &mut impl Read) -> Option<Words> {
    Some(
        take::<u8>(file)?
            .split_inclusive(|&byte| byte == b'\n')
            .map(|line| &line[..line.len() - 1])
            .collect(),
    )
}

/// The boundary is the end-of-line symbol, and comes after the words.
fn codec(counts: &[u64], len: u64) -> Result<HuffmanCodec> {
    let n_boundaries = counts.iter().fold(len, |left, &count| left.saturating_sub(count));
    HuffmanCodec::new_canonical(&[counts, &[n_boundaries]].concat(), counts.len() as u32)
}

impl Corpus {
    /// Writes the corpus atomically, in about 11 bits a token for English.
    pub fn save(&self, path: &Path) -> Result<()> {
        let (len, end_of_line) = (self.stream.len(), self.counts.len() as u32);
        let codec = codec(&self.counts, len)?;
        let encode = |&start: &u64| {
            let mut bits = BitArray::default();
            let ids =
                self.stream.read(start..len.min(start + FRAME_IDS)).map_err(io::Error::other)?;
            ids.into_iter().for_each(|id| codec.push_symbol(id.min(end_of_line), &mut bits));
            Ok(bits)
        };
        files::write_atomically(path, |file| {
            file.write_all(MAGIC)?;
            let Labels { names, ids, ends } = &self.labels;
            for frame in [
                &len.to_le_bytes()[..],
                &joined(&self.words),
                bytemuck::cast_slice(&self.counts),
                &joined(names),
                bytemuck::cast_slice(ids),
                bytemuck::cast_slice(ends),
                bytemuck::cast_slice(self.filled_lines.words()),
                &serde_json::to_vec(&(self.filled_lines.len(), &self.rules, &self.reading))?,
            ] {
                put(file, frame)?;
            }
            for starts in
                (0..len).step_by(FRAME_IDS as usize).collect::<Vec<_>>().chunks(FRAMES_IN_MEMORY)
            {
                let frames: Vec<BitArray> =
                    starts.par_iter().map(encode).collect::<io::Result<_>>()?;
                frames.iter().try_for_each(|bits| put(file, bytemuck::cast_slice(bits.words())))?;
            }
            Ok(())
        })
    }

    /// Opens what [`Self::save`] wrote of a corpus that was read with `settings`.
    pub fn open(path: &Path, settings: &TextSettings, scratch: &Path) -> Result<Self> {
        let damaged =
            || Error::in_file(path, "this file of tokens is damaged; read the text again");
        let file = &mut BufReader::new(File::open(path).map_err(Error::io(path))?);
        let mut head = || {
            let mut magic = [0; MAGIC.len()];
            file.read_exact(&mut magic).ok().filter(|()| magic == *MAGIC)?;
            let (len, words, counts) =
                (*take::<u64>(file)?.first()?, take_words(file)?, take::<u64>(file)?);
            let labels = Labels { names: take_words(file)?, ids: take(file)?, ends: take(file)? };
            let n_tokens = counts.iter().try_fold(0u64, |sum, &count| sum.checked_add(count))?;
            (words.len() == counts.len() && n_tokens <= len).then_some((len, words, counts, labels))
        };
        let (len, words, counts, labels) = head().ok_or_else(damaged)?;
        let mut notes = || {
            let bits = BitArray::from_words(take(file)?);
            let (n_lines, rules, reading) = serde_json::from_slice(&take::<u8>(file)?).ok()?;
            Some((bits.first(n_lines)?, rules, reading))
        };
        let (filled_lines, rules, reading) = notes().ok_or_else(damaged)?;
        let (codec, end_of_line) = (codec(&counts, len)?, counts.len() as u32);
        let mut stream = StreamWriter::new(scratch)?;
        while stream.len() < len {
            let starts = (stream.len()..len).step_by(FRAME_IDS as usize).take(FRAMES_IN_MEMORY);
            let frames: Vec<(u64, Vec<u64>)> = starts
                .map(|start| {
                    let (n_ids, words) = (FRAME_IDS.min(len - start), take::<u64>(file)?);
                    // Every id takes a bit.
                    (n_ids <= 64 * words.len() as u64).then_some((n_ids, words))
                })
                .collect::<Option<_>>()
                .ok_or_else(damaged)?;
            let decode = |(n_ids, words)| {
                let (bits, mut position) = (BitArray::from_words(words), 0);
                (0..n_ids)
                    .map(|_| codec.next_symbol(&bits, &mut position))
                    .map(|id| if id == end_of_line { BOUNDARY } else { id })
                    .collect()
            };
            frames
                .into_par_iter()
                .map(decode)
                .collect::<Vec<Vec<u32>>>()
                .iter()
                .try_for_each(|ids| stream.write(ids))?;
        }
        let stream = stream.finish();
        if !labels.fit(if settings.has_labels() { stream.n_documents() } else { 0 }) {
            return Err(damaged());
        }
        Ok(Self {
            repetition: Default::default(),
            words,
            counts,
            labels,
            filled_lines,
            stream,
            settings: settings.clone(),
            rules,
            reading,
        })
    }
}
