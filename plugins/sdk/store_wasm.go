package sdk

import "unsafe"

//go:wasmimport searchd_v1 body_read
//go:noescape
func hostBodyRead(ptr unsafe.Pointer, capacity int32) int32

//go:wasmimport searchd_v1 body_write
//go:noescape
func hostBodyWrite(ptr unsafe.Pointer, size int32) int32

//go:wasmimport searchd_v1 object
//go:noescape
func hostObject(key unsafe.Pointer, keySize int32, size int64)

//go:wasmimport searchd_v1 file_open
//go:noescape
func hostFileOpen(path unsafe.Pointer, size int32) int32

//go:wasmimport searchd_v1 file_size
func hostFileSize(handle int32) int64

//go:wasmimport searchd_v1 file_read
//go:noescape
func hostFileRead(handle int32, offset int64, ptr unsafe.Pointer, capacity int32) int32

//go:wasmimport searchd_v1 file_create
func hostFileCreate() int32

//go:wasmimport searchd_v1 file_write
//go:noescape
func hostFileWrite(handle int32, ptr unsafe.Pointer, size int32) int32

//go:wasmimport searchd_v1 file_publish
//go:noescape
func hostFilePublish(handle int32, path unsafe.Pointer, size int32) int32

//go:wasmimport searchd_v1 file_close
func hostFileClose(handle int32)

//go:wasmimport searchd_v1 file_list
//go:noescape
func hostFileList(prefix unsafe.Pointer, prefixSize int32, after unsafe.Pointer, afterSize int32, limit int32) int32

//go:wasmimport searchd_v1 file_remove
//go:noescape
func hostFileRemove(paths unsafe.Pointer, size int32) int32

//go:wasmimport searchd_v1 file_sweep
func hostFileSweep() int32
