staunch_core::codes! {
    /// The classes of mistake that are found without running a model. Those of a run are
    /// [`EvalErrorKind`](crate::eval::EvalErrorKind)s.
    #[non_exhaustive]
    pub enum DiagnosticKind {
        errors {
            /// A token that the grammar does not allow here.
            Syntax = K0001,
            /// A character that is no part of the language, or a comment with no end.
            Lexical = K0002,
            /// A source that is too large or nested too deeply.
            SourceLimit = K0003,
            /// A name with no declaration, or with one that comes later.
            UnknownName = K0101,
            /// A second declaration of a name, or a second environment.
            Duplicate = K0102,
            /// A name of one kind where another is needed.
            WrongKind = K0103,
            /// A value of the wrong type.
            TypeMismatch = K0201,
            /// A call with too few or too many arguments.
            WrongArity = K0202,
            /// A read of a variable or a draw, where none is allowed.
            ForbiddenEffect = K0203,
            /// An int literal that needs more than 64 bits.
            IntTooLarge = K0204,
            /// Calls that could take too long for one step.
            StepTooCostly = K0205,
        }
        warnings {
            /// An int division that drops a remainder: one of constants, or one whose result is used as a real.
            DroppedRemainder = K0801,
            /// A real that is truncated into an int.
            Truncation = K0802,
            /// A state with a path that has no `step` or `exec`.
            ThreadMayStop = K0803,
            /// A command after one that always ends the turn.
            Unreachable = K0804,
            /// A constant initial value that its range clamps.
            InitialOutsideRange = K0806,
            /// An assignment that a later one always replaces.
            ReplacedWrite = K0807,
            /// A `//` that looks like a comment, and divides.
            CommentDivides = K0808,
            /// A name `R` that is used as if it were the draw that it hides.
            HiddenDraw = K0809,
            /// A state whose `exec`s always lead back to it.
            EndlessExec = K0810,
            /// A perturbation that first acts after the last step that a distance looks at.
            IdlePerturbation = K0820,
        }
    }
}
