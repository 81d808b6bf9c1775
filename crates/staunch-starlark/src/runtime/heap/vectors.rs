//! What a `Vec` does too slowly when it is short: allocate, fill and free. Each function here is meant to be inlined.

use std::alloc::Layout;
use std::mem::ManuallyDrop;
use std::ptr::NonNull;

use super::pool;

/// The bytes of the largest vector whose memory can come from the pool.
pub(crate) const LARGEST_POOLED: usize = pool::LARGEST;

/// An empty vector with room for at least `capacity` items. A small one takes its memory from the pool.
#[inline(always)]
pub(crate) fn with_capacity<T>(capacity: usize) -> Vec<T> {
    if size_of::<T>() == 0 || capacity == 0 {
        return Vec::new();
    }
    let is_small_text = size_of::<T>() == 1 && capacity < pool::LARGEST;
    let capacity = if is_small_text { capacity.next_multiple_of(4 * pool::UNIT) } else { capacity };
    let layout = Layout::array::<T>(capacity).expect("a buffer is far smaller than the address space");
    // SAFETY: the size is not zero, and the block is one of the global allocator's, with the layout of the vector.
    unsafe { Vec::from_raw_parts(pool::allocate(layout).cast().as_ptr(), 0, capacity) }
}

/// Drops a vector, and offers its memory to the pool.
#[inline(always)]
pub(crate) fn recycle<T>(vector: Vec<T>) {
    let mut vector = ManuallyDrop::new(vector);
    let size = vector.capacity() * size_of::<T>();
    // SAFETY: the vector is not used again. If it has any bytes, they are a block with this layout.
    unsafe {
        vector.iter_mut().for_each(|item| std::ptr::drop_in_place(item));
        if size > 0 {
            let layout = Layout::from_size_align_unchecked(size, align_of::<T>());
            pool::free(NonNull::new_unchecked(vector.as_mut_ptr()).cast(), layout);
        }
    }
}

/// Moves the items to a new block with room for at least `capacity`.
#[inline(always)]
pub(crate) fn reallocate<T>(vector: &mut Vec<T>, capacity: usize) {
    let length = vector.len();
    let mut old = std::mem::replace(vector, with_capacity(capacity.max(length)));
    if length > 0 {
        // SAFETY: the new block has room for the items, and the old vector forgets them.
        unsafe {
            vector.as_mut_ptr().copy_from_nonoverlapping(old.as_ptr(), length);
            vector.set_len(length);
            old.set_len(0);
        }
    }
    recycle(old);
}

/// Appends `item`, and gives it in its place. Panics if there is no spare capacity.
#[inline(always)]
pub(crate) fn push<T>(vector: &mut Vec<T>, item: T) -> &T {
    let length = vector.len();
    assert!(length != vector.capacity(), "the caller has made room");
    // SAFETY: the place is within the capacity, and nothing sees the new length before the place is written.
    unsafe {
        let place = vector.as_mut_ptr().add(length);
        vector.set_len(length + 1);
        place.write(item);
        &*place
    }
}

/// Appends `items`, or as many of them as fit in the spare capacity.
#[inline(always)]
pub(crate) fn append<T>(vector: &mut Vec<T>, items: impl Iterator<Item = T>) {
    let mut length = vector.len();
    for (place, item) in vector.spare_capacity_mut().iter_mut().zip(items) {
        place.write(item);
        length += 1;
    }
    // SAFETY: that many items are initialised. A panic in `items` only leaks those that were written.
    unsafe { vector.set_len(length) }
}

/// Appends `bytes`. Panics unless they fit in the spare capacity.
#[inline(always)]
pub(crate) fn append_bytes(vector: &mut Vec<u8>, bytes: &[u8]) {
    let length = vector.len() + bytes.len();
    // SAFETY: the slice shows that there is room, and the copy initialises all of it.
    unsafe {
        copy_bytes(bytes, vector.spare_capacity_mut()[..bytes.len()].as_mut_ptr().cast());
        vector.set_len(length);
    }
}

/// Copies `from` to the start of `to`, and gives the rest of `to`. Panics if that is too short.
#[inline(always)]
pub(crate) fn write_bytes<'a>(from: &[u8], to: &'a mut [u8]) -> &'a mut [u8] {
    let (place, rest) = to.split_at_mut(from.len());
    // SAFETY: the two have one length.
    unsafe { copy_bytes(from, place.as_mut_ptr()) };
    rest
}

/// Copies a short slice as its start and its end, which may overlap. That spares a call of `memcpy`.
///
/// # Safety
///
/// `to` has room for the bytes, and is apart from them.
#[inline(always)]
pub(super) unsafe fn copy_bytes(from: &[u8], to: *mut u8) {
    let length = from.len();
    // SAFETY: by the contract, since each call below stays within `length`.
    let copy =
        |offset: usize, count| unsafe { to.add(offset).copy_from_nonoverlapping(from.as_ptr().add(offset), count) };
    macro_rules! copy_ends {
        ($count:literal) => {{
            copy(0, $count);
            copy(length - $count, $count);
        }};
    }
    if length >= 8 {
        match length {
            ..=16 => copy_ends!(8),
            17..=32 => copy_ends!(16),
            _ => copy(0, length),
        }
    } else if length >= 4 {
        copy_ends!(4);
    } else if length > 0 {
        copy(length / 2, 1);
        copy_ends!(1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_of_every_length_are_copied_exactly() {
        let bytes = Vec::from_iter(1..=70);
        for length in 0..bytes.len() {
            let mut vector = with_capacity(length + 1);
            append(&mut vector, [0].into_iter());
            append_bytes(&mut vector, &bytes[..length]);
            assert_eq!(vector, Vec::from_iter(0..=length as u8));
            recycle(vector);
            let mut zeros = [0; 70];
            assert!(write_bytes(&bytes[..length], &mut zeros).iter().all(|&byte| byte == 0));
            assert_eq!(zeros[..length], bytes[..length]);
        }
    }
}
