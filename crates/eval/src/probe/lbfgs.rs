//! Limited-memory BFGS for a smooth convex function, with every sum in a fixed order.

use std::collections::VecDeque;

use crate::Result;

const REMEMBERED_STEPS: usize = 10;
const MAX_STEPS: usize = 1000;
const MAX_HALVINGS: usize = 30;
/// The search ends once this many steps together have gained less than this share of the value.
const STALL: (usize, f64) = (5, 3e-4);

pub(super) fn dot(left: &[f64], right: &[f64]) -> f64 {
    // Several sums side by side need not wait for each other.
    let mut sums = [0.0; 8];
    for (left, right) in left.chunks(sums.len()).zip(right.chunks(sums.len())) {
        sums.iter_mut().zip(left).zip(right).for_each(|((sum, a), b)| *sum += a * b);
    }
    sums.iter().sum()
}

fn add_scaled(sum: &mut [f64], factor: f64, other: &[f64]) {
    sum.iter_mut().zip(other).for_each(|(sum, other)| *sum += factor * other);
}

/// How the point moved, and how the gradient changed with it.
struct Step {
    moved: Vec<f64>,
    change: Vec<f64>,
    curvature: f64,
}

/// The gradient times the inverse Hessian that the steps suggest, starting from `scales`.
fn uphill(gradient: &[f64], steps: &VecDeque<Step>, scales: &[f64]) -> Vec<f64> {
    let scaled = |values: &[f64]| values.iter().zip(scales).map(|(a, b)| a * b).collect::<Vec<_>>();
    let (mut direction, mut shares) = (gradient.to_vec(), Vec::new());
    for step in steps.iter().rev() {
        shares.push(dot(&step.moved, &direction) / step.curvature);
        add_scaled(&mut direction, -shares[shares.len() - 1], &step.change);
    }
    let size =
        steps.back().map_or(1.0, |last| last.curvature / dot(&last.change, &scaled(&last.change)));
    direction = scaled(&direction).into_iter().map(|value| size * value).collect();
    for (step, share) in steps.iter().zip(shares.into_iter().rev()) {
        let overshoot = dot(&step.change, &direction) / step.curvature;
        add_scaled(&mut direction, share - overshoot, &step.moved);
    }
    direction
}

/// Searches from zero. `function` gives the value and the gradient.
pub(super) fn minimise(
    mut function: impl FnMut(&[f64]) -> Result<(f64, Vec<f64>)>,
    scales: &[f64],
) -> Result<Vec<f64>> {
    let mut point = vec![0.0; scales.len()];
    let (mut value, mut gradient) = function(&point)?;
    let (mut steps, mut values) = (VecDeque::new(), vec![value]);
    while values.len() < MAX_STEPS {
        let direction = uphill(&gradient, &steps, scales);
        let (slope, mut length, mut lower) = (dot(&direction, &gradient), 1.0, None);
        for _ in 0..MAX_HALVINGS {
            let mut next = point.clone();
            add_scaled(&mut next, -length, &direction);
            let (next_value, next_gradient) = function(&next)?;
            if next_value < value - 1e-4 * length * slope {
                lower = Some((next, next_value, next_gradient));
                break;
            }
            length /= 2.0;
        }
        let Some((next, next_value, next_gradient)) = lower else { break };

        let less =
            |new: &[f64], old: &[f64]| new.iter().zip(old).map(|(a, b)| a - b).collect::<Vec<_>>();
        let (moved, change) = (less(&next, &point), less(&next_gradient, &gradient));
        let curvature = dot(&moved, &change);
        if curvature > 0.0 {
            steps.drain(..(steps.len() + 1).saturating_sub(REMEMBERED_STEPS));
            steps.push_back(Step { moved, change, curvature });
        }
        (point, value, gradient) = (next, next_value, next_gradient);
        values.push(value);
        if values.iter().nth_back(STALL.0).is_some_and(|earlier| earlier - value < STALL.1 * value)
        {
            break;
        }
    }
    Ok(point)
}
