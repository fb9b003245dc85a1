//! The Huffman tree behind hierarchical softmax.

/// Inner nodes are numbered in order of creation, so the root comes last. Of two merged nodes the
/// lighter gets bit 0, and an inner node goes before a leaf of equal weight, as in fastText.
#[derive(Clone, Debug)]
pub struct HuffmanTree {
    /// The parent and the code bit of each leaf, then of each inner node but the root.
    links: Vec<(u32, bool)>,
    n_leaves: usize,
}

impl HuffmanTree {
    pub fn new(weights: &[u64]) -> Self {
        let n_leaves = weights.len();
        let mut leaves: Vec<usize> = (0..n_leaves).rev().collect();
        leaves.sort_by_key(|&leaf| weights[leaf]);
        let mut leaves = leaves.into_iter().peekable();
        let mut inner_weights: Vec<u128> = Vec::new();
        let mut next_inner = 0;
        let mut links = vec![(0, false); 2 * n_leaves.saturating_sub(1)];
        for parent in 0..n_leaves.saturating_sub(1) {
            let mut total = 0;
            for bit in [false, true] {
                let inner = inner_weights.get(next_inner).copied().unwrap_or(u128::MAX);
                let (node, weight) = match leaves.next_if(|&leaf| u128::from(weights[leaf]) < inner)
                {
                    Some(leaf) => (leaf, weights[leaf].into()),
                    None => {
                        next_inner += 1;
                        (n_leaves + next_inner - 1, inner)
                    }
                };
                links[node] = (parent as u32, bit);
                total += weight;
            }
            inner_weights.push(total);
        }
        Self { links, n_leaves }
    }

    /// For each leaf, what `step` makes of `at_root` along the code bits from the root down.
    pub fn descend<T: Copy>(&self, at_root: T, step: impl Fn(T, bool) -> T) -> Vec<T> {
        let (of_leaves, of_nodes) = self.links.split_at(self.n_leaves.min(self.links.len()));
        let mut at_nodes = vec![at_root; of_nodes.len() + 1];
        for (node, &(parent, bit)) in of_nodes.iter().enumerate().rev() {
            at_nodes[node] = step(at_nodes[parent as usize], bit);
        }
        of_leaves.iter().map(|&(parent, bit)| step(at_nodes[parent as usize], bit)).collect()
    }

    /// The inner nodes above `leaf` with the code bit taken at each, from the leaf up to the root.
    pub fn path(&self, leaf: usize) -> impl Iterator<Item = (u32, bool)> {
        let above =
            |&(node, _): &(u32, bool)| self.links.get(self.n_leaves + node as usize).copied();
        std::iter::successors(self.links.get(leaf).copied(), above)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn codes(weights: &[u64]) -> Vec<String> {
        let tree = HuffmanTree::new(weights);
        let code = |leaf| {
            tree.path(leaf).fold(String::new(), |code, (_, bit)| format!("{}{code}", u8::from(bit)))
        };
        (0..weights.len()).map(code).collect()
    }

    #[test]
    fn ties_fall_as_in_fasttext() {
        assert_eq!(codes(&[4, 2, 2, 1, 1]), ["0", "10", "111", "1101", "1100"]);
    }

    #[test]
    fn weights_may_be_unsorted_and_beyond_32_bits() {
        assert_eq!(codes(&[1 << 31, 1 << 33, 1]), ["01", "1", "00"]);
        assert_eq!(codes(&[7]), [""]);
    }
}
