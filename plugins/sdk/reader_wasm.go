package sdk

import "unsafe"

//go:wasmimport searchd_v1 input_size
func hostInputSize() int64

//go:wasmimport searchd_v1 input_read_at
//go:noescape
func hostInputReadAt(offset int64, ptr unsafe.Pointer, size int32) int32

//go:wasmimport searchd_v1 document
//go:noescape
func hostDocument(id unsafe.Pointer, size int32)

//go:wasmimport searchd_v1 text
//go:noescape
func hostText(ptr unsafe.Pointer, size int32)

//go:wasmimport searchd_v1 attachment
//go:noescape
func hostAttachment(name unsafe.Pointer, nameSize int32, ptr unsafe.Pointer, size int32)

//go:wasmimport searchd_v1 decline
func hostDecline()
