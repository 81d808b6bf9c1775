//! Freezing, and sharing between threads without a copy.
//!
//! Sharing a value hands every object that it reaches to a new *arena*. The arena frees them all together, cycles
//! included, so the objects no longer keep counts of their own.
//!
//! Instead, each thread counts its references into each arena, in a thread-local table, and keeps an `Arc` of the arena
//! while that count is above zero. So threads that use the same module never write to the same memory.

use std::cell::RefCell;
use std::fmt;
use std::mem::{self, ManuallyDrop};
use std::ptr::NonNull;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use super::flags::{Flag, Mark};
use super::kinds::with_payload;
use super::object::{
    self, Header, UNCOUNTED, children, deallocate, drop_contents, footprint, is_busy, move_to_current_account, parts,
};
use super::{Kind, Payload, Value, candidates};
use crate::meter;

struct Arena {
    id: usize,
    objects: Vec<NonNull<Header>>,
    /// The older arenas that its objects point into.
    dependencies: Vec<Arc<Arena>>,
}

// SAFETY: its objects are sealed, and every payload is then `Send + Sync` but for its values, which count by arena.
unsafe impl Send for Arena {}
// SAFETY: as above.
unsafe impl Sync for Arena {}

/// Every arena by its id, and the ids that are free.
struct Registry {
    arenas: Vec<Weak<Arena>>,
    free_ids: Vec<usize>,
}

fn registry() -> MutexGuard<'static, Registry> {
    static REGISTRY: Mutex<Registry> = Mutex::new(Registry { arenas: Vec::new(), free_ids: Vec::new() });
    REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// This thread's references into one arena, and the `Arc` that keeps the arena alive for them.
#[derive(Default)]
struct Hold {
    references: usize,
    arena: Option<Arc<Arena>>,
    /// Whether the arena's id is in `Holds::idle`.
    is_listed: bool,
}

struct Holds {
    by_id: Vec<Hold>,
    /// The arenas whose count on this thread has reached zero. They are released when the run ends, if it is still
    /// zero.
    idle: Vec<usize>,
}

thread_local! {
    static HOLDS: ManuallyDrop<RefCell<Holds>> =
        const { ManuallyDrop::new(RefCell::new(Holds { by_id: Vec::new(), idle: Vec::new() })) };
}

/// Adds to this thread's count of references into arena `id`. The caller must keep the arena alive during the call.
#[inline]
pub(super) fn retain(id: usize, references: usize) {
    HOLDS.with(|holds| {
        let by_id = &mut holds.borrow_mut().by_id;
        match by_id.get_mut(id) {
            Some(hold) if hold.arena.is_some() => hold.references += references,
            _ => take_hold(by_id, id, references),
        }
    });
}

#[cold]
fn take_hold(by_id: &mut Vec<Hold>, id: usize, references: usize) {
    super::clean_up_at_exit();
    by_id.resize_with(by_id.len().max(id + 1), Hold::default);
    by_id[id].arena = Some(arena(id));
    by_id[id].references = references;
}

fn arena(id: usize) -> Arc<Arena> {
    registry().arenas[id].upgrade().expect("a reference into an arena keeps it alive")
}

#[inline]
pub(super) fn release(id: usize) {
    let has_become_idle = HOLDS.with(|holds| {
        let Holds { by_id, idle } = &mut *holds.borrow_mut();
        let hold = &mut by_id[id];
        hold.references -= 1;
        let has_become_idle = hold.references == 0 && !mem::replace(&mut hold.is_listed, true);
        if has_become_idle {
            idle.push(id);
        }
        has_become_idle
    });
    // During a run, the count may reach zero in every iteration of a loop, and taking the hold again needs a global
    // lock. So the release waits for the end of the run.
    if has_become_idle && !meter::is_running() {
        release_idle_arenas();
    }
}

/// Lets go of the arenas into which this thread has no more references.
pub(crate) fn release_idle_arenas() {
    let next = |holds: &ManuallyDrop<RefCell<Holds>>| {
        let Holds { by_id, idle } = &mut *holds.borrow_mut();
        let hold = &mut by_id[idle.pop()?];
        hold.is_listed = false;
        Some(hold.arena.take_if(|_| hold.references == 0))
    };
    while let Some(arena) = HOLDS.with(next) {
        drop(arena);
    }
    if super::HAS_EXITED.get() {
        shut_down();
    }
}

pub(super) fn shut_down() {
    HOLDS.with(|holds| {
        let Holds { by_id, idle } = &mut *holds.borrow_mut();
        while by_id.pop_if(|hold| hold.arena.is_none()).is_some() {}
        if by_id.is_empty() {
            *by_id = Vec::new();
            *idle = Vec::new();
        }
    });
}

impl Drop for Arena {
    fn drop(&mut self) {
        // SAFETY: no thread has a reference into the arena, and `dependencies` keeps alive the other arenas that its
        // objects point into. No header is freed until all contents are dropped.
        unsafe {
            // 1. Stop counting the arena's objects, so that dropping a reference from one to another does nothing.
            self.objects.iter().for_each(|object| object.as_ref().count.set(UNCOUNTED));
            for &object in &self.objects {
                // 2. Dropping an object subtracts its bytes from this thread's meter, and releases its references into
                // other arenas. Add both first, so that they balance.
                meter::allocated(footprint(object));
                children(object, |child, _| std::mem::forget(object::retain(child)));
            }
            for &object in &self.objects {
                // 3. Drop the contents of all objects, and only then free their memory.
                with_payload!(object.as_ref().kind, T => drop_contents::<T>(object));
            }
            for &object in &self.objects {
                with_payload!(object.as_ref().kind, T => deallocate::<T>(object));
            }
        }
        registry().free_ids.push(self.id);
        // A chain of arenas may be as long as a chain of loads, so it is dropped in a loop and not by recursion.
        let mut dependencies = mem::take(&mut self.dependencies);
        while let Some(dependency) = dependencies.pop() {
            if let Some(mut last) = Arc::into_inner(dependency) {
                dependencies.append(&mut last.dependencies);
            }
        }
    }
}

/// A frozen value that any thread may use. Clones share it, and nothing is copied.
///
/// ```
/// use staunch_starlark::Value;
///
/// let frozen = Value::list(["a".into(), "b".into()]).share();
/// let text = std::thread::spawn(move || frozen.open().to_string()).join().unwrap();
/// assert_eq!(text, r#"["a", "b"]"#);
/// ```
pub struct FrozenValue {
    /// This copy holds no count. `arena` keeps its object alive.
    value: ManuallyDrop<Value>,
    arena: Option<Arc<Arena>>,
}

// SAFETY: the value is no object, or one of the arena, and is only ever cloned, which counts on the thread that does so.
unsafe impl Send for FrozenValue {}
// SAFETY: as above.
unsafe impl Sync for FrozenValue {}

impl FrozenValue {
    /// The value, for use on this thread.
    pub fn open(&self) -> Value {
        Value::clone(&self.value)
    }

    fn new(value: &Value, arena: Option<Arc<Arena>>) -> Self {
        // SAFETY: the copy is never dropped, and `arena` keeps alive what it points to.
        Self { value: ManuallyDrop::new(unsafe { std::ptr::read(value) }), arena }
    }
}

impl Clone for FrozenValue {
    fn clone(&self) -> Self {
        Self::new(&self.value, self.arena.clone())
    }
}

impl fmt::Debug for FrozenValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.open().fmt(f)
    }
}

impl Value {
    /// Makes it immutable, with all that it holds: elements, fields, defaults, and what a closure has captured.
    pub fn freeze(&self) {
        let mut pending = Vec::new();
        let visit = |pending: &mut Vec<_>, object, header: &Header| {
            // Stop at a function's code. It leads to the globals of its module, which are frozen once the module has
            // run.
            if !header.flags.has(Flag::Frozen) && header.kind != Kind::Code {
                header.flags.set(Flag::Frozen, true);
                if header.kind.holds_values() {
                    pending.push(object);
                }
            }
        };
        if let (Some(object), Some(header)) = (self.pointer(), self.header()) {
            visit(&mut pending, object, header);
        }
        while let Some(object) = pending.pop() {
            // SAFETY: `self` keeps all that it reaches alive. A shared object is frozen already, so none is pending.
            unsafe {
                // The contents cannot be read in the middle of a change. Leave the object unfrozen, for a later call.
                if is_busy(object) {
                    object.as_ref().flags.set(Flag::Frozen, false);
                    continue;
                }
                // The function that owns a captured variable may still assign it.
                if object.as_ref().kind != Kind::ClosureCell {
                    with_payload!(object.as_ref().kind, T => parts::<T>(object).0.seal());
                }
                children(object, |child, header| visit(&mut pending, child, header));
            }
        }
    }

    /// Whether it was frozen. A value that is no object, such as a small number, always is.
    pub fn is_frozen(&self) -> bool {
        self.header().is_none_or(|header| header.flags.has(Flag::Frozen))
    }

    /// Freezes it for other threads to use. Of a function, this freezes the whole module too.
    ///
    /// # Panics
    ///
    /// If it reaches a container that is in the middle of a change, as only an [`Object`](crate::Object)'s `hash`,
    /// `equals` or `drop` can find one, or a value that has had 2³¹ references at once. Nothing is shared then.
    pub fn share(&self) -> FrozenValue {
        if let (Some(object), Some(0..)) = (self.pointer(), self.header().map(|header| header.count.get())) {
            // SAFETY: `self` keeps it alive.
            unsafe { move_to_arena(object) }
        }
        FrozenValue::new(self, self.header().map(|header| arena(!header.count.get() as usize)))
    }
}

/// # Safety
///
/// `root` is alive, and not shared.
unsafe fn move_to_arena(root: NonNull<Header>) {
    let mut objects = vec![root];
    let mut borrowed = Vec::new();
    let mut inner_references = 0;
    // SAFETY: `root` keeps alive all that it reaches, and this thread owns whatever of that is not shared yet.
    unsafe {
        // 1. Find the objects that are not shared yet. Count the references among them, and note in `borrowed` the
        // arena of each reference to an object that is shared already.
        root.as_ref().flags.set_mark(Mark::Seen);
        let mut next = 0;
        while let Some(&object) = objects.get(next) {
            next += 1;
            children(object, |child, header| match header.count.get() {
                shared @ ..0 => borrowed.push(!shared as usize),
                _ => {
                    inner_references += 1;
                    if header.flags.mark() == Mark::Unseen {
                        header.flags.set_mark(Mark::Seen);
                        objects.push(child);
                    }
                }
            });
        }

        // 2. Clear the marks, and refuse what cannot be shared while nothing has changed yet.
        objects.iter().for_each(|object| object.as_ref().flags.set_mark(Mark::Unseen));
        for &object in &objects {
            assert!(!is_busy(object), "a value was shared in the middle of a change");
            assert!(object.as_ref().is_local(), "a value was shared whose count of references has overflowed");
        }

        // 3. Make the arena. It keeps alive the older arenas that its objects point into.
        let mut needed = borrowed.clone();
        needed.sort_unstable();
        needed.dedup();
        let arena = register(objects, needed.into_iter().map(arena).collect());

        // 4. Hand each object over: freeze it, take it off this thread's meter, and replace its count by the arena's
        // id.
        let mut references = 0;
        for &object in &arena.objects {
            let header = object.as_ref();
            candidates::remove(header);
            move_to_current_account(object);
            meter::freed(footprint(object));
            with_payload!(header.kind, T => parts::<T>(object).0.seal());
            header.flags.set(Flag::Frozen, true);
            references += header.count.replace(!(arena.id as i32)) as usize;
        }

        // 5. The references from outside become this thread's count of the new arena. Those into older arenas are now
        // the new arena's, so the thread gives them up.
        retain(arena.id, references - inner_references);
    }
    borrowed.into_iter().for_each(release);
}

fn register(objects: Vec<NonNull<Header>>, dependencies: Vec<Arc<Arena>>) -> Arc<Arena> {
    let Registry { arenas, free_ids } = &mut *registry();
    let id = free_ids.pop().unwrap_or(arenas.len());
    assert!(id < i32::MAX as usize, "fewer than 2^31 arenas fit in memory");
    arenas.resize_with(arenas.len().max(id + 1), Weak::new);
    let arena = Arc::new(Arena { id, objects, dependencies });
    arenas[id] = Arc::downgrade(&arena);
    arena
}
