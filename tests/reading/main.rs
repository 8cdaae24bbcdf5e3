//! Tables as people save them are read right, or refused with the cause.

mod faults;
mod formats;
mod layouts;
mod prediction;
mod program;
mod properties;
mod roles;
mod support;
mod values;
