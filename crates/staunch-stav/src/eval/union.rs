//! `union`. It is the only way to change a map, so programs often call it once for each entry, and it must not copy the
//! map each time. A map is a sorted array of pairs.

use staunch_core::Span;

use super::calls::Callee;
use super::{Machine, Run};

use crate::sorting::sort_pairs;
use crate::value::{ELEMENT, Items, Value};

/// Shifting this many entries costs one step.
const MOVES_IN_A_STEP: usize = 8;

impl<'p> Machine<'p> {
    /// Puts the entries of the smaller map into the larger, in place if nothing else holds that.
    #[inline(never)]
    pub(super) fn union(&mut self, first: Value, second: Value, span: Span) -> Run {
        let does_smaller_win = second.length() <= first.length();
        let (larger, smaller) = if does_smaller_win { (first, second) } else { (second, first) };
        let old = larger.pairs();
        let mut position = 0;
        let mut added = Vec::new();
        let mut replaced = Vec::new();

        // Find the position of each entry of the smaller map in the larger. Both are sorted, so each search starts
        // where the last one ended.
        for pair @ [key, _] in smaller.pairs() {
            self.meter.spend(1, span)?;
            self.charge_search(&larger, key, span)?;
            let found = old[position..].binary_search_by(|[other, _]| other.order(key));
            position += found.unwrap_or_else(|before| before);
            match found {
                Ok(_) if does_smaller_win => replaced.push((position, pair)),
                Ok(_) => {}
                Err(_) => added.push((position, pair)),
            }
        }

        // Work out the new height. It needs a full scan only if a replaced value may have been the highest.
        let Some(highest) = added.iter().chain(&replaced).map(|(_, [_, value])| value.height() + 1).max() else {
            return Ok(larger);
        };
        let may_be_lower = highest < larger.height()
            && replaced.iter().any(|&(position, _)| old[position][1].height() + 1 == larger.height());
        let height = highest.max(larger.height());
        let moved = added.first().map_or(0, |first| old.len() - first.0);

        self.meter.spend(if may_be_lower { old.len() } else { moved } / MOVES_IN_A_STEP, span)?;

        // Apply the changes.
        let mut items = self.with_room(larger, added.len(), span)?;
        let pairs = items.make_mut().as_chunks_mut().0;
        replaced.into_iter().for_each(|(position, pair)| pairs[position].clone_from(pair));
        insert(pairs, &added);
        Ok(Value::Map(if may_be_lower { self.meter.height(&items, span)? } else { height }, items))
    }

    /// The items of `map`, copied if they are shared, followed by blank pairs for `added` entries.
    fn with_room(&mut self, map: Value, added: usize, span: Span) -> Run<Items> {
        let length = map.length() + added;
        let Value::Map(_, mut items) = map else { unreachable!("the checker let `union` through on no map") };
        if items.is_unique() {
            self.meter.grow_collection(2 * added, length, span)?;
        } else {
            self.meter.map(length, span)?;
            let shared = std::mem::replace(&mut items, Items::with_capacity(2 * length));
            items.extend_from_slice(&shared);
        }
        items.extend(std::iter::repeat_n(Value::None, 2 * added));
        Ok(items)
    }

    /// Runs a `fold` whose function is `union(accumulator, …)`; see [`FoldShape`](crate::program::FoldShape). It
    /// collects the entries of every round, and sorts them once.
    #[inline(never)]
    pub(super) fn fold_unions(
        &mut self,
        start: &Value,
        items: impl Iterator<Item = Value>,
        function: Callee<'p>,
        span: Span,
    ) -> Run {
        self.meter.allocate(size_of_val(start.items()), span)?;
        let mut pairs = start.pairs().to_vec();
        for item in items {
            let more = self.accumulate(function, Value::Map(1, Items::new()), item)?;
            self.meter.allocate(more.items().len() * ELEMENT, span)?;
            pairs.extend_from_slice(more.pairs());
        }
        self.meter.sort(pairs.iter().map(|pair| &pair[0]), span)?;
        // Among equal keys the last must win. Reversing puts it first, where the stable sort and `dedup_by` keep it.
        pairs.reverse();
        sort_pairs(&mut pairs);
        pairs.dedup_by(|later, earlier| later[0].order(&earlier[0]).is_eq());
        self.meter.map(pairs.len(), span)?;
        let items = Items::from(pairs.into_flattened());
        Ok(Value::Map(self.meter.height(&items, span)?, items))
    }
}

/// Inserts each of `added` before the entry that is now at its position. `pairs` ends in one blank for each of them.
/// Working from the back moves each old entry only once.
fn insert(pairs: &mut [[Value; 2]], added: &[(usize, &[Value; 2])]) {
    let mut end = pairs.len() - added.len();
    for (earlier, &(position, pair)) in added.iter().enumerate().rev() {
        let blanks = earlier + 1;
        // A rotation is a fast copy, but moves the blanks too. If they outnumber the entries, a swap does less work.
        if blanks <= end - position {
            pairs[position..end + blanks].rotate_right(blanks);
        } else {
            let (entries, rest) = pairs[position..].split_at_mut(blanks);
            entries[..end - position].swap_with_slice(&mut rest[..end - position]);
        }
        pairs[position + earlier].clone_from(pair);
        end = position;
    }
}
