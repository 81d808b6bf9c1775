//! What the recursive-descent parsers of all the languages do alike.

use crate::Diagnostic;
use crate::limits::deeper;

/// The help for a carriage return with no line feed after it.
pub const LONE_CR_HELP: &str = "a line ends in LF or CRLF, not in CR alone; save the file with other line ends";

/// A piece of syntax, or the error that ended it.
pub type Parse<T> = Result<T, Box<Diagnostic>>;

/// Measures the tree that a parser is building.
///
/// A chain such as `a + b + c` is parsed in a loop, but each operator is still a level of the tree.
#[derive(Clone, Copy, Debug, Default)]
pub struct Depth {
    /// The levels of the tree above the current point.
    nesting: u32,
    /// The height of the subtree that the current level has parsed so far.
    height: u32,
}

impl Depth {
    /// The levels that the parser has recursed.
    pub fn nesting(self) -> u32 {
        self.nesting
    }

    /// The levels of the tree, chains included.
    pub fn total(self) -> u32 {
        self.nesting + self.height
    }

    /// Counts a leaf one level down, as [`Descent::nested`] would. The caller has checked that there is room for it.
    #[inline]
    pub fn count_leaf(&mut self) {
        self.height = self.height.max(1);
    }
}

/// A parser that refuses a tree that is too deep, and is safe on any stack until then.
pub trait Descent: Sized {
    /// Where it keeps count.
    fn depth(&mut self) -> &mut Depth;

    /// Fails if the count is past the language's limits.
    fn check_depth(&self) -> Parse<()>;

    /// Parses one level down. Every cycle of the grammar must pass through here.
    fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        let outer = *self.depth();
        *self.depth() = Depth { nesting: outer.nesting + 1, height: 0 };
        let parsed = self.check_depth().and_then(|()| deeper(|| inner(self)));
        *self.depth() = Depth { height: outer.height.max(self.depth().height + 1), ..outer };
        parsed
    }

    /// Counts one more link of a chain, such as `+ c` after `a + b`. All that this level has parsed becomes the link's
    /// left operand, and so moves one level down.
    fn deepen(&mut self) -> Parse<()> {
        self.depth().height += 1;
        self.check_depth()
    }
}
