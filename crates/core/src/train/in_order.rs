//! All stages on one thread, for one lane without lag, where no stage can work beside another.

use super::Setup;
use super::chunk::Chunk;
use super::input_stage::Panel;
use super::lane::Lane;
use super::output_stage::TARGETS_AHEAD;
use super::planner::Planner;
use super::row_finder::RowFinder;
use super::turn::{Joiner, Turn};
use crate::kernel::Rows;

pub(super) fn train(
    setup: &Setup,
    mut planner: Planner,
    joiner: &mut Joiner,
    lane: &mut Lane,
    input: Rows,
    output: Rows,
) {
    let panel = Panel::new(setup, input, 0..input.width);
    let mut finder = RowFinder::new(setup);
    let [mut current, mut next] = <[Box<(Chunk, Turn)>; 2]>::default();
    let mut plan = |(chunk, turn): &mut (Chunk, Turn)| {
        planner.plan(chunk);
        joiner.join(&[chunk], turn);
        finder.complete(setup, &mut [chunk], input.width, turn);
    };
    plan(&mut current);
    while current.0.n_centres > 0 {
        plan(&mut next);
        let (chunk, turn) = &mut *current;
        // The stages prefetch rows from further on in these lists, and a short chunk has too few.
        chunk.targets.extend(next.0.targets.iter().take(TARGETS_AHEAD));
        turn.parts.extend_from_slice(&next.1.parts);
        panel.compose(turn);
        lane.train(output, chunk, turn, None);
        panel.write_back(turn);
        std::mem::swap(&mut current, &mut next);
    }
}
