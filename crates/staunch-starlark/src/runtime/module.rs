//! The globals of a file.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use foldhash::HashMap;
use staunch_core::suggest::nearest;

use crate::runtime::buffer::Buffer;
use crate::runtime::heap::{Guarded, Handle};
use crate::{DiagnosticKind, Failure, FrozenValue, Result, Value};

pub(crate) struct Globals {
    /// Unbound until the file binds them.
    pub slots: Guarded<Buffer<Value>>,
    pub names: RwLock<Names>,
}

#[derive(Default)]
pub(crate) struct Names {
    slots: HashMap<Box<str>, u32>,
    /// The name of each slot.
    in_order: Vec<Box<str>>,
    /// For each slot, whether it is a global, and not just a name from `load`.
    are_globals: Vec<bool>,
}

impl Globals {
    fn names(&self) -> RwLockReadGuard<'_, Names> {
        self.names.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// The name of each slot, in order.
    fn names_by_slot(&self) -> Vec<(u32, String)> {
        let names = self.names();
        let all = (0..).zip(&names.in_order).filter(|&(slot, name)| names.slots.get(name) == Some(&slot));
        all.map(|(slot, name)| (slot, name.to_string())).collect()
    }

    #[cold]
    pub fn unbound(&self, slot: u32) -> Failure {
        let names = self.names();
        let kind = if names.are_globals[slot as usize] { "global" } else { "local" };
        let name = &names.in_order[slot as usize];
        Failure::new(format_args!("{kind} variable {name} referenced before assignment"))
    }
}

impl Handle<Globals> {
    #[inline(never)]
    pub fn bind(&self, slot: u32, value: Value) -> Result<()> {
        value.name_type(|| self.names().in_order[slot as usize].clone());
        let mut slots = self.write_to_store([&value]).map_err(|denied| denied.explain("bind a global of", "module"))?;
        let old = std::mem::replace(&mut slots[slot as usize], value);
        drop((slots, old));
        Ok(())
    }
}

/// The globals of a file that has run, or is running. Clones share them.
#[derive(Clone)]
pub struct Module(pub(crate) Handle<Globals>);

/// A frozen module that any thread may use, and load from. Clones share it, and nothing is copied.
#[derive(Clone)]
pub struct FrozenModule(FrozenValue);

impl Default for Module {
    /// A module with no globals yet.
    fn default() -> Self {
        Self(Handle::new(Globals { slots: Guarded::new(Buffer::new()), names: RwLock::default() }))
    }
}

impl Module {
    /// A module of the host's own values, for a loader to give.
    pub fn of<'a>(globals: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        let (in_order, values): (Vec<Box<str>>, Vec<_>) =
            globals.into_iter().map(|(name, value)| (name.into(), value)).unzip();
        let slots = in_order.iter().cloned().zip(0..).collect();
        let names = Names { slots, in_order, are_globals: vec![true; values.len()] };
        Self(Handle::new(Globals { slots: Guarded::new(values.into()), names: names.into() }))
    }

    /// The value of a global.
    pub fn get(&self, name: &str) -> Option<Value> {
        self.global_at(self.slot(name)?)
    }

    fn global_at(&self, slot: u32) -> Option<Value> {
        self.0.slots.get(slot as usize).filter(|value| !value.is_unbound() && self.0.names().are_globals[slot as usize])
    }

    /// The globals that are bound and do not start with `_`, in the order in which the file first binds them.
    pub fn public_globals(&self) -> Vec<(String, Value)> {
        let public = self.0.names_by_slot().into_iter().filter(|(_, name)| !name.starts_with('_'));
        public.filter_map(|(slot, name)| Some((name, self.global_at(slot)?))).collect()
    }

    /// Every name that is bound, the private ones and those from `load` included.
    pub(crate) fn bindings(&self) -> Vec<(String, Value)> {
        let value = |slot: u32| self.0.slots.get(slot as usize).filter(|value| !value.is_unbound());
        self.0.names_by_slot().into_iter().filter_map(|(slot, name)| Some((name, value(slot)?))).collect()
    }

    /// Makes its globals, and all that they hold, immutable.
    pub fn freeze(&self) {
        self.0.value().freeze();
    }

    /// Freezes it for other threads to use.
    pub fn share(&self) -> FrozenModule {
        FrozenModule(self.0.value().share())
    }

    pub(crate) fn slot(&self, name: &str) -> Option<u32> {
        self.0.names().slots.get(name).copied()
    }

    /// The slot of `name`, which is new unless earlier code of this module has it.
    pub(crate) fn declare(&self, name: &str, is_global: bool) -> Result<u32> {
        let mut names = self.0.names.write().unwrap_or_else(PoisonError::into_inner);
        if let Some(&slot) = names.slots.get(name) {
            return Ok(slot);
        }
        let mut slots = self.0.write_acyclic().map_err(|denied| denied.explain("add a global to", "module"))?;
        slots.push(Value::UNBOUND)?;
        names.are_globals.push(is_global);
        names.in_order.push(name.into());
        Ok(*names.slots.entry(name.into()).or_insert(slots.len() as u32 - 1))
    }

    /// Visits the names that earlier inputs of a REPL have bound, so that the next input can use them.
    ///
    /// Only the names that the input has `mentioned` are needed; the rest serve to suggest spellings. A large module
    /// leaves the rest out, or each input would take longer than the one before.
    pub(crate) fn for_each_bound_name<'a>(
        &self,
        mentioned: impl Iterator<Item = &'a str>,
        mut visit: impl FnMut(&str),
    ) {
        const MOST_SUGGESTED: usize = 500;
        let names = self.0.names();
        let mut add = |name: &str| {
            let value = names.slots.get(name).and_then(|&slot| self.0.slots.get(slot as usize));
            if value.is_some_and(|value| !value.is_unbound()) {
                visit(name);
            }
        };
        if names.slots.len() <= MOST_SUGGESTED {
            names.slots.keys().map(|name| &**name).collect::<BTreeSet<_>>().into_iter().for_each(add);
        } else {
            mentioned.for_each(&mut add);
        }
    }

    /// The value that `load` imports under `name`.
    pub(crate) fn export(&self, name: &str) -> Result<Value> {
        self.get(name).ok_or_else(|| {
            let globals = self.public_globals();
            let near = nearest(name, globals.iter().map(|(name, _)| name.as_str()));
            let hint = near.map(|near| format!(" (did you mean {near}?)")).unwrap_or_default();
            Failure::of_kind(DiagnosticKind::Load, format_args!("load: name {name} not found in module{hint}"))
        })
    }
}

impl FrozenModule {
    /// The module, for use on this thread.
    pub fn open(&self) -> Module {
        self.0.open().into_handle().map_or_else(|_| Module::default(), Module)
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.public_globals()).finish()
    }
}

impl fmt::Debug for FrozenModule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.open().fmt(f)
    }
}
