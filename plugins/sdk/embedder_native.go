//go:build !wasm

package sdk

import "unsafe"

// noKernel is a variable, or linters would take all after a kernel for dead code.
var noKernel = func() { panic(noHost) }

func hostDescribe(unsafe.Pointer, int32, unsafe.Pointer, int32)                     { panic(noHost) }
func hostVector(unsafe.Pointer, int32)                                              { panic(noHost) }
func hostTokenCount(int32)                                                          { panic(noHost) }
func hostUnavailable(unsafe.Pointer, int32)                                         { panic(noHost) }
func hostModelRead(unsafe.Pointer, int32, int32, unsafe.Pointer, int32) int32       { panic(noHost) }
func hostTensor(unsafe.Pointer, int32, unsafe.Pointer, int32, unsafe.Pointer) int32 { panic(noHost) }
func hostTensorStack(unsafe.Pointer, int32) int32                                   { panic(noHost) }
func hostGather(unsafe.Pointer, unsafe.Pointer, int32, int32, int32)                { noKernel() }
func hostMatMul(unsafe.Pointer, unsafe.Pointer, int32, int32, int32, int32)         { noKernel() }
func hostLayerNorm(unsafe.Pointer, int32, int32, int32, float32)                    { noKernel() }
func hostAttention(unsafe.Pointer, unsafe.Pointer, int32, int32, int32)             { noKernel() }
func hostMean(unsafe.Pointer, unsafe.Pointer, int32, int32)                         { noKernel() }
func hostMatMulInt8(unsafe.Pointer, unsafe.Pointer, int32, int32, int32, int32)     { noKernel() }
func hostGatedGELU(unsafe.Pointer, unsafe.Pointer, int32, int32, int32)             { noKernel() }
func hostAttentionRelative(_, _ unsafe.Pointer, _, _, _, _ int32, _ unsafe.Pointer, _ int32) {
	noKernel()
}
func hostRotate(unsafe.Pointer, int32, int32, int32, float32) { noKernel() }
func hostScore(float32)                                       { panic(noHost) }
