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

impl Code {
    fn of_weights(weights: &[u64], end_of_line: u32) -> Result<Vec<Self>> {
        if end_of_line as usize >= weights.len() {
            return Err(Error::Invalid(format!(
                "the end-of-line symbol {end_of_line} is not among {} weights",
                weights.len()
            )));
        }
        // A lone symbol still takes a bit, so that messages have a length.
        if weights.len() == 1 {
            return Ok(vec![Self { bits: 0, len: 1 }]);
        }
        let tree = HuffmanTree::new(&Vec::from_iter(weights.iter().map(|&weight| weight.max(1))));
        Ok(tree.descend(Self::default(), |Self { bits, len }, bit| Self {
            bits: bits | u128::from(bit) << len,
            len: len + 1,
        }))
    }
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
        let codes = Code::of_weights(weights, end_of_line)?;
        let symbols = Vec::from_iter(0..codes.len() as u32);
        Ok(Self::without_tables(codes, end_of_line).with_tables_for(&symbols))
    }

    /// The same as [`Self::new`] and then [`Self::canonical`], without the tables of the first.
    pub(crate) fn new_canonical(weights: &[u64], end_of_line: u32) -> Result<Self> {
        Ok(Self::without_tables(Code::of_weights(weights, end_of_line)?, end_of_line).canonical())
    }

    fn without_tables(codes: Vec<Code>, end_of_line: u32) -> Self {
        Self {
            codes,
            end_of_line,
            tables: Vec::new(),
            root_bits: 0,
            branches: Box::new([Branch::default(); _]),
            symbols: Vec::new(),
        }
    }

    fn with_tables_for(mut self, symbols: &[u32]) -> Self {
        self.root_bits = self.add_table(symbols, 0).next_bits;
        self
    }

    /// The codec whose codes are as long as these, but count upwards by length and then by id. It
    /// decodes several times as fast, and reads only what a canonical codec wrote.
    pub fn canonical(self) -> Self {
        let Self { mut codes, end_of_line, .. } = self;
        let mut by_length = vec![Vec::new(); 1 + u128::BITS as usize];
        (0u32..)
            .zip(&codes)
            .for_each(|(symbol, code)| by_length[usize::from(code.len)].push(symbol));
        let in_order = by_length.concat();
        // The next code, with the bit nearest the root as the most significant of all.
        let mut next = 0u128;
        for &symbol in &in_order {
            let code = &mut codes[symbol as usize];
            code.bits = next.reverse_bits();
            next = next.wrapping_add(1 << (128 - u32::from(code.len)));
        }
        let mut codec = Self::without_tables(codes, end_of_line);
        let left_over = codec.add_branches(&in_order);
        codec.with_tables_for(&left_over)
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

    /// `in_order` lists the symbols as their canonical codes count upwards, so those of a prefix
    /// stand together. Returns the symbols that no branch finds.
    fn add_branches(&mut self, in_order: &[u32]) -> Vec<u32> {
        let code = |symbol: u32| self.codes[symbol as usize];
        let prefix_of = |symbol: u32| code(symbol).bits as usize % N_PREFIXES;
        let mut left_over = Vec::new();
        for same in in_order.chunk_by(|&a, &b| prefix_of(a) == prefix_of(b)) {
            let (prefix, len) = (prefix_of(same[0]), code(same[0]).len);
            if code(same[same.len() - 1]).len != len {
                left_over.extend_from_slice(same);
                continue;
            }
            let branch = Branch {
                first: self.symbols.len() as u32,
                len,
                n_further: len.saturating_sub(PREFIX_BITS),
            };
            // A Huffman tree is full, so every value of the further bits has a symbol.
            self.symbols.resize(self.symbols.len() + same.len(), 0);
            for &symbol in same {
                let further = (code(symbol).bits >> PREFIX_BITS) as usize;
                self.symbols[branch.first as usize + further] = symbol;
            }
            (prefix..N_PREFIXES)
                .step_by(1 << len.min(PREFIX_BITS))
                .for_each(|at| self.branches[at] = branch);
        }
        left_over
    }

    /// A table for `symbols`, whose codes agree on their first `depth` bits.
    fn add_table(&mut self, symbols: &[u32], depth: u8) -> Lookup {
        let longest = symbols
            .iter()
            .map(|&symbol| self.codes[symbol as usize].len - depth)
            .max()
            .unwrap_or(1);
        // A table much larger than its symbols would only waste cache.
        let n_bits = longest.min(TABLE_BITS).min(symbols.len().max(1).ilog2() as u8 + 3);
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
