package sdk

import "unsafe"

//go:wasmexport searchd_abi_v1
func abiMarker() {}

//go:wasmimport searchd_v1 input_len
func hostInputLen() int32

//go:wasmimport searchd_v1 input_read
//go:noescape
func hostInputRead(offset int32, ptr unsafe.Pointer, size int32) int32

//go:wasmimport searchd_v1 arg
//go:noescape
func hostArg(key unsafe.Pointer, keySize int32, ptr unsafe.Pointer, capacity int32) int32

//go:wasmimport searchd_v1 fail
//go:noescape
func hostFail(ptr unsafe.Pointer, size int32)

//go:wasmimport searchd_v1 log
//go:noescape
func hostLog(level int32, ptr unsafe.Pointer, size int32)

//go:wasmimport searchd_v1 section
//go:noescape
func hostSection(id unsafe.Pointer, size int32)

//go:wasmimport searchd_v1 set
//go:noescape
func hostSet(key unsafe.Pointer, keySize int32, ptr unsafe.Pointer, size int32)

//go:wasmimport searchd_v1 chunk
//go:noescape
func hostChunk(ptr unsafe.Pointer, size, from, to int32)

//go:wasmimport searchd_v1 count_tokens
//go:noescape
func hostCountTokens(ptr unsafe.Pointer, size int32) int32
