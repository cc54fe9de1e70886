package host

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"math"
	"slices"
	"strconv"

	"github.com/tetratelabs/wazero/api"

	"searchd/core"
	"searchd/host/internal/model/hub"
	"searchd/host/internal/model/tensors"
	"searchd/internal/limits"
)

// What an embedder may say and ask.
const (
	maxModelName      = 256
	defaultBatchBytes = 1 << 10
	maxBatchBytes     = 16 << 20
	maxTensorName     = 512
)

var embedderImports = []hostFunc{
	{"describe", "iiii", "", during(describeEntry, (*embedding).describe)},
	{"vector", "ii", "", during(embedEntry, (*embedding).vector)},
	{"token_count", "i", "", during(countEntry, (*embedding).tokenCount)},
	{"unavailable", "ii", "", func(c *call, s []uint64) {
		c.abort(embeddingOf(c).embedder.unavailable(errors.New(printable(c.bytes(s[0], s[1])))))
	}},

	{"model_read", "iiiii", "i", modelRead},
	{"tensor", "iiiii", "i", openTensor},
	kernel("tensor_stack", "ii", "i", func(w *tensors.Worker, m tensors.Memory, a arguments) (uint32, error) {
		return w.Weights.Stack(m, a[0], a[1])
	}),

	kernel("gather", "iiiii", "", func(w *tensors.Worker, m tensors.Memory, a arguments) (uint32, error) {
		return 0, w.Gather(m, a[0], a[1], a[2], a[3], a[4])
	}),
	kernel("matmul", "iiiiii", "", func(w *tensors.Worker, m tensors.Memory, a arguments) (uint32, error) {
		return 0, w.MatMul(m, a[0], a[1], a[2], a[3], a[4], a[5])
	}),
	kernel("layer_norm", "iiiif", "", func(w *tensors.Worker, m tensors.Memory, a arguments) (uint32, error) {
		return 0, w.LayerNorm(m, a[0], a[1], a[2], a[3], math.Float32frombits(a[4]))
	}),
	kernel("attention", "iiiii", "", func(w *tensors.Worker, m tensors.Memory, a arguments) (uint32, error) {
		return 0, w.Attention(m, a[0], a[1], a[2], a[3], a[4])
	}),
	kernel("mean", "iiii", "", func(w *tensors.Worker, m tensors.Memory, a arguments) (uint32, error) {
		return 0, w.Mean(m, a[0], a[1], a[2], a[3])
	}),
}

// An embedding is one call of an embedder, and what it has produced so far.
type embedding struct {
	call
	embedder *embedder
	worker   *tensors.Worker

	entry   string
	texts   []string
	queries bool

	described description
	vectors   []core.Vector
	counts    []int
	// wanted is the file for whose download the call was ended.
	wanted string
}

// embeddingOf also serves searchd_init, which is a call of its own.
func embeddingOf(c *call) *embedding { return c.state.(*embedding) }

func during(entry string, fn func(*embedding, []uint64)) func(*call, []uint64) {
	return func(c *call, stack []uint64) {
		k := embeddingOf(c)
		if c != &k.call || k.entry != entry {
			c.refuse("it gave the output of %s outside that entry point", entry)
		}
		fn(k, stack)
	}
}

func (k *embedding) argument(key string) (string, bool) {
	switch {
	case key == "model":
		if files, err := k.embedder.model(); err == nil {
			return files.Name, true
		}
	case key == "role" && k.queries:
		return "query", true
	case key == "role" && k.entry == embedEntry:
		return "document", true
	}
	return "", false
}

func (k *embedding) describe(stack []uint64) {
	key := k.text("a key", maxModelName, stack[0], stack[1])
	value := k.text("the value of "+strconv.Quote(key), maxModelName, stack[2], stack[3])
	number := func(limit int) int {
		n, err := strconv.Atoi(value)
		if err != nil || n < 1 || n > limit {
			k.refuse("%s is %q, and must be a number from 1 to %d", key, value, limit)
		}
		return n
	}
	if value != printable(value) && key != "query_prefix" && key != "document_prefix" {
		k.refuse("the value of %q holds a control character, or starts or ends with a space", key)
	}
	switch d := &k.described; key {
	case "model":
		d.Space.Model = value
	case "version":
		d.Space.Version = &value
	case "dimensions":
		d.Space.Dimensions = number(limits.Dimensions)
	case "window":
		d.Window = number(limits.Tokens)
	case "batch_bytes":
		d.batchBytes = number(maxBatchBytes)
	case "digest":
		d.Digest = value
	case "pooling":
		d.Pooling = value
	case "query_prefix":
		d.QueryPrefix = value
	case "document_prefix":
		d.DocumentPrefix = value
	case "remote":
		if d.Remote = value == "true"; !d.Remote && value != "false" {
			k.refuse("remote is %q, and must be true or false", value)
		}
	default:
		k.refuse("it described the unknown key %q", key)
	}
}

func (k *embedding) vector(stack []uint64) {
	values, err := tensors.Memory(k.memory.live).Floats(uint32(stack[0]), uint32(stack[1]))
	switch {
	case err != nil:
		k.refuse("%v", err)
	case len(values) != k.described.Space.Dimensions:
		k.refuse("it gave a vector of %d values, and described %d dimensions", len(values), k.described.Space.Dimensions)
	case len(k.vectors) == len(k.texts):
		k.refuse("it gave more vectors than the %d texts", len(k.texts))
	case slices.ContainsFunc(values, func(v float32) bool { return v-v != 0 }):
		k.refuse("it gave a vector that holds a NaN or an infinity")
	}
	k.vectors = append(k.vectors, slices.Clone(values))
}

func (k *embedding) tokenCount(stack []uint64) {
	count := int(int32(stack[0]))
	if count < 0 || len(k.counts) == len(k.texts) {
		k.refuse("it gave a negative count of tokens, or more counts than texts")
	}
	k.counts = append(k.counts, count)
}

// found ends the call on any error from a model's file but its absence.
func found(c *call, file string, err error) bool {
	switch k := embeddingOf(c); {
	case errors.Is(err, hub.ErrNotCached):
		k.wanted = file
		c.abort(err)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		c.abort(k.embedder.unavailable(err))
	}
	return err == nil
}

func modelRead(c *call, stack []uint64) {
	name := c.text("a file's name", maxTensorName, stack[0], stack[1])
	offset, dst := int64(uint32(stack[2])), c.bytes(stack[3], stack[4])
	f, size, err := embeddingOf(c).embedder.open(name)
	if !found(c, name, err) {
		stack[0] = api.EncodeI32(-1)
		return
	}
	defer f.Close()
	if size > math.MaxInt32 {
		c.refuse("it read %q, which is over the limit of 2 GiB", name)
	}
	if offset < size {
		_, err = f.ReadAt(dst[:min(int64(len(dst)), size-offset)], offset)
		found(c, name, err)
	}
	stack[0] = uint64(size)
}

func openTensor(c *call, stack []uint64) {
	file := c.text("a file's name", maxTensorName, stack[0], stack[1])
	name := c.text("a tensor's name", maxTensorName, stack[2], stack[3])
	shape := c.bytes(stack[4], 8)
	handle, rows, columns, err := embeddingOf(c).embedder.weights.Tensor(file, name)
	if found(c, file, err) {
		binary.LittleEndian.PutUint32(shape, uint32(rows))
		binary.LittleEndian.PutUint32(shape[4:], uint32(columns))
	}
	stack[0] = uint64(handle)
}

// arguments are those of a kernel, an f32 as its bits.
type arguments [6]uint32

func kernel(name, params, results string, fn func(*tensors.Worker, tensors.Memory, arguments) (uint32, error)) hostFunc {
	return hostFunc{name, params, results, func(c *call, stack []uint64) {
		var a arguments
		for i := range len(params) {
			a[i] = uint32(stack[i])
		}
		defer catchFault(c)
		k := embeddingOf(c)
		result, err := fn(k.worker, c.memory.live, a)
		if err != nil {
			c.refuse("it called %s wrongly: %v", name, err)
		}
		stack[0] = uint64(result)
		if !k.queries {
			k.embedder.makeWay()
		}
	}}
}

// catchFault turns a fault in a mapped weights file into the call's error.
func catchFault(c *call) {
	switch r := recover(); r.(type) {
	case nil:
	case interface{ Addr() uintptr }:
		c.abort(embeddingOf(c).embedder.unavailable(errors.New("its weights were changed while in use; restart searchd")))
	default:
		panic(r)
	}
}
