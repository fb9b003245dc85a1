use super::{BitArray, HuffmanTree};
use crate::{Error, Result};

/// Bits that one decoding table looks at.
const TABLE_BITS: u8 = 16;
/// Bits that tell the length of nearly every canonical code, from a table that stays in the first cache.
const PREFIX_BITS: u8 = 11;
const N_PREFIXES: usize = 1 << PREFIX_BITS;

/// The bit nearest the root is the least significant.
#[derive(Clone, Copy, Debug, Default)]
struct Code {
    bits: u128,
    len: u8,
}

/// A symbol whose code ends `len` bits on or, if `next_bits` is not zero, where the next table starts.
#[derive(Clone, Copy, Debug, Default)]
struct Lookup {
    value: u32,
    len: u8,
    next_bits: u8,
}

/// The codes that start with one prefix, if they are equally long.
#[derive(Clone, Copy, Debug, Default)]
struct Branch {
    /// Where their symbols start in [`HuffmanCodec::symbols`], ordered by their further bits.
    first: u32,
    /// 0 if they differ, or if the codec is not canonical.
    len: u8,
    n_further: u8,
}

/// Encodes messages of ids, each ended by an end-of-line symbol.
///
/// ```
/// use embed_core::{BitArray, HuffmanCodec};
///
/// let codec = HuffmanCodec::new(&[5, 2, 1], 2)?;
/// let mut bits = BitArray::default();
/// codec.encode(&[0, 1, 0], &mut bits)?;
/// assert_eq!(codec.decode(&bits, 0)?, (vec![0, 1, 0], 6));
/// # Ok::<(), embed_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct HuffmanCodec {
    codes: Vec<Code>,
    end_of_line: u32,
    tables: Vec<Lookup>,
    root_bits: u8,
    branches: Box<[Branch; N_PREFIXES]>,
    symbols: Vec<u32>,
}

impl HuffmanCodec {
    /// `weights` has an entry for each id, `end_of_line` among them. A weight of 0 counts as 1.
    pub fn new(weights: &[u64], end_of_line: u32) -> Result<Self> {
        if end_of_line as usize >= weights.len() {
            return Err(Error::Invalid(format!(
                "the end-of-line symbol {end_of_line} is not among {} weights",
                weights.len()
            )));
        }
        let tree =
            HuffmanTree::new(&weights.iter().map(|&weight| weight.max(1)).collect::<Vec<_>>());
        let code = |leaf| {
            tree.path(leaf).fold(Code::default(), |code, (_, bit)| Code {
                bits: code.bits << 1 | u128::from(bit),
                len: code.len + 1,
            })
        };
        // A lone symbol still takes a bit, so that messages have a length.
        let codes: Vec<Code> = (0..weights.len())
            .map(code)
            .map(|code| Code { len: code.len.max(1), ..code })
            .collect();
        Ok(Self::of_codes(codes, end_of_line))
    }

    fn of_codes(codes: Vec<Code>, end_of_line: u32) -> Self {
        let symbols = Vec::from_iter(0..codes.len() as u32);
        let mut codec = Self {
            codes,
            end_of_line,
            tables: Vec::new(),
            root_bits: 0,
            branches: Box::new([Branch::default(); _]),
            symbols: Vec::new(),
        };

        codec.root_bits = codec.add_table(&symbols, 0).next_bits;
        codec
    }

    /// The codec whose codes are as long as these, but count upwards by length and then by id. It
    /// decodes several times as fast, and reads only what a canonical codec wrote.
    pub fn canonical(self) -> Self {
        let Self { mut codes, end_of_line, .. } = self;
        let mut by_length: Vec<&mut Code> = codes.iter_mut().collect();
        by_length.sort_by_key(|code| code.len);
        // The next code, with the bit nearest the root as the most significant of all.
        let mut next = 0u128;
        for code in by_length {
            code.bits = next.reverse_bits();
            next = next.wrapping_add(1 << (128 - u32::from(code.len)));
        }
        let mut codec = Self::of_codes(codes, end_of_line);
        codec.add_branches();
        codec
    }

    /// The same from probabilities, or any weights that are not whole. They need not sum to 1.
    pub fn from_probabilities(probabilities: &[f64], end_of_line: u32) -> Result<Self> {
        let total: f64 = probabilities.iter().sum();
        if !(total > 0.0 && total.is_finite() && probabilities.iter().all(|&share| share >= 0.0)) {
            return Err(Error::Invalid(
                "probabilities must be finite, not negative, and not all zero".into(),
            ));
        }
        // A power of two keeps every ratio, and so every tie, as it is.
        let scale = libm::scalbn(1.0, 60 - libm::ilogb(total));
        Self::new(
            &Vec::from_iter(probabilities.iter().map(|share| (share * scale) as u64)),
            end_of_line,
        )
    }

    fn add_branches(&mut self) {
        let mut by_prefix: Vec<(usize, u32)> = (0..)
            .zip(&self.codes)
            .map(|(symbol, code)| (code.bits as usize % N_PREFIXES, symbol))
            .collect();
        by_prefix.sort_unstable();
        for same in by_prefix.chunk_by(|a, b| a.0 == b.0) {
            let (prefix, len) = (same[0].0, self.codes[same[0].1 as usize].len);
            if same.iter().any(|&(_, symbol)| self.codes[symbol as usize].len != len) {
                continue;
            }
            let branch = Branch {
                first: self.symbols.len() as u32,
                len,
                n_further: len.saturating_sub(PREFIX_BITS),
            };
            // A Huffman tree is full, so every value of the further bits has a symbol.
            self.symbols.resize(self.symbols.len() + same.len(), 0);
            for &(_, symbol) in same {
                let further = (self.codes[symbol as usize].bits >> PREFIX_BITS) as usize;
                self.symbols[branch.first as usize + further] = symbol;
            }
            (prefix..N_PREFIXES)
                .step_by(1 << len.min(PREFIX_BITS))
                .for_each(|at| self.branches[at] = branch);
        }
    }

    /// A table for `symbols`, whose codes agree on their first `depth` bits.
    fn add_table(&mut self, symbols: &[u32], depth: u8) -> Lookup {
        let longest = symbols
            .iter()
            .map(|&symbol| self.codes[symbol as usize].len - depth)
            .max()
            .unwrap_or(1);
        // A table much larger than its symbols would only waste cache.
        let n_bits = longest.min(TABLE_BITS).min(symbols.len().ilog2() as u8 + 3);
        let start = self.tables.len();
        self.tables.resize(start + (1 << n_bits), Lookup { len: 1, ..Lookup::default() });
        let mut keyed: Vec<(usize, u32)> = symbols
            .iter()
            .map(|&symbol| {
                ((self.codes[symbol as usize].bits >> depth) as usize % (1 << n_bits), symbol)
            })
            .collect();
        keyed.sort_unstable();
        for same in keyed.chunk_by(|a, b| a.0 == b.0) {
            let (index, symbol) = same[0];
            let len = self.codes[symbol as usize].len - depth;
            if len <= n_bits {
                (index..1 << n_bits).step_by(1 << len).for_each(|index| {
                    self.tables[start + index] = Lookup { value: symbol, len, next_bits: 0 }
                });
            } else {
                let next = self.add_table(
                    &same.iter().map(|&(_, symbol)| symbol).collect::<Vec<_>>(),
                    depth + n_bits,
                );
                self.tables[start + index] = Lookup { len: n_bits, ..next };
            }
        }
        Lookup { value: start as u32, len: 0, next_bits: n_bits }
    }

    /// Each id's code as zeros and ones, from the root down.
    pub fn codes(&self) -> impl Iterator<Item = String> {
        self.codes.iter().map(|code| {
            (0..code.len).map(|place| if code.bits >> place & 1 == 1 { '1' } else { '0' }).collect()
        })
    }

    /// Appends the message and the end-of-line symbol. After an error `bits` is as it was.
    pub fn encode(&self, message: &[u32], bits: &mut BitArray) -> Result<()> {
        if let Some(id) =
            message.iter().find(|&&id| id == self.end_of_line || id as usize >= self.codes.len())
        {
            return Err(Error::Invalid(format!(
                "a message cannot hold {id}: ids lie below {}, and {} ends a line",
                self.codes.len(),
                self.end_of_line
            )));
        }
        message.iter().chain([&self.end_of_line]).for_each(|&id| self.push_symbol(id, bits));
        Ok(())
    }

    /// The message that starts at `position`, and the position after its end-of-line symbol.
    pub fn decode(&self, bits: &BitArray, mut position: usize) -> Result<(Vec<u32>, usize)> {
        let mut message = Vec::new();
        while position < bits.len() {
            match self.next_symbol(bits, &mut position) {
                _ if position > bits.len() => break,
                id if id == self.end_of_line => return Ok((message, position)),
                id => message.push(id),
            }
        }
        Err(Error::Invalid("the bits end before an end-of-line symbol".into()))
    }

    #[inline]
    pub(crate) fn push_symbol(&self, id: u32, bits: &mut BitArray) {
        let Code { bits: code, len } = self.codes[id as usize];
        bits.push_word(code as u64, len.min(64).into());
        if len > 64 {
            bits.push_word((code >> 64) as u64, (len - 64).into());
        }
    }

    #[inline]
    pub(crate) fn next_symbol(&self, bits: &BitArray, position: &mut usize) -> u32 {
        let window = bits.window(*position) as usize;
        let Branch { first, len, n_further } = self.branches[window % N_PREFIXES];
        if len == 0 {
            let (symbol, end) = self.symbol_by_tables(bits, *position);
            *position = end;
            return symbol;
        }
        // The next position does not wait for the symbol, whose table is too large for the cache.
        *position += usize::from(len);
        self.symbols[first as usize + (window >> PREFIX_BITS & ((1 << n_further) - 1))]
    }

    #[inline]
    fn symbol_by_tables(&self, bits: &BitArray, mut position: usize) -> (u32, usize) {
        let mut entry = self.tables[bits.window(position) as usize & ((1 << self.root_bits) - 1)];
        position += usize::from(entry.len);
        while entry.next_bits > 0 {
            entry = self.tables[entry.value as usize
                + (bits.window(position) as usize & ((1 << entry.next_bits) - 1))];
            position += usize::from(entry.len);
        }
        (entry.value, position)
    }
}
