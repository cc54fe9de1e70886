//go:build !wasm

package sdk

import "unsafe"

func hostInputSize() int64                                        { panic(noHost) }
func hostInputReadAt(int64, unsafe.Pointer, int32) int32          { panic(noHost) }
func hostDocument(unsafe.Pointer, int32)                          { panic(noHost) }
func hostText(unsafe.Pointer, int32)                              { panic(noHost) }
func hostAttachment(unsafe.Pointer, int32, unsafe.Pointer, int32) { panic(noHost) }
func hostDecline()                                                { panic(noHost) }
