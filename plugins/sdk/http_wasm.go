package sdk

import "unsafe"

//go:wasmimport searchd_v1 http_open
//go:noescape
func hostHTTPOpen(method unsafe.Pointer, methodSize int32, url unsafe.Pointer, urlSize int32, headers unsafe.Pointer, headersSize int32, length int64) int32

//go:wasmimport searchd_v1 http_write
//go:noescape
func hostHTTPWrite(handle int32, ptr unsafe.Pointer, size int32) int32

//go:wasmimport searchd_v1 http_status
func hostHTTPStatus(handle int32) int32

//go:wasmimport searchd_v1 http_header
//go:noescape
func hostHTTPHeader(handle int32, name unsafe.Pointer, nameSize int32, ptr unsafe.Pointer, capacity int32) int32

//go:wasmimport searchd_v1 http_read
//go:noescape
func hostHTTPRead(handle int32, ptr unsafe.Pointer, capacity int32) int32

//go:wasmimport searchd_v1 http_error
//go:noescape
func hostHTTPError(handle int32, ptr unsafe.Pointer, capacity int32) int32

//go:wasmimport searchd_v1 http_close
func hostHTTPClose(handle int32)

//go:wasmimport searchd_v1 sleep
func hostSleep(milliseconds int32)
