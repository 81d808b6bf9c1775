/// Declares the classes of a language's diagnostics, each with its stable code.
///
/// ```
/// staunch_core::codes! {
///     /// What can be wrong with a recipe.
///     pub enum Mistake {
///         errors {
///             /// An ingredient that is not listed.
///             Unlisted = R0101,
///         }
///         warnings {
///             /// An ingredient that no step uses.
///             Unused = R0801,
///         }
///     }
/// }
///
/// assert_eq!(Mistake::Unused.unplaced("no step uses salt").to_string(), "warning[R0801]: no step uses salt");
/// ```
#[macro_export]
macro_rules! codes {
    (
        $(#[$attribute:meta])*
        pub enum $kind:ident {
            errors { $($(#[$error_doc:meta])* $error:ident = $error_code:ident,)* }
            warnings { $($(#[$warning_doc:meta])* $warning:ident = $warning_code:ident,)* }
        }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $kind {
            $($(#[$error_doc])* $error,)*
            $($(#[$warning_doc])* #[doc = "A warning."] $warning,)*
        }

        impl $kind {
            /// The code that its diagnostics carry.
            pub fn code(self) -> &'static str {
                match self {
                    $(Self::$error => stringify!($error_code),)*
                    $(Self::$warning => stringify!($warning_code),)*
                }
            }

            pub(crate) fn unplaced(self, message: impl Into<String>) -> $crate::Diagnostic {
                let diagnostic = match self {
                    $(Self::$warning)|* => $crate::Diagnostic::warning(message),
                    _ => $crate::Diagnostic::error(message),
                };
                diagnostic.with_code(self.code())
            }

            pub(crate) fn at(self, span: $crate::Span, message: impl Into<String>) -> $crate::Diagnostic {
                self.unplaced(message).at(span)
            }
        }
    };
}
