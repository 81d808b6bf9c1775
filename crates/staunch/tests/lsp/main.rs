//! The language server, as an editor sees it: these tests speak the protocol to the real binary.

mod client;
mod editor;
mod protocol;
mod robustness;
mod stark;
mod starlark;
mod stav;
