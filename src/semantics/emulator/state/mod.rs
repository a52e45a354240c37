//! What a running wave holds, and the record of how it came to hold it.

pub(super) mod banks;
pub(super) mod machine;
pub(super) mod records;
pub(super) mod registers;
pub(super) mod slice;
pub(super) mod trace;
pub(super) mod uses;
