//! The parameters and results of the named functions.

use std::ops::{Index, IndexMut};

use staunch_core::arena::Id;

use crate::program::Function;
use crate::types::{Fields, Ty};

pub struct Signature {
    pub parameters: Fields,
    pub result: Ty,
    /// The type of the function as a value, once it has been used as one.
    pub ty: Option<Ty>,
}

/// The signatures of the named functions. A hash table would scatter those of one library over the whole program's.
#[derive(Default)]
pub struct Signatures(Vec<Option<Box<Signature>>>);

impl Signatures {
    pub fn get(&self, function: Id<Function>) -> Option<&Signature> {
        self.0.get(function.index())?.as_deref()
    }

    pub fn insert(&mut self, function: Id<Function>, signature: Signature) {
        self.0.resize_with(self.0.len().max(function.index() + 1), || None);
        self.0[function.index()] = Some(signature.into());
    }
}

impl Index<Id<Function>> for Signatures {
    type Output = Signature;

    fn index(&self, function: Id<Function>) -> &Signature {
        self.get(function).expect("a named function has a signature")
    }
}

impl IndexMut<Id<Function>> for Signatures {
    fn index_mut(&mut self, function: Id<Function>) -> &mut Signature {
        self.0[function.index()].as_mut().expect("a named function has a signature")
    }
}
