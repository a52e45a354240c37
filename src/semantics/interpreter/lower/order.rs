//! The order of a function's blocks: for lowering them, and for lanes that have to meet again.
//!
//! The first is the reverse postorder. The second is a weak topological order (Bourdoncle, 1993),
//! whose loops are found from the back edges of the first, not by strongly connected components.

use crate::semantics::interpreter::program::Rank;

pub(super) struct Order {
    /// The reachable blocks in reverse postorder, so a definition comes before its uses.
    pub blocks: Vec<usize>,
    /// For each block, its index in `blocks`.
    pub index: Vec<usize>,
    /// For each block, its place in an order in which every loop is contiguous.
    place: Vec<u32>,
    /// For each loop's header, the last place in the loop.
    end_of_loop: Vec<u32>,
}

impl Order {
    pub fn new(successors: &[Vec<usize>]) -> Self {
        let blocks = reverse_postorder(successors);
        let mut index = vec![usize::MAX; successors.len()];
        let mut predecessors = vec![Vec::new(); successors.len()];
        for (position, &block) in blocks.iter().enumerate() {
            index[block] = position;
            successors[block].iter().for_each(|&next| predecessors[next].push(block));
        }
        // For each block, the indices of the headers of its loops, outermost first.
        let mut headers = vec![Vec::new(); successors.len()];
        for &header in &blocks {
            let is_inside = |block: &&usize| index[**block] >= index[header];
            let mut pending: Vec<_> = predecessors[header].iter().filter(is_inside).collect();
            while let Some(&block) = pending.pop() {
                if headers[block].last() != Some(&index[header]) {
                    headers[block].push(index[header]);
                    pending.extend(predecessors[block].iter().filter(is_inside));
                }
            }
        }
        let mut nested = blocks.clone();
        nested.sort_by_cached_key(|&block| [&headers[block][..], &[index[block]]].concat());
        let (mut place, mut end_of_loop) = (vec![0; index.len()], vec![0; index.len()]);
        for (position, &block) in (0..).zip(&nested) {
            place[block] = position;
            headers[block].iter().for_each(|&header| end_of_loop[blocks[header]] = position);
        }
        Self { blocks, index, place, end_of_loop }
    }

    /// A lane that goes round a loop waits until the others are through with this iteration.
    pub fn rank(&self, from: usize, to: usize) -> Rank {
        if self.index[to] > self.index[from] {
            (self.place[to], 0)
        } else {
            (self.end_of_loop[to], u32::MAX - self.place[to])
        }
    }
}

fn reverse_postorder(successors: &[Vec<usize>]) -> Vec<usize> {
    let (mut order, mut is_seen) = (Vec::new(), vec![false; successors.len()]);
    let mut path = vec![(0, successors[0].iter().rev())];
    is_seen[0] = true;
    while let Some((block, remaining)) = path.last_mut() {
        match remaining.find(|&&next| !is_seen[next]) {
            Some(&next) => {
                is_seen[next] = true;
                path.push((next, successors[next].iter().rev()));
            }
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lanes_that_leave_a_loop_wait_for_those_that_go_round() {
        let [header, exit, body] = [1, 2, 3];
        let order = Order::new(&[vec![header], vec![exit, body], vec![], vec![header], vec![exit]]);
        assert_eq!(order.blocks, [0, header, exit, body]);
        assert!(order.rank(header, body) < order.rank(body, header));
        assert!(order.rank(body, header) < order.rank(header, exit));
    }
}
