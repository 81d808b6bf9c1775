//! What `load` does.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use staunch_core::loader::{LoadError, Loader, Located, locate, locate_source};
use staunch_core::{Diagnostic, Language, Source};

use crate::{DiagnosticKind, Environment, Failure, Module, Result, Thread};

/// Gives the module that a `load` names. A closure with the arguments of the method is one.
pub trait Load {
    /// The module `name`, as the file `from` asks for it. It is frozen before that file sees it.
    fn load(&self, thread: &mut Thread, name: &str, from: &Source) -> Result<Module>;
}

impl<F: Fn(&mut Thread, &str, &Source) -> Result<Module>> Load for F {
    fn load(&self, thread: &mut Thread, name: &str, from: &Source) -> Result<Module> {
        self(thread, name, from)
    }
}

/// Loads files by their paths from the file that asks, and runs each once, whatever path or link names it.
///
/// It takes only `.star`, `.bzl` and `.sky` files. Otherwise a script could load a file such as `.env`, and get its
/// values, or see its lines in a message.
pub struct FileLoader<L> {
    files: Remembering<L>,
    environment: Environment,
    takes_any_name: bool,
    provided: HashMap<Box<str>, Module>,
    /// By the identity of the file. One that is still running has no module yet.
    modules: RefCell<HashMap<PathBuf, Option<Module>>>,
}

/// Asks for the identity of each path once. On a disk that takes a system call for every folder of the path.
struct Remembering<L> {
    files: L,
    identities: RefCell<HashMap<PathBuf, PathBuf>>,
}

impl<L: Loader> Loader for Remembering<L> {
    fn load(&self, path: &Path) -> Result<Source, LoadError> {
        self.files.load(path)
    }

    fn identify(&self, path: &Path) -> Result<PathBuf, LoadError> {
        if let Some(identity) = self.identities.borrow().get(path) {
            return Ok(identity.clone());
        }
        self.files
            .identify(path)
            .inspect(|identity| _ = self.identities.borrow_mut().insert(path.into(), identity.clone()))
    }
}

impl<L: Loader> FileLoader<L> {
    /// A loader that runs the `files` in `environment`.
    pub fn new(files: L, environment: Environment) -> Self {
        let files = Remembering { files, identities: RefCell::default() };
        Self { files, environment, takes_any_name: false, provided: HashMap::default(), modules: RefCell::default() }
    }

    /// Lets scripts load files of any name. This is for a host all of whose `files` are Starlark.
    pub fn with_any_name(self) -> Self {
        Self { takes_any_name: true, ..self }
    }

    /// Gives `module` for exactly this `name`, from any file.
    pub fn provide(&mut self, name: &str, module: Module) {
        self.provided.insert(name.into(), module);
    }

    /// The error if the file at `identity` is among those whose top-level code is running.
    fn cycle(&self, thread: &Thread, identity: &Path, shown: &Path) -> Option<Failure> {
        let is_it = |source: &Source| self.files.identify(source.path()).is_ok_and(|other| other == identity);
        let outermost = thread.call_stack().next()?;
        // The entry file is not run by this loader, so it is known only from the stack.
        if !self.modules.borrow().contains_key(identity) && !is_it(&outermost.source) {
            return None;
        }
        let files =
            thread.call_stack().skip_while(|frame| !is_it(&frame.source)).map(|frame| frame.source.name().to_owned());
        let chain: Vec<_> = files.chain([shown.display().to_string()]).collect();
        Some(Failure::of_kind(DiagnosticKind::Load, format_args!("cycle in load graph: {}", chain.join(" -> "))))
    }
}

impl<L: Loader> Load for FileLoader<L> {
    fn load(&self, thread: &mut Thread, name: &str, from: &Source) -> Result<Module> {
        if let Some(module) = self.provided.get(name) {
            return Ok(module.clone());
        }
        let unreadable = |error: LoadError| {
            let Diagnostic { message, help, .. } = error.into();
            help.into_iter().fold(Failure::of_kind(DiagnosticKind::Load, message), Failure::with_help)
        };
        let located = if self.takes_any_name {
            locate(&self.files, from.path(), name)
        } else {
            locate_source(&self.files, from.path(), name, Language::Starlark)
        };
        let Located { path, identity } = located.map_err(unreadable)?;
        if let Some(Some(module)) = self.modules.borrow().get(&identity) {
            return Ok(module.clone());
        }
        if let Some(failure) = self.cycle(thread, &identity, &path) {
            return Err(failure);
        }

        let source = self.files.load(&path).map_err(unreadable)?;
        self.modules.borrow_mut().insert(identity.clone(), None);
        let module = thread.run(source, &self.environment);
        match &module {
            Ok(module) => self.modules.borrow_mut().insert(identity, Some(module.clone())),
            Err(_) => self.modules.borrow_mut().remove(&identity),
        };
        module
    }
}
