//! The entry point, the tables and the hooks of a score plugin.
//!
//! The hooks are unsafe because they rely on the host to pass what `scoria/abi.h` promises.

mod abi;
mod cache;
mod host;
#[cfg(test)]
mod layout;

use std::ffi::c_void;
use std::mem::size_of;
use std::ptr;

use abi::*;
use cache::{Reads, POD_ANNOTATION};
use host::{items, lend, string_in};

const NODE_ANNOTATION: &str = "node_annotation";

// Each table ends on a whole word, so its size in Rust is what SCORIA_SIZE_THROUGH gives in C.
const ARGUMENTS: &[&scoria_argument] = &[&scoria_argument {
    struct_size: size_of::<scoria_argument>() as u32,
    r#type: SCORIA_ARGUMENT_STRING,
    name: lend(NODE_ANNOTATION),
    default_json: lend(r#""example.com/cached""#),
    summary: lend("The annotation that lists the data sets in a node's cache"),
    imported_from: lend(""),
}];

const PLUGIN: &scoria_plugin = &scoria_plugin {
    struct_size: size_of::<scoria_plugin>() as u32,
    abi_major: SCORIA_ABI_MAJOR,
    id: lend("com.example.warm-cache"),
    version: lend(env!("CARGO_PKG_VERSION")),
    summary: lend("Prefers nodes that have the pod's data sets cached"),
    arguments: ARGUMENTS.as_ptr(),
    argument_count: ARGUMENTS.len(),
    implements: ptr::null(),
    implements_count: 0,
    create,
    destroy,
    extension,
};

const SCORE: &scoria_score = &scoria_score {
    struct_size: size_of::<scoria_score>() as u32,
    shaper: &scoria_shaper {
        struct_size: size_of::<scoria_shaper>() as u32,
        sign,
        prepare,
        release,
    },
    score,
};

#[no_mangle]
pub extern "C" fn scoria_plugin_entry(
    host_major: u32,
    _host_minor: u32,
) -> Option<&'static scoria_plugin> {
    (host_major == SCORIA_ABI_MAJOR).then_some(PLUGIN)
}

/// All the state of one instance, since a reload runs two at once.
struct Instance {
    host: *const scoria_host,
    node_annotation: String,
}

unsafe fn open<'a>(this: *mut c_void) -> (&'a Instance, &'a scoria_host) {
    let instance = &*this.cast::<Instance>();
    (instance, &*instance.host)
}

unsafe extern "C" fn create(args: &mut scoria_create_args) -> scoria_status {
    let host = &*args.host;
    host.guard(|| {
        let key = string_in(args.arguments, NODE_ANNOTATION).unwrap_or_default();
        if key.is_empty() {
            args.bad_argument = lend(NODE_ANNOTATION);
            host.explain("must not be empty");
            return SCORIA_REFUSE;
        }
        let instance = Instance {
            host,
            node_annotation: key.to_owned(),
        };
        args.self_ = Box::into_raw(Box::new(instance)).cast();
        SCORIA_OK
    })
}

unsafe extern "C" fn destroy(this: *mut c_void) {
    drop(Box::from_raw(this.cast::<Instance>()));
}

unsafe extern "C" fn extension(_this: *mut c_void, id: scoria_str) -> *const c_void {
    if items(id.data, id.size) == SCORIA_SCORE.as_bytes() {
        (SCORE as *const scoria_score).cast()
    } else {
        ptr::null()
    }
}

/// Writes all that `prepare` reads of the pod.
unsafe extern "C" fn sign(this: *mut c_void, args: &scoria_sign_args) -> scoria_status {
    let (_, host) = open(this);
    host.guard(
        || match string_in((*args.pod).annotations, POD_ANNOTATION) {
            Some(list) => {
                (args.write_text)(args.sink, lend(list));
                SCORIA_OK
            }
            None => SCORIA_SKIP,
        },
    )
}

/// Runs once for all pods that sign alike.
unsafe extern "C" fn prepare(this: *mut c_void, args: &mut scoria_prepare_args) -> scoria_status {
    let (_, host) = open(this);
    host.guard(
        || match string_in((*args.pod).annotations, POD_ANNOTATION).and_then(Reads::parse) {
            Some(reads) => {
                args.prepared = Box::into_raw(Box::new(reads)).cast();
                SCORIA_OK
            }
            None => SCORIA_SKIP,
        },
    )
}

unsafe extern "C" fn release(_this: *mut c_void, prepared: *mut c_void) {
    drop(Box::from_raw(prepared.cast::<Reads>()));
}

/// Scores a batch of nodes. The host keeps each score until its node changes.
unsafe extern "C" fn score(this: *mut c_void, args: &scoria_score_args) -> scoria_status {
    let (instance, host) = open(this);
    host.guard(|| {
        let reads = &*args.prepared.cast::<Reads>();
        for (i, &index) in items(args.nodes, args.count as usize).iter().enumerate() {
            let cached = string_in(host.node(index).annotations, &instance.node_annotation);
            let share = reads.share_in(cached.unwrap_or_default());
            *args.scores.add(i) = (share * f64::from(SCORIA_MAX_SCORE)) as i32;
        }
        SCORIA_OK
    })
}
