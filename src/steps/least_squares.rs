//! Weights for groups of trees, by least squares on their OOB answers.
//!
//! An OOB answer comes from about a third of a group's trees, so it is noisier than a new row's, and plain least squares
//! would weigh it too low. The spread between the trees tells how much noisier, and that is taken off its square.

use crate::dataset::Target;
use crate::uncertainty::GroupOob;

const SWEEPS: usize = 200;

/// The mean products of some groups' answers with each other, and with a goal.
pub struct Products {
    among: Vec<Vec<f64>>,
    with_goal: Vec<f64>,
    /// For each row, the product of the goal with the sum of the answers.
    pub by_row: Vec<f64>,
}

impl Products {
    /// Each group comes with the number of trees that it will have. `goal` writes a row's, and `weights` have mean 1.
    pub fn new(groups: &[(&GroupOob, usize)], goal: impl Fn(usize, &mut [f64]), width: usize, weights: &[f64]) -> Self {
        Self::measure(groups, goal, (width, false), weights)
    }

    /// With `as_misses`, each answer is measured from the goal, which then is zero.
    fn measure(
        groups: &[(&GroupOob, usize)],
        write_goal: impl Fn(usize, &mut [f64]),
        (width, as_misses): (usize, bool),
        weights: &[f64],
    ) -> Self {
        let count = groups.len();
        let mut sums = Self { among: vec![vec![0.0; count]; count], with_goal: vec![0.0; count], by_row: Vec::new() };
        let (mut goal, mut answers) = (vec![0.0; width], vec![vec![0.0; width]; count]);
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        for row in (0..weights.len()).filter(|&row| groups.iter().all(|(oob, _)| oob.voters[row] > 0)) {
            write_goal(row, &mut goal);
            groups.iter().zip(&mut answers).for_each(|((oob, _), answer)| oob.means.read(row, answer));
            if as_misses {
                answers.iter_mut().for_each(|answer| answer.iter_mut().zip(&goal).for_each(|(own, goal)| *own -= goal));
                goal.fill(0.0);
            }
            let (weight, mut total) = (weights[row] / weights.len() as f64, 0.0);
            for (group, (answer, &(oob, trees))) in answers.iter().zip(groups).enumerate() {
                sums.among[group].iter_mut().zip(&answers).for_each(|(sum, other)| *sum += weight * dot(answer, other));
                sums.among[group][group] -= weight * oob.excess_noise(row, trees as f64);
                let product = weight * dot(answer, &goal);
                (sums.with_goal[group], total) = (sums.with_goal[group] + product, total + product);
            }
            sums.by_row.push(total);
        }
        sums
    }

    /// The weights from 0 to `most` that save the most.
    pub fn weights_within(&self, most: f64) -> Vec<f64> {
        let mut weights = vec![0.0; self.with_goal.len()];
        for group in (0..SWEEPS).flat_map(|_| 0..self.with_goal.len()).filter(|&group| self.among[group][group] > 0.0) {
            weights[group] = (weights[group] + self.pull(&weights, group) / self.among[group][group]).clamp(0.0, most);
        }
        weights
    }

    /// By how much the weighted sum of the answers lowers the goal's mean square.
    pub fn saving(&self, weights: &[f64]) -> f64 {
        (0..weights.len()).map(|group| weights[group] * (self.with_goal[group] + self.pull(weights, group))).sum()
    }

    /// Half the rate at which more weight on one group would lower the loss.
    fn pull(&self, weights: &[f64], group: usize) -> f64 {
        self.with_goal[group]
            - self.among[group].iter().zip(weights).map(|(product, weight)| product * weight).sum::<f64>()
    }
}

/// The weights, none negative and adding up to 1, that give a mix of first-stage groups its least loss.
pub fn mixing_weights(groups: &[(&GroupOob, usize)], target: &Target, weights: &[f64]) -> Vec<f64> {
    let truth = |row: usize, out: &mut [f64]| {
        out.fill(0.0);
        target.truth(row, |output, value| out[output] = value);
    };
    // With weights that add up to 1, the mix misses by the mix of the groups' misses.
    let products = Products::measure(groups, truth, (target.output.width(), true), weights);
    let (among, count) = (&products.among, groups.len());
    let mut mix = vec![1.0 / count as f64; count];
    for (to, from) in (0..SWEEPS).flat_map(|_| 0..count).flat_map(|to| (0..to).map(move |from| (to, from))) {
        let curvature = among[to][to] + among[from][from] - 2.0 * among[to][from];
        // Taking noise off can leave two like groups less than no distance apart, and then there is nothing to choose.
        if curvature > 1e-9 * among[to][to] {
            let step = ((products.pull(&mix, to) - products.pull(&mix, from)) / curvature).clamp(-mix[to], mix[from]);
            (mix[to], mix[from]) = (mix[to] + step, mix[from] - step);
        }
    }
    mix
}
