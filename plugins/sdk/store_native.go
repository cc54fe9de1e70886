//go:build !wasm

package sdk

import "unsafe"

func hostBodyRead(unsafe.Pointer, int32) int32                               { panic(noHost) }
func hostBodyWrite(unsafe.Pointer, int32) int32                              { panic(noHost) }
func hostObject(unsafe.Pointer, int32, int64)                                { panic(noHost) }
func hostFileOpen(unsafe.Pointer, int32) int32                               { panic(noHost) }
func hostFileSize(int32) int64                                               { panic(noHost) }
func hostFileRead(int32, int64, unsafe.Pointer, int32) int32                 { panic(noHost) }
func hostFileCreate() int32                                                  { panic(noHost) }
func hostFileWrite(int32, unsafe.Pointer, int32) int32                       { panic(noHost) }
func hostFilePublish(int32, unsafe.Pointer, int32) int32                     { panic(noHost) }
func hostFileClose(int32)                                                    { panic(noHost) }
func hostFileList(unsafe.Pointer, int32, unsafe.Pointer, int32, int32) int32 { panic(noHost) }
func hostFileRemove(unsafe.Pointer, int32) int32                             { panic(noHost) }
func hostFileSweep() int32                                                   { panic(noHost) }
