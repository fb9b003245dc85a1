/// A growing array of bits, least significant first within each word.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BitArray {
    words: Vec<u64>,
    len: usize,
}

impl BitArray {
    /// All the bits of `words`.
    pub fn from_words(words: Vec<u64>) -> Self {
        Self { len: 64 * words.len(), words }
    }

    /// Undoes the filling up of the last word.
    pub(crate) fn first(self, len: usize) -> Option<Self> {
        (len.div_ceil(64) == self.words.len()).then_some(Self { len, ..self })
    }

    /// The last word is filled up with zeros.
    pub fn words(&self) -> &[u64] {
        &self.words
    }

    /// The last byte is filled up with zeros.
    pub fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.len.div_ceil(8)]
    }

    /// The first `len` bits of what [`Self::bytes`] gave, if it has so many.
    pub fn from_bytes(bytes: &[u8], len: usize) -> Option<Self> {
        let bit = |at: usize| Some(bytes.get(at / 8)? >> (at % 8) & 1 == 1);
        (0..len).map(bit).collect()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = bool> {
        (0..self.len).map(|position| self.window(position) & 1 == 1)
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn get(&self, position: usize) -> Option<bool> {
        (position < self.len).then(|| self.window(position) & 1 == 1)
    }

    pub fn push(&mut self, bit: bool) {
        self.push_word(bit.into(), 1);
    }

    /// Appends the `count` bits of `bits`, from 1 to 64; its higher bits must be zero.
    #[inline]
    pub(super) fn push_word(&mut self, bits: u64, count: usize) {
        let used = self.len % 64;
        match self.words.last_mut() {
            Some(last) if used > 0 => {
                *last |= bits << used;
                if used + count > 64 {
                    self.words.push(bits >> (64 - used));
                }
            }
            _ => self.words.push(bits),
        }
        self.len += count;
    }

    /// At least 57 bits from `position` on, with zeros past the end.
    #[inline]
    pub(super) fn window(&self, position: usize) -> u64 {
        let bytes: &[u8] = bytemuck::cast_slice(&self.words);
        match bytes.get(position / 8..).and_then(<[u8]>::first_chunk) {
            Some(&bytes) => u64::from_le_bytes(bytes) >> (position % 8),
            None => self.words.get(position / 64).map_or(0, |last| last >> (position % 64)),
        }
    }
}

impl FromIterator<bool> for BitArray {
    fn from_iter<I: IntoIterator<Item = bool>>(bits: I) -> Self {
        let mut array = Self::default();
        bits.into_iter().for_each(|bit| array.push(bit));
        array
    }
}
