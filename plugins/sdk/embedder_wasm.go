package sdk

import "unsafe"

//go:wasmimport searchd_v1 describe
//go:noescape
func hostDescribe(key unsafe.Pointer, keySize int32, value unsafe.Pointer, size int32)

//go:wasmimport searchd_v1 vector
//go:noescape
func hostVector(ptr unsafe.Pointer, count int32)

//go:wasmimport searchd_v1 token_count
func hostTokenCount(count int32)

//go:wasmimport searchd_v1 unavailable
//go:noescape
func hostUnavailable(ptr unsafe.Pointer, size int32)

//go:wasmimport searchd_v1 model_read
//go:noescape
func hostModelRead(name unsafe.Pointer, nameSize, offset int32, ptr unsafe.Pointer, capacity int32) int32

//go:wasmimport searchd_v1 tensor
//go:noescape
func hostTensor(file unsafe.Pointer, fileSize int32, name unsafe.Pointer, nameSize int32, shape unsafe.Pointer) int32

//go:wasmimport searchd_v1 tensor_stack
//go:noescape
func hostTensorStack(handles unsafe.Pointer, count int32) int32

//go:wasmimport searchd_v1 gather
//go:noescape
func hostGather(dst, ids unsafe.Pointer, rows, table, then int32)

//go:wasmimport searchd_v1 matmul
//go:noescape
func hostMatMul(dst, x unsafe.Pointer, rows, weight, bias, then int32)

//go:wasmimport searchd_v1 layer_norm
//go:noescape
func hostLayerNorm(x unsafe.Pointer, rows, gain, bias int32, epsilon float32)

//go:wasmimport searchd_v1 attention
//go:noescape
func hostAttention(dst, qkv unsafe.Pointer, rows, heads, headSize int32)

//go:wasmimport searchd_v1 mean
//go:noescape
func hostMean(dst, x unsafe.Pointer, rows, columns int32)

//go:wasmimport searchd_v1 matmul_int8
//go:noescape
func hostMatMulInt8(dst, x unsafe.Pointer, rows, weight, bias, then int32)

//go:wasmimport searchd_v1 gated_gelu
//go:noescape
func hostGatedGELU(dst, x unsafe.Pointer, rows, columns, rough int32)

//go:wasmimport searchd_v1 attention_relative
//go:noescape
func hostAttentionRelative(dst, qkv unsafe.Pointer, rows, heads, headSize, reach int32, bias unsafe.Pointer, distances int32)

//go:wasmimport searchd_v1 rotate
//go:noescape
func hostRotate(qkv unsafe.Pointer, rows, heads, headSize int32, base float32)

//go:wasmimport searchd_v1 score
func hostScore(value float32)
