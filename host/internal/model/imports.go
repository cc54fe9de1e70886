package model

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"math"
	"time"

	"searchd/host/internal/model/hub"
	"searchd/host/internal/model/tensors"
	"searchd/host/internal/runtime"
)

// maxNameBytes bounds the name of a file or of a tensor.
const maxNameBytes = 512

// Imports let a guest read its model's files, and run kernels on its weights.
var Imports = []runtime.Import{
	runtime.Func("unavailable", "ii", "", func(c *runtime.Call, s []uint64) {
		c.Abort(callOf(c).model.cannotGet("model", runtime.Printable(c.Bytes(s[0], s[1]))))
	}),
	runtime.Func("batch_limit", "ii", "", func(c *runtime.Call, s []uint64) {
		// Without a grant, instances that serve different scopes must have nothing in common.
		if m := callOf(c).model; m.mayUseHTTP() {
			m.textsLimit.lower(int(int32(s[0])), time.Now())
			m.bytesLimit.lower(int(int32(s[1])), time.Now())
		}
	}),

	runtime.Func("model_read", "iiiii", "i", modelRead),
	runtime.Func("tensor", "iiiii", "i", openTensor),
	kernel("tensor_stack", "ii", "i", func(w *tensors.Worker, m tensors.Memory, a arguments) (uint32, error) {
		return w.Weights.Stack(m, a[0], a[1])
	}),

	kernel("gather", "iiiii", "", func(w *tensors.Worker, m tensors.Memory, a arguments) (uint32, error) {
		return 0, w.Gather(m, a[0], a[1], a[2], a[3], a[4])
	}),
	kernel("matmul", "iiiiii", "", func(w *tensors.Worker, m tensors.Memory, a arguments) (uint32, error) {
		return 0, w.MatMul(m, a[0], a[1], a[2], a[3], a[4], a[5])
	}),
	kernel("matmul_int8", "iiiiii", "", func(w *tensors.Worker, m tensors.Memory, a arguments) (uint32, error) {
		return 0, w.MatMulInt8(m, a[0], a[1], a[2], a[3], a[4], a[5])
	}),
	kernel("gated_gelu", "iiiii", "", func(w *tensors.Worker, m tensors.Memory, a arguments) (uint32, error) {
		return 0, w.GatedGELU(m, a[0], a[1], a[2], a[3], a[4])
	}),
	kernel("layer_norm", "iiiif", "", func(w *tensors.Worker, m tensors.Memory, a arguments) (uint32, error) {
		return 0, w.LayerNorm(m, a[0], a[1], a[2], a[3], math.Float32frombits(a[4]))
	}),
	kernel("attention", "iiiii", "", func(w *tensors.Worker, m tensors.Memory, a arguments) (uint32, error) {
		return 0, w.Attention(m, a[0], a[1], a[2], a[3], a[4], 0, 0, 0)
	}),
	kernel("attention_relative", "iiiiiiii", "", func(w *tensors.Worker, m tensors.Memory, a arguments) (uint32, error) {
		return 0, w.Attention(m, a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7])
	}),
	kernel("rotate", "iiiif", "", func(w *tensors.Worker, m tensors.Memory, a arguments) (uint32, error) {
		return 0, w.Rotate(m, a[0], a[1], a[2], a[3], math.Float32frombits(a[4]))
	}),
	kernel("mean", "iiii", "", func(w *tensors.Worker, m tensors.Memory, a arguments) (uint32, error) {
		return 0, w.Mean(m, a[0], a[1], a[2], a[3])
	}),
}

// checkFound reports whether a file or tensor exists. Any other error ends the call.
func checkFound(c *runtime.Call, file string, err error) bool {
	switch k := callOf(c); {
	case errors.Is(err, hub.ErrNotCached):
		k.missingFile = file
		c.Abort(err)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		c.Abort(k.model.unavailable(err))
	}
	return err == nil
}

func modelRead(c *runtime.Call, stack []uint64) {
	name := c.Text("a file's name", maxNameBytes, stack[0], stack[1])
	offset, dst := int64(uint32(stack[2])), c.Bytes(stack[3], stack[4])
	f, size, err := callOf(c).model.open(name)
	if !checkFound(c, name, err) {
		stack[0] = runtime.MinusOne
		return
	}
	defer f.Close()
	if size > math.MaxInt32 {
		c.Refuse("it read %q, which is over the limit of 2 GiB", name)
	}
	if offset < size {
		_, err = f.ReadAt(dst[:min(int64(len(dst)), size-offset)], offset)
		checkFound(c, name, err)
	}
	stack[0] = uint64(size)
}

func openTensor(c *runtime.Call, stack []uint64) {
	file := c.Text("a file's name", maxNameBytes, stack[0], stack[1])
	name := c.Text("a tensor's name", maxNameBytes, stack[2], stack[3])
	shape := c.Bytes(stack[4], 8)
	handle, rows, columns, err := callOf(c).model.weights.Tensor(file, name)
	if checkFound(c, file, err) {
		binary.LittleEndian.PutUint32(shape, uint32(rows))
		binary.LittleEndian.PutUint32(shape[4:], uint32(columns))
	}
	stack[0] = uint64(handle)
}

// arguments are those of a kernel, an f32 as its bits.
type arguments [8]uint32

func kernel(name, params, results string, fn func(*tensors.Worker, tensors.Memory, arguments) (uint32, error)) runtime.Import {
	return runtime.Func(name, params, results, func(c *runtime.Call, stack []uint64) {
		var a arguments
		for i := range len(params) {
			a[i] = uint32(stack[i])
		}
		defer catchFault(c)
		k := callOf(c)
		result, err := fn(k.worker, c.Memory(), a)
		if err != nil {
			c.Refuse("it called %s wrongly: %v", name, err)
		}
		stack[0] = uint64(result)
		if !k.Urgent {
			k.model.yield()
		}
	})
}

// catchFault turns a fault in a mapped weights file into the call's error.
func catchFault(c *runtime.Call) {
	switch r := recover(); r.(type) {
	case nil:
	case interface{ Addr() uintptr }:
		c.Abort(callOf(c).model.unavailable(errors.New("its weights were changed while in use; restart searchd")))
	default:
		panic(r)
	}
}
