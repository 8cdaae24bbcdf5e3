//! The cases that the one search is compiled for. What a case promises, the compiler can leave out.

/// What is known of a node before it is searched.
pub trait Case {
    /// A criterion of squares, and no counts, random cuts or monotone effects.
    const PLAIN: bool;
    /// That, and only two channels.
    const PAIRED: bool = false;
}

/// A number or two classes, with the commonest settings.
pub struct Paired;
/// More classes, with those settings.
pub struct Plain;
/// Anything.
pub struct General;

impl Case for Paired {
    const PLAIN: bool = true;
    const PAIRED: bool = true;
}

impl Case for Plain {
    const PLAIN: bool = true;
}

impl Case for General {
    const PLAIN: bool = false;
}
