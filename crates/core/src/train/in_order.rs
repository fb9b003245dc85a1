//! All stages on one thread, for one lane without lag, where no stage can work beside another.

use super::Setup;
use super::chunk::Chunk;
use super::input_stage::Panel;
use super::lane::Lane;
use super::planner::Planner;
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
    let [mut current, mut next] = <[Box<(Chunk, Turn)>; 2]>::default();
    let mut plan = |(chunk, turn): &mut (Chunk, Turn)| {
        planner.plan(chunk);
        joiner.join(setup, &mut [chunk], input.width, turn);
    };
    plan(&mut current);
    while current.0.n_centres > 0 {
        let (chunk, turn) = &*current;
        // The rows of a short chunk arrive while the next one is planned.
        panel.prefetch(turn);
        plan(&mut next);
        panel.compose(turn);
        lane.train(output, chunk, turn, None);
        panel.write_back(turn);
        std::mem::swap(&mut current, &mut next);
    }
}
