//go:build !wasm

package sdk

import "unsafe"

// These let a plugin's main package compile natively, for its tests.

const noHost = "sdk: an entry point runs only inside searchd; test with TryChunker or TryReader"

func hostInputLen() int32                                        { panic(noHost) }
func hostInputRead(int32, unsafe.Pointer, int32) int32           { panic(noHost) }
func hostArg(unsafe.Pointer, int32, unsafe.Pointer, int32) int32 { panic(noHost) }
func hostFail(unsafe.Pointer, int32)                             { panic(noHost) }
func hostLog(int32, unsafe.Pointer, int32)                       { panic(noHost) }
func hostSection(unsafe.Pointer, int32)                          { panic(noHost) }
func hostSet(unsafe.Pointer, int32, unsafe.Pointer, int32)       { panic(noHost) }
func hostChunk(unsafe.Pointer, int32, int32, int32)              { panic(noHost) }
func hostCountTokens(unsafe.Pointer, int32) int32                { panic(noHost) }
