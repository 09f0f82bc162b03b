//! Reads what the host lends, and keeps panics from reaching it.
//!
//! Each unsafe function here takes pointers from the host, and its result lasts only as long as they do.

use std::panic::{catch_unwind, AssertUnwindSafe};
use std::{slice, str};

use crate::abi::*;

pub const fn lend(text: &str) -> scoria_str {
    scoria_str {
        data: text.as_ptr(),
        size: text.len(),
    }
}

/// The ABI allows a null pointer for no items, but a Rust slice does not.
pub unsafe fn items<'a, T>(first: *const T, count: usize) -> &'a [T] {
    if count == 0 {
        &[]
    } else {
        slice::from_raw_parts(first, count)
    }
}

/// The string under a key of a JSON object, which may be absent.
pub unsafe fn string_in<'a>(object: *const scoria_value, key: &str) -> Option<&'a str> {
    let object = object
        .as_ref()
        .filter(|value| value.kind == SCORIA_OBJECT)?;
    let member = items(object.data.cast::<scoria_value>(), object.size as usize)
        .iter()
        .find(|member| items(member.key, member.key_size.into()) == key.as_bytes())
        .filter(|member| member.kind == SCORIA_STRING)?;
    str::from_utf8(items(member.data.cast(), member.size as usize)).ok()
}

impl scoria_host {
    pub unsafe fn node(&self, index: u32) -> &scoria_node {
        let cluster = &*self.cluster;
        &*items(cluster.nodes, cluster.node_count as usize)[index as usize]
    }

    /// Gives the words for a refusal or a fault.
    pub unsafe fn explain(&self, words: &str) {
        (self.explain)(self.context, lend(words));
    }

    /// Runs a hook, and turns a panic into a fault. One that left the hook would end the scheduler.
    pub unsafe fn guard(&self, hook: impl FnOnce() -> scoria_status) -> scoria_status {
        catch_unwind(AssertUnwindSafe(hook)).unwrap_or_else(|cause| {
            let formatted = cause.downcast_ref::<String>().map(String::as_str);
            let words = formatted.or_else(|| cause.downcast_ref::<&str>().copied());
            self.explain(&format!("panic: {}", words.unwrap_or("no message")));
            SCORIA_FAULT
        })
    }
}
