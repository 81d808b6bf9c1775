//! Whose memory is whose, when several [`Thread`](crate::Thread)s share an operating-system thread.
//!
//! Each `Thread` has an account, and the host has one for what it makes outside any run. One account is *current*: that
//! of the outermost run, or else the host's. Allocating and freeing change only the current account, which keeps them
//! to one addition.
//!
//! Every object records the account that paid for it. Before an object of another account is changed or freed, its bytes
//! are [transferred](transfer) to the current account. So freeing it gives room back to the thread that paid for it, and
//! to no other.

use std::cell::RefCell;

use super::{METER, Meter};
use crate::thread_locals::InlinedAccess;

/// How many accounts are tried for reuse before a new one is added.
const REUSE_ATTEMPTS: usize = 8;

/// Names an account. It has to fit in the header of an object.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct AccountId(u16);

impl AccountId {
    pub const HOST: Self = Self(0);
}

#[derive(Clone, Copy, Default)]
struct Entry {
    /// The bytes that the account has paid for. For the current account this is out of date: see `Meter::balance`.
    balance: isize,
    /// The `Thread`s that use it.
    users: usize,
}

struct Ledger {
    entries: Vec<Entry>,
    /// Where the search for an account to reuse goes on.
    cursor: usize,
}

/// Gives `None` while the operating-system thread is ending, when the ledger may be gone already.
fn with_ledger<T>(work: impl FnOnce(&mut Ledger) -> T) -> Option<T> {
    thread_local! {
        static LEDGER: RefCell<Ledger> =
            RefCell::new(Ledger { entries: vec![Entry { balance: 0, users: 1 }], cursor: 0 });
    }
    LEDGER.try_with(|ledger| work(&mut ledger.borrow_mut())).ok()
}

impl Ledger {
    fn entry(&mut self, id: AccountId) -> &mut Entry {
        &mut self.entries[usize::from(id.0)]
    }

    /// The position of an account for a new `Thread`.
    fn find_free_account(&mut self) -> usize {
        // 1. Reuse an account whose thread and values are all gone.
        let mut emptiest = None;
        for _ in 0..REUSE_ATTEMPTS {
            self.cursor = (self.cursor + 1) % self.entries.len();
            let Entry { balance, users } = self.entries[self.cursor];
            if users == 0 && balance == 0 {
                return self.cursor;
            }
            let candidate = (users, balance, self.cursor);
            emptiest = Some(emptiest.map_or(candidate, |best| candidate.min(best)));
        }
        // 2. If the ids have run out, take an account over with its balance. The new thread then has less room, not more.
        if let Some((_, _, position)) = emptiest.filter(|_| self.entries.len() > usize::from(u16::MAX)) {
            return position;
        }
        // 3. Add one.
        self.entries.push(Entry::default());
        self.entries.len() - 1
    }
}

/// A `Thread`'s account. It is not reused before this is dropped.
pub(crate) struct Account(AccountId);

impl Account {
    pub fn open() -> Self {
        let id = with_ledger(|ledger| {
            let position = ledger.find_free_account();
            ledger.entries[position].users += 1;
            AccountId(position as u16)
        });
        Self(id.unwrap_or(AccountId::HOST))
    }

    pub fn id(&self) -> AccountId {
        self.0
    }
}

impl Drop for Account {
    fn drop(&mut self) {
        with_ledger(|ledger| ledger.entry(self.0).users -= 1);
    }
}

/// The account that pays for what is allocated now.
#[inline(always)]
pub(crate) fn current() -> AccountId {
    METER.with_inlined(|meter| meter.account.get())
}

/// Moves `bytes` from the account `from` to the current one, which is another.
pub(crate) fn transfer(from: AccountId, bytes: usize) {
    with_ledger(|ledger| ledger.entry(from).balance -= bytes as isize);
    METER.with_inlined(|meter| {
        meter.used_by_others.update(|others| others - bytes as isize);
        meter.set_threshold();
    });
}

impl Meter {
    /// Makes `account` the current one.
    pub(super) fn switch_to(&self, account: AccountId) {
        let total = self.used.get() as isize;
        let previous = self.account.replace(account);
        let balance = with_ledger(|ledger| {
            ledger.entry(previous).balance = total - self.used_by_others.get();
            ledger.entry(account).balance
        });
        self.used_by_others.set(total - balance.unwrap_or(0));
    }

    /// The balance of the current account, which is what its memory limit applies to.
    pub(super) fn balance(&self) -> usize {
        (self.used.get() as isize - self.used_by_others.get()).max(0) as usize
    }
}
