//go:build !wasm

package sdk

import "unsafe"

func hostHTTPOpen(unsafe.Pointer, int32, unsafe.Pointer, int32, unsafe.Pointer, int32, int64) int32 {
	panic(noHost)
}
func hostHTTPWrite(int32, unsafe.Pointer, int32) int32                         { panic(noHost) }
func hostHTTPStatus(int32) int32                                               { panic(noHost) }
func hostHTTPHeader(int32, unsafe.Pointer, int32, unsafe.Pointer, int32) int32 { panic(noHost) }
func hostHTTPRead(int32, unsafe.Pointer, int32) int32                          { panic(noHost) }
func hostHTTPError(int32, unsafe.Pointer, int32) int32                         { panic(noHost) }
func hostHTTPClose(int32)                                                      { panic(noHost) }
func hostSleep(int32)                                                          { panic(noHost) }
