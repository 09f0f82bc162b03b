//! Has the C compiler check each constant and field of `abi.rs` against the SDK's headers.

use std::fmt::Debug;
use std::io::Write;
use std::mem::size_of;
use std::process::{Command, Stdio};

/// Conditions in C, which hold if both languages agree.
#[derive(Default)]
pub struct Facts(Vec<String>);

impl Facts {
    pub fn constant(&mut self, name: &str, value: impl Debug) {
        let value = format!("{value:?}");
        self.0.push(if value.starts_with('"') {
            format!("__builtin_strcmp({name}, {value}) == 0")
        } else {
            format!("{name} == {value}")
        });
    }

    pub fn field<S, F>(&mut self, owner: &str, name: &str, start: *const S, field: *const F) {
        // Rust reserves the names `type` and `self`.
        let name = name.trim_start_matches("r#").trim_end_matches('_');
        let (offset, size) = (field as usize - start as usize, size_of::<F>());
        self.0
            .push(format!("offsetof({owner}, {name}) == {offset}"));
        self.0
            .push(format!("sizeof((({owner}*)0)->{name}) == {size}"));
    }

    /// A struct that may grow can be longer in C.
    pub fn size<S>(&mut self, name: &str, fields: &[&str]) {
        let relation = if fields[0] == "struct_size" {
            ">="
        } else {
            "=="
        };
        self.0
            .push(format!("sizeof({name}) {relation} {}", size_of::<S>()));
    }
}

#[test]
fn the_c_headers_agree() -> std::io::Result<()> {
    let mut facts = Facts::default();
    crate::abi::describe(&mut facts);
    let mut source = String::from("#include <scoria/abi.h>\n");
    for fact in facts.0 {
        source += &format!("_Static_assert({fact}, {fact:?});\n");
    }

    let mut compiler = Command::new("sh")
        .args([
            "-c",
            "${CC:-cc} $(pkg-config --cflags scoria-sdk) -fsyntax-only -x c -",
        ])
        .stdin(Stdio::piped())
        .spawn()?;
    compiler
        .stdin
        .take()
        .unwrap()
        .write_all(source.as_bytes())?;
    assert!(
        compiler.wait()?.success(),
        "abi.rs does not match the SDK's headers"
    );
    Ok(())
}
