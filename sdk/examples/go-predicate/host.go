package main

/*
#include <stdlib.h>

#include "hooks.h"

// Go cannot call a C function pointer, so each service of the host needs a function like these.

static scoria_str to_str(_GoString_ text) { return (scoria_str){_GoStringPtr(text), _GoStringLen(text)}; }

static void explain(const scoria_host* host, _GoString_ text) { host->explain(host->context, to_str(text)); }

static scoria_reason reason(const scoria_host* host, _GoString_ text) {
  return host->reason(host->context, to_str(text), 0);
}

static void write_value(const_sign_args* args, const scoria_value* value) { args->write_value(args->sink, value); }
*/
import "C"

import (
	"fmt"
	"runtime/cgo"
	"unsafe"
)

// A host offers the scheduler's services. Only the goroutine of the running hook may use them.
type host struct{ raw *C.scoria_host }

func (h host) node(index C.uint32_t) *C.scoria_node {
	return unsafe.Slice(h.raw.cluster.nodes, h.raw.cluster.node_count)[index]
}

// reason gives the code for words that read well after a count of nodes.
func (h host) reason(words string) C.scoria_reason { return C.reason(h.raw, words) }

// refuse says no, with words for the user.
func (h host) refuse(words string) C.scoria_status {
	C.explain(h.raw, words)
	return C.SCORIA_REFUSE
}

// recoverAsFault must be deferred by each hook, because a panic that leaves one ends the scheduler.
func (h host) recoverAsFault(status *C.scoria_status) {
	if cause := recover(); cause != nil {
		C.explain(h.raw, fmt.Sprint("panic: ", cause))
		*status = C.SCORIA_FAULT
	}
}

func sign(args *C.const_sign_args, value *C.scoria_value) { C.write_value(args, value) }

// member returns nil if there is no such object, or if it lacks the key.
func member(object *C.scoria_value, key string) *C.scoria_value {
	if object == nil || object.kind != C.SCORIA_OBJECT {
		return nil
	}
	members := unsafe.Slice((*C.scoria_value)(object.data), object.size)
	for i, each := range members {
		if string(unsafe.Slice((*byte)(unsafe.Pointer(each.key)), each.key_size)) == key {
			return &members[i]
		}
	}
	return nil
}

// text copies a string, so the result may outlast the call. It is empty for any other value.
func text(value *C.scoria_value) string {
	if value == nil || value.kind != C.SCORIA_STRING {
		return ""
	}
	return C.GoStringN((*C.char)(value.data), C.int(value.size))
}

// keep returns a pointer that stands for a Go value until it is dropped. The host may not hold a Go pointer,
// so it gets C memory with a handle in it.
func keep(value any) unsafe.Pointer {
	cell := C.malloc(C.sizeof_uintptr_t)
	*(*cgo.Handle)(cell) = cgo.NewHandle(value)
	return cell
}

func kept[T any](cell unsafe.Pointer) T { return (*cgo.Handle)(cell).Value().(T) }

func drop(cell unsafe.Pointer) {
	(*cgo.Handle)(cell).Delete()
	C.free(cell)
}
