//! The part of `scoria/abi.h` that this plugin uses, under the same names. The headers have the rules.
//!
//! A struct that opens with `struct_size` may end after the last field that the plugin needs.
#![allow(non_camel_case_types)]

use std::ffi::c_void;

pub type scoria_status = u32;

/// Declares the items, and lists them all for the test that holds them against the C headers.
macro_rules! mirror {
    ($(const $constant:ident: $kind:ty = $value:expr;)*
     $(struct $name:ident { $($field:ident: $type:ty,)* })*) => {
        $(pub const $constant: $kind = $value;)*
        $(#[repr(C)] pub struct $name { $(pub $field: $type,)* })*

        #[cfg(test)]
        pub fn describe(facts: &mut crate::layout::Facts) {
            $(facts.constant(stringify!($constant), $constant);)*
            $(
                let whole = std::mem::MaybeUninit::<$name>::uninit();
                let start = whole.as_ptr();
                // SAFETY: This takes only the addresses of fields, and reads none.
                $(let field = unsafe { std::ptr::addr_of!((*start).$field) };
                  facts.field(stringify!($name), stringify!($field), start, field);)*
                facts.size::<$name>(stringify!($name), &[$(stringify!($field)),*]);
            )*
        }
    };
}

mirror! {
    const SCORIA_ABI_MAJOR: u32 = 1;
    const SCORIA_OK: scoria_status = 0;
    const SCORIA_SKIP: scoria_status = 1;
    const SCORIA_REFUSE: scoria_status = 2;
    const SCORIA_FAULT: scoria_status = 3;
    const SCORIA_STRING: u16 = 3;
    const SCORIA_OBJECT: u16 = 5;
    const SCORIA_ARGUMENT_STRING: u32 = 3;
    const SCORIA_MAX_SCORE: i32 = 1_000_000;
    const SCORIA_SCORE: &str = "scoria.score/1";

    struct scoria_str {
        data: *const u8,
        size: usize,
    }
    struct scoria_value {
        key: *const u8,
        data: *const c_void,
        size: u32,
        key_size: u16,
        kind: u16,
    }

    struct scoria_pod {
        struct_size: u32,
        priority: i32,
        namespace_name: scoria_str,
        name: scoria_str,
        uid: scoria_str,
        object: *const scoria_value,
        labels: *const scoria_value,
        annotations: *const scoria_value,
    }
    struct scoria_node {
        struct_size: u32,
        index: u32,
        name: scoria_str,
        object: *const scoria_value,
        labels: *const scoria_value,
        annotations: *const scoria_value,
    }
    struct scoria_cluster {
        struct_size: u32,
        node_count: u32,
        nodes: *const *const scoria_node,
    }
    struct scoria_host {
        struct_size: u32,
        context: *mut c_void,
        cluster: *const scoria_cluster,
        log: unsafe extern "C" fn(*mut c_void, u32, scoria_str),
        explain: unsafe extern "C" fn(*mut c_void, scoria_str),
    }

    struct scoria_argument {
        struct_size: u32,
        r#type: u32,
        name: scoria_str,
        default_json: scoria_str,
        summary: scoria_str,
        imported_from: scoria_str,
    }
    struct scoria_create_args {
        struct_size: u32,
        host: *const scoria_host,
        arguments: *const scoria_value,
        self_: *mut c_void,
        bad_argument: scoria_str,
    }
    struct scoria_plugin {
        struct_size: u32,
        abi_major: u32,
        id: scoria_str,
        version: scoria_str,
        summary: scoria_str,
        arguments: *const &'static scoria_argument,
        argument_count: usize,
        implements: *const scoria_str,
        implements_count: usize,
        create: unsafe extern "C" fn(&mut scoria_create_args) -> scoria_status,
        destroy: unsafe extern "C" fn(*mut c_void),
        extension: unsafe extern "C" fn(*mut c_void, scoria_str) -> *const c_void,
    }

    struct scoria_sign_args {
        struct_size: u32,
        pod: *const scoria_pod,
        sink: *mut c_void,
        write_text: unsafe extern "C" fn(*mut c_void, scoria_str),
    }
    struct scoria_prepare_args {
        struct_size: u32,
        is_volatile: u32,
        pod: *const scoria_pod,
        prepared: *mut c_void,
    }
    struct scoria_shaper {
        struct_size: u32,
        sign: unsafe extern "C" fn(*mut c_void, &scoria_sign_args) -> scoria_status,
        prepare: unsafe extern "C" fn(*mut c_void, &mut scoria_prepare_args) -> scoria_status,
        release: unsafe extern "C" fn(*mut c_void, *mut c_void),
    }
    struct scoria_score_args {
        struct_size: u32,
        count: u32,
        prepared: *const c_void,
        nodes: *const u32,
        scores: *mut i32,
    }
    struct scoria_score {
        struct_size: u32,
        shaper: &'static scoria_shaper,
        score: unsafe extern "C" fn(*mut c_void, &scoria_score_args) -> scoria_status,
    }
}
