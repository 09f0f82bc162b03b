package main

// #include "hooks.h"
import "C"

import "unsafe"

// A plugin holds all the state of one instance, since a reload runs two at once.
type plugin struct {
	host      host
	nodeLabel string
}

//export hook_create
func hook_create(args *C.scoria_create_args) (status C.scoria_status) {
	h := host{args.host}
	defer h.recoverAsFault(&status)

	label := text(member(args.arguments, "node_label"))
	if label == "" {
		return h.refuse("node_label must not be empty")
	}
	args.self = keep(&plugin{h, label})
	return C.SCORIA_OK
}

//export hook_destroy
func hook_destroy(self unsafe.Pointer) { drop(self) }

// hook_sign writes all that hook_prepare reads of the pod.
//
//export hook_sign
func hook_sign(self unsafe.Pointer, args *C.const_sign_args) (status C.scoria_status) {
	defer kept[*plugin](self).host.recoverAsFault(&status)

	wanted := member(args.pod.annotations, podAnnotation)
	if wanted == nil {
		return C.SCORIA_SKIP
	}
	sign(args, wanted)
	return C.SCORIA_OK
}

// hook_prepare runs once for all pods that sign alike.
//
//export hook_prepare
func hook_prepare(self unsafe.Pointer, args *C.scoria_prepare_args) (status C.scoria_status) {
	p := kept[*plugin](self)
	defer p.host.recoverAsFault(&status)

	oldest, ok := parseVersion(text(member(args.pod.annotations, podAnnotation)))
	if !ok {
		return p.host.refuse(podAnnotation + " must be a version such as 550.54")
	}
	args.prepared = keep(oldest)
	return C.SCORIA_OK
}

//export hook_release
func hook_release(self, prepared unsafe.Pointer) { drop(prepared) }

// hook_filter judges a batch of nodes. The host keeps each answer until its node changes.
//
//export hook_filter
func hook_filter(self unsafe.Pointer, args *C.const_filter_args) (status C.scoria_status) {
	p := kept[*plugin](self)
	defer p.host.recoverAsFault(&status)

	oldest := kept[version](args.prepared)
	reasons := unsafe.Slice(args.reasons, args.count)
	for i, index := range unsafe.Slice(args.nodes, args.count) {
		driver := text(member(p.host.node(index).labels, p.nodeLabel))
		if why := objection(driver, oldest); why != "" {
			reasons[i] = p.host.reason(why)
		}
	}
	return C.SCORIA_OK
}
