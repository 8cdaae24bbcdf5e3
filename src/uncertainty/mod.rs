//! What the rows that each tree left out can tell: honest predictions, calibrated probabilities and intervals.
//! Quantiles are here too, as the other way to say how sure a prediction is.

mod calibration;
mod conformal;
mod link;
mod oob;
mod oob_sums;
mod quantiles;

pub use calibration::Calibration;
pub use conformal::{Conformal, Coverage, Interval};
pub use link::Link;
pub use oob::{Convergence, GroupOob, Oob};
pub use oob_sums::{OobSums, RowSums};
pub use quantiles::Quantiles;
