//! Heap objects. Each is one allocation with three parts: a [`Header`], a *payload* of a type that its [`Kind`] names,
//! and a *tail* of items whose number is fixed in the header.
//!
//! For example, a long string has an empty payload and its bytes in the tail. A list has no tail, since it must grow:
//! its payload points to a buffer.

use std::alloc::{self, Layout};
use std::cell::{Cell, RefCell};
use std::marker::PhantomData;
use std::mem::{self, ManuallyDrop};
use std::ops::Deref;
use std::ptr::{self, NonNull};
use std::slice;
use std::sync::atomic::{AtomicU32, Ordering};

use super::flags::{Flag, Flags};
use super::kinds::{Kind, with_payload};
use super::{Value, candidates, pool, shared, vectors};
use crate::runtime::buffer::check_length;
use crate::runtime::meter::accounts::{self, AccountId};
use crate::runtime::value::{Function, Tuple};
use crate::thread_locals::InlinedAccess;
use crate::{Result, meter};

/// How deeply the freeing of objects may nest. Deeper objects wait in the [`DropQueue`], so that freeing a long chain
/// does not overflow the native stack.
const DEEPEST_DROP: u32 = 48;

/// The count of an object that is never freed by its count: it overflowed, or its arena is being destroyed.
pub(super) const UNCOUNTED: i32 = 0;

#[repr(C, align(8))]
pub(super) struct Header {
    /// The reference count, if positive. A shared object stores `!id` of its arena here, which is negative.
    pub count: Cell<i32>,
    pub kind: Kind,
    pub flags: Flags,
    /// The account that pays for it. It means nothing once the object is shared.
    account: Cell<AccountId>,
    /// The number of items in the tail.
    length: u32,
    /// For an immutable object, its cached hash. For a mutable one, its position from 1 among the cycle collector's
    /// candidates. Zero means that there is none.
    pub hash_or_position: AtomicU32,
}

const _: () = assert!(size_of::<Header>() == 16);

#[repr(C)]
struct Object<T: Payload> {
    header: Header,
    payload: T,
    tail: [T::Item; 0],
}

/// What an object holds.
///
/// # Safety
///
/// `KIND` is this type's alone. `trace` visits each value that the payload or the tail owns, once, and no other, and
/// `seal` leaves nothing that a shared reference can change but atomics. Those values aside, the type is `Send + Sync`.
pub(crate) unsafe trait Payload: Sized + 'static {
    const KIND: Kind;
    type Item;

    fn trace(&self, _tail: &[Self::Item], _visit: &mut impl FnMut(&Value)) {}

    /// Whether the object is in the middle of a change, so that `trace` cannot look inside.
    fn is_busy(&self) -> bool {
        false
    }

    /// Makes it immutable.
    fn seal(&self) {}

    /// Drops whatever was stored in it after it was made, to break a cycle of garbage.
    fn clear(&self) {}

    /// The bytes of the payload's buffers. A buffer reports its own growth to the meter.
    fn footprint(&self) -> usize {
        0
    }

    /// The bytes that the payload holds outside buffers. The heap reports these to the meter, so they must never
    /// change.
    fn fixed_size(&self) -> usize {
        0
    }
}

/// A value that is known to be an object with this payload.
#[repr(transparent)]
pub(crate) struct Handle<T>(Value, PhantomData<T>);

/// The layout of an object whose tail has `length` items.
///
/// A long tail of bytes is rounded up by as much as an eighth, so that repeated appends to a string take linear time.
/// The capacity follows from the length, and need not be stored.
#[inline(always)]
fn layout<T: Payload>(length: usize) -> Layout {
    let size = mem::offset_of!(Object<T>, tail) + length * size_of::<T::Item>();
    let unit = if size_of::<T::Item>() == 1 && size > 128 { 1 << (size.ilog2() - 3) } else { 16 };
    // SAFETY: the alignment is a type's. `allocate` and `append_in_place` refuse a length of 2^32, so the size is far
    // from overflowing.
    unsafe { Layout::from_size_align_unchecked((size + unit - 1) & !(unit - 1), align_of::<Object<T>>()) }
}

/// An object with a count of 1 and a tail that is not initialised.
#[inline(always)]
fn allocate<T: Payload>(payload: T, length: usize) -> NonNull<Object<T>> {
    // A panic below leaks the payload. To be dropped then, it would have to go through the stack, and copying it from
    // there stalls the processor.
    let payload = ManuallyDrop::new(payload);
    assert!(length <= u32::MAX as usize, "a string or a tuple has fewer than 2^32 elements");
    let layout = layout::<T>(length);
    meter::allocated(layout.size() + payload.fixed_size());
    // SAFETY: the layout has room for the header and the payload, so it is not empty.
    unsafe {
        let object = pool::allocate(layout);
        let header = Header {
            count: Cell::new(1),
            kind: T::KIND,
            flags: Flags::default(),
            account: Cell::new(accounts::current()),
            length: length as u32,
            hash_or_position: AtomicU32::new(0),
        };
        let object = object.cast::<Object<T>>();
        (&raw mut (*object.as_ptr()).header).write(header);
        (&raw mut (*object.as_ptr()).payload).write(ManuallyDrop::into_inner(payload));
        object
    }
}

#[inline(always)]
fn tail_of<T: Payload>(object: NonNull<Object<T>>) -> *mut T::Item {
    object.as_ptr().wrapping_byte_add(mem::offset_of!(Object<T>, tail)).cast()
}

/// The payload and the tail.
///
/// # Safety
///
/// `object` is alive for `'a`, and of the kind of `T`.
#[inline(always)]
pub(super) unsafe fn parts<'a, T: Payload>(object: NonNull<Header>) -> (&'a T, &'a [T::Item]) {
    let typed = object.cast::<Object<T>>();
    // SAFETY: by the contract. The tail starts within the object or at its end, so its address is not null.
    unsafe {
        let tail = object.byte_add(mem::offset_of!(Object<T>, tail)).cast();
        (&(*typed.as_ptr()).payload, NonNull::slice_from_raw_parts(tail, object.as_ref().length as usize).as_ref())
    }
}

impl<T: Payload> Handle<T> {
    /// Allocates an object with no tail. It is small, so the memory limit is not checked until the next checkpoint.
    #[inline(always)]
    pub fn new(payload: T) -> Self {
        Self::with_tail(payload, std::iter::empty())
    }

    /// Allocates an object without checking the memory limit. The tail must be short, or the caller must have called
    /// `meter::afford` for it.
    #[inline(always)]
    pub fn with_tail(payload: T, mut items: impl ExactSizeIterator<Item = T::Item>) -> Self {
        let length = items.len();
        let object = allocate(payload, length);
        for index in 0..length {
            // SAFETY: `index` is within the tail. A panic leaks the object, which nothing has seen.
            unsafe { tail_of(object).add(index).write(items.next().expect("the iterator knows its length")) }
        }
        // SAFETY: this is the first count.
        Self(unsafe { Value::from_object(object.cast()) }, PhantomData)
    }

    #[inline(always)]
    pub fn try_with_tail(payload: T, items: impl ExactSizeIterator<Item = T::Item>) -> Result<Self> {
        check_length(items.len())?;
        meter::afford(items.len().saturating_mul(size_of::<T::Item>()))?;
        Ok(Self::with_tail(payload, items))
    }

    #[inline(always)]
    pub(super) fn raw(&self) -> NonNull<Header> {
        // SAFETY: a handle is an object.
        unsafe { self.0.pointer().unwrap_unchecked() }
    }

    #[inline(always)]
    pub(super) fn header(&self) -> &Header {
        // SAFETY: the handle keeps its object alive.
        unsafe { self.raw().as_ref() }
    }

    #[inline(always)]
    pub fn tail(&self) -> &[T::Item] {
        // SAFETY: the handle keeps its object alive, and knows its kind.
        unsafe { parts::<T>(self.raw()).1 }
    }

    #[inline(always)]
    pub fn value(&self) -> &Value {
        &self.0
    }

    /// Makes the current account pay for the object, before a change that may grow or shrink it.
    #[inline(always)]
    pub(super) fn move_to_current_account(&self) {
        // SAFETY: the handle keeps its object alive.
        unsafe { move_to_current_account(self.raw()) }
    }

    /// The hash of an immutable object, which `compute` gives the first time. It must not give zero.
    #[inline(always)]
    pub fn cached_hash<E>(&self, compute: impl FnOnce() -> Result<u32, E>) -> Result<u32, E> {
        const { assert!(!T::KIND.is_mutable()) };
        let hash_or_position = &self.header().hash_or_position;
        match hash_or_position.load(Ordering::Relaxed) {
            0 => compute().inspect(|&hash| hash_or_position.store(hash, Ordering::Relaxed)),
            hash => Ok(hash),
        }
    }
}

impl<T: Payload<Item = u8>> Handle<T> {
    /// An object whose tail is `pieces`, one after the other.
    #[inline(always)]
    pub fn with_bytes<const N: usize>(payload: T, pieces: [&[u8]; N]) -> Self {
        let object = allocate(payload, pieces.iter().map(|piece| piece.len()).sum());
        let mut end = tail_of(object);
        // SAFETY: the tail has room for all the pieces, and this is the first count.
        unsafe {
            for piece in pieces {
                vectors::copy_bytes(piece, end);
                end = end.add(piece.len());
            }
            Self(Value::from_object(object.cast()), PhantomData)
        }
    }

    /// An object with a tail of `length` bytes, which `fill` writes over zeros.
    #[inline(always)]
    pub fn filled(payload: T, length: usize, fill: impl FnOnce(&mut [u8])) -> Self {
        let object = allocate(payload, length);
        // SAFETY: the tail has this length, nothing else has seen the object, and this is its first count.
        unsafe {
            tail_of(object).write_bytes(0, length);
            fill(slice::from_raw_parts_mut(tail_of(object), length));
            Self(Value::from_object(object.cast()), PhantomData)
        }
    }

    /// Adds to the tail, if nothing else refers to the object and that pays; says whether it did.
    pub fn append_in_place(&mut self, bytes: &[u8]) -> Result<bool> {
        const { assert!(!T::KIND.holds_values()) };
        if !self.0.is_unique() {
            return Ok(false);
        }
        let before = self.tail().len();
        let after = self.tail().len() + bytes.len();
        check_length(after)?;
        let old = layout::<T>(before);
        let new = layout::<T>(after);
        // A small object that outgrows its block is copied faster than it is reallocated.
        if new != old && new.size() <= pool::LARGEST {
            return Ok(false);
        }
        self.move_to_current_account();
        meter::afford(new.size() - old.size())?;
        meter::charge_bytes(bytes.len())?;
        // SAFETY: the one reference is borrowed mutably, so nothing sees the object change or move, and `bytes` is not
        // part of it. An object that holds no values is no candidate, so no list has its address.
        unsafe {
            let mut object = self.raw().cast::<u8>();
            if new != old {
                let moved = alloc::realloc(object.as_ptr(), old, new.size());
                object = NonNull::new(moved).unwrap_or_else(|| alloc::handle_alloc_error(new));
                meter::allocated(new.size() - old.size());
                ptr::write(&raw mut self.0, Value::from_object(object.cast()));
            }
            vectors::copy_bytes(bytes, tail_of(object.cast::<Object<T>>()).add(before));
            let header = object.cast::<Header>().as_mut();
            header.length = after as u32;
            header.hash_or_position = AtomicU32::new(0);
        }
        Ok(true)
    }
}

impl Handle<Tuple> {
    /// A tuple of `2 * count` values: the two that `pair` gives for 0, then those for 1, and so on.
    #[inline(always)]
    pub fn with_pairs(count: usize, pair: impl Fn(usize) -> [Value; 2]) -> Result<Self> {
        let length = count.saturating_mul(2);
        check_length(length)?;
        meter::afford(length * size_of::<Value>())?;
        let object = allocate(Tuple {}, length);
        // SAFETY: the pairs fill the tail, and this is the first count. A panic leaks the object, which nothing has seen.
        unsafe {
            (0..count).for_each(|index| tail_of(object).cast::<[Value; 2]>().add(index).write(pair(index)));
            Ok(Self(Value::from_object(object.cast()), PhantomData))
        }
    }
}

impl Handle<Function> {
    /// Notes that it has been called, unless it is shared and so cannot be written to.
    pub fn record_call(&self) {
        if self.header().is_local() {
            self.header().flags.set(Flag::Called, true);
        }
    }

    pub fn was_called(&self) -> bool {
        self.header().flags.has(Flag::Called)
    }
}

impl<T: Payload> Deref for Handle<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: the handle keeps its object alive, and knows its kind.
        unsafe { parts::<T>(self.raw()).0 }
    }
}

impl<T: Payload> Clone for Handle<T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        // SAFETY: the handle keeps its object alive.
        Self(unsafe { retain(self.raw()) }, PhantomData)
    }
}

impl<T: Payload> From<Handle<T>> for Value {
    #[inline(always)]
    fn from(handle: Handle<T>) -> Self {
        handle.0
    }
}

impl Value {
    /// The kind of an object.
    #[inline(always)]
    pub(crate) fn kind(&self) -> Option<Kind> {
        self.header().map(|header| header.kind)
    }

    #[inline(always)]
    pub(crate) fn cast<T: Payload>(&self) -> Option<&Handle<T>> {
        // SAFETY: a handle has the layout of a value, and this is of its kind.
        (self.kind() == Some(T::KIND)).then(|| unsafe { &*ptr::from_ref(self).cast() })
    }

    /// Like `cast`, for a value whose kind the compiler or a method lookup has established. Panics on another kind.
    #[inline(always)]
    pub(crate) fn known<T: Payload>(&self) -> &Handle<T> {
        self.cast().expect("the kind is known")
    }

    #[inline(always)]
    pub(crate) fn cast_mut<T: Payload>(&mut self) -> Option<&mut Handle<T>> {
        // SAFETY: as in `cast`; and whatever handle is stored through the result is a value.
        (self.kind() == Some(T::KIND)).then(|| unsafe { &mut *ptr::from_mut(self).cast() })
    }

    #[inline(always)]
    pub(crate) fn into_handle<T: Payload>(self) -> Result<Handle<T>, Self> {
        if self.kind() == Some(T::KIND) { Ok(Handle(self, PhantomData)) } else { Err(self) }
    }

    /// Whether this is the only reference to an object, so that a change to it cannot be seen.
    #[inline(always)]
    pub(crate) fn is_unique(&self) -> bool {
        self.header().is_some_and(|header| header.count.get() == 1)
    }
}

impl Header {
    /// Whether it belongs to this thread, and is counted.
    #[inline(always)]
    pub fn is_local(&self) -> bool {
        self.count.get() > 0
    }
}

/// One more reference to `object`.
///
/// # Safety
///
/// It is alive.
#[inline(always)]
pub(super) unsafe fn retain(object: NonNull<Header>) -> Value {
    // SAFETY: by the contract. Either way the count is taken.
    unsafe {
        match object.as_ref().count.get().wrapping_add(1) {
            count @ 2.. => {
                object.as_ref().count.set(count);
                Value::from_object(object)
            }
            _ => Value::from_object(retain_unusual(object)),
        }
    }
}

/// The slow path of [`retain`]. It gives `object` back, hidden from the optimiser, so that each place that clones a value
/// need not keep that in a saved register across this call.
///
/// # Safety
///
/// It is alive.
#[cold]
#[inline(never)]
unsafe extern "C" fn retain_unusual(object: NonNull<Header>) -> NonNull<Header> {
    // SAFETY: by the contract.
    let count = unsafe { &object.as_ref().count };
    match count.get() {
        UNCOUNTED => {}
        i32::MAX => count.set(UNCOUNTED),
        shared => shared::retain(!shared as usize, 1),
    }
    std::hint::black_box(object)
}

/// # Safety
///
/// The caller gives up one count of `object`.
#[inline(always)]
pub(super) unsafe fn release(object: NonNull<Header>) {
    // SAFETY: by the contract.
    unsafe {
        match object.as_ref().count.get() {
            count @ 2.. => object.as_ref().count.set(count - 1),
            _ => release_last(object),
        }
    }
}

/// The objects whose freeing is put off because it was nested [`DEEPEST_DROP`] deep. The outermost call frees them.
struct DropQueue {
    depth: Cell<u32>,
    has_waiting: Cell<bool>,
    waiting: ManuallyDrop<RefCell<Vec<NonNull<Header>>>>,
}

thread_local! {
    static DROP_QUEUE: DropQueue = const {
        DropQueue {
            depth: Cell::new(0),
            has_waiting: Cell::new(false),
            waiting: ManuallyDrop::new(RefCell::new(Vec::new())),
        }
    };
}

/// The slow path of [`release`]. It has the C ABI so that it cannot unwind: callers that drop a value then need no
/// clean-up code for a panic.
///
/// # Safety
///
/// The caller gives up one count of `object`, which is shared, is not counted, or has no other.
#[inline(never)]
unsafe extern "C" fn release_last(object: NonNull<Header>) {
    // SAFETY: by the contract.
    unsafe {
        match object.as_ref().count.get() {
            1 => with_payload!(object.as_ref().kind, T => free::<T>(object)),
            count => release_unusual(count),
        }
    }
}

#[cold]
#[inline(never)]
extern "C" fn release_unusual(count: i32) {
    if count != UNCOUNTED {
        shared::release(!count as usize);
    }
}

/// Destroys an object now, or has the outermost call do so.
///
/// # Safety
///
/// `object` is of the kind of `T`, and nothing refers to it but the collector's list of candidates.
#[inline(never)]
unsafe extern "C" fn free<T: Payload>(object: NonNull<Header>) {
    // SAFETY: by the contract. It is taken off that list first.
    unsafe {
        if !T::KIND.holds_values() {
            return destroy::<T>(object);
        }
        if T::KIND.is_mutable() {
            candidates::remove(object.as_ref());
        }
        let depth = DROP_QUEUE.with_inlined(|queue| queue.depth.get());
        if depth == DEEPEST_DROP {
            return DROP_QUEUE.with_inlined(|queue| queue.postpone(object));
        }
        DROP_QUEUE.with_inlined(|queue| queue.depth.set(depth + 1));
        destroy::<T>(object);
        if depth == 0 && DROP_QUEUE.with_inlined(|queue| queue.has_waiting.get()) {
            DROP_QUEUE.with_inlined(DropQueue::empty);
        }
        DROP_QUEUE.with_inlined(|queue| queue.depth.set(depth));
    }
}

impl DropQueue {
    #[cold]
    fn postpone(&self, object: NonNull<Header>) {
        self.waiting.borrow_mut().push(object);
        self.has_waiting.set(true);
    }

    #[cold]
    fn empty(&self) {
        while let Some(object) = { self.waiting.borrow_mut().pop() } {
            // SAFETY: the queue has had its last count since it was postponed.
            unsafe { release_last(object) }
        }
        self.has_waiting.set(false);
        self.waiting.take();
    }
}

/// # Safety
///
/// `object` is of the kind of `T`, and nothing refers to it.
#[inline(always)]
unsafe fn destroy<T: Payload>(object: NonNull<Header>) {
    // SAFETY: by the contract.
    unsafe {
        move_to_current_account(object);
        drop_contents::<T>(object);
        deallocate::<T>(object);
    }
}

/// # Safety
///
/// `object` is of the kind of `T`, and its contents are not used again.
#[inline(always)]
pub(super) unsafe fn drop_contents<T: Payload>(object: NonNull<Header>) {
    let typed = object.cast::<Object<T>>();
    // SAFETY: by the contract.
    unsafe {
        meter::freed((*typed.as_ptr()).payload.fixed_size());
        ptr::drop_in_place(&raw mut (*typed.as_ptr()).payload);
        (0..object.as_ref().length as usize).for_each(|index| ptr::drop_in_place(tail_of(typed).add(index)));
    }
}

/// # Safety
///
/// `object` is of the kind of `T`, and is not used again.
#[inline(always)]
pub(super) unsafe fn deallocate<T: Payload>(object: NonNull<Header>) {
    // SAFETY: by the contract; the length gives the layout that it was allocated with.
    unsafe {
        let layout = layout::<T>(object.as_ref().length as usize);
        meter::freed(layout.size());
        pool::free(object.cast(), layout);
    }
}

/// Moves the bytes of `object` to the current account, if another account paid for them. Call this before resizing or
/// freeing an object, since the meter books every change to the current account.
///
/// # Safety
///
/// It is alive.
#[inline(always)]
pub(super) unsafe fn move_to_current_account(object: NonNull<Header>) {
    #[cold]
    #[inline(never)]
    unsafe fn transfer(object: NonNull<Header>) {
        // SAFETY: by the contract. Other threads may read the header of a shared object, so that is left as it is.
        unsafe {
            let header = object.as_ref();
            if header.is_local() {
                accounts::transfer(header.account.replace(accounts::current()), footprint(object));
            }
        }
    }
    // SAFETY: by the contract.
    unsafe {
        if object.as_ref().account.get() != accounts::current() {
            transfer(object);
        }
    }
}

/// All the memory that the meter counts for `object`.
///
/// # Safety
///
/// It is alive.
pub(super) unsafe fn footprint(object: NonNull<Header>) -> usize {
    // SAFETY: by the contract.
    unsafe {
        with_payload!(object.as_ref().kind, T => {
            let (payload, tail) = parts::<T>(object);
            layout::<T>(tail.len()).size() + payload.footprint() + payload.fixed_size()
        })
    }
}

/// Visits the objects that `object` refers to, once for each reference.
///
/// # Safety
///
/// It is alive, and `visit` changes no object but in its header.
#[inline]
pub(super) unsafe fn children(object: NonNull<Header>, mut visit: impl FnMut(NonNull<Header>, &Header)) {
    let mut visit = |value: &Value| {
        if let (Some(child), Some(header)) = (value.pointer(), value.header()) {
            visit(child, header);
        }
    };
    // SAFETY: by the contract.
    unsafe {
        with_payload!(object.as_ref().kind, T => {
            let (payload, tail) = parts::<T>(object);
            payload.trace(tail, &mut visit);
        })
    }
}

/// Whether `object` is in the middle of a change.
///
/// # Safety
///
/// It is alive.
pub(super) unsafe fn is_busy(object: NonNull<Header>) -> bool {
    // SAFETY: by the contract.
    unsafe { with_payload!(object.as_ref().kind, T => parts::<T>(object).0.is_busy()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_object_whose_count_overflows_is_kept_for_good() {
        let ring = Value::list([Value::NONE]);
        ring.set_index(&0.into(), ring.clone()).unwrap();
        ring.header().unwrap().count.set(i32::MAX - 1);
        let copies = [(); 3].map(|()| ring.clone());
        assert_eq!(ring.header().unwrap().count.get(), UNCOUNTED);
        drop(copies);
        crate::collect_cycles();
        assert_eq!((ring.header().unwrap().count.get(), ring.to_string()), (UNCOUNTED, "[[...]]".into()));
    }
}
